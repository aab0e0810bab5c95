//! Reading and writing the XML of messages.

use std::borrow::Cow;
use std::ops::Range;

use penstock_sdk::{Error, Result};
use uppsala::{Attribute, PullEvent, PullParser, XmlResult};

pub const XMLA: &str = "urn:schemas-microsoft-com:xml-analysis";
pub const ENGINE: &str = "http://schemas.microsoft.com/analysisservices/2003/engine";
pub const ROWSET: &str = "urn:schemas-microsoft-com:xml-analysis:rowset";
pub const XSD: &str = "http://www.w3.org/2001/XMLSchema";
pub const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Appends text so that it reads back the same from an element or an attribute.
pub fn escape(text: &str, out: &mut String) -> Result<()> {
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\t' => out.push_str("&#9;"),
            '\n' => out.push_str("&#10;"),
            '\r' => out.push_str("&#13;"),
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                let message = format!("XML cannot hold the character U+{:04X}", u32::from(character));
                return Err(Error::new("xmla.character", message)
                    .value(text.escape_debug())
                    .help("remove or replace it"));
            }
            _ => out.push(character),
        }
    }
    Ok(())
}

pub fn escaped(text: &str) -> Result<String> {
    let mut out = String::new();
    escape(text, &mut out).map(|()| out)
}

/// An element that holds text.
pub fn tag(name: &str, text: &str) -> Result<String> {
    Ok(format!("<{name}>{}</{name}>", escaped(text)?))
}

#[derive(Default)]
pub struct Element<'a> {
    /// Without its prefix.
    pub name: Cow<'a, str>,
    pub namespace: Cow<'a, str>,
    pub text: Cow<'a, str>,
    pub children: Vec<Element<'a>>,
    /// The prefixes that it declares, and their namespaces.
    pub declarations: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    /// Where it is in the text that it was read from.
    pub span: Range<usize>,
    attributes: Vec<Attribute<'a>>,
}

impl<'a> Element<'a> {
    /// SOAP allows no DOCTYPE, and so no entity is ever expanded.
    pub fn parse(text: &'a str) -> XmlResult<Self> {
        let mut open = vec![Self::default()];
        for event in PullParser::new(text).with_forbid_dtd(true) {
            match (event?, &mut open[..]) {
                (PullEvent::StartElement { name, attributes, namespace_declarations, byte_start, .. }, _) => {
                    open.push(Self {
                        name: name.local_name,
                        namespace: name.namespace_uri.unwrap_or_default(),
                        declarations: namespace_declarations,
                        span: byte_start..byte_start,
                        attributes,
                        ..Self::default()
                    })
                }
                (PullEvent::EndElement { byte_end, .. }, [.., parent, last]) => {
                    last.span.end = byte_end;
                    parent.children.push(std::mem::take(last));
                    open.pop();
                }
                (PullEvent::Text { content, .. } | PullEvent::CData { content, .. }, [.., last]) => {
                    last.text += content
                }
                _ => {}
            }
        }
        open.pop().and_then(|mut document| document.children.pop()).ok_or(uppsala::XmlError::UnexpectedEof)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name.local_name == name).map(|attribute| &*attribute.value)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn child_text(&self, name: &str) -> Option<&str> {
        self.child(name).map(|child| &*child.text)
    }

    /// The elements from this one down to the first that passes a test.
    pub fn path_to(&self, test: &dyn Fn(&Self) -> bool) -> Option<Vec<&Self>> {
        let mut path =
            if test(self) { Vec::new() } else { self.children.iter().find_map(|child| child.path_to(test))? };
        path.insert(0, self);
        Some(path)
    }

    pub fn find(&self, test: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        self.path_to(test)?.pop()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_reads_back_from_an_element_and_an_attribute(text in "[a<>&\"'\\]\r\n\t é😀;#]{0,30}") {
            let written = escaped(&text).unwrap();
            let xml = format!("<a b=\"{written}\"><c/>{written}</a>");
            let element = Element::parse(&xml).unwrap();
            prop_assert_eq!((element.attribute("b"), &*element.text), (Some(&*text), &*text));
            prop_assert_eq!(&xml[element.children[0].span.clone()], "<c/>");
        }
    }
}
