//! What a bundle says of itself.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};

use penstock_contract::{ComponentInfo, Kind};
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Digest;
use crate::Grant;
use crate::diagnostic::Printable;
use crate::plugins::{is_component_name, kind_name};

/// The newest version of the plugin contract that this host serves.
pub(super) const CONTRACT: u32 = 1;
pub(crate) const WASM_ENTRY: &str = "plugin.wasm";
/// A platform's name follows.
pub(super) const NATIVE_PREFIX: &str = "native/";

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: Version,
    pub description: String,
    pub contract: u32,
    /// What it wants to be granted.
    pub permissions: Vec<Grant>,
    /// In name order.
    pub components: Vec<Listed>,
    /// Every entry that holds code.
    pub entries: BTreeMap<String, Digest>,
}

/// A component, as its code describes it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    #[serde(with = "kind")]
    pub(super) kind: Kind,
    pub version: u32,
    pub description: String,
    inputs: Option<Vec<String>>,
    optional_inputs: u32,
    guesses: bool,
    pub(super) schema: Json,
    older_schemas: BTreeMap<u32, Json>,
}

/// Kinds under the names that users know.
mod kind {
    use serde::de::Error;

    use super::*;

    pub fn serialize<S: serde::Serializer>(kind: &Kind, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(kind_name(*kind))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Kind, D::Error> {
        use Kind::*;
        let name = String::deserialize(deserializer)?;
        let all = [Source, Transform, Destination, Task, Connection, LogProvider, Enumerator];
        let kind = all.into_iter().find(|kind| kind_name(*kind) == name);
        kind.ok_or_else(|| D::Error::custom(format!("this release has no kind of component `{name}`")))
    }
}

impl Listed {
    pub(crate) fn all(described: Vec<ComponentInfo>) -> Vec<Self> {
        let json = |schema: &str| serde_json::from_str(schema).unwrap_or_default();
        let listed = |info: ComponentInfo| Self {
            schema: json(&info.properties_schema),
            older_schemas: info.older_schemas.iter().map(|(version, schema)| (*version, json(schema))).collect(),
            name: info.name,
            kind: info.kind,
            version: info.version,
            description: info.description,
            inputs: info.inputs,
            optional_inputs: info.optional_inputs,
            guesses: info.guesses,
        };
        let mut all: Vec<Self> = described.into_iter().map(listed).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    pub fn kind(&self) -> &'static str {
        kind_name(self.kind)
    }

    pub(crate) fn info(&self) -> ComponentInfo {
        ComponentInfo {
            name: self.name.clone(),
            kind: self.kind,
            version: self.version,
            description: Printable(&self.description).to_string(),
            properties_schema: self.schema.to_string(),
            older_schemas: self.older_schemas.iter().map(|(version, schema)| (*version, schema.to_string())).collect(),
            inputs: self.inputs.clone(),
            optional_inputs: self.optional_inputs,
            guesses: self.guesses,
        }
    }
}

/// The name of a component that is not the same in both, if there is one.
pub(crate) fn first_difference<'a>(one: &'a [Listed], other: &'a [Listed]) -> Option<&'a str> {
    let lacking = |these: &'a [Listed], those: &'a [Listed]| these.iter().find(|listed| !those.contains(listed));
    lacking(one, other).or(lacking(other, one)).map(|listed| listed.name.as_str())
}

/// As in `x86_64-linux`.
pub fn this_platform() -> String {
    format!("{ARCH}-{OS}")
}

/// It becomes part of a file's name, and of commands that users paste.
pub(super) fn check_name(name: &str) -> Result<(), String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain && name.len() <= 100 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(format!("`{name}` is not a name: that is a letter or digit, and up to 99 more or - _ ."))
}

impl Manifest {
    pub fn has_wasm(&self) -> bool {
        self.entries.contains_key(WASM_ENTRY)
    }

    /// Those that it has a native build for.
    pub fn platforms(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().filter_map(|entry| entry.strip_prefix(NATIVE_PREFIX))
    }

    /// The entry of the native build for this machine.
    pub fn native_entry(&self) -> Option<String> {
        Some(format!("{NATIVE_PREFIX}{}", this_platform())).filter(|entry| self.entries.contains_key(entry))
    }

    pub fn component_names(&self) -> Vec<String> {
        self.components.iter().map(|component| component.name.clone()).collect()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.contract > CONTRACT {
            let wanted = self.contract;
            return Err(format!("it needs version {wanted} of the plugin contract, and so a later Penstock"));
        }
        check_name(&self.name)?;
        if let Some(entry) = self.entries.keys().find(|entry| *entry != WASM_ENTRY && !entry.starts_with(NATIVE_PREFIX))
        {
            return Err(format!("its entry `{entry}` is no build of a plugin"));
        }
        self.platforms().try_for_each(check_name)?;
        if self.entries.is_empty() || self.components.is_empty() {
            return Err("it has no code, or no component".into());
        }
        let mut seen = BTreeSet::new();
        self.components.iter().try_for_each(|Listed { name, .. }| match (is_component_name(name), seen.insert(name)) {
            (false, _) => Err(format!("it has a component named `{name}`, and a name is letters, digits and - _ . /")),
            (_, false) => Err(format!("it has the component `{name}` twice")),
            _ => Ok(()),
        })
    }
}
