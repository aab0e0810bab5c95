//! Reads a component's properties, in its own version or an older one.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::{Error, Result};

type Upgrade<P> = Box<dyn Fn(&str) -> Result<P>>;

/// An earlier version of a component's properties, and the way from it to today's `P`.
///
/// A package that has `use: acme/pad@1` is checked against that version's own type. So is one that names no version,
/// if its keys suit no later one.
///
/// ```
/// use penstock_sdk::prelude::*;
///
/// #[properties]
/// struct Properties {
///     columns: Vec<String>,
/// }
///
/// #[properties]
/// struct PropertiesV1 {
///     column: String,
/// }
///
/// // In the component's trait, beside `ComponentInfo::new("acme/pad", "…").version(2)`:
/// fn older_versions() -> Vec<OlderVersion<Properties>> {
///     vec![OlderVersion::new(1, |old: PropertiesV1| Ok(Properties { columns: vec![old.column] }))]
/// }
/// ```
pub struct OlderVersion<P> {
    pub(crate) version: u32,
    pub(crate) schema: fn() -> Schema,
    upgrade: Upgrade<P>,
}

impl<P: 'static> OlderVersion<P> {
    pub fn new<Old: DeserializeOwned + JsonSchema + 'static>(version: u32, upgrade: fn(Old) -> Result<P>) -> Self {
        Self { version, schema: schema_of::<Old>, upgrade: Box::new(move |json| upgrade(read_properties(json)?)) }
    }
}

pub(crate) fn schema_of<P: JsonSchema>() -> Schema {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<P>()
}

pub(crate) fn read_version<P>(known: Vec<OlderVersion<P>>, version: u32, json: &str) -> Result<P> {
    match known.iter().find(|older| older.version == version) {
        Some(older) => (older.upgrade)(json),
        None => Err(Error::new("component.version", format!("the component has no version {version}"))),
    }
}

pub(crate) fn read_properties<P: DeserializeOwned>(json: &str) -> Result<P> {
    // Read from a value, serde's messages carry no position in JSON that the user never wrote.
    serde_path_to_error::deserialize(serde_json::from_str::<serde_json::Value>(json)?).map_err(|error| {
        let key = |segment: &Segment| match segment {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        };
        Error::new("property.invalid", error.inner().to_string()).property(error.path().iter().map(key))
    })
}
