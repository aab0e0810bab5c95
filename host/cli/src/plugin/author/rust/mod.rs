//! Plugins that are written in Rust.

mod cargo;
mod sdk;

use std::env::consts::DLL_SUFFIX;
use std::path::{Path, PathBuf};

use penstock_host::Grant;
use serde::Deserialize;
use serde_json::Value;

use super::draft::{Draft, write_file};
use super::{Built, Language, Project};
use crate::exit::{Exit, Refusal};

const GUEST: &str = "wasm32-unknown-unknown";
/// Naming it lets one run of cargo build both forms side by side.
const NATIVE: &str = "host-tuple";
const CORRECT: &str = "correct the errors above";

/// `[package.metadata.penstock]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    permissions: Option<Vec<Grant>>,
    native_only: bool,
}

pub fn create(draft: &Draft) -> Result<(), Refusal> {
    let kind = format!("rust/{}", draft.kind);
    // A workspace has one lock file, one set of profiles and room for one SDK.
    if let Some(root) = claiming_workspace(&draft.folder)? {
        let up = "../".repeat(depth_below(&root, &draft.folder));
        draft.write_templates(&["rust/all", &kind], &[("root", &up)])?;
    } else {
        draft.write_templates(&["rust/all", &kind, "rust/alone"], &[("root", "")])?;
        write_file(&draft.folder.join("Cargo.lock"), sdk::LOCK)?;
    }
    sdk::provide(&draft.folder)
}

/// The root of the workspace whose `members` take in a crate in this folder. Any other leaves it alone.
fn claiming_workspace(folder: &Path) -> Result<Option<PathBuf>, Refusal> {
    let probe = "[package]\nname = \"penstock-probe\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n";
    write_file(&folder.join("Cargo.toml"), probe)?;
    let root = cargo::metadata(folder).ok().and_then(|all| Some(PathBuf::from(all["workspace_root"].as_str()?)));
    Ok(root.filter(|root| depth_below(root, folder) > 0))
}

fn depth_below(root: &Path, folder: &Path) -> usize {
    folder.canonicalize().ok().and_then(|folder| Some(folder.strip_prefix(root).ok()?.iter().count())).unwrap_or(0)
}

pub fn describe(folder: &Path) -> Result<Project, Refusal> {
    sdk::provide(folder)?;
    let (metadata, manifest) = (cargo::metadata(folder)?, folder.join("Cargo.toml"));
    let invalid = |what: &str, help: &str| {
        Refusal::new(Exit::Invalid, "project.invalid", format!("{} {what}", manifest.display()), Some(help))
    };
    let mut packages = list(&metadata["packages"]);
    let package = (packages.find(|package| is_of(package, folder)))
        .ok_or_else(|| invalid("is a workspace's, with no crate of its own", "go to the plugin's folder"))?;
    if !list(&package["dependencies"]).any(|needed| needed["name"] == "penstock-sdk") {
        let help = "go to the plugin's folder, or make one with `penstock plugin new NAME --kind KIND`";
        return Err(invalid("is no plugin's: it does not depend on penstock-sdk", help));
    }
    let settings = Option::<Settings>::deserialize(&package["metadata"]["penstock"]).map_err(|error| {
        let help = "it may have `permissions = [\"read:@named\", …]` and `native_only = true`";
        invalid(&format!("has a mistake in [package.metadata.penstock]: {error}"), help)
    })?;
    let Settings { permissions, native_only } = settings.unwrap_or_default();
    let [name, version, description] =
        ["name", "version", "description"].map(|key| package[key].as_str().unwrap_or_default().to_owned());
    Ok(Project {
        folder: folder.into(),
        name,
        version,
        description,
        permissions,
        native_only,
        language: Language::Rust,
    })
}

fn list(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Whether one of cargo's records is about the crate in this folder.
fn is_of(record: &Value, folder: &Path) -> bool {
    record["manifest_path"].as_str().is_some_and(|manifest| Path::new(manifest).parent() == Some(folder))
}

pub fn build(project: &Project) -> Result<Built, Refusal> {
    if project.native_only {
        return compile(project, "--release", &[NATIVE], CORRECT);
    }
    cargo::require_target(&project.folder, GUEST)?;
    let help = format!(
        "{CORRECT}; if only WebAssembly fails, because the plugin needs a C library or the operating system, \
         set `native_only = true` under [package.metadata.penstock]"
    );
    compile(project, "--release", &[NATIVE, GUEST], &help)
}

pub fn debug_library(project: &Project) -> Result<Option<PathBuf>, Refusal> {
    let whole = format!("--config=profile.dev.package.{}.debug=true", project.name);
    Ok(compile(project, &whole, &[NATIVE], CORRECT)?.native)
}

fn compile(project: &Project, profile: &str, targets: &[&str], help: &str) -> Result<Built, Refusal> {
    let metadata = cargo::metadata(&project.folder)?;
    let own = list(&metadata["packages"]).filter(|package| is_of(package, &project.folder));
    let mut types = own.flat_map(|package| list(&package["targets"])).flat_map(|target| list(&target["crate_types"]));
    // Cargo makes a library of a crate that declares none for one target at a time.
    let (command, at_once): (&[&str], _) = match types.any(|name| name == "cdylib") {
        true => (&["build"], targets.len()),
        false => (&["rustc", "--crate-type=cdylib"], 1),
    };
    let mut records = Vec::new();
    for targets in targets.chunks(at_once) {
        let mut arguments = [command, &["--lib", profile]].concat();
        arguments.extend(targets.iter().flat_map(|target| ["--target", target]));
        records.extend(cargo::build(&project.folder, &arguments)?.ok_or_else(|| {
            Refusal::new(Exit::Failure, "project.build", format!("{} does not build", project.name), Some(help))
        })?);
    }
    let own = records.iter().filter(|record| is_of(record, &project.folder));
    let files: Vec<_> = own.flat_map(|record| list(&record["filenames"])).collect();
    let ending = |end| files.iter().filter_map(|file| file.as_str()).find(|file| file.ends_with(end)).map(Into::into);
    Ok(Built { wasm: ending(".wasm"), native: ending(DLL_SUFFIX) })
}

/// In the profile that `build` uses, so that the dependencies are compiled once.
pub fn run_unit_tests(project: &Project) -> Result<(), Refusal> {
    match cargo::run(&project.folder, &["test", "--release", "--target", NATIVE])? {
        true => Ok(()),
        false => {
            let message = format!("the unit tests of {} do not pass", project.name);
            Err(Refusal::new(Exit::Failure, "project.test", message, Some("`cargo test` runs them alone")))
        }
    }
}
