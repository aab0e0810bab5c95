//! `run --save-failures` and `plugin replay`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use sha2::{Digest, Sha256};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, package, tool};

fn fixtures(form: Form) -> String {
    plugin("penstock-fixtures", form)
}

/// Runs a package that fails, and leaves nothing in the folder but the capture, as `call`.
fn capture(folder: &Folder, form: Form, exit: i32, message: &str) -> Folder {
    let plugin = fixtures(form);
    let arguments = ["run", "package.yaml", "--plugins", &plugin, "--threads=1", "--save-failures", "failed"];
    let ran = folder.penstock(&arguments).expect(exit, &[message]);
    let saved: Vec<_> = folder.path("failed").read_dir().unwrap().map(|entry| entry.unwrap()).collect();
    let [saved] = &saved[..] else { panic!("{saved:?}") };
    ran.expect(exit, &[&format!("penstock plugin replay failed/{}", saved.file_name().display())]);
    assert_eq!(saved.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let alone = Folder::new();
    alone.write("call", std::fs::read(saved.path()).unwrap());
    alone
}

fn numbers(count: u32, max_rows: u32, node: &str) -> Folder {
    let flow =
        format!("max_rows: {max_rows}\nflow:\n  read: {{use: test/numbers, with: {{count: {count}}}}}\n  work: {node}");
    let folder = Folder::new();
    folder.write("package.yaml", package(&flow));
    folder
}

fn panic_in(form: Form) -> Folder {
    capture(&numbers(9, 2, "{use: test/careless, from: read, with: {flaw: panics}}"), form, 1, "gave up after 4 rows")
}

fn replay(folder: &Folder, form: Form, more: &[&str]) -> Ran {
    folder.penstock(&[&["plugin", "replay", "call", "--plugins", &fixtures(form)], more].concat())
}

#[test]
fn a_panic_recurs_with_its_state_in_either_build() {
    for saved in [Form::Wasm, Form::Native].map(panic_in) {
        for form in [Form::Wasm, Form::Native] {
            let call = "`process_input` of test/careless in `load / work`, with 2 rows";
            let panic = "panicked: gave up after 4 rows:  (at tests/fixtures/src/careless.rs:";
            replay(&saved, form, &[]).expect(1, &[call, &format!("error[plugin.panic]: the plugin {panic}"), "recurs"]);
        }
        saved.penstock(&["plugin", "replay", "call"]).expect(5, &["no component `test/careless`", "--plugins"]);
    }
}

#[test]
fn a_mended_plugin_passes() {
    let folder = numbers(3, 2, "{use: test/careless, from: read, with: {flaw: fails_until_mended}}");
    let saved = capture(&folder, Form::Wasm, 1, "not mended yet");
    replay(&saved, Form::Native, &[]).expect(1, &["the failure recurs"]);
    let mut mended = saved.command(&["plugin", "replay", "call", "--plugins", &fixtures(Form::Native)]);
    Ran::from(mended.env("MENDED", "yes").output().unwrap()).expect(0, &["the failure does not recur"]);
}

#[test]
fn traps_breaches_and_panics_in_validate_are_saved() {
    for (how, exit, code) in
        [("abort", 1, "plugin.trap"), ("lose_rows", 1, "flow.rows_lost"), ("panic_in_validate", 5, "plugin.panic")]
    {
        let folder = numbers(3, 5, &format!("{{use: test/misbehave, from: read, with: {{how: {how}}}}}"));
        replay(&capture(&folder, Form::Wasm, exit, code), Form::Wasm, &[]).expect(1, &[code, "the failure recurs"]);
    }
}

#[test]
fn files_databases_and_sealed_state_are_not_needed_again() {
    let folder = Folder::new();
    let read = "read: {use: flat-file-source, with: {path: in.csv, columns: {n: int64}}}";
    folder.write("in.csv", "n\n1\nmany\n").write("package.yaml", package(&format!("flow: {{{read}}}")));
    let saved = capture(&folder, Form::Native, 1, "many");
    saved.penstock(&["plugin", "replay", "call"]).expect(1, &["of flat-file-source", "\"many\"", "the failure recurs"]);

    for lookup in [
        "from: {input: read, reference: known}, with: {keys: {n: n}}",
        "from: read, with: {connection: db, sql: select 1 as n, keys: {n: n}}",
    ] {
        let (folder, known) = (Folder::new(), "known: {use: test/numbers, with: {count: 1}}");
        let flow = package(&format!("flow: {{{read}, {known}, find: {{use: lookup, {lookup}}}}}"));
        folder.write("in.csv", "n\n1\n7\n").write("test.db", "");
        folder.write("package.yaml", flow + "connections: {db: {use: sqlite, with: {path: test.db}}}");
        let saved = capture(&folder, Form::Native, 1, "matches n = 7");
        saved.penstock(&["plugin", "replay", "call"]).expect(1, &["of lookup", "matches n = 7", "the failure recurs"]);
        assert_eq!(saved.names(), ["call"]);
    }
}

#[test]
fn errors_that_fail_nothing_are_not_saved() {
    let flow = "flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int64}}, on_error: redirect}
  rejects: {use: flat-file-destination, from: read.error, with: {path: rejects.csv}}";
    let folder = Folder::new();
    folder.write("in.csv", "n\n1\nmany\n").write("package.yaml", package(flow));
    folder.penstock(&["run", "package.yaml", "--save-failures", "failed"]).expect(0, &[]);
    assert_eq!(folder.names(), ["in.csv", "package.yaml", "rejects.csv"]);
}

#[test]
fn no_secret_is_saved() {
    let folder = Folder::new();
    let flow = "max_rows: 1
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int64, text: string}}}
  add: {use: derived-column, from: read, with: {columns: {loud: 'UPPER(@[$Package::token])'}}}
  work: {use: test/careless, from: add, with: {flaw: panics, password: 'open\"sesame', variable: $Package::pin}}";
    let parameters = "parameters:
  token: {type: string, sensitive: true, default: tiger-token}
  pin: {type: int64, sensitive: true, default: 987654321}
  weak: {type: string, sensitive: true, default: Connections}";
    folder
        .write("in.csv", "n,text\n1,a tiger-token\n987654321,b\n3,c\n")
        .write("package.yaml", package(flow) + parameters);
    let saved = capture(&folder, Form::Native, 1, "gave up after 2 rows");
    let bytes = std::fs::read(saved.path("call")).unwrap().to_ascii_lowercase();
    for secret in [&b"sesame"[..], b"tiger", b"987654321", &987_654_321_u32.to_le_bytes()] {
        assert!(!bytes.windows(secret.len()).any(|part| part == secret), "{}", secret.escape_ascii());
    }
    replay(&saved, Form::Native, &[]).expect(1, &["secrets were left out", "after 2 rows: 0***", "the failure recurs"]);
}

