//! A node's `with`, read by its component's JSON Schema into the JSON that the plugin gets.

mod schema;

use std::sync::Arc;

use penstock_columns::DataType;
use serde_json::{Map, Value as Json};

pub(crate) use self::schema::Schema;
use crate::diagnostic::{Location, Problem, Source, problem};
use crate::eval::Environment;
use crate::package::{duration, flag};
use crate::secrets::Outside;
use crate::yaml::{self, Entry, Node, Scalar, Style, Value, Yaml};

pub(crate) struct Properties {
    /// `None` if an expression cannot be evaluated until its variables have their values.
    pub json: Option<Json>,
    /// The top-level keys whose values may be different when the task starts.
    pub unsettled: Vec<String>,
    /// The values that are paths, and those that name connections.
    pub paths: Vec<(String, Location)>,
    pub connections: Vec<(String, Location)>,
    /// One of the paths may be another when the task starts.
    pub has_unsettled_path: bool,
}

pub(crate) fn read(with: &Yaml, schema: &Json, environment: &Environment<'_>) -> Result<Properties, Vec<Problem>> {
    let mut reader = Reader {
        environment,
        problems: Vec::new(),
        unsettled: Vec::new(),
        paths: Vec::new(),
        connections: Vec::new(),
        has_unsettled_path: false,
        postponed: false,
        evaluating: true,
        is_literal: false,
        is_public: false,
        depth: 0,
    };
    let entries = with.entries().map_err(|problem| vec![problem])?;
    let json = reader.object(with, entries, Schema::root(schema));
    match reader.problems.is_empty() {
        true => Ok(Properties {
            json: (!reader.postponed).then_some(json),
            unsettled: reader.unsettled,
            paths: reader.paths,
            connections: reader.connections,
            has_unsettled_path: reader.has_unsettled_path,
        }),
        false => Err(reader.problems),
    }
}

/// Whether `with` has the keys that the schema needs, and none that it lacks.
pub(crate) fn has_keys_of(with: &Yaml, schema: &Json) -> bool {
    let (schema, entries) = (Schema::root(schema), with.entries().unwrap_or_default());
    entries.iter().all(|entry| schema.property(&entry.key).is_some())
        && schema.required().all(|key| with.get(key).is_some())
}

/// Whether the property at `path` is an expression that the component compiles.
pub(crate) fn is_expression(schema: &Json, path: &[String]) -> bool {
    fn step<'a>(schemas: Vec<Schema<'a>>, key: &str) -> Vec<Schema<'a>> {
        let children = schemas
            .into_iter()
            .filter_map(|schema| if schema.names("array") { Some(schema.item()) } else { schema.property(key) });
        children.flat_map(Schema::choices).collect()
    }
    path.iter()
        .map(String::as_str)
        .fold(Schema::root(schema).choices(), step)
        .iter()
        .any(|schema| schema.format() == Some("penstock-expression"))
}

struct Reader<'a> {
    environment: &'a Environment<'a>,
    problems: Vec<Problem>,
    unsettled: Vec<String>,
    paths: Vec<(String, Location)>,
    connections: Vec<(String, Location)>,
    has_unsettled_path: bool,
    postponed: bool,
    /// Off inside the result of an expression, so that data never becomes code.
    evaluating: bool,
    /// Within a property that takes no expression.
    is_literal: bool,
    /// Within one that takes no secret.
    is_public: bool,
    depth: usize,
}

