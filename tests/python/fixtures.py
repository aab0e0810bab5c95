"""Components that use all of the Python SDK, or misbehave. They are built into one guest with the templates'."""

import json
import os
import random
import socket
import sys
import time
import uuid
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from importlib import resources
from typing import Annotated, Literal

import idna
from penstock import (
    Batch,
    Bounds,
    ConnectionName,
    DataType,
    Error,
    FilePath,
    Item,
    Plan,
    Row,
    Rows,
    Rowset,
    Secret,
    Source,
    Task,
    Transform,
    Verbatim,
    export_plugin,
)


class Copy(Transform):
    """Replaces every column with what Python read from it, and adds how Python shows those values."""

    name = "py/copy"
    imports = ({"classes": ["Acme.Copy"]},)

    def validate(self, properties: None, plan: Plan) -> None:
        plan.stateless()
        self.pairs = [(plan.reads(name), plan.replaces(name, kind)) for name, kind in plan.columns.items()]
        self.shown = plan.adds("shown", "string")

    def process_input(self, rows: Rows) -> None:
        for old, new in self.pairs:
            rows[new] = rows[old]
        for row in rows:
            row[self.shown] = " ".join(str(row[old]) for old, _ in self.pairs)


@dataclass
class ScaleV1:
    times: int


@dataclass
class Scaling:
    factor: Decimal
    """What `n` is multiplied by."""
    type: DataType = field(default=DataType("int8"))


def upgrade(old: ScaleV1) -> Scaling:
    return Scaling(Decimal(old.times))


class Scale(Transform):
    """Routes and rejects rows."""

    name = "py/scale"
    version = 2
    older_versions = {1: upgrade}  # noqa: RUF012

    def validate(self, properties: Scaling, plan: Plan) -> None:
        self.factor = properties.factor
        self.n, self.scaled = plan.reads("n", int), plan.adds("scaled", properties.type)
        self.all, self.even = plan.output("output"), plan.output("even")

    def process_row(self, row: Row) -> None:
        n = row[self.n]
        if n is None:
            return row.discard()
        if n < 0:
            raise Error("py.negative", "it is below zero", column="n", value=n)
        row[self.scaled] = n * self.factor
        row.send(self.all)
        if n % 2 == 0:
            row.send(self.even)


class Tally(Transform):
    """Adds how often a row's `n` is in the side input, and sets a variable to the number of rows."""

    name = "py/tally"
    inputs = ("input", "reference")

    def validate(self, properties: None, plan: Plan) -> None:
        self.n, self.key = plan.reads("n", int), plan.inputs[1].reads("n", int)
        self.found = plan.adds("found", "int32")
        self.counts: Counter[int | None] = Counter()
        self.seen = 0

    def build(self, rows: Rows) -> None:
        self.counts.update(rows[self.key])

    def process_input(self, rows: Rows) -> None:
        self.seen += len(rows)
        rows[self.found] = map(self.counts.__getitem__, rows[self.n])

    def post_execute(self) -> None:
        self.host.set_variable("seen", self.seen)


@dataclass
class Counting:
    count: Annotated[int, Bounds(minimum=0)]


