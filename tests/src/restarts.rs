//! What a restart must not lose or repeat, around commits, secrets and files that others append to.

use serde_json::Value;

use crate::databases::servers::Db;
use crate::folder::{Folder, Ran};

fn prepare(db: &Db, package: &str) -> Folder {
    db.run("create table t (id int)");
    let folder = Folder::new();
    folder.write("package.yaml", format!("penstock: 1\nconnections: {{db: {}}}\n{package}", db.connection()));
    folder
}

fn once(folder: &Folder, more: &[&str]) -> Ran {
    folder.penstock(&[&["run", "package.yaml", "--once=done", "--report=report.json"], more].concat())
}

fn report(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("report.json")).unwrap()
}

const READ: &str = "{use: flat-file-source, on_error: redirect, with: {path: in.csv, columns: {id: int32}}}";
const SAVE: &str = "{use: sql-destination, from: read, with: {connection: db, table: t}}";
/// Fails unless the file `gate` is there.
const GATE: &str = "use: execute-process, with: {program: test, arguments: [-e, gate]}";

#[test]
fn the_same_command_repeats_nothing() {
    let db = Db::sqlite();
    let folder =
        prepare(&db, "tasks: {add: {use: execute-sql, with: {connection: db, sql: 'insert into t values (1)'}}}");
    for (file, rows) in [("done/monday", "1"), ("done/monday", "1"), ("done/tuesday", "2")] {
        folder.penstock(&["run", "package.yaml", "--once", file]).expect(0, &[]);
        assert_eq!(db.rows("select count(*) from t"), [rows]);
    }
    folder.write("package.yaml", folder.read("package.yaml").replace("(1)", "(2)"));
    folder.penstock(&["run", "package.yaml", "--once=done/monday"]).expect(1, &["has changed", "name another file"]);
}

#[test]
fn a_secret_that_committed_work_set_is_missed_and_not_taken_for_empty() {
    let package = format!(
        "parameters: {{word: {{type: string, sensitive: true, default: sesame}}}}
variables: {{batch: {{type: int32}}}}
tasks:
  open: {{use: execute-sql, with: {{connection: db, sql: 'insert into t values (length(?)) returning id', parameters: [word], into: [batch]}}}}
  gate: {{after: [open], {GATE}}}
  use: {{after: [gate], use: execute-sql, with: {{connection: db, sql: 'insert into t values (?)', parameters: [batch]}}}}"
    );
    let db = Db::sqlite();
    let folder = prepare(&db, &package);
    once(&folder, &[]).expect(1, &[]);
    once(folder.write("gate", ""), &[]).expect(1, &["has no value", "checkpoint.resume=force"]);
    once(&folder, &["--set=variables.batch=6", "--set=checkpoint.resume=force"]).expect(0, &[]);
    assert_eq!(db.rows("select id from t"), ["6", "6"]);
}

#[test]
fn a_parameter_that_happens_to_hold_a_password_is_compared() {
    let package = "parameters: {password: {type: string, sensitive: true, default: etl}, file: {type: string}}
tasks: {add: {use: execute-sql, with: {connection: db, sql: 'insert into t values (1)'}}}";
    let db = Db::sqlite();
    let folder = prepare(&db, package);
    once(&folder, &["--param=file=etl/a.csv"]).expect(0, &[]);
    once(&folder, &["--param=file=etl/b.csv"]).expect(1, &["`file` was \"***/a.csv\""]);
    once(&folder, &["--param=file=new/a.csv", "--param=password=new"]).expect(0, &["finished by an earlier run"]);
    assert!(!folder.read("done").contains("etl"));
}

#[test]
fn a_secret_that_is_learnt_on_the_way_changes_no_task() {
    let package = format!(
        "variables: {{token: {{type: string, sensitive: true}}}}
tasks:
  learn: {{use: expression, with: {{set: '@token = \"ses\" + \"ame\"'}}}}
  echo: {{use: execute-process, with: {{program: 'true', arguments: [sesame]}}}}
  gate: {{after: [learn, echo], {GATE}}}
max_parallel: 1"
    );
    let db = Db::sqlite();
    let folder = prepare(&db, &package);
    once(&folder, &[]).expect(1, &[]);
    once(folder.write("gate", ""), &[]).expect(0, &["echo: finished by an earlier run"]);
}

#[test]
fn a_load_goes_on_under_once_when_its_file_has_been_corrected() {
    let (read, save) =
        (READ.replace("on_error: redirect, ", ""), SAVE.replace("table: t", "table: t, commit_every: 2"));
    let db = Db::sqlite();
    let folder = prepare(&db, &format!("tasks: {{load: {{max_rows: 1, flow: {{read: {read}, save: {save}}}}}}}"));
    once(folder.write("in.csv", "id\n1\n2\nx\n4\n"), &[]).expect(1, &["its first 2 rows are committed"]);
    once(folder.write("in.csv", "id\n1\n2\n30\n4\n"), &[]).expect(1, &["checkpoint.resume=force"]);
    once(&folder, &["--set=checkpoint.resume=force"]).expect(0, &[]);
    assert_eq!(db.rows("select id from t order by 1"), ["1", "2", "4", "30"]);
}

