#!/usr/bin/env python3
"""Times the import of many SSIS packages: copies of a folder of them, as many as make up the count.

    migration.py FOLDER [--packages 1000]

PENSTOCK names the binary.
"""

import argparse
import json
import math
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from bench import PENSTOCK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--packages", type=int, default=1000)
    options = parser.parse_args()
    files = [path for path in options.folder.rglob("*") if path.suffix in [".dtsx", ".conmgr", ".params"]]
    copies = math.ceil(options.packages / sum(path.suffix == ".dtsx" for path in files))
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(copies):
            for path in files:
                target = Path(scratch, "in", str(copy), path.relative_to(options.folder))
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
        command, start = [str(PENSTOCK.resolve()), "import", "in", "--out", "out", "--json"], time.perf_counter()
        report = subprocess.run(command, cwd=scratch, check=True, capture_output=True).stdout
        seconds = time.perf_counter() - start
    megabytes = copies * sum(path.stat().st_size for path in files) / 1e6
    print(f"{len(json.loads(report)['packages'])} packages, {megabytes:.0f} MB: {seconds:.2f} s")


if __name__ == "__main__":
    main()
