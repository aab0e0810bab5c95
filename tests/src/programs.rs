//! The execute process task with programs that are hard to stop or to feed.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use crate::folder::{Folder, Ran, package};

/// A folder whose package runs `script`, with more keys for its `with` and for its task.
fn running(script: &str, with: &str, task: &str) -> Folder {
    let folder = Folder::new();
    folder.write("job.sh", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(folder.path("job.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    folder
        .write("package.yaml", package(&format!("use: execute-process\nwith: {{program: ./job.sh, {with}}}\n{task}")));
    folder
}

fn signal(pid: &str, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

/// One that has ended stays a zombie until something reaps it.
fn is_alive(pid: &str) -> bool {
    let state = Ran::from(Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap()).stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    for _ in 0..1000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("{what} never happened");
}

#[test]
fn cancelling_asks_the_whole_group_to_end_and_then_kills_it() {
    let script = r#"
trap 'seq 100000; echo tidied > tidied; exit' TERM
sh -c 'trap "" TERM; echo $$ > new; mv new stubborn; exec sleep 60' &
wait"#;
    let folder = running(script, "", "");
    let penstock = folder.command(&["run", "package.yaml"]).spawn().unwrap();
    wait_until("the start", || folder.path("stubborn").exists());
    signal(&penstock.id().to_string(), "TERM");
    Ran::from(penstock.wait_with_output().unwrap()).expect(3, &[]);
    assert_eq!(folder.read("tidied"), "tidied\n");
    wait_until("the grandchild's end", || !is_alive(&folder.read("stubborn")));
}

#[test]
fn a_program_that_never_stops_writing_runs_out_of_time() {
    let folder = running("echo $$ > pid; exec yes", "", "timeout: 2s");
    folder.penstock(&["run", "package.yaml"]).expect(1, &["time"]);
    assert!(!is_alive(&folder.read("pid")));
}

#[test]
fn a_grandchild_that_holds_the_pipes_is_left_running() {
    let folder = running("sleep 60 & echo $! > pid; echo started", "", "");
    folder.penstock(&["run", "package.yaml"]).expect(0, &["started", "left a process running"]);
    assert!(is_alive(&folder.read("pid")));
    signal(&folder.read("pid"), "KILL");
}

#[test]
fn input_larger_than_a_pipe_neither_deadlocks_nor_must_be_read() {
    let text = "x".repeat(500_000);
    for (script, copied) in [("tee copy", text.len()), ("head -c 5 > copy", 5)] {
        let folder = running(script, &format!("stdin: {text}"), "");
        folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
        assert_eq!(folder.read("copy").len(), copied);
    }
}

#[test]
fn a_secret_in_the_environment_does_not_reach_the_program() {
    let folder = running(r#"echo "$PLAIN,$TOKEN" > seen"#, "", "");
    let parameters = "parameters: {token: {type: string, sensitive: true, default: {env: TOKEN}}}";
    folder.write("package.yaml", folder.read("package.yaml") + parameters);
    let output = folder.command(&["run", "package.yaml"]).envs([("PLAIN", "plain"), ("TOKEN", "hush-hush")]).output();
    Ran::from(output.unwrap()).expect(0, &[]);
    assert_eq!(folder.read("seen"), "plain,\n");
}