impl Reader<'_> {
    fn fail(&mut self, problem: Problem) -> Json {
        self.problems.push(problem);
        Json::Null
    }

    fn value(&mut self, node: &Yaml, schema: Schema<'_>) -> Json {
        let (outer, choices) = ((self.is_literal, self.is_public), schema.choices());
        self.is_literal |= schema.is_literal() || choices.iter().any(|choice| choice.is_literal());
        self.is_public |= schema.is_public() || choices.iter().any(|choice| choice.is_public());
        let json = self.written(node, schema);
        (self.is_literal, self.is_public) = outer;
        json
    }

    fn written(&mut self, node: &Yaml, schema: Schema<'_>) -> Json {
        let choices = schema.choices();
        if self.is_literal && (!self.evaluating || expression_of(node, &choices).is_some()) {
            let refusal = problem("property.literal", "this property cannot come from an expression");
            return self.fail(refusal.at(&node.at).help("write its value out"));
        }
        if let Some(expression) = expression_of(node, &choices).filter(|_| self.evaluating) {
            return self.computed(expression, schema, &choices);
        }
        if choices.iter().any(|choice| choice.format() == Some("penstock-secret")) {
            node.scalar().filter(|_| !node.is_null()).inspect(|secret| self.environment.secrets.add(&secret.text));
            if let Some(outside) = Outside::of(node).filter(|_| self.evaluating) {
                return outside
                    .read(self.environment.secrets, true)
                    .map_or_else(|problem| self.fail(problem), Json::from);
            }
        }
        if node.is_null() && choices.iter().any(|choice| choice.names("null")) {
            return Json::Null;
        }
        let fitting: Vec<Schema<'_>> = choices.iter().copied().filter(|choice| choice.takes_shape_of(node)).collect();
        match (&node.value, fitting.as_slice()) {
            (Value::Scalar(_), [_, ..]) => self.scalar(node, &fitting),
            (Value::List(items), [list, ..]) => items.iter().map(|item| self.value(item, list.item())).collect(),
            (Value::Map(entries), [first, ..]) => {
                let has_keys = |map: &&Schema<'_>| entries.iter().all(|entry| map.property(&entry.key).is_some());
                self.object(node, entries, *fitting.iter().find(has_keys).unwrap_or(first))
            }
            (Value::Scalar(_), []) if !node.is_blank() && choices.iter().any(|choice| choice.names("array")) => {
                let list = choices.iter().find(|choice| choice.names("array")).map_or(schema, |list| list.item());
                Json::Array(vec![self.value(node, list)])
            }
            (_, []) => self.fail(wrong_shape(node, &choices)),
        }
    }

    fn scalar(&mut self, node: &Node, choices: &[Schema<'_>]) -> Json {
        let json = scalar(node, choices).unwrap_or_else(|problem| self.fail(problem));
        for format in choices.iter().filter_map(|choice| choice.format()) {
            let named = json.as_str().map(|text| (text.to_owned(), node.at.clone()));
            match format {
                "penstock-path" => {
                    self.has_unsettled_path |= self.environment.saw_unsettled.get();
                    self.paths.extend(named);
                }
                "penstock-connection" if !self.environment.saw_unsettled.get() => self.connections.extend(named),
                _ => {}
            }
        }
        json
    }

    fn object(&mut self, node: &Node, entries: &[Entry], schema: Schema<'_>) -> Json {
        let mut object = Map::new();
        let mut suggested = Vec::new();
        self.depth += 1;
        for entry in entries {
            let Some(property) = schema.property(&entry.key) else {
                let unknown = problem("property.unknown", format!("there is no property `{}`", entry.key));
                self.problems.push(unknown.at(&entry.at).suggest(&entry.key, schema.keys()));
                suggested.extend(penstock_columns::nearest(&entry.key, schema.keys()));
                continue;
            };
            object.insert(entry.key.clone(), self.value(&entry.value, property));
            if self.depth == 1 && self.environment.saw_unsettled.take() {
                self.unsettled.push(entry.key.clone());
            }
        }
        self.depth -= 1;
        for missing in schema.required().filter(|key| !object.contains_key(*key) && !suggested.contains(key)) {
            self.problems
                .push(problem("property.missing", format!("the property `{missing}` is missing")).at(&node.at));
        }
        Json::Object(object)
    }

    /// The value of `{expr: …}`, read as if its text had been typed in its place.
    fn computed(&mut self, expression: &Yaml, schema: Schema<'_>, choices: &[Schema<'_>]) -> Json {
        let text = match self.environment.evaluate(expression) {
            Ok(_) if self.is_public && self.environment.saw_secret.get() => {
                let refusal = problem("property.secret", "this property is stored in the open, so it takes no secret");
                return self.fail(refusal.at(&expression.at).help("have whatever needs the secret read it for itself"));
            }
            Ok(Some(value)) => value.text(),
            Ok(None) => return self.postpone(),
            Err(problem) => return self.fail(problem),
        };
        let node = match text {
            None if choices.iter().any(|choice| choice.names("null")) => return Json::Null,
            None => Err(problem("property.value", "the expression gives NULL, and the property needs a value")),
            // Where only a list or a map will do, text that is not spelled as one is a list's only item.
            Some(text) if choices.iter().any(|choice| choice.takes_scalar()) || !text.starts_with(['[', '{']) => {
                Ok(Node::of_text(&expression.at, &text))
            }
            Some(text) => yaml::parse(&Arc::new(Source::new(&format!("the value of {}", expression.at), text))),
        };
        let before = self.problems.len();
        self.evaluating = false;
        let json =
            node.map(|node| self.value(&node, schema)).unwrap_or_else(|problem| self.fail(problem.at(&expression.at)));
        self.evaluating = true;
        if self.problems.len() > before && self.environment.saw_unsettled.get() {
            self.problems.truncate(before);
            return self.postpone();
        }
        json
    }

    fn postpone(&mut self) -> Json {
        self.postponed = true;
        Json::Null
    }
}

