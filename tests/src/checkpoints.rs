//! A run goes on from where the last one stopped, and never skips new work.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde_json::Value;

use crate::folder::{Folder, Ran, repository};

/// Loads and archives each file. `start` and `finish` leave a line in `trail.csv` each time they run.
const NIGHTLY: &str = r#"
penstock: 1
parameters:
  day: {type: string, default: mon}
  password: {type: string, sensitive: true, default: one-secret}
variables:
  file: {type: string}
  rows: {type: int64}
  total: {type: int64}
  names: {type: rowset}
  name: {type: string}
  greeted: {type: string}
checkpoint: {path: run.checkpoint}
tasks:
  start:
    flow:
      read: {use: flat-file-source, with: {path: names.csv, columns: {name: string, born: date}}}
      keep: {use: recordset-destination, from: read, with: {variable: names}}
      note: {use: flat-file-destination, from: read, with: {path: trail.csv, if_exists: append, header: false, columns: [name]}}
  each:
    after: [start]
    foreach: {use: files, with: {folder: in}, into: [file]}
    tasks:
      load:
        flow:
          read: {use: flat-file-source, with: {path: {expr: "@file"}, columns: {n: int32}}}
          count: {use: row-count, from: read, with: {variable: rows}}
          save: {use: flat-file-destination, from: count, with: {path: out.csv, if_exists: append}}
      add: {after: [load], use: expression, with: {set: '@total = @total + @rows'}}
      archive: {after: [add], use: file-system, with: {operation: move, from: {expr: "@file"}, to: archive/}}
      confirm: {after: [archive], use: file-system, with: {operation: copy, from: gate, to: passed, if_exists: replace}}
  alarm:
    after: [{task: each, result: failure}]
    use: raise-event
    with: {message: the alarm rang}
  greet:
    after: [each]
    foreach: {use: rowset, with: {variable: names}, into: [name]}
    tasks: {say: {use: expression, with: {set: '@greeted = @greeted + @name'}}}
"#;

fn run(folder: &Folder, more: &[&str]) -> Ran {
    folder.penstock(&[&["run", "package.yaml", "--report", "report.json"], more].concat())
}

fn report(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("report.json")).unwrap()
}

/// A first night that fails at its second file.
fn failed_night() -> Folder {
    let folder = Folder::new();
    folder.write("package.yaml", NIGHTLY).write("names.csv", "name,born\nAnn,\n\"B,o\",2000-01-01\n").write("gate", "");
    folder.write("in/a.csv", "n\n1\n2\n").write("in/b.csv", "n\nx\n").write("in/c.csv", "n\n4\n");
    run(&folder, &[]).expect(1, &["the alarm rang"]);
    folder
}

#[test]
fn a_loop_resumes_at_the_item_that_failed_with_its_variables_and_rowsets() {
    let folder = failed_night();
    run(&folder, &[]).expect(1, &["resuming from", "the alarm rang"]);
    folder.write("in/b.csv", "n\n3\n").write("names.csv", "not read again");
    run(&folder, &["--param", "password=corrected"]).expect(0, &["start: finished by an earlier run"]);
    assert_eq!(folder.read("out.csv"), "n\n1\n2\n3\n4\n");
    assert_eq!(folder.read("trail.csv"), "Ann\n\"B,o\"\n");
    let report = report(&folder);
    assert_eq!((&report["variables"]["total"], &report["variables"]["greeted"]), (&"4".into(), &"AnnB,o".into()));
    assert!(!folder.path("run.checkpoint").exists());
}

#[test]
fn a_new_file_with_a_finished_name_is_loaded_and_a_bad_one_may_be_taken_away() {
    let folder = failed_night();
    std::fs::remove_file(folder.path("in/b.csv")).unwrap();
    std::fs::remove_file(folder.path("archive/a.csv")).unwrap();
    run(folder.write("in/a.csv", "n\n70\n"), &[]).expect(0, &[]);
    assert_eq!(folder.read("out.csv"), "n\n1\n2\n70\n4\n");
}

