//! The part of JSON Schema that says how to read YAML.

use serde_json::Value as Json;

use crate::yaml::{Node, Value};

/// One schema, with the document that its `$ref`s point into.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    root: &'a Json,
    json: &'a Json,
}

/// Accepts anything.
static ANY: Json = Json::Bool(true);

impl<'a> Schema<'a> {
    pub fn root(root: &'a Json) -> Self {
        Self { root, json: root }
    }

    fn child(self, json: &'a Json) -> Self {
        Self { json, ..self }
    }

    /// The plain schemas that this one offers, through any `$ref`, `anyOf` and `oneOf`.
    pub fn choices(self) -> Vec<Self> {
        // A plugin's schema could refer to itself without end.
        const MOST_STEPS: usize = 1000;
        let (mut choices, mut pending) = (Vec::new(), vec![self.json]);
        for _ in 0..MOST_STEPS {
            let Some(json) = pending.pop() else { break };
            let referred = json["$ref"].as_str().and_then(|pointer| self.root.pointer(pointer.strip_prefix('#')?));
            match (referred, json["anyOf"].as_array().or(json["oneOf"].as_array())) {
                (Some(referred), _) => pending.push(referred),
                (None, Some(options)) if json.get("properties").is_none() => pending.extend(options.iter().rev()),
                _ => choices.push(self.child(json)),
            }
        }
        choices
    }

    /// The JSON types it names. None means any.
    pub fn types(self) -> Vec<&'a str> {
        match &self.json["type"] {
            Json::String(name) => vec![name],
            Json::Array(names) => names.iter().filter_map(Json::as_str).collect(),
            _ => Vec::new(),
        }
    }

    pub fn names(self, json_type: &str) -> bool {
        self.types().contains(&json_type)
    }

    pub fn takes_scalar(self) -> bool {
        self.types().is_empty() || ["string", "integer", "number", "boolean"].iter().any(|scalar| self.names(scalar))
    }

    pub fn takes_shape_of(self, node: &Node) -> bool {
        self.types().is_empty()
            || match node.value {
                Value::Scalar(_) => self.takes_scalar(),
                Value::List(_) => self.names("array"),
                Value::Map(_) => self.names("object"),
            }
    }

    /// The only texts it allows, if it lists them.
    pub fn words(self) -> Vec<&'a str> {
        let listed = self.json["enum"].as_array().into_iter().flatten();
        listed.chain(self.json.get("const")).filter_map(Json::as_str).collect()
    }

    pub fn format(self) -> Option<&'a str> {
        self.json["format"].as_str()
    }

    pub fn description(self) -> Option<&'a str> {
        self.json["description"].as_str()
    }

    pub fn default(self) -> Option<&'a Json> {
        self.json.get("default")
    }

    pub fn is_literal(self) -> bool {
        self.json["x-penstock-literal"] == true
    }

    pub fn is_public(self) -> bool {
        self.json["x-penstock-public"] == true
    }

    pub fn bounds(self) -> (Option<f64>, Option<f64>) {
        (self.json["minimum"].as_f64(), self.json["maximum"].as_f64())
    }

    pub fn item(self) -> Self {
        self.child(self.json.get("items").unwrap_or(&ANY))
    }

    pub fn keys(self) -> impl Iterator<Item = &'a str> {
        self.json["properties"].as_object().into_iter().flat_map(|properties| properties.keys()).map(String::as_str)
    }

    pub fn required(self) -> impl Iterator<Item = &'a str> {
        self.json["required"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    /// The schema of a key's value; `None` if the key is not allowed.
    pub fn property(self, key: &str) -> Option<Self> {
        let schema = self.json["properties"].get(key).or(self.json.get("additionalProperties")).unwrap_or(&ANY);
        (*schema != Json::Bool(false)).then(|| self.child(schema))
    }
}
