//! Point-of-sale transaction logs: a source for a binary format, and an asynchronous transform whose outputs come
//! from a file.

mod ini;
mod layout;
mod section;
mod source;
mod split;
mod template;
#[cfg(test)]
mod tests;

use penstock_sdk::prelude::*;

/// The type of the record that starts a transaction.
const HEADER: u8 = 0x00;

/// The source's column for a field of a record, counted from 0.
fn field_name(position: usize) -> String {
    format!("field_{position}")
}

/// A record's type is its first byte, written in hexadecimal: `01`, or just `1`.
fn record_type(text: &str) -> Option<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    match text.as_bytes() {
        [low] => digit(low),
        [high, low] => Some(digit(high)? << 4 | digit(low)?),
        _ => None,
    }
}

export_plugin!(source::PosLogSource, split::PosSplit);
