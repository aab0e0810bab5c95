"""The SDK's values to and from the contract's."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from wit_world.imports import types as wire

from penstock import DataType, Error, NewColumn, Plan
from penstock._columns import Column, decode, encode_whole
from penstock._instance import Description
from penstock._output import Sent
from penstock._plan import Origin
from penstock._rows import Outcome
from penstock._types import READ_AS

RENAMED = {"bool": "Boolean", "string": "Text", "timestamp(7)": "Timestamp7", "timestamptz": "TimestampTz"}
CASES: dict[str, Any] = {kind: getattr(wire, f"DataType_{RENAMED.get(kind, kind.title())}") for kind in READ_AS}
KINDS = {case: kind for kind, case in CASES.items()}


def type_in(data_type: wire.DataType) -> DataType:
    if isinstance(data_type, wire.DataType_Decimal):
        return DataType("decimal", *data_type.value)
    if isinstance(data_type, wire.DataType_Text):
        return DataType("string", max_chars=data_type.value)
    return DataType(KINDS[type(data_type)])


@cache
def type_out(data_type: DataType) -> wire.DataType:
    if data_type.kind == "decimal":
        return wire.DataType_Decimal((data_type.precision, data_type.scale))
    case: wire.DataType = CASES[data_type.kind](*[data_type.max_chars] * (data_type.kind == "string"))
    return case


def text(value: object) -> str:
    """The runtime traps on anything but text that is valid Unicode."""
    return str(value).encode(errors="backslashreplace").decode()


def optional_text(value: object) -> str | None:
    return None if value is None else text(value)


def fields_in(fields: list[wire.Field]) -> dict[str, DataType]:
    return {field.name: type_in(field.data_type) for field in fields}


def fields_out(columns: Mapping[str, DataType]) -> list[wire.Field]:
    return [wire.Field(text(name), type_out(data_type)) for name, data_type in columns.items()]


def column_in(column: wire.Column) -> Column:
    return Column(type_in(column.data_type), column.rows, column.validity, column.offsets, column.values)


def column_out(column: Column) -> wire.Column:
    return wire.Column(type_out(column.type), column.rows, False, column.validity, column.offsets, column.values)


def rows_in(buffer: wire.Buffer) -> list[tuple[Any, ...]]:
    return list(zip(*(decode(column_in(column)) for column in buffer.columns), strict=True))


def rows_out(columns: Mapping[str, DataType], rows: Sequence[Sequence[Any]]) -> wire.Buffer:
    whole = (encode_whole(*named, [row[index] for row in rows]) for index, named in enumerate(columns.items()))
    return wire.Buffer(len(rows), list(map(column_out, whole)))


def error_in(error: wire.Error) -> Error:
    named = {name: value for name, value in vars(error).items() if name != "offset"}
    return Error(**named)


def error_out(error: Error) -> wire.Error:
    help, column, value, file = map(optional_text, (error.help, error.column, error.value, error.file))
    code, message, property = text(error.code), text(error.message), list(map(text, error.property))
    return wire.Error(code, message, help, property, None, column, value, file, error.line, bool(error.truncation))


def description_out(description: Description) -> wire.ComponentInfo:
    cls, older = description.cls, dict(description.schemas)
    kind, schema = wire.Kind[cls._kind.upper()], older.pop(cls.version)
    return wire.ComponentInfo(
        cls.name, kind, cls.version, description.text, schema, list(older.items()), description.inputs, 0, False
    )


def plan_out(plan: Plan) -> wire.Plan:
    positions = [{name: position for position, name in enumerate(input.columns)} for input in plan.inputs]

    def column(name: str, data_type: DataType, origin: Origin) -> wire.OutputColumn:
        field = wire.Field(text(name), type_out(data_type))
        if isinstance(origin, NewColumn):
            return wire.OutputColumn(field, wire.ColumnSource_Computed(origin._slot))
        if origin is None:
            return wire.OutputColumn(field, wire.ColumnSource_Produced([]))
        return wire.OutputColumn(field, wire.ColumnSource_Passed(positions[0][origin]))

    return wire.Plan(
        inputs=[
            wire.InputPlan([wire.ReceivedColumn(positions[index][name], True) for name in input._received], index > 0)
            for index, input in enumerate(plan.inputs)
        ],
        computed=fields_out({name: new.type for name, new in plan._computed.items()}),
        outputs=[
            wire.OutputPlan(text(output), [column(name, *rest) for name, rest in layout.items()], [])
            for output, layout in plan._layouts()
        ],
        abilities=wire.Abilities(False, False, plan._stateless, False, False, False, False),
        offer=wire.Offer(None, "", wire.Files_None_(), None),
        writes=plan._writes,
        commit_every=None,
        encode_rows=None,
        warnings=[],
    )


def outcome_out(outcome: Outcome, rows: int) -> wire.Outcome:
    return wire.Outcome(
        wire.Buffer(rows, list(map(column_out, outcome.computed))),
        [wire.Selection_All() if sent is None else wire.Selection_Rows(sent) for sent in outcome.selections],
        wire.Selection_Rows(outcome.dropped),
        [wire.RowError(row, error_out(error), None) for row, error in outcome.errors],
    )


def batch_out(sent: Sent) -> wire.Batch:
    errors = [wire.RowError(row, error_out(error), text(raw)) for row, error, raw in sent.errors]
    buffer = wire.Buffer(sent.rows, list(map(column_out, sent.columns)))
    return wire.Batch(sent.output, buffer, errors, optional_text(sent.file), sent.lines, 0)
