//! What is committed, and when: tasks, containers, child packages and handlers.

use super::servers::Db;
use crate::folder::{Folder, Ran};

const NOTHING: [&str; 0] = [];

/// A package with the connection `db`. `INSERT n` stands for a task that adds `n` to the table `t`, and `FAIL` for one
/// that fails.
fn package(db: &Db, body: &str) -> String {
    let sql = |text: &str| format!("use: execute-sql, with: {{connection: db, sql: '{text}'}}");
    let body = (1..10).fold(body.to_owned(), |body, n| {
        body.replace(&format!("INSERT {n}"), &sql(&format!("insert into t values ({n})")))
    });
    format!(
        "penstock: 1\nconnections:\n  db: {}\n{}",
        db.connection(),
        body.replace("FAIL", &sql("delete from nowhere"))
    )
}

fn run(db: &Db, body: &str) -> Ran {
    run_in(&Folder::new(), db, body)
}

fn run_in(folder: &Folder, db: &Db, body: &str) -> Ran {
    folder.write("package.yaml", package(db, body)).penstock(&["run", "package.yaml"])
}

fn each(mut test: impl FnMut(&Db)) {
    Db::each(|db| {
        db.run("create table t (n int)");
        test(db);
    });
}

/// Empties the table too.
fn taken(db: &Db) -> Vec<String> {
    let rows = db.rows("select n from t order by n");
    db.run("delete from t");
    rows
}

#[test]
fn a_container_commits_all_or_nothing() {
    each(|db| {
        let body = "
tasks:
  before: {INSERT 1}
  all:
    after: [before]
    transaction: required
    tasks:
      a: {INSERT 2}
      beside: {INSERT 3}
      inner: {transaction: required, tasks: {b: {INSERT 4}}}
      last: {after: [a, beside, inner], LAST}";
        run(db, &body.replace("LAST", "FAIL")).expect(1, &["the transaction is rolled back"]);
        assert_eq!(taken(db), ["1"]);
        run(db, &body.replace("LAST", "INSERT 5")).expect(0, &[]);
        assert_eq!(taken(db), ["1", "2", "3", "4", "5"]);
    });
}

#[test]
fn a_failure_that_is_handled_undoes_its_own_task_alone() {
    each(|db| {
        let body = "
transaction: required
tasks:
  a: {INSERT 1}
  b: {after: [a], use: execute-sql, with: {connection: db, sql: 'insert into t values (2); delete from nowhere'}}
  c: {after: [{task: b, result: failure, handles_failure: true}], INSERT 3}";
        run(db, body).expect(0, &[]);
        assert_eq!(taken(db), ["1", "3"]);
    });
}

#[test]
fn a_retried_container_within_a_transaction_starts_clean() {
    each(|db| {
        let body = "
transaction: required
variables: {tries: {type: int32, value: 0}}
tasks:
  again:
    retry: {times: 3, delay: 1ms}
    tasks:
      add: {INSERT 1}
      count: {after: [add], use: expression, with: {set: '@tries = @tries + 1'}}
      trip: {after: [{task: count, when: '@tries < 3'}], FAIL}";
        run(db, body).expect(0, &["retry 2 of 3"]);
        assert_eq!(taken(db), ["1"]);
    });
}

#[test]
fn a_child_package_joins_the_transaction_through_its_own_connection() {
    each(|db| {
        let folder = Folder::new();
        folder.write(
            "child.yaml",
            package(db, "tasks: {a: {INSERT 2}}").replace("db:", "theirs:").replace(": db", ": theirs"),
        );
        let body = "
transaction: required
tasks:
  child: {use: execute-package, with: {path: child.yaml}}
  own: {after: [child], INSERT 1}
  again: {after: [own], use: execute-package, with: {path: child.yaml}}
  last: {after: [again], LAST}";
        run_in(&folder, db, &body.replace("LAST", "FAIL")).expect(1, &[]);
        assert_eq!(taken(db), NOTHING);
        run_in(&folder, db, &body.replace("LAST", "INSERT 3")).expect(0, &[]);
        assert_eq!(taken(db), ["1", "2", "2", "3"]);
    });
}

