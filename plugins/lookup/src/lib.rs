//! `lookup`: adds columns from the row of a second input that has the same key.

mod keys;
mod properties;
mod rule;
mod table;
#[cfg(test)]
mod tests;
mod transform;

use penstock_sdk::Error;

penstock_sdk::export_plugin!(transform::Lookup);

/// The most text that one column holds.
const MAX_COLUMN_BYTES: usize = i32::MAX as usize;

fn too_large(reason: &str) -> Error {
    Error::new("lookup.too_large", format!("the reference is too large to look up in: {reason}"))
        .help("filter the reference first, or add fewer columns")
}
