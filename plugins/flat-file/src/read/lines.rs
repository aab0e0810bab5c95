//! Physical lines, whatever quotes they hold. CRLF, LF and CR each end one.

use std::ops::Range;

use memchr::{memchr2, memrchr2};

/// Marks the end of a file written under DOS.
pub const END_OF_FILE: u8 = 0x1A;

/// The lines of `text` from `start` on, without their ends. Unless the text is `complete`, a last
/// line that might go on is left out.
pub fn lines(text: &[u8], mut start: usize, complete: bool) -> impl Iterator<Item = Line> {
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let end = start + memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let next = match text[end..] {
            [] | [b'\r'] if !complete => return None,
            [] => end,
            [b'\r', b'\n', ..] => end + 2,
            _ => end + 1,
        };
        Some(Line { text: std::mem::replace(&mut start, next)..end, next })
    })
}

pub struct Line {
    pub text: Range<usize>,
    /// Where the next line starts.
    pub next: usize,
}

/// Whether a line holds only spaces and characters of the delimiter.
pub fn is_blank(line: &[u8], delimiter: &str) -> bool {
    line.iter().all(|byte| byte.is_ascii_whitespace() || delimiter.as_bytes().contains(byte))
}

/// Where the last `rows` lines that are not blank start. `None` if they reach back to the start of `text`.
pub fn trailer_start(text: &[u8], rows: usize, delimiter: &str) -> Option<usize> {
    let (mut start, mut end, mut found) = (text.len(), text.len(), 0);
    while found < rows {
        start = memrchr2(b'\r', b'\n', &text[..end])? + 1;
        found += usize::from(!is_blank(&text[start..end], delimiter));
        end = start - 1;
    }
    Some(start)
}

/// Whether a line is a word such as "Total" and then only figures.
pub fn is_totals(line: &[u8]) -> bool {
    const LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"];
    let line = String::from_utf8_lossy(line);
    let words = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (label, rest) = words.split_at(words.find(|c: char| !c.is_alphabetic() && c != ' ').unwrap_or(words.len()));
    let only_figures = rest.contains(|c: char| c.is_ascii_digit()) && !rest.contains(char::is_alphabetic);
    only_figures && LABELS.contains(&label.trim_end().to_lowercase().as_str())
}
