//! A short run of `tests/campaign`.

use std::process::Command;

use crate::builds::{Form, plugin};
use crate::folder::{Ran, repository, tool};

#[test]
fn each_restart_after_a_fault_ends_as_an_undisturbed_run_does() {
    let mut campaign = Command::new(tool("python"));
    campaign.arg("-B").arg(repository().join("tests/campaign/run.py")).args(["--faults=12", "--jobs=1", "--guest"]);
    campaign.arg(plugin("penstock-fixtures", Form::Wasm)).env("PENSTOCK", env!("CARGO_BIN_EXE_penstock"));
    let ran = Ran::from(campaign.output().unwrap()).expect(0, &[]);
    assert!(ran.stdout.contains("of which 0 went wrong"), "{}", ran.stdout);
}