/// The expression of `{expr: …}`. Where a map of the author's own names belongs, `expr` could be one
/// of them, and is unless it uses a variable.
fn expression_of<'a>(node: &'a Node, choices: &[Schema<'_>]) -> Option<&'a Yaml> {
    let Value::Map(entries) = &node.value else { return None };
    let [only] = entries.as_slice() else { return None };
    let could_be_name = choices.iter().any(|choice| choice.names("object") && choice.property("expr").is_some())
        && !choices.iter().any(|choice| choice.takes_scalar());
    let uses_variable = only.value.scalar().is_some_and(|scalar| scalar.text.contains('@'));
    (only.key == "expr" && (!could_be_name || uses_variable)).then_some(&only.value)
}

fn wrong_shape(node: &Node, choices: &[Schema<'_>]) -> Problem {
    if let (true, Err(trap)) = (choices.iter().any(|choice| choice.takes_scalar()), node.text()) {
        return trap;
    }
    let shapes = [("array", "a list, as in [a, b]"), ("object", "a map of `key: value`")];
    let wanted: Vec<&str> = shapes
        .iter()
        .filter(|(name, _)| choices.iter().any(|choice| choice.names(name)))
        .map(|(_, shape)| *shape)
        .collect();
    problem("property.value", format!("this must be {}", wanted.join(", or "))).at(&node.at)
}

/// Reads a scalar as the first of `choices` that it suits.
fn scalar(node: &Node, choices: &[Schema<'_>]) -> Result<Json, Problem> {
    let takes_text =
        choices.iter().any(|choice| choice.types().is_empty() || (choice.names("string") && choice.words().is_empty()));
    let text = match node.scalar() {
        Some(Scalar { text, style: Style::BeforeHash }) if !takes_text => text,
        _ => node.text()?,
    };
    let mut reason = None;
    for choice in choices {
        match typed(text, *choice, node.scalar().is_some_and(|scalar| scalar.style == Style::Plain)) {
            Ok(json) => return Ok(json),
            Err(why) => reason = reason.or(Some(why)),
        }
    }
    let words = choices.iter().flat_map(|choice| choice.words());
    Err(problem("property.value", reason.unwrap_or_default()).at(&node.at).suggest(text, words))
}

fn typed(text: &str, schema: Schema<'_>, unquoted: bool) -> Result<Json, String> {
    let boolean = || flag(text).ok().map(Json::Bool);
    if schema.format() == Some("penstock-duration") {
        return duration(text).map(|time| Json::from(time.as_millis() as u64));
    }
    let integer = || text.parse::<i64>().map(Json::from).or_else(|_| text.parse::<u64>().map(Json::from)).ok();
    let number = || text.parse().ok().and_then(serde_json::Number::from_f64).map(Json::Number);
    if schema.types().is_empty() && schema.words().is_empty() {
        // Any type will do, so only what JSON itself would spell this way stops being text.
        let same_spelling = |json: &Json| unquoted && !json.is_string() && json.to_string().as_str() == text;
        return Ok(serde_json::from_str(text).ok().filter(same_spelling).unwrap_or_else(|| text.into()));
    }
    let value = (schema.names("boolean").then(boolean).flatten())
        .or_else(|| (schema.names("integer") || schema.names("number")).then(integer).flatten())
        .or_else(|| schema.names("number").then(number).flatten());
    match (value, schema.bounds()) {
        (Some(value), (Some(min), _)) if value.as_f64().is_some_and(|value| value < min) => {
            Err(format!("{text} is less than {min}"))
        }
        (Some(value), (_, Some(max))) if value.as_f64().is_some_and(|value| value > max) => {
            Err(format!("{text} is more than {max}"))
        }
        (Some(value), _) => Ok(value),
        _ if schema.words().contains(&text) => Ok(text.into()),
        _ if !schema.words().is_empty() => Err(format!("`{text}` is not one of the choices")),
        _ if schema.format() == Some("penstock-type") => text.parse::<DataType>().map(|_| text.into()),
        _ if schema.names("string") => Ok(text.into()),
        _ if schema.names("boolean") => Err(format!("`{text}` is neither true nor false")),
        _ if schema.names("integer") => Err(format!("`{text}` is not a whole number")),
        _ => Err(format!("`{text}` is not a number")),
    }
}