/// The script stands for another run. It makes the second file while the flow runs, which then fails after its commit.
#[test]
fn rejects_are_appended_once_although_others_append_too() {
    let rejects = |path| {
        format!(
            "{{use: flat-file-destination, from: read.error, with: {{path: {path}, if_exists: append, columns: [error_line]}}}}"
        )
    };
    let package = format!(
        "tasks:
  load:
    flow:
      read: {READ}
      save: {SAVE}
      first: {}
      second: {}
      other:
        use: script-destination
        from: read
        with: {{files: {{ours: other, theirs: second.csv}}, script: 'function processRow() {{ files.ours.moveTo(files.theirs) }}'}}",
        rejects("first.csv"),
        rejects("second.csv")
    )
    .replace("files.ours.moveTo", "if (files.ours.info()) files.ours.moveTo");
    let db = Db::sqlite();
    let folder = prepare(&db, &package);
    folder.write("in.csv", "id\n1\nx\n").write("other", "error_line\n70\n");
    once(&folder, &[]).expect(1, &["created it meanwhile", "its rows are committed"]);
    folder.write("first.csv", folder.read("first.csv") + "80\n");
    once(&folder, &[]).expect(0, &["what is left is to write its files"]);
    assert_eq!([folder.read("first.csv"), folder.read("second.csv")], ["error_line\n3\n80\n", "error_line\n70\n3\n"]);
    assert_eq!(db.rows("select id from t"), ["1"]);
    assert_eq!(report(&folder)["tasks"]["load"]["nodes"][0]["rows"], 2);
}

#[test]
fn the_report_has_the_rows_that_earlier_runs_moved() {
    let load = format!(
        "load: {{flow: {{read: {READ}, save: {SAVE}, bad: {{use: row-count, from: read.error, with: {{variable: n}}}}}}}}"
    );
    let package = format!(
        "variables: {{n: {{type: int64}}}}
tasks:
  each: {{foreach: {{use: range, with: {{to: 3}}, into: [n]}}, tasks: {{{load}}}}}
  whole: {{after: [each], transaction: required, tasks: {{{load}}}}}
  child: {{after: [whole], use: execute-package, with: {{path: child.yaml}}}}
  gate: {{after: [child], {GATE}}}"
    );
    let db = Db::sqlite();
    let folder = prepare(&db, &package);
    let own = format!("variables: {{n: {{type: int64}}}}\ncheckpoint: {{path: own}}\ntasks: {{{load}}}");
    folder.write("child.yaml", format!("penstock: 1\nconnections: {{db: {}}}\n{own}", db.connection()));
    folder.write("in.csv", "id\n1\nprivate\n");
    for (exit, runs) in [(1, 3), (0, 0), (0, 0)] {
        once(&folder, &[]).expect(exit, &[]);
        let tasks = &report(&folder)["tasks"];
        let counts = |path: &str| ["rows", "rejected"].map(|key| tasks[path]["nodes"][0][key].as_u64().unwrap());
        assert_eq!(["each/load", "whole/load", "child/load"].map(counts), [[6, 3], [2, 1], [2, 1]]);
        assert_eq!((&tasks["each/load"]["runs"], &tasks["each/load"]["resumed"]), (&runs.into(), &(3 - runs).into()));
        folder.write("gate", "");
    }
    assert!(!folder.read("done").contains("private"));
}

#[test]
fn a_retry_that_repeats_committed_work_says_so() {
    let package = format!(
        "tasks:
  both:
    retry: {{times: 1, delay: 1ms}}
    tasks:
      add: {{use: execute-sql, with: {{connection: db, sql: 'insert into t values (1)'}}}}
      gate: {{after: [add], {GATE}}}"
    );
    let db = Db::sqlite();
    let folder = prepare(&db, &package);
    folder.penstock(&["run", "package.yaml"]).expect(1, &["task.repeated", "transaction: required"]);
    let whole =
        folder.penstock(&["run", "package.yaml", "--set=tasks.both.transaction=required"]).expect(1, &["retry 1"]);
    assert!(!whole.stderr.contains("task.repeated"));
}

#[test]
fn no_output_is_written_over_the_package_or_another() {
    let db = Db::sqlite();
    let folder = prepare(&db, "tasks: {}");
    let package = folder.read("package.yaml");
    folder.penstock(&["run", "package.yaml", "--report=./package.yaml"]).expect(2, &["the package and --report"]);
    folder.penstock(&["run", "package.yaml", "--report=done", "--once=done"]).expect(2, &["--report and --once"]);
    assert_eq!(folder.read("package.yaml"), package);
}
