#!/usr/bin/env python3
"""Times what installed bundles add to the start of a run.

    bundles.py [--bundles 100] [--runs 50] [--max-ms MS]

It packs an example plugin, and installs it under many names. PENSTOCK names the binary.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from bench import HERE, PENSTOCK

ROOT = HERE.parent.parent
PACKAGE = """
penstock: 1
tasks:
  copy:
    flow:
      read: {use: flat-file-source, with: {path: in.csv, columns: {account: string, amount: int32}}}
      step: STEP
"""
STOCK = "{use: derived-column, from: read, with: {columns: {total: 'amount'}}}"
GUEST = "{use: example/running-total, from: read, with: {account: account, amount: amount, total: total}}"


def build_guest() -> Path:
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    build = ["build", "--quiet", "--release", "--target", "wasm32-unknown-unknown", "-p", "running-total"]
    subprocess.run([ROOT / "tests/guest-cargo", *build], cwd=ROOT, check=True)
    return (target / "wasm32-unknown-unknown/release/running_total.wasm").resolve()


def penstock(project: Path, *arguments: str | Path) -> float:
    """The milliseconds that a command takes in a project, for a user who has installed nothing."""
    home = {name: str(project / "home") for name in ["XDG_DATA_HOME", "XDG_CONFIG_HOME"]}
    command, start = [PENSTOCK.resolve(), *arguments], time.perf_counter()
    subprocess.run(command, cwd=project, env=os.environ | home, check=True, capture_output=True)
    return (time.perf_counter() - start) * 1000


def write_renamed(bundle: Path, number: int, copy: Path) -> None:
    """The bundle under another name, and with another component, so that the two can be installed together."""
    with zipfile.ZipFile(bundle) as source, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as target:
        manifest = json.loads(source.read("manifest.json"))
        manifest["name"] = f"other-{number}"
        manifest["components"][0]["name"] = f"other/total-{number}"
        target.writestr("manifest.json", json.dumps(manifest))
        target.writestr("plugin.wasm", source.read("plugin.wasm"))


def make_project(project: Path, guest: Path, bundles: int) -> Path:
    project.mkdir()
    (project / "in.csv").write_text("account,amount\na,1\n")
    (project / "stock.yaml").write_text(PACKAGE.replace("STEP", STOCK))
    (project / "guest.yaml").write_text(PACKAGE.replace("STEP", GUEST))
    first, other = project / "totals.bundle", project / "other.bundle"
    penstock(project, "plugin", "pack", "--name=totals", "--version=1.0.0", "--wasm", guest, "--out", first)
    for number in range(bundles):
        write_renamed(first, number, other)
        penstock(project, "plugin", "install", "--project=.", other if number else first)
    return project


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bundles", type=int, default=100)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--max-ms", type=float, default=math.inf)
    parser.add_argument("--guest", type=Path, help="a build of the running-total example")
    args = parser.parse_args()
    guest = args.guest.resolve() if args.guest else build_guest()
    with tempfile.TemporaryDirectory() as scratch:
        empty = make_project(Path(scratch, "empty"), guest, 0)
        full = make_project(Path(scratch, "full"), guest, args.bundles)
        pairs: dict[str, tuple[list[str | Path], list[str | Path]]] = {
            "a run that uses none": (["run", "stock.yaml"], ["run", "stock.yaml"]),
            "a run that uses one": (["run", "guest.yaml", "--plugins", guest], ["run", "guest.yaml"]),
        }
        added = []
        for label, (without, installed) in pairs.items():
            rounds = [(penstock(empty, *without), penstock(full, *installed)) for _ in range(args.runs)]
            before, after = (min(times) for times in zip(*rounds, strict=True))
            added.append(after - before)
            print(f"{label:22}{before:6.1f} ms, with {args.bundles} installed {after:6.1f} ms: {added[-1]:+.1f} ms")
    return int(max(added) > args.max_ms)


if __name__ == "__main__":
    sys.exit(main())
