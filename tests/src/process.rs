//! The command as a process: signals, files on disk and the report.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, package};

fn copy(from: &str, to: &str) -> String {
    package(&format!(
        "flow:\n  read: {{use: flat-file-source, with: {{path: '{from}', columns: {{n: int32}}}}}}\n  save: {{use: flat-file-destination, from: read, with: {to}}}"
    ))
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

/// Signals a run that has written megabytes and is waiting for more input. Returns its exit code.
fn interrupt(folder: &Folder, if_exists: &str, name: &str) -> Option<i32> {
    folder
        .write("out.csv", "n\n0\n")
        .write("package.yaml", copy("-", &format!("{{path: out.csv, if_exists: {if_exists}}}")));
    let mut child = folder.command(&["run", "package.yaml", "--report", "report.json"]).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(format!("n\n{}", "1234567\n".repeat(1_500_000)).as_bytes()).unwrap();
    signal(&child, name);
    let exit = child.wait().unwrap().code();
    assert_eq!(folder.names(), ["out.csv", "package.yaml", "report.json"]);
    assert_eq!(folder.read("out.csv"), "n\n0\n");
    exit
}

#[test]
fn a_signal_cancels_cleanly() {
    for name in ["INT", "TERM"] {
        let folder = Folder::new();
        assert_eq!(interrupt(&folder, "replace", name), Some(3));
        assert_eq!(serde_json::from_str::<Value>(&folder.read("report.json")).unwrap()["status"], "cancelled");
    }
}

#[test]
fn a_killed_run_leaves_no_file_and_harms_none() {
    for if_exists in ["replace", "append"] {
        assert_eq!(interrupt(&Folder::new(), if_exists, "KILL"), None);
    }
}

#[test]
fn a_spinning_guest_is_stopped_and_spinning_native_code_is_named() {
    for (form, message) in [(Form::Wasm, "was cancelled"), (Form::Native, "`load / bad` did not stop")] {
        let folder = Folder::new();
        let task = "flow:\n  numbers: {use: test/numbers, with: {count: 1}}\n  bad: {use: test/misbehave, from: numbers, with: {how: spin}}";
        folder.write("package.yaml", package(task));
        let mut child =
            folder.command(&["run", "package.yaml", "--plugins", &plugin("penstock-fixtures", form)]).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        assert!(stderr.by_ref().lines().any(|line| line.unwrap().contains("spinning")));
        signal(&child, "INT");
        assert!(std::io::read_to_string(stderr).unwrap().contains(message));
        assert_eq!(child.wait().unwrap().code(), Some(3));
    }
}

#[test]
fn a_replaced_or_extended_file_keeps_its_permissions_and_its_link() {
    let many = "1234567\n".repeat(200_000);
    for (if_exists, rows, before) in
        [("replace", "1\n", "n\n"), ("append", "1\n", "n\n0\n"), ("append", many.as_str(), "n\n0\n")]
    {
        let folder = Folder::new();
        folder.write("in.csv", format!("n\n{rows}")).write("real.csv", "n\n0\n");
        std::fs::set_permissions(folder.path("real.csv"), std::fs::Permissions::from_mode(0o600)).unwrap();
        std::os::unix::fs::symlink("real.csv", folder.path("out.csv")).unwrap();
        folder
            .write("package.yaml", copy("in.csv", &format!("{{path: out.csv, if_exists: {if_exists}}}")))
            .penstock(&["run", "package.yaml"])
            .expect(0, &[]);
        assert!(folder.read("real.csv") == before.to_owned() + rows);
        assert_eq!(folder.path("real.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(folder.path("out.csv").is_symlink());
    }
}

#[test]
fn the_report_has_the_rows_on_each_path() {
    let folder = Folder::new();
    folder.write("in.csv", "n\n1\n\n2\n").write("package.yaml", copy("in.csv", "{path: out.csv}"));
    folder.penstock(&["run", "package.yaml", "--report", "report.json"]).expect(0, &["read -> save", "2 rows"]);
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    let task = &report["tasks"]["load"];
    assert_eq!(
        (&report["penstock_report"], &report["status"], &task["result"]),
        (&json!(1), &json!("success"), &json!("success"))
    );
    assert_eq!(task["paths"], json!([{"from": "read.output", "to": "save", "rows": 2}]));
    assert_eq!(task["nodes"][0]["skipped"], 1);
    assert!(task["duration_ms"].is_number());
}

#[test]
fn an_invalid_package_replaces_the_last_report() {
    let folder = Folder::new();
    folder.write("report.json", r#"{"status": "success"}"#).write("package.yaml", "penstock: 1\ntask: {}\n");
    folder.penstock(&["run", "package.yaml", "--report", "report.json"]).expect(5, &[]);
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!((&report["status"], &report["errors"][0]["location"]), (&json!("failure"), &json!("package.yaml:2:1")));
}

#[test]
fn a_package_saved_on_windows_runs() {
    let text = format!("\u{feff}{}", copy("in.csv", "{path: '-'}").replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let folder = Folder::new();
        assert_eq!(
            folder.write("in.csv", "n\n1\n").write("package.yaml", bytes).penstock(&["run", "package.yaml"]).stdout,
            "n\n1\n"
        );
    }
}

#[test]
fn deep_or_endless_yaml_is_refused() {
    let folder = Folder::new();
    for nesting in ["[".repeat(100_000), "- ".repeat(100_000), "{a: ".repeat(100_000)] {
        folder.write("package.yaml", nesting).penstock(&["run", "package.yaml"]).expect(5, &["error[yaml."]);
    }
    folder.penstock(&["run", "/dev/zero"]).expect(5, &["over the limit"]);
}

#[test]
fn parallel_items_append_small_and_large_files_to_one_without_losing_a_row() {
    let folder = Folder::new();
    let sizes = [1, 150_000, 2, 3, 140_000, 4, 160_000, 5];
    for (file, rows) in sizes.iter().enumerate() {
        folder.write(&format!("in/{file}.csv"), "n\n".to_owned() + &format!("100000{file}\n").repeat(*rows));
    }
    let package = "
penstock: 1
variables: {file: {type: string}}
tasks:
  each:
    foreach: {use: files, with: {folder: in}, into: [file], parallel: 8}
    tasks:
      load:
        flow:
          read: {use: flat-file-source, with: {path: {expr: '@file'}, columns: {n: int32}}}
          save: {use: flat-file-destination, from: read, with: {path: out.csv, if_exists: append}}";
    folder.write("package.yaml", package).penstock(&["run", "package.yaml"]).expect(0, &[]);
    let written = folder.read("out.csv");
    let lines: Vec<&str> = written.lines().collect();
    let mut runs: Vec<(&str, usize)> = lines.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    assert_eq!(runs.remove(0), ("n", 1));
    runs.sort_unstable();
    assert_eq!(runs.iter().map(|(_, rows)| *rows).collect::<Vec<_>>(), sizes);
}
