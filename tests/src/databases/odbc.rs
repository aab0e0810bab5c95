//! What is particular to the `odbc` connection. The conformance suite has the rest.

use std::process::Command;

use super::servers::Db;
use crate::folder::{Folder, Ran, feed, package};

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

/// A folder with a package of one task. `with` holds the properties of the connection `db`.
fn folder_for(with: &str, task: &str) -> Folder {
    let (folder, variables) =
        (Folder::new(), "{number: {type: int32, value: 5}, other: {type: int32}, text: {type: string}}");
    let rest = format!("connections: {{db: {{use: odbc, with: {{{with}}}}}}}\nvariables: {variables}\n");
    folder.write("package.yaml", package(task) + &rest);
    folder
}

fn address(db: &Db) -> String {
    format!("connection_string: {}", quoted(&db.url()))
}

fn run(folder: &Folder) -> Ran {
    folder.penstock(&["run", "package.yaml", "--report", "report.json"])
}

fn variable(folder: &Folder, name: &str) -> String {
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    report["variables"][name].as_str().unwrap_or("NULL").into()
}

fn execute(sql: &str, more: &str) -> String {
    format!("use: execute-sql\nwith: {{connection: db, sql: {}, {more}}}", quoted(sql))
}

/// Writes a query's rows to `rows`, and the codes of those that fail to `errors`.
fn export(sql: &str) -> String {
    format!(
        "flow:
  read: {{use: sql-source, with: {{connection: db, sql: {}}}, on_error: redirect, on_truncation: redirect}}
  save: {{use: flat-file-destination, from: read, with: {{path: rows, header: false}}}}
  bad: {{use: flat-file-destination, from: read.error, with: {{path: errors, header: false, columns: [error_column]}}}}",
        quoted(sql)
    )
}

const COPY: &str = "flow:
  read: {use: sql-source, with: {connection: db, table: source}}
  save: {use: sql-destination, from: read, with: {connection: db, table: target}}";

const DIFFERENCES: &str =
    "select count(*) from (select s::text from source s except all select t::text from target t) d";

#[test]
fn the_command_is_not_linked_to_a_driver_manager() {
    let linked = Ran::from(Command::new("ldd").arg(env!("CARGO_BIN_EXE_penstock")).output().unwrap()).expect(0, &[]);
    assert!(linked.stdout.contains("libc.so") && !linked.stdout.contains("odbc"), "{}", linked.stdout);
}

#[test]
fn a_missing_driver_manager_says_what_to_install() {
    let folder = folder_for("connection_string: DSN=sales", &execute("select 1", ""));
    let without = |arguments: &[&str]| {
        feed(folder.command(arguments).env("PENSTOCK_ODBC_LIBRARY", folder.path("none.so")), Vec::new())
    };
    without(&["validate", "--offline", "package.yaml"]).expect(0, &[]);
    without(&["run", "package.yaml"]).expect(1, &["odbc.library", "none.so", "install unixODBC"]);
}

#[test]
fn a_missing_driver_lists_those_that_there_are() {
    for text in ["Driver={No Such Driver}", "DSN=nowhere"] {
        let folder = folder_for(&format!("connection_string: '{text}'"), &execute("select 1", ""));
        folder
            .write("odbcinst.ini", "[First]\nDriver=a.so\n[Second One]\nDriver=b.so\n")
            .write("odbc.ini", "[sales]\nDriver=First\n");
        let mut command = folder.command(&["run", "package.yaml"]);
        command.env("ODBCSYSINI", folder.path("")).env("ODBCINI", folder.path("none.ini"));
        feed(&mut command, Vec::new()).expect(1, &["odbc.driver", "`First`, `Second One`", "data sources `sales`"]);
    }
}

#[test]
fn wrong_settings_are_found_without_connecting() {
    for (with, message) in [
        ("connection_string: 'Provider=SQLOLEDB;Data Source=x'", "OLE DB"),
        ("connection_string: 'DSN=a;PWD={open'", "setting 2"),
        ("connection_string: 'DSN=a;pwd=first', password: second", "give it once"),
        ("connection_string: 'DSN=a;Trusted_Connection=yes', access_token: eyJ0", "an access token cannot go with"),
        ("connection_string: DSN=a, dialect: mssql", "not one of the choices"),
    ] {
        folder_for(with, &execute("select 1", ""))
            .penstock(&["validate", "--offline", "package.yaml"])
            .expect(5, &[message]);
    }
}

