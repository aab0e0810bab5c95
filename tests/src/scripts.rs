//! Scripts with a server, a signal or generated data. The rest is in `tests/cases/script`.

mod random;

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::Value as Json;

use crate::folder::{Folder, package};
use crate::server::Server;

#[test]
fn a_script_sends_requests_through_its_connection_without_seeing_the_token() {
    let folder = Folder::new();
    let server = Server::python("http_server.py", &[folder.path("server").to_str().unwrap(), "--bearer", "t0ken"]);
    let package = format!(
        "penstock: 1
connections: {{api: {{use: http, with: {{url: 'http://127.0.0.1:{}', token: t0ken}}}}}}
tasks:
  ask:
    use: script-task
    with:
      connections: [api]
      script: |
        const answer = connections.api.request('POST', 'echo', {{json: {{price: Decimal('1.50'), name: 'Zoë'}}}})
        console.log(answer.ok, answer.headers['content-type'], answer.json())
        const missing = connections.api.request('GET', 'status/404', {{headers: {{'X-Try': 2}}}})
        console.log(missing.ok, missing.status, missing.text(), connections.api)",
        server.port
    );
    let said = [r#"true application/json {price: "1.50", name: "Zoë"}"#, "false 404 status 404 {}"];
    folder.write("package.yaml", package).penstock(&["run", "package.yaml"]).expect(0, &said);
    let second: Json = serde_json::from_str(&folder.read("server/request-2.json")).unwrap();
    assert_eq!(second["headers"]["x-try"], "2");
}

#[test]
fn cancelling_the_run_stops_a_script_that_catches_everything() {
    let folder = Folder::new();
    let task = "use: script-task\nwith: {script: \"console.log('spinning'); for (;;) try { for (;;); } catch {}\"}";
    let mut child = folder.write("package.yaml", package(task)).command(&["run", "package.yaml"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("spinning")));
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let rest = lines.collect::<Vec<_>>().join("\n");
    assert_eq!(child.wait().unwrap().code(), Some(3), "{rest}");
    assert!(!rest.contains("error"), "{rest}");
}

#[test]
fn only_the_columns_that_a_script_can_reach_are_read() {
    let is_pruned = |body: &str| {
        let task = format!(
            "flow:
  read: {{use: flat-file-source, with: {{path: in.csv, columns: {{a: int32, b c: int32, spare: int32}}}}}}
  step:
    use: script-destination
    from: read
    with:
      script: |
        // processRow checks a row. It once used row.gone.
        function processRow(row) {{ {body} }}"
        );
        let folder = Folder::new();
        folder.write("in.csv", "a,b c,spare\n1,2,3\n").write("package.yaml", package(&task));
        folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
        let explained = folder.penstock(&["explain", "package.yaml"]).expect(0, &[]).stdout;
        assert!(!explained.contains("b c"), "{explained}");
        explained.contains("spare")
    };
    assert!(is_pruned("if (!/row/.test(`a row`) || row.a + row['b c'] !== 3) reject('the row is wrong')"));
    for reaches_all in ["`${JSON.stringify(row)}`", "row['spa' + 're']", "arguments[0].spare", "({...row})"] {
        assert!(!is_pruned(reaches_all), "{reaches_all}");
    }
}

#[test]
fn lines_and_characters_may_span_the_pieces_that_a_file_is_read_in() {
    let script = "let count = 0; for (const line of files.long.lines()) count += line === 'é' ? 1 : NaN; console.log(count, 'lines')";
    let task = format!("use: script-task\nwith: {{files: {{long: long.txt}}, script: \"{script}\"}}");
    // Seven bytes for every two lines, so that a piece ends at each place in turn.
    let folder = Folder::new();
    folder.write("long.txt", "é\r\né\n".repeat(300_000)).write("package.yaml", package(&task));
    folder.penstock(&["run", "package.yaml"]).expect(0, &["600000 lines"]);
}
