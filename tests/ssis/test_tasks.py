"""Containers, constraints, handlers, logs, checkpoints, transactions, and each stock task and enumerator."""

import csv
import json

from dtsx import (
    FOLDER,
    assign,
    computed,
    connection,
    constraint,
    container,
    database,
    dts,
    file,
    foreach,
    guid,
    in_turn,
    named,
    package,
    parameter,
    saved,
    sql,
    task,
    variable,
    xml,
)
from folder import Case

GREETED = {"tables": "create table t (word)", "rows": {"select * from t": [("hello",)]}}


def note(name, expression=None, *children, **attributes):
    """A task that adds to the variable `trail`."""
    added = expression or f'"{name}"'
    return assign(name, f'@[User::trail] = @[User::trail] + {added} + ";"', *children, **attributes)


def traced(*children, **attributes):
    return package(variable("trail", ""), variable("item", ""), *children, **attributes)


def failing(name, *children, **attributes):
    return note(name, None, *children, ForceExecutionResult=1, **attributes)


def on_files(name, operation, source, target=None, **settings):
    data = {
        "TaskOperationType": operation,
        "TaskSourcePath": guid(source),
        "TaskDestinationPath": target and guid(target),
    }
    return task(name, "FileSystemTask", xml("FileSystemData", **data | settings))


class ControlFlow(Case):
    def test_constraints_choose_what_runs(self):
        tasks = [failing("a"), *map(note, ["if good", "if bad", "any", "never"]), note("off", Disabled=True)]
        links = [
            constraint("a", "if good"),
            constraint("a", "if bad", Value=1, EvalOp=3, Expression='@[User::trail] == "a;"'),
            constraint("if good", "any", LogicalAnd=False),
            constraint("if bad", "any", LogicalAnd=False),
            constraint("any", "off", Value=2),
            constraint("off", "never", EvalOp=1, Expression="1 > 2"),
        ]
        self.check(traced(*tasks, *links, MaxErrorCount=5), variables={"trail": "a;if bad;any;"})

    def test_loops_scopes_and_expressions(self):
        parts = {"InitExpression": "@i = 1", "EvalExpression": "@i <= 2", "AssignExpression": "@i = @i + 1"}
        inner = container("Inner", "SEQUENCE", variable("item", "stale", "(DT_WSTR,9)(@i * 10)"), note("say", "@item"))
        skipped = note("second", None, computed("Disable", "@i != 2"))
        loop = container("Loop", "FORLOOP", variable("i", 0), *in_turn(inner, skipped), **parts)
        self.check(traced(loop), variables={"trail": "10;20;second;"})

    def test_a_handler_can_keep_an_error_from_its_parents(self):
        switch = variable("Propagate", False, namespace="System")
        handler = dts("EventHandler", switch, note("heard", "@[System::SourceName]"), EventName="OnError")
        bad = sql("Bad", "select * from nothing", handler)
        outer = dts("EventHandler", note("outer"), EventName="OnError")
        self.check(traced(database(), bad, outer), variables={"trail": "Bad;"})

    def test_a_transaction_is_rolled_back(self):
        steps = in_turn(sql("Add", "insert into t values (1)"), sql("Bad", "select * from nothing"))
        own = package(database(), container("All", "SEQUENCE", *steps, TransactionOption=2))
        self.check(own, tables="create table t (n)", rows={"select * from t": []}, status=1)

    def test_a_checkpoint_skips_what_is_done(self):
        steps = in_turn(sql("Add", "insert into t values (1)"), sql("Then", "select * from later"))
        own = package(database(), *steps, SaveCheckpoints=True, CheckpointUsage=1, CheckpointFileName=FOLDER + "p.chk")
        for folder, arguments in self.routes(own):
            folder.sql("create table t (n)")
            folder.run(*arguments, status=1)
            folder.sql("create table later (n)")
            folder.run(*arguments)
            self.assertEqual((folder.sql("select * from t"), folder.read("p.chk")), ([(1,)], None))

    def test_a_log_has_the_chosen_events(self):
        provider = named("LogProvider", "log", CreationName="DTS.LogProviderTextFile.2", ConfigString="run.log")
        chosen = dts("SelectedLogProvider", InstanceID=guid("log"))
        options = dts("LoggingOptions", chosen, LoggingMode=1, FilterKind=0, EventFilter="1,13,OnPostExecute")
        folder = self.check(traced(file("run.log"), provider, options, note("a")))
        events = [entry["event"] for entry in csv.DictReader(folder.read("run.log").splitlines())]
        self.assertEqual(events, ["PackageStart", "OnPostExecute", "OnPostExecute", "PackageEnd"])