#[test]
fn a_password_adds_no_setting_and_reaches_no_error() {
    let db = Db::odbc();
    let text = quoted(&db.url().replace(";Uid=penstock", ""));
    let with = format!("connection_string: {text}, user: penstock, password: 'a}};Database=other;x={{'");
    run(&folder_for(&with, &execute("select 1", ""))).expect(0, &[]);

    let with = format!("connection_string: {}", quoted(&(db.url() + ";PWD=hunter2")));
    let ran = run(&folder_for(&with, &execute("select ('hunter' || 2)::int", ""))).expect(1, &["***", "22P02"]);
    assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
}

#[test]
fn a_data_source_gets_the_settings_that_keep_values_exact() {
    let db = Db::odbc();
    let folder = folder_for(
        "connection_string: DSN=sales",
        &export("select true, 0.1234567::numeric as n, repeat('é', 300)::varchar as v"),
    );
    folder.write(
        "odbc.ini",
        format!(
            "[sales]\n{}\n",
            db.url().replace("Server=", "Servername=").replace("Uid", "Username").replace(';', "\n")
        ),
    );
    feed(folder.command(&["run", "package.yaml"]).env("ODBCINI", folder.path("odbc.ini")), Vec::new()).expect(0, &[]);
    assert_eq!(folder.read("rows"), format!("true,0.1234567000,{}\n", "é".repeat(300)));
}

#[test]
fn values_that_the_driver_would_rewrite_are_errors_of_their_rows() {
    let db = Db::odbc();
    db.run(
        "create table t (id int, d date, at timestamp, zoned timestamptz, t time, n numeric);
         insert into t values (1, '0001-01-01', '9999-12-31 23:59:59.999999', '2024-02-29 01:00+01', '00:00:00.000001', 1.5);
         insert into t (id, d) values (2, 'infinity'), (3, '0044-03-15 BC'), (4, '12345-01-01');
         insert into t (id, at) values (5, 'infinity');
         insert into t (id, t) values (6, '24:00');
         insert into t (id, n) values (7, 'NaN'), (8, 1e-11), (9, 1e200)",
    );
    for sql in ["select * from t order by id", "update t set id = id returning *"] {
        let folder = folder_for(&address(&db), &export(sql));
        run(&folder).expect(0, &[]);
        let exact = "1,0001-01-01,9999-12-31 23:59:59.999999,2024-02-29 00:00:00+00:00,00:00:00.000001,1.5000000000\n";
        assert_eq!((&*folder.read("rows"), &*folder.read("errors")), (exact, "d\nd\nd\nat\nt\nn\nn\nn\n"));
    }
}

#[test]
fn long_values_among_many_short_ones_are_not_cut() {
    let db = Db::odbc();
    db.run(
        "create table source (a int, b text, c varchar(3), d bytea, e float8); create table target (like source);
         insert into source select g, repeat('😀', n) || 'é''\\\n', '😀😀😀', decode(repeat('00ff', n), 'hex'), 'NaN'
         from generate_series(1, 3000) g, lateral (select case g when 7 then 400000 when 8 then 8191 when 9 then 8192 else g % 3 end) l (n)",
    );
    run(&folder_for(&address(&db), COPY)).expect(0, &[]);
    assert_eq!((db.rows(DIFFERENCES), db.rows("select count(*) from target")), (vec!["0".into()], vec!["3000".into()]));
}

/// With no dialect's help, values are bound by their ODBC types and tables found by ODBC's catalog.
#[test]
fn the_standard_dialect_copies_each_type() {
    let db = Db::odbc();
    db.run(
        "create table source (a bool, b int2, c int8 primary key, d float4, e float8, f numeric(38,10), g date,
           h timestamp, i uuid, j varchar(5), k bytea, l time);
         create table target (like source including all);
         insert into source values
           (true, -32768, 9223372036854775807, 0.1, 1e-300, 1234567890123456789012345678.0123456789, '9999-12-31',
            '2024-02-29 13:05:00.000001', gen_random_uuid(), '😀', '\\x00', '23:59:59.999999'),
           (false, 0, -9223372036854775808, null, null, -0.5, null, null, null, '', '', null)",
    );
    run(&folder_for(&format!("{}, dialect: standard", address(&db)), COPY)).expect(0, &[]);
    assert_eq!(db.rows(DIFFERENCES), ["0"]);
}

