//! Each check finds the fault that it is for, and no other check does.

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, package};

fn careless(with: &str) -> Folder {
    let task = format!(
        "flow:
  read: {{use: flat-file-source, with: {{path: in.csv, columns: {{n: int64}}}}}}
  work: {{use: test/careless, from: read, with: {{{with}}}}}
  save: {{use: flat-file-destination, from: work, with: {{path: out.csv}}}}"
    );
    let folder = Folder::new();
    folder
        .write("in.csv", "n\n1\n2\n3\n4\n")
        .write("package.yaml", package(&task) + "variables: {rows: {type: int64}}");
    folder
}

fn conform(folder: &Folder, component: &str, more: &[&str]) -> Ran {
    let [wasm, native] = [Form::Wasm, Form::Native].map(|form| plugin("penstock-fixtures", form));
    let arguments =
        ["plugin", "conform", "package.yaml", "--wasm", &wasm, "--native", &native, "--component", component];
    let ran = folder.penstock(&[&arguments[..], more].concat());
    println!("{}", ran.stdout);
    ran
}

#[track_caller]
fn fails(ran: Ran, checks: &[&str], parts: &[&str]) {
    let findings = ran.expect(1, &[]).stdout;
    let failed = findings.lines().filter_map(|line| Some(line.split_once("FAILED")?.0.split_once(' ')?.1.trim()));
    assert_eq!(failed.collect::<Vec<_>>(), checks);
    for part in parts {
        assert!(findings.contains(part), "{part:?} is not in the findings");
    }
}

fn with_flaw(flaw: &str) -> Ran {
    conform(&careless(&format!("flaw: {flaw}")), "test/careless", &[])
}

#[test]
fn a_sound_component_passes_and_its_folder_is_untouched() {
    let folder = careless("flaw: none, count: rows");
    let expected = "\
test/careless  empty input    ok
test/careless  NULLs          ok
test/careless  buffer sizes   ok
test/careless  cancellation   ok
test/careless  mergeable      ok
test/careless  native = wasm  ok
conformance: 6 passed, 0 failed
";
    assert_eq!(conform(&folder, "test/careless", &[]).expect(0, &[]).stdout, expected);
    assert_eq!(folder.names(), ["in.csv", "package.yaml"]);
}

#[test]
fn a_proper_error_is_no_fault() {
    with_flaw("refuses_nulls").expect(0, &[]);
}

#[test]
fn what_differs_in_every_run_is_left_out_and_named() {
    let findings = with_flaw("clock").expect(0, &[]).stdout;
    assert!(findings.contains("differs in every run, such as `out` in the output `output` of `load / work`"));
}

#[test]
fn a_panic_on_empty_input_is_found() {
    let parts = ["with no input", "in `post_execute`", "divide by zero", "careless.rs:"];
    fails(with_flaw("divides_by_count"), &["empty input", "native = wasm"], &parts);
}

#[test]
fn a_hang_on_empty_input_is_found() {
    let (folder, native) = (careless("flaw: waits_for_rows"), plugin("penstock-fixtures", Form::Native));
    let arguments = ["plugin", "conform", "package.yaml", "--native", &native, "--component=test/careless"];
    let ran = folder.penstock(&[&arguments[..], &["--plugin-timeout=3"]].concat());
    fails(ran, &["empty input"], &["the run had not ended after", "skipped: there is only one build of it"]);
}

#[test]
fn a_panic_or_a_lost_row_on_nulls_is_found() {
    fails(with_flaw("unwraps_nulls"), &["NULLs", "native = wasm"], &["with NULLs in `n`", "n is never NULL"]);
    fails(with_flaw("loses_nulls"), &["NULLs", "native = wasm"], &["flow.rows_lost", "--> package.yaml:6:"]);
}

#[test]
fn a_result_that_depends_on_buffers_is_found() {
    let rows = "the first difference is in row 2 of the output `output` of `load / work`
      as written: n=\"2\", out=\"1\"
      1 row:      n=\"2\", out=\"0\"
    next: a buffer may end";
    fails(with_flaw("numbers_each_buffer"), &["buffer sizes"], &[rows]);
    fails(with_flaw("small_scratch"), &["buffer sizes"], &["in one large buffer", "the scratch space is full"]);
}

#[test]
fn a_panic_after_a_cancellation_is_found() {
    fails(with_flaw("panics_in_release"), &["cancellation"], &["in `release_connections`", "there is work in hand"]);
}

#[test]
fn native_code_that_will_not_stop_is_found() {
    let (folder, native) = (Folder::new(), plugin("penstock-fixtures", Form::Native));
    folder.write("package.yaml", package("use: test/deaf"));
    let ran = folder.penstock(&["plugin", "conform", "package.yaml", "--native", &native, "--component=test/deaf"]);
    fails(ran, &["cancellation"], &["`load` did not stop when it was asked to", "host.stopping()"]);
}

#[test]
fn false_claims_are_found() {
    fails(
        with_flaw("counts_in_secret"),
        &["stateless"],
        &["one instance: n=\"2\", out=\"2\"", "drop `plan.stateless()`"],
    );
    let merged = conform(&careless("flaw: merges_nothing, count: rows"), "test/careless", &[]);
    fails(merged, &["mergeable"], &["of the variables", "one instance: rows=\"4\""]);

    let folder = Folder::new();
    let flow = "flow: {read: {use: test/ranges}, save: {use: test/headed, from: read, with: {path: out.txt}}}";
    folder.write("package.yaml", package(flow));
    fails(conform(&folder, "test/ranges", &[]), &["splittable"], &["row 1 of the output `output` of `load / read`"]);
    fails(conform(&folder, "test/headed", &[]), &["encodes"], &["line 3 of the file out.txt", "\"header\\n\""]);
}

#[test]
fn builds_that_disagree_are_found() {
    fails(with_flaw("word_size"), &["native = wasm"], &["wasm:   n=\"1\", out=\"4\"", "native: n=\"1\", out=\"8\""]);
}

#[test]
fn findings_show_no_secret() {
    let folder = careless("flaw: word_size, password: '314159'");
    folder.write("in.csv", "n\n314159\n");
    fails(conform(&folder, "test/careless", &[]), &["native = wasm"], &["wasm:   n=\"***\", out=\"4\""]);
}

#[test]
fn a_component_without_a_working_package_is_reported() {
    let folder = careless("flaw: none");
    fails(conform(&folder, "test/sum", &[]), &["samples"], &["add one with `use: test/sum`"]);
    std::fs::remove_file(folder.path("in.csv")).unwrap();
    fails(conform(&folder, "test/careless", &[]), &["plain run", "samples"], &["file.not_found", "in.csv"]);
    conform(&folder, "test/carless", &[]).expect(5, &["did you mean `test/careless`?"]);
    conform(&Folder::new(), "test/careless", &[]).expect(4, &["package.yaml"]);
}
