use penstock_contract::{self as contract, Kind};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

/// What a component is, before any package configures it.
pub struct ComponentInfo {
    pub(crate) name: String,
    description: String,
    version: u32,
    inputs: Option<Vec<String>>,
    guesses: bool,
}

impl ComponentInfo {
    /// `name` is what packages write after `use:`, as `vendor/name` in lower case.
    pub fn new(name: &str, description: &str) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            version: 1,
            inputs: Some(vec!["input".into()]),
            guesses: false,
        }
    }

    /// The version of the properties, which a package can pin with `vendor/name@2`. It starts at 1.
    #[must_use]
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Names the inputs, in place of the one called `input`. They are numbered in this order.
    #[must_use]
    pub fn inputs(self, names: &[&str]) -> Self {
        Self { inputs: Some(names.iter().map(|name| (*name).into()).collect()), ..self }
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

    pub(crate) fn describe<P: JsonSchema>(self, kind: Kind) -> contract::ComponentInfo {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        contract::ComponentInfo {
            name: self.name,
            kind,
            version: self.version,
            description: self.description,
            properties_schema: settings.into_generator().into_root_schema_for::<P>().to_value().to_string(),
            inputs: if matches!(kind, Kind::Transform | Kind::Destination) { self.inputs } else { Some(Vec::new()) },
            guesses: self.guesses,
        }
    }
}
