//! What depends on the language that a plugin is written in.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::draft::Draft;
use super::{Built, Project, python, rust};
use crate::exit::Refusal;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Language {
    #[default]
    Rust,
    Python,
}

impl Language {
    /// The file that marks a project's folder.
    pub fn manifest(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => python::MANIFEST,
        }
    }

    /// Fills the draft's folder, which is there and empty.
    pub fn create(self, draft: &Draft) -> Result<(), Refusal> {
        match self {
            Self::Rust => rust::create(draft),
            Self::Python => python::create(draft),
        }
    }

    pub fn describe(self, folder: &Path) -> Result<Project, Refusal> {
        match self {
            Self::Rust => rust::describe(folder),
            Self::Python => python::describe(folder),
        }
    }

    pub fn build(self, project: &Project) -> Result<Built, Refusal> {
        match self {
            Self::Rust => rust::build(project),
            Self::Python => python::build(project),
        }
    }

    pub fn debug_library(self, project: &Project) -> Result<Option<PathBuf>, Refusal> {
        match self {
            Self::Rust => rust::debug_library(project),
            Self::Python => Ok(None),
        }
    }

    pub fn run_unit_tests(self, project: &Project) -> Result<(), Refusal> {
        match self {
            Self::Rust => rust::run_unit_tests(project),
            Self::Python => python::run_unit_tests(project),
        }
    }
}
