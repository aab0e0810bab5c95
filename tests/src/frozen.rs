//! Plugins that were built for an earlier release keep loading.

use crate::builds::{Form, plugin};
use crate::folder::{Folder, repository};

const PACKAGE: &str = "
penstock: 1
variables: {item: {type: int64}}
connections: {echo: {use: v1/connection}, db: {use: sqlite, with: {path: a.db}}}
logs: [{use: v1/log, events: [PackageStart, PackageEnd]}]
tasks:
  ask: {use: v1/task}
  each:
    foreach: {use: v1/enumerator, into: [item]}
    tasks:
      load:
        flow:
          read: {use: v1/source}
          times: {use: v1/transform, from: read}
          save: {use: v1/destination, from: times}
";

#[test]
fn a_guest_of_version_1_runs_a_component_of_each_kind() {
    let (folder, guest) = (Folder::new(), plugin("frozen-v1", Form::Wasm));
    let grants = ["--grant=write:out", "--grant=connection:*", "--grant=variable:item"];
    folder.write("package.yaml", PACKAGE).write("out/keep", "");
    folder
        .penstock(&[&["run", "package.yaml", "--plugins", &guest], &grants[..]].concat())
        .expect(0, &["got [9, 12]", "got [12, 16]"]);
    assert_eq!(folder.read("out/task.txt"), "hello sqlite");
    assert_eq!(folder.read("out/log.txt"), "PackageStart\nPackageEnd\n");
}

/// Each type and function of a file, after the name of its interface, without comments or layout.
fn declarations(path: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join(path)).unwrap();
    let code = text.lines().flat_map(|line| line.split("//").next().unwrap().split_whitespace()).collect::<String>();
    let (mut all, mut interface, mut start, mut depth) = (Vec::new(), "", 0, 0);
    for (at, character) in code.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (character, depth) {
            ('{', 1) => interface = &code[start..at],
            (';' | '}', 0) => {}
            (';' | '}', 1) if !code[start..].starts_with("use") => {
                all.push(format!("{interface} {}", &code[start..=at]))
            }
            (';', 1) => {}
            _ => continue,
        }
        start = at + 1;
    }
    all
}

/// The guest calls only some of the functions. This holds the rest still.
#[test]
fn the_contract_has_only_grown() {
    for file in ["host", "plugin", "sql", "types"] {
        let (frozen, current) =
            (declarations(&format!("tests/frozen/v1/wit/{file}.wit")), declarations(&format!("wit/v1/{file}.wit")));
        let changed: Vec<_> = frozen.iter().filter(|declaration| !current.contains(declaration)).collect();
        assert!(frozen.len() > 5 && changed.is_empty(), "add a function or an interface, and keep these: {changed:#?}");
    }
}
