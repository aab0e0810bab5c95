//! Connections in each runtime, logs, and encrypted secrets.

use penstock_host::{Package, Plugins, Run, Status};
use serde_json::Value;

use crate::builds::{Form, plugin};
use crate::folder::{Folder, feed};

const SHELF: &str = r#"
penstock: 1
variables: {names: {type: string}}
connections:
  shelf: {use: test/shelf, with: {files: {a.csv: "n\n1\n", b.csv: "n\n2\n", all.txt: "n\n0\n"}}}
tasks:
  load:
    flow:
      read: {use: flat-file-source, with: {path: "shelf://*.csv", columns: {n: int32}}}
      save: {use: flat-file-destination, from: read, with: {path: "shelf://all.txt", if_exists: append}}
  fetch: {after: [load], use: file-system, with: {operation: move, from: "shelf://all.txt", to: all.txt}}
  rename: {after: [fetch], use: file-system, with: {operation: move, from: "shelf://a.csv", to: "shelf://c.csv"}}
  ask: {after: [rename], use: http-request, with: {connection: shelf, to: names.txt}}
"#;

#[test]
fn a_connection_serves_files_and_messages_from_one_session_in_each_runtime() {
    for form in [None, Some(Form::Native), Some(Form::Wasm)] {
        let mut plugins = Plugins::new();
        for linked in [
            &penstock_flat_file::PLUGIN,
            &penstock_files::PLUGIN,
            &penstock_messages::PLUGIN,
            &penstock_fixtures::PLUGIN,
        ] {
            plugins.link(linked).unwrap();
        }
        form.iter().for_each(|form| plugins.load(plugin("penstock-fixtures", *form).as_ref()).unwrap());
        let folder = Folder::new();
        let package = Package::load(&folder.write("package.yaml", SHELF).path("package.yaml")).unwrap();
        let report = Run::new(&package, &plugins).execute().unwrap_or_else(|problems| panic!("{problems}"));
        assert_eq!(report.status, Status::Success, "{:?}", report.errors);
        assert_eq!((folder.read("all.txt"), folder.read("names.txt")), ("n\n0\n1\n2\n".into(), "b.csv c.csv".into()));
    }
}

fn with_fixtures(package: &str, exit: i32, stderr: &[&str]) -> Folder {
    let (folder, fixtures) = (Folder::new(), plugin("penstock-fixtures", Form::Native));
    folder
        .write("package.yaml", package)
        .penstock(&["run", "package.yaml", "--plugins", &fixtures])
        .expect(exit, stderr);
    folder
}

#[test]
fn a_remote_name_cannot_lead_out_of_the_target_folder() {
    let package = "penstock: 1\nconnections: {shelf: {use: test/shelf, with: {files: {../evil.csv: x}}}}
tasks: {fetch: {use: file-transfer, with: {from: 'shelf://*', to: in/}}}";
    assert!(
        !with_fixtures(package, 1, &["\"../evil.csv\", which is not that of a file in it"]).path("evil.csv").exists()
    );
}

#[test]
fn a_connections_error_names_it_and_masks_its_password() {
    with_fixtures(
        &SHELF.replace("with: {files", "with: {password: open-sesame, files"),
        1,
        &["connection `shelf`: *** is wrong"],
    );
}

#[test]
fn a_secret_is_kept_from_a_plugin_that_was_not_told_of_it() {
    let package = "penstock: 1\nparameters: {password: {type: string, sensitive: true, default: x1}}\ntasks: {a: {use: test/pry}}";
    with_fixtures(package, 1, &["secret.denied"]);
}

