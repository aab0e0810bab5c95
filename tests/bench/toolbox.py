#!/usr/bin/env python3
"""Times fuzzy lookup, and measures memory as the input grows. It needs what bench.py does, and `faker`.

toolbox.py [fuzzy | documents | sort ...]
"""

import json
import random
import string
import sys
from pathlib import Path

from bench import DATA, HERE, PENSTOCK, measure, peer_command

REFERENCE_ROWS, MISSPELT_ROWS, SAMPLE_ROWS = 1_000_000, 100_000, 200


def run(flow: dict[str, object]) -> tuple[float, int, str]:
    package = DATA / "toolbox.yaml"
    package.write_text(json.dumps({"penstock": 1, "tasks": {"bench": {"flow": flow}}}))
    return measure([str(PENSTOCK), "run", str(package)])


def misspelt(name: str, dice: random.Random) -> str:
    for _ in range(dice.choice([1, 1, 2])):
        at, letter = dice.randrange(len(name) - 1), dice.choice(string.ascii_lowercase)
        pair = name[at : at + 2]
        name = name[:at] + dice.choice([pair[1], letter + pair, letter + pair[1], pair[::-1]]) + name[at + 2 :]
    return name


def write_names() -> None:
    """Few given and family names, so that many rows are nearly alike, as in a real list."""
    from faker.providers.person.en_US import Provider

    dice, given, family = random.Random(1), list(Provider.first_names), list(Provider.last_names)
    names = [
        f"{dice.choice(given)} {dice.choice(string.ascii_uppercase)} {dice.choice(family)}"
        for _ in range(REFERENCE_ROWS)
    ]
    typed = [misspelt(name, dice) for name in dice.sample(names, MISSPELT_ROWS)]
    for file, rows in [("names", names), ("typed", typed), ("sample", typed[:SAMPLE_ROWS])]:
        (DATA / f"{file}.csv").write_text("\n".join(["name", *rows, ""]))


def fuzzy() -> None:
    def lookup(file: str, exhaustive: bool) -> tuple[float, int, str]:
        def source(path: str) -> dict[str, object]:
            return {"use": "flat-file-source", "with": {"path": path, "columns": {"name": "string"}}}

        properties = {"keys": {"name": "name"}, "add": {"match": "name"}, "exhaustive": exhaustive}
        near = {"use": "fuzzy-lookup", "from": {"input": "read", "reference": "names"}, "with": properties}
        save = {"use": "flat-file-destination", "from": "near", "with": {"path": "-", "columns": ["similarity"]}}
        return run({"read": source(file), "names": source("names.csv"), "near": near, "save": save})

    measure([sys.executable, __file__, "write_names"])
    seconds, megabytes, found = lookup("typed.csv", False)
    best = lookup("sample.csv", True)[2].split()[1:]
    agreed = sum(a == b for a, b in zip(found.split()[1:], best, strict=False))
    print(f"fuzzy  {seconds:.1f} s {megabytes} MB, as good as an exhaustive search for {agreed} of {len(best)}")


def documents() -> None:
    columns = {"id": "int64", "day": "date", "note": "string"}
    formats = {
        "jsonl": ("json", {}, "", '{"id": %d, "day": "2024-02-29", "note": "plain words"}\n', ""),
        "xml": (
            "xml",
            {"records": "r/i"},
            "<r>",
            '<i id="%d"><day>2024-02-29</day><note>plain words</note></i>\n',
            "</r>",
        ),
    }
    for extension, (source, more, head, record, tail) in formats.items():
        for rows in [500_000, 5_000_000]:
            path = DATA / f"rows.{extension}"
            with path.open("w") as file:
                file.write(head)
                file.writelines(record % number for number in range(rows))
                file.write(tail)
            read = {"use": f"{source}-source", "with": {"path": str(path), "columns": columns, **more}}
            save = {"use": "flat-file-destination", "from": "read", "with": {"path": "/dev/null"}}
            seconds, megabytes, _ = run({"read": read, "save": save})
            print(f"{extension:6} {rows} rows, {path.stat().st_size >> 20} MB: {seconds:.2f} s {megabytes} MB")
            path.unlink()


def sort() -> None:
    """The sort workload on ten links to its input."""
    measure(peer_command("generate", "-", DATA, "-"))
    links = [DATA / f"link-{number}.csv" for number in range(10)]
    for link in links:
        link.unlink(missing_ok=True)
        link.symlink_to("lineitem.csv")
    arguments = [f"--param=data={DATA}", "--param=out=/dev/null", "--memory-limit=256MB", f"--temp-folder={DATA}"]
    arguments.append(f"--set=tasks.sort.flow.items.with.path={DATA / 'link-*.csv'}")
    seconds, megabytes, _ = measure([str(PENSTOCK), "run", str(HERE / "sort.yaml"), *arguments])
    print(f"sort   ten times the rows: {seconds:.1f} s {megabytes} MB")


if __name__ == "__main__":
    Path.mkdir(DATA, exist_ok=True)
    checks = {check.__name__: check for check in [fuzzy, documents, sort, write_names]}
    for name in sys.argv[1:] or ["fuzzy", "documents", "sort"]:
        checks[name]()
