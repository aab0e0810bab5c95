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

#[doc(hidden)]
pub mod bundle;
mod configure;
mod control;
mod debugger;
#[doc(hidden)]
pub mod deploy;
mod diagnostic;
mod eval;
mod event;
mod execute;
mod flow;
mod guess;
mod http;
mod metadata;
#[doc(hidden)]
pub mod outline;
mod package;
mod plugged;
mod plugins;
mod properties;
mod reference;
mod report;
mod run;
mod secrets;
mod services;
mod spool;
mod trial;
mod variables;
mod yaml;

pub use control::Control;
#[doc(hidden)]
pub use control::Usage;
#[doc(hidden)]
pub use debugger::{Debugger, Moment, Variable, View};
pub use diagnostic::{Diagnostic, Diagnostics, Location};
#[doc(hidden)]
pub use eval::{Evaluated, evaluate};
pub use event::Event;
#[doc(hidden)]
pub use flow::Portion;
#[doc(hidden)]
pub use guess::guess;
pub use package::Package;
/// The types of the columns that [`Run::rows`] gives.
pub use penstock_columns as columns;
pub use plugins::{Component, Grant, Plugins, Runtime};
pub use report::{NodeReport, PathReport, RejectReport, Report, Status, TaskReport};
pub use run::Run;
#[doc(hidden)]
pub use secrets::encrypt;
pub use trial::{Capture, Conformance, Finding, Replayed, Verdict};
#[doc(hidden)]
pub use yaml::{read_as_json, scalar as yaml_scalar};
