"""A package runs on the database that CONNECTION describes, as a package of ours would."""

import json
import os

from dtsx import FOLDER, Flow, database, in_turn, package, saved, sql, variable
from folder import Case


class Server(Case):
    def test_a_table_is_loaded_and_read(self):
        columns = {"id": "i4", "name": "wstr,9", "sum": "cy", "at": "dbTimeStamp", "paid": "bool"}
        table = {"link": "db", "OpenRowset": "[public].[Sales]"}
        load, show = Flow("Load"), Flow("Show")
        load.destination("OLEDBDestination", load.read("in.csv", columns), AccessMode=3, **table)
        show.write(show.source("OLEDBSource", columns, AccessMode=0, **table), "out.csv")
        make = sql("Make", "create table sales (id int, name text, sum numeric(19,4), at timestamp, paid boolean)")
        mend = sql("Mend", "update sales set name = ? where id = 1", parameters=["User::name"])
        steps = in_turn(make, load.task(), mend, show.task())
        own = package(database(), variable("name", "it's"), *load.connections, *show.connections, *steps)
        mapping = (
            f"penstock_mapping: 1\npaths: {json.dumps({FOLDER: '.'})}\nconnections: {{db: {os.environ['CONNECTION']}}}"
        )
        files = {"in.csv": "head\n1,a,2.50,1/31/2024 1:05:00 PM,-1\n", "p.dtsx": saved(own), "mapping.yaml": mapping}
        folder = self.folder(files)
        folder.run("p.dtsx", "--mapping", "mapping.yaml")
        self.assertEqual(folder.read("out.csv"), "id,name,sum,at,paid\n1,it's,2.5,2024-01-31 13:05:00,True\n")
