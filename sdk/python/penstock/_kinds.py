"""The classes that authors subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from ._host import Host
from ._output import Item
from ._plan import Plan
from ._rows import Row, Rows


class Component:
    """What every kind has. The first paragraph of a subclass's docstring is the component's description."""

    name: ClassVar[str]
    """What packages write after `use:`, as `vendor/name` in lower case."""
    version: ClassVar[int] = 1
    """Of the properties. A package can pin it with `vendor/name@2`."""
    older_versions: ClassVar[Mapping[int, Callable[[Any], Any]]] = {}
    """For each, a function from its properties, which the parameter's annotation names, to today's."""
    imports: ClassVar[Sequence[Mapping[str, Any]]] = ()
    """The SSIS classes whose place it takes in `penstock import`, each a mapping as the migration guide describes."""
    raises: ClassVar[Mapping[str, str]] = {}
    """The events that it gives to `raise_event`, each with a description, so that a debugger offers to stop there."""
    host: Host
    """Set before `validate`."""
    _kind: ClassVar[str]

    def validate(self, properties: Any, plan: Plan) -> None:
        """Checks the properties, and declares columns and outputs. Annotate `properties` with their dataclass.

        It runs before the package starts, before the task does, and for each worker's copy, so it should be quick
        and change nothing.
        """

    def acquire_connections(self) -> None:
        """Opens what the instance needs while it runs."""

    def pre_execute(self) -> None:
        """Runs on every instance before the work starts."""

    def post_execute(self) -> None:
        """Runs once when the work is done, on the first instance. Not after a failure."""

    def release_connections(self) -> None:
        """Closes what `acquire_connections` opened, also after a failure."""


class Source(Component, ABC):
    """Where rows start. `validate` declares its outputs with `plan.produces`."""

    _kind = "source"

    @abstractmethod
    def prime_output(self) -> Iterable[Item]:
        """Yields all the rows. A generator is resumed when the flow has room for more."""


class Enumerator(Component, ABC):
    """The items of a Foreach loop, as the rows of one output. The loop's `into` takes their values."""

    _kind = "enumerator"

    @abstractmethod
    def enumerate(self) -> Iterable[Item]:
        """Yields all the items."""


class Consumer(Component):
    """Implement `process_input` for whole columns, or `process_row`."""

    def process_input(self, rows: Rows) -> None:
        """Handles one buffer."""
        rows.for_each(self.process_row)

    def process_row(self, row: Row) -> None:
        """Handles one row. An `Error` that it raises rejects that row alone."""
        raise NotImplementedError("implement `process_row` or `process_input`")


class Transform(Consumer):
    """Computes columns for the rows that it is given, and says where each row goes."""

    _kind = "transform"
    inputs: ClassVar[Sequence[str]] = ("input",)
    """Those after the first are side inputs: `build` gets all of their rows before any of the first's is handled."""

    def build(self, rows: Rows) -> None:
        """Takes in one buffer of a side input."""
        raise NotImplementedError("a transform with several inputs must implement `build`")


class Destination(Consumer):
    """Where rows end. It gets them in order. Files and SQL need only be written: the host commits them."""

    _kind = "destination"

    def prepare(self) -> None:
        """After `post_execute`: does all that can still fail. No destination commits until every one is prepared."""

    def commit(self) -> None:
        """Makes the rows lasting and visible."""

    def abort(self) -> None:
        """The flow failed or was cancelled after `pre_execute`: undoes what was written."""


class Task(Component, ABC):
    """One step of a package. Each run of it, in a loop or a retry, has a new instance."""

    _kind = "task"

    @abstractmethod
    def execute(self) -> None:
        """Does the work."""


exported: dict[str, type[Component]] = {}


def export_plugin(*components: type[Component]) -> None:
    """Names the components that the plugin offers."""
    for component in components:
        if not isinstance(getattr(component, "name", None), str):
            raise TypeError(f'{component.__name__} needs a name, as in `name = "acme/trim"`')
        if exported.setdefault(component.name, component) is not component:
            raise ValueError(f"two components are named `{component.name}`")
