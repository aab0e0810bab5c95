#!/usr/bin/env python3
"""Strikes the star example with faults at random points, and checks each restart against an undisturbed run.

    run.py [--faults 1000] [--seed 1] [--jobs 2]

PENSTOCK names the binary. A trial that goes wrong is printed with its number; `--trial N` repeats it.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from star import ROOT, SALES, Database, Postgres, Sqlite, Star

PENSTOCK = Path(os.environ.get("PENSTOCK", ROOT / "target/release/penstock")).resolve()
KINDS = ["kill", "disk", "drop", "trap", "stall", "cancel"]
# A fault may come too late to matter, so success is always allowed.
EXITS = {"kill": -9, "cancel": 3}
HANG_SECONDS = 180


class Wrong(Exception):
    pass


@dataclass
class Setup:
    """One way to run the example, with what it does undisturbed."""

    server: Postgres | None
    has_checkpoint: bool
    calls: tuple[int, ...] = ()
    result: list[str] = field(default_factory=list)

    def database(self, folder: Path) -> Database:
        return self.server.database() if self.server else Sqlite(folder / "warehouse.db")


class Campaign:
    def __init__(self, scratch: Path, guest: Path, server: Postgres, seed: int) -> None:
        self.scratch, self.guest, self.seed = scratch, guest, seed
        self.injector = scratch / "inject.so"
        source = Path(__file__).with_name("inject.c")
        subprocess.run(["cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", self.injector, source, "-ldl"], check=True)
        self.setups = [Setup(own, has_checkpoint) for own in [None, server] for has_checkpoint in [False, True]]
        for number, setup in enumerate(self.setups):
            star, counts = self.prepare(f"undisturbed-{number}", setup), scratch / "counts"
            setup.result = self.finish(star, {"FAULT_COUNTS": str(counts)})
            setup.calls = tuple(map(int, counts.read_text().split()))

    def prepare(self, name: str, setup: Setup) -> Star:
        return Star(self.scratch / name, setup.database(self.scratch / name), setup.has_checkpoint, self.seed)

    def run(self, star: Star, environment: dict[str, str], options: list[str]) -> subprocess.CompletedProcess[str]:
        own = {"LD_PRELOAD": str(self.injector), "TMPDIR": str(star.folder / "tmp"), "PENSTOCK_HISTORY": "off"}
        command = [str(PENSTOCK), "run", "star.yaml", f"--plugins={self.guest}", *options]
        environment = {**os.environ, **own, **environment}
        try:
            ran = subprocess.run(
                command,
                check=False,
                cwd=star.folder,
                env=environment,
                capture_output=True,
                text=True,
                timeout=HANG_SECONDS,
            )
        except subprocess.TimeoutExpired as late:
            raise Wrong(f"it hangs:\n{late.stderr!r}") from None
        if "panicked at" in ran.stderr or "error[internal]" in ran.stderr:
            raise Wrong(f"it panics:\n{ran.stderr}")
        return ran

    def finish(self, star: Star, environment: dict[str, str]) -> list[str]:
        ran = self.run(star, environment, [])
        if ran.returncode != 0:
            raise Wrong(f"the restart fails:\n{ran.stderr}")
        return star.result()

    def strike(self, star: Star, setup: Setup, kind: str, dice: random.Random) -> bool:
        """Says whether the fault stopped the run."""
        if kind in ("trap", "stall"):
            with star.armed(kind, dice.randrange(SALES)):
                ran = self.run(star, {}, ["--plugin-timeout=0.3"])
        else:
            calls = setup.calls[{"disk": 1, "drop": 2}.get(kind, 0)]
            ran = self.run(star, {"FAULT": f"{kind}:{dice.randint(1, calls)}"}, [])
        if ran.returncode not in (0, EXITS.get(kind, 1)):
            raise Wrong(f"it ends with {ran.returncode}:\n{ran.stderr}")
        if kind == "drop" and ran.returncode != 0 and "connection `warehouse`" not in ran.stderr:
            raise Wrong(f"its error does not name the connection:\n{ran.stderr}")
        return ran.returncode != 0

    def trial(self, number: int) -> tuple[list[str], str | None]:
        """Up to three faults in a row and then a restart. Gives those that struck, and what went wrong."""
        dice, struck = random.Random(f"{self.seed} {number}"), []
        kinds = [KINDS[number % len(KINDS)], *dice.choices(KINDS, k=dice.randrange(3))]
        setup = dice.choice([setup for setup in self.setups if setup.server or "drop" not in kinds])
        star = self.prepare(f"trial-{number}", setup)
        try:
            for kind in kinds:
                if not self.strike(star, setup, kind, dice):
                    result = star.result()
                    break
                struck.append(kind)
            else:
                result = self.finish(star, {})
            if result != setup.result:
                raise Wrong(star.difference(setup.result))
        except Wrong as wrong:
            return struck, f"trial {number} ({', '.join(kinds)}) in {star.folder}: {wrong}"
        star.remove()
        return struck, None


def build_guest() -> Path:
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "guests"
    build = ["rustc", "-q", "--lib", "--crate-type=cdylib", "-p", "penstock-fixtures", "--release"]
    where = ["--target=wasm32-unknown-unknown", f"--target-dir={target}"]
    subprocess.run([ROOT / "tests/guest-cargo", *build, *where], cwd=ROOT, check=True)
    return target / "wasm32-unknown-unknown/release/penstock_fixtures.wasm"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faults", type=int, default=1000, help="go on until so many have stopped a run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--trial", type=int)
    parser.add_argument("--guest", type=Path, help="the fixtures as WebAssembly, if they are built already")
    args = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="penstock-campaign-"))
    struck: Counter[str] = Counter()
    failures, trials = 0, 0
    with Postgres() as server, ThreadPoolExecutor(args.jobs) as pool:
        campaign = Campaign(scratch, (args.guest or build_guest()).resolve(), server, args.seed)
        while struck.total() < args.faults and failures < 10 and not (trials and args.trial is not None):
            numbers = range(trials, trials + len(KINDS)) if args.trial is None else [args.trial]
            for kinds, wrong in pool.map(campaign.trial, numbers):
                struck.update(kinds)
                trials, failures = trials + 1, failures + bool(wrong)
                if wrong:
                    print(wrong, file=sys.stderr, flush=True)
    counts = ", ".join(f"{struck[kind]} {kind}" for kind in KINDS)
    print(f"{struck.total()} faults ({counts}) in {trials} trials, of which {failures} went wrong")
    if not failures:
        shutil.rmtree(scratch)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
