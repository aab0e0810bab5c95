//! The enumerators of Foreach loops.

use super::template::Scope;
use super::{Converter, Outcome, Stop, Value, stop};
use crate::classes::Class;
use crate::doc::{Doc, Map, map};
use crate::xml::Element;

/// OLE DB's ids for the schema rowsets of tables, views and columns, by their last distinct digits.
const SCHEMA_ROWSETS: [(&str, &str); 3] = [("c8b52229", "tables"), ("c8b5222d", "views"), ("c8b52214", "columns")];

/// An enumerator's `use` and `with`, and the names of its fields where the positions of SSIS are not ours.
type Enumerator = (Map, Vec<String>);

impl Converter<'_> {
    /// A loop's `foreach`.
    pub(super) fn foreach(&mut self, container: &Element) -> Doc {
        let enumerator = container.child("ForEachEnumerator").filter(|own| !own.str("CreationName").is_empty());
        let Some(enumerator) = enumerator else {
            self.block("unfinished in SSIS", "the loop has no enumerator; give it a `foreach`");
            return Doc::Null;
        };
        let class = Class::of(enumerator);
        let mut targets: Vec<(usize, String)> = Vec::new();
        for target in container.all("ForEachVariableMapping") {
            let index = target.number("ValueIndex").and_then(|index| index.try_into().ok()).unwrap_or(0);
            let variable = self.variable_name(target.str("VariableName"));
            if self.takes_values(&variable) {
                targets.push((index, variable));
            }
        }
        targets.sort();
        let converted = self
            .enumerator(enumerator, &class)
            .and_then(|(entry, fields)| Ok(entry.with("into", self.bindings(targets, &fields)?)));
        match converted {
            Ok(entry) => {
                self.leftovers(enumerator);
                entry.into()
            }
            Err(stop) => {
                self.give_up(enumerator, &class.title(), &stop);
                Doc::Null
            }
        }
    }

    /// `into`.
    fn bindings(&mut self, targets: Vec<(usize, String)>, fields: &[String]) -> Outcome<Doc> {
        if targets.is_empty() {
            return Ok(Doc::Null);
        }
        if !fields.is_empty() {
            let field = |(index, variable): (usize, String)| match fields.get(index).filter(|field| !field.is_empty()) {
                Some(field) => Ok((variable, field)),
                None => stop(format!("`{variable}` takes field {index}, which this enumerator does not have here")),
            };
            return Ok(targets.into_iter().map(field).collect::<Outcome<Map>>()?.into());
        }
        let mut list = Vec::new();
        for (index, variable) in targets {
            if index < list.len() || index > 1000 {
                return stop(format!(
                    "`{variable}` takes field {index}, which another variable takes too or no row has; name the fields in `into`"
                ));
            }
            list.resize(index, Doc::Null);
            list.push(variable.into());
        }
        Ok(list.into())
    }

    fn enumerator(&mut self, enumerator: &Element, class: &Class) -> Outcome<Enumerator> {
        if let Some(template) = self.mapping.of_class(class) {
            return Ok((self.fill(template, &Scope::of(enumerator))?, Vec::new()));
        }
        let data = enumerator.data();
        let entry = |component: &str, with: Map, fields: &[&str]| {
            Ok((map! {"use" => component, "with" => with}, fields.iter().map(|field| (*field).to_owned()).collect()))
        };
        match &*data.tag {
            "ForEachFileEnumeratorProperties" => {
                let stored =
                    |name| data.all("FEFEProperty").find_map(|property| property.attribute(name)).unwrap_or("");
                let (folder, pattern) = (
                    self.value(enumerator, "Directory", stored("Folder")),
                    self.value(enumerator, "FileSpec", stored("FileSpec")),
                );
                let recursive = self.value(enumerator, "Recurse", stored("Recurse"));
                let field = match self.fixed(enumerator, "FileNameRetrieval", stored("FileNameRetrievalType")) {
                    "1" => "name",
                    "2" => "stem",
                    _ => "path",
                };
                let with = map! {"folder" => self.path(&folder), "pattern" => self.pattern(&pattern), "recursive" => self.flag(&recursive)};
                entry("files", with, &[field])
            }
            "FEEADO" if data.str("EnumType") == "EnumerateTables" => {
                stop("a rowset here is one table, so there are no tables to go through")
            }
            "FEEADO" => entry("rowset", map! {"variable" => self.variable_name(data.str("VarName"))}, &[]),
            "FEEFVE" => entry("list", map! {"variable" => self.variable_name(data.str("VariableName"))}, &[]),
            "FEIEItems" => {
                let mut items: Vec<Vec<String>> = Vec::new();
                for item in data.all("FEIEItem") {
                    let value = |value: &Element| match value.str("Value") {
                        path if crate::paths::is_windows(path) => self.redirect(path),
                        "-1" if value.str("Type") == "11" => "true".into(),
                        text => text.into(),
                    };
                    items.push(item.all("FEIEItemValue").map(value).collect());
                }
                entry("items", map! {"items" => items}, &[])
            }
            "FEENODELIST" => {
                let document =
                    self.xml_document(data.str("SourceType"), &Value::Fixed(data.str("SourceDocument").into()))?;
                let outer = self.direct_or_variable(data.str("OuterXPathSourceType"), data.str("OuterXPathString"))?;
                let with = map! {"document" => document, "xpath" => outer};
                if data.str("EnumerationType") != "ElementCollection" {
                    return entry("xpath", with, &[]);
                }
                // The inner XPath's hits are the fields, by position.
                let (inner, mut fields) = (data.str("InnerXPathString"), Map::default());
                for number in 1..=self.widest_mapping(enumerator) {
                    fields.set(&format!("field{number}"), format!("({inner})[{number}]"));
                }
                let names: Vec<String> = fields.0.iter().map(|field| field.key.clone()).collect();
                Ok((map! {"use" => "xpath", "with" => with.with("fields", fields)}, names))
            }
            "FEESchemaRowset" => {
                let id = data.str("Schema").to_lowercase();
                let Some((_, objects)) = SCHEMA_ROWSETS.iter().find(|(start, _)| id.contains(start)) else {
                    return stop(
                        "only tables, views and columns can be listed; use `sql-rows` with a query of the catalog",
                    );
                };
                let restriction = |index| {
                    data.all("Restriction").find(|own| own.number("Index") == Some(index)).map(|own| own.str("Value"))
                };
                let pattern = match (restriction(1), restriction(2)) {
                    (Some(schema), table) => Some(format!("{schema}.{}", table.unwrap_or("*"))),
                    (None, table) => table.map(Into::into),
                };
                let with = map! {"connection" => self.database(data.str("Connection"))?.name, "objects" => *objects, "pattern" => pattern};
                let fields: &[&str] =
                    if *objects == "columns" { &["", "schema", "table", "column"] } else { &["", "schema", "table"] };
                entry("sql-schema", with, fields)
            }
            _ => Err(Stop::new(
                "no plugin claims this enumerator; install one, or name one under `components` in the mapping file",
            )),
        }
    }

    /// How many fields the loop that has this enumerator takes.
    fn widest_mapping(&self, enumerator: &Element) -> i64 {
        let has_it = |own: &&Element| own.child("ForEachEnumerator").is_some_and(|own| std::ptr::eq(own, enumerator));
        let targets =
            self.root.descendants().find(has_it).into_iter().flat_map(|own| own.all("ForEachVariableMapping"));
        targets.filter_map(|target| target.number("ValueIndex")).max().unwrap_or(0).clamp(0, 1000) + 1
    }

    /// In Windows, `*.*` needs no dot, and an extension of three letters also matches longer ones.
    fn pattern(&mut self, pattern: &Value) -> Doc {
        match pattern {
            Value::Fixed(text) if ["*", "*.*", ""].contains(&text.trim()) => Doc::Null,
            Value::Fixed(text) if text.contains('*') && text.to_lowercase().ends_with(".xls") => {
                vec![text.clone(), format!("{text}?")].into()
            }
            other => self.text(other),
        }
    }
}
