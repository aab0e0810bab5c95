use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};
use penstock_host::{Package, Plugins, Run};
use penstock_import::{Direct, Setting, is_ssis};

use crate::address::may_hold_a_secret;
use crate::copy::CopyOptions;
use crate::deploy::{DeployOptions, DeploymentOptions};
use crate::exit::{Exit, Refusal};
use crate::loading::PluginOptions;
use crate::plugin::PluginCommand;
use crate::profile::ProfileOptions;
use crate::runs::RunsOptions;
use crate::say;
use crate::ssis::{self, ImportOptions};
use crate::store::StoreOptions;
use crate::studio::{GraphOptions, StudioOptions};
use crate::taps::PreviewOptions;

/// Runs data-integration packages.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 success, 1 failed, 2 usage error, 3 cancelled, 4 not found, 5 invalid.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

impl Arguments {
    /// A usage error ends the process. Its message may repeat an argument, but not one that holds a password.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
            let mut secrets = arguments.filter(|argument| may_hold_a_secret(argument)).peekable();
            if secrets.peek().is_none() || !error.use_stderr() {
                error.exit();
            }
            let mask = |message: String, argument: String| {
                let value = argument.strip_prefix("--").and_then(|option| option.split_once('='));
                message.replace(value.map_or(&*argument, |(_, value)| value), "***")
            };
            say(secrets.fold(error.to_string(), mask).trim_end());
            std::process::exit(Exit::Usage as i32)
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a package
    Run {
        #[command(flatten)]
        package: PackageOptions,
        #[command(flatten)]
        run: RunOptions,
        /// Also copy a path's rows to a CSV file, as in load/read.error=bad.csv; may be repeated
        #[arg(long = "tap", value_name = "PATH=FILE", value_parser = name_and_value)]
        taps: Vec<(String, String)>,
    },
    /// Show the first rows of a path, and write to no destination
    Preview(PreviewOptions),
    /// Time a flow's sources, its transforms and the whole, keep nothing, and name the bottleneck
    Profile(ProfileOptions),
    /// Run deployments for packages on other machines, through Temporal
    #[command(disable_help_flag = true)]
    Worker {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        options: Vec<OsString>,
    },
    /// Print a script that makes a shell complete this command
    Completions { shell: clap_complete::Shell },
    /// Draw, edit, run and debug packages in a browser
    Studio(StudioOptions),
    /// Print a picture of a package, as SVG or Mermaid
    Graph(GraphOptions),
    /// List earlier runs, or show one
    Runs(RunsOptions),
    /// Copy rows between files and tables, without writing a package
    Copy(Box<CopyOptions>),
    /// Keep packages in a database, and run them from there
    Store(Box<StoreOptions>),
    /// Pack a package or a project, with its files and bundles, into one file that `run` takes
    Deploy(DeployOptions),
    /// Turn SSIS packages into Penstock's, and report what needs a look
    Import(ImportOptions),
    /// Run an SSIS package with the switches of dtexec; /? lists them
    #[command(disable_help_flag = true)]
    Dtexec {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        switches: Vec<String>,
    },
    /// Report every problem in a package, without running it
    Validate {
        #[command(flatten)]
        package: PackageOptions,
        /// Open no data file or connection
        #[arg(long)]
        offline: bool,
    },
    /// Show how a package's flows will run: execution trees, buffer sizes and unused columns
    Explain {
        #[command(flatten)]
        package: PackageOptions,
    },
    /// Show the value of each parameter and variable, and where it came from
    Config {
        #[command(flatten)]
        package: PackageOptions,
    },
    /// Encrypt a secret from standard input, with PENSTOCK_KEY_FILE or PENSTOCK_PASSWORD, to paste into a package
    Encrypt {
        /// Encrypt to this age public key instead; may be repeated
        #[arg(long, value_name = "KEY")]
        recipient: Vec<String>,
    },
    /// Evaluate an expression
    Eval {
        /// Print the type and the value as JSON
        #[arg(long)]
        json: bool,
        #[arg(allow_hyphen_values = true)]
        expression: String,
    },
    /// Print a source node that reads a file, ready to paste into a package
    Guess {
        file: String,
        /// Settle a property, such as sheet=March, and guess the rest; may be repeated
        #[arg(long, value_name = "PROPERTY=VALUE", value_parser = name_and_value)]
        read: Vec<(String, String)>,
        #[command(flatten)]
        plugins: PluginOptions,
    },
    /// Print the JSON Schema of packages, with which editors complete and check them
    Schema {
        #[command(flatten)]
        plugins: PluginOptions,
    },
    /// Work with the snapshot of a package's tables and queries
    #[command(subcommand)]
    Metadata(MetadataCommand),
    /// Work with plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
}

