//! The top-level definitions of a schema, and of those that it includes and imports.

use std::collections::{BTreeMap, HashMap, HashSet};

use penstock_sdk::Result;
use uppsala::XS_NAMESPACE;

use super::{FullName, invalid, unsupported};
use crate::document::{Follow, Text};
use crate::tree::{Node, XML_NAMESPACE, resolve};

#[derive(Default)]
pub struct Sources {
    /// By their kind, which is `type` for both kinds of type, and name.
    pub definitions: BTreeMap<(String, FullName), Node>,
    /// The target namespace of each file, by its tree. One that has none takes its includer's.
    targets: HashMap<usize, String>,
}

/// The children that are not annotations.
pub fn parts(node: &Node) -> impl Iterator<Item = Node> + use<> {
    node.elements().filter(|child| child.uri() == XS_NAMESPACE && child.local() != "annotation")
}

pub fn is_true(node: &Node, attribute: &str) -> bool {
    node.attribute(attribute).is_some_and(|value| matches!(value.trim(), "true" | "1"))
}

/// A name as it is written in an attribute of `node`.
pub fn full_name(node: &Node, written: &str) -> Option<FullName> {
    let (prefix, local) = written.trim().split_once(':').unwrap_or(("", written.trim()));
    Some((resolve(node.scope(), prefix).or(prefix.is_empty().then_some(""))?.into(), local.into()))
}

fn top(node: &Node) -> Node {
    node.root().elements().next().expect("a parsed document has an element")
}

impl Sources {
    pub fn gather(text: &Text, follow: Follow) -> Result<Self> {
        let (mut sources, mut seen, mut waiting) =
            (Self::default(), HashSet::new(), vec![(text.clone(), String::new())]);
        while let Some((text, inherited)) = waiting.pop() {
            let schema = top(&text.parse()?);
            if schema.uri() != XS_NAMESPACE || schema.local() != "schema" {
                return Err(schema.locate(invalid("this is not an XML Schema")));
            }
            let target = schema.attribute("targetNamespace").unwrap_or(inherited);
            if !seen.insert((text.origin.clone(), target.clone())) {
                continue;
            }
            let lacking = [
                "redefine",
                "override",
                "assert",
                "assertion",
                "alternative",
                "openContent",
                "defaultOpenContent",
                "explicitTimezone",
            ];
            if let Some(found) =
                schema.descendants().find(|it| it.uri() == XS_NAMESPACE && lacking.contains(&it.local()))
            {
                return Err(found.locate(unsupported(&format!("xs:{}", found.local()))));
            }
            sources.targets.insert(schema.id().0, target.clone());
            for child in parts(&schema) {
                let kind = if child.local().ends_with("Type") { "type" } else { child.local() };
                if let Some(reference) = child.attribute("schemaLocation") {
                    // The attributes of the `xml` namespace are built in.
                    if child.attribute("namespace").as_deref() != Some(XML_NAMESPACE) {
                        let other = follow(&reference, &text.origin).map_err(|error| child.locate(error))?;
                        waiting.push((other, if kind == "include" { target.clone() } else { String::new() }));
                    }
                } else if let Some(name) = child.attribute("name")
                    && sources
                        .definitions
                        .insert((kind.into(), (target.clone(), name.clone())), child.clone())
                        .is_some()
                {
                    return Err(child.locate(invalid(format!("the {kind} `{name}` is defined twice"))));
                }
            }
        }
        Ok(sources)
    }

    pub fn target(&self, node: &Node) -> &str {
        &self.targets[&node.id().0]
    }

    /// The name that an element or attribute declaration gives.
    pub fn declared_name(&self, declaration: &Node) -> Result<FullName> {
        let (kind, schema) = (declaration.local(), top(declaration));
        let name = declaration
            .attribute("name")
            .ok_or_else(|| declaration.locate(invalid(format!("xs:{kind} needs a name"))))?;
        let form = declaration.attribute("form").or_else(|| schema.attribute(&format!("{kind}FormDefault")));
        let is_qualified = declaration.parent() == Some(schema) || form.is_some_and(|form| form == "qualified");
        Ok((if is_qualified { self.target(declaration) } else { "" }.into(), name))
    }

    pub fn reference(&self, node: &Node, written: &str) -> Result<FullName> {
        match full_name(node, written) {
            Some((uri, local)) if uri.is_empty() && top(node).attribute("targetNamespace").is_none() => {
                Ok((self.target(node).into(), local))
            }
            name => name.ok_or_else(|| node.locate(invalid(format!("the prefix of `{written}` is not declared")))),
        }
    }

    pub fn find(&self, kind: &str, node: &Node, written: &str) -> Result<Node> {
        let found = self.definitions.get(&(kind.into(), self.reference(node, written)?)).cloned();
        found.ok_or_else(|| node.locate(invalid(format!("the schema has no {kind} `{written}`"))))
    }
}
