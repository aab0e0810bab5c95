"""A component's way to the world."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any, Literal, TypeAlias, overload

from ._types import Columns, DataType, Value, typed

IfExists: TypeAlias = Literal["replace", "append", "fail"]
IF_EXISTS: dict[str, IfExists] = {"w": "replace", "a": "append", "x": "fail"}
FILE_BUFFER_BYTES = 256 << 10


@dataclass(init=False)
class Rowset:
    """A table: each column's type by its name, and the rows."""

    columns: dict[str, DataType]
    rows: list[tuple[Any, ...]]

    def __init__(self, columns: Columns, rows: Iterable[Sequence[Value]] = ()) -> None:
        self.columns, self.rows = typed(columns), [tuple(row) for row in rows]
        for row in self.rows:
            if len(row) != len(self.columns):
                raise ValueError(f"a row has {len(row)} values for {len(self.columns)} columns")


@dataclass
class FileInfo:
    name: str
    """The last part of its path."""
    is_folder: bool
    size: int
    modified: datetime | None
    """In UTC."""


@dataclass
class Answer:
    """A server's answer, of any status."""

    status: int
    headers: dict[str, str]
    """By name in lower case. The values of a repeated one are joined with commas."""
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class Database(ABC):
    """One of the package's databases. Each `?` in a statement is the next parameter, and `??` is a question mark.

    The components of a task share one session and one transaction, which the host commits if the task succeeds.
    """

    name: str
    """The connection's."""

    @abstractmethod
    def query(self, sql: str, *parameters: Value, columns: Columns | None = None) -> Iterator[tuple[Any, ...]]:
        """Rows, fetched as they are needed: all of their columns, or just these in these types. It must only read."""

    @abstractmethod
    def execute_many(self, sql: str, parameters: Iterable[Sequence[Value]]) -> int:
        """Runs a statement once for each row of parameters, all or nothing, and counts the rows that it changed."""

    def execute(self, sql: str, *parameters: Value) -> int:
        """Runs one statement, and counts the rows that it changed."""
        return self.execute_many(sql, [parameters])


class Host(ABC):
    """What was not granted raises the `Error` `sandbox.denied`. What changes anything is refused in `validate`.

    A relative path starts at the package's folder, and `NAME://path` is in the connection NAME.
    """

    def __init__(self) -> None:
        self._writers: list[IO[Any]] = []

    @abstractmethod
    def variable(self, name: str) -> Any:
        """The value of a variable or parameter: `total`, `$Package::inbox`, `System::TaskName`."""

    @abstractmethod
    def rowset_variable(self, name: str) -> Rowset: ...

    @abstractmethod
    def set_variable(self, name: str, value: Value | Rowset) -> None:
        """The value must fit the variable's type, or be text that reads as it."""

    @abstractmethod
    def inform(self, message: str) -> None:
        """Raises OnInformation, as `print` does."""

    @abstractmethod
    def warn(self, message: str) -> None:
        """Raises OnWarning."""

    @abstractmethod
    def progress(self, subject: str, done: int, total: int | None = None) -> None:
        """Raises OnProgress. `subject` names what is being worked on, such as a file."""

    @abstractmethod
    def raise_event(self, event: str, message: str, data: Mapping[str, object] | None = None) -> None:
        """Raises an event such as `acme/ItemPriced`, and waits for its handlers. They see `data` as `Event::NAME`."""

    @abstractmethod
    def sleep(self, seconds: float) -> None:
        """Waits, and raises as soon as the task is stopping. Unlike `time.sleep`, it uses none of the time limit."""

    @abstractmethod
    def find_files(self, pattern: str) -> list[str]:
        """The file of this name, or else those that match it as a pattern, in name order."""

    @abstractmethod
    def inspect_file(self, path: str) -> FileInfo | None:
        """`None` if there is nothing at the path."""

    @abstractmethod
    def list_folder(self, path: str) -> list[FileInfo]:
        """In name order."""

    @abstractmethod
    def make_folder(self, path: str) -> None:
        """With the folders above it. One that exists is no error."""

    @abstractmethod
    def remove_file(self, path: str) -> None:
        """A file, a link or an empty folder."""

    @abstractmethod
    def copy_file(self, source: str, target: str, if_exists: IfExists = "fail") -> None:
        """One file, between any two places. It appears whole or not at all."""

    @abstractmethod
    def move_file(self, source: str, target: str, if_exists: IfExists = "fail") -> None: ...

    @abstractmethod
    def http(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
        connection: str | None = None,
    ) -> Answer:
        """One request. It needs the grant `http:HOST`, or else an `http` connection, whose address `url` goes on from."""

    @abstractmethod
    def database(self, connection: str) -> Database:
        """It opens nothing, so ask in `validate`."""

    @overload
    def open(
        self, path: str, mode: Literal["r", "w", "a", "x"] = "r", *, encoding: str = "utf-8", newline: str | None = None
    ) -> IO[str]: ...
    @overload
    def open(self, path: str, mode: Literal["rb", "wb", "ab", "xb"]) -> IO[bytes]: ...
    def open(self, path: str, mode: str = "r", *, encoding: str = "utf-8", newline: str | None = None) -> IO[Any]:
        """As the built-in `open`, which reaches nothing. A written file appears whole when the task succeeds."""
        action = mode.removesuffix("b")
        file: IO[Any]
        if action == "r":
            file = io.BufferedReader(self._open_file(path), FILE_BUFFER_BYTES)
        elif action in IF_EXISTS:
            file = io.BufferedWriter(self._create_file(path, IF_EXISTS[action]), FILE_BUFFER_BYTES)
        else:
            raise ValueError(f"the mode is r, w, a or x, with or without b, and not {mode!r}")
        if action == mode:
            file = io.TextIOWrapper(file, encoding, newline=newline)
        if action != "r":
            self._writers.append(file)
        return file

    def _flush(self) -> None:
        """After each call, so that a file that is never closed loses nothing and hides no error."""
        self._writers = [file for file in self._writers if not file.closed]
        for file in self._writers:
            file.flush()

    @abstractmethod
    def _open_file(self, path: str) -> io.RawIOBase: ...

    @abstractmethod
    def _create_file(self, path: str, if_exists: IfExists) -> io.RawIOBase: ...
