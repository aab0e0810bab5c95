use penstock_contract::{self as contract, Kind};
use schemars::JsonSchema;

use crate::OlderVersion;
use crate::versions::schema_of;

/// What a component is, before any package configures it.
pub struct ComponentInfo {
    pub(crate) name: String,
    description: String,
    pub(crate) version: u32,
    inputs: Option<Vec<String>>,
    optional_inputs: u32,
    guesses: bool,
    ssis: Vec<serde_json::Value>,
    events: serde_json::Map<String, serde_json::Value>,
}

impl ComponentInfo {
    /// `name` is what packages write after `use:`, as `vendor/name` in lower case.
    pub fn new(name: &str, description: &str) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            version: 1,
            inputs: Some(vec!["input".into()]),
            optional_inputs: 0,
            guesses: false,
            ssis: Vec::new(),
            events: serde_json::Map::new(),
        }
    }

    /// The version of the properties, which a package can pin with `vendor/name@2`. It starts at 1. When
    /// you raise it, keep older packages working with [`OlderVersion`].
    #[must_use]
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Names the inputs, in place of the one called `input`. They are numbered in this order.
    #[must_use]
    pub fn inputs(self, names: &[&str]) -> Self {
        Self { inputs: Some(names.iter().map(|name| (*name).into()).collect()), ..self }
    }

    /// Adds an input that a package may leave out, together with those after it. [`Plan::inputs`](crate::Plan::inputs)
    /// then lacks it, and a [`Transform`](crate::Transform) is sealed as if it were an empty side input.
    #[must_use]
    pub fn optional_input(mut self, name: &str) -> Self {
        self.inputs.get_or_insert_default().push(name.into());
        Self { optional_inputs: self.optional_inputs + 1, ..self }
    }

    /// Takes any number of inputs, numbered in the order of `from`.
    #[must_use]
    pub fn any_inputs(self) -> Self {
        Self { inputs: None, ..self }
    }

    /// `penstock guess` should ask this source, through [`Source::guess`](crate::Source::guess).
    #[must_use]
    pub fn guesses(self) -> Self {
        Self { guesses: true, ..self }
    }

    /// Has `penstock import` put this component in the place of one of SSIS. `mapping` is JSON, which the migration
    /// guide describes. Call it again for classes that need another mapping.
    ///
    /// ```
    /// # use penstock_sdk::prelude::*;
    /// ComponentInfo::new("acme/hash", "Adds a hash of some columns").imports(
    ///     r#"{
    ///         "classes": ["Acme.Pipeline.RowHash"],
    ///         "with": {"salt": {"ssis": "Salt"}, "columns": {"ssis_columns": "input"}}
    ///     }"#,
    /// );
    /// ```
    #[must_use]
    pub fn imports(mut self, mapping: &str) -> Self {
        // What is not JSON goes on as text, for the importer to refuse with its reason.
        self.ssis.push(serde_json::from_str(mapping).unwrap_or_else(|_| mapping.into()));
        self
    }

    /// Declares an event that it gives to [`Host::raise`](crate::Host::raise), so that a debugger offers to stop there.
    #[must_use]
    pub fn raises(mut self, event: &str, description: &str) -> Self {
        self.events.insert(event.into(), description.into());
        self
    }

    pub(crate) fn describe<P: JsonSchema>(self, kind: Kind, older: &[OlderVersion<P>]) -> contract::ComponentInfo {
        let mut schema = schema_of::<P>();
        if !self.ssis.is_empty() {
            schema.insert("x-penstock-ssis".into(), self.ssis.into());
        }
        if !self.events.is_empty() {
            schema.insert("x-penstock-events".into(), self.events.into());
        }
        contract::ComponentInfo {
            name: self.name,
            kind,
            version: self.version,
            description: self.description,
            properties_schema: schema.to_value().to_string(),
            older_schemas: older.iter().map(|older| (older.version, (older.schema)().to_value().to_string())).collect(),
            inputs: if matches!(kind, Kind::Transform | Kind::Destination) { self.inputs } else { Some(Vec::new()) },
            optional_inputs: self.optional_inputs,
            guesses: self.guesses,
        }
    }
}
