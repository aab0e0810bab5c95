//! A faulty plugin fails its component with a clear error, and the host lives on.

use crate::builds::{Form, plugin};
use crate::folder::Folder;

const PACKAGE: &str = "
penstock: 1
tasks:
  load:
    flow:
      numbers: {use: test/numbers, with: {count: 3}}
      bad: {use: test/misbehave, from: numbers, with: {how: HOW}}
      save: {use: flat-file-destination, from: bad, with: {path: out.csv}}
  other:
    flow:
      numbers: {use: test/numbers, with: {count: 1}}
      save: {use: flat-file-destination, from: numbers, with: {path: other.csv}}
";

fn misbehave(how: &str, form: Form, exit: i32, message: &str) -> Folder {
    let (folder, plugin) = (Folder::new(), plugin("penstock-fixtures", form));
    let arguments = ["run", "package.yaml", "--plugins", &plugin, "--plugin-timeout=1", "--plugin-memory=32MiB"];
    folder
        .write("package.yaml", PACKAGE.replace("HOW", how))
        .penstock(&arguments)
        .expect(exit, &["load / bad", message]);
    folder
}

fn fails_alone(how: &str, forms: &[Form], message: &str) {
    for form in forms {
        assert_eq!(misbehave(how, *form, 1, message).names(), ["other.csv", "package.yaml"]);
    }
}

const BOTH: &[Form] = &[Form::Native, Form::Wasm];

#[test]
fn a_panic_shows_its_message_and_place() {
    fails_alone("panic", BOTH, "the gate is stuck (at tests/fixtures/src/misbehave.rs:");
}

#[test]
fn a_panic_in_validate_makes_the_package_invalid() {
    for form in BOTH {
        assert_eq!(misbehave("panic_in_validate", *form, 5, "no plan today").names(), ["package.yaml"]);
    }
}

#[test]
fn rows_that_go_nowhere_fail_the_flow() {
    fails_alone("lose_rows", BOTH, "2 of a buffer's 3 rows were neither sent");
}

#[test]
fn malformed_buffers_are_refused() {
    fails_alone("send_stray_row", BOTH, "row numbers must ascend within it");
    fails_alone("wrong_type", BOTH, "`note` is date, and the plan says string(2)");
    fails_alone("too_long", BOTH, "a value that string(2) cannot hold");
    fails_alone("bad_text", &[Form::Wasm], "text is not UTF-8");
}

#[test]
fn a_guest_that_traps_fails() {
    fails_alone("abort", &[Form::Wasm], "plugin.trap");
    fails_alone("recurse", &[Form::Wasm], "plugin.trap");
}

#[test]
fn a_guest_is_held_to_its_time_and_memory() {
    fails_alone("spin", &[Form::Wasm], "--plugin-timeout");
    fails_alone("hog", &[Form::Wasm], "more than its 32.0 MiB of memory");
}

#[test]
fn a_guest_cannot_open_a_file_that_its_properties_do_not_name() {
    fails_alone("snoop", &[Form::Wasm], "sandbox.denied");
}

#[test]
fn another_version_of_the_properties_is_refused() {
    let folder = Folder::new();
    folder.write(
        "package.yaml",
        PACKAGE.replace("HOW", "panic").replace("numbers, with: {count", "numbers@1, with: {count"),
    );
    folder
        .penstock(&["validate", "package.yaml", "--plugins", &plugin("penstock-fixtures", Form::Native)])
        .expect(5, &["the plugin has version 2"]);
}