#[test]
fn a_half_finished_item_goes_on_although_its_file_has_moved() {
    let folder = failed_night();
    std::fs::remove_file(folder.path("gate")).unwrap();
    run(folder.write("in/b.csv", "n\n3\n"), &[]).expect(1, &["gate"]);
    assert!(folder.path("archive/b.csv").exists());
    run(folder.write("gate", ""), &[]).expect(0, &[]);
    assert_eq!(folder.read("out.csv"), "n\n1\n2\n3\n4\n");
    assert_eq!(report(&folder)["tasks"]["each/confirm"]["runs"], 2);
}

#[test]
fn a_checkpoint_that_could_skip_new_work_is_refused_with_the_reason() {
    let folder = failed_night();
    folder.write("in/b.csv", "n\n3\n");
    run(&folder, &["--param", "day=tue"]).expect(1, &["`day` was \"mon\", and is now \"tue\""]);
    run(&folder, &["--set", "checkpoint.max_age=1ms"]).expect(1, &["it has expired"]);
    run(&folder, &["--set", "variables.total=5"])
        .expect(1, &["the task `each/add`, which has finished or committed, has changed"]);
    run(&folder, &["--set", "name=other"]).expect(1, &["it is of the package `package`"]);
    for (old, new, reason) in [
        ("names.csv", "other.csv", "`start`, which has finished or committed, has changed"),
        ("confirm:", "check:", "no longer in"),
    ] {
        run(folder.write("package.yaml", NIGHTLY.replace(old, new)), &[]).expect(1, &[reason]);
    }
    assert_eq!(folder.read("out.csv"), "n\n1\n2\n");

    let harmless = NIGHTLY
        .replace("  start:\n", "  # A comment.\n  start:\n    retry: 2\n    description: Reads.\n")
        .replace("@name'", "UPPER(@name)'");
    run(folder.write("package.yaml", harmless), &[]).expect(0, &["resuming from"]);
}

#[test]
fn resume_may_be_never_always_or_forced() {
    let folder = failed_night();
    run(&folder, &["--param=day=tue", "--set=checkpoint.resume=force"])
        .expect(1, &["start: finished by an earlier run"]);
    run(folder.write("in/b.csv", "n\n3\n"), &["--set=checkpoint.resume=never"]).expect(0, &["start: succeeded"]);
    run(&folder, &["--set=checkpoint.resume=always"]).expect(1, &["there is none"]);
    assert!(!folder.path("run.checkpoint").exists());
}

#[test]
fn another_file_a_later_format_and_damage_are_refused_and_left_alone() {
    let folder = failed_night();
    let whole = folder.read("run.checkpoint");
    let later = whole.replacen("\"penstock_checkpoint\":1", "\"penstock_checkpoint\":2", 1);
    for (content, reason) in [
        ("id,n\n", "not a checkpoint"),
        (&later, "format 1 only"),
        (&whole.replacen("finished", "finis", 1), "is damaged"),
    ] {
        run(folder.write("run.checkpoint", content), &[]).expect(1, &[reason]);
        assert_eq!(folder.read("run.checkpoint"), content);
    }
}

const COUNTING: &str = "
penstock: 1
variables: {i: {type: int32}, n: {type: int32}, sum: {type: int64}}
checkpoint: {path: run.checkpoint}
tasks:
  count:
    for: {init: '@i = 1', while: '@i <= ROUNDS', step: '@i = @i + 1'}
    tasks:
      each:
        foreach: {use: items, with: {items: [1, 1, 2]}, into: [n]}
        tasks:
          add: {use: expression, with: {set: '@sum = @sum + @i * @n'}}
          say: {after: [add], use: raise-event, with: {message: tick}}
  last: {after: [count], use: file-system, with: {operation: copy, from: gate, to: passed, if_exists: replace}}
";

