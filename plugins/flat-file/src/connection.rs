//! One layout for every source and destination that names it.

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, Shortened};
use serde::Serialize;

use crate::options::{Compression, Layout};
use crate::source::ColumnDetails;

const PROTOCOL: &str = "flat-file";

/// Each is as for `flat-file-source`, and a source or destination may give its own in its place.
#[properties]
#[derive(Serialize)]
pub struct SharedLayout {
    /// The file, or for a source a pattern.
    pub path: Option<FilePath>,
    /// Each column's name and type.
    #[serde(default)]
    pub columns: Map<Shortened<ColumnDetails>>,
    /// How a line is divided into fields.
    pub layout: Option<Layout>,
    /// The text between fields.
    pub delimiter: Option<String>,
    /// The character that may enclose a field, or `none`.
    pub quote: Option<String>,
    /// Whether a line of column names comes first.
    pub header: Option<bool>,
    /// For `fixed_width`: whether records end in line ends.
    pub line_ends: Option<bool>,
    /// A name such as `utf-16le`, or a code page.
    pub encoding: Option<String>,
    pub compression: Option<Compression>,
    /// The character before a number's fraction.
    pub decimal_mark: Option<String>,
    /// The character between groups of three digits.
    pub thousands_mark: Option<String>,
    /// Fields that stand for NULL.
    #[serde(default)]
    pub null_values: Vec<String>,
    /// For sources alone.
    pub skip_rows: Option<u32>,
    /// For sources alone.
    pub trailer_rows: Option<u32>,
    /// For sources alone.
    pub day_first: Option<bool>,
}

impl SharedLayout {
    pub fn of(name: &ConnectionName, plan: &Plan) -> Result<Self> {
        plan.host()
            .connection(name, PROTOCOL)
            .and_then(|session| session.settings())
            .map_err(|error| error.property(["connection"]))
    }
}

/// Fills in the properties that a source and a destination have in common, where they are unset.
macro_rules! inherit {
    ($own:expr, $shared:expr) => {
        $own.path = $own.path.take().or($shared.path);
        $own.delimiter = $own.delimiter.take().or($shared.delimiter);
        $own.quote = $own.quote.take().or($shared.quote);
        $own.header = $own.header.or($shared.header);
        $own.line_ends = $own.line_ends.or($shared.line_ends);
        $own.encoding = $own.encoding.take().or($shared.encoding);
        $own.compression = $own.compression.or($shared.compression);
        $own.decimal_mark = $own.decimal_mark.take().or($shared.decimal_mark);
        $own.thousands_mark = $own.thousands_mark.take().or($shared.thousands_mark);
        if $own.layout == Layout::default() {
            $own.layout = $shared.layout.unwrap_or_default();
        }
        if $own.null_values.is_empty() {
            $own.null_values = $shared.null_values;
        }
    };
}
pub(crate) use inherit;

/// The error for a property that neither the component nor a connection gives.
pub fn missing(property: &str) -> Error {
    Error::new("property.missing", format!("the property `{property}` is missing"))
        .help("write it, or name a flat-file `connection` that has it")
}

pub struct FlatFileConnection;

impl Connection for FlatFileConnection {
    type Properties = SharedLayout;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("flat-file", "One file layout for every source and destination that uses it")
    }

    fn validate(layout: SharedLayout, plan: &mut Plan) -> Result<Self> {
        plan.offers_protocol(PROTOCOL, &serde_json::to_value(layout)?);
        Ok(Self)
    }
}