#[test]
fn a_result_is_read_as_it_is_needed() {
    let db = Db::odbc();
    db.run("create sequence made");
    let flow = "flow:
  read: {use: sql-source, with: {connection: db, sql: \"select nextval('made') as n, generate_series(1, 50000000) as g\"}}
  fail: {use: derived-column, from: read, with: {columns: {x: '1 / (g - 5)'}}}
  save: {use: flat-file-destination, from: fail, with: {path: rows}}";
    run(&folder_for(&address(&db), flow)).expect(1, &["zero"]);
    assert_eq!(db.rows("select last_value < 5000000 from made"), ["t"]);
}

#[test]
fn an_error_late_in_a_result_that_nobody_reads_fails_the_task() {
    let db = Db::odbc();
    let task = execute("select 1 / (5000 - g) from generate_series(1, 5000) g", "into: [number], effect: writes");
    run(&folder_for(&address(&db), &task)).expect(1, &["division by zero"]);
}

#[test]
fn the_guilty_rows_of_an_array_are_found() {
    let db = Db::odbc();
    db.run(
        "create table source as select generate_series(1, 5000) as a; create table target (a int check (a <> 2049));
         create function f() returns trigger language plpgsql as $$ begin raise 'not %', new.a; end $$;
         create trigger t before insert on target for each row when (new.a in (1, 5000)) execute function f()",
    );
    let bad = "bad: {use: flat-file-destination, from: save.error, with: {path: errors, columns: [a, error_reason]}}";
    let folder =
        folder_for(&address(&db), &format!("{}, on_error: redirect}}\n  {bad}", COPY.strip_suffix('}').unwrap()));
    run(&folder).expect(0, &[]);
    let errors = folder.read("errors");
    let rows: Vec<_> = errors.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(rows, ["1", "2049", "5000"], "{errors}");
    assert!(errors.contains("not 5000") && errors.contains("target_a_check"), "{errors}");
    assert_eq!(db.rows("select count(*), count(distinct a) from target"), ["4997|4997"]);
}

#[test]
fn a_number_that_a_wide_column_would_round_is_refused() {
    let db = Db::odbc();
    db.run("create table source as select 1.005::numeric(4,3) as a; create table target (a numeric(50,2))");
    run(&folder_for(&address(&db), COPY)).expect(1, &["a scale of 2", "1.005"]);
    assert!(db.rows("select * from target").is_empty());
}

#[test]
fn outputs_arrive_however_the_call_is_written() {
    let db = Db::odbc();
    db.run(
        "create function next(a int) returns int language sql as 'select a + 1';
         create function greet(a int, out b text) language sql as $$ select '😀' || a $$;
         create procedure twice(inout a int) language plpgsql as $$ begin raise notice 'got %', a; a := a * 2; end $$",
    );
    let returned = "[{variable: other, direction: return_value}, number]";
    for (sql, parameters, name, value, logged) in [
        ("{? = call next(?)}", returned, "other", "6", ""),
        ("EXEC ? = next ?", returned, "other", "6", ""),
        ("exec greet ?, ? OUTPUT", "[number, {variable: text, direction: output}]", "text", "😀5", ""),
        ("call twice(?)", "[{variable: number, direction: input_output}]", "number", "10", "got 5"),
    ] {
        let folder = folder_for(&address(&db), &execute(sql, &format!("parameters: {parameters}")));
        run(&folder).expect(0, &[logged]);
        assert_eq!(variable(&folder, name), value, "{sql}");
    }
}

#[test]
fn a_task_that_runs_out_of_time_cancels_its_statement() {
    let db = Db::odbc();
    db.run("create table t (a int)");
    let sleep = execute("insert into t values (1); select pg_sleep(600)", "");
    run(&folder_for(&address(&db), &format!("timeout: 2s\n{sleep}"))).expect(1, &[]);
    let sleepers =
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    assert_eq!((db.rows(sleepers), db.rows("select * from t")), (vec!["0".into()], vec![]));
}

#[test]
fn a_lost_session_is_a_connection_error() {
    let db = Db::odbc();
    db.run("create table t (a int)");
    let task = execute("insert into t values (1); select pg_terminate_backend(pg_backend_pid())", "");
    run(&folder_for(&address(&db), &task)).expect(1, &["sql.connection"]);
    assert!(db.rows("select * from t").is_empty());
}

#[test]
fn a_transaction_that_a_statement_ended_is_not_carried_on() {
    let db = Db::odbc();
    db.run("create table t (a int)");
    let task = execute("insert into t values (1); rollback; insert into t values (2)", "effect: writes");
    run(&folder_for(&address(&db), &task)).expect(1, &["transaction"]);
    assert!(db.rows("select * from t").is_empty());
}