#[test]
fn a_checkpoint_cut_anywhere_resumes_to_the_same_result() {
    let folder = Folder::new();
    run(folder.write("package.yaml", COUNTING.replace("ROUNDS", "2")), &[]).expect(1, &[]);
    let whole = folder.write("gate", "").read("run.checkpoint");
    for length in (0..whole.len()).step_by(89).chain([5, whole.len()]) {
        run(folder.write("run.checkpoint", &whole[..length]), &[]).expect(0, &[]);
        assert_eq!(report(&folder)["variables"]["sum"], "12", "cut at {length}");
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_adds_up_exactly() {
    let folder = Folder::new();
    folder.write("package.yaml", COUNTING.replace("ROUNDS", "100"));
    for kill in 0..12 {
        let mut child = folder.command(&["run", "package.yaml"]).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        lines.filter(|line| line.as_ref().unwrap().contains("tick")).nth(kill);
        std::thread::sleep(Duration::from_micros(kill as u64 * 170));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    run(folder.write("gate", ""), &[]).expect(0, &["resuming from"]);
    assert_eq!(report(&folder)["variables"]["sum"], "20200");
}

#[test]
fn two_runs_cannot_share_a_checkpoint() {
    let folder = Folder::new();
    folder.write(
        "package.yaml",
        "penstock: 1\ncheckpoint: {path: run.checkpoint}\ntasks: {hold: {use: wait, with: {file: go, every: 10ms}}}",
    );
    let mut first = folder.command(&["run", "package.yaml"]).spawn().unwrap();
    let mut lines = BufReader::new(first.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("hold: started")));
    run(&folder, &["--set=checkpoint.resume=never"]).expect(1, &["another run is using it"]);
    folder.write("go", "");
    assert!(first.wait().unwrap().success());
}

#[test]
fn a_forgiven_failure_is_not_repeated_and_a_task_that_fetched_a_secret_is() {
    let package = "
penstock: 1
parameters: {password: {type: string, sensitive: true, default: hunter-two}}
variables: {token: {type: string}, valid: {type: bool}}
checkpoint: {path: run.checkpoint}
tasks:
  login: {use: expression, with: {set: '@token = REVERSE(@password)'}}
  optional: {after: [login], use: raise-event, with: {event: OnError, message: none today}}
  instead: {after: [{task: optional, result: failure, handles_failure: true}], use: raise-event}
  last: {after: [{task: instead, when: '@token != \"\"'}], use: file-system, with: {operation: move, from: gate, to: passed}}";
    let folder = Folder::new();
    run(folder.write("package.yaml", package), &[]).expect(1, &["none today"]);
    let again = run(folder.write("gate", ""), &[])
        .expect(0, &["login: succeeded", "instead: finished by an earlier run", "last: succeeded"]);
    assert!(!again.stderr.contains("none today"));
}

#[test]
fn the_inbox_example_loads_archives_mails_and_resumes() {
    let (folder, example) = (Folder::new(), repository().join("examples/inbox"));
    for name in ["inbox.yaml", "drop/monday.csv", "drop/tuesday.csv", "drop/wednesday.csv"] {
        folder.write(name, std::fs::read(example.join(name)).unwrap());
    }
    folder.penstock(&["validate", "inbox.yaml"]).expect(0, &[]);
    std::fs::create_dir(folder.path("mail")).unwrap();
    let server = crate::server::Server::python("smtp_server.py", &[folder.path("mail").to_str().unwrap()]);
    let arguments = [
        "run",
        "inbox.yaml",
        "--param=min_age=0",
        "--param=mail_to=ops@example.com",
        &format!("--param=mail_port={}", server.port),
    ];
    folder.penstock(&arguments).expect(1, &["drop/tuesday.csv, line 3"]);
    let mails: String = folder
        .path("mail")
        .read_dir()
        .unwrap()
        .map(|mail| std::fs::read_to_string(mail.unwrap().path()).unwrap())
        .collect();
    assert_eq!(mails.matches("Subject: inbox: load failed on drop/tuesday.csv").count(), 1, "{mails}");

    folder.write("drop/tuesday.csv", folder.read("drop/tuesday.csv").replace("ten", "10"));
    folder.penstock(&arguments).expect(0, &["resuming from"]);
    assert_eq!(folder.read("sales.csv").lines().count(), 7);
    assert_eq!(
        (folder.path("archive").read_dir().unwrap().count(), folder.path("drop").read_dir().unwrap().count()),
        (3, 0)
    );
}
