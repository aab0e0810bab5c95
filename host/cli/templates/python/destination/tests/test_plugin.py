import unittest

from penstock import Rowset
from penstock.testing import run

from plugin import JsonLines


class JsonLinesTest(unittest.TestCase):
    def test_writes_a_line_for_each_row(self):
        names = Rowset({"name": "string"}, [("Ada",), (None,)])
        files = run(JsonLines, {"path": "a.jsonl"}, names).host.files
        self.assertEqual(files, {"a.jsonl": b'{"name": "Ada"}\n{"name": null}\n'})
