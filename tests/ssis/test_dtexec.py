"""The switches, property paths and exit codes of dtexec."""

from dtsx import FOLDER, computed, container, database, file, in_turn, package, parameter, saved, sql, variable
from folder import Case
from test_import import PROJECT, archive, configuration, copying


class Dtexec(Case):
    def start(self, own):
        self.own = self.folder({"p.dtsx": saved(own)})
        self.own.sql("create table t (n)")

    def dtexec(self, *switches, **expected):
        return self.own.penstock("dtexec", *switches, env={"PENSTOCK_MAPPING": "mapping.yaml"}, **expected)

    def added(self):
        rows = self.own.sql("select n from t")
        self.own.sql("delete from t")
        return [value for (value,) in rows]

    def test_values_are_set_by_their_paths(self):
        add = sql("Add", "insert into t values (? || ? || ?)", parameters=["User::a", "User::b", "$Package::c"])
        self.start(
            package(
                database(), variable("a", "-"), parameter("c", 0), container("All", "SEQUENCE", variable("b", "-"), add)
            )
        )
        self.own.write({"p.dtsConfig": configuration({r"\Package.Variables[User::a].Properties[Value]": "conf"})})
        for switches, expected in [
            ([], ["--0"]),
            (
                [
                    "/SET",
                    r'\Package.Variables[User::a].Value;"x;y"',
                    "-set",
                    r"\package\All.Variables[b].Properties[Value];z",
                ],
                ["x;yz0"],
            ),
            (["/Par", r'"\"$Package::c(Int32)\"";7', "/Par", "$ServerOption::SYNCHRONIZED(Boolean);True"], ["--7"]),
            (["/Conf", "p.dtsConfig", "/MaxConcurrent", "-1", "/X86"], ["conf-0"]),
            (
                ["/Set", r"\Package\All\Add.Properties[SqlStatementSource];insert into t values (? || ? || ? || '!')"],
                ["--0!"],
            ),
            (["/Set", r"\Package\All.Disable;True"], []),
            (["/Validate"], []),
        ]:
            self.dtexec("/F", "p.dtsx", *switches)
            self.assertEqual(self.added(), expected, switches)

    def test_a_project_s_package_takes_the_project_s_parameters(self):
        self.start(package())
        self.own.write({"p.ispac": archive(PROJECT)})
        self.dtexec("/Project", "p.ispac", "/Package", "Add Step.dtsx", "/Par", "$Project::step;9")
        self.assertEqual(self.added(), [9])
        self.dtexec("/Project", "p.ispac", "/Package", "Other.dtsx", status=4, says=["Add Step"])

    def test_a_connection_is_redirected_and_a_log_is_added(self):
        self.start(copying(file("run.log")))
        self.own.write({"other.csv": "id,name\n1,a\n"})
        switches = ["/Connection", f"in.csv;{FOLDER}other.csv", "/Logger", "DTS.LogProviderTextFile;run.log"]
        self.assertNotIn("started", self.dtexec("/File", "p.dtsx", *switches, "/Reporting", "E").stderr)
        self.assertEqual(self.own.read("out.csv"), "id,name\n1,a\n")
        self.assertIn("OnPostExecute", self.own.read("run.log"))

    def test_a_run_restarts_from_its_checkpoint(self):
        self.start(
            package(database(), *in_turn(sql("Add", "insert into t values (1)"), sql("Then", "select * from later")))
        )
        switches = ["/File", "p.dtsx", "/CheckPointing", "on", "/CheckFile", "p.chk", "/Restart"]
        self.dtexec(*switches, "force", status=1, says=["p.chk"])
        for restart, expected in [("ifPossible", [1]), ("force", []), ("deny", [1])]:
            self.dtexec(*switches, restart, status=1, says=["later"])
            self.assertEqual(self.added(), expected)

    def test_exit_codes(self):
        self.start(package(database(), sql("Bad", "select 1", computed("SqlStatementSource", "@[User::none]"))))
        self.own.write({"cut.dtsx": "<a"})
        for switches, status, cause in [
            (["/File", "p.dtsx"], 1, "none"),
            (["/File", "none.dtsx"], 4, "none.dtsx"),
            (["/File", "cut.dtsx"], 5, "XML"),
            (["/File", "p.dtsx", "/Set", r"\Package\Lost.Disable;True"], 5, "Lost"),
            (["/File", "p.dtsx", "/Nonsense"], 6, "/Nonsense"),
            (["/File", "p.dtsx", "/Set", "x"], 6, "semicolon"),
            (["/ISServer", r"\SSISDB\a\b\c.dtsx"], 6, "export"),
            ([], 6, "/File"),
        ]:
            self.dtexec(*switches, status=status, says=[cause])

    def test_a_warning_can_be_an_error(self):
        self.start(package(database(), sql("Add", "insert into t values (1)")))
        self.own.write({"p.dtsConfig": configuration({r"\Package.Variables[User::gone].Value": "1"})})
        self.dtexec("/File", "p.dtsx", "/ConfigFile", "p.dtsConfig", "/WarnAsError", status=1, says=["gone"])
        self.assertEqual(self.added(), [])
        self.dtexec("/File", "p.dtsx", "/ConfigFile", "p.dtsConfig", says=["gone"])
        self.assertEqual(self.added(), [1])
