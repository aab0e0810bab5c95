//! Builds this workspace's plugins as their authors would.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use crate::folder::{Folder, repository};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Native,
    Wasm,
}

/// The path of a crate's plugin, built on first use.
pub fn plugin(package: &str, form: Form) -> String {
    static BUILT: Mutex<BTreeMap<(String, Form), String>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    built.entry((package.into(), form)).or_insert_with(|| build(package, form)).clone()
}

fn build(package: &str, form: Form) -> String {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let stem = package.replace('-', "_");
    let (program, flags, target, file) = match form {
        Form::Native => {
            let file = format!("debug/{}{stem}{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
            (env!("CARGO").into(), &[][..], target.join("libraries"), file)
        }
        // Unoptimised guests are so large that compiling them at load takes longer than optimising them.
        Form::Wasm => {
            let flags = &["--release", "--target", "wasm32-unknown-unknown"][..];
            (
                repository().join("tests/guest-cargo"),
                flags,
                target.join("guests"),
                format!("wasm32-unknown-unknown/release/{stem}.wasm"),
            )
        }
    };
    let mut cargo = Command::new(program);
    cargo
        .current_dir(repository())
        .args(["rustc", "--locked", "--lib", "--crate-type", "cdylib", "-p", package])
        .args(flags);
    let built = cargo.arg("--target-dir").arg(&target).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let path = target.join(file).into_os_string().into_string().unwrap();
    // Fills the cache of compiled code once, before the tests all want it together.
    Folder::new().penstock(&["plugin", "list", "--plugins", &path]).expect(0, &[]);
    path
}
