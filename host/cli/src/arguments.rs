use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand};
use penstock_host::{Package, Plugins, Run};

/// Runs data-integration packages.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 success, 1 failed, 2 usage error, 3 cancelled, 4 not found, 5 invalid.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a package
    Run(RunOptions),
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
        #[command(flatten)]
        plugins: PluginOptions,
    },
    /// Work with plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
}

#[derive(Subcommand)]
pub enum PluginCommand {
    /// List the components that packages can use
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        plugins: PluginOptions,
    },
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub package: PackageOptions,
    /// How many threads a flow may use [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Write the result, the variables and the rows on each path to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

#[derive(Args)]
pub struct PackageOptions {
    /// The package's YAML file
    pub package: PathBuf,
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
    pub fn bind<'a>(&self, package: &'a Package, plugins: &'a Plugins) -> Run<'a> {
        let run = self.environment.iter().fold(Run::new(package, plugins), |run, name| run.environment(name));
        let run = self.files.iter().fold(run, |run, file| run.config(file));
        let run = self.values.iter().fold(run, |run, (path, value)| run.set(path, value));
        self.parameters.iter().fold(run, |run, (name, value)| run.parameter(name, value))
    }
}

#[derive(Args)]
pub struct PluginOptions {
    /// Load a native library, a .wasm file, or all of those in a folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub plugins: Vec<PathBuf>,
    /// The most memory for each instance of a sandboxed component [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    pub plugin_memory: Option<ByteSize>,
    /// The longest that a sandboxed component may compute in one call [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub plugin_timeout: Option<Duration>,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("write a number of seconds above 0")
}
