//! Snapshots of a package's tables.

use crate::databases::servers::Db;
use crate::folder::Folder;

const ACCEPT: [&str; 3] = ["metadata", "accept", "daily.yaml"];
const OFFLINE: [&str; 3] = ["validate", "daily.yaml", "--offline"];

fn package(connection: &str, expression: &str) -> String {
    format!(
        "penstock: 1
connections: {{db: {connection}}}
tasks:
  load:
    flow:
      read: {{use: sql-source, with: {{connection: db, table: sales}}}}
      total: {{use: derived-column, from: read, with: {{columns: {{total: '{expression}'}}}}}}
      save: {{use: flat-file-destination, from: total, with: {{path: out.csv, columns: [id, total]}}}}"
    )
}

fn accepted(db: &Db) -> Folder {
    db.run("create table sales (id int, qty int, note varchar(5)); insert into sales values (1, 2, 'a')");
    let folder = Folder::new();
    let ran = folder.write("daily.yaml", package(&db.connection(), "qty * 2")).penstock(&ACCEPT).expect(0, &[]);
    assert!(ran.stdout.contains("`sales`"), "{}", ran.stdout);
    folder
}

#[test]
fn a_snapshot_checks_columns_without_the_database() {
    Db::each(|db| {
        let folder = accepted(db);
        db.run("drop table sales");
        folder.penstock(&OFFLINE).expect(0, &[]);
        folder.write("daily.yaml", package(&db.connection(), "qtty * 2")).penstock(&OFFLINE).expect(5, &["`qty`"]);
    });
}

#[test]
fn drift_stops_a_run_until_it_is_accepted() {
    Db::each(|db| {
        let folder = accepted(db);
        db.run("alter table sales drop column note");
        let diff = ["metadata.drift", "- note: string(5)", "penstock metadata accept daily.yaml"];
        folder.penstock(&["validate", "daily.yaml"]).expect(5, &diff);
        folder.penstock(&["run", "daily.yaml"]).expect(1, &diff);
        assert!(!folder.path("out.csv").exists());
        assert!(folder.penstock(&ACCEPT).expect(0, &[]).stdout.contains("- note"));
        folder.penstock(&["run", "daily.yaml"]).expect(0, &[]);
        assert_eq!(folder.read("out.csv"), "id,total\n1,4\n");
    });
}

#[test]
fn a_harmless_change_is_a_warning() {
    let db = Db::postgres();
    let folder = accepted(&db);
    db.run("alter table sales alter note type varchar(9), add region text");
    folder.penstock(&["run", "daily.yaml"]).expect(0, &["warning", "string(9)", "+ region"]);
}

#[test]
fn a_damaged_snapshot_is_replaced_and_a_later_one_is_not() {
    let db = Db::sqlite();
    let folder = accepted(&db);
    let whole = folder.read("daily.metadata.yaml");
    folder.write("daily.metadata.yaml", format!("<<<<<<< ours\n{whole}"));
    folder.penstock(&OFFLINE).expect(5, &["daily.metadata.yaml"]);
    folder.penstock(&ACCEPT).expect(0, &[]);
    assert_eq!(folder.read("daily.metadata.yaml"), whole);

    let later = whole.replace("penstock_metadata: 1", "penstock_metadata: 2");
    folder.write("daily.metadata.yaml", &later).penstock(&ACCEPT).expect(5, &["daily.metadata.yaml"]);
    assert_eq!(folder.read("daily.metadata.yaml"), later);
}
