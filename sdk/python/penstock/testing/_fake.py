import io
import posixpath
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any
from uuid import UUID

from .._error import Error
from .._host import Answer, Database, FileInfo, Host, IfExists, Rowset
from .._types import READ_AS, Columns, Value, typed

# SQLite holds these as text.
SPELLED: dict[type, Callable[[str], object]] = {
    Decimal: Decimal,
    UUID: UUID,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
}


@dataclass
class HttpRequest:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes
    connection: str | None


class FakeHost(Host):
    """A host in memory, which grants all that it has. `http` answers requests, and each database is SQLite's."""

    def __init__(
        self,
        *,
        variables: Mapping[str, Value | Rowset] | None = None,
        files: Mapping[str, bytes | str] | None = None,
        databases: Mapping[str, sqlite3.Connection] | None = None,
        http: Callable[[HttpRequest], Answer] | None = None,
    ) -> None:
        super().__init__()
        self.variables = dict(variables or {})
        self.files = {path: data.encode() if isinstance(data, str) else data for path, data in (files or {}).items()}
        self.events: list[tuple[str, str]] = []
        """Each with its message, as in `("OnWarning", "no rows")`."""
        self._databases = dict(databases or {})
        self._http = http
        self._folders: set[str] = set()
        self._created: dict[str, bytearray] = {}
        self._running = False

    def _start(self) -> None:
        self._running = True
        for connection in self._databases.values():
            connection.commit()
            connection.execute("begin")

    def _end(self, succeeded: bool) -> None:
        self._flush()
        for connection in self._databases.values():
            (connection.commit if succeeded else connection.rollback)()
        if succeeded:
            self.files |= {path: bytes(data) for path, data in self._created.items()}
        self._running, self._created = False, {}

    def _require_running(self, action: str) -> None:
        if not self._running:
            raise Error("plugin.contract", f"the plugin tried to {action} in `validate`")

    def variable(self, name: str) -> Any:
        if name not in self.variables:
            raise Error("variable.unknown", f"there is no variable `{name}`")
        return self.variables[name]

    def rowset_variable(self, name: str) -> Rowset:
        if not isinstance(value := self.variable(name), Rowset):
            raise Error("variable.type", f"`{name}` is no rowset")
        return value

    def set_variable(self, name: str, value: Value | Rowset) -> None:
        self._require_running("set a variable")
        self.variable(name)
        self.variables[name] = value

    def inform(self, message: str) -> None:
        self.events.append(("OnInformation", message))

    def warn(self, message: str) -> None:
        self.events.append(("OnWarning", message))

    def progress(self, subject: str, done: int, total: int | None = None) -> None:
        self.events.append(("OnProgress", subject))

    def raise_event(self, event: str, message: str, data: Mapping[str, object] | None = None) -> None:
        self.events.append((event, message))

    def sleep(self, seconds: float) -> None:
        """Returns at once."""

    def _read(self, path: str) -> bytes:
        if path not in self.files:
            raise Error("file.not_found", f"{path} does not exist")
        return self.files[path]

    def _kept(self, path: str, if_exists: IfExists) -> bytes:
        self._require_running("write a file")
        if if_exists == "fail" and path in self.files:
            raise Error("file.exists", f"{path} exists already")
        return self.files.get(path, b"") if if_exists == "append" else b""

    def _open_file(self, path: str) -> Any:
        return io.BytesIO(self._read(path))

    def _create_file(self, path: str, if_exists: IfExists) -> io.RawIOBase:
        self._created[path] = bytearray(self._kept(path, if_exists))
        return _Writer(self._created[path])

    def find_files(self, pattern: str) -> list[str]:
        if pattern in self.files or not set(pattern) & set("*?["):
            self._read(pattern)
            return [pattern]
        wanted = pattern.lower().replace("[", "[[]")
        paths = (path for path in self.files if _depth(path) == _depth(pattern))
        return sorted(path for path in paths if fnmatchcase(path.lower(), wanted))

    def inspect_file(self, path: str) -> FileInfo | None:
        if path in self.files:
            return FileInfo(posixpath.basename(path), False, len(self.files[path]), None)
        is_folder = path in self._folders or self._within(path)
        return FileInfo(posixpath.basename(path), True, 0, None) if is_folder else None

    def _within(self, folder: str) -> list[str]:
        start = "" if folder in ("", ".") else folder.rstrip("/") + "/"
        paths = (path.removeprefix(start) for path in (*self.files, *self._folders) if path.startswith(start))
        return sorted({start + path.split("/")[0] for path in paths})

    def list_folder(self, path: str) -> list[FileInfo]:
        if path not in ("", ".") and not self.inspect_file(path):
            self._read(path)
        return [info for entry in self._within(path) if (info := self.inspect_file(entry))]

    def make_folder(self, path: str) -> None:
        self._require_running("make a folder")
        self._folders.add(path)

    def remove_file(self, path: str) -> None:
        self._require_running("remove a file")
        if path in self._folders and not self._within(path):
            return self._folders.remove(path)
        self._read(path)
        del self.files[path]

    def copy_file(self, source: str, target: str, if_exists: IfExists = "fail") -> None:
        self.files[target] = self._kept(target, if_exists) + self._read(source)

    def move_file(self, source: str, target: str, if_exists: IfExists = "fail") -> None:
        self.copy_file(source, target, if_exists)
        self.remove_file(source)

    def http(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
        connection: str | None = None,
    ) -> Answer:
        if self._http is None:
            raise Error("sandbox.denied", f"nothing answers {url}", help="give FakeHost an `http` function")
        return self._http(HttpRequest(method, url, dict(headers or {}), body, connection))

    def database(self, connection: str) -> Database:
        if connection not in self._databases:
            raise Error("connection.unknown", f"there is no connection `{connection}`")
        return _Sqlite(connection, self)


def _depth(path: str) -> int:
    return path.count("/")


class _Writer(io.RawIOBase):
    def __init__(self, content: bytearray) -> None:
        self.content = content

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.content += data
        return len(data)


class _Sqlite(Database):
    def __init__(self, name: str, host: FakeHost) -> None:
        self.name, self.host = name, host

    def _run(self, sql: str, parameters: Sequence[Value]) -> sqlite3.Cursor:
        self.host._require_running("run SQL")
        bound = [str(value) if isinstance(value, tuple(SPELLED)) else value for value in parameters]
        try:
            return self.host._databases[self.name].execute(sql, bound)
        except sqlite3.Error as error:
            raise Error("sql.failed", str(error)) from None

    def query(self, sql: str, *parameters: Value, columns: Columns | None = None) -> Iterator[tuple[Any, ...]]:
        cursor = self._run(sql, parameters)
        if columns is None:
            return iter(cursor.fetchall())
        names = [column[0] for column in cursor.description]
        wanted = [
            (names.index(name) if name in names else position, READ_AS[data_type.kind])
            for position, (name, data_type) in enumerate(typed(columns).items())
        ]
        return iter([tuple(_read_as(cls, row[position]) for position, cls in wanted) for row in cursor])

    def execute_many(self, sql: str, parameters: Iterable[Sequence[Value]]) -> int:
        self._run("savepoint each_call", ())
        try:
            return sum(max(self._run(sql, row).rowcount, 0) for row in parameters)
        except Error:
            self._run("rollback to each_call", ())
            raise
        finally:
            self._run("release each_call", ())


def _read_as(cls: type, value: object) -> object:
    if value is None:
        return None
    return SPELLED[cls](str(value)) if cls in SPELLED else cls(value)
