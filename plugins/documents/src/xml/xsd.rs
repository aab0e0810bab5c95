//! The shape that an XML Schema gives its documents.

use std::cell::Cell;
use std::io::{BufReader, Read};

use penstock_sdk::prelude::*;
use quick_xml::encoding::DecodingReader;
use roxmltree::{Document, Node};

use super::events::{Events, Listener};
use super::shape::Shape;
use crate::input;

pub const NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema";
const MOST_BYTES: u64 = 16 << 20;
/// Of definitions inside definitions. A recursive one gets here at once.
const MOST_DEPTH: usize = 100;
const MOST_DEFINITIONS: usize = 100_000;
/// For an `xs:decimal` whose digits the schema does not limit.
const OPEN_DECIMAL: DataType = DataType::Decimal { precision: 38, scale: 10 };

/// The root is the first top-level element that no other refers to.
pub fn read(host: &Host, path: &str) -> Result<Shape> {
    // The tree's parser recurses, so the streaming one checks the depth first.
    let mut events = Events::open(host, path)?;
    while events.next(&mut Deaf)? {
        if events.position() > MOST_BYTES {
            return Err(unusable(format!("it takes over {} MiB", MOST_BYTES >> 20)));
        }
    }
    let mut text = String::new();
    DecodingReader::new(BufReader::new(input::open(host, path)?))
        .read_to_string(&mut text)
        .map_err(input::unreadable)?;
    let document = Document::parse(&text).map_err(unusable)?;
    let schema = Schema { root: document.root_element(), definitions: Cell::new(0) };
    let referred: Vec<_> = document
        .descendants()
        .filter(|node| is(*node, "element"))
        .filter_map(|node| node.attribute("ref"))
        .map(local)
        .collect();
    let is_root = |node: &Node<'_, '_>| {
        is(*node, "element") && node.attribute("name").is_some_and(|name| !referred.contains(&name))
    };
    let root = schema.root.children().find(is_root).ok_or_else(|| unusable("it declares no root element"))?;
    let mut outside = Shape::default();
    schema.add(root, &mut outside, false, 0)?;
    Ok(outside.members.remove(0))
}

struct Schema<'a> {
    root: Node<'a, 'a>,
    definitions: Cell<usize>,
}

impl<'a> Schema<'a> {
    /// Adds to a shape what a definition says of it.
    fn add(&self, node: Node<'a, 'a>, shape: &mut Shape, repeats: bool, depth: usize) -> Result<()> {
        if depth > MOST_DEPTH || self.definitions.replace(self.definitions.get() + 1) > MOST_DEFINITIONS {
            return Err(unusable(format!("it is recursive or too large, at `{}`", shape.name)));
        }
        let repeats = repeats || node.attribute("maxOccurs").is_some_and(|most| !["0", "1"].contains(&most));
        let kind = node.tag_name().name();
        match (kind, node.attribute("ref")) {
            ("annotation", _) => Ok(()),
            ("attribute", Some(name)) if name.starts_with("xml:") => {
                let (name, text) = (local(name).into(), Some(DataType::STRING));
                shape.members.push(Shape { name, is_attribute: true, text, ..Shape::default() });
                Ok(())
            }
            (_, Some(name)) => self.add(self.find(&[kind], name)?, shape, repeats, depth + 1),
            ("element" | "attribute", _) => self.add_member(node, shape, repeats, depth),
            ("list" | "union", _) => {
                shape.text = Some(DataType::STRING);
                Ok(())
            }
            _ => {
                // A restriction of a complex type lists again all that it keeps.
                if kind != "restriction" || !node.parent().is_some_and(|parent| is(parent, "complexContent")) {
                    node.attribute("base").map_or(Ok(()), |base| self.add_type(node, base, shape, depth))?;
                }
                if node.attribute("mixed") == Some("true") {
                    shape.text = Some(DataType::STRING);
                }
                shape.text = shape.text.map(|data_type| with_facets(node, data_type));
                node.children()
                    .filter(Node::is_element)
                    .try_for_each(|child| self.add(child, shape, repeats, depth + 1))
            }
        }
    }

