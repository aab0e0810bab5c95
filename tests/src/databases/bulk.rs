//! `bulk-insert`, `sql-log` and configuration from a table, on each database.

use super::servers::Db;
use crate::folder::{Folder, Ran};

fn run(folder: &Folder, db: &Db, package: &str, arguments: &[&str]) -> Ran {
    let tasks = if package.contains("tasks:") { "" } else { "tasks: {}\n" };
    folder.write("package.yaml", format!("penstock: 1\n{tasks}connections:\n  db: {}\n{package}", db.connection()));
    folder.penstock(&[&["run", "package.yaml"], arguments].concat())
}

fn bulk_insert(properties: &str) -> String {
    format!("tasks:\n  load: {{use: bulk-insert, with: {{connection: db, table: sales, {properties}}}}}\n")
}

/// Several buffers of rows, in which each id is on the line after it.
fn sales(id_of: impl Fn(u32) -> String) -> String {
    (1..=40_000).fold("id,note\n".into(), |text, row| text + &format!("{},note {row}\n", id_of(row)))
}

#[test]
fn bulk_insert_takes_types_from_the_table() {
    Db::each(|db| {
        let text = if db.dialect() == "sqlserver" { "nvarchar(9)" } else { "varchar(9)" };
        db.run(&format!("create table sales (id int, total decimal(15,2), day date, note {text})"));
        let folder = Folder::new();
        folder.write(
            "in.csv",
            "Note,ID,total,day\n\"é,😀\",1,1234567890123.45,9999-12-31\n\"\",2,,\n,3,-0.01,0001-01-01\n",
        );
        run(&folder, db, &bulk_insert("file: in.csv"), &[]).expect(0, &["loaded 3 rows"]);
        let rows = ["1|1234567890123.45|9999-12-31|é,😀", "2|NULL|NULL|", "3|-0.01|0001-01-01|NULL"];
        assert_eq!(db.rows("select * from sales order by id"), rows);
    });
}

#[test]
fn a_late_refusal_names_its_line_and_undoes_the_truncation_too() {
    Db::each(|db| {
        db.run("create table sales (id int primary key, note varchar(20)); insert into sales values (0, 'old')");
        let folder = Folder::new();
        folder.write("in.csv", sales(|row| if row == 39_000 { 7 } else { row }.to_string()));
        run(&folder, db, &bulk_insert("file: in.csv, truncate: true"), &[])
            .expect(1, &["sql.refused", "in.csv, line 39001"]);
        assert_eq!(db.rows("select * from sales"), ["0|old"]);
    });
}

#[test]
fn every_row_in_range_is_loaded_or_rejected_once() {
    Db::each(|db| {
        db.run("create table sales (id int primary key, note varchar(20))");
        let folder = Folder::new();
        let id_of = |row: u32| match row % 10_000 {
            0 => "none".into(),
            5000 => (row - 1).to_string(),
            _ => row.to_string(),
        };
        folder.write("in.csv", sales(id_of));
        let properties = "file: in.csv, first_row: 5001, last_row: 39999, max_rejects: 6, rejects: bad.csv";
        run(&folder, db, &bulk_insert(properties), &[]).expect(0, &["6 bad rows were left out"]);
        assert_eq!(db.rows("select count(*), min(id), max(id) from sales"), ["34993|5001|39999"]);
        let rejects = folder.read("bad.csv");
        let rejects: Vec<_> = rejects.lines().filter(|line| line.starts_with("in.csv")).collect();
        assert_eq!(rejects.len(), 6);
        for (reject, row) in rejects.iter().zip((10_000..).step_by(5000)) {
            assert!(reject.starts_with(&format!("in.csv,{},\"{},note {row}\",", row + 1, id_of(row))), "{reject}");
        }
    });
}

#[test]
fn a_table_that_another_refers_to_can_be_emptied() {
    Db::each(|db| {
        db.run("create table sales (id int primary key); create table lines (sale int references sales (id))");
        db.run("insert into sales values (1)");
        let folder = Folder::new();
        folder.write("in.csv", "id\n2\n");
        run(&folder, db, &bulk_insert("file: in.csv, truncate: true"), &[]).expect(0, &[]);
        assert_eq!(db.rows("select * from sales"), ["2"]);
    });
}

const LOG: &str = "logs: [{use: sql-log, with: {connection: db}}]\n";