fn entries(folder: &Folder, log: &str) -> Vec<Value> {
    folder.read(log).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_flow_logs_each_buffer_its_plan_and_its_times() {
    let package = "
penstock: 1
logs: [{use: json-log, with: {path: run.log}, events: [all]}]
tasks:
  load:
    max_rows: 10000
    flow:
      read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}";
    let folder = Folder::new();
    folder
        .write("in.csv", "n\n".to_owned() + &"7\n".repeat(105_000))
        .write("package.yaml", package)
        .penstock(&["run", "package.yaml"])
        .expect(0, &[]);
    let logged = entries(&folder, "run.log");
    let of = |event: &'static str| logged.iter().filter(move |entry| entry["event"] == event);
    let mut rows: Vec<u32> =
        of("OnPipelineRowsSent").map(|entry| entry["data"]["rows"].as_str().unwrap().parse().unwrap()).collect();
    rows.sort_unstable();
    assert_eq!(rows, [vec![5000], vec![10_000; 10]].concat());
    let sent = &of("OnPipelineRowsSent").next().unwrap()["data"];
    assert_eq!([&sent["path"], &sent["component"], &sent["input"]], ["read.output", "save", "input"]);
    assert_eq!(of("OnProgress").map(|entry| &entry["message"]).collect::<Vec<_>>(), ["in.csv"]);
    assert_eq!(of("PipelineComponentTime").count(), 2);
    for event in ["BufferSizeTuning", "PipelineInitialization", "PipelineExecutionTrees", "PipelineExecutionPlan"] {
        assert_eq!(of(event).count(), 1, "{event}");
    }
}

#[test]
fn each_container_chooses_what_is_logged_and_a_failing_provider_only_warns() {
    let package = "
penstock: 1
max_parallel: 1
logs:
  - {name: main, use: json-log, with: {path: main.log}, events: [OnInformation]}
  - {name: side, use: json-log, with: {path: side.log}, events: [OnInformation]}
  - {name: full, use: json-log, with: {path: /dev/full}}
  - {name: lost, use: json-log, with: {path: absent/run.log}}
tasks:
  usual: {use: raise-event, with: {message: one}}
  quiet:
    logging: off
    tasks:
      silent: {use: raise-event, with: {message: two}}
      loud: {use: raise-event, with: {message: three}, logging: {events: [OnPostExecute], fields: [code], logs: [main]}}";
    let folder = Folder::new();
    folder
        .write("package.yaml", package)
        .penstock(&["run", "package.yaml"])
        .expect(0, &["log full", "log lost", "goes on without this log"]);
    let brief = |log| {
        entries(&folder, log)
            .iter()
            .map(|entry| format!("{} {} {}", entry["source"], entry["message"], entry["code"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(brief("main.log"), [r#""package/usual" "one" null"#, r#""package/quiet/loud" null "success""#]);
    assert_eq!(brief("side.log").len(), 1);
}

/// A key made for this test alone.
const KEY: &str = "AGE-SECRET-KEY-16XS6EVCU2F039D7MWZ08FXFEKYCKWK774Z7X8NN68K73HRSHZ5CQ9PZC9U";
const RECIPIENT: &str = "age14yaf7v7n7kf8486s0727dxn2mqqaw0f87s7ad06d6wdtzqvm4auqan3mxy";

#[test]
fn a_secret_is_encrypted_with_a_password_or_to_a_key() {
    for (arguments, name, right, wrong) in [
        (&["encrypt"][..], "PENSTOCK_PASSWORD", "correct horse", "battery"),
        (&["encrypt"], "PENSTOCK_KEY_FILE", "key.txt", "/dev/null"),
        (&["encrypt", "--recipient", RECIPIENT], "PENSTOCK_KEY_FILE", "key.txt", "/dev/null"),
    ] {
        let folder = Folder::new();
        let encrypted = feed(folder.write("key.txt", KEY).command(arguments).env(name, right), b"s3same\n".into())
            .expect(0, &[])
            .stdout;
        let package = format!(
            "penstock: 1\nparameters:\n  p:\n    type: string\n    default: {encrypted}tasks:
  a: {{use: raise-event, with: {{message: {{expr: '@p + \" is known\"'}}}}}}
  b: {{after: {{task: a, when: '@p == \"s3\" + \"same\"'}}, use: raise-event}}"
        );
        let run = |value| {
            feed(folder.write("package.yaml", &package).command(&["run", "package.yaml"]).env(name, value), Vec::new())
        };
        run(right).expect(0, &["*** is known", "b: succeeded"]);
        run(wrong).expect(5, &[&format!("{name} is not what this value was encrypted with")]);
        folder.penstock(&["run", "package.yaml"]).expect(5, &[&format!("{name} is not set")]);
    }
}
