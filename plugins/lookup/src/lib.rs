//! `lookup` adds columns from the reference row that has the same key; `lookup-cache` saves a reference.

mod added;
mod collect;
mod criteria;
mod database;
mod file;
mod index;
mod keys;
mod origin;
mod properties;
mod ranges;
mod route;
mod rule;
mod shelf;
mod table;
#[cfg(test)]
mod tests;
mod transform;

use penstock_sdk::Error;

penstock_sdk::export_plugin!(transform::Lookup, file::LookupCache);

/// The most text that one column holds.
const MAX_COLUMN_BYTES: usize = i32::MAX as usize;

fn too_large(reason: &str) -> Error {
    Error::new("lookup.too_large", format!("the reference is too large to look up in: {reason}"))
        .help("filter the reference first, or add fewer columns")
}