#[test]
fn a_key_file_is_not_saved() {
    let folder = Folder::new();
    folder.write("ours.key", "the key itself").write("in.pgp", "");
    folder
        .write("package.yaml", package("use: pgp-decrypt\nwith: {from: in.pgp, to: out, private_key_file: ours.key}"));
    let saved = capture(&folder, Form::Native, 1, "ours.key");
    assert!(!String::from_utf8_lossy(&std::fs::read(saved.path("call")).unwrap()).contains("the key itself"));
    saved.penstock(&["plugin", "replay", "call"]).expect(1, &["was not saved"]);
}

#[test]
fn a_long_history_is_cut_and_says_so() {
    let (folder, row) = (Folder::new(), format!("1,{}\n", "x".repeat(1 << 16)));
    let flow = "flow: {read: {use: flat-file-source, with: {path: in.csv, columns: {n: int8, text: string}}}}";
    folder.write("in.csv", format!("n,text\n{}many,\n", row.repeat(600))).write("package.yaml", package(flow));
    let saved = capture(&folder, Form::Native, 1, "many");
    assert!(saved.path("call").metadata().unwrap().len() < 38 << 20);
    saved
        .penstock(&["plugin", "replay", "call"])
        .expect(1, &["older calls were cut, past 32 MiB", "the failure recurs"]);
}

