"""A scratch folder that stands for C:\\ETL, in which packages are imported and run. PENSTOCK names the command."""

import json
import os
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from dtsx import FOLDER, FORMATS, saved

SQLITE = {"use": "sqlite", "with": {"path": "main.db"}}


class Folder:
    def __init__(self, root):
        self.root = Path(root)
        self.map()

    def map(self, **sections):
        usual = {"penstock_mapping": 1, "paths": {FOLDER: "."}, "connections": {"*": SQLITE}}
        self.write({"mapping.yaml": json.dumps(usual | sections)})

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name, encoding="utf-8"):
        path = self.root / name
        return path.read_bytes().decode(encoding) if path.exists() else None

    def texts(self, folder):
        paths = sorted(path for path in (self.root / folder).rglob("*") if path.is_file())
        return {str(path.relative_to(self.root / folder)): path.read_text() for path in paths}

    def sql(self, script):
        *others, last = script.split(";")
        with closing(sqlite3.connect(self.root / "main.db")) as database, database:
            database.executescript(";".join(others))
            return database.execute(last).fetchall()

    def penstock(self, *arguments, status=0, says=(), env=None):
        command, env = [os.environ["PENSTOCK"], *arguments], os.environ | (env or {})
        ran = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True, timeout=120, check=False)
        shown = (arguments, ran.returncode, ran.stderr, self.read("out/p.yaml"))
        assert ran.returncode == status and all(part in ran.stderr for part in says), "\n".join(map(str, shown))
        return ran

    def imported(self, source="p.dtsx", *more, **expected):
        """Imports into `out`, and gives the report."""
        options = ["--out", "out", "--mapping", "mapping.yaml", "--json", *more]
        return json.loads(self.penstock("import", source, *options, **expected).stdout)

    def run(self, *arguments, **expected):
        """Runs a package, and gives its variables."""
        self.penstock("run", *arguments, "--report", "report.json", **expected)
        return json.loads(self.read("report.json")).get("variables")


class Case(unittest.TestCase):
    maxDiff = None

    def folder(self, files=None):
        folder = Folder(self.enterContext(tempfile.TemporaryDirectory()))
        folder.write(files or {})
        return folder

    def routes(self, package, files=None, formats=FORMATS, **mapping):
        """Yields a new folder and the arguments that run the package: directly, and imported from each format."""
        for version in [None, *formats]:
            folder = self.folder({"p.dtsx": saved(package, version or 8), **(files or {})})
            folder.map(**mapping)
            if version is None:
                yield folder, ["p.dtsx", "--mapping", "mapping.yaml"]
            else:
                self.assertEqual(folder.imported()["unsupported"], [], version)
                yield folder, ["out/p.yaml"]

    def check(self, package, files=None, written=None, variables=None, tables=None, rows=None, **options):
        """`tables` makes the database, and `rows` has the results of queries after the run."""
        expected = {key: options.pop(key) for key in ["status", "says", "env"] if key in options}
        for folder, arguments in self.routes(package, files, **options):
            if tables:
                folder.sql(tables)
            found = folder.run(*arguments, **expected)
            self.assertEqual({name: folder.read(name) for name in written or {}}, written or {}, arguments)
            self.assertEqual({name: found[name] for name in variables or {}}, variables or {}, arguments)
            self.assertEqual({query: folder.sql(query) for query in rows or {}}, rows or {}, arguments)
        return folder
