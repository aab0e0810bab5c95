//! Tests a Penstock component in a plain `cargo test`: rows in, rows out, in a world that is all in memory.
//!
//! ```
//! # use penstock_sdk::prelude::*;
//! # #[properties]
//! # struct Properties { column: String }
//! # struct Trim(InputColumn<str>, NewColumn);
//! # impl Transform for Trim {
//! #     type Properties = Properties;
//! #     fn provide_component_properties() -> ComponentInfo { ComponentInfo::new("acme/trim", "") }
//! #     fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
//! #         Ok(Self(plan.reads(&properties.column)?, plan.replaces(&properties.column, DataType::STRING)?))
//! #     }
//! #     fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
//! #         rows.for_each(|row| Ok(row.set(self.1, row.get(self.0).map(str::trim))))
//! #     }
//! # }
//! use penstock_testing::harness;
//!
//! harness!(Trim, {"column": "name"})
//!     .input("id: int32 | name
//!             1         | '  Ada '
//!             2         | NULL")
//!     .run()
//!     .assert_rows("id | name
//!                   1  | Ada
//!                   2  | NULL");
//!
//! harness!(Trim, {"column": "nome"}).input("name").fails_with("column.unknown");
//! ```
//!
//! [`Harness`] sets the scene and takes the component through the host's life cycle. [`Ran`] is what came of it.
//!
//! # Tables
//!
//! A table is a header and its rows, a line each, with `|` between the cells. A column is written `name` for a string,
//! or `name: type`. `NULL` is NULL. Put text in single quotes if it is empty, is `NULL`, has a `|` or a line end, or
//! starts with a quote or starts or ends with a space; within them `''` is one quote. Blank lines are skipped.
//!
//! In a table of expected rows, a value is read as the actual column's type, so `1.5` matches `1.50`. A type is
//! checked if it is given. Columns that are left out are not compared.

mod compare;
mod database;
mod drive;
mod handover;
mod harness;
mod opened;
mod properties;
mod ran;
mod table;
mod world;

pub use database::FakeDatabase;
pub use harness::Harness;
pub use opened::Opened;
pub use ran::{Event, Ran};

/// Makes a [`Harness`] for a component's type, with its properties as JSON unless it has none.
///
/// The JSON may hold Rust expressions, as in `serde_json::json!`. A length of time is written as in a package: `"5m"`.
#[macro_export]
macro_rules! harness {
    ($component:ty $(,)?) => {
        $crate::harness!($component, {})
    };
    ($component:ty, $properties:tt $(,)?) => {
        $crate::Harness::new(
            <$component as $crate::__private::Exportable<_>>::component(),
            $crate::__private::json!($properties),
        )
    };
}

#[doc(hidden)]
pub mod __private {
    pub use penstock_sdk::__private::Exportable;
    pub use penstock_sdk::serde_json::json;
}

type Checked<T> = Result<T, Box<penstock_contract::Error>>;

/// A panic in a test's closure must not hide behind a second one.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
