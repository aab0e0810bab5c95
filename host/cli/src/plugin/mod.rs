//! `penstock plugin`.

mod author;
mod bundles;
mod list;
mod show;
mod trial;

use clap::Subcommand;

use crate::exit::{Exit, Refusal};
use crate::loading::PluginOptions;

#[derive(Subcommand)]
pub enum PluginCommand {
    /// List the components that packages can use
    List {
        /// List the installed bundles instead, with their signers and grants
        #[arg(long)]
        bundles: bool,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        plugins: PluginOptions,
    },
    /// Describe a component and its properties, or all of them
    Show {
        /// As a package's `use` has it
        component: Option<String>,
        #[command(flatten)]
        plugins: PluginOptions,
    },
    #[command(flatten)]
    Author(author::Command),
    #[command(flatten)]
    Trial(trial::Command),
    #[command(flatten)]
    Bundles(bundles::Command),
}

impl PluginCommand {
    pub fn run(self) -> Result<Exit, Refusal> {
        match self {
            Self::List { bundles, json, plugins } => list::list(&plugins, bundles, json),
            Self::Show { component, plugins } => show::show(component.as_deref(), &plugins),
            Self::Author(command) => command.run(),
            Self::Trial(command) => command.run(),
            Self::Bundles(command) => command.run(),
        }
    }
}
