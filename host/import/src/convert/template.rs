//! Fills in the properties that a plugin or a mapping file has declared, from those of the original.

use serde_json::{Map as Object, Value as Json};

use super::{Converter, Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::expression::{self, Token};
use crate::mapping::Template;
use crate::script::Script;
use crate::xml::Element;

/// A column that a template can ask about.
#[derive(Clone)]
pub struct Column<'a> {
    pub element: &'a Element,
    /// Its name and type here.
    pub name: String,
    pub kind: String,
}

/// What `{ssis: …}` looks in.
#[derive(Clone)]
pub struct Scope<'a> {
    pub element: &'a Element,
    /// What has its property expressions, and how their names start there.
    pub owner: &'a Element,
    pub prefix: String,
    pub inputs: Vec<Column<'a>>,
    pub outputs: Vec<Column<'a>>,
    /// The name of each column in reach, by its lineage id.
    pub names: Vec<(String, String)>,
    pub column: Option<&'a Column<'a>>,
}

impl<'a> Scope<'a> {
    pub fn of(element: &'a Element) -> Self {
        Self {
            element,
            owner: element,
            prefix: String::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            names: Vec::new(),
            column: None,
        }
    }

    fn name_of(&self, id: &str) -> Outcome<&str> {
        match self.names.iter().find(|(own, _)| own == id) {
            Some((_, name)) => Ok(name),
            None => stop("it uses a column that does not reach it; mend it in SSIS, or choose the column here"),
        }
    }

    /// A task of a third party keeps its settings in any shape, so all of them are searched.
    fn stored(&self, name: &str) -> Option<&str> {
        match self.column {
            Some(column) if name == "name" => Some(&column.name),
            Some(column) if name == "type" => Some(&column.kind),
            Some(column) => column.element.get(name),
            None => {
                let link = || self.element.all("connection").find(|own| own.name() == name)?.get("connectionManagerID");
                let inner = |own: &'a Element| {
                    own.get(name).map(|text| own.child(name).and_then(|child| child.attribute("Value")).unwrap_or(text))
                };
                self.element.data().descendants().find_map(inner).or_else(|| self.element.get(name)).or_else(link)
            }
        }
    }
}

impl Converter<'_> {
    /// The template's `use` and `with`.
    pub fn fill(&mut self, template: &Template, scope: &Scope<'_>) -> Outcome<Map> {
        Ok(map! {"use" => template.component.as_ref(), "with" => self.fill_map(&template.with, scope)?.unless_empty()})
    }

    /// A script of ours gets the variables of the one that it replaces.
    pub fn fill_script(&mut self, template: &Template, script: &Script, scope: &Scope<'_>) -> Outcome<Map> {
        let mut entry = self.fill(template, scope)?;
        if template.component.as_ref().is_some_and(|name| name.starts_with("script-"))
            && !template.with.contains_key("variables")
        {
            let names: Vec<String> = script.variables.iter().map(|name| self.variable_name(name)).collect();
            entry.inner("with").set("variables", (!names.is_empty()).then_some(names));
        }
        Ok(entry)
    }

    fn fill_map(&mut self, object: &Object<String, Json>, scope: &Scope<'_>) -> Outcome<Map> {
        object.iter().try_fold(Map::default(), |map, (key, value)| Ok(map.with(key, self.fill_value(value, scope)?)))
    }

    fn fill_value(&mut self, json: &Json, scope: &Scope<'_>) -> Outcome<Doc> {
        match json {
            Json::Object(object) if object.contains_key("ssis") => self.property(json, scope),
            Json::Object(object) if object.contains_key("ssis_columns") => {
                let columns = match json["ssis_columns"].as_str() {
                    Some("input") => &scope.inputs,
                    Some("output") => &scope.outputs,
                    _ => return stop("in its mapping, `ssis_columns` must be `input` or `output`"),
                };
                let Some(each) = object.get("each") else {
                    return Ok(columns.iter().map(|column| &column.name).collect::<Vec<_>>().into());
                };
                let mut inner = scope.clone();
                let mut filled = Map::default();
                for column in columns {
                    inner.column = Some(column);
                    filled.set(&column.name, self.fill_value(each, &inner)?);
                }
                Ok(filled.into())
            }
            Json::Object(object) => Ok(self.fill_map(object, scope)?.into()),
            Json::Array(items) => {
                Ok(items.iter().map(|item| self.fill_value(item, scope)).collect::<Outcome<Vec<_>>>()?.into())
            }
            other => Ok(other.into()),
        }
    }

    fn property(&mut self, asked: &Json, scope: &Scope<'_>) -> Outcome<Doc> {
        let name = asked["ssis"].as_str().unwrap_or_default();
        let stored = scope.stored(name).unwrap_or("");
        let value = match scope.column {
            Some(_) => Value::Fixed(stored.into()),
            None if scope.prefix.is_empty() => self.value(scope.owner, name, stored),
            None => self.value(scope.owner, &format!("{}[{name}]", scope.prefix), stored),
        };
        if value.is_empty() {
            return Ok((&asked["default"]).into());
        }
        let form = asked["as"].as_str().unwrap_or("text");
        let text = match (&value, form) {
            (Value::Fixed(text), _) if asked["values"].get(text).is_some() => {
                return Ok((&asked["values"][text]).into());
            }
            (_, "text") => return Ok(self.text(&value)),
            (_, "path") => return Ok(self.path(&value)),
            (Value::Fixed(text), _) => text,
            (Value::Computed(_), "flag" | "secret") => return Ok(self.text(&value)),
            (Value::Computed(_), _) => return stop(format!("`{name}` is computed, which a {form} cannot be here")),
        };
        Ok(match form {
            "flag" => crate::xml::is_true(text).into(),
            "variable" => self.variable_name(text).into(),
            "connection" => self.connection(text)?.name.into(),
            "file" => self.file(text)?,
            "secret" => {
                let is_encrypted = scope.element.descendants().any(crate::secrets::is_encrypted);
                Doc::expr(format!(
                    "@[{}]",
                    self.secret(&format!("{}_{name}", scope.element.name()), (!is_encrypted).then_some(text))
                ))
            }
            "column" => scope.name_of(crate::flow::lineage(text))?.into(),
            "expression" if scope.prefix.is_empty() => self.assignment(text).into(),
            "expression" => {
                let by_name = |token| match token {
                    Token::Lineage(id) => Ok(Token::Other(expression::column(scope.name_of(&id)?))),
                    other => Ok(other),
                };
                expression::join(&self.rewritten(text, false).into_iter().map(by_name).collect::<Outcome<Vec<_>>>()?)
                    .into()
            }
            other => return stop(format!("its mapping has `as: {other}`, which this release does not know")),
        })
    }
}
