//! One way to every SQL database.
//!
//! A component asks the host for a [`Database`] and never sees its address or password. A
//! [`Connection`](crate::Connection) serves one by implementing [`Driver`].
//!
//! ```
//! use penstock_sdk::sql::{Database, Effect, Statement};
//! use penstock_sdk::{ConnectionName, prelude::*};
//!
//! #[properties]
//! struct Properties {
//!     connection: ConnectionName,
//! }
//!
//! struct Stamp(Database);
//!
//! impl Task for Stamp {
//!     type Properties = Properties;
//!
//!     fn provide_component_properties() -> ComponentInfo {
//!         ComponentInfo::new("acme/stamp", "Notes the time in the table `runs`")
//!     }
//!
//!     fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
//!         let database = plan.host().database(&properties.connection)?;
//!         plan.writes_to(&database);
//!         Ok(Self(database))
//!     }
//!
//!     fn execute(&mut self, host: &Host) -> Result<()> {
//!         let insert = Statement::new(Effect::Writes, "insert into runs (at) values (").parameter().text(")");
//!         let now = Column::from_values(DataType::Timestamp7, [host.now()?])?;
//!         self.0.execute(&insert, &Buffer::new(1, vec![now])).map(drop)
//!     }
//! }
//! ```

mod convert;
mod cursor;
mod database;
mod dialect;
mod driver;
mod empty;
mod lexer;
mod script;
mod serve;
mod sift;
mod state;
mod statement;
mod table;

pub use convert::convert;
pub use cursor::{Cursor, Fetched, Query};
pub use database::Database;
pub use dialect::Dialect;
pub use driver::{Driver, Step, Wish};
pub use script::{Parameters, Parsed, Script};
pub(crate) use serve::Server;
pub use sift::Sieve;
pub use statement::{Direction, Effect, Statement};
pub use table::{SqlColumn, Table, TableName};

pub(crate) const PROTOCOL: &str = "sql";

/// The code of an error that blames the values of a row. [`Error::line`](crate::Error::line) may guess which,
/// from 0.
pub const REFUSED: &str = penstock_contract::Error::SQL_REFUSED;
/// The code of a table or column that does not exist. Before a run, it puts the check off if an earlier task
/// may yet make it.
pub const NOT_FOUND: &str = penstock_contract::Error::SQL_NOT_FOUND;
/// The code of a session that is lost, with its transaction.
pub const CONNECTION: &str = penstock_contract::Error::SQL_CONNECTION;
/// The code of any other error of a database.
pub const FAILED: &str = "sql.failed";
