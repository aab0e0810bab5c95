//! The XML of SSIS as a tree, without prefixes, and with one way to read a property in every format.

use std::io::Read;
use std::path::Path;

use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};

pub const MAX_BYTES: u64 = 256 << 20;
/// A container takes two levels here, and two of the hundred that a YAML file may have.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Element {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

pub fn read_limited(file: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| format!("it cannot be read: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        Err(format!("it is over the limit of {} MiB", MAX_BYTES >> 20))
    } else {
        Ok(bytes)
    }
}

impl Element {
    pub fn open(path: &Path) -> Result<Self, String> {
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            return Err("it is not a regular file".into());
        }
        Self::decode(&read_limited(std::fs::File::open(path).map_err(|error| format!("it cannot be read: {error}"))?)?)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err("it is not UTF-8 text, or UTF-16 with a byte order mark; save it as one of those".into());
        }
        parse(&text)
    }
}

pub fn parse(text: &str) -> Result<Element, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    loop {
        let start = reader.buffer_position() as usize;
        let flawed = |why: &dyn std::fmt::Display| {
            let line = text.as_bytes()[..start.min(text.len())].iter().filter(|byte| **byte == b'\n').count() + 1;
            format!("it is not well-formed XML, at line {line}: {why}")
        };
        let event = reader.read_event().map_err(|error| match error {
            quick_xml::Error::Syntax(_) if !open.is_empty() => flawed(&format!("{error}; it may have been cut short")),
            _ => flawed(&error),
        })?;
        match (event, open.last_mut()) {
            (Event::Start(tag), _) => {
                if open.len() == MAX_DEPTH {
                    return Err(format!("its elements nest over the limit of {MAX_DEPTH} deep"));
                }
                open.push(element(&tag).map_err(|error| flawed(&error))?);
            }
            (Event::End(_), _) => {
                let mut closed = open.pop().ok_or_else(|| flawed(&"a tag closes that never opened"))?;
                if !closed.children.is_empty() && closed.text.trim().is_empty() {
                    closed.text = String::new();
                }
                match open.last_mut() {
                    Some(parent) => parent.children.push(closed),
                    None => return Ok(closed),
                }
            }
            (Event::Text(piece), Some(parent)) => parent.text += &piece.xml10_content(),
            (Event::CData(piece), Some(parent)) => parent.text += &piece.xml10_content(),
            (Event::GeneralRef(name), Some(parent)) => {
                match (name.resolve_char_ref().map_err(|error| flawed(&error))?, resolve_xml_entity(&name)) {
                    (Some(character), _) => parent.text.push(character),
                    (_, Some(piece)) => parent.text += piece,
                    _ => return Err(flawed(&"it has an entity that XML does not define")),
                }
            }
            (Event::Text(piece), None) if !piece.trim().is_empty() => return Err("it is not XML".into()),
            (Event::Eof, Some(inner)) => return Err(format!("it ends inside `{}`, so it was cut short", inner.tag)),
            (Event::Eof, None) => return Err("it is empty".into()),
            _ => {}
        }
    }
}

/// Line ends in attributes are kept, against XML's rule: SQL stands there, and its comments end with their lines.
fn element(tag: &BytesStart<'_>) -> Result<Element, quick_xml::Error> {
    let mut attributes = Vec::new();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute?;
        if attribute.key.as_namespace_binding().is_none() {
            attributes.push((attribute.key.local_name().into_inner().into(), unescape(&attribute.value)?.into_owned()));
        }
    }
    Ok(Element { tag: tag.local_name().into_inner().into(), attributes, ..Element::default() })
}

pub fn is_true(text: &str) -> bool {
    ["true", "-1", "1"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

/// Reads `_x000D_` as the character that it stands for.
pub fn unmasked(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once("_x") {
        let code = after.get(..5).and_then(|code| u32::from_str_radix(code.strip_suffix('_')?, 16).ok());
        plain += before;
        match code.and_then(char::from_u32) {
            Some(character) => {
                plain.push(character);
                text = &after[5..];
            }
            None => {
                plain += "_x";
                text = after;
            }
        }
    }
    plain + text
}

impl Element {
    pub fn new(tag: &str, attributes: &[(&str, &str)]) -> Self {
        let attributes = attributes.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        Self { tag: tag.into(), attributes, ..Self::default() }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn child(&self, tag: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.tag == tag)
    }

    /// The children with this tag, whether they stand alone or in a list named by its plural.
    pub fn all<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Self> + Clone {
        let is_list = move |child: &Self| match tag.strip_suffix('y') {
            Some(stem) => child.tag.strip_suffix("ies") == Some(stem),
            None => child.tag.strip_suffix('s') == Some(tag),
        };
        let members =
            move |child: &'a Self| if is_list(child) { &child.children[..] } else { std::slice::from_ref(child) };
        self.children.iter().flat_map(members).filter(move |member| member.tag == tag)
    }

    /// Itself and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|next| waiting.extend(next.children.iter().rev())))
    }

    /// The child that holds a property.
    pub fn holder(&self, name: &str) -> Option<&Self> {
        let is_named = |property: &&Self| property.attribute("Name").is_some_and(|own| own.eq_ignore_ascii_case(name));
        self.all("Property").chain(self.all("property")).find(is_named).or_else(|| self.child(name))
    }

    /// A property: an attribute, or else a child.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attribute(name).or_else(|| self.holder(name).map(|holder| holder.text.as_str()))
    }

    /// A property, or the empty text.
    pub fn str(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        is_true(self.str(name))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.trim().parse().ok()
    }

    /// The name that the designer shows.
    pub fn name(&self) -> &str {
        self.get("ObjectName").or_else(|| self.attribute("name")).unwrap_or_default()
    }

    /// What others refer to it by in a data flow.
    pub fn id(&self) -> &str {
        self.attribute("refId").or_else(|| self.attribute("id")).unwrap_or_default()
    }

    /// The element that has a task's, a connection's or an enumerator's own settings.
    pub fn data(&self) -> &Self {
        static NONE: Element =
            Element { tag: String::new(), attributes: Vec::new(), children: Vec::new(), text: String::new() };
        self.child("ObjectData").and_then(|data| data.children.first()).unwrap_or(&NONE)
    }

    /// The executables directly within a container. A constraint's are not among them.
    pub fn executables(&self) -> impl Iterator<Item = &Self> + Clone {
        self.all("Executable")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_is_found_in_each_layout() {
        let root = parse(
            "<a:E xmlns:a='x' a:One='1&#xA;\n2'><a:Property a:Name='Two'>a &amp; <![CDATA[<b>]]></a:Property>
             <properties><property name='Three'>3</property></properties><Four>4</Four></a:E>",
        )
        .unwrap();
        assert_eq!(
            ["One", "Two", "Three", "Four", "Five"].map(|name| root.str(name)),
            ["1\n\n2", "a & <b>", "3", "4", ""]
        );
    }

    #[test]
    fn masked_characters_are_read() {
        assert_eq!(unmasked("_x000D__x000A_a_xy_x00é__x"), "\r\na_xy_x00é__x");
    }
}
