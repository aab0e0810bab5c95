//! What is particular to the `postgres` connection.

mod login;
mod sessions;
mod values;

use std::time::Duration;

use super::servers::Db;
use crate::folder::{Folder, Ran, package};

const SAVE_REJECTS: &str = "rejects: {use: flat-file-destination, from: save.error, with: {path: rejects.csv}}";

/// A folder whose package has one task, and the connection `db`.
fn folder_with(connection: &str, task: &str) -> Folder {
    let folder = Folder::new();
    folder.write("package.yaml", format!("{}connections: {{db: {connection}}}\n", package(task)));
    folder
}

fn run(folder: &Folder) -> Ran {
    folder.penstock(&["run", "package.yaml"])
}

fn execute(sql: &str) -> String {
    format!("use: execute-sql\nwith: {{connection: db, sql: {sql:?}}}")
}

fn flow(nodes: &[&str]) -> String {
    format!("flow:\n  {}", nodes.join("\n  "))
}

/// The file that a source with these properties gives, without a header.
#[track_caller]
fn extract(db: &Db, with: &str) -> String {
    let read = format!("read: {{use: sql-source, with: {{connection: db, {with}}}}}");
    let save = "save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}";
    let folder = folder_with(&db.connection(), &flow(&[&read, save]));
    run(&folder).expect(0, &[]);
    folder.read("out.csv")
}

/// A flow from `in.csv` into the table `t`.
fn loading(columns: &str, redirects: bool) -> String {
    let read =
        format!("read: {{use: flat-file-source, with: {{path: in.csv, header: false, columns: {{{columns}}}}}}}");
    let on_error = if redirects { ", on_error: redirect, on_truncation: redirect" } else { "" };
    let save = format!("save: {{use: sql-destination, from: read, with: {{connection: db, table: t}}{on_error}}}");
    flow(&[&read, &save, if redirects { SAVE_REJECTS } else { "" }])
}

/// Loads rows into the table `t`, and gives the rejects.
#[track_caller]
fn load(connection: &str, columns: &str, rows: &str) -> Vec<String> {
    let folder = folder_with(connection, &loading(columns, true));
    run(folder.write("in.csv", rows)).expect(0, &[]);
    folder.read("rejects.csv").lines().skip(1).map(Into::into).collect()
}

/// Each reject starts with the first text of its pair, and holds the second.
#[track_caller]
fn assert_rejects(rejects: &[String], expected: &[(&str, &str)]) {
    assert_eq!(rejects.len(), expected.len(), "{rejects:#?}");
    for (start, part) in expected {
        assert!(rejects.iter().any(|row| row.starts_with(start) && row.contains(part)), "{part}: {rejects:#?}");
    }
}

/// Waits until so many other sessions of this database meet a condition.
#[track_caller]
fn await_sessions(db: &Db, condition: &str, count: usize) {
    let others = "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    let is_so = || db.rows(&format!("{others} and backend_type = 'client backend' and {condition}")).len() == count;
    let mut tries = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(25)));
    assert!(tries.any(|_| is_so()), "there were never {count} sessions where {condition}");
}
