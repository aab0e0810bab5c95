#!/usr/bin/env python3
"""Times Penstock against itself: threads, mere copying, the sandbox, start-up, and the cost of tasks and loops.

    engine.py [--runs 3] [CHECK ...]

It uses bench.py's data and settings, and builds the example plugins that it needs.
"""

import argparse
import filecmp
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import CUSTOMER_ROWS

from bench import DATA, HERE, PENSTOCK, measure, peer_command

ROOT = HERE.parent.parent
OUT = DATA / "out-engine"
ONE_ROW = """
penstock: 1
tasks:
  copy:
    flow:
      read: {use: flat-file-source, with: {path: one-row.csv, columns: {account: string, amount: int32}}}
      step: STEP
      save: {use: flat-file-destination, from: step, with: {path: one-row.out}}
"""
COUNTING = """
penstock: 1
variables: {i: {type: int32}, n: {type: int64}}
tasks:
  count:
    for: {while: '@i < 100000', step: '@i = @i + 1'}
    tasks:
      first: {use: expression, with: {set: '@n = @n + 1'}}
      second: {after: [first], use: expression, with: {set: '@n = @n + 1'}}
"""
LOOP = """
penstock: 1
parameters: {folder: {type: string}, out: {type: string}}
variables: {file: {type: string}}
tasks:
  each:
    foreach: {use: files, with: {folder: {expr: "@folder"}}, into: [file]}
    tasks:
      load:
        flow:
          read: {use: flat-file-source, with: {path: {expr: "@file"}, columns: {id: int64, name: string}}}
          save: {use: flat-file-destination, from: read, with: {path: {expr: "@out"}, if_exists: append}}
"""


def build(package: str, runtime: str) -> Path:
    """An example plugin, optimised, as a native library or a guest."""
    stem = package.replace("-", "_")
    if runtime == "native":
        cargo, flags, folder, file = "cargo", [], "libraries", f"release/lib{stem}.so"
    else:
        cargo, flags = str(ROOT / "tests/guest-cargo"), ["--target", "wasm32-unknown-unknown"]
        folder, file = "guests", f"wasm32-unknown-unknown/release/{stem}.wasm"
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / folder
    subprocess.run([cargo, "build", "-q", "--release", "-p", package, "--target-dir", target, *flags], check=True)
    return target / file


def best_of(runs: int, commands: dict[str, list[str]]) -> dict[str, tuple[float, int]]:
    """Each command's best seconds and its MB, taking them in turn so that noise falls on all alike."""

    def once(name: str) -> tuple[float, int]:
        out = OUT.with_suffix(f".{name}")
        out.unlink(missing_ok=True)
        return measure([str(PENSTOCK), "run", *commands[name], f"--param=out={out}"])[:2]

    rounds = [{name: once(name) for name in commands} for _ in range(runs)]
    return {name: min(times[name] for times in rounds) for name in commands}


def require_same_output(*names: str) -> None:
    first, second = (OUT.with_suffix(f".{name}") for name in names)
    if not filecmp.cmp(first, second, shallow=False):
        raise SystemExit(f"{first} and {second} differ")


def load(package: Path = HERE / "load.yaml") -> list[str]:
    return [str(package), f"--param=data={DATA}"]


def threads(runs: int) -> str:
    best = best_of(runs, {"one": [*load(), "--threads=1"], "two": [*load(), "--threads=2"]})
    require_same_output("one", "two")
    one, two = best["one"][0], best["two"][0]
    return f"one {one:.2f} s, two {two:.2f} s: {one / two:.2f} times"


def copy_time(source: Path, size: int, written: int) -> float:
    """Reading the first `size` bytes of a file and writing `written` of them, on two threads."""
    piece = 1 << 20
    OUT.with_suffix(".floor").unlink(missing_ok=True)
    with source.open("rb", buffering=0) as reading, OUT.with_suffix(".floor").open("wb", buffering=0) as writing:

        def half(first: int) -> None:
            block = memoryview(bytearray(piece))
            for offset in range(first * piece, size, 2 * piece):
                os.preadv(reading.fileno(), [block], offset)
                for part in range(0, share := piece * written // size, piece):
                    writing.write(block[: share - part])

        start = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(half, [0, 1]))
        return time.perf_counter() - start