    fn add_member(&self, node: Node<'a, 'a>, shape: &mut Shape, repeats: bool, depth: usize) -> Result<()> {
        let (name, is_attribute) = (node.attribute("name").unwrap_or_default(), is(node, "attribute"));
        if let Some(known) =
            shape.members.iter_mut().find(|other| other.name == name && other.is_attribute == is_attribute)
        {
            // The branches of a choice may each have it once.
            known.repeats |= !is_attribute && (repeats || !node.ancestors().any(|outer| is(outer, "choice")));
            return Ok(());
        }
        let mut member =
            Shape { name: name.into(), is_attribute, repeats: repeats && !is_attribute, ..Shape::default() };
        node.attribute("type").map_or(Ok(()), |name| self.add_type(node, name, &mut member, depth))?;
        node.children()
            .filter(Node::is_element)
            .try_for_each(|child| self.add(child, &mut member, false, depth + 1))?;
        if member.members.is_empty() {
            member.text.get_or_insert(DataType::STRING);
        }
        shape.members.push(member);
        Ok(())
    }

    fn add_type(&self, user: Node<'a, 'a>, name: &str, shape: &mut Shape, depth: usize) -> Result<()> {
        if user.lookup_namespace_uri(name.split_once(':').map(|(prefix, _)| prefix)) != Some(NAMESPACE) {
            return self.add(self.find(&["complexType", "simpleType"], name)?, shape, false, depth + 1);
        }
        shape.text = Some(built_in(local(name)));
        Ok(())
    }

    fn find(&self, kinds: &[&str], name: &str) -> Result<Node<'a, 'a>> {
        let is_it = |node: &Node<'_, '_>| {
            node.attribute("name") == Some(local(name)) && kinds.iter().any(|kind| is(*node, kind))
        };
        self.root
            .children()
            .find(is_it)
            .ok_or_else(|| unusable(format!("it does not define `{name}`, and includes and imports are not followed")))
    }
}

fn built_in(name: &str) -> DataType {
    match name {
        "boolean" => DataType::Bool,
        "byte" => DataType::Int8,
        "short" => DataType::Int16,
        "int" => DataType::Int32,
        "long" | "integer" | "positiveInteger" | "negativeInteger" | "nonPositiveInteger" | "nonNegativeInteger" => {
            DataType::Int64
        }
        "unsignedByte" => DataType::UInt8,
        "unsignedShort" => DataType::UInt16,
        "unsignedInt" => DataType::UInt32,
        "unsignedLong" => DataType::UInt64,
        "float" => DataType::Float32,
        "double" => DataType::Float64,
        "decimal" => OPEN_DECIMAL,
        "date" => DataType::Date,
        "time" => DataType::Time,
        "dateTime" => DataType::Timestamp7,
        "dateTimeStamp" => DataType::TimestampTz,
        "hexBinary" => DataType::Binary,
        _ => DataType::STRING,
    }
}

fn with_facets(restriction: Node<'_, '_>, data_type: DataType) -> DataType {
    let facet =
        |name: &str| restriction.children().find(|node| is(*node, name))?.attribute("value")?.parse::<u32>().ok();
    match (data_type, facet("fractionDigits"), facet("maxLength").or(facet("length"))) {
        (DataType::Decimal { .. }, Some(places @ ..=38), _) => DataType::decimal(
            facet("totalDigits").map_or(38, |digits| digits.saturating_add(places).clamp(1, 38)) as u8,
            places as u8,
        ),
        (DataType::String { .. }, _, Some(length)) => format!("string({length})").parse().unwrap_or(data_type),
        _ => data_type,
    }
}

fn is(node: Node<'_, '_>, kind: &str) -> bool {
    node.has_tag_name((NAMESPACE, kind))
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

fn unusable(reason: impl std::fmt::Display) -> Error {
    Error::new("xml.schema", format!("the schema gives no shape: {reason}"))
        .help("declare `records` and `columns`; `penstock guess` writes them from a document")
}

struct Deaf;

impl Listener for Deaf {}
