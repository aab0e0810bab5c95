"""Checks `penstock schema` with another validator: check_schema.py SCHEMA

It must take each package among the cases that runs, and each example, and must refuse some slips.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match
from ruamel.yaml import YAML

TESTS = Path(__file__).parent
SLIPS = [
    "{use: execute-sq}",
    "{use: lookup}",
    "{use: execute-sql, with: {connection: db, sqll: x}}",
    "{use: execute-sql, with: {sql: x}}",
    "{flow: {a: {use: sql-destination, with: {connection: db, table: t, mode: upsrt}}}}",
    "{flow: {a: {use: row-count, on_error: skip}}}",
    "{tasks: {}, retries: 2}",
]


def load(text: str) -> object:
    """As an editor would: YAML 1.2, whose dates and keys are text."""
    reader = YAML(typ="safe", pure=True)
    reader.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    return json.loads(json.dumps(reader.load(text)))


def packages() -> Iterator[tuple[str, object]]:
    for file in sorted(TESTS.parent.glob("examples/*/*.yaml")):
        # These use components that the command lacks.
        if file.parent.name not in ("embed", "scale-out"):
            yield file.name, load(file.read_text())
    for file in sorted(TESTS.glob("cases/*/*.yaml")):
        for text in file.read_text().split("\n---\n"):
            # The cases that fail include YAML that no editor should be given.
            if not re.search(r"^args:|\bexit: [1-9]|configurations:", text, re.MULTILINE):
                case = load(text + "\n")
                assert isinstance(case, dict)
                flow = {"penstock": 1, "tasks": {"load": {"flow": case.get("flow")}}}
                yield f"{file.name}: {case['about']}", load(case["package"]) if "package" in case else flow


def main() -> int:
    schema = json.loads(Path(sys.argv[1]).read_text())
    Draft7Validator.check_schema(schema)
    validator, valid = Draft7Validator(schema), list(packages())
    errors = [(name, best_match(validator.iter_errors(package))) for name, package in valid]
    faults = [f"{name}: {error.json_path}: {error.message[:200]}" for name, error in errors if error]
    faults += [f"taken: {slip}" for slip in SLIPS if validator.is_valid(load(f"{{penstock: 1, tasks: {{a: {slip}}}}}"))]
    print(*faults, f"{len(valid)} packages", sep="\n", file=sys.stderr)
    return int(bool(faults) or len(valid) < 100)


if __name__ == "__main__":
    sys.exit(main())