#[test]
fn a_handler_within_the_transaction_joins_it_and_one_around_it_does_not() {
    each(|db| {
        let body = "
tasks:
  all:
    transaction: required
    handlers: {OnPostExecute: {disabled: {expr: '@[System::SourceName] != \"all\"'}, INSERT 3}}
    tasks:
      a: {INSERT 1, handlers: {OnPostExecute: {INSERT 2}}}
      last: {after: [a], LAST}";
        run(db, &body.replace("LAST", "FAIL")).expect(1, &[]);
        assert_eq!(taken(db), ["3"]);
        run(db, &body.replace("LAST", "INSERT 4")).expect(0, &[]);
        assert_eq!(taken(db), ["1", "2", "3", "4"]);
    });
}

#[test]
fn work_that_is_not_supported_outlives_a_rollback() {
    let db = Db::postgres();
    db.run("create table t (n int)");
    let body = "
transaction: required
tasks:
  a: {INSERT 1}
  audit: {after: [a], transaction: not_supported, INSERT 2}
  last: {after: [audit], FAIL}";
    run(&db, body).expect(1, &[]);
    assert_eq!(taken(&db), ["2"]);
}

#[test]
fn a_task_that_would_wait_for_its_own_transaction_says_so() {
    each(|db| {
        db.run("insert into t values (1)");
        let body = "
tasks:
  all:
    transaction: required
    tasks:
      a: {use: execute-sql, with: {connection: db, sql: 'update t set n = 2'}}
      b: {after: [a], transaction: not_supported, use: execute-sql, with: {connection: db, sql: 'update t set n = 3'}}";
        run(db, body).expect(1, &["transaction.self_blocked", "the transaction of `all`"]);
        assert_eq!(taken(db), ["1"]);
    });
}

#[test]
fn a_flow_reads_and_writes_one_table_and_sees_it_as_it_was() {
    each(|db| {
        let values: Vec<String> = (1..=900).map(|n| format!("({n})")).collect();
        for (transaction, truncate, count) in
            [("supported", false, 1802), ("required", false, 1802), ("supported", true, 901)]
        {
            db.run(&format!("delete from t; insert into t values {}", values.join(",")));
            let body = format!(
                "
transaction: {transaction}
tasks:
  first: {{INSERT 1}}
  copy:
    after: [first]
    max_rows: 50
    flow:
      read: {{use: sql-source, with: {{connection: db, sql: select n from t}}}}
      save: {{use: sql-destination, from: read, with: {{connection: db, table: t, truncate: {truncate}}}}}"
            );
            run(db, &body).expect(0, &[]);
            assert_eq!(db.rows("select count(*) from t"), [count.to_string()]);
        }
    });
}

#[test]
fn two_databases_share_a_transaction_only_when_asked_to() {
    let (db, other) = (Db::postgres(), Db::sqlite());
    db.run("create table t (n int unique deferrable initially deferred)");
    other.run("create table t (n int)");
    let body = |option: &str, last: &str| {
        format!(
            "  other: {}
transaction: {option}
tasks:
  a: {{use: execute-sql, with: {{connection: other, sql: insert into t values (7)}}}}
  b: {{after: [a], INSERT 1}}
  c: {{after: [b], {last}}}",
            other.connection()
        )
    };
    run(&db, &body("required", "INSERT 2")).expect(1, &["transaction.spans", "transaction: spanning"]);
    // The deferred constraint would fail only at the second commit.
    run(&db, &body("spanning", "INSERT 1")).expect(1, &["duplicate key"]);
    assert_eq!((taken(&db), taken(&other)), (vec![], vec![]));
    run(&db, &body("spanning", "INSERT 2")).expect(0, &[]);
    assert_eq!([taken(&db), taken(&other)].concat(), ["1", "2", "7"]);
}

