#!/usr/bin/env python3
"""Times the packages in this folder beside DuckDB and Polars doing the same work.

    pip install duckdb polars pyarrow tpchgen-cli
    bench.py [--runs 3] [--max-ratio R] [--max-mb M] [WORKLOAD ...]

Prints the best wall time and its peak memory for each engine, and Penstock's time over the faster
peer's. A result that differs from DuckDB's fails. Peers are timed without Python's start-up;
Penstock is timed as a whole process. PENSTOCK names the binary, BENCH_DATA the scratch folder (6 GB).
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers

HERE = Path(__file__).resolve().parent
PENSTOCK = Path(os.environ.get("PENSTOCK", "target/release/penstock"))
DATA = Path(os.environ.get("BENCH_DATA", Path(tempfile.gettempdir()) / "penstock-bench")).resolve()
WORKLOADS = ["split-one", "split-three", "load", "parquet", "aggregate", "sort", "join"]


def measure(command: list[str]) -> tuple[float, int, str]:
    """Wall seconds, peak resident MB and standard output of one command."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    output = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024, output


def peer_command(*args: object) -> list[str]:
    return [sys.executable, str(HERE / "peers.py"), *map(str, args)]


def run_once(engine: str, workload: str, out: Path) -> tuple[float, int]:
    out.unlink(missing_ok=True)
    if engine != "penstock":
        _, megabytes, seconds = measure(peer_command(engine, workload, DATA, out))
        return float(seconds), megabytes
    command = [str(PENSTOCK), "run", str(HERE / f"{workload}.yaml"), f"--param=data={DATA}", f"--param=out={out}"]
    if workload.startswith("split"):
        command += ["--report", str(out)]
    if workload == "sort":
        command += ["--memory-limit", peers.SORT_MEMORY]
    return measure(command)[:2]


def compare(workload: str, runs: int) -> tuple[float, int]:
    """Prints one workload's line and returns Penstock's ratio and MB."""
    engines = ["duckdb", "polars", "penstock"]
    if workload == "sort":
        engines.remove("polars")  # It is given no memory limit to keep.
    out = {engine: DATA / f"out-{engine}" for engine in engines}
    rounds = [{engine: run_once(engine, workload, out[engine]) for engine in engines} for _ in range(runs)]
    best = {engine: min(times[engine] for times in rounds) for engine in engines}
    digests = {
        engine: json.loads(measure(peer_command("digest", workload, DATA, out[engine]))[2]) for engine in engines
    }
    for engine in engines:
        out[engine].unlink()
        if digests[engine] != digests["duckdb"]:
            sys.exit(f"{workload}: {engine} gave {digests[engine]}, DuckDB {digests['duckdb']}")
    line = f"{workload:12}" + "".join(f"  {e} {s:6.2f} s {mb:5} MB" for e, (s, mb) in best.items())
    ours = best.pop("penstock")
    ratio = ours[0] / min(best.values())[0]
    print(f"{line}  ratio {ratio:.2f}", flush=True)
    return ratio, ours[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--max-ratio", type=float, default=math.inf)
    parser.add_argument("--max-mb", type=float, default=math.inf)
    args = parser.parse_args()
    if not PENSTOCK.exists():
        sys.exit(f"no binary at {PENSTOCK}; run `cargo build --release`")
    measure(peer_command("generate", "-", DATA, "-"))
    results = {workload: compare(workload, args.runs) for workload in args.workloads}
    print(", ".join(f"{name} {ratio:.2f} in {mb} MB" for name, (ratio, mb) in results.items()))
    return int(any(ratio > args.max_ratio or mb > args.max_mb for ratio, mb in results.values()))


if __name__ == "__main__":
    sys.exit(main())
