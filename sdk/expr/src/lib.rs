//! The SSIS expression language, evaluated on columns.
//!
//! [`evaluate`] and [`assign`] give single values. A [`Compiler`] turns any number of expressions
//! over columns into a [`Program`], which evaluates them a buffer at a time with errors per row.
//!
//! Text is parsed to postfix steps (`syntax`), which are type-checked (`check`) into a graph where
//! equal operations are one node and constants are folded (`graph`). `kernels` and `functions`
//! compute one node for a whole buffer.

mod check;
mod datum;
mod error;
mod exact;
mod functions;
mod graph;
mod kernels;
mod limits;
mod moment;
mod program;
mod scalar;
mod strings;
mod syntax;
mod types;

use penstock_columns::{Column, Field, Timestamp};

pub use error::ExprError;
pub use program::{Compiler, Explanation, Program, Results};
pub use scalar::{Scalar, assign, evaluate};

/// What the names in an expression refer to.
pub trait Scope {
    fn columns(&self) -> &[Field] {
        &[]
    }

    /// `name` as written without `@` and brackets: `v`, `User::v`, `$Package::x`. A one-row column, or a message.
    fn variable(&self, name: &str) -> Result<Column, String>;

    /// The current UTC time and the local zone's offset in seconds, for GETDATE and GETUTCDATE.
    fn now(&self) -> (Timestamp, i32);
}
