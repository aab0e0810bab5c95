from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import localcontext
from typing import Any

from .._columns import decode, encode_whole
from .._error import Error
from .._host import Rowset
from .._instance import ARITHMETIC, Description, Instance, Request
from .._kinds import Component, Consumer, Destination, Task
from .._plan import NewColumn
from ._fake import FakeHost

MAX_BYTES = 10 << 20


@dataclass
class Result:
    host: FakeHost
    """With the variables, files and events that the run left."""
    outputs: dict[str, Rowset]
    rejected: list[tuple[tuple[Any, ...], Error]] = field(default_factory=list)
    """Each bad row, with its first error. It is in no output, as with `on_error: redirect`."""
    discarded: list[tuple[Any, ...]] = field(default_factory=list)

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        """Those of the first output."""
        return next(iter(self.outputs.values())).rows


def run(
    component: type[Component],
    properties: object = None,
    *inputs: Rowset,
    host: FakeHost | None = None,
    version: int | None = None,
    max_rows: int = 10_000,
) -> Result:
    """Takes a component through its life cycle, and raises what would fail it.

    `properties` is a dict or the component's dataclass, of an older `version` if that is given. The values of each
    input and output pass through the same buffers as in the sandbox, `max_rows` at a time.
    """
    description, host = Description(component), host or FakeHost()
    if len(inputs) != len(description.inputs):
        raise TypeError(f"{component.__name__} takes a Rowset for each of its inputs: {description.inputs}")
    named = [(name, input.columns) for name, input in zip(description.inputs, inputs, strict=True)]
    properties = dict(properties) if isinstance(properties, Mapping) else properties or {}
    request = Request(properties, version or component.version, named, max_rows, MAX_BYTES)
    with localcontext(ARITHMETIC):
        request.attached = [name for name, _ in _validate(description, host, request).plan._outputs]
        instance = _validate(description, host, request)
        layouts = instance.plan._layouts()
        outputs = {name: Rowset({column: kind for column, (kind, _) in layout.items()}) for name, layout in layouts}
        result = Result(host, outputs)
        host._start()
        try:
            _work(instance, inputs, result)
        except BaseException:
            host._end(succeeded=False)
            raise
        host._end(succeeded=True)
    return result


def _validate(description: Description, host: FakeHost, request: Request) -> Instance:
    instance = Instance(description, host, request)
    if problems := instance.plan._problems:
        for other in problems[1:]:
            problems[0].add_note(f"also {other!r}")
        raise problems[0]
    return instance


def _work(instance: Instance, inputs: tuple[Rowset, ...], result: Result) -> None:
    component = instance.component
    try:
        component.acquire_connections()
        component.pre_execute()
        try:
            if isinstance(component, Task):
                component.execute()
            elif isinstance(component, Consumer):
                for index in [*range(1, len(inputs)), 0]:
                    rows, step = inputs[index].rows, instance.request.max_rows
                    for start in range(0, len(rows), step):
                        _consume(instance, index, rows[start : start + step], result)
            else:
                _produce(instance, result)
            component.post_execute()
            if isinstance(component, Destination):
                component.prepare()
                component.commit()
        except BaseException:
            if isinstance(component, Destination):
                component.abort()
            raise
    finally:
        instance.release_connections()


def _produce(instance: Instance, result: Result) -> None:
    more = True
    while more:
        batches, more = instance.prime_output()
        for sent in batches:
            errors = {row: error for row, error, _ in reversed(sent.errors)}
            for index, row in enumerate(zip(*map(decode, sent.columns), strict=True)):
                if index in errors:
                    result.rejected.append((row, errors[index]))
                else:
                    list(result.outputs.values())[sent.output].rows.append(row)


def _consume(instance: Instance, index: int, rows: list[tuple[Any, ...]], result: Result) -> None:
    input = instance.plan.inputs[index]
    columns = zip(input.columns.items(), zip(*rows, strict=True), strict=True)
    given = {name: encode_whole(name, kind, values) for (name, kind), values in columns}
    outcome = instance.process_input(index, len(rows), [given[name] for name in input._received])
    errors = dict(reversed(outcome.errors))
    result.rejected += [(rows[row], errors[row]) for row in sorted(errors)]
    result.discarded += [rows[row] for row in outcome.dropped if row not in errors]
    if not outcome.selections:
        return
    lost = set(range(len(rows))).difference(errors, outcome.dropped)
    for (name, layout), selection in zip(instance.plan._layouts(), outcome.selections, strict=True):
        values = [
            decode(outcome.computed[origin._slot] if isinstance(origin, NewColumn) else given[column])
            for column, (_, origin) in layout.items()
        ]
        sent = [row for row in (range(len(rows)) if selection is None else selection) if row not in errors]
        result.outputs[name].rows += [tuple(column[row] for column in values) for row in sent]
        lost.difference_update(sent)
    if lost:
        raise Error("plugin.contract", f"the row {rows[min(lost)]} was not sent, rejected or discarded")
