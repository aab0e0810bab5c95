//! The words and signs that files use for NULL.

/// Databases write these, and they are nobody's data.
const CERTAIN: [&str; 5] = ["NULL", "\\N", "(null)", "<null>", "#N/A"];
/// These stand for NULL only among numbers, dates and the like.
const POSSIBLE: [&str; 14] =
    ["null", "Null", "NA", "N/A", "n/a", "n.a.", "None", "nil", "NaN", "-", "--", "?", ".", ".."];

pub fn is_marker(value: &str) -> bool {
    value.len() <= 6
        && !value.starts_with(|c: char| c.is_ascii_digit())
        && (is_certain(value) || POSSIBLE.contains(&value))
}

pub fn is_certain(marker: &str) -> bool {
    CERTAIN.contains(&marker)
}
