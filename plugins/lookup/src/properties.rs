use penstock_sdk::prelude::*;
use penstock_sdk::sql::TableName;
use penstock_sdk::{ConnectionName, ShortForm, Shortened};

use crate::table::OnDuplicate;

#[properties]
pub struct Properties {
    /// Each input column and the reference column that it must equal.
    #[serde(default)]
    pub keys: Map<String>,
    /// An input value that must lie between two reference columns.
    pub range: Option<Range>,
    /// The reference columns to add to each row: a list, or a map from a new name to the column.
    #[serde(default)]
    pub add: ColumnList,
    /// What becomes of a row without a match. `fail` unless the `no_match` output is attached.
    pub on_no_match: Option<OnNoMatch>,
    /// Which row to use when several reference rows match. By default the first, with a warning.
    pub on_duplicate: Option<OnDuplicate>,
    /// The reference columns that say which row is first, each perhaps followed by `desc`.
    #[serde(default)]
    pub order_by: Vec<String>,
    /// Compares text keys without regard to case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Compares text keys without the white space at their ends.
    #[serde(default)]
    pub trim: bool,
    /// Lets a NULL key match a NULL. Otherwise it matches nothing.
    #[serde(default)]
    pub match_nulls: bool,
    /// In place of the `reference` input: a file that `lookup-cache` wrote.
    pub cache_file: Option<FilePath>,
    /// In place of the `reference` input: the database that has `table` or answers `sql`.
    pub connection: Option<ConnectionName>,
    /// The table or view that is the reference.
    pub table: Option<TableName>,
    /// The statement whose rows are the reference.
    pub sql: Option<String>,
    /// The values for `sql`: a list for `?`, or a map for `:name` and `@name`.
    pub parameters: Option<Parameters>,
    /// The types to read reference columns as, in place of the database's.
    pub columns: Option<Map<TypeName>>,
    /// How much of the database's reference is kept in memory. `full` by default.
    pub cache: Option<Cache>,
    /// The size of a partial cache, from 1 to 1024. 64 by default.
    pub cache_mb: Option<u32>,
    /// Inserts each key that the reference lacks, and looks it up again.
    pub infer: Option<Infer>,
}

#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum OnNoMatch {
    Fail,
    Keep,
    Drop,
}

#[properties]
pub struct Range {
    /// The input column.
    pub column: String,
    /// The reference column where the range starts. NULL is no bound.
    pub from: Option<String>,
    /// The reference column where it ends. NULL is no bound.
    pub to: Option<String>,
    #[serde(default)]
    pub includes: Includes,
}

/// The ends that belong to a range.
#[properties]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Includes {
    #[default]
    From,
    To,
    Both,
    Neither,
}

#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    /// Reads the whole reference first.
    Full,
    /// Asks for the keys that it has not seen lately.
    Partial,
    /// Asks for the keys of every buffer.
    None,
}

#[properties]
#[serde(untagged)]
pub enum Parameters {
    List(Vec<Shortened<Parameter>>),
    Map(Map<Shortened<Parameter>>),
}

#[properties]
pub struct Parameter {
    /// The variable or package parameter that gives the value.
    pub variable: Option<String>,
    /// In place of `variable`: a constant or an `{expr: …}`. With neither, the value is NULL.
    pub value: Option<String>,
    /// The type to bind. By default the variable's, or `string`.
    #[serde(rename = "type")]
    pub data_type: Option<TypeName>,
}

impl ShortForm for Parameter {
    type Text = String;

    fn from_text(variable: String) -> Self {
        Self { variable: Some(variable), value: None, data_type: None }
    }
}

#[properties]
pub struct Infer {
    /// Table columns, each with the constant that a new row gets.
    #[serde(default)]
    pub values: Map<Option<String>>,
    /// Table columns, each with the input column whose value a new row gets.
    #[serde(default)]
    pub columns: Map<String>,
    /// Where to insert, if not into the reference's `table`.
    pub table: Option<TableName>,
}
