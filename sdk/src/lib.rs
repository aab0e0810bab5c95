//! Write components for Penstock: one file and one macro build the native and the sandboxed form.
//!
//! Implement [`Source`], [`Transform`], [`AsyncTransform`], [`Destination`], [`Task`], [`Enumerator`],
//! [`LogProvider`] or [`Connection`], and name the type in [`export_plugin!`].
//!
//! ```
//! use penstock_sdk::prelude::*;
//!
//! #[properties]
//! struct Properties {
//!     /// The column to trim.
//!     column: String,
//! }
//!
//! struct Trim {
//!     text: InputColumn<str>,
//!     trimmed: NewColumn,
//! }
//!
//! impl Transform for Trim {
//!     type Properties = Properties;
//!
//!     fn provide_component_properties() -> ComponentInfo {
//!         ComponentInfo::new("acme/trim", "Trims whitespace from a column")
//!     }
//!
//!     fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
//!         plan.stateless();
//!         let text = plan.reads(&properties.column)?;
//!         Ok(Self { text, trimmed: plan.replaces(&properties.column, text.data_type())? })
//!     }
//!
//!     fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
//!         rows.for_each(|row| Ok(row.set(self.trimmed, row.get(self.text).map(str::trim))))
//!     }
//! }
//!
//! export_plugin!(Trim);
//! ```

// Lets `#[properties]` name this crate from inside it.
extern crate self as penstock_sdk;

mod cell;
mod error;
mod export;
mod files;
mod host;
mod info;
mod kinds;
mod memory;
mod output;
mod plan;
mod property;
mod rows;
mod session;
mod sorter;
pub mod sql;
mod versions;

pub use cell::{Any, Cell};
pub use error::{Error, Result};
pub use files::{FileInfo, IfExists, InputFile, OutputFile, Publish, join_path, split_path};
pub use host::{Host, Limits, Rowset};
pub use info::ComponentInfo;
pub use kinds::{
    AsyncTransform, Connection, Destination, Enumerator, Extent, Guess, LogEntry, LogProvider, Next, Progress, Range,
    Source, Task, Transform,
};
pub use memory::{Reservation, Stashed};
pub use output::{Batch, Output};
/// Columns and their types, kernels, calendar and text forms.
pub use penstock_columns as columns;
/// The SSIS expression language. [`Plan`] is the scope to compile in.
#[cfg(feature = "expressions")]
pub use penstock_expr as expr;
/// Makes a struct or enum usable as, or within, a component's properties.
///
/// It derives `Deserialize` and `JsonSchema` (and for an enum of bare words `Serialize`, so that its default shows),
/// refuses unknown keys and spells variants in snake case.
/// Doc comments become the properties' documentation, and `#[serde(…)]` attributes apply.
pub use penstock_macros::properties;
pub use plan::{Input, InputColumn, NewColumn, OutputId, Plan};
pub use property::{
    ColumnList, ConnectionName, Expression, FilePath, Literal, Map, NoProperties, Partition, Public, Secret, ShortForm,
    Shortened, TimeSpan, TypeName,
};
pub use rows::{Row, Rows};
pub use session::{Answer, Message, Session};
pub use sorter::Sorter;
pub use versions::OlderVersion;
pub use {schemars, serde, serde_json};

/// What most components need.
pub mod prelude {
    pub use crate::columns::{Buffer, Bytes, Column, DataType, Date, Decimal, Field, Time, Timestamp, Uuid, Value};
    pub use crate::{
        Any, AsyncTransform, Batch, ColumnList, ComponentInfo, Connection, Destination, Enumerator, Error, FilePath,
        Host, InputColumn, LogProvider, Map, NewColumn, Next, NoProperties, OlderVersion, Output, OutputId, Plan,
        Progress, Result, Row, Rows, Source, Task, Transform, TypeName, export_plugin, properties,
    };
}

#[doc(hidden)]
pub mod __private {
    pub use penstock_contract as contract;

    pub use crate::kinds::Exportable;
}
