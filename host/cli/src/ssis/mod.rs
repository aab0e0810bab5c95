//! The commands for packages of SSIS.

pub mod dtexec;
mod switches;

use std::path::{Path, PathBuf};

use clap::Args;
use penstock_host::{Package, Plugins};
use penstock_import::{Direct, Failure, Import, Mapping};

use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, load_plugins};
use crate::{print, say};

/// Names the mapping file where a command line cannot, as in a scheduler's job.
const MAPPING_VARIABLE: &str = "PENSTOCK_MAPPING";

#[derive(Args)]
pub struct ImportOptions {
    /// Packages (.dtsx), projects (.dtproj, .ispac), or folders of them
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The folder for the packages and the migration report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Redirect paths and connections, and replace scripts and SQL, as this file says [default: $PENSTOCK_MAPPING]
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Also convert this .dtsConfig file; may be repeated
    #[arg(long = "config", value_name = "FILE")]
    configurations: Vec<PathBuf>,
    /// Replace packages that have been edited since they were imported
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    plugins: PluginOptions,
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::new(if failure.is_not_found { Exit::NotFound } else { Exit::Invalid }, "import", failure.message, None)
    }
}

fn mapping(file: Option<&Path>, plugins: &Plugins) -> Result<Mapping, Failure> {
    let named = std::env::var_os(MAPPING_VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from);
    Mapping::new(file.or(named.as_deref()), plugins)
}

pub fn import(options: ImportOptions) -> Result<Exit, Refusal> {
    let plugins = load_plugins(&options.plugins)?;
    let mapping = mapping(options.mapping.as_deref(), &plugins)?;
    let import = Import {
        mapping: &mapping,
        plugins: &plugins,
        out: options.out,
        configurations: options.configurations,
        force: options.force,
    };
    let report = import.run(&options.inputs)?;
    let mut exit = print(if options.json { report.json() } else { report.text() });
    for (file, reason) in report.unreadable() {
        exit =
            Refusal::new(Exit::Invalid, "import.unreadable", format!("{file} is not imported: {reason}"), None).tell();
    }
    Ok(exit)
}

/// Converts a package in memory, and says if that gave a warning.
pub fn load(
    direct: Direct,
    mapping_file: Option<&Path>,
    options: &PluginOptions,
) -> Result<(Package, Plugins, bool), Refusal> {
    let plugins = load_plugins(options)?;
    let (package, warnings) = direct.load(mapping(mapping_file, &plugins)?)?;
    warnings.iter().for_each(|warning| say(format_args!("warning: {}", warning.replace(char::is_control, " "))));
    Ok((package, plugins, !warnings.is_empty()))
}
