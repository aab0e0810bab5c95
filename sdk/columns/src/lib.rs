//! Penstock's types, columns in Arrow's memory layout, and their text forms.
//!
//! The host and every plugin share this crate. It does without arrow-rs, so guests stay small and
//! arrow-rs's major versions stay out of the stable API. Authors reach it through `penstock-sdk`.

mod bitmap;
mod buffer;
mod builder;
pub mod calendar;
mod check;
mod column;
#[doc(hidden)]
pub mod cpu;
mod data_type;
mod gather;
mod misfit;
mod order;
mod suggest;
pub mod text;
mod value;
mod widen;
mod wildcard;

#[cfg(feature = "arrow-60")]
pub mod arrow_60;

pub use bitmap::Bitmap;
pub use buffer::Buffer;
pub use builder::{ColumnBuilder, TextBuilder};
pub use bytes::Bytes;
pub use calendar::{Date, Time, Timestamp};
pub use check::Parts;
pub use column::{Binaries, Column, Native, Texts};
pub use data_type::{DataType, Field};
pub use gather::NO_ROW;
pub use misfit::{Misfit, MisfitKind};
pub use order::SortKey;
pub use suggest::nearest;
pub use value::{Decimal, Uuid, Value};
pub use wildcard::Wildcard;
