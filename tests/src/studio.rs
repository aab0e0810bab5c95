//! The studio in a browser, and the commands that share its parts: `graph`, `runs`, `preview` and `run --tap`.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, feed, repository, tool};

const PACKAGE: &str = r#"
penstock: 1
variables: {file: {type: string}}
connections: {db: {use: sqlite, with: {path: a.db}}}
logs: [{use: text-log, with: {path: run.log}}]
tasks:
  make: {use: execute-sql, with: {connection: db, sql: "create table if not exists seen (id int)"}}
  'each <"file">':
    after: [{task: make, when: "1 < 2"}]
    foreach: {use: files, with: {folder: in}, into: [file]}
    tasks:
      load:
        max_rows: 1
        flow:
          read: {use: flat-file-source, on_error: redirect, with: {path: {expr: "@file"}, columns: {id: int32, note: string}}}
          note: {use: sql-command, from: read, with: {connection: db, sql: "insert into seen values (?)", parameters: [id]}}
          order: {use: sort, from: note, with: {by: [id desc]}}
          save: {use: flat-file-destination, from: order, with: {path: out.csv, columns: [id]}}
          bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, keep_on_failure: true}}
"#;

fn project() -> Folder {
    let folder = Folder::new();
    folder
        .write("p.yaml", PACKAGE)
        .write("in/a.csv", "id,note\n1,\"a,b\"\nx,c\n2,\n")
        .write("in/b.csv", "id,note\n3,d\n");
    folder
}

fn with_history(folder: &Folder, arguments: &[&str]) -> Ran {
    feed(folder.command(arguments).env("PENSTOCK_HISTORY", folder.path("history")), Vec::new())
}

fn json_of(ran: Ran) -> Json {
    serde_json::from_str(&ran.expect(0, &[]).stdout).unwrap()
}