#[test]
fn the_log_makes_its_table_and_outlives_a_rollback() {
    Db::each(|db| {
        db.run("create table sales (id int)");
        let folder = Folder::new();
        folder.write("in.csv", "id\n1\nx\n");
        let package = format!("name: daily\ntransaction: required\n{LOG}{}", bulk_insert("file: in.csv"));
        for _ in 0..2 {
            assert!(!run(&folder, db, &package, &[]).expect(1, &[]).stderr.contains("warning"));
        }
        assert_eq!(db.rows("select count(*) from sales"), ["0"]);
        let chosen = "event in ('PackageStart', 'OnError', 'PackageEnd')";
        let each = ["PackageStart|daily|0", "OnError|daily/load|1", "PackageEnd|daily|1"];
        let rows = db.rows(&format!("select event, source, datacode from sysssislog where {chosen} order by id"));
        assert_eq!(rows, [each, each].concat());
        assert_eq!(db.rows("select count(distinct executionid), count(distinct sourceid) from sysssislog"), ["2|2"]);
    });
}

#[test]
fn the_log_fits_the_table_that_ssis_makes() {
    Db::each(|db| {
        let (id, text, guid, time, bytes) = match db.dialect() {
            "sqlserver" => ("int identity primary key", "nvarchar", "uniqueidentifier", "datetime", "image"),
            "sqlite" => ("integer primary key", "nvarchar", "uniqueidentifier", "datetime", "image"),
            _ => ("serial primary key", "varchar", "uuid", "timestamp(3)", "bytea"),
        };
        db.run(&format!(
            "create table sysssislog (id {id}, event {text}(128) not null, computer {text}(128) not null,
               operator {text}(128) not null, source {text}(1024) not null, sourceid {guid} not null,
               executionid {guid} not null, starttime {time} not null, endtime {time} not null,
               datacode int not null, databytes {bytes}, message {text}(2048) not null)"
        ));
        let (folder, long) = (Folder::new(), "x".repeat(3000));
        let package = format!(
            "logs: [{{use: sql-log, with: {{connection: db}}, events: [PackageStart, OnError], fields: [message]}}]\n\
             tasks: {{fail: {{use: file-system, with: {{operation: copy, from: {long}, to: b}}}}}}\n"
        );
        run(&folder, db, &package, &[]).expect(1, &[]);
        assert_eq!(db.rows("select event, computer from sysssislog order by id"), ["PackageStart|", "OnError|"]);
        let message = db.rows("select message from sysssislog where event = 'OnError'").remove(0);
        assert!(message.ends_with("xx…") && message.chars().count() == 2048, "{message}");
    });
}

#[test]
fn a_table_that_cannot_hold_a_log_is_a_warning() {
    let db = Db::sqlite();
    db.run("create table sysssislog (id int)");
    run(&Folder::new(), &db, LOG, &[]).expect(0, &["could not be written", "has no column `event`"]);
}

#[test]
fn the_log_goes_on_past_entries_that_its_table_refuses() {
    let db = Db::sqlite();
    run(&Folder::new(), &db, LOG, &[]).expect(0, &[]);
    db.run("delete from sysssislog; create unique index once on sysssislog (source)");
    run(&Folder::new(), &db, LOG, &[]).expect(0, &["refused an entry", "refused 3 entries in all"]);
    assert_eq!(db.rows("select event from sysssislog"), ["PackageStart"]);
}

/// A transaction that holds SQLite's one write lock while this many tasks run and are logged.
fn log_under_a_lock(tasks: u32, arguments: &[&str]) {
    let db = Db::sqlite();
    db.run("create table sales (id int)");
    let package = format!(
        "{LOG}variables: {{n: {{type: int32, value: 0}}}}
tasks:
  all:
    transaction: required
    for: {{while: '@n < {tasks}', step: '@n = @n + 1'}}
    tasks:
      add: {{use: execute-sql, with: {{connection: db, sql: insert into sales values (1)}}}}
"
    );
    let ran = run(&Folder::new(), &db, &package, arguments).expect(0, &[]);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!(db.rows("select count(*) from sales"), [tasks.to_string()]);
    assert_eq!(db.rows("select count(*) from sysssislog where source like '%/add'"), [(2 * tasks).to_string()]);
}

