import json
import unittest
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

from penstock import Bounds, ConnectionName, DataType, Error, FilePath, Secret, Verbatim
from penstock._properties import read, schema


class Side(Enum):
    LEFT = 1
    FAR_RIGHT = 2


@dataclass
class Rule:
    type: DataType
    limit: Decimal = Decimal("1.10")

    def __post_init__(self):
        if self.limit < 0:
            raise Error("rule.limit", "it is negative", property="limit")


@dataclass
class Properties:
    from_: FilePath
    """The file
    to read."""
    connection: ConnectionName | None = None
    token: Secret | None = None
    code: Verbatim[str] = ""
    size: Annotated[int | None, Bounds(minimum=1)] = 10
    wait: timedelta = timedelta(minutes=1)
    mode: Literal["a", "b"] = "a"
    side: Side = Side.FAR_RIGHT
    rules: dict[str, list[Rule]] = field(default_factory=dict)


class PropertiesTest(unittest.TestCase):
    def test_annotations_defaults_and_docs_become_the_schema(self):
        def text(format):
            return {"type": "string", "format": format}

        def closed(required, **properties):
            return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

        null = {"type": "null"}
        rule = closed(["type"], type=text("penstock-type"), limit=text("decimal") | {"default": "1.10"})
        expected = closed(
            ["from"],
            **{"from": text("penstock-path") | {"description": "The file\nto read."}},
            connection={"anyOf": [text("penstock-connection"), null]},
            token={"anyOf": [text("penstock-secret"), null]},
            code={"type": "string", "x-penstock-literal": True, "default": ""},
            size={"anyOf": [{"type": "integer", "minimum": 1}, null], "default": 10},
            wait=text("penstock-duration") | {"default": "60s"},
            mode={"type": "string", "enum": ["a", "b"], "default": "a"},
            side={"type": "string", "enum": ["left", "far_right"], "default": "far_right"},
            rules={"type": "object", "additionalProperties": {"type": "array", "items": rule}, "default": {}},
        )
        self.assertEqual(json.loads(json.dumps(schema(Properties))), expected)

    def test_json_is_read_by_type(self):
        given = {"from": "a", "token": "hunter2", "wait": 1500, "side": "left", "size": None}
        got = read(Properties, given | {"rules": {"x": [{"type": "Decimal(5, 2)", "limit": "0.10"}]}})
        self.assertEqual((got.from_, got.wait, got.side, got.size), ("a", timedelta(seconds=1.5), Side.LEFT, None))
        self.assertEqual(got.rules, {"x": [Rule(DataType("decimal", 5, 2), Decimal("0.10"))]})
        self.assertEqual(got.token.reveal(), "hunter2")
        self.assertNotIn("hunter2", repr(got))

    def test_an_error_leads_to_its_property(self):
        for given, code, path in [
            ({"mode": "c"}, "property.invalid", ["mode"]),
            ({"size": "3"}, "property.invalid", ["size"]),
            ({"size": 0}, "property.invalid", ["size"]),
            ({"sise": 3}, "property.unknown", ["sise"]),
            ({"rules": {"x": [{}]}}, "property.missing", ["rules", "x", "0"]),
            ({"rules": {"x": [{"type": "date", "limit": "NaN"}]}}, "property.invalid", ["rules", "x", "0", "limit"]),
            ({"rules": {"x": [{"type": "date", "limit": "-1"}]}}, "rule.limit", ["rules", "x", "0", "limit"]),
        ]:
            with self.assertRaises(Error) as caught:
                read(Properties, {"from": "a"} | given)
            self.assertEqual((caught.exception.code, caught.exception.property), (code, path))

    def test_a_type_that_a_package_cannot_write_is_refused(self):
        with self.assertRaisesRegex(TypeError, "cannot be a property's type"):
            schema(list[set[int]])
