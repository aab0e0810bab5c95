import copy
import pickle
import random
import struct
import unittest
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

from penstock import DataType, FineDatetime, FineTime
from penstock._columns import Column, decode, encode
from penstock._types import type_for


def between(draw, low, high):
    return draw.choice([low, high, draw.randint(low, high)])


def moment(draw):
    span = (datetime.max - datetime.min) // timedelta(microseconds=1)
    return datetime.min + timedelta(microseconds=between(draw, 0, span))


def text(draw, alphabet="ab \0\n,é€😀"):
    return "".join(draw.choices(alphabet, k=draw.randrange(6)))


def decimal(precision, scale):
    return lambda draw: Decimal(f"{between(draw, 1 - 10**precision, 10**precision - 1)}e-{scale}")


def integer(low, high):
    return lambda draw: between(draw, low, high)


MAKERS = [
    ("bool", lambda draw: draw.random() < 0.5),
    *((f"int{bits}", integer(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)) for bits in (8, 16, 32, 64)),
    *((f"uint{bits}", integer(0, 2**bits - 1)) for bits in (8, 16, 32, 64)),
    ("float32", lambda draw: struct.unpack("<f", draw.randbytes(4))[0]),
    ("float64", lambda draw: struct.unpack("<d", draw.randbytes(8))[0]),
    *((f"decimal({p},{s})", decimal(p, s)) for p, s in [(1, 0), (15, 2), (18, 18), (19, 0), (38, 10), (38, 38)]),
    ("string", text),
    ("string", lambda draw: text(draw, "abc")),
    ("string(5)", text),
    ("binary", lambda draw: draw.randbytes(draw.randrange(6))),
    ("date", lambda draw: moment(draw).date()),
    ("time", lambda draw: moment(draw).time()),
    ("time", lambda draw: FineTime._of(moment(draw), draw.randint(1, 999))),
    ("timestamp", moment),
    ("timestamp(7)", moment),
    ("timestamp(7)", lambda draw: FineDatetime._of(moment(draw), 100 * draw.randint(1, 9))),
    ("timestamptz", lambda draw: moment(draw).replace(tzinfo=UTC)),
    ("uuid", lambda draw: UUID(bytes=draw.randbytes(16))),
]


def through(name, values):
    column, errors = encode("c", DataType.of(name), values)
    return decode(column), [(row, error.code) for row, error in errors]


class RoundTrips(unittest.TestCase):
    def test_every_type_comes_back_exactly(self):
        draw = random.Random(5)
        for name, make in MAKERS:
            for rows in (0, 1, 7, 8, 9, 64, 300):
                for nulls in (0, 0.3, 1):
                    values = [None if draw.random() < nulls else make(draw) for _ in range(rows)]
                    back, errors = through(name, values)
                    self.assertEqual((repr(back), errors), (repr(values), []), name)

    def test_a_misfit_leaves_the_other_rows_alone(self):
        draw = random.Random(6)
        for name, make in MAKERS:
            values = [None if draw.random() < 0.2 else make(draw) for _ in range(20)]
            row = draw.randrange(20)
            back, errors = through(name, [*values[:row], object(), *values[row:]])
            self.assertEqual(repr(back), repr([*values[:row], None, *values[row:]]), name)
            self.assertEqual(errors, [(row, "convert.invalid")])

    def test_the_type_that_is_chosen_for_values_holds_them(self):
        draw = random.Random(7)
        for name, make in MAKERS:
            values = [None, *(make(draw) for _ in range(20))]
            back, errors = through(type_for(values), values)
            self.assertEqual((repr(back) if "float" in name else back), repr(values) if "float" in name else values)
            self.assertEqual(errors, [])

    def test_the_layouts_are_arrows(self):
        for name, values, validity, offsets, data in [
            ("bool", [True, None, False, True], "0d", "", "09"),
            ("int16", [-2, 1], "", "", "feff0100"),
            ("string", ["é", None, "a"], "05", "00000000020000000200000003000000", "c3a961"),
            ("decimal(18,2)", [Decimal("-0.01")], "", "", "ff" * 8),
            ("decimal(19,2)", [Decimal(1)], "", "", "64" + "00" * 15),
            ("date", [date(1969, 12, 31)], "", "", "ffffffff"),
            ("timestamp(7)", [FineDatetime(1969, 12, 31, 23, 59, 59, 999999, nanosecond=900)], "", "", "ff" * 8),
            ("time", [FineTime(0, 0, 0, 1, nanosecond=1)], "", "", "e903" + "00" * 6),
            ("uuid", [UUID(int=1)], "", "", "00" * 15 + "01"),
        ]:
            column, _ = encode("c", DataType.of(name), values)
            self.assertEqual(
                [column.validity.hex(), column.offsets.hex(), column.values.hex()], [validity, offsets, data]
            )

    def test_what_lies_under_a_null_or_past_the_end_is_not_read(self):
        column = Column(DataType("date"), 2, b"\xfe", b"", struct.pack("<3i", 2**31 - 1, 1, 2**31 - 1))
        self.assertEqual(decode(column), [None, date(1970, 1, 2)])


