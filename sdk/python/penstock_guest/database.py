import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wit_world.imports import host, sql_types
from wit_world.imports import types as wire

from penstock import Database, Value
from penstock._sql import split
from penstock._types import Columns, type_for, typed

from .ask import ask
from .convert import error_in, fields_out, rows_in, rows_out, text

NOTHING = wire.Buffer(0, [])
MAX_ROWS, MAX_BYTES = 10_000, 4 << 20


class GuestDatabase(Database):
    def __init__(self, name: str) -> None:
        self.name = name
        self._dialect: str | None = json.loads(ask(host.connection, name, "sql")).get("dialect")

    def _ask(self, request: sql_types.SqlRequest, rows: wire.Buffer = NOTHING) -> tuple[Any, wire.Buffer]:
        return ask(host.sql, self.name, request, rows)

    def _bind(
        self, sql: str, effect: sql_types.Effect, rows: list[Sequence[Value]]
    ) -> tuple[sql_types.Statement, wire.Buffer]:
        self._dialect = dialect = self._dialect or self._ask(sql_types.SqlRequest_Dialect())[0].value
        parts = split(text(sql), dialect)
        places = len(parts) - 1
        for row in rows:
            if len(row) != places:
                raise ValueError(f"the statement has {places} places for parameters, and is given {len(row)}")
        types = {f"parameter {place + 1}": type_for(row[place] for row in rows) for place in range(places)}
        return sql_types.Statement(parts, effect, []), rows_out(types, rows)

    def execute_many(self, sql: str, parameters: Iterable[Sequence[Value]]) -> int:
        if not (rows := list(parameters)):
            return 0
        statement, bound = self._bind(sql, sql_types.Effect.WRITES, rows)
        return int(self._ask(sql_types.SqlRequest_Execute(statement), bound)[0].value)

    def query(self, sql: str, *parameters: Value, columns: Columns | None = None) -> Iterator[tuple[Any, ...]]:
        statement, bound = self._bind(sql, sql_types.Effect.READS, [parameters])
        query = sql_types.Query(statement, fields_out(typed(columns or {})), False, MAX_ROWS, MAX_BYTES)
        return self._fetch(self._ask(sql_types.SqlRequest_Query(query), bound)[0].value[0])

    def _fetch(self, cursor: int) -> Iterator[tuple[Any, ...]]:
        while True:
            reply, buffer = self._ask(sql_types.SqlRequest_Fetch(cursor))
            if not isinstance(reply, sql_types.SqlReply_Rows):
                return
            try:
                for bad in reply.value:
                    raise error_in(bad.error)
                yield from rows_in(buffer)
            except BaseException:
                self._ask(sql_types.SqlRequest_Close(cursor))
                raise