#[derive(Subcommand)]
pub enum MetadataCommand {
    /// Record the columns of the package's tables and queries as they are now, and print what changed
    Accept(PackageOptions),
}

#[derive(Args, Default)]
pub struct Resources {
    /// How many threads a flow may use [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Keep within this much memory, such as 256MB, by spilling rows to files [default: half of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<bytesize::ByteSize>,
    /// Spill rows to this folder [default: the system's temporary folder]
    #[arg(long, value_name = "FOLDER")]
    pub temp_folder: Option<PathBuf>,
}

impl Resources {
    pub fn bind<'a>(&self, run: Run<'a>) -> Run<'a> {
        let run = self.memory_limit.into_iter().map(|size| size.0).fold(run, Run::memory_limit);
        let run = self.temp_folder.as_deref().into_iter().fold(run, Run::temp_folder);
        self.threads.into_iter().fold(run, Run::threads)
    }
}

#[derive(Args, Default)]
pub struct RunOptions {
    #[command(flatten)]
    pub resources: Resources,
    /// Write the result, the variables and the rows on each path to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Save each call into a plugin that fails in this folder, with its rows, for `penstock plugin replay`
    #[arg(long, value_name = "FOLDER")]
    pub save_failures: Option<PathBuf>,
    /// Keep a checkpoint in this file, after success too, so that the same command repeats nothing when it is run again
    #[arg(long, value_name = "FILE")]
    pub once: Option<PathBuf>,
    /// For `penstock worker`: add each message to this file, and cancel when standard input ends
    #[arg(long, value_name = "FILE", hide = true)]
    pub for_worker: Option<PathBuf>,
}

#[derive(Args)]
pub struct PackageOptions {
    /// The package's YAML file, a deployment, or a .dtsx or .ispac file of SSIS
    pub package: PathBuf,
    /// For a file of SSIS: the mapping file [default: $PENSTOCK_MAPPING]
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    #[command(flatten)]
    deployment: DeploymentOptions,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Settings {
    /// Give a parameter a value; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    parameters: Vec<(String, String)>,
    /// Set any value in the package, such as variables.batch=7; may be repeated
    #[arg(long = "set", value_name = "PATH=VALUE", value_parser = name_and_value)]
    values: Vec<(String, String)>,
    /// Apply a configuration file; may be repeated
    #[arg(long = "config", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Choose one of the project's environments
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    #[command(flatten)]
    pub plugins: PluginOptions,
}

impl PackageOptions {
    pub fn load(&self) -> Result<(Package, Plugins), Refusal> {
        let mut configurations = self.settings.files.iter().filter(|file| is_dts_config(file)).peekable();
        if is_ssis(&self.package) && !self.deployment.trusted {
            let read = configurations.map(|file| Setting::read(file)).collect::<Result<Vec<_>, _>>();
            let settings = read.map_err(|reason| Refusal::new(Exit::Invalid, "import", reason, None))?;
            let (file, package) = (self.package.clone(), self.deployment.chosen.clone());
            let settings = settings.into_iter().flatten().map(Setting::optional).collect();
            let direct = Direct { file, package, settings, loggers: Vec::new() };
            let (package, plugins, _) = ssis::load(direct, self.mapping.as_deref(), &self.settings.plugins)?;
            return Ok((package, plugins));
        }
        if !self.deployment.trusted && (self.mapping.is_some() || configurations.peek().is_some()) {
            return Err(Refusal::usage(
                "a mapping file and a .dtsConfig file are for a package of SSIS; `penstock import` converts both",
            ));
        }
        if let Some(loaded) = self.deployment.load(&self.package, &self.settings.plugins)? {
            return Ok(loaded);
        }
        let package = Package::load(&self.package)?;
        let plugins = self.settings.plugins.load_for(&package)?;
        Ok((package, plugins))
    }
}

impl Settings {
    pub fn bind<'a>(&self, package: &'a Package, plugins: &'a Plugins) -> Run<'a> {
        let run = self.environment.iter().fold(Run::new(package, plugins), |run, name| run.environment(name));
        let run = self.files.iter().filter(|file| !is_dts_config(file)).fold(run, |run, file| run.config(file));
        let run = self.values.iter().fold(run, |run, (path, value)| run.set(path, value));
        self.parameters.iter().fold(run, |run, (name, value)| run.parameter(name, value))
    }
}

fn is_dts_config(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dtsConfig"))
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}
