//! The commands that make, build and test a plugin.

mod draft;
mod language;
mod project;
mod python;
mod rust;

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::Subcommand;

use self::draft::{Draft, Kind};
use self::language::Language;
pub use self::project::{Built, Project};
use crate::exit::{Exit, Refusal};
use crate::{print, say};

#[derive(Subcommand)]
pub enum Command {
    /// Make a folder with a working plugin, its tests and an example package
    New {
        /// The folder to make, which also names the component: acme/trim, or trim for local/trim
        name: PathBuf,
        /// What the component is
        #[arg(long, value_enum, default_value_t)]
        kind: Kind,
        /// What it is written in
        #[arg(long, value_enum, default_value_t)]
        language: Language,
    },
    /// Build the plugin in this folder, for the sandbox and natively, and print the files' paths
    Build,
    /// Run its unit tests, build it, and check both forms with the conformance suite on the packages in examples/
    Test,
}

impl Command {
    pub fn run(self) -> Result<Exit, Refusal> {
        match self {
            Self::New { name, kind, language } => new(&name, kind, language),
            Self::Build => build(),
            Self::Test => test(),
        }
    }
}

fn new(name: &Path, kind: Kind, language: Language) -> Result<Exit, Refusal> {
    let draft = Draft::new(name, kind)?;
    draft.create(|| language.create(&draft))?;
    say(format_args!("made {} with the {kind} `{}`", name.display(), draft.component));
    say("next, in that folder: penstock plugin test");
    Ok(Exit::Success)
}

fn build() -> Result<Exit, Refusal> {
    let Built { wasm, native } = Project::here()?.build()?;
    let here = std::env::current_dir().unwrap_or_default();
    let mut lines = String::new();
    for (form, path) in [("wasm", wasm), ("native", native)] {
        let Some(path) = path else { continue };
        let size = path.metadata().map_err(|error| Refusal::of_file("read", &path, &error))?.len();
        let shown = path.strip_prefix(&here).unwrap_or(&path).display();
        lines += &format!("{form:6}  {:>9}  {shown}\n", ByteSize(size).to_string());
    }
    Ok(print(lines))
}

fn test() -> Result<Exit, Refusal> {
    let project = Project::here()?;
    project.language.run_unit_tests(&project)?;
    let (packages, Built { wasm, native }) = (project.examples()?, project.build()?);
    super::trial::conform(&packages, wasm.as_deref(), native.as_deref(), &project.permissions.unwrap_or_default())
}
