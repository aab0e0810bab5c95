//! From what a kind of document holds to the properties that read all of it.

use penstock_sdk::prelude::*;
use serde_json::{Map as JsonMap, Value as Json, json};

use crate::evidence::unique;

/// An element or an attribute, in one place.
#[derive(Default)]
pub struct Shape {
    pub namespace: String,
    pub name: String,
    pub is_attribute: bool,
    pub repeats: bool,
    /// The type of its text, if it has any.
    pub text: Option<DataType>,
    pub members: Vec<Shape>,
}

#[derive(Default)]
struct Table {
    name: String,
    records: Vec<String>,
    columns: JsonMap<String, Json>,
    /// The column that numbers its rows, once another table needs one.
    key: Option<String>,
}

#[derive(Default)]
struct Tables {
    /// The outermost comes first.
    tables: Vec<Table>,
    namespaces: Vec<String>,
}

/// Each element that repeats is an output, and the rest are columns of the nearest of those or of the root.
pub fn properties(path: &str, root: &Shape) -> Result<Json> {
    let mut found = Tables::default();
    found.add_table(root, vec![root.name.clone()], None);
    found.tables.rotate_left(1);
    describe(path, found)
}

/// The same for the elements that `records` leads to, and what is within them.
pub fn properties_at(path: &str, root: &Shape, records: &str) -> Result<Json> {
    let steps: Vec<String> = records.trim_start_matches('/').split('/').map(String::from).collect();
    let mut found = Tables::default();
    let (mut shape, mut choices) = (root, std::slice::from_ref(root));
    for step in &steps {
        let elements = || choices.iter().filter(|choice| !choice.is_attribute);
        shape = elements().find(|choice| Some(&*choice.name) == step.rsplit(':').next()).ok_or_else(|| {
            let names: Vec<&str> = elements().map(|choice| &*choice.name).collect();
            Error::new("guess.records", format!("`records` leads to no element: there is no `{step}` at that place"))
                .help(format!("start at the root; at that place there is: {}", names.join(", ")))
        })?;
        choices = &shape.members;
    }
    found.add_table(shape, steps, None);
    describe(path, found)
}

/// The first table that has columns is the main output.
fn describe(path: &str, Tables { tables, namespaces }: Tables) -> Result<Json> {
    let mut tables = tables.into_iter().filter(|table| !table.columns.is_empty());
    let main = tables.next().ok_or_else(|| Error::new("file.empty", "the document has no values"))?;
    let mut properties = json!({"path": path});
    for (number, namespace) in (1..).zip(namespaces) {
        properties["namespaces"][format!("n{number}")] = namespace.into();
    }
    (properties["records"], properties["columns"]) = (main.records.join("/").into(), main.columns.into());
    for Table { name, records, columns, .. } in tables {
        let name = name.replace('.', "_");
        let name =
            unique(name, |name| ["output", "error"].contains(&name) || properties["outputs"].get(name).is_some());
        properties["outputs"][name] = json!({"records": records.join("/"), "columns": columns});
    }
    Ok(properties)
}

impl Table {
    fn add(&mut self, name: String, data_type: DataType, path: &str, is_default: bool) -> String {
        let given =
            unique(name.clone(), |name| self.columns.keys().any(|other| other.to_lowercase() == name.to_lowercase()));
        let data_type = data_type.to_string();
        let details =
            if is_default && given == name { json!(data_type) } else { json!({"type": data_type, "path": path}) };
        self.columns.insert(given.clone(), details);
        given
    }
}

impl Tables {
    fn add_table(&mut self, shape: &Shape, records: Vec<String>, parent: Option<usize>) {
        let mut table = Table { name: shape.name.clone(), records, ..Table::default() };
        // There is one root, so nothing needs a link to it.
        if let Some(parent) = parent.map(|parent| &mut self.tables[parent]).filter(|parent| parent.records.len() > 1) {
            let key = parent
                .key
                .clone()
                .unwrap_or_else(|| parent.add(format!("{}_key", parent.name), DataType::Int64, "#", false));
            table.add(
                key.clone(),
                DataType::Int64,
                &("../".repeat(table.records.len() - parent.records.len()) + "#"),
                false,
            );
            parent.key = Some(key);
        }
        if let Some(data_type) = shape.text {
            table.add(shape.name.clone(), data_type, ".", false);
        }
        self.tables.push(table);
        self.add_members(self.tables.len() - 1, shape, &[], "");
    }

    fn add_members(&mut self, table: usize, shape: &Shape, steps: &[String], lead: &str) {
        for member in &shape.members {
            let alike = || shape.members.iter().filter(|other| other.name.eq_ignore_ascii_case(&member.name));
            let needs_prefix =
                alike().any(|other| other.is_attribute == member.is_attribute && other.namespace != member.namespace);
            let prefix = if needs_prefix { self.prefix(&member.namespace) } else { String::new() };
            let step = format!("{}{prefix}{}", if member.is_attribute { "@" } else { "" }, member.name);
            let (steps, name) = ([steps, &[step]].concat(), format!("{lead}{}", member.name));
            if member.repeats {
                self.add_table(member, [&self.tables[table].records[..], &steps].concat(), Some(table));
                continue;
            }
            if let Some(data_type) = member.text {
                self.tables[table].add(
                    name.clone(),
                    data_type,
                    &steps.join("/"),
                    steps.len() == 1 && alike().count() == 1,
                );
            }
            self.add_members(table, member, &steps, &format!("{name}_"));
        }
    }

    fn prefix(&mut self, namespace: &str) -> String {
        let known = self.namespaces.iter().position(|other| other == namespace);
        self.namespaces.extend(known.is_none().then(|| namespace.into()));
        format!("n{}:", known.map_or(self.namespaces.len(), |index| index + 1))
    }
}
