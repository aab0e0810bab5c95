//! Sources and destinations for JSON, JSON Lines and XML.

mod columns;
mod evidence;
mod gather;
mod input;
mod json;
mod sink;
mod xml;

use penstock_sdk::Error;

penstock_sdk::export_plugin!(json::JsonSource, json::JsonDestination, xml::XmlSource, xml::XmlDestination);

/// For one record, and for one tag or text of XML.
const MOST_RECORD_BYTES: usize = 64 << 20;
/// How much of a file `guess` reads.
const MOST_GUESSED_BYTES: usize = 64 << 20;
const MOST_GUESSED_COLUMNS: usize = 4096;

fn too_long(what: &str) -> Error {
    Error::new("file.record_too_long", format!("{what} takes over {} MiB", MOST_RECORD_BYTES >> 20))
}

/// The first few names, for a message.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().take(20).map(|name| format!("`{:.60}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}
