//! A project in one file, run in another folder.

use std::io::{Cursor, Read, Write};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, feed};

const PROJECT: &str = "
penstock: 1
parameters: {inbox: {type: string, default: data}}
connections: {db: {use: sqlite, with: {path: dw.db}}}
environments: {prod: {connections.db.with.path: prod.db}}
deployment:
  files: [data, sql/*.sql]
  settable: [parameters.*, project.parameters.*, project.connections.*.with.path]
";

const DAILY: &str = r#"
penstock: 1
project: ../project.yaml
parameters: {out: {type: string, default: nowhere}}
configurations: [{file: base.yaml}, {file: site.yaml, optional: true}]
tasks:
  setup: {use: execute-package, with: {path: steps/setup.yaml}}
  load:
    after: [setup]
    flow:
      read:
        use: flat-file-source
        with: {path: {expr: '"../" + @inbox + "/*.csv"'}, columns: {account: string, amount: int32}}
      add: {use: example/running-total, from: read, with: {account: account, amount: amount, total: total}}
      save: {use: flat-file-destination, from: add, with: {path: {expr: '@out'}, header: false}}
"#;

const SETUP: &str = "
penstock: 1
project: ../../project.yaml
tasks: {make: {use: execute-sql, with: {connection: db, file: ../../sql/schema.sql}}}";

fn run(folder: &Folder, line: &str) -> Ran {
    folder.penstock(&line.split(' ').collect::<Vec<_>>())
}

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("project.yaml", PROJECT).write("jobs/daily.yaml", DAILY).write("jobs/steps/setup.yaml", SETUP);
    folder.write("jobs/base.yaml", "parameters: {out: out.csv}").write("jobs/site.yaml", "parameters: {out: mine.csv}");
    folder
        .write("sql/schema.sql", "create table if not exists t (hushhush int)")
        .write("data/1.csv", "account,amount\na,1\n");
    let guest = plugin("running-total", Form::Wasm);
    run(&folder, &format!("plugin pack --name totals --version 1.0.0 --wasm {guest}")).expect(0, &[]);
    run(&folder, "plugin install totals-1.0.0.bundle").expect(0, &[]);
    folder
}

/// A folder with nothing but `a.deploy`.
fn installed(project: &Folder, arguments: &str) -> Folder {
    run(project, &format!("deploy --out a.deploy {arguments}")).expect(0, &[]);
    let site = Folder::new();
    site.write("a.deploy", std::fs::read(project.path("a.deploy")).unwrap());
    site
}

#[test]
fn its_files_are_seen_beside_it_and_only_results_are_left_there() {
    let site = installed(&project(), "jobs/daily.yaml");
    site.write("data/2.csv", "account,amount\na,2\n").write("data/1.csv", "hidden by the deployment's");
    run(&site, "validate a.deploy --offline").expect(0, &[]);
    run(&site, "run a.deploy --environment prod").expect(0, &[]);
    assert_eq!(site.read("jobs/out.csv"), "a,1,1\na,2,3\n");
    assert_eq!(site.names(), ["a.deploy", "data", "jobs", "prod.db"]);
    run(&site, "run a.deploy --param out=../data/1.csv").expect(1, &["deployment.read_only"]);
}

#[test]
fn a_project_has_all_of_its_packages() {
    let site = installed(&project(), "project.yaml");
    run(&site, "run a.deploy").expect(5, &["--package", "jobs/daily.yaml, jobs/steps/setup.yaml"]);
    run(&site, "run a.deploy --package jobs/steps/setup").expect(0, &[]);
    assert_eq!(site.names(), ["a.deploy", "dw.db", "jobs"]);
}

#[test]
fn an_installation_sets_only_what_the_author_allows() {
    let site = installed(&project(), "jobs/daily.yaml");
    site.write("jobs/site.yaml", "parameters: {out: theirs.csv}");
    run(&site, "run a.deploy --set project.connections.db.with.path=other.db").expect(0, &[]);
    assert!(site.path("jobs/theirs.csv").exists() && site.path("other.db").exists());

    let refused = ["deployment.fixed", "it lets you set parameters.*"];
    run(&site, "run a.deploy --set tasks.setup.disabled=true").expect(5, &refused);
    run(&site, "run a.deploy --set parameters.out.sensitive=false").expect(5, &refused);
    run(site.write("more.yaml", "tasks: {setup: {disabled: true}}"), "run a.deploy --config more.yaml")
        .expect(5, &refused);
    run(&site, "run a.deploy --plugins .").expect(5, &["its own plugins"]);
    run(site.write("jobs/site.yaml", "tasks.setup.disabled: true"), "run a.deploy").expect(5, &refused);
}

/// The archive with one entry edited, or left out if nothing remains of it.
fn edited(archive: &[u8], name: &str, edit: impl Fn(String) -> String) -> Vec<u8> {
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(archive)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    for index in 0..old.len() {
        let (mut entry, mut text) = (old.by_index(index).unwrap(), String::new());
        if entry.name() != name {
            drop(entry);
            new.raw_copy_file(old.by_index_raw(index).unwrap()).unwrap();
            continue;
        }
        entry.read_to_string(&mut text).unwrap();
        if let Some(text) = Some(edit(text)).filter(|text| !text.is_empty()) {
            new.start_file(name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
            new.write_all(text.as_bytes()).unwrap();
        }
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn a_signature_covers_all_of_it() {
    let project = project();
    let key = run(&project, "plugin key new me.key").expect(0, &[]).stdout;
    let site = installed(&project, "jobs/daily.yaml --key me.key");
    run(&site, "run a.deploy --trusted").expect(5, &[key.trim(), "do not trust"]);
    run(&site, &format!("plugin key trust {} --name author", key.trim())).expect(0, &[]);
    run(&site, "run a.deploy --trusted").expect(0, &[]);

    let whole = std::fs::read(site.path("a.deploy")).unwrap();
    for (changed, why) in [
        (edited(&whole, "files/sql/schema.sql", |_| "drop table t".into()), "`sql/schema.sql` has been changed"),
        (edited(&whole, "deployment.json", |text| text.replace("\"parameters.*", "\"*.*")), "since it was signed"),
        (edited(&whole, "deployment.json", |text| text.replace("\"format\": 1", "\"format\": 2")), "a later Penstock"),
        (edited(&whole, "signature.json", |_| String::new()), "signed by nobody"),
        (whole[..whole.len() / 2].into(), "cut short"),
    ] {
        run(site.write("b.deploy", changed), "run b.deploy --trusted").expect(5, &[why]);
    }
}

#[test]
fn an_encrypted_one_shows_not_even_its_names() {
    let (project, site) = (project(), Folder::new());
    let with = |folder: &Folder, arguments: &[&str], password| {
        feed(folder.command(arguments).env("PENSTOCK_PASSWORD", password).env("TMPDIR", site.path("tmp")), Vec::new())
    };
    with(&project, &["deploy", "jobs/daily.yaml", "--encrypt"], "sesame").expect(0, &[]);
    let bytes = std::fs::read(project.path("daily.deploy")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("schema.sql"));
    site.write("a.deploy", bytes).write("tmp/keep", "");
    run(&site, "run a.deploy").expect(5, &["PENSTOCK_PASSWORD is not set"]);
    with(&site, &["run", "a.deploy"], "barley").expect(5, &["is not what the deployment"]);
    with(&site, &["run", "a.deploy"], "sesame").expect(0, &[]);
    assert_eq!((site.read("jobs/out.csv").as_str(), site.path("tmp").read_dir().unwrap().count()), ("a,1,1\n", 1));
}

#[test]
fn what_would_not_run_is_not_packed() {
    for (file, text, why) in [
        ("project.yaml", PROJECT.replace("sql/*.sql", "sql/*.sq"), "no file matches `sql/*.sq`"),
        ("jobs/steps/setup.yaml", SETUP.replace("connection: db", "connection: dv"), "`dv`"),
        ("penstock.lock", r#"{"format": 1, "bundles": {}}"#.into(), "no component `example/running-total`"),
    ] {
        let project = project();
        run(project.write(file, text), "deploy jobs/daily.yaml").expect(5, &[why]);
        assert!(!project.path("daily.deploy").exists());
    }
}

#[test]
fn its_native_code_needs_trust() {
    let (project, library) = (Folder::new(), plugin("penstock-fixtures", Form::Native));
    run(&project, &format!("plugin pack --name tests --version 1.0.0 --native {library}")).expect(0, &[]);
    run(&project, "plugin install tests-1.0.0.bundle --yes --grant native").expect(0, &[]);
    let site = installed(
        project.write("a.yaml", "penstock: 1\ntasks: {a: {flow: {n: {use: test/numbers, with: {count: 1}}}}}"),
        "a.yaml",
    );
    run(&site, "run a.deploy").expect(5, &["bundle.native", "--grant native"]);
    run(&site, "run a.deploy --grant native").expect(0, &[]);
}
