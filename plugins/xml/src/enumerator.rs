//! The `xpath` enumerator.

use penstock_sdk::prelude::*;

use crate::document::DocumentProperty;
use crate::tree::{self, Format};
use crate::xpath::{self, Context, Expr, Meter, Queries};

#[properties]
pub struct Properties {
    /// The XML: a path, or `{text: …}`.
    document: DocumentProperty,
    /// Selects the nodes, each of which is an item.
    xpath: String,
    /// Further fields: each one's name, and an XPath that starts at the item's node.
    #[serde(default)]
    fields: Map<String>,
    /// The prefixes that the XPaths use, and their namespaces.
    #[serde(default)]
    namespaces: Map<String>,
    /// Texts that the XPaths can use as `$name`.
    #[serde(default)]
    parameters: Map<String>,
    /// Fails when the XPath selects nothing.
    #[serde(default)]
    fail_if_none: bool,
}

pub struct XPathItems {
    properties: Properties,
    output: OutputId,
    unsent: Option<std::vec::IntoIter<Item>>,
}

type Item = Vec<Option<String>>;

impl Properties {
    fn queries<'a>(&'a self, go_on: &'a dyn Fn() -> Result<()>) -> Queries<'a> {
        Queries { namespaces: &self.namespaces, parameters: &self.parameters, meter: Meter::new(go_on) }
    }

    fn items(&self, host: &Host) -> Result<Vec<Item>> {
        let go_on = || host.go_on();
        let (queries, root) = (self.queries(&go_on), self.document.0.read(host, "document")?.parse()?);
        let compile = |(name, text): (&String, &String)| queries.compile(text, &["fields", name]);
        let fields = self.fields.iter().map(compile).collect::<Result<Vec<Expr>>>()?;
        let hits = queries.search(&self.xpath, &root, self.fail_if_none, host)?.nodes();
        let hits = hits.map_err(|error| error.property(["xpath"]))?;
        let (mut items, mut bytes) = (Vec::new(), 0);
        for (node, position) in hits.iter().zip(1..) {
            let mut item = vec![Some(node.value().into()), Some(tree::write(node, &Format::default())?)];
            for field in &fields {
                item.push(match queries.evaluate(field, Context { node, position, size: hits.len() })? {
                    xpath::Value::Nodes(nodes) if nodes.is_empty() => None,
                    value => Some(value.text().into()),
                });
            }
            bytes += item.iter().flatten().map(String::len).sum::<usize>();
            tree::check_result(bytes)?;
            items.push(item);
        }
        Ok(items)
    }
}

impl Enumerator for XPathItems {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("xpath", "Yields the nodes that an XPath selects")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.check(properties.document.0.check("document"));
        let queries = properties.queries(&|| Ok(()));
        plan.check(queries.check(&properties.xpath, &["xpath"]));
        let mut fields = vec![Field::new("text", DataType::STRING), Field::new("xml", DataType::STRING)];
        for (name, text) in &properties.fields {
            plan.check(queries.check(text, &["fields", name]));
            if fields.iter().any(|field| field.name == *name) {
                plan.report(
                    Error::new("column.clash", format!("every item has a field `{name}` already"))
                        .property(["fields", name]),
                );
            }
            fields.push(Field::new(name, DataType::STRING));
        }
        Ok(Self { output: plan.produces("output", &fields), properties, unsent: None })
    }

    fn enumerate(&mut self, host: &Host, output: &mut Output) -> Result<Progress> {
        if self.unsent.is_none() {
            self.unsent = Some(self.properties.items(host)?.into_iter());
        }
        for item in self.unsent.iter_mut().flatten() {
            let values: Vec<_> = item.iter().map(|text| text.as_deref().map_or(Value::Null, Value::Text)).collect();
            output.add_row(self.output, &values);
            if output.is_full() {
                return Ok(Progress::More);
            }
        }
        Ok(Progress::Done)
    }
}
