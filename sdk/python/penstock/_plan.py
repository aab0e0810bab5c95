"""What `validate` is told, and what it declares."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from ._error import Error, suggestion
from ._host import Database
from ._types import READ_AS, Columns, DataType, typed

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class InputColumn(Generic[T]):
    """A column that a component receives, with values of the class `T`."""

    name: str
    type: DataType
    _slot: int


@dataclass(frozen=True, slots=True)
class NewColumn:
    """A column that a transform computes."""

    name: str
    type: DataType
    _slot: int


@dataclass(frozen=True, slots=True)
class Output:
    """One of a component's outputs."""

    name: str
    _slot: int


class Input:
    """One input of a component that is being planned."""

    def __init__(self, name: str, columns: dict[str, DataType]) -> None:
        self.name = name
        self.columns: Mapping[str, DataType] = columns
        self._received: dict[str, int] = {}

    def _find(self, name: str) -> str:
        if name in self.columns:
            return name
        if len(alike := [other for other in self.columns if other.lower() == name.lower()]) == 1:
            return alike[0]
        message = f"`{self.name}` has no column `{name}`"
        raise Error("column.unknown", message, column=name, help=suggestion(name, self.columns))

    @overload
    def reads(self, name: str) -> InputColumn[Any]: ...
    @overload
    def reads(self, name: str, cls: type[T]) -> InputColumn[T]: ...
    def reads(self, name: str, cls: type | None = None) -> InputColumn[Any]:
        """Asks for a column, whose values must be of the class `cls`. Only such columns reach the component.

        It is found by its exact name, or else by the one that differs only in case.
        """
        name = self._find(name)
        data_type = self.columns[name]
        if cls is not None and READ_AS[data_type.kind] is not cls:
            message = f"`{name}` is {data_type}, and the component needs Python's {cls.__name__}"
            help = "convert the column first, or declare it with that type"
            raise Error("column.type", message, column=name, help=help)
        return InputColumn(name, data_type, self._received.setdefault(name, len(self._received)))


# Where a column of an output comes from: an input column of this name, a computed one, or the component.
Origin = str | NewColumn | None


class Plan:
    """What a component reads and makes. Its methods raise `Error` for a column that is missing or of a wrong type."""

    def __init__(self, kind: str, inputs: list[Input], attached: Iterable[str], is_offline: bool) -> None:
        self.inputs = inputs
        """In the order of the component's `inputs`."""
        self.is_offline = is_offline
        """No file or connection can be opened. Skip the checks that need one, or let their error pass."""
        self._kind = kind
        self._attached = set(attached)
        self._computed: dict[str, NewColumn] = {}
        # `None` stands for the input's columns and the computed ones.
        self._outputs: list[tuple[str, dict[str, tuple[DataType, Origin]] | None]] = []
        self._passes_on = False
        self._stateless = False
        self._writes: list[str] = []
        self._problems: list[Error] = []

    @property
    def columns(self) -> Mapping[str, DataType]:
        """The first input's; none for a source."""
        return self.inputs[0].columns if self.inputs else {}

    def is_attached(self, output: str) -> bool:
        """Whether any node reads the output of this name."""
        return output in self._attached

    def report(self, problem: Error) -> None:
        """Records a problem and lets validation go on, so that the user sees all of them at once."""
        self._problems.append(problem)

    @overload
    def reads(self, name: str) -> InputColumn[Any]: ...
    @overload
    def reads(self, name: str, cls: type[T]) -> InputColumn[T]: ...
    def reads(self, name: str, cls: Any = None) -> InputColumn[Any]:
        """Asks for a column of the first input, as `Input.reads` does."""
        self._only("reads", "transform", "destination")
        return self.inputs[0].reads(name, cls)

    def adds(self, name: str, data_type: DataType | str) -> NewColumn:
        """Transforms: adds a column after the input's. A name that is taken is an error."""
        self._only("adds", "transform")
        if name in self.columns or name in self._computed:
            help = "give the new column another name"
            raise Error("column.clash", f"there is a column `{name}` already", column=name, help=help)
        return self._computes(name, data_type)

    def replaces(self, name: str, data_type: DataType | str) -> NewColumn:
        """Transforms: puts a computed column in the place of the input's column of this name."""
        self._only("replaces", "transform")
        name = self.inputs[0]._find(name)
        if name in self._computed:
            raise Error("column.clash", f"`{name}` is replaced twice", column=name)
        return self._computes(name, data_type)

    def output(self, name: str) -> Output:
        """Transforms: declares an output to send rows to. One that declares none has one, named `output`."""
        self._only("output", "transform")
        self._outputs.append((name, None))
        return Output(name, len(self._outputs) - 1)

    def produces(self, name: str, columns: Columns) -> Output:
        """Sources and enumerators: declares an output, with each column's type. Name the main one `output`."""
        self._only("produces", "source", "enumerator")
        self._outputs.append((name, {column: (data_type, None) for column, data_type in typed(columns).items()}))
        return Output(name, len(self._outputs) - 1)

    def stateless(self) -> None:
        """Transforms of one input: no row depends on another, so each worker gets an instance of its own."""
        self._only("stateless", "transform")
        if len(self.inputs) > 1:
            raise TypeError("a transform with several inputs cannot be stateless: one instance holds what it builds")
        self._stateless = True

    def writes_to(self, database: Database) -> None:
        """The component changes this database, in the task's transaction."""
        self._writes.append(database.name)

    def _only(self, method: str, *kinds: str) -> None:
        if self._kind not in kinds:
            raise TypeError(f"`plan.{method}` is for a {' or '.join(kinds)}, and not for this {self._kind}")

    def _computes(self, name: str, data_type: DataType | str) -> NewColumn:
        return self._computed.setdefault(name, NewColumn(name, DataType.of(data_type), len(self._computed)))

    def _layouts(self) -> list[tuple[str, dict[str, tuple[DataType, Origin]]]]:
        usual: dict[str, tuple[DataType, Origin]] = {name: (kind, name) for name, kind in self.columns.items()}
        usual |= {name: (column.type, column) for name, column in self._computed.items()}
        return [(name, usual if columns is None else columns) for name, columns in self._outputs]
