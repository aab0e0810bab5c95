"""Lists of Python values to and from Arrow's buffers."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import accumulate, compress, pairwise, repeat
from operator import is_not, mul, not_
from types import NoneType
from typing import Any
from uuid import UUID

from ._error import Error
from ._fine import FineDatetime, FineTime
from ._fit import EPOCH, EPOCH_DAY, EXACT, MICROSECOND, Misfit, fit
from ._types import READ_AS, DataType

NUMBERS = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d", "date": "i"}
NUMBERS |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}
NARROW_DECIMAL = 18
TO_FLAGS, TO_DIGITS = bytes.maketrans(b"01", b"\0\1"), bytes.maketrans(b"\0\1", b"01")


@dataclass
class Column:
    type: DataType
    rows: int
    validity: bytes
    offsets: bytes
    values: bytes


def _unpack_bits(bits: bytes, count: int) -> bytes:
    digits = format(int.from_bytes(bits, "little"), f"0{count}b")
    return digits[::-1][:count].encode().translate(TO_FLAGS)


def _pack_bits(flags: bytes) -> bytes:
    return int(b"0" + flags.translate(TO_DIGITS)[::-1], 2).to_bytes((len(flags) + 7) // 8, "little")


def decode(column: Column) -> list[Any]:
    if not column.validity:
        return _convert(column.type, _stored(column))
    nulls = list(compress(range(column.rows), map(not_, _unpack_bits(column.validity, column.rows))))
    values = _stored(column)
    if READ_AS[column.type.kind] in (date, time, datetime):
        # What lies under a NULL may be out of range.
        for row in nulls:
            values[row] = 0
    values = _convert(column.type, values)
    for row in nulls:
        values[row] = None
    return values


def _stored(column: Column) -> list[Any]:
    kind, rows, data = column.type.kind, column.rows, column.values
    if kind == "bool":
        return list(map(bool, _unpack_bits(data, rows)))
    if kind in ("string", "binary"):
        bounds = pairwise(array("i", column.offsets)[: rows + 1])
        if kind == "string" and not data.isascii():
            return [data[start:end].decode() for start, end in bounds]
        whole = data.decode() if kind == "string" else data
        return [whole[start:end] for start, end in bounds]
    if kind == "uuid":
        return [UUID(bytes=data[at : at + 16]) for at in range(0, 16 * rows, 16)]
    if column.type.precision > NARROW_DECIMAL:
        return [int.from_bytes(data[at : at + 16], "little", signed=True) for at in range(0, 16 * rows, 16)]
    return array(NUMBERS.get(kind, "q"), data)[:rows].tolist()


def _convert(data_type: DataType, stored: list[Any]) -> list[Any]:
    match data_type.kind:
        case "decimal":
            return list(map(EXACT.scaleb, stored, repeat(EXACT.create_decimal(-data_type.scale))))
        case "date":
            return list(map(date.fromordinal, map(EPOCH_DAY.__add__, stored)))
        case "timestamp" | "timestamptz":
            epoch = EPOCH.replace(tzinfo=UTC if data_type.kind == "timestamptz" else None)
            return list(map(epoch.__add__, map(mul, repeat(MICROSECOND), stored)))
        case "timestamp(7)":
            pairs = ((EPOCH + MICROSECOND * (ticks // 10), ticks % 10) for ticks in stored)
            return [FineDatetime._of(moment, 100 * rest) if rest else moment for moment, rest in pairs]
        case "time":
            pairs = ((EPOCH + MICROSECOND * (nanos // 1000), nanos % 1000) for nanos in stored)
            return [FineTime._of(moment, rest) if rest else moment.time() for moment, rest in pairs]
    return stored


def encode(name: str, data_type: DataType, values: Sequence[Any]) -> tuple[Column, list[tuple[int, Error]]]:
    """Also gives the rows whose values do not fit. They hold the cut value after a truncation, and otherwise NULL."""
    classes = set(map(type, values))
    if classes - {NoneType} <= {READ_AS[data_type.kind]} and (column := _encode_plain(data_type, values, classes)):
        return column, []
    store = fit(data_type)
    stored, errors = [], []
    for row, value in enumerate(values):
        try:
            stored.append(None if value is None else store(value))
        except Misfit as misfit:
            stored.append(misfit.cut)
            code, cut = f"convert.{misfit.kind}", misfit.kind == "truncation"
            errors.append((row, Error(code, misfit.reason, column=name, value=value, truncation=cut)))
    empty = {"string": b"", "binary": b"", "uuid": bytes(16)}.get(data_type.kind, 0)
    return _pack(data_type, *_fill(stored, empty, None in stored)), errors


def encode_whole(name: str, data_type: DataType, values: Sequence[Any]) -> Column:
    """Raises the error of the first value that does not fit."""
    column, errors = encode(name, data_type, values)
    if errors:
        raise errors[0][1]
    return column


def _encode_plain(data_type: DataType, values: Sequence[Any], classes: set[type]) -> Column | None:
    """The types that need no call for each value. `None` if some value needs a closer look."""
    kind, has_nulls = data_type.kind, NoneType in classes
    try:
        if kind == "string":
            values, validity = _fill(values, "", has_nulls)
            if data_type.max_chars and max(map(len, values), default=0) > data_type.max_chars:
                return None
            if (whole := "".join(values)).isascii():
                return Column(data_type, len(values), validity, _offsets(values), whole.encode())
            return _pack(data_type, list(map(str.encode, values)), validity)
        if kind == "date":
            values, validity = _fill(values, EPOCH.date(), has_nulls)
            return _pack(data_type, list(map((-EPOCH_DAY).__add__, map(date.toordinal, values))), validity)
        if READ_AS[kind] in (bool, int, bytes) or kind == "float64":
            return _pack(data_type, *_fill(values, READ_AS[kind](), has_nulls))
    except (OverflowError, UnicodeEncodeError):
        return None
    return None


def _fill(values: Sequence[Any], empty: object, has_nulls: bool) -> tuple[Sequence[Any], bytes]:
    if not has_nulls:
        return values, b""
    validity = _pack_bits(bytes(map(is_not, values, repeat(None))))
    return [empty if value is None else value for value in values], validity


def _offsets(values: Sequence[Any]) -> bytes:
    return array("i", list(accumulate(map(len, values), initial=0))).tobytes()


def _pack(data_type: DataType, stored: Sequence[Any], validity: bytes) -> Column:
    kind = data_type.kind
    if kind == "bool":
        data = _pack_bits(bytes(stored))
    elif kind in ("string", "binary", "uuid"):
        data = b"".join(stored)
    elif data_type.precision > NARROW_DECIMAL:
        data = b"".join([units.to_bytes(16, "little", signed=True) for units in stored])
    else:
        data = array(NUMBERS.get(kind, "q"), stored).tobytes()
    return Column(data_type, len(stored), validity, _offsets(stored) if kind in ("string", "binary") else b"", data)