#[test]
fn the_log_waits_for_the_lock_of_sqlite_without_holding_up_the_run() {
    log_under_a_lock(2500, &[]);
}

#[test]
fn the_log_keeps_entries_when_its_wait_for_the_lock_runs_out() {
    log_under_a_lock(200, &["--set", "connections.db.with.lock_timeout=20ms"]);
}

#[test]
fn the_table_of_ssis_configures_a_package() {
    Db::each(|db| {
        db.run(
            r#"create table "SSIS Configurations" (ConfigurationFilter varchar(255) not null,
                 ConfiguredValue varchar(255), PackagePath varchar(255) not null);
               insert into "SSIS Configurations" values ('prod', '7', 'variables.batch'), ('test', '1', 'variables.batch'),
                 ('prod', 'opensesame', 'parameters.key')"#,
        );
        let package = r#"parameters: {stage: {type: string, default: test}, key: {type: string, sensitive: true}}
variables: {batch: {type: int32}, copy: {type: string, expression: "@[$Package::key]"}}
configurations:
  - use: sql-rows
    with:
      connection: db
      sql: select PackagePath, ConfiguredValue from "SSIS Configurations" where ConfigurationFilter = ?
      parameters: [$Package::stage]
"#;
        let folder = Folder::new();
        run(&folder, db, package, &["--param", "stage=prod", "--report", "report.json"]).expect(0, &[]);
        let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
        assert_eq!(report["variables"], serde_json::json!({"batch": "7", "copy": "***"}));
    });
}

#[test]
fn the_command_line_chooses_the_database_of_a_configuration() {
    let (written, given, folder) = (Db::sqlite(), Db::sqlite(), Folder::new());
    given.run("create table settings as select 'variables.batch' as path, 7 as value");
    let package = "variables: {batch: {type: int32}}
configurations: [{use: sql-rows, with: {connection: db, table: settings}}]\n";
    run(&folder, &written, package, &[]).expect(5, &["settings"]);
    let set = format!("connections.db.with.path={}", given.url());
    let shown = folder.penstock(&["config", "package.yaml", "--set", &set]).expect(0, &[]).stdout;
    assert!(shown.contains("7      row 1 of sql-rows"), "{shown}");
}

#[test]
fn a_load_resumes_only_while_its_files_are_the_same() {
    for (source, extension) in [("flat-file-source", "csv"), ("raw-file-source", "arrow")] {
        let (db, folder) = (Db::sqlite(), Folder::new());
        db.run("create table sales (id int primary key); insert into sales values (3)");
        let flow = "flow:
  read: {use: flat-file-source, with: {path: a.csv, columns: {id: int32}}}
  write: {use: raw-file-destination, from: read, with: {path: a.arrow}}";
        folder.write("a.csv", "id\n1\n2\n3\n4\n").write("raw.yaml", crate::folder::package(flow));
        folder.penstock(&["run", "raw.yaml"]).expect(0, &[]);
        let package = format!(
            "checkpoint: {{path: checkpoint}}
variables: {{rows: {{type: int64}}}}
tasks:
  load:
    flow:
      read: {{use: {source}, with: {{path: '*.{extension}', columns: {{id: int32}}}}}}
      all: {{use: union-all, from: [read]}}
      count: {{use: row-count, from: all, with: {{variable: rows}}}}
      save: {{use: sql-destination, from: count, with: {{connection: db, table: sales, commit_every: 2}}}}
"
        );
        let load = || run(&folder, &db, &package, &["--report", "report.json"]);
        load().expect(1, &["sql.refused"]);
        db.run("delete from sales where id = 3");

        let (first, second) = (folder.path(&format!("a.{extension}")), folder.path(&format!("b.{extension}")));
        std::fs::copy(&first, &second).unwrap();
        load().expect(1, &["checkpoint.source_changed"]);
        std::fs::remove_file(second).unwrap();
        let file = std::fs::File::open(first).unwrap();
        let written = file.metadata().unwrap().modified().unwrap();
        file.set_modified(written + std::time::Duration::from_secs(1)).unwrap();
        load().expect(1, &["checkpoint.source_changed"]);

        file.set_modified(written).unwrap();
        load().expect(0, &[]);
        assert_eq!(db.rows("select id from sales order by id"), ["1", "2", "3", "4"]);
        let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
        assert_eq!(report["variables"]["rows"], "4");
    }
}
