//! What is made from the components' schemas.

use std::process::Command;

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, repository, tool};

#[test]
fn the_reference_is_what_the_components_declare() {
    let shown = Folder::new().penstock(&["plugin", "show"]).expect(0, &[]).stdout;
    let written = std::fs::read_to_string(repository().join("docs/reference.md")).unwrap();
    assert!(written == shown, "run `cargo run -- plugin show > docs/reference.md`");
    let bare: Vec<_> = shown.lines().filter(|line| line.starts_with("- ") && !line.contains("): ")).collect();
    assert!(bare.is_empty(), "these properties have no doc comment: {bare:#?}");
}

#[test]
fn a_guest_is_shown_with_its_versions() {
    let (folder, guest) = (Folder::new(), plugin("penstock-fixtures", Form::Wasm));
    let shown = folder.penstock(&["plugin", "show", "test/reach", "--plugins", &guest]).expect(0, &[]).stdout;
    for part in ["version 2, and it also reads 1", "required; no expression", "`target` (list of text; required): In"] {
        assert!(shown.contains(part), "{shown}");
    }
    folder.penstock(&["plugin", "show", "lokup"]).expect(4, &["did you mean `lookup`"]);
}

#[test]
fn the_schema_takes_every_valid_package_and_finds_slips() {
    let folder = Folder::new();
    folder.write("schema.json", folder.penstock(&["schema"]).expect(0, &[]).stdout);
    let mut python = Command::new(tool("python"));
    python.arg(repository().join("tests/check_schema.py")).arg(folder.path("schema.json"));
    Ran::from(python.output().unwrap()).expect(0, &[]);
}
