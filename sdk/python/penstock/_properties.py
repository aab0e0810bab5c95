"""A dataclass of properties as a JSON Schema, and JSON as that dataclass."""

import ast
import dataclasses
import inspect
import typing
from collections.abc import Callable
from dataclasses import MISSING, dataclass, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, NewType, TypeAlias, TypeVar, get_args, get_origin
from uuid import UUID

from ._error import Error, suggestion
from ._types import DataType

T = TypeVar("T")
Json: TypeAlias = dict[str, Any]

FilePath = NewType("FilePath", str)
"""A file, a folder or a pattern. The component may use the paths that its properties name in this way."""

ConnectionName = NewType("ConnectionName", str)
"""One of the package's connections, which the component may then use."""

LITERAL = "x-penstock-literal"
Verbatim: TypeAlias = Annotated[T, LITERAL]
"""A value that a package must write out, with no `{expr: …}` in it: code, for one, which data should never become."""


class Secret:
    """A password, token or key. A package may take it from the environment or a file, and the host masks it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "Secret(***)"


@dataclass(frozen=True)
class Bounds:
    """The least and the most that an `int` or a `float` may be: `Annotated[int, Bounds(1, 100)]`."""

    minimum: float | None = None
    maximum: float | None = None

    def _hold(self, number: float) -> bool:
        return (self.minimum is None or self.minimum <= number) and (self.maximum is None or number <= self.maximum)


def _finite(text: object) -> Decimal:
    if not (number := Decimal(str(text))).is_finite():
        raise ValueError(text)
    return number


PLAIN: dict[Any, str] = {str: "string", bool: "boolean", int: "integer", float: "number", NoneType: "null"}
# Written as text: the format that the host knows each by, and how what it sends is read.
SPELLED: dict[Any, tuple[str, Callable[[Any], object]]] = {
    FilePath: ("penstock-path", str),
    ConnectionName: ("penstock-connection", str),
    Secret: ("penstock-secret", Secret),
    DataType: ("penstock-type", DataType.of),
    timedelta: ("penstock-duration", lambda milliseconds: timedelta(milliseconds=milliseconds)),
    Decimal: ("decimal", _finite),
    date: ("date", date.fromisoformat),
    time: ("partial-time", time.fromisoformat),
    datetime: ("partial-date-time", datetime.fromisoformat),
    UUID: ("uuid", UUID),
}


def _words(hint: Any) -> dict[Any, object] | None:
    """The choices of a `Literal` or an `Enum`, by what a package writes."""
    if isinstance(hint, type) and issubclass(hint, Enum):
        return {member.value if isinstance(member.value, str) else member.name.lower(): member for member in hint}
    if get_origin(hint) is typing.Literal and all(isinstance(word, str) for word in get_args(hint)):
        return {word: word for word in get_args(hint)}
    return None


def _fields(cls: Any) -> list[tuple[dataclasses.Field[Any], Any]]:
    hints = typing.get_type_hints(cls, include_extras=True)
    return [(field, hints[field.name]) for field in dataclasses.fields(cls) if field.init]


def _key(field: dataclasses.Field[Any]) -> str:
    """`from_` is written `from`."""
    return field.name.removesuffix("_")


def _default(field: dataclasses.Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def schema(hint: Any, within: tuple[object, ...] = ()) -> Json:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        found = schema(arguments[0], within)
        for mark in arguments[1:]:
            if isinstance(mark, Bounds):
                for choice in found.get("anyOf", [found]):
                    if choice.get("type") in ("integer", "number"):
                        choice |= {name: bound for name, bound in vars(mark).items() if bound is not None}
            elif mark == LITERAL:
                found[LITERAL] = True
        return found
    if origin in (typing.Union, UnionType):
        return {"anyOf": [schema(choice, within) for choice in arguments]}
    if origin is list:
        return {"type": "array", "items": schema(arguments[0], within)}
    if origin is dict and arguments[0] is str:
        return {"type": "object", "additionalProperties": schema(arguments[1], within)}
    if words := _words(hint):
        return {"type": "string", "enum": list(words)}
    if hint in PLAIN:
        return {"type": PLAIN[hint]}
    if hint in SPELLED:
        return {"type": "string", "format": SPELLED[hint][0]}
    if hint is Any:
        return {}
    if hint in within:
        raise TypeError(f"the properties {hint.__name__} contain themselves")
    if is_dataclass(hint):
        return _object_schema(hint, (*within, hint))
    raise TypeError(f"{hint!r} cannot be a property's type; a class of properties needs @dataclass")


def _object_schema(cls: Any, within: tuple[object, ...]) -> Json:
    docs, properties, required = _docs(cls), {}, []
    for field, hint in _fields(cls):
        found = properties[_key(field)] = schema(hint, within)
        if field.name in docs:
            found["description"] = docs[field.name]
        if (default := _default(field)) is MISSING:
            required.append(_key(field))
        elif default is not None and not isinstance(default, Secret):
            found["default"] = _written(default)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _docs(cls: type) -> dict[str, str]:
    """The string under each attribute. Python keeps those only in the source."""
    docs = {}
    for base in reversed(cls.__mro__[:-1]):
        try:
            source = inspect.getsource(base)
        except (OSError, TypeError):
            continue
        # An indented class needs something to stand in, and its strings may have lines that are not indented.
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
        definition = next(node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        for pair in pairwise(definition.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    docs[name] = inspect.cleandoc(text)
    return docs


def _written(value: Any) -> object:
    """A default as a package would write it."""
    if isinstance(value, Enum):
        return next(word for word, member in (_words(type(value)) or {}).items() if member is value)
    if isinstance(value, list):
        return [_written(item) for item in value]
    if isinstance(value, dict):
        return {key: _written(item) for key, item in value.items()}
    if isinstance(value, timedelta):
        milliseconds = value // timedelta(milliseconds=1)
        return f"{milliseconds}ms" if milliseconds % 1000 else f"{milliseconds // 1000}s"
    if is_dataclass(value) and not isinstance(value, DataType):
        return {_key(field): _written(getattr(value, field.name)) for field, _ in _fields(type(value))}
    return value if type(value) in PLAIN else str(value)


def read(hint: Any, json: Any, path: tuple[str | int, ...] = ()) -> Any:
    def invalid(why: str, help: str | None = None) -> Error:
        return Error("property.invalid", why, property=path, help=help)

    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        for mark in arguments[1:]:
            if isinstance(mark, Bounds) and type(json) in (int, float) and not mark._hold(json):
                raise invalid(f"{json} is outside {mark}")
        return read(arguments[0], json, path)
    if origin in (typing.Union, UnionType):
        errors = []
        for choice in arguments:
            try:
                return read(choice, json, path)
            except Error as error:
                errors.append(error)
        raise max(errors, key=lambda error: len(error.property))
    if origin is list and isinstance(json, list):
        return [read(arguments[0], item, (*path, index)) for index, item in enumerate(json)]
    if origin is dict and isinstance(json, dict):
        return {key: read(arguments[1], item, (*path, key)) for key, item in json.items()}
    if (words := _words(hint)) and isinstance(json, str):
        if json not in words:
            raise invalid(f"`{json}` is not one of the choices", suggestion(json, words))
        return words[json]
    if hint is Any or type(json) is hint:
        return json
    if hint is float and type(json) is int:
        return float(json)
    if hint in SPELLED and type(json) is (int if hint is timedelta else str):
        try:
            return SPELLED[hint][1](json)
        except (ValueError, ArithmeticError):
            raise invalid(f"`{json}` is no {hint.__name__.lower()}") from None
    if is_dataclass(hint) and hint not in SPELLED and isinstance(json, dict):
        return _read_object(hint, json, path)
    raise invalid(f"a {type(json).__name__} cannot stand for {getattr(hint, '__name__', hint)}")


def _read_object(cls: Any, json: Json, path: tuple[str | int, ...]) -> object:
    fields = {_key(field): (field, hint) for field, hint in _fields(cls)}
    for key in json.keys() - fields.keys():
        help = suggestion(key, fields)
        raise Error("property.unknown", f"there is no property `{key}`", property=(*path, key), help=help)
    for key, (field, _) in fields.items():
        if key not in json and _default(field) is MISSING:
            raise Error("property.missing", f"the property `{key}` is missing", property=path)
    given = {fields[key][0].name: read(fields[key][1], value, (*path, key)) for key, value in json.items()}
    try:
        return cls(**given)
    except Error as error:
        error.property[:0] = map(str, path)
        raise
