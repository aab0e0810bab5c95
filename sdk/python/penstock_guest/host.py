import io
from collections.abc import Mapping
from datetime import UTC
from math import ceil
from typing import Any

from wit_world.imports import host
from wit_world.imports import types as wire

from penstock import Answer, Database, FileInfo, Host, Rowset, Value
from penstock._columns import decode, encode_whole
from penstock._fit import EPOCH, MICROSECOND
from penstock._host import IfExists
from penstock._types import type_for

from .ask import ask
from .convert import column_in, column_out, fields_in, fields_out, rows_in, rows_out, text
from .database import GuestDatabase
from .files import Reader, Writer


class GuestHost(Host):
    def variable(self, name: str) -> Any:
        return decode(column_in(ask(host.variable, text(name))))[0]

    def rowset_variable(self, name: str) -> Rowset:
        rowset = ask(host.rowset_variable, text(name))
        return Rowset(fields_in(rowset.fields), rows_in(rowset.buffer))

    def set_variable(self, name: str, value: Value | Rowset) -> None:
        if isinstance(value, Rowset):
            rowset = wire.Rowset(fields_out(value.columns), rows_out(value.columns, value.rows))
            ask(host.set_rowset_variable, text(name), rowset)
        else:
            ask(host.set_variable, text(name), column_out(encode_whole(name, type_for([value]), [value])))

    def inform(self, message: str) -> None:
        host.log(wire.Level.INFORMATION, text(message))

    def warn(self, message: str) -> None:
        host.log(wire.Level.WARNING, text(message))

    def progress(self, subject: str, done: int, total: int | None = None) -> None:
        host.progress(text(subject), _count(done), None if total is None else _count(total))

    def raise_event(self, event: str, message: str, data: Mapping[str, object] | None = None) -> None:
        ask(host.raise_, text(event), text(message), _pairs(data))

    def sleep(self, seconds: float) -> None:
        ask(host.sleep, _count(ceil(seconds * 1000)))

    def find_files(self, pattern: str) -> list[str]:
        return ask(host.find_files, text(pattern))

    def inspect_file(self, path: str) -> FileInfo | None:
        info = ask(host.inspect_file, text(path))
        return None if info is None else _info(info)

    def list_folder(self, path: str) -> list[FileInfo]:
        return list(map(_info, ask(host.list_folder, text(path))))

    def make_folder(self, path: str) -> None:
        ask(host.make_folder, text(path))

    def remove_file(self, path: str) -> None:
        ask(host.remove_file, text(path))

    def copy_file(self, source: str, target: str, if_exists: IfExists = "fail") -> None:
        ask(host.copy_file, text(source), text(target), wire.IfExists[if_exists.upper()])

    def move_file(self, source: str, target: str, if_exists: IfExists = "fail") -> None:
        ask(host.move_file, text(source), text(target), wire.IfExists[if_exists.upper()])

    def http(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
        connection: str | None = None,
    ) -> Answer:
        request, body = wire.Envelope(text(method).upper(), text(url), _pairs(headers)), bytes(memoryview(body))
        if connection is None:
            answer, content = ask(host.http, request, body)
        else:
            ask(host.connection, text(connection), "http")
            answer, content = ask(host.exchange, text(connection), request, body)
        named: dict[str, list[str]] = {}
        for name, value in answer.headers:
            named.setdefault(name.lower(), []).append(value)
        return Answer(answer.status, {name: ", ".join(values) for name, values in named.items()}, content)

    def database(self, connection: str) -> Database:
        return GuestDatabase(text(connection))

    def _open_file(self, path: str) -> io.RawIOBase:
        return Reader(ask(host.open_file, text(path)))

    def _create_file(self, path: str, if_exists: IfExists) -> io.RawIOBase:
        return Writer(ask(host.create_file, text(path), wire.IfExists[if_exists.upper()], wire.Publish.ON_SUCCESS))


def _count(number: int) -> int:
    return min(max(int(number), 0), 2**64 - 1)


def _pairs(named: Mapping[str, object] | None) -> list[tuple[str, str]]:
    return [(text(name), text(value)) for name, value in (named or {}).items()]


def _info(info: wire.FileInfo) -> FileInfo:
    modified = None if info.modified is None else EPOCH.replace(tzinfo=UTC) + MICROSECOND * (info.modified // 10)
    return FileInfo(info.name, info.is_folder, info.size, modified)