class Numbers(Source):
    """Counts from 0: a batch of half the rows, and then row by row."""

    name = "py/numbers"

    def validate(self, properties: Counting, plan: Plan) -> None:
        self.count = properties.count
        plan.produces("output", {"n": "int32"})

    def prime_output(self) -> Iterator[Item]:
        yield Batch([range(self.count // 2)])
        yield from ((n,) for n in range(self.count // 2, self.count))


@dataclass
class Errand:
    how: Literal["variables", "sql", "files", "http", "standard"]
    connection: ConnectionName | None = None
    path: FilePath | None = None
    url: Verbatim[str] = ""
    token: Secret | None = None
    pause: timedelta = timedelta()


class Serve(Task):
    """Uses the host's services."""

    name = "py/serve"

    def validate(self, properties: Errand, plan: Plan) -> None:
        self.errand = properties
        if properties.how == "sql" and properties.connection:
            self.database = self.host.database(properties.connection)
            plan.writes_to(self.database)

    def execute(self) -> None:
        self.host.sleep(self.errand.pause.total_seconds())
        if self.errand.token:
            print("the token is", self.errand.token.reveal(), end="")
        getattr(self, self.errand.how)()

    def variables(self) -> None:
        host = self.host
        price, at = host.variable("price"), host.variable("at")
        host.set_variable("price", price and price * 3)
        host.set_variable("at", at and at + timedelta(days=1))
        host.set_variable("table", Rowset({"n": "int8", "text": "string"}, [(1, "a"), (2, None)]))
        host.warn(f"the table is {host.rowset_variable('table').rows}")
        host.raise_event("py/Done", "done", {"count": 2})

    def sql(self) -> None:
        self.database.execute("create table t (n int, price numeric(6,2), note text default 'why?')")
        rows = [(n, Decimal(n) / 4) for n in range(12_000)]
        print("inserted", self.database.execute_many("insert into t (n, price) values (?, ?)", rows))
        print("counted", sum(1 for _ in self.database.query("select n from t")))
        next(self.database.query("select n from t"))
        columns = {"price": "decimal(6,2)", "note": "string"}
        print(list(self.database.query("select * from t where n = ? and note = 'why?'", 5, columns=columns)))

    def files(self) -> None:
        host, folder = self.host, self.errand.path
        with host.open(f"{folder}/in.txt", encoding="cp1252") as file:
            text = file.read()
        with host.open(f"{folder}/a.zip", "wb") as raw, zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.txt", text)
        host.open(f"{folder}/unclosed.txt", "w").write(text.upper())
        host.make_folder(f"{folder}/old")
        host.move_file(f"{folder}/in.txt", f"{folder}/old/in.txt")
        print([(entry.name, entry.size) for entry in host.list_folder(f"{folder}/old")])
        with host.open(f"{folder}/given.zip", "rb") as raw, zipfile.ZipFile(raw) as archive:
            print(archive.read("a.txt"))

    def http(self) -> None:
        answer = self.host.http("post", self.errand.url, body=b"ping", connection=self.errand.connection)
        print(answer.status, answer.headers["content-type"], answer.json())

    def standard(self) -> None:
        print(idna.encode("bücher.example"), datetime.strptime("29 Feb 2024 +0000", "%d %b %Y %z").date())
        from . import late

        print(late.TEXT, resources.files(__package__).joinpath("late.py").read_bytes()[:4])
        before = time.monotonic()
        time.sleep(0.02)
        assert time.monotonic() - before >= 0.02 and datetime.now(UTC).year >= 2025
        self.host.set_variable("drawn", self.host.variable("drawn") + f"{random.random()} {uuid.uuid4()} ")
        assert len(set(drawn := self.host.variable("drawn").split())) == len(drawn)


@dataclass
class Mischief:
    how: str
    target: str = ""


class Misbehave(Task):
    """Fails in the way that it is told to."""

    name = "py/misbehave"

    def validate(self, properties: Mischief, plan: Plan) -> None:
        self.how, self.target = properties.how, properties.target
        if self.how == "invalid":
            plan.report(Error("py.first", "the first problem", property="how"))
            raise Error("py.second", "the second problem", help="behave")

    def execute(self) -> None:
        print("starting")
        getattr(self, self.how)()

    def parse(self) -> None:
        json.loads("{")

    def spin(self) -> None:
        while True:
            pass

    def doze(self) -> None:
        while True:
            time.sleep(float(self.target))

    def hoard(self) -> None:
        print(len([bytes(1 << 20) for _ in range(1 << 12)]))

    def babble(self) -> None:
        for line in range(5000):
            print("line", line)

    def abort(self) -> None:
        print("my last words", file=sys.stderr)
        os.abort()

    def leave(self) -> None:
        sys.exit(3)

    def recurse(self) -> None:
        self.recurse()

    def late(self) -> None:
        import numpy  # noqa: F401

    def ungranted(self) -> None:
        self.host.open(self.target)

    def pry(self) -> None:
        path, port = self.target.split()
        attempts = {
            "read": lambda: os.close(os.open(path, os.O_RDONLY)),
            "open": lambda: open(path + ".new", "w"),  # noqa: SIM115
            "list": lambda: os.listdir(os.path.dirname(path)),
            "tcp": lambda: socket.socket().connect(("127.0.0.1", int(port))),
            "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(port))),
            "lookup": lambda: socket.getaddrinfo("localhost", int(port)),
        }
        for name, attempt in attempts.items():
            try:
                attempt()
            except OSError:
                print(name, "refused")
        print("environment", dict(os.environ), "input", repr(sys.stdin.read()))


export_plugin(Copy, Scale, Tally, Numbers, Serve, Misbehave)
