//! Turns a tree into XML, HTML or plain text.

use std::fmt::Write;

use encoding_rs::Encoding;
use penstock_sdk::{Error, Result};

use super::{Kind, MAX_MEMORY, Node, Scope, XML_NAMESPACE, past_limit, resolve};

const HTML_EMPTY: [&str; 13] =
    ["area", "base", "basefont", "br", "col", "frame", "hr", "img", "input", "isindex", "link", "meta", "param"];
const HTML_FLAGS: [&str; 13] = [
    "checked", "compact", "declare", "defer", "disabled", "ismap", "multiple", "nohref", "noresize", "noshade",
    "nowrap", "readonly", "selected",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Method {
    #[default]
    Xml,
    Html,
    Text,
}

#[derive(Clone, Copy, Default)]
pub enum Charset {
    #[default]
    Utf8,
    Utf16,
    /// One byte for each character up to this one: ASCII or Latin-1.
    UpTo(char),
    Other(&'static Encoding),
}

impl Charset {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "utf-8" | "utf8" => Self::Utf8,
            "utf-16" => Self::Utf16,
            "ascii" | "us-ascii" => Self::UpTo('\x7f'),
            "iso-8859-1" | "latin1" => Self::UpTo('\u{ff}'),
            label => Self::Other(Encoding::for_label(label.as_bytes()).filter(|it| it.output_encoding() == *it)?),
        })
    }

    fn has(self, character: char) -> bool {
        match self {
            Self::Utf8 | Self::Utf16 => true,
            Self::UpTo(last) => character <= last,
            Self::Other(encoding) => character.is_ascii() || !encoding.encode(character.encode_utf8(&mut [0; 4])).2,
        }
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        if let Some(lacking) = text.chars().find(|&character| !self.has(character)) {
            let message = format!("the result has `{lacking}` where its encoding has no way to write it");
            return Err(Error::new("xml.encoding", message).help("set encoding=\"UTF-8\" in xsl:output"));
        }
        Ok(match self {
            Self::Utf8 => text.into(),
            Self::Utf16 => "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
            Self::UpTo(_) => text.chars().map(|character| character as u8).collect(),
            Self::Other(encoding) => encoding.encode(text).0.into(),
        })
    }
}

#[derive(Default)]
pub struct Format {
    pub method: Method,
    pub charset: Charset,
    pub indent: bool,
    /// Written before the first element.
    pub doctype: Option<String>,
    /// For the `meta` element that goes into an HTML `head`.
    pub content_type: String,
    /// The namespaces and names of the elements whose text is written as CDATA.
    pub cdata: Vec<(String, String)>,
}

/// A node on its own, with the namespaces that it inherits declared.
pub fn write(node: &Node, format: &Format) -> Result<String> {
    if format.method == Method::Text || matches!(node.kind(), Kind::Attribute | Kind::Namespace) {
        return Ok(node.value().into());
    }
    let mut writer = Writer { format, out: String::new(), open: Vec::new(), doctype: format.doctype.as_deref() };
    let mut after_markup = false;
    for next in std::iter::once(node.clone()).chain(node.descendants()).filter(|next| next.kind() != Kind::Root) {
        while let Some(open) = writer.open.pop_if(|open| !open.element.holds(&next)) {
            writer.close(&open);
        }
        let is_markup = next.kind() != Kind::Text;
        match writer.open.last() {
            Some(parent) if parent.indents => writer.new_line(),
            Some(_) => {}
            None if std::mem::replace(&mut after_markup, is_markup) && is_markup && format.indent => writer.new_line(),
            None => {}
        }
        writer.node(next)?;
        check_result(writer.out.len())?;
    }
    while let Some(open) = writer.open.pop() {
        writer.close(&open);
    }
    Ok(writer.out)
}

pub fn check_result(bytes: usize) -> Result<()> {
    if bytes > MAX_MEMORY {
        return Err(past_limit(format!("the result is longer than {} GiB", MAX_MEMORY >> 30)));
    }
    Ok(())
}

struct Open {
    element: Node,
    indents: bool,
}

struct Writer<'a> {
    format: &'a Format,
    out: String,
    open: Vec<Open>,
    doctype: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Text,
    Attribute,
    HtmlAttribute,
}

