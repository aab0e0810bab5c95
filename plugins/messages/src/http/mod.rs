//! Tasks that use an `http` connection.

mod download;
mod request;
mod response;
mod target;

pub use download::HttpDownload;
pub use request::HttpRequest;
