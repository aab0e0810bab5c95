"""Runs a component in plain Python, with no build: rows in, rows out.

result = run(Trim, {"column": "name"}, Rowset({"name": "string"}, [(" Ada ",)]))
assert result.rows == [("Ada",)]
"""

from ._fake import FakeHost, HttpRequest
from ._run import Result, run

__all__ = ["FakeHost", "HttpRequest", "Result", "run"]
