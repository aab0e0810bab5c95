"""One Python value as what a column stores, or the reason that it does not fit."""

import struct
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from math import isinf, isnan
from typing import Any
from uuid import UUID

from ._types import MAX_PRECISION, READ_AS, DataType

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
EPOCH = datetime(1970, 1, 1)
EPOCH_DAY = EPOCH.toordinal()
MICROSECOND = timedelta(microseconds=1)
MICROSECONDS = range((datetime.min - EPOCH) // MICROSECOND, (datetime.max - EPOCH) // MICROSECOND + 1)


class Misfit(Exception):
    """`cut` is what the column stores after a truncation."""

    def __init__(self, kind: str, reason: str, cut: object = None) -> None:
        self.kind, self.reason, self.cut = kind, reason, cut


def fit(data_type: DataType) -> Callable[[Any], Any]:
    """The function from a value to its stored form. It raises `Misfit`."""
    by_class = {int: _exact, Decimal: _exact, float: _float, str: _text, datetime: _timestamp}
    if make := by_class.get(READ_AS[data_type.kind]):
        return make(data_type)
    return {"bool": _bool, "binary": _binary, "date": _date, "time": _time, "uuid": _uuid}[data_type.kind]


def _other_kind(value: object, data_type: DataType | str) -> Misfit:
    return Misfit("invalid", f"a Python {type(value).__name__} does not fit {data_type}")


def _exact(data_type: DataType) -> Callable[[Any], int]:
    scale, factor = data_type.scale, 10**data_type.scale
    if data_type.kind == "decimal":
        high = 10**data_type.precision - 1
        low, holds, keeps = -high, f"{data_type.precision - scale} digits before the point", f"{scale} decimal places"
    else:
        size = 1 << int(data_type.kind.lstrip("uint"))
        low = 0 if data_type.kind[0] == "u" else -size // 2
        high = low + size - 1
        holds, keeps = f"{low} to {high}", "no fraction"

    def store(value: Any) -> int:
        if isinstance(value, Decimal):
            if not value.is_finite():
                raise Misfit("invalid", f"{data_type} holds only finite numbers")
            # As an integer, 1e999999999 would take for ever.
            scaled: Any = value.scaleb(scale, EXACT) if value.adjusted() <= MAX_PRECISION or not value else high + 1
        elif isinstance(value, int):
            scaled = value * factor
        else:
            raise _other_kind(value, data_type)
        units = int(scaled)
        if not low <= units <= high:
            raise Misfit("overflow", f"{data_type} holds {holds}")
        if units != scaled:
            raise Misfit("truncation", f"{data_type} holds {keeps}", units)
        return units

    return store


def _float(data_type: DataType) -> Callable[[Any], float]:
    layout = struct.Struct("<f" if data_type.kind == "float32" else "<d")

    def store(value: Any) -> float:
        if not isinstance(value, float | int):
            raise _other_kind(value, data_type)
        try:
            nearest: float = layout.unpack(layout.pack(float(value)))[0]
        except OverflowError:
            raise Misfit("overflow", f"the value is too large for {data_type}") from None
        if nearest != value and not isnan(nearest) and not isinf(nearest):
            raise Misfit("truncation", f"the nearest {data_type} is {nearest!r}", nearest)
        return nearest

    return store


def _text(data_type: DataType) -> Callable[[Any], bytes]:
    most = data_type.max_chars

    def store(value: Any) -> bytes:
        if not isinstance(value, str):
            raise _other_kind(value, data_type)
        try:
            encoded = value[:most].encode()
        except UnicodeEncodeError:
            raise Misfit("invalid", "the text has a lone surrogate, which is no character") from None
        if most and len(value) > most:
            raise Misfit("truncation", f"{data_type} holds at most {most} characters", encoded)
        return encoded

    return store


def _timestamp(data_type: DataType) -> Callable[[Any], int]:
    digits, per_microsecond = (7, 10) if data_type.kind == "timestamp(7)" else (6, 1)

    def store(value: Any) -> int:
        if not isinstance(value, datetime):
            if not isinstance(value, date):
                raise _other_kind(value, data_type)
            value = datetime(value.year, value.month, value.day)
        since = value - EPOCH if value.tzinfo is None else value.replace(tzinfo=None) - EPOCH - value.utcoffset()
        microseconds: int = since // MICROSECOND
        if microseconds not in MICROSECONDS:
            raise Misfit("overflow", "years run from 1 to 9999")
        ticks, rest = divmod(getattr(value, "nanosecond", 0), 1000 // per_microsecond)
        stored = microseconds * per_microsecond + ticks
        if rest:
            raise Misfit("truncation", f"{data_type} holds {digits} digits of a second", stored)
        return stored

    return store


def _bool(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _other_kind(value, "bool")
    return value


def _binary(value: Any) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise _other_kind(value, "binary")
    return bytes(value)


def _date(value: Any) -> int:
    if not isinstance(value, date):
        raise _other_kind(value, "date")
    days = value.toordinal() - EPOCH_DAY
    if isinstance(value, datetime) and value.time() != time():
        raise Misfit("truncation", "date holds no time of day", days)
    return days


def _time(value: Any) -> int:
    if not isinstance(value, time):
        raise _other_kind(value, "time")
    if value.tzinfo is not None:
        raise Misfit("invalid", "time holds no zone")
    seconds = (value.hour * 60 + value.minute) * 60 + value.second
    return (seconds * 10**6 + value.microsecond) * 1000 + getattr(value, "nanosecond", 0)


def _uuid(value: Any) -> bytes:
    if not isinstance(value, UUID):
        raise _other_kind(value, "uuid")
    return value.bytes
