import unittest

from penstock.testing import FakeHost, run

from plugin import Settings


class SettingsTest(unittest.TestCase):
    def test_reads_pairs_and_rejects_other_lines(self):
        host = FakeHost(files={"a.txt": "colour = red\n\nwhat\nsize=3\n"})
        result = run(Settings, {"path": "a.txt"}, host=host)
        self.assertEqual(result.rows, [("colour", "red"), ("size", "3")])
        [(_, error)] = result.rejected
        self.assertEqual(error.code, "settings.syntax")
