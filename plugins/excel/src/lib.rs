//! The Excel source and destination.

mod address;
mod book;
mod destination;
mod guess;
mod serial;
mod source;

use penstock_sdk::Error;

penstock_sdk::export_plugin!(source::ExcelSource, destination::ExcelDestination);

/// A mistake in the property at `path`.
fn invalid<const N: usize>(path: [&str; N], message: impl Into<String>) -> Error {
    Error::new("property.invalid", message).property(path)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, for a message.
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_NAMES: usize = 20;
    let mut names = names.into_iter();
    let mut shown: Vec<_> = names.by_ref().take(MOST_NAMES).map(|name| format!("`{name:.60}`")).collect();
    shown.extend(names.next().map(|_| "…".into()));
    shown.join(", ")
}
