#!/usr/bin/env python3
"""Times a new plugin's first build and a rebuild, both for the sandbox and natively, and weighs each kind's guest.

    authoring.py [--runs 3]

The crates are downloaded before the clock starts. It fails if a target is missed. PENSTOCK names the binary.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import HERE, PENSTOCK

KINDS = ["transform", "source", "destination", "task", "connection", "log-provider", "enumerator"]
FIRST_BUILD_SECONDS = 120
REBUILD_SECONDS = 10
GUEST_KB = 1000


def run(folder: Path, *command: object) -> str:
    done = subprocess.run([str(part) for part in command], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def timed(project: Path, step: str) -> tuple[float, float]:
    """Wall and CPU seconds of `penstock plugin STEP`."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, used = time.perf_counter(), cpu()
    run(project, PENSTOCK.resolve(), "plugin", step)
    return time.perf_counter() - start, cpu() - used


def after_an_edit(project: Path, step: str, number: int) -> tuple[float, float]:
    code = project / "src/lib.rs"
    code.write_text(code.read_text().replace('"Trims ', f'"Trims {number} '))
    return timed(project, step)


def report(name: str, seconds: tuple[float, float], target: float | None = None) -> bool:
    wanted = f"  target {target} s" if target else ""
    print(f"{name:22}{seconds[0]:6.1f} s  {seconds[1]:6.1f} s of CPU{wanted}", flush=True)
    return target is None or seconds[0] < target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    runs = range(parser.parse_args().runs)
    toolchain = run(HERE, HERE.parent / "guest-cargo", "--sysroot").strip()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["PATH"] = f"{toolchain}/bin{os.pathsep}{os.environ['PATH']}"
        os.environ["CARGO_TARGET_DIR"] = str(folder / "target")
        for kind in KINDS:
            run(folder, PENSTOCK.resolve(), "plugin", "new", kind, "--kind", kind)
        project = folder / "transform"
        run(project, "cargo", "fetch")
        met = [
            report("first build", timed(project, "build"), FIRST_BUILD_SECONDS),
            report("rebuild", min(after_an_edit(project, "build", number) for number in runs), REBUILD_SECONDS),
            report("first test after that", timed(project, "test")),
            report("test after an edit", min(after_an_edit(project, "test", number) for number in runs)),
        ]
        for kind in KINDS:
            timed(folder / kind, "build")
            guest = folder / f"target/wasm32-unknown-unknown/release/{kind.replace('-', '_')}.wasm"
            kilobytes = guest.stat().st_size // 1000
            print(f"{kind + ' guest':22}{kilobytes:6} kB  target {GUEST_KB} kB", flush=True)
            met.append(kilobytes < GUEST_KB)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
