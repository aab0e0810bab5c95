//! From a path to records: archives, decoding, splitting and the header. Nothing here knows of types.

pub mod archive;
pub mod header;
pub mod lines;
pub mod markers;
pub mod split;
pub mod stream;

use penstock_sdk::Error;

/// The default of `max_record_bytes`.
pub const MAX_RECORD_BYTES: usize = 16 << 20;

pub fn record_too_long(max_record_bytes: usize) -> Error {
    Error::new("file.record_too_long", format!("the record that starts here is longer than {max_record_bytes} bytes"))
        .help("look for a quote that never closes; if records are this long, raise `max_record_bytes`")
}

/// `through_quote` is the text from the start of the record on `line` to the opening quote.
pub fn never_closed(through_quote: &[u8], line: u64) -> Error {
    Error::new("file.quote", "a quote opens a field on this line and never closes")
        .line(line + lines::lines(through_quote, 0, false).count() as u64)
        .help("close it; if quotes are plain text in this file, set `quote: none`")
}

/// `count` and a noun that takes an s in the plural.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
