//! `penstock profile`. Its times are not tested, only what it runs and that it keeps nothing.

use serde_json::{Value, json};

use crate::databases::servers::Db;
use crate::folder::{Folder, package};

fn prepare(db: &Db) -> Folder {
    db.run("create table t (id int)");
    let package = format!(
        "penstock: 1
connections: {{db: {}}}
tasks:
  other: {{flow: {{read: {{use: flat-file-source, with: {{path: absent.csv, columns: {{id: int32}}}}}}}}}}
  load:
    flow:
      read: {{use: flat-file-source, on_error: redirect, with: {{path: in.csv, columns: {{id: int32}}}}}}
      twice: {{use: derived-column, from: read, with: {{columns: {{id: 'id * 2'}}}}}}
      save: {{use: sql-destination, from: twice, with: {{connection: db, table: t, commit_every: 1}}}}
      bad: {{use: flat-file-destination, from: read.error, with: {{path: bad.csv, keep_on_failure: true}}}}
      print: {{use: flat-file-destination, from: twice, with: {{path: '-'}}}}",
        db.connection()
    );
    let folder = Folder::new();
    folder.write("package.yaml", package).write("in.csv", "id\n1\nx\n3\n").write("bad.csv", "last night's");
    folder
}

#[test]
fn each_step_adds_its_nodes_and_nothing_is_kept() {
    let db = Db::sqlite();
    let folder = prepare(&db);
    let printed = folder.penstock(&["profile", "package.yaml", "load", "--json", "--runs=2"]).expect(0, &[]).stdout;
    let profile: Value = serde_json::from_str(&printed).unwrap();
    let rows_of = |step: &Value| {
        let nodes = step["nodes"].as_array().unwrap().iter();
        nodes.map(|node| (node["name"].as_str().unwrap().to_owned(), node["rows"].clone())).collect::<Value>()
    };
    let steps: Vec<Value> = profile["steps"].as_array().unwrap().iter().map(rows_of).collect();
    assert_eq!(steps, [json!({"read": 3}), json!({"twice": 2}), json!({"save": 2, "bad": 1, "print": 2})]);
    assert!(["read", "twice", "save", "bad", "print"].contains(&profile["bottleneck"].as_str().unwrap()));
    assert!(
        folder.penstock(&["profile", "package.yaml", "load"]).expect(0, &[]).stdout.contains("The bottleneck is `")
    );
    assert_eq!((db.rows("select count(*) from t"), folder.read("bad.csv")), (vec!["0".into()], "last night's".into()));
}

#[test]
fn it_says_which_flow_it_needs_and_why_one_cannot_run() {
    let db = Db::sqlite();
    let folder = prepare(&db);
    folder.penstock(&["profile", "package.yaml"]).expect(2, &["several flows", "other, load"]);
    folder.penstock(&["profile", "package.yaml", "other"]).expect(1, &["absent.csv", "run the package first"]);
}

#[test]
fn what_a_component_does_to_files_at_once_is_not_done() {
    let folder = Folder::new();
    let script = "'function processRow() { files.old.remove(); files.kept.moveTo(files.moved) }'";
    let flow = "flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {name: string, text: string}}}
  export: {use: export-column, from: read, with: {folder: '.', paths_from: name, column: text}}
  tidy: {use: script-transform, from: export, with: {files: {old: old, kept: kept, moved: moved}, script: SCRIPT}}"
        .replace("SCRIPT", script);
    folder
        .write("package.yaml", package(&flow))
        .write("in.csv", "name,text\na.txt,new\n")
        .write("old", "")
        .write("kept", "");
    let before = folder.names();
    folder.penstock(&["profile", "package.yaml"]).expect(0, &[]);
    folder.penstock(&["preview", "package.yaml", "load/tidy"]).expect(0, &[]);
    assert_eq!(folder.names(), before);
    folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
    assert_eq!(folder.names(), ["a.txt", "in.csv", "moved", "package.yaml"]);
}

#[test]
fn an_enumerator_s_changes_are_undone_and_a_statement_that_commits_itself_is_refused() {
    let (db, folder) = (Db::sqlite(), Folder::new());
    db.run("create table queue (id int); insert into queue values (1), (2)");
    let take = "connection: db, sql: 'delete from queue returning id'";
    let package = format!(
        "penstock: 1
connections: {{db: {}}}
variables: {{id: {{type: int32}}}}
tasks:
  each:
    foreach: {{use: sql-rows, with: {{{take}}}, into: [id]}}
    tasks: {{load: {{flow: {{read: {{use: sql-source, with: {{connection: db, table: queue}}}}}}}}}}
  drain: {{flow: {{read: {{use: sql-source, with: {{{take}, effect: commits_itself, columns: {{id: int32}}}}}}}}}}",
        db.connection()
    );
    folder.write("package.yaml", package).penstock(&["profile", "package.yaml", "each/load"]).expect(0, &[]);
    folder.penstock(&["preview", "package.yaml", "drain/read"]).expect(1, &["must keep nothing"]);
    assert_eq!(db.rows("select count(*) from queue"), ["2"]);
}
