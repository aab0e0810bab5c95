//! Walking the XML of one part, an element at a time.

use std::fmt::Display;
use std::io::{self, BufReader, Read, Take};

use penstock_sdk::prelude::*;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;
use quick_xml::events::attributes::{Attribute, Attributes};
use quick_xml::{Reader, XmlVersion};

use super::package::Entry;
use crate::book::{damaged, too_large};

/// For one tag or text. A cell's text has at most 32,767 characters.
const MOST_TOKEN_BYTES: usize = 4 << 20;
const MOST_DEPTH: usize = 64;

pub struct Part {
    name: String,
    reader: Reader<Take<BufReader<Entry>>>,
    buffer: Vec<u8>,
    /// What is between the brackets of the latest start tag, and where its name is in that without a prefix.
    tag: String,
    local_name: std::ops::Range<usize>,
    depth: usize,
    /// That tag closed itself, which `depth` does not show yet.
    is_empty: bool,
}

impl Part {
    pub fn new(name: &str, entry: Entry) -> Self {
        let reader = Reader::from_reader(BufReader::with_capacity(1 << 16, entry).take(0));
        let (buffer, tag) = Default::default();
        Self { name: name.into(), reader, buffer, tag, local_name: 0..0, depth: 0, is_empty: false }
    }

    /// That of the current element. The root's is 1.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn name(&self) -> &str {
        &self.tag[self.local_name.clone()]
    }

    pub fn attributes(&self) -> impl Iterator<Item = Result<Attribute<'_>>> {
        let mut attributes = Attributes::new(&self.tag, self.local_name.end);
        attributes.with_checks(false);
        attributes.map(|attribute| attribute.map_err(|error| self.damaged(error)))
    }

    /// The current element's attribute of this name, with any prefix.
    pub fn get(&self, name: &str) -> Result<Option<String>> {
        for attribute in self.attributes() {
            let attribute = attribute?;
            if attribute.key.local_name().as_ref() == name {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                return Ok(Some(value.map_err(|error| self.damaged(error))?.into()));
            }
        }
        Ok(None)
    }

    /// Moves to the next element anywhere inside the open one at `depth`, unless that ends first.
    pub fn next_within(&mut self, depth: usize) -> Result<bool> {
        self.advance(depth, None)
    }

    /// Appends the current element's text, and leaves the element.
    pub fn read_text(&mut self, text: &mut String) -> Result<()> {
        let depth = self.depth;
        while self.advance(depth, Some(text))? {}
        Ok(())
    }

    /// Reads the rest, for its checksum.
    pub fn finish(&mut self) -> Result<()> {
        io::copy(self.reader.get_mut().get_mut(), &mut io::sink()).map(drop).map_err(|error| self.damaged(error))
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        damaged(format!("in {}, {:.200}", self.name, cause.to_string()))
    }

    fn advance(&mut self, depth: usize, mut text: Option<&mut String>) -> Result<bool> {
        self.depth -= usize::from(std::mem::take(&mut self.is_empty));
        while self.depth >= depth {
            self.buffer.clear();
            self.reader.get_mut().set_limit(MOST_TOKEN_BYTES as u64);
            let event = self.reader.read_event_into(&mut self.buffer);
            if self.reader.get_ref().limit() == 0 || text.as_ref().is_some_and(|text| text.len() > MOST_TOKEN_BYTES) {
                return Err(too_large(format!("{} has a tag or text of over {MOST_TOKEN_BYTES} bytes", self.name)));
            }
            let event = match event {
                Ok(event) => event,
                Err(error) => return Err(self.damaged(std::error::Error::source(&error).unwrap_or(&error))),
            };
            match (&event, &mut text) {
                (Event::Start(tag) | Event::Empty(tag), _) => {
                    let end = tag.name().as_ref().len();
                    self.local_name = end - tag.local_name().as_ref().len()..end;
                    self.tag.clear();
                    self.tag.push_str(tag);
                    (self.depth, self.is_empty) = (self.depth + 1, matches!(event, Event::Empty(_)));
                    return if self.depth > MOST_DEPTH {
                        Err(self.damaged("elements nest too deep"))
                    } else {
                        Ok(true)
                    };
                }
                (Event::End(_), _) => self.depth -= 1,
                (Event::Text(piece), Some(text)) => text.push_str(&piece.xml10_content()),
                (Event::CData(piece), Some(text)) => text.push_str(&piece.xml10_content()),
                (Event::GeneralRef(name), Some(text)) => match (name.resolve_char_ref(), resolve_xml_entity(name)) {
                    (Ok(Some(character)), _) => text.push(character),
                    (_, Some(piece)) => text.push_str(piece),
                    _ => return Err(self.damaged("a text refers to an unknown entity")),
                },
                (Event::DocType(_), _) => return Err(self.damaged("there is a DOCTYPE, which no workbook has")),
                (Event::Eof, _) if self.depth == 0 => break,
                (Event::Eof, _) => return Err(self.damaged("the XML ends early")),
                _ => {}
            }
        }
        Ok(false)
    }
}
