//! The JSON Schema of a package, for editors.
//!
//! A component's own schema describes the JSON that it gets. A package may write more than that, as `properties` reads
//! it: an expression for any value, a number where text is wanted, one item for a list.

use penstock_contract::Kind;
use serde_json::{Map, Value as Json, json};

use crate::package::STOCK_EVENTS;
use crate::{Component, Plugins};

/// The host's own keys. It refers to a definition for each place where a component can stand.
const STRUCTURE: &str = include_str!("package.schema.json");
const PLACES: [(&str, &[Kind]); 5] = [
    ("use-node", &[Kind::Source, Kind::Transform, Kind::Destination]),
    ("use-task", &[Kind::Task]),
    ("use-connection", &[Kind::Connection]),
    ("use-log", &[Kind::LogProvider]),
    ("use-enumerator", &[Kind::Enumerator]),
];

impl Plugins {
    /// The JSON Schema (draft 7) of a package that uses these components.
    pub fn package_schema(&self) -> String {
        let mut schema: Json = serde_json::from_str(STRUCTURE).expect("the file is JSON");
        let definitions = &mut schema["definitions"];
        definitions["stock-event"] = json!({"enum": STOCK_EVENTS});
        for (place, kinds) in PLACES {
            let (mut names, mut rules) = (Vec::new(), Vec::new());
            for component in self.components().filter(|component| kinds.contains(&component.info.kind)) {
                names.push(json!({"const": component.name(), "description": component.description()}));
                rules.push(rule(component.name(), component, &component.versions()));
                for version in component.versions() {
                    let (pinned, key) = (format!("{}@{version}", component.name()), key(component, version));
                    definitions[&key] = properties(component.schema_of(version), &key);
                    rules.push(rule(&pinned, component, &[version]));
                    // A pattern, so that editors offer each name once.
                    names.push(json!({"type": "string", "pattern": format!("^{}$", pinned.replace('.', "\\."))}));
                }
            }
            names.push(false.into());
            rules.push(json!({"properties": {"use": {"anyOf": names}}}));
            definitions[place] = json!({"allOf": rules});
        }
        format!("{schema:#}\n")
    }
}

fn key(component: &Component, version: u32) -> String {
    format!("{}@{version}", component.name().replace('/', ":"))
}

fn definition(name: &str) -> Json {
    json!({"$ref": format!("#/definitions/{name}")})
}

fn rule(written: &str, component: &Component, versions: &[u32]) -> Json {
    let with: Vec<Json> = versions.iter().map(|version| definition(&key(component, *version))).collect();
    json!({
        "if": {"properties": {"use": {"const": written}}, "required": ["use"]},
        "then": {"properties": {"with": {"anyOf": with}}},
    })
}

fn properties(schema: &Json, home: &str) -> Json {
    let Json::Object(mut root) = with_children_widened(schema, home, false) else { return json!({}) };
    root.retain(|key, _| !["$schema", "title", "x-penstock-ssis", "x-penstock-events"].contains(&key.as_str()));
    root.insert("type".into(), json!(["object", "null"]));
    root.into()
}

/// `home` is the definition that the schema's own references now lie in.
fn with_children_widened(schema: &Json, home: &str, is_literal: bool) -> Json {
    let Json::Object(keywords) = schema else { return schema.clone() };
    let widen = |schema: &Json| widened(schema, home, is_literal);
    let keyword = |(key, value): (&String, &Json)| match (key.as_str(), value) {
        ("properties" | "$defs" | "definitions", Json::Object(each)) => {
            (key.clone(), each.iter().map(|(name, schema)| (name.clone(), widen(schema))).collect::<Map<_, _>>().into())
        }
        // Widened choices overlap.
        ("anyOf" | "oneOf", Json::Array(each)) => ("anyOf".into(), each.iter().map(widen).collect()),
        ("items" | "additionalProperties", _) => (key.clone(), widen(value)),
        ("$ref", Json::String(to)) => (key.clone(), to.replacen('#', &format!("#/definitions/{home}"), 1).into()),
        _ => (key.clone(), value.clone()),
    };
    keywords.iter().filter(|(key, _)| *key != "format").map(keyword).collect::<Map<_, _>>().into()
}

fn widened(schema: &Json, home: &str, is_literal: bool) -> Json {
    let is_literal = is_literal || schema["x-penstock-literal"] == true;
    let Json::Object(mut own) = with_children_widened(schema, home, is_literal) else { return schema.clone() };
    let names =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&name.into()));
    let is_word = own.contains_key("enum") || own.contains_key("const");
    let others = [
        (names("string") && !is_word, definition("text")),
        (names("boolean"), definition("flag")),
        (names("integer") || names("number"), definition("quoted-number")),
        (
            names("array"),
            own.get("items").map_or_else(|| definition("text"), |item| json!({"allOf": [item, definition("text")]})),
        ),
        (schema["format"] == "penstock-secret", definition("outside")),
        (!is_literal, definition("expr")),
    ];
    let mut outer: Map<String, Json> = ["description", "default"]
        .into_iter()
        .filter_map(|key| Some((key.to_owned(), own.shift_remove(key)?)))
        .collect();
    let others = others.into_iter().filter(|(applies, _)| *applies).map(|(_, other)| other);
    outer.insert("anyOf".into(), [own.into()].into_iter().chain(others).collect());
    outer.into()
}
