#!/usr/bin/env python3
"""What it costs to run an item on a worker: a loop of packages that do nothing, on two workers.

It builds the Temporal plugin and the worker, and starts a development server on loopback.
"""

import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from bench import HERE, PENSTOCK

ROOT = HERE.parent.parent
ITEMS = 100
PARENT = """
penstock: 1
variables: {i: {type: int32}}
checkpoint: {path: parent.checkpoint}
connections: {workers: {use: temporal, with: {address: "ADDRESS", shared: .}}}
tasks:
  each:
    foreach: {use: range, with: {to: ITEMS}, into: [i], parallel: 1}
    tasks: {far: {use: remote-package, with: {connection: workers, deployment: child.deploy}}}
"""


def main() -> None:
    built = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "temporal"
    manifest = ROOT / "plugins/temporal/Cargo.toml"
    subprocess.run(
        ["cargo", "build", "-q", "--release", "--manifest-path", manifest, "--target-dir", built], check=True
    )
    temporal = subprocess.check_output([ROOT / "tests/tool", "temporal"], text=True).strip()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, address = str(PENSTOCK.resolve()), f"127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        own = {"XDG_CONFIG_HOME": folder, "XDG_STATE_HOME": folder, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        os.environ.update(own, PATH=f"{built / 'release'}:{os.environ['PATH']}")

        def penstock(*arguments: str) -> str:
            return subprocess.check_output([command, *arguments], text=True, stderr=subprocess.DEVNULL).strip()

        Path("child.yaml").write_text("penstock: 1\ntasks: {nothing: {use: wait, with: {time: 0}}}\n")
        Path("parent.yaml").write_text(PARENT.replace("ADDRESS", address).replace("ITEMS", str(ITEMS)))
        penstock("plugin", "key", "trust", penstock("plugin", "key", "new", "me.key"), "--name=me")
        penstock("deploy", "child.yaml", "--key=me.key")
        server = [temporal, "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
        worker = [command, "worker", f"--address={address}", "--deployments=.", "--shared=."]
        started = [subprocess.Popen(server, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)]
        try:
            while subprocess.run(
                [temporal, "workflow", "list", "--address", address], check=False, capture_output=True
            ).returncode:
                time.sleep(0.2)
            started += [subprocess.Popen(worker, stderr=subprocess.DEVNULL) for _ in range(2)]
            for parallel in [1, 1, 8]:
                start, plugin = time.perf_counter(), built / "release/libpenstock_temporal.so"
                penstock("run", "parent.yaml", f"--plugins={plugin}", f"--set=tasks.each.foreach.parallel={parallel}")
                print(f"{parallel} at a time: {1000 * (time.perf_counter() - start) / ITEMS:.0f} ms an item")
        finally:
            for process in reversed(started):
                process.kill()
                process.wait()


if __name__ == "__main__":
    main()
