//! The commands that put a plugin through its paces.

mod conform;
mod debugger;
mod replay;

use clap::Subcommand;

pub use self::conform::conform;
use crate::exit::{Exit, Refusal};

#[derive(Subcommand)]
pub enum Command {
    /// Check a plugin's components on packages that use them: empty input, NULLs, buffer sizes, cancellation and more
    Conform(conform::Options),
    /// Make a failed call again that `run --save-failures` has saved
    Replay(replay::Options),
}

impl Command {
    pub fn run(self) -> Result<Exit, Refusal> {
        match self {
            Self::Conform(options) => options.run(),
            Self::Replay(options) => options.run(),
        }
    }
}
