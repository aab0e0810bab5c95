"""Projects, configurations, secrets, placeholders, the mapping file, the report, and bad input."""

import io
import json
import random
import zipfile
from xml.etree.ElementTree import tostring

from dtsx import (
    FOLDER,
    FORMATS,
    Flow,
    assign,
    computed,
    connection,
    container,
    database,
    dts,
    file,
    guid,
    named,
    package,
    parameter,
    saved,
    sql,
    task,
    variable,
    xml,
)
from folder import SQLITE, Case

VALUE = r"\Package.Variables[User::{}].Properties[Value]"
NAMES = {"id": "i4", "name": "wstr,20"}


def parameters(**values):
    def one(name, value):
        own = {"Value": value, "DataType": 9 if isinstance(value, int) else 18}
        listed = (xml("SSIS:Property", text=str(text), **{"SSIS:Name": key}) for key, text in own.items())
        return xml("SSIS:Parameter", xml("SSIS:Properties", *listed), **{"SSIS:Name": name})

    namespace = {"xmlns:SSIS": "www.microsoft.com/SqlServer/SSIS"}
    return tostring(xml("SSIS:Parameters", *(one(*own) for own in values.items()), **namespace))


def configuration(values):
    entries = (xml("Configuration", xml("ConfiguredValue", text=value), Path=path) for path, value in values.items())
    return tostring(xml("DTSConfiguration", *entries))


