"""Times with more than the six digits of a second that Python keeps."""

from datetime import date, datetime, time, timedelta
from typing import Any, Self, overload


class Fine:
    """The digits after the microsecond. They take part in comparisons, and `replace` keeps them."""

    nanosecond: int = 0
    """From 0 to 999."""

    def __new__(cls, *parts: Any, nanosecond: int = 0, **named: Any) -> Self:
        if not 0 <= nanosecond <= 999:
            raise ValueError("nanosecond must be in 0..999")
        made = super().__new__(cls, *parts, **named)
        made.nanosecond = nanosecond
        return made

    def _coarse(self) -> Any:
        raise NotImplementedError

    @classmethod
    def _of(cls, coarse: Any, nanosecond: int) -> Self:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return _key(self) == _key(other)

    def __ne__(self, other: object) -> bool:
        return _key(self) != _key(other)

    def __lt__(self, other: Any) -> bool:
        return _key(self) < _key(other)

    def __le__(self, other: Any) -> bool:
        return _key(self) <= _key(other)

    def __gt__(self, other: Any) -> bool:
        return _key(self) > _key(other)

    def __ge__(self, other: Any) -> bool:
        return _key(self) >= _key(other)

    def __hash__(self) -> int:
        return hash(self._coarse())

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self._of, (self._coarse(), self.nanosecond)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.isoformat()})"

    def replace(self, *parts: Any, nanosecond: int | None = None, **named: Any) -> Self:
        """Setting `microsecond` clears `nanosecond`, so that `replace(microsecond=0)` gives a whole second."""
        kept = 0 if "microsecond" in named else self.nanosecond
        return self._of(self._coarse().replace(*parts, **named), kept if nanosecond is None else nanosecond)

    def isoformat(self, *parts: Any, **named: Any) -> str:
        timespec = len(parts) > isinstance(self, datetime) or "timespec" in named
        if timespec or not self.nanosecond:
            return str(self._coarse().isoformat(*parts, **named))
        whole, _, rest = self._coarse().isoformat(*parts, timespec="microseconds", **named).partition(".")
        return f"{whole}.{rest[:6]}{f'{self.nanosecond:03}'.rstrip('0')}{rest[6:]}"


def _key(value: object) -> tuple[Any, int]:
    return (value._coarse(), value.nanosecond) if isinstance(value, Fine) else (value, 0)


class FineTime(Fine, time):
    """A `time` with `nanosecond`. A column gives one only where those digits are not zero."""

    def _coarse(self) -> time:
        return time(self.hour, self.minute, self.second, self.microsecond, self.tzinfo, fold=self.fold)

    @classmethod
    def _of(cls, coarse: time | datetime, nanosecond: int) -> Self:
        parts = coarse.hour, coarse.minute, coarse.second, coarse.microsecond, coarse.tzinfo
        return cls(*parts, fold=coarse.fold, nanosecond=nanosecond)


class FineDatetime(Fine, datetime):
    """A `datetime` with `nanosecond`. A `timestamp(7)` column gives one only where its seventh digit is not zero.

    Adding a `timedelta` keeps the digit. The difference of two is a `timedelta`, which cannot hold it.
    """

    def _coarse(self) -> datetime:
        return datetime.combine(self.date(), self.timetz())

    @classmethod
    def _of(cls, coarse: datetime, nanosecond: int) -> Self:
        parts = *coarse.timetuple()[:6], coarse.microsecond, coarse.tzinfo
        return cls(*parts, fold=coarse.fold, nanosecond=nanosecond)

    def __add__(self, span: timedelta) -> Self:
        return self._of(self._coarse() + span, self.nanosecond)

    __radd__ = __add__

    @overload  # type: ignore[override]
    def __sub__(self, other: timedelta) -> Self: ...
    @overload
    def __sub__(self, other: date) -> timedelta: ...
    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, timedelta) else self._coarse() - other

    def astimezone(self, tz: Any = None) -> Self:
        return self._of(self._coarse().astimezone(tz), self.nanosecond)

    def time(self) -> FineTime:
        return FineTime._of(self._coarse().time(), self.nanosecond)
