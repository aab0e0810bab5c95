//! What the first release stored still opens. `tests/stored/make` says how each sample came about.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::folder::{Folder, Ran, feed, repository, tool};

fn samples() -> Folder {
    let (folder, mut copy) = (Folder::new(), Command::new("cp"));
    assert!(
        copy.arg("-R").arg(repository().join("tests/stored/v1/.")).arg(folder.path("")).status().unwrap().success()
    );
    std::fs::rename(folder.path("config"), folder.path(".config")).unwrap();
    folder
}

fn penstock(folder: &Folder, arguments: &[&str]) -> Ran {
    let mut command = folder.command(arguments);
    feed(command.env("PENSTOCK_PASSWORD", "sample").env("PENSTOCK_HISTORY", "history"), Vec::new())
}

fn variables(folder: &Folder, arguments: &[&str]) -> Value {
    penstock(folder, &[&["run", "--report=report.json"], arguments].concat()).expect(0, &[]);
    serde_json::from_str::<Value>(&folder.read("report.json")).unwrap()["variables"].take()
}

fn sqlite(folder: &Folder, sql: &str) -> String {
    let mut client = Command::new(tool("sqlite3"));
    Ran::from(client.arg(folder.path("warehouse.db")).arg(sql).output().unwrap()).expect(0, &[]).stdout
}

#[test]
fn files_of_rows_and_the_package_store() {
    let folder = samples();
    penstock(&folder, &["store", "run", "read", "--store=warehouse.db"]).expect(0, &[]);
    for file in ["raw.csv", "parquet.csv", "cache.csv"] {
        assert_eq!(folder.read(file), folder.read("types.csv"), "{file}");
    }
}

#[test]
fn a_checkpoint_its_position_and_rows_a_watermark_and_a_snapshot() {
    let folder = samples();
    let written = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    File::open(folder.path("in.csv")).unwrap().set_modified(written).unwrap();
    sqlite(
        &folder,
        "create table u (id int, qty int); insert into u select * from t; drop table t; alter table u rename to t",
    );
    assert_eq!(variables(&folder, &["load.yaml"]), json!({"runs": "1", "part": "1", "rows": "9"}));
    assert_eq!(sqlite(&folder, "select group_concat(id) from t"), "1,3,4,5,6,7,8,9,10\n");
    assert_eq!(folder.read("bad.csv"), "error_line\n3\n");
    assert_eq!(penstock(&folder, &["run", "news.yaml"]).expect(0, &[]).stdout, "7\n8\n9\n10\n");
    sqlite(&folder, "alter table t drop column qty");
    penstock(&folder, &["validate", "news.yaml"]).expect(5, &["metadata.drift", "- qty"]);
}

#[test]
fn a_checkpoint_that_has_outlasted_its_run() {
    let folder = samples();
    penstock(&folder, &["run", "once.yaml", "--once=once.checkpoint", "--report=report.json"]).expect(0, &[]);
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(
        (&report["tasks"]["load"]["runs"], &report["tasks"]["load"]["nodes"][0]["rows"]),
        (&json!(0), &json!(10))
    );
    assert_eq!(sqlite(&folder, "select count(*) from once"), "10\n");
}

#[test]
fn a_secret_a_mapping_file_and_a_saved_failure() {
    let folder = samples();
    assert_eq!(variables(&folder, &["secret.yaml"])["word"], "***");
    feed(folder.command(&["run", "secret.yaml"]).env("PENSTOCK_PASSWORD", "other"), Vec::new())
        .expect(5, &["secret.key"]);
    assert_eq!(variables(&folder, &["old.dtsx", "--mapping=mapping.yaml"])["folder"], "/srv/etl/in");
    penstock(&folder, &["plugin", "replay", "failure.capture"]).expect(1, &["the failure recurs"]);
}

#[test]
fn a_bundle_its_key_the_lock_and_trust_files_and_a_deployment() {
    let folder = samples();
    penstock(&folder, &["plugin", "install"]).expect(0, &[]);
    penstock(&folder, &["plugin", "verify", "--trusted"]).expect(0, &[]);
    assert_eq!(variables(&folder, &["guest.yaml"])["sum"], "7");
    let key = penstock(&folder, &["plugin", "key", "show", "sample.key"]).expect(0, &[]).stdout;
    assert!(folder.read("penstock.lock").contains(key.trim()));
    std::fs::remove_file(folder.path("rows.arrow")).unwrap();
    penstock(&folder, &["run", "files.deploy", "--trusted"]).expect(0, &[]);
    assert!(folder.path("rows.arrow").exists());
}

#[test]
fn a_record_of_a_run() {
    let folder = samples();
    penstock(&folder, &["run", "load.yaml"]);
    // It takes the place of today's, since history is kept by the package's path and for 90 days.
    let only = |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::copy(folder.path("run.json"), only(only(folder.path("history")))).unwrap();
    let shown = penstock(&folder, &["runs", "load.yaml", "--show=last"]).expect(0, &[]).stdout;
    assert!(shown.contains("each/load") && shown.contains("CHECK constraint failed"), "{shown}");
}
