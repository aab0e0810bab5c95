//! What a package can ask of the `slowly-changing-dimension`.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::TableName;
use penstock_sdk::{ConnectionName, ShortForm, Shortened};

use crate::binding::Feed;

#[properties]
pub struct Properties {
    /// The database.
    pub connection: ConnectionName,
    /// The dimension's table. Its surrogate key comes from its own default.
    pub table: TableName,
    /// The business key: input columns, or a map from the table's column to the input's, as are the next four.
    keys: ColumnList,
    /// Attributes whose change overwrites the old value.
    #[serde(default)]
    type1: ColumnList,
    /// Attributes whose change ends the current version and adds another.
    #[serde(default)]
    type2: ColumnList,
    /// Attributes whose change is an error of that row.
    #[serde(default)]
    fixed: ColumnList,
    /// Columns that are written with each new version and never compared, such as the number of a load.
    #[serde(default)]
    untracked: ColumnList,
    /// Which versions a type 1 change overwrites.
    #[serde(default)]
    pub type1_versions: Versions,
    /// The table's column that marks a member's current version.
    pub current_flag: Option<Shortened<Flag>>,
    /// The table's column that marks a member that was inferred from a fact, and is yet to be filled in.
    pub inferred_flag: Option<Shortened<Flag>>,
    /// The table's column for the time at which a version begins.
    pub valid_from: Option<String>,
    /// The table's column for the time at which the next version begins.
    pub valid_to: Option<String>,
    /// The `valid_from` of a member's first version, such as 1900-01-01. By default, the time of the change.
    pub open_start: Option<String>,
    /// The `valid_to` of a current version, such as 9999-12-31. By default, NULL.
    pub open_end: Option<String>,
    /// The input column that has the time of each change. By default, it is the flow's start.
    pub changed_at: Option<String>,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Versions {
    /// Every version of the member.
    #[default]
    All,
    /// The current one alone.
    Current,
}

#[properties]
pub struct Flag {
    /// The table's column.
    pub column: String,
    /// Its value for yes. By default, true or 1.
    pub set: Option<String>,
    /// Its value for no. By default, false or 0.
    pub clear: Option<String>,
}

impl ShortForm for Flag {
    type Text = String;

    fn from_text(column: String) -> Self {
        Self { column, set: None, clear: None }
    }
}

/// The properties that feed columns. A feed's property is its role.
pub const KEYS: &str = "keys";
pub const TYPE1: &str = "type1";
pub const TYPE2: &str = "type2";
pub const FIXED: &str = "fixed";
pub const CHANGED_AT: &str = "changed_at";

impl Properties {
    /// With the keys first. Reports what is wrong whatever the table is like.
    pub fn feeds(&self, plan: &mut Plan) -> Vec<Feed> {
        if self.keys.iter().len() == 0 {
            plan.report(Error::invalid(KEYS, "a dimension needs a business key").help("name at least one column"));
        }
        if self.type2.iter().len() > 0 && self.current_flag.is_none() && self.valid_to.is_none() {
            let error = Error::invalid(TYPE2, "nothing tells a member's current version from its old ones");
            plan.report(error.help("set `current_flag`, or `valid_from` and `valid_to`"));
        }
        let (from, to) = (("valid_from", &self.valid_from), ("valid_to", &self.valid_to));
        for ((property, value), (needed, other)) in [
            (to, from),
            ((CHANGED_AT, &self.changed_at), from),
            (("open_start", &self.open_start), from),
            (("open_end", &self.open_end), to),
        ] {
            if value.is_some() && other.is_none() {
                let error = Error::invalid(property, format!("`{property}` needs `{needed}`"));
                plan.report(error.help(format!("name the table's column in `{needed}`")));
            }
        }
        let lists = [
            (KEYS, &self.keys),
            (TYPE1, &self.type1),
            (TYPE2, &self.type2),
            (FIXED, &self.fixed),
            ("untracked", &self.untracked),
        ];
        let mut feeds: Vec<_> =
            lists.into_iter().flat_map(|(property, list)| Feed::each(list, property, plan)).collect();
        if let (Some(column), Some(input)) = (&self.valid_from, &self.changed_at) {
            feeds.extend(Feed::new(column, input, CHANGED_AT, plan));
        }
        feeds
    }
}
