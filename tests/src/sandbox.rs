//! A guest gets what it was granted and no more, and each denial names the grant that would allow it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, package};

const AROUND: &str = "
variables: {total: {type: int32, value: 7}, other: {type: int32}}
connections: {db: {use: sqlite, with: {path: a.db}}, store: {use: file, with: {path: private}}}";

fn run(with: &str, name: &str, grants: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("in/a.txt", "a").write("private/b.txt", "b").write("child.yaml", "penstock: 1\ntasks: {}");
    std::os::unix::fs::symlink("../private", folder.path("in/link")).unwrap();
    let guest = plugin("penstock-fixtures", Form::Wasm);
    let mut arguments = vec!["run", "package.yaml", "--plugins", &guest];
    arguments.extend(grants.iter().flat_map(|grant| ["--grant", grant]));
    folder.write("package.yaml", package(&format!("use: {name}\nwith: {{{with}}}")) + AROUND).penstock(&arguments)
}

/// `action` may go on with more properties.
fn reach(action: &str, target: &str, grants: &[&str]) -> Ran {
    let pieces: Vec<char> = target.chars().collect();
    run(&format!("target: {}, action: {action}", json!(pieces)), "test/reach", grants)
}

#[test]
fn the_grant_that_a_denial_names_allows_it() {
    for (action, target, grant, got) in [
        ("read", "private/b.txt", "read:private/b.txt", "b"),
        ("read", "store://b.txt", "connection:store", "b"),
        ("list", "private", "read:private", "1"),
        ("remove", "private/b.txt", "write:private/b.txt", ""),
        ("copy, path: in/a.txt", "c.txt", "write:c.txt", ""),
        ("variable", "total", "variable:total", "7"),
        ("set", "User::total", "variable:User::total", ""),
        ("database", "db", "connection:db", "sqlite"),
        ("package, path: child.yaml", "child.yaml", "packages", ""),
    ] {
        reach(action, target, &[]).expect(1, &["sandbox.denied", &format!("`--grant {grant}`")]);
        reach(action, target, &[grant]).expect(0, &[&format!("got <{got}>")]);
    }
}

#[test]
fn what_the_properties_name_needs_no_more() {
    reach("read, path: in", "in/a.txt", &[]).expect(0, &["got <a>"]);
    reach("database, connection: db", "db", &[]).expect(0, &["got <sqlite>"]);
    run("action: variable, target: total", "test/reach", &[]).expect(0, &["got <7>"]);
}

#[test]
fn a_granted_folder_has_no_way_out() {
    reach("find", "in/*.txt", &["read:in"]).expect(0, &["got <in/a.txt>"]);
    for (action, target) in [
        ("read", "in/../private/b.txt"),
        ("read", "in/absent/../../private/b.txt"),
        ("read", "in/link/b.txt"),
        ("list", "in/link"),
        ("find", "in/*/b.txt"),
        ("find", "in/*/../*/b.txt"),
        ("read", "input"),
        ("read", "-"),
        ("copy", "in/c.txt"),
        ("remove", "in/a.txt"),
    ] {
        reach(action, target, &["read:in"]).expect(1, &["sandbox.denied"]);
    }
}

#[test]
fn an_assignment_needs_each_of_its_variables() {
    reach("assign", "@other = @total", &["variable:other"]).expect(1, &["--grant variable:total"]);
    reach("assign", "@other = @total", &["variable:total"]).expect(1, &["--grant variable:other"]);
    reach("assign", "@other = @total", &["variable:total", "variable:other"]).expect(0, &[]);
}

#[test]
fn memory_and_time_are_granted_too() {
    reach("limits", "", &[]).expect(0, &["got <1024 30s>"]);
    reach("limits", "", &["memory:64MiB", "time:2m"]).expect(0, &["got <64 120s>"]);
}

/// A server on loopback that gives one answer to all, and keeps the requests.
fn server(status: &'static str, location: String) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (address, heard) = (listener.local_addr().unwrap().to_string(), requests.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            heard.lock().unwrap().push(head.collect());
            let head = format!("HTTP/1.1 {status}\r\nlocation: {location}\r\nconnection: close\r\ncontent-length: 2");
            write!(stream, "{head}\r\n\r\nhi").ok();
        }
    });
    (address, requests)
}

#[test]
fn a_server_that_is_not_on_the_list_is_not_reached_by_a_redirect_either() {
    let (other, other_heard) = server("200 OK", "/".into());
    let (listed, listed_heard) = server("302 Found", format!("http://{other}/"));
    let (grant, missing) = (format!("http:{listed}"), format!("http:{other}"));
    for target in [format!("http://{other}/"), format!("http://{listed}/"), format!("http://{listed}@{other}/")] {
        reach("http", &target, &[&grant]).expect(1, &["sandbox.denied", &format!("--grant {missing}")]);
    }
    assert_eq!((listed_heard.lock().unwrap().len(), other_heard.lock().unwrap().len()), (1, 0));

    reach("http", &format!("http://{listed}/"), &[&grant, &missing]).expect(0, &["got <hi>"]);
    assert!(listed_heard.lock().unwrap()[1].contains("sesame") && !other_heard.lock().unwrap()[0].contains("sesame"));
}

#[test]
fn redirects_without_end_are_an_error() {
    let (address, _) = server("302 Found", "/".into());
    reach("http", &format!("http://{address}/"), &[&format!("http:{address}")]).expect(1, &["more than 10 times"]);
}

#[test]
fn a_package_may_have_an_older_version_of_the_properties() {
    for name in ["test/reach@1", "test/reach"] {
        run("variable: total", name, &[]).expect(0, &["got <7>"]);
    }
    run("variable: total", "test/reach@2", &[]).expect(5, &["no property `variable`"]);
    run("variable: total", "test/reach@3", &[]).expect(5, &["version 3"]);
}

#[test]
fn a_literal_property_takes_no_expression() {
    reach(r#"{expr: '"limits"'}"#, "", &[]).expect(5, &["property.literal"]);
}