#[test]
fn in_a_browser() {
    let mut node = Command::new(tool("node"));
    node.args(["--test", "page.test.mjs", "server.test.mjs"]).current_dir(repository().join("tests/studio"));
    node.env("PENSTOCK", env!("CARGO_BIN_EXE_penstock")).env("PLUGIN", plugin("penstock-fixtures", Form::Native));
    node.env("XDG_DATA_HOME", env!("CARGO_TARGET_TMPDIR"));
    let ran = Ran::from(node.output().unwrap());
    assert_eq!(ran.exit, Some(0), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_graph_is_svg_or_mermaid() {
    let folder = project();
    let mermaid = folder.penstock(&["graph", "p.yaml", "--format", "mermaid"]).expect(0, &[]).stdout;
    for part in [
        "subgraph n_1[\"each #60;#34;file#34;#62;, for each of files\"]",
        "n_0 -->|\"if 1 #60; 2\"| n_1",
        "-->|\"error\"|",
    ] {
        assert!(mermaid.contains(part), "{part} is not in {mermaid}");
    }
    folder.penstock(&["run", "p.yaml"]).expect(0, &[]);
    folder.penstock(&["metadata", "accept", "p.yaml"]).expect(0, &[]);
    folder.write("p.svg", folder.penstock(&["graph", "p.yaml"]).expect(0, &[]).stdout);
    let mut xmllint = Command::new(tool("xmllint"));
    let text = Ran::from(xmllint.args(["--xpath", "string(/*)"]).arg(folder.path("p.svg")).output().unwrap())
        .expect(0, &[])
        .stdout;
    assert!(text.contains("each <\"file\">") && text.contains("if 1 < 2"), "{text}");

    folder.write(
        "p.yaml",
        PACKAGE.replace("from: note", "from: read").replace("from: read, with: {conn", "from: gone, with: {conn"),
    );
    let flow = folder.penstock(&["graph", "p.yaml", "--task", "each <\"file\">/load"]).expect(0, &["warning"]).stdout;
    assert!(flow.contains("sort, blocking") && !flow.contains("make"), "{flow}");
    folder.penstock(&["graph", "p.yaml", "--task", "none"]).expect(4, &["no task `none`"]);
}

#[test]
fn a_tap_has_every_row_and_column_in_order() {
    let folder = project();
    let taps =
        ["--tap", "read=read.csv", "--tap", "each <\"file\">/load/order=order.csv", "--tap", "order.error=none.csv"];
    folder.penstock(&[&["run", "p.yaml"], &taps[..]].concat()).expect(0, &[]);
    assert_eq!(folder.read("read.csv"), "id,note\n1,\"a,b\"\n2,\n3,d\n");
    assert_eq!(folder.read("order.csv"), "id,note\n2,\n1,\"a,b\"\n3,d\n");
    assert_eq!(folder.read("out.csv"), "id\n3\n");
    for (tap, cause) in [("red=x.csv", "load/read"), ("read.odd=x.csv", "read.error")] {
        folder.penstock(&["run", "p.yaml", "--tap", tap]).expect(2, &[cause]);
    }
    folder.penstock(&["run", "p.yaml", "--tap", "read=no/x.csv"]).expect(1, &["no/x.csv"]);
}

#[test]
fn a_preview_shows_rows_and_leaves_nothing() {
    let folder = project();
    let preview = |more: &[&str]| folder.penstock(&[&["preview", "p.yaml"], more].concat());
    assert_eq!(preview(&["read"]).expect(0, &[]).stdout, "id  note\n1   a,b\n2   NULL\n");
    assert_eq!(json_of(preview(&["read.error", "--json"]))[0]["error_raw"], "x,c");
    preview(&["order"]).expect(1, &["seen"]);
    assert_eq!(folder.names(), ["in", "p.yaml"]);

    let sqlite =
        |sql| Ran::from(Command::new(tool("sqlite3")).arg(folder.path("a.db")).arg(sql).output().unwrap()).stdout;
    sqlite("create table seen (id int)");
    assert_eq!(json_of(preview(&["order", "--json", "--rows", "1"])), json!([{"id": "2", "note": null}]));
    assert_eq!(json_of(preview(&["order", "--json"])).as_array().unwrap().len(), 2);
    assert_eq!(sqlite("select count(*) from seen"), "0\n");
    assert_eq!(folder.names(), ["a.db", "in", "p.yaml"]);
}

#[test]
fn runs_are_kept_and_compared() {
    let folder = project();
    with_history(&folder, &["run", "p.yaml"]).expect(0, &[]);
    with_history(&folder, &["run", "p.yaml", "--set", "nonsense=1"]).expect(5, &[]);
    folder.write("in/c.csv", "id,note\n4,e\ny,f\n5,g\n6,h\n");
    with_history(&folder, &["run", "p.yaml"]).expect(0, &[]);
    let runs = json_of(with_history(&folder, &["runs", "./p.yaml", "--json"]));
    let facts: Vec<_> =
        runs.as_array().unwrap().iter().map(|run| json!([run["status"], run["rows"], run["rejected"]])).collect();
    assert_eq!(facts, [json!(["success", 8, 2]), json!(["failure", 0, 0]), json!(["success", 4, 1])]);
    assert_eq!(with_history(&folder, &["runs", "--limit", "2"]).stdout.lines().count(), 3);

    let last = json_of(with_history(&folder, &["runs", "--show", "last", "--json"]));
    assert_eq!(last["run"]["timeline"].as_array().unwrap().len(), 5);
    assert_eq!((&last["rows"][0]["value"], &last["rows"][0]["usual"]), (&json!(6.0), &json!(3.0)));
    let shown = with_history(&folder, &["runs", "--show", runs[0]["id"].as_str().unwrap()]).expect(0, &[]).stdout;
    for part in ["c.csv)", "█", "+100%", "convert.invalid", "column \"id\"; value \"x\""] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    with_history(&folder, &["runs", "--show", "none"]).expect(4, &["none"]);
}

#[test]
fn old_runs_go_and_foreign_ones_are_left_out() {
    let folder = project();
    with_history(&folder, &["run", "p.yaml"]).expect(0, &[]);
    let kept = folder.path("history").read_dir().unwrap().next().unwrap().unwrap().path();
    let first = kept.read_dir().unwrap().next().unwrap().unwrap().path();
    let text = std::fs::read_to_string(&first).unwrap();
    std::fs::write(kept.join("20000101-000000-000000.json"), &text).unwrap();
    std::fs::write(kept.join("29990101-000000-000000.json"), text.replace("\"penstock_run\":1", "\"penstock_run\":2"))
        .unwrap();
    std::fs::write(kept.join("notes.json"), "mine").unwrap();
    let listed = with_history(&folder, &["runs"]).expect(0, &["a later format"]);
    assert_eq!((listed.stdout.lines().count(), kept.read_dir().unwrap().count()), (2, 3));

    (1..=250).for_each(|number| std::fs::write(kept.join(format!("29980101-000000-{number:06}.json")), &text).unwrap());
    with_history(&folder, &["run", "p.yaml"]).expect(0, &[]);
    assert_eq!(kept.read_dir().unwrap().count(), 201);

    std::fs::remove_dir_all(folder.path("history")).unwrap();
    with_history(folder.write("history", ""), &["run", "p.yaml"]).expect(0, &["warning: the run is not kept"]);
}
