#!/usr/bin/env python3
"""Times a plugin that is written in Python: its build, its loading, and its rows.

    python.py [--runs 3]

It uses bench.py's settings.
"""

import argparse
import os
import shutil

from bench import DATA, PENSTOCK, measure

PROJECT = DATA / "python-plugin"
COMMAND = str(PENSTOCK.resolve())
GUEST = ["--plugins", "build/python_plugin.wasm"]
ROWS = 1_000_000
INSTANCES = 200
MORE_COMPONENTS = """

from decimal import Decimal

from penstock import Rows, Source, Task


class TrimColumn(Trim):
    name = "bench/trim-column"

    def process_input(self, rows: Rows) -> None:
        rows[self.trimmed] = [text and text.strip() for text in rows[self.text]]


class Revenue(Transform):
    name = "bench/revenue"

    def validate(self, properties: None, plan: Plan) -> None:
        self.id, self.price = plan.reads("id", int), plan.reads("price", Decimal)
        self.revenue = plan.adds("revenue", "decimal(18,2)")

    def process_input(self, rows: Rows) -> None:
        rows[self.revenue] = [count * price for count, price in zip(rows[self.id], rows[self.price])]


class Numbers(Source):
    name = "bench/numbers"

    def validate(self, properties: None, plan: Plan) -> None:
        plan.produces("output", {"id": "int64", "name": "string"})

    def prime_output(self):
        return ((n, f"name {n}") for n in range(ROWS))


class Nothing(Task):
    name = "bench/nothing"

    def execute(self) -> None:
        pass


export_plugin(TrimColumn, Revenue, Numbers, Nothing)
"""
STAGE = """{flow: {
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string, price: "decimal(9,2)"}}},
  save: {use: raw-file-destination, from: read, with: {path: in.arrow}}}}"""
READ = "read: {use: raw-file-source, with: {path: in.arrow}}"
FLOWS = {
    "trim, row by row": f"{READ}, step: {{use: local/python-plugin, from: read, with: {{column: name}}}}",
    "trim, a column at once": f"{READ}, step: {{use: bench/trim-column, from: read, with: {{column: name}}}}",
    "integer times decimal": f"{READ}, step: {{use: bench/revenue, from: read}}",
    "source of two columns": "step: {use: bench/numbers}",
}


def run(task: str, runs: int) -> float:
    (PROJECT / "bench.yaml").write_text(f"penstock: 1\nvariables: {{i: {{type: int32}}}}\ntasks: {{only: {task}}}\n")
    return min(measure([COMMAND, "run", "bench.yaml", "--threads", "1", *GUEST])[0] for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    shutil.rmtree(PROJECT, ignore_errors=True)
    DATA.mkdir(parents=True, exist_ok=True)
    measure([COMMAND, "plugin", "new", str(PROJECT), "--language", "python"])
    os.chdir(PROJECT)
    with open("src/plugin.py", "a") as source:
        source.write(MORE_COMPONENTS.replace("ROWS", str(ROWS)))
    with open("in.csv", "w") as data:
        data.write("id,name,price\n")
        data.writelines(f"{n}, name {n} ,{n % 1000}.25\n" for n in range(ROWS))

    print(f"build: {measure([COMMAND, 'plugin', 'build'])[0]:.1f} s, {os.path.getsize(GUEST[1]) / 1e6:.1f} MB")
    print(f"first load: {measure([COMMAND, 'plugin', 'list', *GUEST])[0]:.1f} s")
    one = run("{use: bench/nothing}", runs)
    print(f"a package of one task, whole process: {one * 1000:.0f} ms")
    loop = f"for: {{while: '@i < {INSTANCES}', step: '@i = @i + 1'}}, tasks: {{a: {{use: bench/nothing}}}}"
    print(f"each further run of the task: {(run(f'{{{loop}}}', runs) - one) / INSTANCES * 1000:.1f} ms")
    run(STAGE, 1)
    for name, nodes in FLOWS.items():
        save = "save: {use: raw-file-destination, from: step, with: {path: out.arrow}}"
        seconds = run(f"{{flow: {{{nodes}, {save}}}}}", runs) - one
        print(f"{name}: {ROWS / seconds / 1e6:.2f} million rows a second on one thread")


if __name__ == "__main__":
    main()