class Enumerators(Case):
    def goes_through(self, kind, data, trail, *before, index=0, **options):
        loop = foreach("Each", kind, data, {index: "User::item"}, note("say", "@item"))
        steps = in_turn(*(own for own in before if own.tag == "DTS:Executable"), loop)
        others = [own for own in before if own.tag != "DTS:Executable"]
        self.check(traced(*others, *steps), variables={"trail": trail}, **options)

    def test_files(self):
        settings = {"Folder": FOLDER + "in", "FileSpec": "*.CSV", "Recurse": -1, "FileNameRetrievalType": 1}
        data = xml("ForEachFileEnumeratorProperties", *(xml("FEFEProperty", **dict([own])) for own in settings.items()))
        self.goes_through("File", data, "a.csv;c.csv;", files={"in/a.csv": "", "in/b.txt": "", "in/deep/c.csv": ""})

    def test_items(self):
        rows = [xml("FEIEItem", *(xml("FEIEItemValue", Type=8, Value=own) for own in row)) for row in ["ab", "cd"]]
        self.goes_through("Item", xml("FEIEItems", *rows), "b;d;", index=1)

    def test_the_rows_of_a_query(self):
        query = sql(
            "Ask", "select 1, 'a' union select 2, 'b'", results={"0": "User::rows"}, ResultType="ResultSetType_Rowset"
        )
        data = xml("FEEADO", EnumType="EnumerateRowsInFirstTable", VarName="User::rows")
        self.goes_through("ADO", data, "a;b;", database(), variable("rows", None), query, index=1)

    def test_nodes(self):
        source = {"SourceType": "FileConnection", "SourceDocument": "a.xml", "EnumerationType": "NodeText"}
        data = xml("FEENODELIST", OuterXPathString="//n", **source)
        self.goes_through("NodeList", data, "x;y;", file("a.xml"), files={"a.xml": "<a><n>x</n><n>y</n></a>"})

    def test_the_tables_of_a_database(self):
        data = xml("FEESchemaRowset", Connection=guid("db"), Schema="{C8B52229-5CF3-11CE-ADE5-00AA0044773D}")
        self.goes_through(
            "ADONETSchemaRowset", data, "a;b;", database(), index=2, tables="create table a (n); create table b (n)"
        )