def archive(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return packed.getvalue()


def script(name, project, code="Dts.Variables[0].Value = 1;"):
    item = xml("ProjectItem", Name="ScriptMain.cs", text=f"// {name}\nnamespace ST_{project * 32} {{ {code} }}")
    return task(name, "ScriptTask", xml("ScriptProject", item, ReadWriteVariables="User::n"))


def copying(*children):
    flow = Flow()
    flow.write(flow.read("in.csv", NAMES), "out.csv")
    return flow.package(*children)


PROJECT = {
    "Project.params": parameters(step=5),
    "db.conmgr": saved(database()),
    "Add Step.dtsx": saved(package(sql("Add", "insert into t values (?)", parameters=["$Project::step"]))),
}


class Projects(Case):
    def test_a_project_is_the_same_as_a_folder_a_list_or_an_archive(self):
        listing = '<Project><Package Name="Add Step.dtsx"/></Project>'
        files = {f"p/{name}": text for name, text in PROJECT.items()} | {"p/p.dtproj": listing, "p/bin/Old.dtsx": "x"}
        files["p.ispac"] = archive({name.replace(" ", "%20"): text for name, text in PROJECT.items()})
        for source in ["p", "p/p.dtproj", "p/Add Step.dtsx", "p.ispac"]:
            folder = self.folder(files)
            folder.sql("create table t (n)")
            self.assertEqual([own["output"] for own in folder.imported(source)["packages"]], ["Add Step.yaml"])
            folder.run("out/Add Step.yaml")
            folder.run("p.ispac", "--package", "add step", "--mapping", "mapping.yaml")
            self.assertEqual(folder.sql("select * from t"), [(5,), (5,)])

    def test_configurations_come_from_files_the_environment_and_tables(self):
        def source(kind, string, target=None):
            return named(
                "Configuration",
                string,
                ConfigurationType=kind,
                ConfigurationString=string,
                ConfigurationVariable=target,
            )

        sources = [
            source(1, r"D:\Config\p.dtsConfig"),
            source(2, "B", VALUE.format("b")),
            source(7, '"db";"[conf]";"all";'),
        ]
        own = copying(*sources, database(), *(variable(name, "") for name in "abc"))
        own.set("DTS:EnableConfig", "True")
        values = {
            VALUE.format("a"): "file",
            r"\Package.Connections[out.csv].Properties[ConnectionString]": FOLDER + "other.csv",
        }
        tables = "create table conf (ConfigurationFilter, PackagePath, ConfiguredValue);"
        tables += f"insert into conf values ('all', '{VALUE.format('c')}', 'table')"
        files = {"in.csv": "id,name\n", "p.dtsConfig": configuration(values | {VALUE.format("elsewhere"): "1"})}
        found = {"a": "file", "b": "environment", "c": "table"}
        self.check(own, files, {"other.csv": "id,name\n"}, found, tables, env={"B": "environment"})


class Output(Case):
    def test_it_is_readable_and_the_same_each_time_and_in_each_format(self):
        own = copying(assign("Count", "@[User::n] = 1", Description="Marks the run"), variable("n", 0))
        texts = set()
        for version in [8, *FORMATS]:
            folder = self.folder({"p.dtsx": saved(own, version)})
            folder.imported()
            texts.add(folder.read("out/p.yaml").replace(str(folder.root), "").split("\n", 1)[1])
        (text,) = texts
        self.assertRegex(text, r"# Marks the run\n  Count:")
        self.assertNotRegex(text, r"[0-9A-F]{8}-|Package\\|on_error")

    def test_a_file_that_was_edited_is_not_overwritten(self):
        folder = self.folder({"p.dtsx": saved(copying())})
        folder.imported()
        folder.imported()
        edited = folder.read("out/p.yaml") + "# mine\n"
        folder.write({"out/p.yaml": edited})
        self.assertIn("--force", folder.imported()["packages"][0]["review"][0]["reason"])
        self.assertEqual(folder.read("out/p.yaml"), edited)
        folder.imported("p.dtsx", "--force")
        self.assertNotIn("# mine", folder.read("out/p.yaml"))

    def test_names_stay_text_and_nothing_is_written_outside(self):
        name = "../../<b>x: #1\n"
        files = {"../../evil.dtsx": saved(package(task(name, "Acme.Task", xml("Data")), script(name + "2", "a")))}
        folder = self.folder({"in/p.ispac": archive(files)})
        folder.imported("in/p.ispac")
        self.assertEqual(sorted(path.name for path in folder.root.iterdir()), ["in", "mapping.yaml", "out"])
        self.assertNotIn("<b>", folder.read("out/migration-report.html"))
        folder.penstock("validate", "--offline", "out/evil.yaml", status=5, says=["package.todo"])

    def test_passwords_become_sensitive_parameters(self):
        stored = dts("Password", Name="Password", Sensitive=1, Encrypted=1, text="AQAAsesame")
        links = [database("plain", "User ID=etl;Password=sesame;"), database("locked", "User ID=etl;", within=[stored])]
        links.append(connection("odd", "ACME", "Host=x;Pwd=sesame"))
        strings = [variable("string", "Server=x;Password=sesame;"), parameter("key", "sesame", Sensitive=True)]
        uses = [sql(name, "select 1", Connection=guid(name)) for name in ["plain", "locked", "odd"]]
        uses.append(task("Theirs", "Acme.Task", xml("Data", Password="sesame")))
        folder = self.folder({"p.dtsx": saved(package(*links, *strings, *uses))})
        ran = folder.penstock("import", "p.dtsx", "--out", "out")
        self.assertNotIn("sesame", ran.stdout + ran.stderr + "".join(folder.texts("out").values()))
        for part in ["plain_password", "locked_password", "sensitive: true", "Data Source=sql1"]:
            self.assertIn(part, folder.read("out/p.yaml"))
        folder.penstock("validate", "--offline", "out/p.yaml", status=5, says=["locked_password", "encrypted"])


class Placeholders(Case):
    def test_what_has_no_counterpart_blocks_and_is_saved(self):
        flow = Flow()
        _, rows = flow.through("Acme.Scrub", flow.read("in.csv", NAMES), Strength=3)
        flow.write(rows, "out.csv")
        old = task("Old", "Exec80PackageTask", xml("Exec80PackageTask", Name="load"), DelayValidation=True)
        folder = self.folder({"p.dtsx": saved(flow.package(old, script("Code", "a"), variable("n", 0)))})
        report = folder.imported()
        self.assertEqual([own["path"] for own in report["unsupported"]], ["Load/Acme_Scrub", "Old", "Code"])
        for own, part in zip(report["unsupported"], ["Strength", "Exec80PackageTask", "Dts.Variables"], strict=True):
            self.assertIn(
                part, "".join(text for name, text in folder.texts("out").items() if name.startswith(own["original"]))
            )
        for package_file in ["out/p.yaml", "p.dtsx"]:
            for command in ["validate", "run"]:
                folder.penstock(command, package_file, status=5, says=["Acme.Scrub", "DTS 2000", "C#"])

    def test_one_entry_replaces_every_copy_of_a_script(self):
        others = {"a": [], "b": [script("Other", "d", "Else();")], "c": []}
        files = {
            f"in/{key}.dtsx": saved(package(variable("n", 0), script(key, key), *more)) for key, more in others.items()
        }
        folder = self.folder(files | {"set.js": "variables.n = 41 + 1;"})
        first, second = folder.imported("in")["blockers"]
        self.assertEqual([first["count"], first["only_blocker_of"], second["count"]], [3, 2, 1])
        self.assertIn(first["id"], folder.penstock("import", "in", "--out", "text").stdout)
        folder.map(scripts={first["id"]: {"use": "script-task", "with": {"file": "set.js"}}})
        self.assertEqual([own["complete"] for own in folder.imported("in")["packages"]], [True, False, True])
        self.assertEqual(folder.run("out/c.yaml")["n"], "42")

    def test_a_script_component_is_replaced_with_its_columns(self):
        flow, kind = Flow(), "Microsoft.ScriptComponentHost"
        own, rows = flow.through("ManagedComponentHost", flow.read("in.csv", NAMES), UserComponentTypeName=kind)
        items = (xml("arrayElement", text=text) for text in ["main.vb", "UTF8", "Row.twice = Row.id * 2"])
        flow.last.element.find("properties").append(xml("property", xml("arrayElements", *items), name="SourceCode"))
        own.use("id")
        rows.add("twice", "i4")
        flow.write(rows, "out.csv", "twice")
        (blocker,) = self.folder({"p.dtsx": saved(flow.package())}).imported()["blockers"]
        scripts = {
            blocker["id"]: {
                "use": "script-transform",
                "with": {"script": "function processRow(row) { row.twice = row.id * 2; }"},
            }
        }
        self.check(
            flow.package(), {"in.csv": "id,name\n4,a\n"}, {"out.csv": "twice\n8\n"}, scripts=scripts, formats=[8]
        )

    def test_the_mapping_file_can_claim_a_class(self):
        flow = Flow()
        own, rows = flow.through("Acme.Case", flow.read("in.csv", NAMES), Mode=2)
        own.use("name")
        flow.write(rows, "out.csv")
        properties = {
            "columns": {"ssis_columns": "input"},
            "map": [{"ssis": "Mode", "values": {"1": "lower", "2": "upper"}}],
        }
        claims = {"Acme.Case": {"use": "character-map", "with": properties}}
        self.check(flow.package(), {"in.csv": "id,name\n1,a\n"}, {"out.csv": "id,name\n1,A\n"}, components=claims)

    def test_t_sql_is_flagged_only_for_another_database_and_can_be_replaced(self):
        own = package(
            database(),
            variable("n", 0),
            sql("Ask", "SELECT TOP 1 n FROM t", results={"0": "User::n"}, ResultType="ResultSetType_SingleRow"),
        )
        folder = self.folder({"p.dtsx": saved(own)})
        (flagged,) = folder.imported()["packages"][0]["review"]
        self.assertEqual((flagged["kind"], flagged["sql"]), ("T-SQL", "SELECT TOP 1 n FROM t"))
        folder.map(connections={})
        self.assertEqual(folder.imported()["packages"][0]["review"], [])
        self.assertIn("use: odbc", folder.read("out/p.yaml"))
        self.check(own, variables={"n": "3"}, sql={flagged["id"]: "select 3"}, connections={"DB": SQLITE})

    def test_computed_paths_are_redirected(self):
        flow = Flow()
        rows = flow.read("in.csv", NAMES, computed("ConnectionString", r'@[User::folder] + "\\" + @[User::name]'))
        flow.write(rows, "out.csv")
        own = flow.package(variable("folder", FOLDER.lower() + "Data"), variable("name", "real.csv"))
        self.check(own, {"Data/real.csv": "id,name\n1,a\n"}, {"out.csv": "id,name\n1,a\n"})


class BadInput(Case):
    def test_each_flaw_is_named_and_the_import_goes_on(self):
        good = saved(copying())
        flaws = {
            "a.dtsx": (good[:900], "cut short"),
            "b.dtsx": ("", "empty"),
            "c.dtsx": ('<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#"/>', "wholly encrypted"),
            "d.dtsx": (good.replace(">8<", ">9<"), "format version 9"),
            "e.dtsx": (good.replace("</pipeline>", "</pipe>"), "not well-formed XML, at line"),
            "f.dtsx": (b"\x00\xff\x80", "not UTF-8"),
            "g.dtsx": ("<a>" * 100_000, "nest over the limit"),
            "h.dtsx": ('<!DOCTYPE a [<!ENTITY e SYSTEM "mapping.yaml">]><a>&e;</a>', "entity"),
            "i.dtsx": ("<html/>", "no SSIS package"),
            "j.ispac": (archive(PROJECT)[:200], "ZIP"),
        }
        folder = self.folder({f"in/{name}": text for name, (text, _) in flaws.items()})
        folder.write({"in/z.dtsx": good[1:].encode("utf-16")})
        report = folder.imported("in", status=5)
        reasons = {own["package"].removeprefix("in/"): own["reason"] for own in report["unsupported"]}
        self.assertEqual(list(reasons), list(flaws))
        for name, (_, cause) in flaws.items():
            self.assertIn(cause, reasons[name])
            folder.penstock("run", f"in/{name}", status=5, says=[cause])
        folder.penstock("validate", "--offline", "out/z.yaml")
        folder.penstock("import", "none", "--out", "out", status=4, says=["none"])

    def test_a_mapping_file_s_mistake_is_named(self):
        folder = self.folder({"p.dtsx": saved(copying())})
        for mistake, cause in [
            ({"path": {}}, "unknown field `path`"),
            ({"penstock_mapping": 2}, "later"),
            ({"scripts": {"a": {}}}, "`use`"),
        ]:
            folder.map(**mistake)
            folder.penstock("import", "p.dtsx", "--out", "out", "--mapping", "mapping.yaml", status=5, says=[cause])

    def test_a_package_with_parts_changed_at_random_is_imported_or_refused(self):
        flow = Flow()
        rows = flow.read("in.csv", NAMES, keys=["id"])
        for kind in ["DerivedColumn", "Lookup", "Sort", "Aggregate", "MergeJoin", "Merge", "Pivot", "UnPivot", "SCD"]:
            own, rows = flow.through(kind, rows, link="db", SqlCommand="select 1 WHERE 1")
            own.use("id", NewSortKeyPosition=1, PivotUsage=2, JoinToReferenceColumn="id", ColumnType=1)
            rows.add(kind, "numeric,9,2", Expression=own["id"], SortColumnId=own["id"], AggregationType=1)
        flow.write(rows, "out.csv")
        whole = flow.package(
            database(),
            file("a"),
            variable("n", 1),
            container("All", "FORLOOP", sql("Ask", "select ?", parameters=["User::n"])),
        )
        dice, files = random.Random(7), {}
        for number in range(300):
            text = saved(whole, dice.choice(FORMATS)).split('"')
            places = [place for place in range(3, len(text), 2) if text[place] != "PackageFormatVersion"]
            for _ in range(dice.randrange(1, 30)):
                odd = ["", "-1", "99999999999", "é", "#{", "@[", dice.choice(text[3::2])]
                text[dice.choice(places)] = dice.choice(odd)
            files[f"in/{number}.dtsx"] = '"'.join(text)
        folder = self.folder(files)
        report = json.loads(folder.penstock("import", "in", "--out", "out", "--json").stdout)
        self.assertEqual(sum(own["output"] is not None for own in report["packages"]), 300)
