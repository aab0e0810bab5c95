"""The star example with more rows, in SQLite or PostgreSQL, and with a plugin that can be made to go wrong."""

import itertools
import json
import random
import shutil
import socket
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol, Self

ROOT = Path(__file__).resolve().parents[2]
DAYS, CUSTOMERS, PRODUCTS, SALES = 3, 200, 20, 3000
# PostgreSQL does not give back the keys that an undone insert took, so rows are compared by what the keys lead to.
TABLES = [
    "select product, name from dim_product order by 1, 2",
    "select customer, valid_from, valid_to, name, city, inferred from dim_customer order by 1, 2, 3",
    """select sale, day, amount, customer, valid_from, product from fact_sales
       left join dim_customer using (customer_key) left join dim_product using (product_key) order by 1""",
]
TRIPWIRE = """          trip: {use: test/tripwire, from: read, with: {column: sale, orders: orders.txt}}
          product:
            use: lookup
            from: trip
"""


class Database(Protocol):
    connection: object
    key_type: str

    def tables(self) -> list[str]: ...

    def drop(self) -> None: ...


class Sqlite:
    key_type = "integer"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection: object = {"use": "sqlite", "with": {"path": path.name}}

    def tables(self) -> list[str]:
        with closing(sqlite3.connect(self.path)) as database:
            return [repr(row) for query in TABLES for row in database.execute(query)]

    def drop(self) -> None:
        self.path.unlink()


class Postgres:
    """A server of its own, on loopback."""

    def __enter__(self) -> Self:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.psql = subprocess.check_output([ROOT / "tests/tool", "psql"], text=True).strip()
        self.numbers = itertools.count()
        keeper = [str(ROOT / "tests/servers/postgres"), str(self.port)]
        self.keeper = subprocess.Popen(keeper, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self.keeper.stdin and self.keeper.stdout
        self.keeper.stdin.write(b"start\n")
        assert self.keeper.stdout.readline() == b"done\n", "PostgreSQL did not start"
        return self

    def __exit__(self, *_: object) -> None:
        self.keeper.communicate()

    def url(self, database: str) -> str:
        return f"postgres://penstock@127.0.0.1:{self.port}/{database}"

    def ask(self, database: str, *queries: str) -> list[str]:
        command = [self.psql, "-XAtq", "-v", "ON_ERROR_STOP=1", self.url(database), *(f"-c{sql}" for sql in queries)]
        return subprocess.check_output(command, text=True).splitlines()

    def database(self) -> "PostgresDatabase":
        return PostgresDatabase(self, f"star_{next(self.numbers)}")


class PostgresDatabase:
    key_type = "serial"

    def __init__(self, server: Postgres, name: str) -> None:
        self.server, self.name = server, name
        self.connection: object = {"use": "postgres", "with": {"url": server.url(name)}}
        server.ask("postgres", f"create database {name}")

    def tables(self) -> list[str]:
        return self.server.ask(self.name, *TABLES)

    def drop(self) -> None:
        self.server.ask("postgres", f"drop database {self.name} with (force)")


def replaced(text: str, old: str, new: str) -> str:
    assert old in text, f"the example no longer has {old!r}"
    return text.replace(old, new)


class Star:
    def __init__(self, folder: Path, database: Database, has_checkpoint: bool, seed: int) -> None:
        self.folder, self.database = folder, database
        (folder / "tmp").mkdir(parents=True)
        schema, package = ((ROOT / "examples/star" / name).read_text() for name in ["schema.sql", "star.yaml"])
        (folder / "schema.sql").write_text(replaced(schema, "integer primary", f"{database.key_type} primary"))
        changes = [
            ("{use: sqlite, with: {path: warehouse.db}}", json.dumps(database.connection)),
            ("          product:\n            use: lookup\n            from: read\n", TRIPWIRE),
            ("        flow:\n", "        max_rows: 250\n        flow:\n"),
            ('path: "-"', "path: report.csv"),
        ]
        for old, new in changes:
            package = replaced(package, old, new)
        (folder / "star.yaml").write_text(package + "checkpoint: {path: star.checkpoint}\n" * has_checkpoint)
        (folder / "orders.txt").touch()
        self.write_inputs(random.Random(seed))

    def write_inputs(self, dice: random.Random) -> None:
        def write(name: str, header: str, rows: Iterator[str]) -> None:
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text("".join(f"{row}\n" for row in [header, *rows]))

        def sale(number: int, day: str) -> str:
            amount = "forty" if dice.random() < 0.01 else dice.randrange(100_000) / 100
            return f"{number},{day},C{dice.randrange(CUSTOMERS)},P{dice.randrange(PRODUCTS)},{amount}"

        write("products.csv", "product,name", (f"P{number},Part {number}" for number in range(PRODUCTS)))
        for index in range(DAYS):
            day, known = f"2024-03-{index + 1:02}", dice.sample(range(CUSTOMERS), CUSTOMERS // 2)
            people = (f"C{own},Name {dice.randrange(3)},Town {dice.randrange(3)},{day}" for own in known)
            write(f"{day}/customers.csv", "customer,name,city,since", people)
            sales = (sale(number, day) for number in range(index * SALES // DAYS, (index + 1) * SALES // DAYS))
            write(f"{day}/sales.csv", "sale,day,customer,product,amount", sales)

    @contextmanager
    def armed(self, how: str, sale: int) -> Iterator[None]:
        (self.folder / "orders.txt").write_text(f"{how} {sale}")
        yield
        (self.folder / "orders.txt").write_text("")

    def result(self) -> list[str]:
        """The tables, the name of each file, hidden ones too, and the lines of those that the run wrote."""
        lines = self.database.tables()
        # SQLite leaves a journal that a kill cut short before it mattered, until the database is next written.
        for path in sorted(set(self.folder.rglob("*")) - {self.folder / "warehouse.db-journal"}):
            lines.append(str(path.relative_to(self.folder)))
            if path.name in ("rejects.csv", "report.csv"):
                lines += path.read_text().splitlines()
        return lines

    def difference(self, expected: list[str]) -> str:
        found = self.result()
        extra, missing = sorted(set(found) - set(expected)), sorted(set(expected) - set(found))
        return f"it has {len(found)} lines for {len(expected)}, with {extra[:5]} and without {missing[:5]}"

    def remove(self) -> None:
        self.database.drop()
        shutil.rmtree(self.folder)
