"""What a source yields, gathered into buffers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from time import monotonic
from typing import Any, TypeAlias

from ._columns import Column, encode
from ._error import Error, suggestion
from ._plan import Output
from ._types import DataType, Value

Values: TypeAlias = Sequence[Value] | Mapping[str, Value]

# A slow source sends what it has, well within the time that one call may take.
LONGEST_CALL_SECONDS = 1.0
MOST_ROWS_UNMEASURED = 256


@dataclass
class Record:
    """A row with more to say than its values. One with an `error` may have none."""

    values: Values = ()
    _: KW_ONLY
    output: Output | None = None
    """The first, unless this is given."""
    error: Error | None = None
    raw: str | None = None
    """The record as it was read, for the error output."""
    file: str | None = None
    line: int | None = None
    """From 1."""


@dataclass
class Batch:
    """Many rows at once, as a sequence of values for each column."""

    columns: Sequence[Sequence[Value]]
    _: KW_ONLY
    output: Output | None = None


Item: TypeAlias = Values | Record | Batch
"""What a source yields. A row is a sequence, or a mapping from columns' names in which a missing one is NULL."""


@dataclass
class Sent:
    output: int
    rows: int
    columns: list[Column]
    errors: list[tuple[int, Error, str]]
    file: str | None
    lines: list[int]


@dataclass
class Pending:
    """Rows of one output and file. Either all have lines or none has."""

    file: str | None = None
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    records: dict[int, Record] = field(default_factory=dict)


class Gatherer:
    def __init__(self, items: Iterator[Item], outputs: list[dict[str, DataType]], max_rows: int, max_bytes: int):
        self.items, self.outputs, self.max_rows, self.max_bytes = items, outputs, max_rows, max_bytes
        self.pending = [Pending() for _ in outputs]
        self.sent: list[Sent] = []

    def gather(self) -> tuple[list[Sent], bool]:
        """About one buffer of rows, and whether more may follow."""
        deadline, width, first = monotonic() + LONGEST_CALL_SECONDS, len(self.outputs[0]), self.pending[0]
        measure_at, measured, size, more = 1, 0, 0, False
        for count, item in enumerate(self.items, 1):
            if type(item) is tuple and len(item) == width and first.file is None and not first.lines:
                first.rows.append(row := item)
            elif isinstance(item, Batch):
                self._add_batch(item)
                more = True
                break
            else:
                row = self._add(item if isinstance(item, Record) else Record(item))
                first = self.pending[0]
            if count == measure_at:
                # This row stands for those since the last that was measured.
                size += (count - measured) * sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
                if more := count >= self.max_rows or size >= self.max_bytes or monotonic() > deadline:
                    break
                measured, measure_at = count, min(count + min(count, MOST_ROWS_UNMEASURED), self.max_rows)
        for output in range(len(self.outputs)):
            self._flush(output)
        sent, self.sent = self.sent, []
        return sent, more

    def _add(self, record: Record) -> tuple[Any, ...]:
        output = record.output._slot if record.output else 0
        row = self._row(record, self.outputs[output])
        pending = self.pending[output]
        if pending.file != record.file or bool(pending.lines) != (record.line is not None):
            self._flush(output)
            pending = self.pending[output] = Pending(record.file)
        if record.error or record.raw is not None:
            pending.records[len(pending.rows)] = record
        if record.line is not None:
            pending.lines.append(record.line)
        pending.rows.append(row)
        return row

    def _row(self, record: Record, columns: dict[str, DataType]) -> tuple[Any, ...]:
        values = record.values
        if isinstance(values, Mapping):
            for name in values.keys() - columns.keys():
                raise ValueError(f"a row has `{name}`, which is no column; {suggestion(str(name), columns)}")
            return tuple(map(values.get, columns))
        if isinstance(values, str | bytes) or not isinstance(values, Sequence):
            raise TypeError(f"a row is a tuple, a list or a dict, and not a {type(values).__name__}")
        if record.error and not values:
            return (None,) * len(columns)
        if len(values) != len(columns):
            raise ValueError(f"a row has {len(values)} values for {len(columns)} columns")
        return tuple(values)

    def _add_batch(self, batch: Batch) -> None:
        output = batch.output._slot if batch.output else 0
        if len(batch.columns) != len(self.outputs[output]) or len(set(map(len, batch.columns))) != 1:
            raise ValueError(f"a batch needs {len(self.outputs[output])} columns of one length")
        self._flush(output)
        self._send(output, len(batch.columns[0]), batch.columns, Pending())

    def _flush(self, output: int) -> None:
        pending, self.pending[output] = self.pending[output], Pending()
        self._send(output, len(pending.rows), list(zip(*pending.rows, strict=True)), pending)

    def _send(self, output: int, rows: int, values: Sequence[Sequence[Value]], known: Pending) -> None:
        if not rows:
            return
        columns, errors = [], [(row, record.error) for row, record in known.records.items() if record.error]
        for (name, data_type), whole in zip(self.outputs[output].items(), values, strict=True):
            column, misfits = encode(name, data_type, whole)
            columns.append(column)
            errors += misfits

        def raw(row: int) -> str:
            if (record := known.records.get(row)) and record.raw is not None:
                return record.raw
            return ",".join("" if whole[row] is None else str(whole[row]) for whole in values)

        told = [(row, error, raw(row)) for row, error in sorted(errors, key=lambda error: error[0])]
        self.sent.append(Sent(output, rows, columns, told, known.file, known.lines))
