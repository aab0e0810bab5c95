use penstock_sdk::prelude::*;

use crate::table::OnDuplicate;

#[properties]
pub struct Properties {
    /// Each input column and the reference column that it must equal.
    pub keys: Map<String>,
    /// The reference columns to add to each row: a list, or a map from a new name to the column.
    #[serde(default)]
    pub add: ColumnList,
    /// What becomes of a row without a match. `fail` unless the `no_match` output is attached.
    pub on_no_match: Option<OnNoMatch>,
    /// Which row to use when the reference has a key more than once. By default the first, with a warning.
    pub on_duplicate: Option<OnDuplicate>,
    /// Compares text keys without regard to case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Compares text keys without the white space at their ends.
    #[serde(default)]
    pub trim: bool,
    /// Lets a NULL key match a NULL. Otherwise it matches nothing.
    #[serde(default)]
    pub match_nulls: bool,
}

#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum OnNoMatch {
    Fail,
    Keep,
    Drop,
}
