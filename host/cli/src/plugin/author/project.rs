//! A plugin's sources.

use std::path::PathBuf;

use clap::ValueEnum;
use penstock_host::Grant;

use super::language::Language;
use crate::exit::{Exit, Refusal};

pub struct Project {
    /// Absolute.
    pub folder: PathBuf,
    pub name: String,
    pub version: String,
    /// Empty if it has none.
    pub description: String,
    /// What it asks for, if it says.
    pub permissions: Option<Vec<Grant>>,
    /// It needs a C library or the operating system.
    pub(super) native_only: bool,
    pub(super) language: Language,
}

/// A project's optimised builds.
pub struct Built {
    pub wasm: Option<PathBuf>,
    pub native: Option<PathBuf>,
}

impl Project {
    /// The project in the current folder, or in the nearest one above it.
    pub fn here() -> Result<Self, Refusal> {
        let here = std::env::current_dir().map_err(|error| Refusal::of_file("read", ".".as_ref(), &error))?;
        for folder in here.ancestors() {
            if let Some(language) = Language::value_variants().iter().find(|it| folder.join(it.manifest()).is_file()) {
                return language.describe(folder);
            }
        }
        let message = format!("there is no plugin's project in {} or above it", here.display());
        let help = "go to the plugin's folder, or make one with `penstock plugin new NAME --kind KIND`";
        Err(Refusal::new(Exit::NotFound, "project.not_found", message, Some(help)))
    }

    /// The compiler's messages go to standard error.
    pub fn build(&self) -> Result<Built, Refusal> {
        self.language.build(self)
    }

    /// The native library, unoptimised and with all that a debugger needs. `None` if the language has no native form.
    pub fn debug_library(&self) -> Result<Option<PathBuf>, Refusal> {
        self.language.debug_library(self)
    }

    /// The packages in `examples/`, in name order. Other YAML files there are their projects and configurations.
    pub(super) fn examples(&self) -> Result<Vec<PathBuf>, Refusal> {
        let folder = self.folder.join("examples");
        let is_package = |path: &PathBuf| {
            path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
                && std::fs::read_to_string(path).is_ok_and(|text| text.lines().any(|line| line.starts_with("tasks:")))
        };
        let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut packages: Vec<_> = paths.filter(is_package).collect();
        packages.sort();
        if packages.is_empty() {
            let message = format!("{} has no package for the conformance suite to run", folder.display());
            let help = "add one, as NAME.yaml, that uses each of the plugin's components and succeeds";
            return Err(Refusal::new(Exit::NotFound, "project.examples", message, Some(help)));
        }
        Ok(packages)
    }
}
