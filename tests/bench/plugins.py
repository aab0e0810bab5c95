#!/usr/bin/env python3
"""Times the example plugins: each flow sandboxed over native, and the ID lookup beside stock components.

    plugins.py [--runs 5] [CHECK ...]

It uses bench.py's settings, makes its own seeded data (700 MB) and builds the plugins. Results that differ fail, and
so does a missed target: 1.3 times native for each example's flow, and 0.2 s to load 100,000 master rows.
`master-only` and `pos-files` leave out the database's work, to show the sandbox at its worst, and have no target.
"""

import argparse
import hashlib
import json
import math
import random
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from engine import ROOT, build

from bench import DATA, HERE, PENSTOCK, measure

MOST_RATIO = 1.3
MOST_LOAD_SECONDS = 0.2
MASTER_ROWS = 100_000
RUNTIMES = ["native", "wasm"]
OUT = DATA / "plugins/out"
Verdict = tuple[str, bool]


def folder(plugin: str, generate: Callable[[Path, random.Random], None]) -> Path:
    """A copy of a plugin's example packages, with generated data in the place of theirs."""
    path = DATA / "plugins" / plugin
    examples = ROOT / "plugins/examples" / plugin / "examples"
    shutil.copytree(examples, path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.csv", "stores"))
    if not (path / "generated").exists():
        generate(path, random.Random(5))
        (path / "generated").touch()
    return path


def write(path: Path, header: str, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.write(header + "\n")
        file.writelines(line + "\n" for line in lines)


def payments(path: Path, dice: random.Random) -> None:
    def line(number: int) -> str:
        account, amount = dice.randrange(10_000), dice.randrange(-9999, 99999) / 100
        return f"{number},2024-02-{number % 29 + 1:02},A{account:07},{amount:.2f},Invoice {dice.randrange(10**6)}"

    write(path / "payments.csv", "id,day,account,amount,memo", map(line, range(6_000_000)))


def order_lines(path: Path, dice: random.Random) -> None:
    def line() -> str:
        day = f"{dice.randrange(1992, 1999)}-{dice.randrange(1, 13):02}-{dice.randrange(1, 29):02}"
        return f"{dice.randrange(10_000_000) / 100:.2f},0.{dice.randrange(11):02},{day}"

    write(path / "lines.csv", "price,discount,shipped", (line() for _ in range(6_000_000)))


def customers(path: Path, dice: random.Random) -> None:
    """Of the orders, 95% are in the master, 3% in the history, 1% in neither and 1% without a key."""

    def key(number: int) -> tuple[str, int]:
        return f"customer{number * 7919 % 1_000_003}@example.com", number % 50

    for name, first in [("master", 0), ("history", MASTER_ROWS)]:
        (path / f"{name}.db").unlink(missing_ok=True)
        numbers = range(first, first + MASTER_ROWS)
        with closing(sqlite3.connect(path / f"{name}.db")) as database, database:
            database.execute("create table customers (id integer primary key, email text, region int)")
            # Every hundredth has the key of the one before.
            database.executemany(
                "insert into customers values (?, ?, ?)", ((n, *key(n - (n % 100 == 1))) for n in numbers)
            )
            database.execute("create index by_key on customers (email, region)")

    def order(number: int) -> str:
        place = dice.choices([0, 1, 2, None], [95, 3, 1, 1])[0]
        email, region = ("", 0) if place is None else key(place * MASTER_ROWS + dice.randrange(MASTER_ROWS))
        return f"{number},{email},{region}"

    write(path / "orders.csv", "order,email,region", map(order, range(3_000_000)))


def store_logs(path: Path, dice: random.Random) -> None:
    """Four stores with a million records each, and a copy of all the logs in one folder."""

    def transaction(number: int) -> bytes:
        time = f"2402{dice.randrange(1, 29):02}{dice.randrange(24):02}{dice.randrange(60):02}"
        records = [bytes.fromhex(f"00{dice.randrange(20):04}{number % 10_000:04}{time}")]
        records += [bytes.fromhex(f"01{dice.randrange(10**12):012}{dice.randrange(9999):08}") for _ in range(7)]
        records += [bytes.fromhex(f"02{dice.randrange(9999):010}{dice.randrange(500):06}01")]
        return b",".join([*records, b"\x99CARDmember %d  " % dice.randrange(10**6)]) + b"\n"

    for store in range(1, 5):
        log = path / f"stores/{store:04}/day.tlog"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"".join(map(transaction, range(100_000))))
        shutil.copy(log, path / f"{store}.tlog")


def digest(results: list[Path]) -> list[bytes]:
    """Of each file's lines, in any order."""
    if not results:
        sys.exit("a run wrote no result")
    return [hashlib.sha256(b"\n".join(sorted(path.read_bytes().splitlines()))).digest() for path in results]


def best_seconds(runs: int, commands: dict[str, list[str]], results: Callable[[], list[Path]]) -> dict[str, float]:
    """Takes the commands in turn, so that noise falls on all alike. A first round compares their results."""

    def once(name: str) -> float:
        for path in results():
            path.unlink()
        return measure([str(PENSTOCK), "run", *commands[name]])[0]

    digests = {}
    for name in commands:
        once(name)
        digests[name] = digest(results())
    if any(other != digests["native"] for other in digests.values()):
        sys.exit(f"the results of {', '.join(commands)} differ")
    rounds = [{name: once(name) for name in commands} for _ in range(runs)]
    return {name: min(times[name] for times in rounds) for name in commands}


def both_ways(plugin: str, arguments: list[str]) -> dict[str, list[str]]:
    return {runtime: [*arguments, f"--plugins={build(plugin, runtime)}"] for runtime in RUNTIMES}


def verdict(best: dict[str, float], most_ratio: float = MOST_RATIO) -> Verdict:
    ratio = best["wasm"] / best["native"]
    times = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in best.items())
    return f"{times}: sandboxed {ratio:.2f} times native", ratio <= most_ratio


