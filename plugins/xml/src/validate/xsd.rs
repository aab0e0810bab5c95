//! XML Schema, by `uppsala`.
//!
//! The library would read included files itself, skips what it cannot find, and knows a group only after
//! its definition. So it gets one schema, with the includes in it and each definition before its uses.

use std::collections::HashMap;

use penstock_sdk::{Error, Result};
use uppsala::{Parser, XS_NAMESPACE, XsdValidator};

use super::Problem;
use crate::document::{Follow, Text};
use crate::tree::{self, Builder, Format, MAX_DEPTH, Node, XML_NAMESPACE, parser_error, past_limit, resolve};

const MAX_CHAIN: usize = 32;
const MAX_EXPANDED: usize = 1_000_000;

fn invalid(message: impl Into<String>) -> Error {
    Error::new("xml.schema", message)
}

fn unsupported(what: &str) -> Error {
    Error::new("xml.unsupported", format!("{what} is not supported"))
}

pub fn compile(text: &Text, follow: Follow) -> Result<XsdValidator> {
    let top = schema_element(text)?;
    let (mut schemas, mut definitions, mut next) = (vec![top.clone()], Vec::new(), 0);
    while let Some(schema) = schemas.get(next).cloned() {
        next += 1;
        for child in schema.elements() {
            let other = included(&child, &top, follow).map_err(|error| child.locate(error))?;
            match other {
                Some(other) if schemas.iter().all(|known| known.tree.origin != other.tree.origin) => {
                    schemas.push(other)
                }
                Some(_) => {}
                None => definitions.push(child),
            }
        }
    }
    let mut order = Order::new(&top, &definitions)?;
    definitions.iter().try_for_each(|definition| order.place(definition, 0).map(drop))?;

    let mut builder = Builder::new("");
    builder.start_like(&top)?;
    top.attributes().chain(order.placed).try_for_each(|node| builder.copy(&node))?;
    builder.end();
    let whole = tree::write(&builder.finish(), &Format::default())?;
    let compiled = Parser::new().parse(&whole).and_then(|schema| XsdValidator::from_schema(&schema));
    compiled.map_err(|error| invalid(format!("the schema cannot be used: {error}")).file(&text.origin))
}

fn schema_element(text: &Text) -> Result<Node> {
    let top = text.parse()?.elements().next().expect("a parsed document has an element");
    if top.uri() != XS_NAMESPACE || top.local() != "schema" {
        return Err(top.locate(invalid("this is not an XML Schema")));
    }
    Ok(top)
}

/// The schema that `element` includes, if it is an include.
fn included(element: &Node, top: &Node, follow: Follow) -> Result<Option<Node>> {
    match element.local() {
        "include" => {
            let reference = element.attribute("schemaLocation").unwrap_or_default();
            let other = schema_element(&follow(&reference, &element.tree.origin)?)?;
            for name in ["targetNamespace", "elementFormDefault", "attributeFormDefault", "blockDefault"] {
                let setting = |schema: &Node| schema.attribute(name).filter(|value| value != "unqualified");
                if setting(&other) != setting(top) {
                    return Err(unsupported(&format!("including a schema with another `{name}`")));
                }
            }
            Ok(Some(other))
        }
        "import" if element.attribute("namespace").as_deref() != Some(XML_NAMESPACE) => Err(unsupported("xs:import")),
        name @ ("redefine" | "override" | "defaultOpenContent") => Err(unsupported(&format!("xs:{name}"))),
        _ => Ok(None),
    }
}

/// Checks every reference between definitions, and sorts them.
struct Order {
    namespace: String,
    by_name: HashMap<(&'static str, String), Node>,
    /// The size, with groups expanded, and the longest chain of each that is placed; `None` while it is being placed.
    measures: HashMap<(usize, u32, u32), Option<(usize, usize)>>,
    placed: Vec<Node>,
}

fn symbol_space(kind: &str) -> Option<&'static str> {
    let kind = if kind.ends_with("Type") { "type" } else { kind };
    ["type", "element", "attribute", "group", "attributeGroup"].into_iter().find(|known| *known == kind)
}