#[test]
fn a_folder_that_cannot_be_written_is_a_warning() {
    let folder = numbers(9, 2, "{use: test/careless, from: read, with: {flaw: panics}}");
    let arguments = ["run", "package.yaml", "--plugins", &fixtures(Form::Native), "--save-failures=package.yaml/x"];
    folder.penstock(&arguments).expect(1, &["gave up", "warning[capture.io]: the failed call could not be saved"]);
}

#[test]
fn a_damaged_capture_is_refused() {
    let saved = panic_in(Form::Native);
    let whole = std::fs::read(saved.path("call")).unwrap();
    let (mut flipped, mut later) = (whole.clone(), whole.clone());
    flipped[whole.len() / 2] ^= 1;
    later["penstock capture ".len()] = b'2';
    for (bytes, message) in [
        (&whole[..whole.len() - 1], "call is damaged: it is cut short"),
        (&whole[..20], "call is damaged"),
        (&flipped, "call is damaged"),
        (&later, "call has format 2, and this release reads 1 only"),
        (b"", "call is not a saved call"),
    ] {
        replay(saved.write("call", bytes), Form::Native, &[]).expect(5, &[message]);
    }
    saved.penstock(&["plugin", "replay", "absent"]).expect(4, &["absent"]);

    // Behind a sound checksum too, no content makes the reader panic.
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() };
    let (body, path) = (&whole[..whole.len() - 32], saved.path("call"));
    let read = |(place, byte): (usize, u8)| {
        let mut bytes = body.to_vec();
        bytes[place] = byte;
        std::fs::write(&path, [&bytes[..], &Sha256::digest(&bytes)].concat()).unwrap();
        match penstock_host::Capture::read(Path::new(&path)) {
            Ok(capture) => prop_assert!(capture.to_string().contains("it failed with")),
            Err(refusal) => prop_assert!(refusal.to_string().starts_with("error[capture.")),
        }
        Ok(())
    };
    TestRunner::new(config).run(&(0..body.len(), prop_oneof![b'0'..=b'9', any::<u8>()]), read).unwrap();
}

fn with_symbols() -> String {
    fixtures(Form::Native).replace("examples/lib", "libpenstock_")
}

fn under_gdb(saved: &Folder) -> String {
    let (library, gdb) = (with_symbols(), format!("--debug={}", tool("gdb")));
    let ran =
        saved.penstock(&["plugin", "replay", "call", "--plugins", &library, &gdb, "--", "-batch", "-ex", "frame"]);
    println!("{}\n{}", ran.stdout, ran.stderr);
    ran.expect(0, &[]).stdout
}

#[test]
fn gdb_stops_at_the_panic() {
    let session = under_gdb(&panic_in(Form::Wasm));
    assert!(session.trim_end().lines().last().unwrap().contains("gave up after {} rows"));
}

#[test]
fn gdb_stops_at_the_start_of_a_call_that_returns_an_error() {
    let folder = numbers(3, 2, "{use: test/careless, from: read, with: {flaw: fails_until_mended}}");
    let saved = capture(&folder, Form::Wasm, 1, "not mended yet");
    assert!(under_gdb(&saved).trim_end().lines().last().unwrap().contains("self.buffers += 1;"));
    replay(&saved, Form::Wasm, &["--debug"]).expect(2, &["a debugger needs a native build"]);
    replay(&saved, Form::Native, &["--debug"]).expect(2, &["has no symbols"]);
    saved
        .penstock(&["plugin", "replay", "call", "--plugins", &with_symbols(), "--debug=./absent"])
        .expect(4, &["cannot start ./absent"]);
}
