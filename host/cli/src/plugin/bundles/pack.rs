//! `penstock plugin pack` and `sign`.

use std::path::{Path, PathBuf};

use clap::Args;
use penstock_host::Grant;
use penstock_host::bundle::{Bundle, Contents, EXTENSION, SecretKey, Trust, replace_file};

use super::show;
use crate::exit::{Exit, Refusal};
use crate::plugin::author::{Built, Project};
use crate::{print, say};

#[derive(Args)]
#[group(id = "pack")]
pub struct Options {
    /// Pack only the builds that are named here, under this name, and build nothing
    #[arg(long, requires = "version")]
    name: Option<String>,
    /// The bundle's version, such as 1.0.0 [default: the project's]
    #[arg(long)]
    version: Option<String>,
    /// One line on what it is for [default: the project's]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A ready-made WebAssembly build
    #[arg(long, value_name = "FILE", requires = "name")]
    wasm: Option<PathBuf>,
    /// Add a native library, for whichever platform it was built; may be repeated
    #[arg(long, value_name = "FILE")]
    native: Vec<PathBuf>,
    /// What it asks to be granted, which may be nothing [default: the project's, or what its properties call for]
    #[arg(long, value_name = "GRANT", num_args = 0..)]
    permissions: Option<Vec<Grant>>,
    /// Sign it with the secret key in this file
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Where to write it [default: NAME-VERSION.bundle]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn pack(options: Options) -> Result<Exit, Refusal> {
    let key = options.key.as_deref().map(SecretKey::read).transpose()?;
    let own = match options.name {
        Some(name) => {
            let builds = options.wasm.into_iter().collect();
            Contents { name, version: String::new(), description: String::new(), permissions: None, builds }
        }
        None => {
            let project = Project::here()?;
            let Built { wasm, native } = project.build()?;
            let Project { name, version, description, permissions, .. } = project;
            Contents { name, version, description, permissions, builds: wasm.into_iter().chain(native).collect() }
        }
    };
    let contents = Contents {
        name: own.name,
        version: options.version.unwrap_or(own.version),
        description: options.description.unwrap_or(own.description),
        permissions: options.permissions.or(own.permissions),
        builds: [own.builds, options.native].concat(),
    };
    if contents.builds.is_empty() {
        return Err(Refusal::usage("with --name, give the builds with --wasm or --native"));
    }
    let bundle = contents.pack(key.as_ref())?;
    if let Some(name) = bundle.manifest.component_names().iter().find(|name| !name.contains('/')) {
        say(format_args!(
            "note: a later Penstock may have a `{name}` of its own; a name such as `vendor/{name}` is safe"
        ));
    }
    let named = || format!("{}-{}.{EXTENSION}", bundle.manifest.name, bundle.manifest.version).into();
    let out: PathBuf = options.out.unwrap_or_else(named);
    write(&bundle, &out).map(|()| print(format!("{}\n", out.display())))
}

pub fn sign(file: &Path, key: &Path) -> Result<Exit, Refusal> {
    write(&Bundle::open(file)?.signed(&SecretKey::read(key)?)?, file).map(|()| Exit::Success)
}

fn write(bundle: &Bundle, file: &Path) -> Result<(), Refusal> {
    // It would be replaced by a file, where writing to it was meant.
    if file.exists() && !file.is_file() {
        return Err(Refusal::usage(format!("{} is not a file", file.display())));
    }
    let summary = show::summary(bundle, &Trust::read()?);
    replace_file(file, bundle.bytes())?;
    say(summary.trim_end());
    Ok(())
}
