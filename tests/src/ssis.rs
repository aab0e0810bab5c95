//! Runs the tests in `tests/ssis`, which write SSIS packages, import them and run them.

use std::process::Command;

use crate::builds::{Form, plugin};
use crate::databases::servers::Db;
use crate::folder::{Ran, repository, tool};

const PENSTOCK: &str = env!("CARGO_BIN_EXE_penstock");

fn python() -> Command {
    let mut python = Command::new(tool("python"));
    python.arg("-B").current_dir(repository().join("tests/ssis")).env("PENSTOCK", PENSTOCK);
    python.envs(["XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, env!("CARGO_TARGET_TMPDIR"))));
    python.env("PENSTOCK_HISTORY", "off");
    python
}

pub fn unittest(name: &str, environment: &[(&str, &str)]) {
    let ran = python().args(["-m", "unittest", name]).envs(environment.iter().copied()).output().unwrap();
    assert!(!Ran::from(ran).expect(0, &["OK"]).stderr.contains("Ran 0 tests"));
}

#[test]
fn flows() {
    unittest("test_flows", &[]);
}

#[test]
fn tasks() {
    unittest("test_tasks", &[]);
}

#[test]
fn import() {
    unittest("test_import", &[]);
}

#[test]
fn dtexec() {
    unittest("test_dtexec", &[]);
}

#[test]
fn a_plugin_claims_its_class() {
    for form in [Form::Native, Form::Wasm] {
        unittest("claims.Claims.test_a_source", &[("PLUGIN", &plugin("penstock-fixtures", form))]);
    }
}

#[test]
fn a_package_runs_on_a_server() {
    for db in [Db::postgres(), Db::odbc()] {
        unittest("server", &[("CONNECTION", &db.connection())]);
    }
}

/// They are other people's files, so they lie beside the repository or nowhere.
#[test]
fn real_packages() {
    let samples = repository().join("../shared/dtsx/samples");
    if samples.is_dir() {
        let ran = Ran::from(python().args(["samples.py", PENSTOCK]).arg(samples).output().unwrap());
        assert!(ran.expect(0, &[]).stdout.contains("direct:"));
    }
}
