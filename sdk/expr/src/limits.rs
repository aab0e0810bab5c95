//! What an expression may ask for. docs/expressions.md states the same figures.

use crate::ExprError;

const MIB: usize = 1 << 20;

pub const EXPRESSION_BYTES: usize = MIB;
/// Parentheses, calls and operators that are open at once. Nothing recurses, so this bounds the
/// columns held at once and not the stack.
pub const NESTING: usize = 1000;
/// One string result.
pub const VALUE_BYTES: usize = 64 * MIB;
/// The strings held at once for one buffer, and those of one program's constants.
pub const BUFFER_BYTES: usize = 256 * MIB;
pub const PATTERN_BYTES: usize = 32 << 10;
pub const COMPILED_REGEX_BYTES: usize = 4 * MIB;

pub const VALUE_TOO_LARGE: &str = "the result passes the limit of 64 MiB for one value";

/// The strings of a buffer would pass [`BUFFER_BYTES`].
pub struct OutOfRoom;

impl From<OutOfRoom> for ExprError {
    fn from(_: OutOfRoom) -> Self {
        Self::new(format!("the strings being built pass the limit of {} MiB at once", BUFFER_BYTES / MIB))
            .help("build shorter values or, in a data flow, lower its `max_rows`")
    }
}
