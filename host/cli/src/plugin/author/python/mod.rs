//! Plugins that are written in Python.

mod sdk;
mod tools;

use std::path::{Path, PathBuf};

use penstock_host::Grant;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::draft::{Draft, Kind, write_file};
use super::{Built, Language, Project};
use crate::exit::{Exit, Refusal};
use crate::say;

pub const MANIFEST: &str = "pyproject.toml";
/// Where a project's modules are, in the order of Python's path. The SDK's error messages rely on that order.
const PATH: [&str; 3] = ["src", PACKAGES, sdk::FOLDER];
const PACKAGES: &str = "build/packages";

#[derive(Deserialize)]
struct Manifest {
    project: About,
    #[serde(default)]
    tool: Tools,
}

#[derive(Deserialize)]
struct About {
    name: String,
    version: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Tools {
    penstock: Option<Settings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    permissions: Option<Vec<Grant>>,
}

pub fn create(draft: &Draft) -> Result<(), Refusal> {
    if let Kind::Connection | Kind::LogProvider = draft.kind {
        let help = "write it in Rust; Python has sources, transforms, destinations, tasks and enumerators";
        let message = format!("a {} cannot be written in Python", draft.kind);
        return Err(Refusal::new(Exit::Usage, "project.kind", message, Some(help)));
    }
    draft.write_templates(&["python/all", &format!("python/{}", draft.kind)], &[])?;
    sdk::provide(&draft.folder)
}

fn read_manifest(folder: &Path) -> Result<(About, Settings), Refusal> {
    let path = folder.join(MANIFEST);
    let invalid = |what: &str, help: &str| {
        Refusal::new(Exit::Invalid, "project.invalid", format!("{} {what}", path.display()), Some(help))
    };
    let mistake = |why: String| {
        let help = "it needs a name and a version under [project], and may have `permissions` under [tool.penstock]";
        invalid(&format!("has a mistake: {why}"), help)
    };
    let json = tools::read_toml(&path)?.map_err(mistake)?;
    let Manifest { project, tool } = Manifest::deserialize(json).map_err(|error| mistake(error.to_string()))?;
    let Some(settings) = tool.penstock else {
        let help = "go to the plugin's folder, or make one with `penstock plugin new NAME --language python`";
        return Err(invalid("is no plugin's: it has no [tool.penstock]", help));
    };
    if project.name.is_empty() || !project.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return Err(invalid(&format!("has the name `{}`", project.name), "use ASCII letters, digits and - _ ."));
    }
    Ok((project, settings))
}

pub fn describe(folder: &Path) -> Result<Project, Refusal> {
    let (About { name, version, description, .. }, Settings { permissions }) = read_manifest(folder)?;
    let language = Language::Python;
    Ok(Project { folder: folder.into(), name, version, description, permissions, native_only: false, language })
}

/// Puts the SDK and the dependencies in their places.
fn prepare(folder: &Path) -> Result<(), Refusal> {
    sdk::provide(folder)?;
    let (dependencies, packages) = (read_manifest(folder)?.0.dependencies, folder.join(PACKAGES));
    make_if_changed(&packages, &dependencies.join("\n"), || {
        std::fs::remove_dir_all(&packages).ok();
        std::fs::create_dir_all(&packages).map_err(|error| Refusal::of_file("make", &packages, &error))?;
        tools::install_packages(folder, &dependencies, &packages)
    })
}

/// Makes a file or folder, unless it is there and was made from the same `inputs`.
fn make_if_changed(path: &Path, inputs: &str, make: impl FnOnce() -> Result<(), Refusal>) -> Result<(), Refusal> {
    let stamp = path.with_added_extension("inputs");
    if path.exists() && std::fs::read_to_string(&stamp).is_ok_and(|known| known == inputs) {
        return Ok(());
    }
    std::fs::remove_file(&stamp).ok();
    make()?;
    write_file(&stamp, inputs)
}

/// No two builds have the same bytes, and each must be compiled anew. So an unchanged project is not built again.
pub fn build(project: &Project) -> Result<Built, Refusal> {
    let folder = &project.folder;
    if !folder.join("src/plugin.py").is_file() && !folder.join("src/plugin/__init__.py").is_file() {
        let message = format!("{} has neither src/plugin.py nor src/plugin/__init__.py", folder.display());
        let help = "put `export_plugin(…)` in one of them";
        return Err(Refusal::new(Exit::Invalid, "project.invalid", message, Some(help)));
    }
    prepare(folder)?;
    let mut hash = Sha256::new();
    for path in PATH.map(|part| folder.join(part)) {
        hash_files(&path, &mut hash).map_err(|error| Refusal::of_file("read", &path, &error))?;
    }
    let wasm = folder.join("build").join(format!("{}.wasm", project.name.replace('-', "_")));
    make_if_changed(&wasm, &format!("{:x}", hash.finalize()), || {
        say(format_args!("building {} with its own copy of Python", project.name));
        tools::componentize(project, &wasm)
    })?;
    Ok(Built { wasm: Some(wasm), native: None })
}

fn hash_files(path: &Path, hash: &mut Sha256) -> std::io::Result<()> {
    let name = path.file_name().unwrap_or_default();
    if name == "__pycache__" || !path.exists() {
        return Ok(());
    }
    hash.update(Sha256::digest(name.as_encoded_bytes()));
    if path.is_dir() {
        let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<PathBuf>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| hash_files(entry, hash))?;
        hash.update(b"/");
    } else if path.is_file() {
        hash.update(Sha256::digest(std::fs::read(path)?));
    }
    Ok(())
}

pub fn run_unit_tests(project: &Project) -> Result<(), Refusal> {
    prepare(&project.folder)?;
    let tests = project.folder.join("tests");
    if !tests.is_dir() || tools::run_unittest(&project.folder)? {
        return Ok(());
    }
    let message = format!("the unit tests of {} do not pass", project.name);
    let help = format!("`PYTHONPATH={} python3 -m unittest discover tests` runs them alone", PATH.join(":"));
    Err(Refusal::new(Exit::Failure, "project.test", message, Some(&help)))
}
