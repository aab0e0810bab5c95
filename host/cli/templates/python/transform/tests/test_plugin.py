import unittest

from penstock import Rowset
from penstock.testing import run

from plugin import Trim

NAMES = Rowset({"id": "int32", "name": "string"}, [(1, "  Ada "), (2, None), (3, " ")])


class TrimTest(unittest.TestCase):
    def test_trims_and_keeps_nulls(self):
        result = run(Trim, {"column": "name"}, NAMES)
        self.assertEqual(result.rows, [(1, "Ada"), (2, None), (3, "")])

    def test_rejects_blank_values_when_asked(self):
        result = run(Trim, {"column": "name", "allow_empty": False}, NAMES)
        [(row, error)] = result.rejected
        self.assertEqual((row, error.code), ((3, " "), "trim.empty"))
