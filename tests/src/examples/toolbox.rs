use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use super::both_ways;
use crate::builds::Form;
use crate::folder::package;

#[test]
fn the_four_work_together() {
    for example in both_ways("toolbox") {
        example.run("backfill.yaml", &[]).expect(0, &[]);
        let reports = ["2024-01.txt", "2024-02.txt", "2024-03.txt"].map(|name| example.folder.read(name));
        assert_eq!(reports, ["sales\n", "a leap month's sales\n", "sales\n"]);
        let fetches: String = (2..5).map(|test| format!("ok {test} - backfill/each-month/fetch\n")).collect();
        let log = format!(
            "TAP version 13\nok 1 - backfill/wait\n{fetches}ok 5 - backfill/each-month\nok 6 - backfill\n1..6\n"
        );
        assert_eq!(example.folder.read("run.tap"), log);
    }
}

#[test]
fn a_failure_is_logged_with_its_reason() {
    for example in both_ways("toolbox") {
        let wrong_path = "--set=tasks.each-month.tasks.fetch.with.path=costs";
        example.run("backfill.yaml", &[wrong_path]).expect(1, &["there is no answer for `GET costs?from=2024-01-15"]);
        let log = example.folder.read("run.tap");
        assert!(log.contains("\n# ") && log.contains("\nnot ok 2 - backfill/each-month/fetch\n"), "{log}");

        std::fs::remove_file(example.folder.path("ready.flag")).unwrap();
        example
            .run("backfill.yaml", &["--set=tasks.wait.timeout=1s"])
            .expect(1, &["waiting: ready.flag does not exist"]);
    }
}

#[test]
fn the_first_version_of_periods_still_runs() {
    for example in both_ways("toolbox") {
        let firsts = |usage: &str, more: &str| {
            let task = format!(
                "
foreach: {{use: {usage}, with: {{from: 2024-02-28, to: 2024-03-04, {more}}}, into: [day]}}
tasks: {{note: {{use: expression, with: {{set: '@all = @all + RIGHT(@day, 5) + \" \"'}}}}}}"
            );
            example.folder.write("old.yaml", package(&task) + "variables: {day: {type: string}, all: {type: string}}");
            example.run("old.yaml", &["--report=report.json"]).expect(0, &[]);
            let report: serde_json::Value = serde_json::from_str(&example.folder.read("report.json")).unwrap();
            report["variables"]["all"].as_str().unwrap().to_owned()
        };
        assert_eq!(firsts("example/periods@2", "by: week"), "02-28 03-04 ");
        assert_eq!(firsts("example/periods@1", "monthly: true"), "02-28 03-01 ");
        assert_eq!(firsts("example/periods", "monthly: false"), "02-28 02-29 03-01 03-02 03-03 03-04 ");
    }
}

/// A server on loopback that answers with these statuses in turn, and tells each request's first line.
fn serve(statuses: &'static [u16]) -> (u16, Receiver<String>) {
    let (listener, (tell, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for (status, stream) in statuses.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            tell.send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().remove(0)).unwrap();
            write!(stream, "HTTP/1.1 {status} Status\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
        }
    });
    (port, requests)
}

#[test]
fn waiting_for_a_server_takes_a_grant_in_the_sandbox() {
    for example in both_ways("toolbox") {
        let (port, requests) = serve(&[503, 404, 200, 401]);
        let task =
            format!("use: example/wait-for\nwith: {{url: 'http://127.0.0.1:{port}/ready', every: 10ms}}\ntimeout: 1m");
        example.folder.write("wait.yaml", package(&task));
        let grant = format!("http:127.0.0.1:{port}");
        if example.form == Form::Wasm {
            example.run("wait.yaml", &[]).expect(1, &["sandbox.denied", &grant]);
            assert_eq!(requests.try_iter().count(), 0);
        }
        example.run("wait.yaml", &["--grant", &grant]).expect(0, &["answers 503", "answers 404"]);
        assert_eq!(requests.try_iter().collect::<Vec<_>>(), ["GET /ready HTTP/1.1"; 3]);
        example.run("wait.yaml", &["--grant", &grant]).expect(1, &["answers 401"]);
    }
}