impl Order {
    fn new(top: &Node, definitions: &[Node]) -> Result<Self> {
        let mut by_name = HashMap::new();
        for definition in definitions {
            if let (Some(space), Some(name)) = (symbol_space(definition.local()), definition.attribute("name"))
                && by_name.insert((space, name.clone()), definition.clone()).is_some()
            {
                return Err(definition.locate(invalid(format!("the {space} `{name}` is defined twice"))));
            }
        }
        let namespace = top.attribute("targetNamespace").unwrap_or_default();
        Ok(Self { namespace, by_name, measures: HashMap::new(), placed: Vec::new() })
    }

    fn place(&mut self, definition: &Node, depth: usize) -> Result<(usize, usize)> {
        let too_deep =
            || definition.locate(past_limit(format!("definitions build on each other more than {MAX_CHAIN} deep")));
        match self.measures.get(&definition.id()) {
            Some(Some(measure)) => return Ok(*measure),
            Some(None) => return Err(definition.locate(unsupported("a definition or group that holds itself"))),
            None if depth > MAX_CHAIN => return Err(too_deep()),
            None => self.measures.insert(definition.id(), None),
        };
        let (mut size, mut chain) = (0, 0);
        for part in
            std::iter::once(definition.clone()).chain(definition.descendants()).filter(|it| it.uri() == XS_NAMESPACE)
        {
            size += 1;
            for needed in self.needs(&part, definition).map_err(|error| part.locate(error))? {
                let (inner_size, inner_chain) = self.place(&needed, depth + 1)?;
                (size, chain) = (size + inner_size, chain.max(inner_chain + 1));
            }
            if size > MAX_EXPANDED {
                return Err(part.locate(past_limit(format!("groups expand to more than {MAX_EXPANDED} parts"))));
            }
        }
        if chain > MAX_CHAIN {
            return Err(too_deep());
        }
        self.measures.insert(definition.id(), Some((size, chain)));
        self.placed.push(definition.clone());
        Ok((size, chain))
    }

    /// The definitions that must come before the one that `part` is in.
    fn needs(&self, part: &Node, definition: &Node) -> Result<Vec<Node>> {
        let kind = part.local();
        if ["assert", "assertion", "alternative", "openContent", "explicitTimezone"].contains(&kind) {
            return Err(unsupported(&format!("xs:{kind}, of XML Schema 1.1,")));
        }
        // An element may hold elements of its own type, or of one derived from it.
        let is_own =
            part.ancestors_and_self().take_while(|above| above != definition).all(|above| above.local() != "element");
        let mut needed = Vec::new();
        for attribute in part.attributes().filter(|attribute| attribute.uri().is_empty()) {
            let (space, comes_first) = match attribute.local() {
                "type" => ("type", false),
                "base" | "itemType" | "memberTypes" => ("type", is_own),
                "substitutionGroup" => ("element", true),
                "ref" => (symbol_space(kind).unwrap_or("element"), kind != "element"),
                _ => continue,
            };
            for name in tree::words(&attribute.value()) {
                let (prefix, local) = name.split_once(':').unwrap_or(("", name));
                let uri = resolve(part.scope(), prefix).or(prefix.is_empty().then_some(""));
                match self.by_name.get(&(space, local.into())).filter(|_| uri == Some(&self.namespace)) {
                    Some(found) => needed.extend(comes_first.then(|| found.clone())),
                    None if matches!(uri, Some(XS_NAMESPACE | XML_NAMESPACE)) => {}
                    None => return Err(invalid(format!("the schema has no {space} `{name}`"))),
                }
            }
        }
        Ok(needed)
    }
}

pub fn problems(document: &Text, schema: &XsdValidator) -> Result<Vec<Problem>> {
    const MOST_BYTES_SCANNED: u64 = 4 << 30;
    let text = document.text.as_str();
    let parse = || Parser::new().with_max_depth(MAX_DEPTH).parse(text).map_err(|error| parser_error(&error, text));
    // The library finds each line by counting from the start, unless the document has let go of its text.
    let mut found = schema.validate(&parse()?.into_static());
    let has_lines = !found.is_empty() && found.len() as u64 * text.len() as u64 <= MOST_BYTES_SCANNED;
    if has_lines {
        found = schema.validate(&parse()?);
    }
    let line = |line: Option<usize>| line.filter(|_| has_lines).map(|line| line as u64);
    Ok(found.into_iter().map(|error| Problem { line: line(error.line), message: error.message }).collect())
}
