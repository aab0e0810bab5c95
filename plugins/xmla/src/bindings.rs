//! The properties of `xmla-destination`, and the out-of-line bindings that they make.

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, ShortForm, Shortened};

use crate::markup::tag;
use crate::object::{KeyErrors, Kind, Object, ProcessType, invalid};

/// Its one key column, or all of its columns.
#[properties]
pub struct Attribute {
    /// A column for each part of its key.
    keys: Vec<String>,
    /// The column of its members' names.
    name: Option<String>,
    /// The column of its members' values.
    value: Option<String>,
}

impl ShortForm for Attribute {
    type Text = String;

    fn from_text(key: String) -> Self {
        Self { keys: vec![key], name: None, value: None }
    }
}

#[properties]
pub struct Properties {
    /// An `http` connection to msmdpump.dll.
    pub connection: ConnectionName,
    /// The database's ID.
    pub database: Option<String>,
    /// The partition, dimension, mining structure or mining model that gets the rows.
    pub object: Object,
    /// `add` (the default, except for mining), `full`, `data` or `update`.
    #[serde(rename = "type")]
    process_type: Option<ProcessType>,
    /// For a partition: each measure's ID and its column.
    #[serde(default)]
    measures: Map<String>,
    /// For a partition: each cube dimension's ID, with the ID and columns of the attribute that joins it.
    #[serde(default)]
    dimensions: Map<Map<Shortened<Attribute>>>,
    /// For a dimension: each attribute's ID and its columns.
    #[serde(default)]
    attributes: Map<Shortened<Attribute>>,
    /// For mining: the ID of each column of the structure, and its columns.
    #[serde(default)]
    mining_columns: Map<Shortened<Attribute>>,
    /// What the server does about faulty keys.
    key_errors: Option<KeyErrors>,
}

/// A column that is sent.
pub struct Sent {
    pub column: InputColumn,
    pub name: String,
    /// Its name in the rowset, which is valid in XML.
    pub tag: String,
}

impl Properties {
    /// The content of the Process command, apart from its data source, and the columns that it binds.
    pub fn bind(&self, plan: &mut Plan) -> Result<(String, Vec<Sent>)> {
        use ProcessType::{Add, Data, Full, Update};
        let at_object = |error: Error| error.property(["object"]);
        let (takes, types): (&[_], &[_]) = match self.object.kind().map_err(at_object)? {
            Kind::Partition => (&["measures", "dimensions"], &[Add, Full, Data]),
            Kind::Dimension => (&["attributes"], &[Add, Full, Data, Update]),
            Kind::MiningStructure | Kind::MiningModel => (&["mining_columns"], &[Full]),
            _ => {
                return Err(at_object(invalid(
                    "rows can go only to a partition, dimension, mining structure or mining model",
                )));
            }
        };
        let process_type = self.object.process_type.or(self.process_type).unwrap_or(types[0]);
        if !types.contains(&process_type) {
            let message = format!("to take rows, this object's `type` must be one of {types:?}").to_lowercase();
            return Err(invalid(message).property(["type"]));
        }
        for (name, is_empty) in [
            ("measures", self.measures.is_empty()),
            ("dimensions", self.dimensions.is_empty()),
            ("attributes", self.attributes.is_empty()),
            ("mining_columns", self.mining_columns.is_empty()),
        ] {
            if !is_empty && !takes.contains(&name) {
                return Err(invalid(format!("`{name}` does not apply to this object")).property([name]));
            }
        }
        let database = self.database.as_deref();
        // A mining column belongs to the structure, whichever model is trained.
        let owner = Object { mining_model: None, ..self.object.clone() }.ids(database).map_err(at_object)?;
        let mut binder = Binder { plan, owner, sent: Vec::new(), bindings: String::new() };
        for (id, column) in &self.measures {
            let source = binder.source(column, &["measures", id]);
            binder.add(&tag("MeasureID", id)?, &source);
        }
        for (dimension, attributes) in &self.dimensions {
            for (id, attribute) in attributes {
                let ids = tag("CubeDimensionID", dimension)? + &tag("AttributeID", id)?;
                binder.attribute(&ids, &attribute.0, &["dimensions", dimension, id]);
            }
        }
        for (id, attribute) in &self.attributes {
            binder.attribute(&tag("AttributeID", id)?, &attribute.0, &["attributes", id]);
        }
        for (id, attribute) in &self.mining_columns {
            binder.attribute(&tag("ColumnID", id)?, &attribute.0, &["mining_columns", id]);
        }
        let Binder { bindings, sent, .. } = binder;
        if bindings.is_empty() {
            return Err(at_object(invalid("no column is bound").help(format!("give `{}`", takes.join("` and `")))));
        }
        let (process, errors) =
            (self.object.process(database, process_type)?, KeyErrors::element(self.key_errors.as_ref())?);
        Ok((format!("{process}<Bindings>{bindings}</Bindings>{errors}"), sent))
    }
}

struct Binder<'a> {
    plan: &'a mut Plan,
    owner: String,
    sent: Vec<Sent>,
    bindings: String,
}

impl Binder<'_> {
    fn add(&mut self, ids: &str, content: &str) {
        self.bindings += &format!("<Binding>{}{ids}{content}</Binding>", self.owner);
    }

    fn attribute(&mut self, ids: &str, Attribute { keys, name, value }: &Attribute, property: &[&str]) {
        if keys.is_empty() {
            self.plan.report(invalid("`keys` is empty").property(property));
        }
        let mut bound =
            |element: &str, column: &String| format!("<{element}>{}</{element}>", self.source(column, property));
        let mut content =
            format!("<KeyColumns>{}</KeyColumns>", keys.iter().map(|key| bound("KeyColumn", key)).collect::<String>());
        content.extend(name.iter().map(|name| bound("NameColumn", name)));
        content.extend(value.iter().map(|value| bound("ValueColumn", value)));
        self.add(ids, &content);
    }

    fn source(&mut self, name: &str, property: &[&str]) -> String {
        if self.sent.iter().all(|sent| sent.name != name) {
            let found = self.plan.reads(name).map_err(|error| error.property(property));
            let Some(column) = self.plan.check(found) else { return String::new() };
            let is_plain = name.starts_with(|it: char| it.is_ascii_alphabetic())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
                && !name.contains("_x");
            let tag = if is_plain { name.into() } else { format!("_{}", self.sent.len() + 1) };
            self.sent.push(Sent { column, name: name.into(), tag });
        }
        let Sent { tag, .. } = self.sent.iter().find(|sent| sent.name == name).expect("it has just been added");
        format!("<Source xsi:type=\"ColumnBinding\"><TableID/><ColumnID>{tag}</ColumnID></Source>")
    }
}
