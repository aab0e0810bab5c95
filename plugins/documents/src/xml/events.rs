//! A document as elements and text. It checks that the document is well-formed, and expands no entity of a DTD.

use std::fmt::Display;
use std::io::{BufReader, Read, Take};

use penstock_sdk::prelude::*;
use quick_xml::encoding::DecodingReader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceResolver, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use super::MOST_DEPTH;
use crate::input::{self, READ_BYTES, Stream};
use crate::{MOST_RECORD_BYTES, too_long};

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

#[derive(Clone, Copy)]
pub struct Name<'a> {
    /// Empty if it has none.
    pub namespace: &'a str,
    pub local: &'a str,
}

pub trait Listener {
    fn start(&mut self, _name: Name<'_>, _line: u64) -> Result<()> {
        Ok(())
    }

    fn attribute(&mut self, _name: Name<'_>, _value: &str) -> Result<()> {
        Ok(())
    }

    /// The element has `xsi:nil`.
    fn nil(&mut self) {}

    fn text(&mut self, _text: &str) -> Result<()> {
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        Ok(())
    }
}

pub struct Events {
    reader: NsReader<Take<DecodingReader<BufReader<Stream>>>>,
    buffer: Vec<u8>,
    line: u64,
    depth: usize,
    has_root: bool,
}

impl Events {
    pub fn open(host: &Host, path: &str) -> Result<Self> {
        let text = DecodingReader::new(BufReader::with_capacity(READ_BYTES, input::open(host, path)?));
        let mut reader = NsReader::from_reader(text.take(0));
        reader.config_mut().expand_empty_elements = true;
        Ok(Self { reader, buffer: Vec::new(), line: 1, depth: 0, has_root: false })
    }

    pub fn position(&self) -> u64 {
        self.reader.buffer_position()
    }

    /// Tells the listener of one thing. False at the end of the document.
    pub fn next(&mut self, listener: &mut impl Listener) -> Result<bool> {
        let has_more = self.read(listener).map_err(|error| error.line(self.line))?;
        self.line += memchr::memchr_iter(b'\n', &self.buffer).count() as u64;
        Ok(has_more)
    }

    fn read(&mut self, listener: &mut impl Listener) -> Result<bool> {
        let is_first = self.position() == 0;
        self.buffer.clear();
        self.reader.get_mut().set_limit(MOST_RECORD_BYTES as u64);
        let event = self.reader.read_event_into(&mut self.buffer);
        if self.reader.get_ref().limit() == 0 {
            return Err(too_long("a tag or text"));
        }
        match event.map_err(unreadable)? {
            Event::Start(_) if self.depth == 0 && self.has_root => {
                return Err(syntax("there is a second root element"));
            }
            Event::Start(_) if self.depth == MOST_DEPTH => {
                return Err(Error::new("xml.too_deep", format!("elements nest over {MOST_DEPTH} deep")));
            }
            Event::Start(tag) => {
                (self.depth, self.has_root) = (self.depth + 1, true);
                start(&tag, self.reader.resolver(), self.line, listener)?;
            }
            Event::End(_) => {
                self.depth -= 1;
                listener.end()?;
            }
            Event::Text(text)
                if self.depth == 0
                    && text.trim_matches(|space: char| space.is_whitespace() || space == '\x1A').is_empty() => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if self.depth == 0 => {
                return Err(syntax("there is text outside the root element"));
            }
            Event::Text(text) => listener.text(&text.xml10_content())?,
            Event::CData(text) => listener.text(&text.xml10_content())?,
            Event::GeneralRef(name) => match (name.resolve_char_ref().map_err(syntax)?, resolve_xml_entity(&name)) {
                (Some(character), _) => listener.text(character.encode_utf8(&mut [0; 4]))?,
                (_, Some(text)) => listener.text(text)?,
                _ => return Err(entity(&name)),
            },
            Event::Decl(declaration) => match (declaration.encoding(), declaration.encoder()) {
                (Some(name), None) => {
                    return Err(syntax(format!("the encoding `{}` is unknown", name.map_err(syntax)?)));
                }
                // A file that says UTF-16 and could be read without it was saved as UTF-8 since.
                (_, Some(encoding)) if is_first && encoding.is_ascii_compatible() => {
                    self.reader.get_mut().get_mut().set_encoding(encoding)
                }
                _ => {}
            },
            Event::Eof if self.depth > 0 => return Err(syntax("the file ends inside an element, so it was cut short")),
            Event::Eof => return if self.has_root { Ok(false) } else { Err(input::empty()) },
            _ => {}
        }
        Ok(true)
    }
}

fn start(tag: &BytesStart<'_>, resolver: &NamespaceResolver, line: u64, listener: &mut impl Listener) -> Result<()> {
    let (bound, local) = resolver.resolve_element(tag.name());
    listener.start(Name { namespace: namespace(bound)?, local: local.into_inner() }, line)?;
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(syntax)?;
        if attribute.key.as_namespace_binding().is_some() {
            continue;
        }
        let (bound, local) = resolver.resolve_attribute(attribute.key);
        let name = Name { namespace: namespace(bound)?, local: local.into_inner() };
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(unreadable)?;
        match (name.namespace, name.local, value.trim()) {
            (SCHEMA_INSTANCE, "nil", "true" | "1") => listener.nil(),
            (SCHEMA_INSTANCE, "nil" | "schemaLocation" | "noNamespaceSchemaLocation", _) => {}
            _ => listener.attribute(name, &value)?,
        }
    }
    Ok(())
}

fn namespace(bound: ResolveResult<'_>) -> Result<&str> {
    match bound {
        ResolveResult::Bound(namespace) => Ok(namespace.into_inner()),
        ResolveResult::Unbound => Ok(""),
        ResolveResult::Unknown(prefix) => Err(syntax(format!("the prefix `{prefix}` is not declared"))),
    }
}

fn unreadable(error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Escape(quick_xml::escape::EscapeError::UnrecognizedEntity(_, name)) => entity(&name),
        quick_xml::Error::Io(cause) => {
            input::unreadable(cause).help("check that it is whole, and in the encoding that its first line names")
        }
        other => syntax(other),
    }
}

fn entity(name: &str) -> Error {
    Error::new("xml.entity", format!("the entity `&{name:.60};` is not expanded, as only XML's own five are"))
        .help("write the text itself, or a reference such as `&#160;`")
}

fn syntax(reason: impl Display) -> Error {
    Error::new("xml.syntax", format!("this is not well-formed XML: {:.200}", reason.to_string()))
}
