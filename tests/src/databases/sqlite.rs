//! SQLite's locks, against another program that has the file open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use super::servers::Db;
use crate::folder::{Folder, package, tool};

/// SQLite's own client, in a transaction that lasts until its input ends.
fn holding(db: &Db, sql: &str) -> Child {
    let mut client = Command::new(tool("sqlite3"));
    client.args(["-init", "/dev/null", "-batch", &db.url()]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let (mut client, mut answer) = (client.spawn().unwrap(), String::new());
    writeln!(client.stdin.as_mut().unwrap(), "{sql}; select 'held' from t limit 1;").unwrap();
    BufReader::new(client.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
    assert_eq!(answer, "held\n");
    client
}

fn with_package(lock_timeout: &str, task: &str) -> (Db, Folder) {
    let (db, folder) = (Db::sqlite(), Folder::new());
    db.run("create table t (v); insert into t values (1)");
    let connection = format!("{{use: sqlite, with: {{path: {:?}, lock_timeout: {lock_timeout}}}}}", db.url());
    folder.write("package.yaml", format!("{}connections: {{db: {connection}}}\n", package(task)));
    (db, folder)
}

const INSERT: &str = "use: execute-sql\nwith: {connection: db, sql: insert into t values (2)}";

#[test]
fn a_lock_that_outlasts_the_timeout_fails_the_task() {
    for lock in ["begin exclusive", "begin immediate", "begin"] {
        let (db, folder) = with_package("100ms", INSERT);
        let mut other = holding(&db, lock);
        folder.penstock(&["run", "package.yaml"]).expect(1, &["is still locked after 100ms", "lock_timeout"]);
        other.wait().unwrap();
        assert_eq!(db.rows("select v from t"), ["1"]);
    }
}

#[test]
fn a_load_larger_than_the_cache_waits_for_a_reader_only_once() {
    let rows = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) select zeroblob(20000) as v from n";
    let flow = format!(
        "flow:\n  read: {{use: sql-source, with: {{connection: db, sql: {rows:?}}}}}\n  \
         save: {{use: sql-destination, from: read, with: {{connection: db, table: t}}}}"
    );
    let (db, folder) = with_package("1s", &flow);
    let mut reader = holding(&db, "begin");
    folder.penstock(&["run", "package.yaml"]).expect(1, &["is still locked after 1s"]);
    reader.wait().unwrap();
    assert_eq!(db.rows("select count(*) from t"), ["1"]);
}

#[test]
fn a_task_that_runs_out_of_time_stops_waiting() {
    let (db, folder) = with_package("1h", &format!("{INSERT}\ntimeout: 300ms"));
    let mut other = holding(&db, "begin immediate");
    let ran = folder.penstock(&["run", "package.yaml"]).expect(1, &["300ms"]);
    other.wait().unwrap();
    assert!(!ran.stderr.contains("still locked"), "{}", ran.stderr);
}

#[test]
fn a_task_goes_on_when_the_lock_is_given_up() {
    let (db, folder) = with_package("1h", INSERT);
    let mut other = holding(&db, "begin immediate");
    let run = folder.command(&["run", "package.yaml"]).spawn().unwrap();
    writeln!(other.stdin.as_mut().unwrap(), ".timeout 30000\n.shell sleep 0.5\ninsert into t values (3); commit;")
        .unwrap();
    other.wait().unwrap();
    assert!(run.wait_with_output().unwrap().status.success());
    assert_eq!(db.rows("select v from t order by rowid"), ["1", "3", "2"]);
}