def example(runs: int, plugin: str, package: Path, result: str) -> Verdict:
    return verdict(best_seconds(runs, both_ways(plugin, [str(package)]), lambda: list(package.parent.glob(result))))


def ours(package: str, data: Path) -> list[str]:
    return [str(HERE / package), f"--param=data={data}", f"--param=out={OUT}"]


def outputs() -> list[Path]:
    return sorted(OUT.parent.glob(f"{OUT.name}.*"))


def id_lookup(runs: int) -> Verdict:
    data = folder("id-lookup", customers)
    commands = both_ways("id-lookup", ours("id-lookup.yaml", data)) | {"stock": ours("id-lookup-stock.yaml", data)}
    return verdict(best_seconds(runs, commands, outputs))


def master_only(runs: int) -> Verdict:
    arguments = [*ours("id-lookup.yaml", folder("id-lookup", customers)), "--param=history=false"]
    return verdict(best_seconds(runs, both_ways("id-lookup", arguments), outputs), math.inf)


def master_load(runs: int) -> Verdict:
    """All the time that the node is busy in a flow of one row."""
    data = folder("id-lookup", customers)
    write(data / "one-order.csv", "order,email,region", ["1,customer0@example.com,0"])
    report = data / "report.json"
    flags = [f"--set=tasks.identify.flow.read.with.path={data / 'one-order.csv'}", f"--report={report}"]

    def once(arguments: list[str]) -> float:
        measure([str(PENSTOCK), "run", *arguments])
        nodes = json.loads(report.read_text())["tasks"]["identify"]["nodes"]
        return float(next(node["busy_ms"] for node in nodes if node["name"] == "lookup")) / 1000

    commands = both_ways("id-lookup", [*ours("id-lookup.yaml", data), *flags])
    best = {name: min(once(arguments) for _ in range(runs)) for name, arguments in commands.items()}
    times = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in best.items())
    return f"{times} for {MASTER_ROWS:,} rows", max(best.values()) < MOST_LOAD_SECONDS


def pos_files(runs: int) -> Verdict:
    arguments = ours("pos-logs.yaml", folder("pos-logs", store_logs))
    return verdict(best_seconds(runs, both_ways("pos-logs", arguments), outputs), math.inf)


CHECKS: dict[str, Callable[[int], Verdict]] = {
    "running-total": lambda runs: example(
        runs, "running-total", folder("running-total", payments) / "balances.yaml", "balances.csv"
    ),
    "line-revenue": lambda runs: example(
        runs, "line-revenue", folder("line-revenue", order_lines) / "revenue.yaml", "revenue.csv"
    ),
    "id-lookup": id_lookup,
    "master-only": master_only,
    "master-load": master_load,
    "pos-stores": lambda runs: example(runs, "pos-logs", folder("pos-logs", store_logs) / "stores.yaml", "takings.csv"),
    "pos-files": pos_files,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    missed = False
    for check in args.checks:
        text, is_met = CHECKS[check](args.runs)
        print(f"{check:15}{text}{'' if is_met else ' (misses the target)'}", flush=True)
        missed |= not is_met
        for out in outputs():
            out.unlink()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
