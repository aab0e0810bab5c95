import unittest
from datetime import date

from penstock.testing import run

from plugin import Days


class DaysTest(unittest.TestCase):
    def test_yields_both_ends(self):
        result = run(Days, {"first": "2024-02-29", "last": "2024-03-01"})
        self.assertEqual(result.rows, [(date(2024, 2, 29),), (date(2024, 3, 1),)])
