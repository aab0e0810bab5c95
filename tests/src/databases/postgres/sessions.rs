//! Statements that are cancelled, given up or cut off.

use std::process::Command;

use super::{await_sessions, execute, flow, folder_with, loading, run};
use crate::databases::servers::{Db, Postgres};
use crate::folder::Ran;

const SLEEPS: &str = "wait_event = 'PgSleep'";

/// A table `t` whose trigger sleeps at the row 30000.
fn slow_table(db: &Db, kind: &str, when: &str) {
    db.run(&format!(
        "create table t (id int);
         create function nap() returns trigger language plpgsql as 'begin perform pg_sleep(600); return new; end';
         create {kind} nap after insert on t {when} for each row when (new.id = 30000) execute function nap()"
    ));
}

/// Starts a load into `t`, and lets `then` have it once its trigger sleeps.
fn interrupted_load(db: &Db, then: impl FnOnce(u32)) -> Ran {
    let folder = folder_with(&db.connection(), &loading("id: int32", true));
    folder.write("in.csv", (1..=40_000).map(|id| format!("{id}\n")).collect::<String>());
    let penstock = folder.command(&["run", "package.yaml"]).spawn().unwrap();
    await_sessions(db, SLEEPS, 1);
    then(penstock.id());
    penstock.wait_with_output().unwrap().into()
}

fn end_sleepers(db: &Db) {
    db.run(&format!(
        "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and {SLEEPS}"
    ));
}

#[test]
fn cancelling_the_run_cancels_its_statement() {
    let db = Db::postgres();
    slow_table(&db, "trigger", "");
    let terminate =
        |pid| assert!(Command::new("sh").args(["-c", &format!("kill -TERM {pid}")]).status().unwrap().success());
    interrupted_load(&db, terminate).expect(3, &[]);
    await_sessions(&db, "true", 0);
    assert_eq!(db.rows("select count(*) from t"), ["0"]);
}

#[test]
fn a_session_that_is_ended_fails_the_load_and_rejects_no_row() {
    let db = Db::postgres();
    slow_table(&db, "trigger", "");
    interrupted_load(&db, |_| end_sleepers(&db)).expect(1, &["sql.connection", "administrator command"]);
    assert_eq!(db.rows("select count(*) from t"), ["0"]);
}

#[test]
fn a_server_that_dies_fails_the_load() {
    let server = Postgres::start();
    let db = server.database();
    slow_table(&db, "trigger", "");
    interrupted_load(&db, |_| server.kill()).expect(1, &["sql.connection"]);
    server.restart();
    assert_eq!(db.rows("select count(*) from t"), ["0"]);
}

#[test]
fn a_session_that_is_lost_while_committing_is_no_success() {
    let db = Db::postgres();
    slow_table(&db, "constraint trigger", "initially deferred");
    interrupted_load(&db, |_| end_sleepers(&db)).expect(1, &["transaction.in_doubt"]);
    assert_eq!(db.rows("select count(*) from t"), ["0"]);
}

#[test]
fn a_deferred_constraint_fails_the_task() {
    let db = Db::postgres();
    db.run("create table t (id int unique deferrable initially deferred)");
    run(&folder_with(&db.connection(), &execute("insert into t values (1), (1)"))).expect(1, &["duplicate key"]);
    assert_eq!(db.rows("select count(*) from t"), ["0"]);
}

#[test]
fn a_query_that_is_given_up_is_cancelled_and_the_transaction_goes_on() {
    let db = Db::postgres();
    db.run("create table t (id int)");
    let folder = folder_with(&db.connection(), "");
    let package = format!(
        "penstock: 1\nconnections: {{db: {}}}\nvariables: {{first: {{type: int64}}}}\ntasks:\n  all:\n    transaction: required\n    tasks:
      before: {{use: execute-sql, with: {{connection: db, sql: insert into t values (0)}}}}
      peek: {{after: [before], use: execute-sql, with: {{connection: db, into: [first], sql: 'select generate_series(7, 1e15::bigint)'}}}}
      later: {{after: [peek], use: execute-sql, with: {{connection: db, sql: 'insert into t values (?)', parameters: [first]}}}}\n",
        db.connection()
    );
    run(folder.write("package.yaml", package)).expect(0, &[]);
    assert_eq!(db.rows("select id from t order by 1"), ["0", "7"]);
}

#[test]
fn an_error_deep_in_a_result_fails_the_flow() {
    let db = Db::postgres();
    let read = "read: {use: sql-source, with: {connection: db, sql: 'select 1 / (90000 - n) n from generate_series(1, 90000) n'}}";
    let folder = folder_with(
        &db.connection(),
        &flow(&[read, "save: {use: flat-file-destination, from: read, with: {path: out}}"]),
    );
    run(&folder).expect(1, &["division by zero", "22012"]);
    assert_eq!(folder.names(), ["package.yaml"]);
}

#[test]
fn a_load_that_may_not_start_says_why() {
    let db = Db::postgres();
    db.run("create table t (id int); create role reader_only login; grant select on t to reader_only");
    let read_only = format!("{}?options=-cdefault_transaction_read_only%3Don", db.url());
    for (url, why) in [(db.url().replace("penstock@", "reader_only@"), "permission denied"), (read_only, "read-only")] {
        let folder = folder_with(&format!("{{use: postgres, with: {{url: '{url}'}}}}"), &loading("id: int32", true));
        run(folder.write("in.csv", "1\n")).expect(1, &["sql.failed", why]);
    }
}

#[test]
fn notices_become_events() {
    let script = "drop table if exists absent; do $$ begin raise notice 'fine'; raise warning 'odd'; end $$";
    let ran = run(&folder_with(&Db::postgres().connection(), &execute(script))).expect(0, &["fine", "odd"]);
    let warnings: Vec<_> = ran.stderr.lines().filter(|line| line.contains("warning")).collect();
    assert!(matches!(warnings[..], [only] if only.contains("odd")) && !ran.stderr.contains("absent"), "{}", ran.stderr);
}

#[test]
fn copy_from_the_client_is_refused() {
    let db = Db::postgres();
    db.run("create table t (id int)");
    run(&folder_with(&db.connection(), &execute("copy t from stdin"))).expect(1, &["STDIN", "data flow"]);
}

#[test]
fn a_transaction_whose_session_was_lost_names_its_connection() {
    let db = Db::postgres();
    let step = |sql: &str| format!("use: execute-sql, with: {{connection: db, sql: '{sql}'}}");
    let (first, second) = (step("select pg_terminate_backend(pg_backend_pid())"), step("select 1"));
    let tasks = format!("{{first: {{force_result: success, {first}}}, second: {{after: [first], {second}}}}}");
    let folder = folder_with(&db.connection(), &format!("transaction: required\nmax_errors: 9\ntasks: {tasks}"));
    run(&folder).expect(1, &["connection `db`: the session was lost earlier"]);
}
