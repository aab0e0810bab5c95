//! Turns SSIS packages into Penstock's. It serves the `penstock` command, and is no public interface.
//!
//! The XML is read into a tree (`xml`), converted into a document (`convert`, `flow`) and written as YAML (`yaml`).
//! The runtime knows nothing of SSIS: whatever must behave as it does there is said in the document's properties.

mod classes;
mod configurations;
mod convert;
mod direct;
mod doc;
mod expression;
mod flow;
mod import;
mod mapping;
mod output;
mod paths;
mod project;
mod report;
mod script;
mod secrets;
mod setting;
mod sql;
mod types;
mod xml;
mod yaml;

pub use direct::{Direct, is_ssis};
pub use import::Import;
pub use mapping::Mapping;
pub use report::Report;
pub use setting::Setting;

/// Why nothing could be imported or loaded.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub is_not_found: bool,
}

impl Failure {
    fn invalid(message: String) -> Self {
        Self { message, is_not_found: false }
    }

    fn of_file(path: &std::path::Path, error: &std::io::Error) -> Self {
        Self {
            message: format!("cannot read {}: {error}", path.display()),
            is_not_found: error.kind() == std::io::ErrorKind::NotFound,
        }
    }
}
