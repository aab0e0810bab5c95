//! A component's reference, as Markdown that also reads well in a terminal.

use std::fmt::Write;

use penstock_contract::Kind;

use crate::Component;
use crate::properties::Schema;

/// A schema may refer to itself.
const DEEPEST: usize = 6;

impl Component {
    /// What it does, and its inputs and properties with their types and defaults, as Markdown.
    pub fn manual(&self) -> String {
        let mut text =
            format!("## `{}` ({})\n\n{}.", self.name(), self.kind(), self.description().trim_end_matches('.'));
        if let [current, older @ ..] = &self.versions()[..]
            && *current > 1
        {
            write!(text, " Its properties have the version {current}").ok();
            let older: Vec<String> = older.iter().map(u32::to_string).collect();
            text += &if older.is_empty() { ".".into() } else { format!(", and it also reads {}.", older.join(", ")) };
        }
        text += &self.inputs_in_words();
        let mut list = String::new();
        properties(&mut list, Schema::root(self.schema_of(self.version())), 0);
        text += &if list.is_empty() { " It has no properties.\n".into() } else { format!("\n\n{list}") };
        text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
    }

    fn inputs_in_words(&self) -> String {
        let Some(names) = &self.info.inputs else { return " It takes any number of inputs.".into() };
        let required = names.len().saturating_sub(self.info.optional_inputs as usize);
        let shown = |(index, name)| format!("`{name}`{}", if index < required { "" } else { " (optional)" });
        match self.info.kind {
            Kind::Transform | Kind::Destination if names.len() > 1 => {
                format!(" Its inputs are {}.", names.iter().enumerate().map(shown).collect::<Vec<_>>().join(", "))
            }
            _ => String::new(),
        }
    }
}

fn properties(text: &mut String, map: Schema<'_>, depth: usize) {
    for (key, property) in map.keys().filter_map(|key| Some((key, map.property(key)?))) {
        let mut facts = vec![shape(property, 0)];
        facts.extend(map.required().any(|required| required == key).then(|| "required".into()));
        facts.extend(default(property).map(|value| format!("default `{value}`")));
        facts.extend(
            property.choices().iter().chain([&property]).any(|is| is.is_literal()).then(|| "no expression".into()),
        );
        line(text, depth, &format!("`{key}` ({})", facts.join("; ")), property);
        details(text, property, depth + 1);
    }
}

/// The choices that have something to say, and the keys of any map within.
fn details(text: &mut String, schema: Schema<'_>, depth: usize) {
    let choices = if depth < DEEPEST { schema.choices() } else { Vec::new() };
    let start = text.len();
    for choice in &choices {
        match choice.words()[..] {
            [word] if choices.len() > 1 && choice.description().is_some() => {
                line(text, depth, &format!("`{word}`"), *choice)
            }
            _ => {
                let mut keys = String::new();
                properties(&mut keys, *choice, depth);
                // One level deeper in the schema, but not on the page.
                inner(*choice)
                    .into_iter()
                    .flat_map(Schema::choices)
                    .for_each(|inner| properties(&mut keys, inner, depth));
                if !text[start..].contains(&keys) {
                    text.push_str(&keys);
                }
            }
        }
    }
}

/// A list's items, or the values of a map whose keys are the author's own.
fn inner(schema: Schema<'_>) -> Option<Schema<'_>> {
    match () {
        () if schema.names("array") => Some(schema.item()),
        () if schema.names("object") && schema.keys().next().is_none() => schema.property(""),
        () => None,
    }
}

fn line(text: &mut String, depth: usize, head: &str, schema: Schema<'_>) {
    let about = schema.description().map(|about| about.split_whitespace().collect::<Vec<_>>().join(" "));
    let about = about.map(|about| format!(": {about}")).unwrap_or_default();
    writeln!(text, "{}- {head}{about}", "  ".repeat(depth)).ok();
}

fn default(schema: Schema<'_>) -> Option<String> {
    let value = schema.default().filter(|value| !["null", "[]", "{}"].contains(&value.to_string().as_str()))?;
    let is_plain = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    Some(value.as_str().filter(is_plain).map_or_else(|| value.to_string(), str::to_owned))
}

fn shape(schema: Schema<'_>, depth: usize) -> String {
    let mut shapes: Vec<String> = Vec::new();
    for choice in schema.choices() {
        let words = choice.words().into_iter().map(|word| format!("`{word}`"));
        let kinds = choice.types().into_iter().filter_map(|name| kind(choice, name, depth));
        for shape in if choice.words().is_empty() { kinds.collect::<Vec<_>>() } else { words.collect() } {
            if !shapes.contains(&shape) {
                shapes.push(shape);
            }
        }
    }
    match shapes.split_last() {
        None => "anything".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn kind(schema: Schema<'_>, json_type: &str, depth: usize) -> Option<String> {
    let holding = |kind: &str| match inner(schema).filter(|_| depth < DEEPEST).map(|inner| shape(inner, depth + 1)) {
        Some(inner) if inner.contains(" or ") => format!("{kind} of [{inner}]"),
        Some(inner) => format!("{kind} of {inner}"),
        None => kind.into(),
    };
    Some(match (json_type, schema.format().and_then(|format| format.strip_prefix("penstock-"))) {
        ("null", _) => return None,
        (_, Some(special)) => special.into(),
        ("string", _) => "text".into(),
        ("boolean", _) => "flag".into(),
        ("array", _) => holding("list"),
        ("object", _) => holding("map"),
        (other, _) => other.into(),
    })
}
