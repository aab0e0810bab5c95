"""A third party's plugin, which PLUGIN names, takes the place of the class that it declares."""

import os

from dtsx import Flow, computed, package, saved
from folder import Case


class Claims(Case):
    def gives(self, own, expected):
        folder, plugins = self.folder({"p.dtsx": saved(own), "in.csv": "n\n5\n"}), ["--plugins", os.environ["PLUGIN"]]
        self.assertFalse(folder.imported()["complete"])
        self.assertTrue(folder.imported("p.dtsx", *plugins)["complete"])
        folder.run("out/p.yaml", *plugins)
        self.assertEqual(folder.read("out.csv"), expected)

    def test_a_source(self):
        flow = Flow()
        flow.write(flow.source("Acme.Counter, Acme, Version=1.0", {"n": "i8"}, name="Count", Rows=9), "out.csv")
        self.gives(package(*flow.connections, flow.task(computed("[Count].[Rows]", "1 + 1"))), "n\n1\n2\n")

    def test_a_transform(self):
        flow = Flow()
        flow.write(flow.through("Acme.Copy", flow.read("in.csv", {"n": "i4"}))[1], "out.csv")
        self.gives(flow.package(), "n\n5\n")
