//! Creates a partition from the definition of another.

use penstock_sdk::prelude::*;

use crate::client::{Client, Execute, Reply, unexpected};
use crate::markup::{ENGINE, Element, XSI, escaped, tag};
use crate::object::{Object, invalid};

const READ_ONLY: [&str; 7] = [
    "CreatedTimestamp",
    "LastSchemaUpdate",
    "LastProcessed",
    "State",
    "EstimatedSize",
    "CurrentStorageMode",
    "CurrentStringStoresCompatibilityLevel",
];

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum IfPartitionExists {
    #[default]
    Fail,
    /// Leaves it as it is.
    Keep,
    /// Replaces it, and so empties it.
    Replace,
}

/// How the new partition differs from the one that it is copied from.
#[properties]
pub struct NewPartition {
    pub name: String,
    /// By default, the name.
    id: Option<String>,
    /// The SQL that gives its rows.
    query: Option<String>,
    /// The ID of the query's data source; by default, that of the original.
    data_source: Option<String>,
    /// An MDX tuple or set. A new `query` without one leaves the partition with no slice.
    slice: Option<String>,
    /// What to do if there is a partition with this ID.
    #[serde(default)]
    if_exists: IfPartitionExists,
}

impl NewPartition {
    fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.name)
    }

    pub fn create(&self, original: &Object, database: Option<&str>, client: &Client, host: &Host) -> Result<()> {
        if original.partition.as_ref().is_some_and(|id| id.to_lowercase() == self.id().to_lowercase()) {
            return Err(invalid("the copy has the ID of the original").property(["copy"]));
        }
        if self.data_source.is_some() && self.query.is_none() {
            return Err(invalid("`data_source` needs a `query`").property(["copy", "data_source"]));
        }
        let parent = Object { partition: None, ..original.clone() }.ids(database)?;
        let expansion = |how| format!("<ObjectExpansion>{how}</ObjectExpansion>");
        if self.if_exists == IfPartitionExists::Keep {
            let has_id =
                |it: &Element| it.child_text("ID").is_some_and(|id| id.to_lowercase() == self.id().to_lowercase());
            let exists = |reply: Reply| Ok(reply.envelope.find(&|it| is_partition(it) && has_id(it)).is_some());
            if client.discover("DISCOVER_XML_METADATA", &(parent.clone() + &expansion("ExpandObject")), exists)? {
                host.inform(format!("the partition `{}` exists already", self.id()));
                return Ok(());
            }
        }
        let restrictions = original.ids(database)? + &expansion("ExpandFull");
        let definition = client.discover("DISCOVER_XML_METADATA", &restrictions, |reply| {
            let path = reply.envelope.path_to(&is_partition);
            let missing = || unexpected(format!("the server shows no partition {}", original.label(database)));
            self.definition(
                &path.ok_or_else(|| missing().help("objects go by their IDs, which may differ from their names"))?,
                reply.text,
            )
        })?;
        let overwrites = self.if_exists == IfPartitionExists::Replace;
        let command = format!(
            "<Create xmlns=\"{ENGINE}\" AllowOverwrite=\"{overwrites}\"><ParentObject>{parent}</ParentObject>\
             <ObjectDefinition>{definition}</ObjectDefinition></Create>"
        );
        client.execute(Execute { command: &command, ..Execute::default() })
    }

    /// `path` leads to the original in `text`. What does not change is copied as it was written.
    fn definition(&self, path: &[&Element], text: &str) -> Result<String> {
        let original = path.last().expect("a path has an end");
        let declarations = path.iter().flat_map(|element| &element.declarations);
        let mut scope: Map<&str> = declarations.map(|(prefix, uri)| (prefix.to_string(), &**uri)).collect();
        scope.insert(String::new(), ENGINE);
        scope.insert("xsi".into(), XSI);
        let mut out = String::from("<Partition");
        for (prefix, uri) in scope {
            out += &format!(" xmlns{}{prefix}=\"{}\"", if prefix.is_empty() { "" } else { ":" }, escaped(uri)?);
        }
        out += &format!(">{}{}", tag("ID", self.id())?, tag("Name", &self.name)?);
        for child in &original.children {
            let is_left_out = match &*child.name {
                "ID" | "Name" => true,
                "Source" | "EstimatedRows" => self.query.is_some(),
                "Slice" => self.query.is_some() || self.slice.is_some(),
                name => READ_ONLY.contains(&name),
            };
            if !is_left_out {
                out += &text[child.span.clone()];
            }
        }
        if let Some(query) = &self.query {
            let inherited = original.child("Source").and_then(|source| source.child_text("DataSourceID"));
            let unknown =
                || invalid("the original does not name its data source").property(["copy"]).help("give `data_source`");
            let source = tag("DataSourceID", self.data_source.as_deref().or(inherited).ok_or_else(unknown)?)?;
            out += &format!("<Source xsi:type=\"QueryBinding\">{source}{}</Source>", tag("QueryDefinition", query)?);
        }
        if let Some(slice) = &self.slice {
            out += &tag("Slice", slice)?;
        }
        Ok(out + "</Partition>")
    }
}

fn is_partition(element: &Element) -> bool {
    element.name == "Partition" && element.namespace == ENGINE
}
