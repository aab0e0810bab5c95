#!/usr/bin/env python3
"""Times JavaScript in a flow, on one core unless a workload says otherwise.

    script.py [--runs 3] [--rows 2000000] [--plugins PATH] [WORKLOAD ...]

Each workload reads a delimited file of eight columns and writes one. The first figure is for the script's node
alone, from the run's report; the second is for the whole process. Where stock components can do the same work,
their result must be the same. PENSTOCK and BENCH_DATA are as for bench.py.
"""

import argparse
import filecmp
import json
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench import DATA, PENSTOCK, measure

COLUMNS = {
    "id": "int64",
    "name": "string",
    "qty": "int32",
    "weight": "float64",
    "price": "decimal(15,2)",
    "discount": "decimal(15,2)",
    "shipped": "date",
    "comment": "string",
}


@dataclass
class Workload:
    script: str
    properties: dict[str, Any] = field(default_factory=dict)
    use: str = "script-transform"
    # The same new columns, as expressions.
    derived: dict[str, str] | None = None
    threads: int = 1


MONEY = "function processRow(row) { row.total = row.price.times(row.qty) }"
WORKLOADS = {
    "numbers": Workload(
        "function processRow(row) { row.load = row.qty * row.weight; row.heavy = row.load > 500 }",
        {"columns": {"load": "float64", "heavy": "bool"}},
        derived={"load": "qty * weight", "heavy": "qty * weight > 500"},
    ),
    "text": Workload(
        "function processRow(row) { row.key = row.name.trim().toUpperCase() + '-' + row.id }",
        {"columns": {"key": "string"}},
        derived={"key": 'UPPER(TRIM(name)) + "-" + (DT_WSTR, 20)id'},
    ),
    "money": Workload(MONEY, {"columns": {"total": "decimal(18,2)"}}, derived={"total": "price * qty"}),
    "money-parallel": Workload(MONEY, {"columns": {"total": "decimal(18,2)"}, "parallel": True}, threads=2),
    "rounding": Workload(
        "function processRow(row) { row.net = row.price.minus(row.price.times(row.discount)).round(2) }",
        {"columns": {"net": "decimal(18,2)"}},
    ),
    "routing": Workload(
        """const seen = new Set()
        function processRow(row) {
          if (row.qty === 1) return drop()
          row.first = !seen.has(row.name)
          seen.add(row.name)
          send(row.qty > 25 ? 'output' : 'small')
        }""",
        {"columns": {"first": "bool"}, "outputs": ["output", "small"]},
    ),
    "whole-row": Workload(
        "function processRow(row) { row.size = Object.keys(row).length }", {"columns": {"size": "int32"}}
    ),
    "reshape": Workload(
        "function processRow(row) { emit({id: row.id, name: row.name}) }",
        {"columns": {"id": "int64", "name": "string"}},
        use="script-reshape",
    ),
}


def generate(rows: int) -> Path:
    path, seeded = DATA / f"script-{rows}.csv", random.Random(5)
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("w") as file:
            file.write(",".join(COLUMNS) + "\n")
            for number in range(rows):
                n = seeded.getrandbits(40)
                money = f"{n % 100_000}.{n % 97:02},0.{n % 11:02}"
                day = f"{1992 + n % 7}-{1 + n % 12:02}-{1 + n % 28:02}"
                file.write(f"{number}, name {n % 9973},{1 + n % 50},{n % 400 / 8},{money},{day},about order {n}\n")
        path.with_suffix(".part").rename(path)
    return path


def run(step: dict[str, Any], data: Path, out: Path, flags: list[str]) -> tuple[float, float]:
    """The seconds of the step, summed over its instances, and of the process."""
    flow = {
        "read": {"use": "flat-file-source", "with": {"path": str(data), "columns": COLUMNS}},
        "step": {**step, "from": "read"},
        "save": {"use": "flat-file-destination", "from": "step", "with": {"path": str(out)}},
    }
    package, report = DATA / "script.yaml", DATA / "script-report.json"
    package.write_text(json.dumps({"penstock": 1, "tasks": {"load": {"flow": flow}}}))
    seconds = measure([str(PENSTOCK), "run", str(package), f"--report={report}", *flags])[0]
    nodes = json.loads(report.read_text())["tasks"]["load"]["nodes"]
    return next(node["busy_ms"] for node in nodes if node["name"] == "step") / 1000, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--plugins", help="a build of the plugin to use in place of the linked one")
    args = parser.parse_args()
    data, scripted, stock = generate(args.rows), DATA / "out-script.csv", DATA / "out-script-stock.csv"
    for name in args.workloads:
        workload = WORKLOADS[name]
        flags = [f"--threads={workload.threads}"] + ([f"--plugins={args.plugins}"] if args.plugins else [])
        step = {"use": workload.use, "with": {"script": workload.script, **workload.properties}}
        node, whole = min(run(step, data, scripted, flags) for _ in range(args.runs))
        if workload.derived:
            run({"use": "derived-column", "with": {"columns": workload.derived}}, data, stock, flags)
            if not filecmp.cmp(scripted, stock, shallow=False):
                raise SystemExit(f"{scripted} and {stock} differ")
        millions = args.rows / 1e6
        print(f"{name:16}{millions / node:5.2f} M rows/s for each core, {millions / whole:5.2f} in all", flush=True)
    for out in (scripted, stock):
        out.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