#[test]
fn a_statement_that_ends_transactions_is_refused_in_one() {
    let db = Db::sqlite();
    db.run("create table t (n int)");
    let body = "
transaction: required
tasks:
  a: {INSERT 1}
  b: {after: [a], use: execute-sql, with: {connection: db, sql: commit}}";
    run(&db, body).expect(1, &["transaction.statement"]);
    assert_eq!(taken(&db), NOTHING);
}

#[test]
fn a_task_that_runs_out_of_time_leaves_the_transaction_usable() {
    let db = Db::postgres();
    db.run("create table t (n int)");
    let body = "
transaction: required
tasks:
  a: {INSERT 1}
  slow: {after: [a], timeout: 1s, use: execute-sql, with: {connection: db, sql: 'insert into t values (2); select pg_sleep(600)'}}
  c: {after: [{task: slow, result: failure, handles_failure: true}], INSERT 3}";
    run(&db, body).expect(0, &["task.timeout"]);
    assert_eq!(taken(&db), ["1", "3"]);
}

#[test]
fn a_checkpoint_repeats_what_was_rolled_back_and_nothing_that_was_committed() {
    each(|db| {
        let folder = Folder::new();
        let gate = |table: &str| format!("use: execute-sql, with: {{connection: db, sql: delete from {table}}}");
        folder.write(
            "child.yaml",
            package(db, &format!("tasks: {{a: {{INSERT 4}}, b: {{after: [a], {}}}}}", gate("gate_2"))),
        );
        let body = format!(
            "
checkpoint: {{path: run.checkpoint}}
tasks:
  a: {{INSERT 1}}
  all:
    after: [a]
    transaction: required
    tasks: {{b: {{INSERT 2}}, c: {{after: [b], {}}}}}
  noisy: {{after: [all], INSERT 3, handlers: {{OnPostExecute: {{{}}}}}}}
  child: {{after: [noisy], use: execute-package, with: {{path: child.yaml}}}}",
            gate("gate_1"),
            gate("gate_2"),
        );
        let table = || db.rows("select n from t order by n").concat();
        run_in(&folder, db, &body).expect(1, &[]);
        assert_eq!(table(), "1");
        db.run("create table gate_1 (n int)");
        // First the handler fails, after its task has committed, and then the child does.
        for expected in ["123", "1234", "1234"] {
            run_in(&folder, db, &body).expect(1, &[]);
            assert_eq!(table(), expected);
        }
        db.run("create table gate_2 (n int)");
        run_in(&folder, db, &body).expect(0, &[]);
        assert_eq!(table(), "1234");
        assert_eq!(db.rows("select count(*) from penstock_state"), ["0"]);
    });
}

/// As a kill just before or just after the commit leaves things: the intent is the checkpoint's last line.
#[test]
fn a_commit_that_was_under_way_is_looked_up_in_the_database() {
    each(|db| {
        for took_place in [true, false] {
            let folder = Folder::new();
            let body = "
checkpoint: {path: run.checkpoint}
variables: {n: {type: int32, value: 0}}
tasks:
  all:
    transaction: required
    tasks: {a: {INSERT 1}, b: {use: expression, with: {set: '@n = 5'}}}
  last: {after: [{task: all, when: '@n == 5'}], LAST}";
            run_in(&folder, db, &body.replace("LAST", "FAIL")).expect(1, &[]);
            let checkpoint = folder.read("run.checkpoint");
            let lines: Vec<&str> =
                checkpoint.split_inclusive('\n').take_while(|line| !line.starts_with("{\"finished")).collect();
            let intent: serde_json::Value = serde_json::from_str(lines.last().unwrap()).unwrap();
            folder.write("run.checkpoint", lines.concat());
            let token = intent["committing"]["token"].as_str().unwrap();
            db.run(&if took_place {
                format!("insert into penstock_state values ('{token}', 'committed')")
            } else {
                "delete from t".into()
            });
            run_in(&folder, db, &body.replace("LAST", "INSERT 2")).expect(0, &[]);
            assert_eq!(taken(db), ["1", "2"]);
        }
    });
}
