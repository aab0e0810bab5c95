//! The Penstock runtime: it loads packages and plugins, and runs the one with the other.
//!
//! It knows no component by name. A program links the plugins it wants, or loads them from files:
//!
//! ```no_run
//! use penstock_host::{Diagnostics, Package, Plugins, Run, Status};
//!
//! fn load_sales() -> Result<bool, Diagnostics> {
//!     let mut plugins = Plugins::new();
//!     plugins.load("plugins".as_ref())?;
//!     let package = Package::load("sales.yaml".as_ref())?;
//!     let report = Run::new(&package, &plugins).parameter("inbox", "in").execute()?;
//!     Ok(report.status == Status::Success)
//! }
//! ```

mod configure;
mod control;
mod diagnostic;
mod eval;
mod event;
mod execute;
mod flow;
mod guess;
mod package;
mod plugged;
mod plugins;
mod properties;
mod report;
mod run;
mod secrets;
mod services;
mod variables;
mod yaml;

pub use control::Control;
pub use diagnostic::{Diagnostic, Diagnostics, Location};
pub use eval::{Evaluated, evaluate};
pub use event::Event;
pub use guess::guess;
pub use package::Package;
pub use plugins::{Component, Plugins, Runtime};
pub use report::{NodeReport, PathReport, Report, Status, TaskReport};
pub use run::Run;
pub use secrets::encrypt;