impl Writer<'_> {
    fn push(&mut self, pieces: &[&str]) {
        self.out.extend(pieces.iter().copied());
    }

    fn new_line(&mut self) {
        const DEEPEST_INDENT: usize = 30;
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.open.len().min(DEEPEST_INDENT)));
    }

    fn is_html(&self, node: &Node) -> bool {
        self.format.method == Method::Html && node.uri().is_empty()
    }

    fn is_html_of(&self, node: &Node, names: &[&str]) -> bool {
        self.is_html(node) && names.iter().any(|name| name.eq_ignore_ascii_case(node.local()))
    }

    fn node(&mut self, node: Node) -> Result<()> {
        match node.kind() {
            Kind::Element => return self.start(node),
            Kind::Comment => self.push(&["<!--", &node.value(), "-->"]),
            Kind::Instruction => {
                let (text, end) = (node.value(), if self.is_html(&node) { ">" } else { "?>" });
                self.push(&["<?", node.local(), if text.is_empty() { "" } else { " " }, &text, end]);
            }
            _ => {
                let (parent, text) = (self.open.last().map(|open| &open.element), node.value());
                let is_cdata = |parent: &Node| {
                    self.format.cdata.iter().any(|(uri, local)| parent.local() == local && parent.uri() == uri)
                };
                if node.is_special() || parent.is_some_and(|parent| self.is_html_of(parent, &["script", "style"])) {
                    self.out.push_str(&text);
                } else if parent.is_some_and(is_cdata)
                    && text.chars().all(|it| self.format.charset.has(it) && it > '\x08')
                {
                    self.push(&["<![CDATA[", &text.replace("]]>", "]]]]><![CDATA[>"), "]]>"]);
                } else {
                    self.escape(&text, Place::Text)?;
                }
            }
        }
        Ok(())
    }

    fn start(&mut self, element: Node) -> Result<()> {
        if let Some(doctype) = self.doctype.take() {
            self.push(&[doctype, "\n"]);
        }
        self.push(&["<", &element.written_name()]);
        self.declare_namespaces(element.scope())?;
        let is_html = self.is_html(&element);
        for attribute in element.attributes() {
            self.push(&[" ", &attribute.written_name()]);
            let mut value = attribute.value();
            if is_html && self.is_html_of(&attribute, &HTML_FLAGS) && value.eq_ignore_ascii_case(attribute.local()) {
                continue;
            }
            if is_html && self.is_html_of(&attribute, &["href", "src", "action"]) {
                let escaped =
                    |byte: u8| if byte.is_ascii_graphic() { char::from(byte).into() } else { format!("%{byte:02X}") };
                value = value.trim_start().bytes().map(escaped).collect::<String>().into();
            }
            self.quote(&value, if is_html { Place::HtmlAttribute } else { Place::Attribute })?;
        }
        if !is_html && element.children().next().is_none() {
            self.out.push_str("/>");
            return Ok(());
        }
        self.out.push('>');
        let is_content_type =
            |child: Node| child.attribute("http-equiv").is_some_and(|it| it.eq_ignore_ascii_case("content-type"));
        if self.is_html_of(&element, &["head"]) && !element.elements().any(is_content_type) {
            self.out.push_str("<meta http-equiv=\"Content-Type\" content");
            self.quote(&self.format.content_type, Place::Attribute)?;
            self.out.push('>');
        }
        // Whitespace is added only where it cannot become part of any text.
        let indents = self.open.last().map_or(self.format.indent, |parent| parent.indents)
            && element.children().all(|child| child.kind() != Kind::Text)
            && element.attribute_in(XML_NAMESPACE, "space").is_none_or(|space| space != "preserve");
        self.open.push(Open { element, indents });
        Ok(())
    }

    fn declare_namespaces(&mut self, scope: &Scope) -> Result<()> {
        let outer = self.open.last().map(|open| open.element.scope().clone()).unwrap_or_default();
        if Scope::ptr_eq(&outer, scope) {
            return Ok(());
        }
        for (prefix, uri) in
            scope.iter().filter(|(prefix, uri)| &**prefix != "xml" && resolve(&outer, prefix) != Some(uri))
        {
            self.push(&[" xmlns", if prefix.is_empty() { "" } else { ":" }, prefix]);
            self.quote(uri, Place::Attribute)?;
        }
        if resolve(&outer, "").is_some() && resolve(scope, "").is_none() {
            self.out.push_str(" xmlns=\"\"");
        }
        Ok(())
    }

    fn close(&mut self, open: &Open) {
        if open.indents {
            self.new_line();
        }
        if !self.is_html_of(&open.element, &HTML_EMPTY) {
            self.push(&["</", &open.element.written_name(), ">"]);
        }
    }

    fn quote(&mut self, value: &str, place: Place) -> Result<()> {
        self.out.push_str("=\"");
        self.escape(value, place)?;
        self.out.push('"');
        Ok(())
    }

    fn escape(&mut self, text: &str, place: Place) -> Result<()> {
        for character in text.chars() {
            match character {
                '&' => self.out.push_str("&amp;"),
                '<' => self.out.push_str("&lt;"),
                '>' => self.out.push_str("&gt;"),
                '"' if place != Place::Text => self.out.push_str("&quot;"),
                '\n' | '\t' if place != Place::Attribute => self.out.push(character),
                '\n' | '\t' | '\r' => write!(self.out, "&#{};", u32::from(character))?,
                '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                    let message = format!("XML cannot hold the character U+{:04X}", u32::from(character));
                    return Err(Error::new("xml.encoding", message).value(text.escape_debug()));
                }
                _ if self.format.charset.has(character) => self.out.push(character),
                _ => write!(self.out, "&#{};", u32::from(character))?,
            }
        }
        Ok(())
    }
}