def floor(runs: int) -> str:
    """Merely reading what each workload needs of its input, and writing as many bytes as its result has."""
    items, orders = DATA / "lineitem.csv", DATA / "orders.csv"

    def best(source: Path, size: int, written: int) -> float:
        return min(copy_time(source, size, written) for _ in range(runs))

    times = {}
    for name in ["load", "parquet", "aggregate", "sort", "join"]:
        best_of(1, {"result": load(HERE / f"{name}.yaml")})
        times[name] = best(items, items.stat().st_size, OUT.with_suffix(".result").stat().st_size)
    times["join"] += best(orders, orders.stat().st_size, 0)
    # A split reads two columns, of four bytes a row.
    times["splits"] = best(DATA / "customers.arrow", 8 * CUSTOMER_ROWS, 0)
    return ", ".join(f"{name} {seconds:.3f} s" for name, seconds in times.items())


def sandbox(runs: int) -> str:
    text = (HERE / "load.yaml").read_text()
    step = """      derive:
        use: example/line-revenue
        from: filter.shipped
        with: {price: l_extendedprice, discount: l_discount, shipped: l_shipdate}
"""
    package = DATA / "load-plugin.yaml"
    package.write_text(text[: text.index("      derive:")] + step + text[text.index("      describe:") :])
    plugins = {runtime: build("line-revenue", runtime) for runtime in ["native", "wasm"]}
    best = best_of(runs, {runtime: [*load(package), f"--plugins={path}"] for runtime, path in plugins.items()})
    require_same_output("native", "wasm")
    native, wasm = best["native"][0], best["wasm"][0]
    return f"native {native:.2f} s, wasm {wasm:.2f} s: {wasm / native:.2f} times"


def start_up(runs: int) -> str:
    (DATA / "one-row.csv").write_text("account,amount\nA,10\n")
    guest = "{use: example/running-total, from: read, with: {account: account, amount: amount, total: total}}"
    steps = {
        "stock": ("{use: derived-column, from: read, with: {columns: {total: 'amount * 2'}}}", []),
        "cached wasm": (guest, [f"--plugins={build('running-total', 'wasm')}"]),
    }
    results = []
    for name, (step, flags) in steps.items():
        package = DATA / "one-row.yaml"
        package.write_text(ONE_ROW.replace("STEP", step))
        times = [measure([str(PENSTOCK), "run", str(package), *flags])[0] for _ in range(10 * runs)]
        results.append(f"{name} {1000 * statistics.median(times):.1f} ms")
    return ", ".join(results)


def tasks(runs: int) -> str:
    package = DATA / "tasks.yaml"
    package.write_text(COUNTING)
    seconds, _ = min(measure([str(PENSTOCK), "run", str(package)])[:2] for _ in range(runs))
    return f"{1e6 * seconds / 200_000:.1f} us for each, with the task's own work and its share of the loop"


def loop(runs: int) -> str:
    results = []
    for count, checkpoint in [(10_000, False), (10_000, True), (100_000, False)]:
        folder = DATA / f"small-{count}"
        if not folder.exists():
            folder.mkdir()
            for number in range(count):
                (folder / f"{number:06}.csv").write_text("id,name\n" + f"{number},some text\n" * 10)
        package = DATA / "loop.yaml"
        package.write_text(LOOP + ("checkpoint: {path: loop.checkpoint, resume: never}\n" if checkpoint else ""))
        seconds, megabytes = best_of(runs, {"loop": [str(package), f"--param=folder={folder}"]})["loop"]
        label = f"{count} files" + (" with a checkpoint" if checkpoint else "")
        results.append(f"{label} {1000 * seconds / count:.2f} ms each in {megabytes} MB")
    return ", ".join(results)


CHECKS: dict[str, Callable[[int], str]] = {
    "threads": threads,
    "floor": floor,
    "sandbox": sandbox,
    "start-up": start_up,
    "tasks": tasks,
    "loop": loop,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    measure(peer_command("generate", "-", DATA, "-"))
    for check in args.checks:
        print(f"{check:10}{CHECKS[check](args.runs)}", flush=True)
        for out in DATA.glob(f"{OUT.name}.*"):
            out.unlink()


if __name__ == "__main__":
    main()
