//! The cases, on a command that has no stock plugin linked and gets each from an installed bundle:
//! `cargo test --workspace --no-default-features --test bare`.

#![allow(dead_code, reason = "the other test binary uses the rest of these modules")]

mod builds;
mod cases;
mod folder;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::builds::{Form, plugin};
use crate::folder::{Folder, feed, repository};

/// The environment of a user who has installed every stock plugin.
fn user_with_stock_bundles() -> [(&'static str, PathBuf); 2] {
    static INSTALLED: OnceLock<()> = OnceLock::new();
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bare");
    let user = [("XDG_DATA_HOME", home.join("data")), ("XDG_CONFIG_HOME", home.join("config"))];
    INSTALLED.get_or_init(|| {
        std::fs::remove_dir_all(&home).ok();
        let folder = Folder::new();
        let run = |arguments: &[&str]| feed(folder.command(arguments).envs(user.clone()), Vec::new()).expect(0, &[]);
        let sources = repository().join("tests/libraries/examples").read_dir().unwrap();
        let names = sources.map(|source| format!("penstock_{}", source.unwrap().path().file_stem().unwrap().display()));
        let install = |name: String| {
            let library = plugin(&name, Form::Native);
            let bundle = run(&["plugin", "pack", "--name", &name, "--version", "1.0.0", "--native", &library]).stdout;
            run(&["plugin", "install", "--user", bundle.trim(), "--grant", "native"]);
        };
        std::thread::scope(|scope| {
            for name in names.filter(|name| name != "penstock_fixtures") {
                scope.spawn(|| install(name));
            }
        });
    });
    user
}

#[test]
fn the_command_has_no_component_of_its_own() {
    assert_eq!(Folder::new().penstock(&["plugin", "list"]).expect(0, &[]).stdout, "");
}
