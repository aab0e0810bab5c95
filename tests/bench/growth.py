#!/usr/bin/env python3
"""Time and memory at ten times the rows, columns, components and loop items, and a long loop's memory and files.

growth.py [--runs 3] [CHECK ...]
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bench import DATA, PENSTOCK, measure

FOLDER = DATA / "growth"
LOOP = """
penstock: 1
variables: {i: {type: int64}}
connections: {db: {use: sqlite, with: {path: loop.db}}}
tasks:
  each:
    HEAD
    tasks:
      load:
        flow:
          read: {use: flat-file-source, with: {path: FILE, columns: {c0: int64}}}
          save: {use: flat-file-destination, from: read, with: {path: loop.out}}
      ask: {after: [load], use: execute-sql, with: {connection: db, sql: 'select ?', parameters: [i]}}
"""


def table(rows: int, columns: int) -> str:
    path = FOLDER / f"{rows}x{columns}.csv"
    if not path.exists():
        block = min(rows, 1000)
        lines = "".join(",".join(str(row * 7919 + at) for at in range(columns)) + "\n" for row in range(block))
        with path.open("w") as file:
            file.write(",".join(f"c{at}" for at in range(columns)) + "\n")
            file.writelines(lines for _ in range(rows // block))
    return path.name


def flow(rows: int, columns: int, steps: int) -> str:
    declared = ", ".join(f"c{at}: int64" for at in range(columns))
    nodes = [f"n0: {{use: flat-file-source, with: {{path: {table(rows, columns)}, columns: {{{declared}}}}}}}"]
    nodes += [f"n{n + 1}: {{use: derived-column, from: n{n}, with: {{columns: {{c0: c0 + 1}}}}}}" for n in range(steps)]
    nodes += [f"save: {{use: flat-file-destination, from: n{steps}, with: {{path: /dev/null}}}}"]
    return "penstock: 1\ntasks:\n  load:\n    flow:\n" + "".join(f"      {node}\n" for node in nodes)


def loop(head: str) -> str:
    return LOOP.replace("HEAD", head).replace("FILE", table(10, 1))


def command(package: str) -> list[str]:
    (FOLDER / "package.yaml").write_text(package)
    return [str(PENSTOCK), "run", str(FOLDER / "package.yaml")]


def tenfold(size: int, package: Callable[[int], str]) -> Callable[[int], str]:
    def check(runs: int) -> str:
        best = {own: min(measure(command(package(own)))[:2] for _ in range(runs)) for own in [size, 10 * size]}
        return "; ".join(f"{own:,}: {seconds:.2f} s, {megabytes} MB" for own, (seconds, megabytes) in best.items())

    return check


def long_loop(_: int) -> str:
    """The most memory and open files in each fifth of the run."""
    run = subprocess.Popen(command(loop("for: {while: '@i < 100000', step: '@i = @i + 1'}")), stderr=subprocess.DEVNULL)
    samples, process = [], Path(f"/proc/{run.pid}")
    while run.poll() is None:
        pages, files = int((process / "statm").read_text().split()[1]), len(list((process / "fd").iterdir()))
        samples.append((pages * 4096 >> 20, files))
        time.sleep(0.05)
    if run.returncode != 0:
        raise SystemExit("the loop failed")
    fifths = [samples[len(samples) * part // 5 : len(samples) * (part + 1) // 5] for part in range(5)]
    return "; ".join(f"{max(mb for mb, _ in own)} MB, {max(files for _, files in own)} files" for own in fifths)


CHECKS: dict[str, Callable[[int], str]] = {
    "rows": tenfold(2_000_000, lambda rows: flow(rows, 10, 1)),
    "columns": tenfold(100, lambda columns: flow(100_000, columns, 1)),
    "components": tenfold(100, lambda steps: flow(2_000_000, 10, steps)),
    "items": tenfold(2000, lambda items: loop(f"foreach: {{use: range, with: {{to: {items}}}, into: [i]}}")),
    "long-loop": long_loop,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    for check in args.checks:
        print(f"{check:12}{CHECKS[check](args.runs)}", flush=True)


if __name__ == "__main__":
    main()
