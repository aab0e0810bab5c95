import sqlite3
import unittest
from dataclasses import dataclass
from decimal import Decimal

from penstock import Answer, Batch, Error, Plan, Record, Rowset, Source, Task, Transform
from penstock._output import Gatherer
from penstock._sql import split
from penstock._types import typed
from penstock.testing import FakeHost, run

NUMBERS = Rowset({"N": "int32"}, [(n,) for n in range(7)])


def transform(validate, **methods):
    def annotated(self, properties: None, plan: Plan):
        validate(self, plan)

    return type("Made", (Transform,), {"validate": annotated, **methods})


def source(items):
    class Made(Source):
        def validate(self, properties: None, plan: Plan):
            plan.produces("output", {"n": "int8", "text": "string"})
            self.other = plan.produces("other", {"n": "int8"})

        def prime_output(self):
            return items(self)

    return Made


class Route(Transform):
    def validate(self, properties: None, plan: Plan):
        self.n, self.big = plan.reads("n", int), plan.adds("big", "int8")
        self.even, self.small = plan.output("even"), plan.output("small")

    def process_row(self, row):
        n = row[self.n]
        if n == 3:
            raise Error("test.three", "no threes")
        row[self.big] = n * 25
        if n == 5:
            row.discard()
        if n % 2 == 0:
            row.send(self.even)
        if n < 3:
            row.send(self.small)


class Transforms(unittest.TestCase):
    def test_rows_are_sent_rejected_and_discarded_alike_at_any_buffer_size(self):
        for size in (1, 3, 100):
            result = run(Route, None, NUMBERS, max_rows=size)
            self.assertEqual(result.outputs["even"].rows, [(0, 0), (2, 50), (4, 100)])
            self.assertEqual(result.outputs["small"].rows, [(0, 0), (1, 25), (2, 50)])
            rejected = [(row, error.code, error.column) for row, error in result.rejected]
            self.assertEqual(rejected, [((3,), "test.three", None), ((6,), "convert.overflow", "big")])
            self.assertEqual(result.discarded, [(5,)])

    def test_a_row_that_goes_nowhere_is_a_failure(self):
        silent = transform(lambda _, plan: plan.output("output"), process_row=lambda self, row: None)
        with self.assertRaisesRegex(Error, r"\(0,\) was not sent"):
            run(silent, None, NUMBERS)

    def test_wide_decimals_are_not_rounded(self):
        def validate(self, plan):
            self.old, self.new = plan.reads("d", Decimal), plan.replaces("d", "decimal(38,1)")

        def process_input(self, rows):
            rows[self.new] = (value + 1 for value in rows[self.old])

        rows = Rowset({"d": "decimal(38,1)"}, [(Decimal("1" * 37 + ".1"),)])
        result = run(transform(validate, process_input=process_input), None, rows)
        self.assertEqual(result.rows, [(Decimal("1" * 36 + "2.1"),)])

    def test_mistakes_in_a_plan_are_explained(self):
        for validate, message in [
            (lambda _, plan: plan.reads("m"), "no column `m`"),
            (lambda _, plan: plan.reads("n", str), "is int32, and the component needs Python's str"),
            (lambda _, plan: plan.adds("N", "date"), "a column `N` already"),
            (lambda _, plan: plan.adds("m", "int"), "there is no type `int`; did you mean"),
            (lambda _, plan: plan.produces("output", {}), "is for a source or enumerator"),
        ]:
            with self.assertRaisesRegex(Exception, message):
                run(transform(validate), None, NUMBERS)

    def test_an_older_version_is_upgraded(self):
        @dataclass
        class Old:
            column: str

        @dataclass
        class New:
            columns: list[str]

        def upgrade(old: Old):
            return New([old.column])

        class Blank(Transform):
            version = 2
            older_versions = {1: upgrade}

            def validate(self, properties: New, plan: Plan):
                plan.replaces(*properties.columns, "date")

            def process_input(self, rows):
                rows.discard(range(1, len(rows)))

        self.assertEqual(run(Blank, {"column": "n"}, NUMBERS, version=1).rows, [(None,)])
        self.assertEqual(run(Blank, New(["n"]), NUMBERS).rows, [(None,)])


class Sources(unittest.TestCase):
    def test_every_form_of_row_keeps_its_order(self):
        def items(self):
            reused = [1, "a"]
            yield reused
            reused[0] = 2
            yield from [reused, {"n": 3}, Record((4, "b"), file="f", line=9), (5, None), (500, "c")]
            yield from [Batch([[6, 7], ["d", "e"]]), Record((1,), output=self.other), (8, "")]

        for size in (1, 2, 100):
            result = run(source(items), max_rows=size)
            self.assertEqual([n for n, _ in result.rows], list(range(1, 9)))
            self.assertEqual(result.outputs["other"].rows, [(1,)])
            self.assertEqual([(row, error.value) for row, error in result.rejected], [((None, "c"), "500")])

    def test_a_row_of_the_wrong_shape_is_explained(self):
        for item, message in [((1,), "1 values for 2 columns"), ({"txt": ""}, "did you mean `text`"), ("ab", "a str")]:
            with self.assertRaisesRegex(Exception, message):
                run(source(lambda _, item=item: [item]))

    def test_buffers_are_bounded_in_rows_and_bytes(self):
        for value, rows in [("a", 1000), ("a" * 300_000, 4)]:
            gatherer = Gatherer(iter([(value,)] * 5000), [typed({"text": "string"})], 1000, 1 << 20)
            [sent], more = gatherer.gather()
            self.assertEqual((sent.rows, more), (rows, True))


class Tasks(unittest.TestCase):
    class Fetch(Task):
        def execute(self):
            price = self.host.http("GET", "http://prices.example/").json()
            self.host.database("db").execute("insert into prices values (?)", Decimal(price))
            self.host.open("price.txt", "w").write(price)
            self.host.set_variable("price", Decimal(price))

    def host(self, **variables):
        self.database = sqlite3.connect(":memory:")
        self.addCleanup(self.database.close)
        self.database.execute("create table prices (price text)")
        return FakeHost(variables=variables, databases={"db": self.database}, http=lambda _: Answer(200, {}, b'"1.10"'))

    def test_what_a_task_wrote_is_there_after_it_succeeds(self):
        host = run(self.Fetch, host=self.host(price=None)).host
        self.assertEqual((host.files, host.variables), ({"price.txt": b"1.10"}, {"price": Decimal("1.10")}))
        self.assertEqual(self.database.execute("select * from prices").fetchall(), [("1.10",)])

    def test_nothing_is_there_after_it_fails(self):
        host = self.host()
        with self.assertRaisesRegex(Error, "no variable `price`"):
            run(self.Fetch, host=host)
        self.assertEqual((host.files, self.database.execute("select * from prices").fetchall()), ({}, []))

    def test_only_a_bare_question_mark_is_a_parameter(self):
        for dialect, parts in [
            ("standard", ["select '?''?', \"?\", ", " -- ?\n, /* ? */ ", ""]),
            ("postgres", ["select $a$ $$ ? $a$, E'\\'?', x[", "]"]),
            ("mysql", ["select 'a\\'?', `?` # ?\n, ", ""]),
            ("sqlserver", ["select [a]]?], ", ""]),
        ]:
            self.assertEqual(split("?".join(parts), dialect), parts)
        self.assertEqual(split("a ?? ?", "postgres"), ["a ? ", ""])
