"""One buffer of input, and what a component makes of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeVar

from ._columns import Column, decode, encode
from ._error import Error
from ._plan import InputColumn, NewColumn, Output, Plan
from ._types import Value

T = TypeVar("T")


@dataclass
class Outcome:
    computed: list[Column]
    selections: list[list[int] | None]
    """For each output. `None` is every row."""
    dropped: list[int]
    errors: list[tuple[int, Error]]


class Rows:
    """`rows[column]` is a whole column as a list, `rows[new] = values` sets one, and iterating gives each `Row`.

    A transform that declares no output passes on every row that it does not discard. Otherwise each row must be
    sent, rejected or discarded, or the host fails the flow. A value that does not fit its column rejects its row.
    """

    def __init__(
        self, plan: Plan, input: int, count: int, columns: list[Column], ignored: Mapping[str | None, tuple[bool, bool]]
    ) -> None:
        self.input = input
        """Which input they came from."""
        self._count = count
        self._ignored = ignored
        self._received = [decode(column) for column in columns]
        self._new = list(plan._computed.values()) if input == 0 else []
        self._computed: list[list[Value]] = [[None] * count for _ in self._new]
        self._sent: list[list[int]] = [[] for _ in plan._outputs] if input == 0 else []
        self._passes_on = plan._passes_on and input == 0
        self._discarded: list[int] = []
        self._errors: list[tuple[int, Error]] = []

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator["Row"]:
        return map(Row, repeat(self), range(self._count))

    def __getitem__(self, column: InputColumn[T]) -> list[T | None]:
        if type(column) is not InputColumn:
            raise _misused(column, "read", "`plan.reads`")
        return self._received[column._slot]

    def __setitem__(self, column: NewColumn, values: Iterable[Value]) -> None:
        if type(column) is not NewColumn:
            raise _misused(column, "set", "`plan.adds` or `plan.replaces`")
        whole = list(values)
        if len(whole) != self._count:
            raise ValueError(f"`{column.name}` was given {len(whole)} values for {self._count} rows")
        self._computed[column._slot] = whole

    def for_each(self, visit: Callable[["Row"], object]) -> None:
        """Calls `visit` for each row, in order. An `Error` that it raises rejects that row alone."""
        for row in self:
            try:
                visit(row)
            except Error as error:
                # These are no fault of the row's, and a package that ignores bad rows must not hide them.
                if error.code in ("sandbox.denied", "stopped"):
                    raise
                self._errors.append((row.index, error.with_traceback(None)))

    def send(self, output: Output, rows: Iterable[int] | None = None) -> None:
        """Sends the rows with these indexes, or all, to an output. They keep their input order."""
        self._sent[output._slot] += range(self._count) if rows is None else self._checked(rows)

    def discard(self, rows: Iterable[int]) -> None:
        """Drops the rows with these indexes on purpose. The run's summary counts them."""
        self._discarded += self._checked(rows)

    def reject(self, row: int, error: Error) -> None:
        """Reports a row's error, for the package's `on_error` or `on_truncation` to settle."""
        self._errors.append((self._checked([row])[0], error))

    def ignores(self, error: Error) -> bool:
        """Whether the package ignores this error. A destination must then write the row itself."""
        errors, truncations = self._ignored.get(error.column) or self._ignored.get(None) or (False, False)
        return truncations if error.truncation else errors

    def _checked(self, rows: Iterable[int]) -> list[int]:
        listed = list(rows)
        if listed and (set(map(type, listed)) != {int} or min(listed) < 0 or max(listed) >= self._count):
            raise IndexError(f"rows are given by their indexes, from 0 to {self._count - 1}")
        return listed

    def _finish(self) -> Outcome:
        computed, errors = [], self._errors
        for new, values in zip(self._new, self._computed, strict=True):
            column, misfits = encode(new.name, new.type, values)
            computed.append(column)
            errors += misfits
        dropped = set(self._discarded)
        selections: list[list[int] | None] = [sorted(set(sent)) for sent in self._sent]
        if self._passes_on:
            selections = [[row for row in range(self._count) if row not in dropped] if dropped else None]
        return Outcome(computed, selections, sorted(dropped), sorted(errors, key=lambda error: error[0]))


class Row:
    """`row[column]` is the value as it came in, and `row[new] = value` sets a new column, which is NULL until then."""

    __slots__ = ("_rows", "index")

    def __init__(self, rows: Rows, index: int) -> None:
        self._rows = rows
        self.index = index
        """Its place in the buffer."""

    def __getitem__(self, column: InputColumn[T]) -> T | None:
        if type(column) is not InputColumn:
            raise _misused(column, "read", "`plan.reads`")
        return self._rows._received[column._slot][self.index]  # type: ignore[no-any-return]

    def __setitem__(self, column: NewColumn, value: Value) -> None:
        if type(column) is not NewColumn:
            raise _misused(column, "set", "`plan.adds` or `plan.replaces`")
        self._rows._computed[column._slot][self.index] = value

    def send(self, output: Output) -> None:
        """Sends the row to an output. It may go to several."""
        self._rows._sent[output._slot].append(self.index)

    def discard(self) -> None:
        """Drops the row on purpose."""
        self._rows._discarded.append(self.index)

    def reject(self, error: Error) -> None:
        self._rows._errors.append((self.index, error))


def _misused(column: Any, verb: str, giver: str) -> TypeError:
    return TypeError(f"to {verb} `{getattr(column, 'name', column)}`, use what {giver} gave for it in `validate`")
