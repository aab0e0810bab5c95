import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import TypeAlias
from uuid import UUID

from ._error import suggestion

Value: TypeAlias = bool | int | float | Decimal | str | bytes | date | time | datetime | UUID | None
"""What a column holds. `None` is NULL."""

MAX_PRECISION = 38
READ_AS: dict[str, type] = {
    "bool": bool,
    **{f"{sign}int{bits}": int for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float32": float,
    "float64": float,
    "decimal": Decimal,
    "string": str,
    "binary": bytes,
    "date": date,
    "time": time,
    "timestamp": datetime,
    "timestamp(7)": datetime,
    "timestamptz": datetime,
    "uuid": UUID,
}


@dataclass(frozen=True)
class DataType:
    """A column's type. Wherever one is wanted, its name will do: `"int64"`, `"decimal(15,2)"`, `"string(20)"`."""

    kind: str
    """Its name, without a precision or length."""
    precision: int = 0
    scale: int = 0
    max_chars: int | None = None

    @staticmethod
    def of(name: "DataType | str") -> "DataType":
        if isinstance(name, DataType):
            return name
        if not isinstance(name, str):
            raise TypeError(f'a type is written as text, such as "int64" or "string", and not as {name!r}')
        text = "".join(name.split()).lower().replace("timestamp(6)", "timestamp")
        if text in READ_AS and text != "decimal":
            return DataType(text)
        if (found := re.fullmatch(r"string\((\d+)\)", text)) and 0 < int(found[1]) < 2**32:
            return DataType("string", max_chars=int(found[1]))
        if found := re.fullmatch(r"decimal\((\d+)(?:,(\d+))?\)", text):
            precision, scale = int(found[1]), int(found[2] or 0)
            if 1 <= precision <= MAX_PRECISION and scale <= precision:
                return DataType("decimal", precision, scale)
        if text.startswith("decimal"):
            raise ValueError("decimal(p,s) takes a precision p from 1 to 38 and a scale s from 0 to p")
        raise ValueError(f"there is no type `{name}`; {suggestion(text, READ_AS)}")

    def __str__(self) -> str:
        if self.kind == "decimal":
            return f"decimal({self.precision},{self.scale})"
        return f"string({self.max_chars})" if self.max_chars else self.kind


Columns: TypeAlias = Mapping[str, DataType | str]


def typed(columns: Columns) -> dict[str, DataType]:
    return {name: DataType.of(data_type) for name, data_type in columns.items()}


def type_for(values: Iterable[object]) -> DataType:
    """A type that holds these values exactly, if there is one."""
    present = [value for value in values if value is not None]
    if any(isinstance(value, float) for value in present):
        return DataType("float64")
    if places := [value.as_tuple().exponent for value in present if isinstance(value, Decimal)]:
        scale = max(-exponent if isinstance(exponent, int) else 0 for exponent in places)
        return DataType("decimal", MAX_PRECISION, min(max(scale, 0), MAX_PRECISION))
    if moments := [value for value in present if isinstance(value, datetime)]:
        if any(moment.tzinfo for moment in moments):
            return DataType("timestamptz")
        return DataType("timestamp(7)" if any(getattr(moment, "nanosecond", 0) for moment in moments) else "timestamp")
    if any(isinstance(value, int) and not -(2**63) <= value < 2**63 for value in present):
        return DataType("decimal", MAX_PRECISION)
    kinds = ("bool", "int64", "binary", "date", "time", "uuid")
    return DataType(next((kind for kind in kinds if present and isinstance(present[0], READ_AS[kind])), "string"))
