//! Builds this workspace's plugins, as files to load.

use std::collections::BTreeMap;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::folder::{Folder, repository};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Native,
    Wasm,
}

/// The path of a crate's plugin, built on first use.
pub fn plugin(package: &str, form: Form) -> String {
    let stem = package.replace('-', "_");
    let path = match form {
        Form::Native => library(&stem),
        Form::Wasm => {
            static BUILT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
            let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
            built.entry(package.into()).or_insert_with(|| guest(package, &stem)).clone()
        }
    };
    path.into_os_string().into_string().unwrap()
}

fn target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

fn cargo(program: &Path, arguments: &[&str], target: &Path) {
    let mut cargo = Command::new(program);
    // Cargo has set these for the test, and some build scripts run again when they change.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
        .env_remove("OUT_DIR")
        .current_dir(repository())
        .args(arguments)
        .args(["--locked", "--target-dir"])
        .arg(target);
    let built = cargo.output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
}

/// The folder of the Temporal plugin and the worker, which are a workspace of their own.
pub fn temporal() -> PathBuf {
    static BUILT: OnceLock<()> = OnceLock::new();
    let (arguments, own) = (["build", "--manifest-path", "plugins/temporal/Cargo.toml"], target().join("temporal"));
    BUILT.get_or_init(|| cargo(env!("CARGO").as_ref(), &arguments, &own));
    own.join("debug")
}

/// `cargo test --workspace` has compiled all that this needs. The stock plugins are linked in `tests/libraries`.
fn library(stem: &str) -> PathBuf {
    static BUILT: OnceLock<()> = OnceLock::new();
    // Asked for by name, the macros would get debug information, and all that uses them would be compiled again.
    let arguments = ["build", "--workspace", "--exclude", "penstock-macros", "--lib", "--examples"];
    BUILT.get_or_init(|| cargo(env!("CARGO").as_ref(), &arguments, target()));
    let (folder, stem) = stem.strip_prefix("penstock_").map_or(("debug", stem), |stock| ("debug/examples", stock));
    target().join(folder).join(format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}"))
}

fn guest(package: &str, stem: &str) -> PathBuf {
    const TARGET: &str = "wasm32-unknown-unknown";
    // Unoptimised guests are so large that compiling them at load takes longer than optimising them.
    let arguments = ["rustc", "--lib", "--crate-type", "cdylib", "-p", package, "--release", "--target", TARGET];
    let arguments = [&arguments[..], &["--config", "profile.release.package.parquet.opt-level=1"]].concat();
    cargo(&repository().join("tests/guest-cargo"), &arguments, &target().join("guests"));
    let path = target().join(format!("guests/{TARGET}/release/{stem}.wasm"));
    // Fills the cache of compiled code once, before the tests all want it together.
    Folder::new().penstock(&["plugin", "list", "--plugins", path.to_str().unwrap()]).expect(0, &[]);
    path
}