class Fitting(unittest.TestCase):
    def test_nothing_is_rounded_or_cut_in_silence(self):
        noon, fine = datetime(2024, 2, 29, 12), FineDatetime(2024, 2, 29, 12, nanosecond=150)
        for name, value, kind, kept in [
            ("int8", 128, "overflow", None),
            ("uint64", -1, "overflow", None),
            ("int64", 10**5000, "overflow", None),
            ("int32", 1.0, "invalid", None),
            ("int32", "1", "invalid", None),
            ("int32", Decimal("-1.5"), "truncation", -1),
            ("decimal(4,2)", Decimal("1.239"), "truncation", Decimal("1.23")),
            ("decimal(4,2)", Decimal("1e-999999999"), "truncation", 0),
            ("decimal(4,2)", 100, "overflow", None),
            ("decimal(4,2)", Decimal("1e999999999"), "overflow", None),
            ("decimal(4,2)", Decimal("sNaN"), "invalid", None),
            ("decimal(4,2)", 0.5, "invalid", None),
            ("float32", 0.1, "truncation", 0.10000000149011612),
            ("float32", 1e39, "overflow", None),
            ("float64", 2**53 + 1, "truncation", 2**53),
            ("float64", 10**400, "overflow", None),
            ("bool", 1, "invalid", None),
            ("string(2)", "éée", "truncation", "éé"),
            ("string", "\ud800", "invalid", None),
            ("binary", "a", "invalid", None),
            ("date", noon, "truncation", noon.date()),
            ("time", time(1, tzinfo=UTC), "invalid", None),
            ("timestamp", fine, "truncation", noon),
            ("timestamp(7)", fine, "truncation", fine.replace(nanosecond=100)),
            ("timestamptz", datetime.min.replace(tzinfo=timezone(timedelta(hours=1))), "overflow", None),
        ]:
            self.assertEqual(through(name, [value]), ([kept], [(0, f"convert.{kind}")]), name)

    def test_other_kinds_fit_where_they_lose_nothing(self):
        east = timezone(timedelta(hours=2))
        for name, value, kept in [
            ("int8", Decimal("3.00"), 3),
            ("decimal(4,2)", 7, Decimal("7.00")),
            ("decimal(4,2)", Decimal("0e99"), Decimal("0.00")),
            ("float64", 3, 3.0),
            ("binary", bytearray(b"a"), b"a"),
            ("date", datetime(2024, 1, 1), date(2024, 1, 1)),
            ("timestamp", date(2024, 1, 1), datetime(2024, 1, 1)),
            ("timestamptz", datetime(2024, 1, 1, 2, tzinfo=east), datetime(2024, 1, 1, tzinfo=UTC)),
        ]:
            self.assertEqual(repr(through(name, [value])), repr(([kept], [])))


class FineTimes(unittest.TestCase):
    def test_the_last_digits_are_compared_printed_and_kept(self):
        coarse, fine = datetime(2024, 2, 29, 1, 2, 3), FineDatetime(2024, 2, 29, 1, 2, 3, nanosecond=700)
        self.assertTrue(coarse < fine < coarse + timedelta(microseconds=1) and fine > coarse)
        self.assertEqual(len({coarse, fine, fine.replace(nanosecond=0)}), 2)
        self.assertEqual(str(fine + timedelta(1)), "2024-03-01 01:02:03.0000007")
        self.assertEqual(str(fine.replace(tzinfo=UTC) - timedelta(1)), "2024-02-28 01:02:03.0000007+00:00")
        self.assertEqual(str(fine.time()), "01:02:03.0000007")
        self.assertEqual(fine.isoformat(" ", "seconds"), str(coarse))
        self.assertEqual(fine.replace(microsecond=0), coarse)
        self.assertEqual([copy.deepcopy(fine), pickle.loads(pickle.dumps(fine))], [fine, fine])