class Tasks(Case):
    def test_sql_takes_parameters_and_gives_a_row(self):
        bound = {"parameters": ["User::n", "User::text"], "results": {"1": "User::n", "0": "User::text"}}
        ask = sql("Ask", "-- twice\r\nselect 'was ' || ?, length(?)", ResultType="ResultSetType_SingleRow", **bound)
        script = sql("Script", "make.sql", SqlStmtSourceType="FileConnection")
        own = package(database(), file("make.sql"), variable("n", 7), variable("text", "it's"), *in_turn(ask, script))
        files = {"make.sql": "create table t (n)\nGO\ninsert into t values ('é')\nGO\n".encode("cp1252")}
        self.check(own, files, variables={"n": "4", "text": "was 7"}, rows={"select * from t": [("é",)]})

    def test_a_bulk_insert(self):
        ends = {"SourceConnectionName": guid("in.txt"), "DestinationConnectionName": guid("db"), "FirstRow": 2}
        data = xml("BulkInsertTaskData", DestinationTableName="[t]", FieldTerminator="7c", RowTerminator="0d0a", **ends)
        own = package(database(), file("in.txt"), task("Load", "BulkInsertTask", data))
        files, rows = {"in.txt": 'n|name\r\n1|"a\r\n'}, {"select * from t": [(1, '"a')]}
        self.check(own, files, tables="create table t (n int, name text)", rows=rows)

    def test_files_are_copied_moved_and_deleted(self):
        links = [
            file("a.txt"),
            file("b.txt"),
            file("c.txt"),
            file("old", FileUsageType=2),
            file("new", FileUsageType=3),
        ]
        steps = [
            on_files("Make", "CreateDirectory", "new"),
            on_files("Copy", None, "a.txt", "b.txt"),
            on_files("Move", "MoveFile", "b.txt", "new"),
            on_files("Rename", "RenameFile", "a.txt", "c.txt", TaskOverwriteDestFile="True"),
            on_files("Copy all", "CopyDirectory", "old", "new"),
            on_files("Delete", "DeleteDirectory", "old"),
        ]
        written = {"a.txt": None, "b.txt": None, "c.txt": "a", "new/b.txt": "a", "new/in/d": "d", "old/in/d": None}
        files = {"a.txt": "a", "c.txt": "c", "old/in/d": "d", "old/.hidden": "h"}
        self.check(package(*links, *in_turn(*steps)), files, written | {"new/.hidden": "h"})

    def test_a_package_s_result_is_forced(self):
        self.check(traced(note("a"), ForceExecutionResult=1), variables={"trail": "a;"}, status=1)
        self.check(traced(failing("a"), ForceExecutionResult=0), variables={"trail": "a;"})

    def test_a_value_in_a_command_line_stays_one_argument(self):
        data = xml("ExecuteProcessData", Executable="printf", StandardOutputVariable="User::trail")
        line = computed("Arguments", r'"%s| \"a b\" " + @[User::name]')
        own = traced(variable("name", "c; rm d"), task("Run", "ExecuteProcess", data, line))
        self.check(own, variables={"trail": "a b|c; rm d|"})

    def test_xml_is_queried_and_validated(self):
        def on_xml(name, **settings):
            ends = {"Source": guid("a.xml"), "SourceType": "FileConnection", "DestinationType": "Variable"}
            return task(name, "XMLTask", xml("XMLTaskData", SaveOperationResult="True", **ends | settings))

        schema = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="b"/></schema>'
        count = on_xml(
            "Count",
            OperationType="XPATH",
            XPathOperation="Evaluation",
            SecondOperand="count(//n)",
            Destination="User::item",
        )
        check = on_xml(
            "Check", OperationType="Validate", ValidationType="XSD", SecondOperand=schema, Destination="User::ok"
        )
        own = traced(file("a.xml"), variable("ok", True), count, check)
        self.check(own, {"a.xml": "<a><n/><n/></a>"}, variables={"item": "2", "ok": "false"})

    def test_a_table_is_profiled_and_transferred(self):
        request = (
            f'<In><Request><DataSourceID>{guid("db")}</DataSourceID><Table Schema="main" Table="t"/></Request></In>'
        )
        profile = xml("DataProfilingTaskData", xml("ProfileInput", text=request), Destination="profile.xml")
        ends = {"SourceConnection": guid("db"), "DestinationConnection": guid("far"), "TablesList": "1,3,[t],"}
        transfer = xml("TransferSqlServerObjectsTaskData", CopySchema="True", CopyData="True", **ends)
        count = sql(
            "Count",
            "select count(*) from t",
            Connection=guid("far"),
            results={"0": "User::item"},
            ResultType="ResultSetType_SingleRow",
        )
        steps = in_turn(
            task("Profile", "DataProfilingTask", profile), task("Copy", "TransferSqlServerObjectsTask", transfer), count
        )
        links = {
            name: {"use": "sqlite", "with": {"path": path}} for name, path in [("db", "main.db"), ("far", "far.db")]
        }
        own, tables = (
            traced(database(), database("far"), file("profile.xml"), *steps),
            "create table t (n int); insert into t values (1), (2)",
        )
        folder = self.check(own, variables={"item": "2"}, tables=tables, connections=links)
        self.assertEqual(json.loads(folder.read("profile.json"))["rows"], 2)

    def test_a_child_takes_parameters(self):
        child = package(
            parameter("word", ""), database(), sql("Add", "insert into t values (?)", parameters=["$Package::word"])
        )
        binding = xml(
            "ParameterAssignment",
            xml("ParameterName", text="word"),
            xml("BindedVariableOrParameterName", text="User::word"),
        )
        data = xml(
            "ExecutePackageTask",
            xml("UseProjectReference", text="True"),
            xml("PackageName", text="Child.dtsx"),
            binding,
        )
        own = traced(variable("word", "hello"), task("Call", "ExecutePackageTask", data))
        self.check(own, {"Child.dtsx": saved(child)}, **GREETED, formats=[8, 6])

    def test_a_child_in_a_file_is_configured_by_its_parent(self):
        target = r"\Package.Variables[User::mine].Properties[Value]"
        passed = named("Configuration", "from parent", ConfigurationString="User::word", ConfigurationVariable=target)
        child = package(
            passed,
            variable("mine", ""),
            database(),
            sql("Add", "insert into t values (?)", parameters=["User::mine"]),
            EnableConfig=True,
        )
        data = xml("ExecutePackageTask", xml("Connection", text=guid("Child.dtsx")))
        own = traced(file("Child.dtsx"), variable("word", "hello"), task("Call", "ExecutePackageTask", data))
        self.check(own, {"Child.dtsx": saved(child, 3)}, **GREETED)

    def test_mail_and_ftp_tasks_are_valid(self):
        mail = xml(
            "SendMailTaskData",
            SMTPServer=guid("mail"),
            From="a@x.test",
            To="b@x.test; c@x.test",
            Subject="Done",
            MessageSource="Hi",
        )
        ftp = xml(
            "FtpData",
            ConnectionName=guid("ftp"),
            TaskOperationType="Receive",
            TaskLocalPath=guid("in"),
            TaskRemotePath="/out/*.csv",
        )
        links = [
            connection("mail", "SMTP", "SmtpServer=mail.test;EnableSsl=False;"),
            connection("ftp", "FTP", "ftp.test:2121"),
            file("in"),
        ]
        own = package(*links, task("Mail", "SendMailTask", mail), task("Fetch", "FtpTask", ftp))
        for folder, arguments in self.routes(own):
            folder.penstock("validate", "--offline", *arguments)
        for part in ["host: mail.test", "port: 2121", "from: 'ftp://out/*.csv'", "use: send-mail"]:
            self.assertIn(part, folder.read("out/p.yaml"))
