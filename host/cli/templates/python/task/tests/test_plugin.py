import unittest

from penstock import Error
from penstock.testing import FakeHost, run

from plugin import CheckLines


class CheckLinesTest(unittest.TestCase):
    def setUp(self):
        self.host = FakeHost(files={"a.txt": "one\ntwo\n"})

    def test_counts_lines(self):
        run(CheckLines, {"path": "a.txt"}, host=self.host)
        self.assertEqual(self.host.events, [("OnInformation", "a.txt has 2 lines")])

    def test_fails_with_too_few(self):
        with self.assertRaisesRegex(Error, "needs 3"):
            run(CheckLines, {"path": "a.txt", "at_least": 3}, host=self.host)
