//! The studio: a web page that draws, edits, runs and debugs packages, with the pictures and the history that the command
//! also offers alone. It is a client of the host's public API, and is no API itself.

mod api;
mod debug;
mod document;
pub mod history;
mod live;
pub mod picture;
mod project;
mod server;
mod view;

use penstock_host::{Diagnostics, Package, Plugins, Run};

pub use crate::server::Studio;

/// What the command line says about every package.
pub trait Settings: Send + Sync + 'static {
    fn plugins(&self, package: &Package) -> Result<Plugins, Diagnostics>;

    fn bind<'a>(&self, package: &'a Package, plugins: &'a Plugins) -> Run<'a>;
}

/// A request that is refused: its HTTP status, and why.
struct Refused(u16, String);

impl From<String> for Refused {
    fn from(reason: String) -> Self {
        Self(400, reason)
    }
}

impl From<Diagnostics> for Refused {
    fn from(problems: Diagnostics) -> Self {
        Self(400, problems.iter().map(|problem| &*problem.message).collect::<Vec<_>>().join("; "))
    }
}

type Answer<T = serde_json::Value> = Result<T, Refused>;
