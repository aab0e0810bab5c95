"""Describes a component and takes it through its life cycle, for a guest and for the test harness alike."""

import inspect
import json
import typing
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, is_dataclass
from decimal import Context
from types import NoneType
from typing import Any

from ._columns import Column
from ._error import Error
from ._host import Host
from ._kinds import Component, Consumer, Enumerator, Source, Transform
from ._output import Gatherer, Item, Sent
from ._plan import Input, Plan
from ._properties import read, schema
from ._rows import Outcome, Rows
from ._types import MAX_PRECISION, DataType

# Python's usual 28 digits would round the product of two wide decimals, or even their sum.
ARITHMETIC = Context(prec=2 * MAX_PRECISION + 2)


@dataclass
class NoProperties:
    pass


@dataclass
class Request:
    properties: Any
    """JSON, or the component's own dataclass."""
    version: int
    inputs: list[tuple[str, dict[str, DataType]]]
    max_rows: int
    max_bytes: int
    attached: list[str] = field(default_factory=list)
    ignored: dict[str | None, tuple[bool, bool]] = field(default_factory=dict)
    offline: bool = False


class Description:
    """Made while the plugin is built, when its source can still be read."""

    def __init__(self, cls: type[Component]) -> None:
        if not hasattr(cls, "_kind"):
            raise TypeError(f"{cls.__name__} must be a Source, Transform, Destination, Task or Enumerator")
        if missing := sorted(getattr(cls, "__abstractmethods__", ())):
            raise TypeError(f"{cls.__name__} must implement `{missing[0]}`")
        self.cls = cls
        self.text = " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split()).removesuffix(".")
        self.inputs = list(cls.inputs) if issubclass(cls, Transform) else ["input"] * issubclass(cls, Consumer)
        self.properties = {version: _parameter(upgrade, -1, cls) for version, upgrade in cls.older_versions.items()}
        own = cls.validate is not Component.validate
        self.properties[cls.version] = _parameter(cls.validate, 1, cls) if own else NoProperties
        declared = {"x-penstock-ssis": list(cls.imports), "x-penstock-events": dict(cls.raises)}
        claims = {key: value for key, value in declared.items() if value}
        self.schemas = {version: json.dumps(schema(hint) | claims) for version, hint in self.properties.items()}


def _parameter(function: Callable[..., Any], position: int, owner: type) -> type:
    name = list(inspect.signature(function).parameters)[position]
    hint = typing.get_type_hints(function, localns=dict(inspect.getmembers(owner, inspect.isclass))).get(name)
    if hint is NoneType:
        return NoProperties
    if not (isinstance(hint, type) and is_dataclass(hint)):
        raise TypeError(f"annotate `{name}` of {function.__qualname__} with a @dataclass of properties, or with None")
    return hint


class Instance:
    def __init__(self, description: Description, host: Host, request: Request) -> None:
        """Validates. The problems are then in `plan._problems`."""
        cls = description.cls
        self.request = request
        self.plan = Plan(cls._kind, [Input(*input) for input in request.inputs], request.attached, request.offline)
        self.component = cls()
        self.component.host = host
        self._gatherer: Gatherer | None = None
        try:
            self.component.validate(self._properties(description), self.plan)
        except Error as problem:
            self.plan.report(problem)
        if not self.plan._outputs and not self.plan._problems:
            if isinstance(self.component, Transform):
                self.plan.output("output")
                self.plan._passes_on = True
            elif isinstance(self.component, Source | Enumerator):
                raise TypeError(f"`validate` of {cls.__name__} must declare an output with `plan.produces`")

    def _properties(self, description: Description) -> Any:
        cls, version = description.cls, self.request.version
        if version not in description.properties:
            raise Error("component.version", f"the component has no version {version}")
        properties = read(description.properties[version], self.request.properties)
        if version != cls.version:
            return cls.older_versions[version](properties)
        return None if isinstance(properties, NoProperties) else properties

    def process_input(self, input: int, count: int, columns: list[Column]) -> Outcome:
        rows = Rows(self.plan, input, count, columns, self.request.ignored)
        component = typing.cast(Transform, self.component)
        (component.build if input else component.process_input)(rows)
        return rows._finish()

    def prime_output(self) -> tuple[list[Sent], bool]:
        if self._gatherer is None:
            outputs = [{name: kind for name, (kind, _) in columns.items()} for _, columns in self.plan._layouts()]
            self._gatherer = Gatherer(self._items(), outputs, self.request.max_rows, self.request.max_bytes)
        return self._gatherer.gather()

    def _items(self) -> Iterator[Item]:
        if isinstance(self.component, Enumerator):
            return iter(self.component.enumerate())
        return iter(typing.cast(Source, self.component).prime_output())

    def release_connections(self) -> None:
        try:
            # A flow that failed left it waiting, perhaps in a `with`.
            if self._gatherer and isinstance(self._gatherer.items, Generator):
                self._gatherer.items.close()
        finally:
            self.component.release_connections()
