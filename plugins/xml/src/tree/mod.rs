//! The XPath data model: read-only trees whose nodes lie in document order.

mod builder;
mod parse;
mod write;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::iter;
use std::rc::Rc;

pub use builder::Builder;
pub use parse::{MAX_DOCUMENT_BYTES, first_fault_line, parse, parse_dtd};
use penstock_sdk::Error;
pub use write::{Charset, Format, Method, check_result, write};

pub const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
/// The most that a tree, or all that a stylesheet holds at one time, may take.
pub const MAX_MEMORY: usize = 1 << 30;

pub fn past_limit(message: impl Into<String>) -> Error {
    Error::new("xml.limit", message)
}

pub fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

fn starts_name(character: char) -> bool {
    character.is_ascii_alphabetic() || character == '_' || (character >= 'À' && !matches!(character, '×' | '÷'))
}

pub fn is_name_character(character: char) -> bool {
    starts_name(character) || matches!(character, '0'..='9' | '-' | '.' | '·')
}

/// Whether this is a name without a colon.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(is_name_character)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Root,
    Element,
    Attribute,
    Namespace,
    Text,
    Comment,
    Instruction,
}

/// An absent prefix or namespace is empty.
#[derive(Debug, Default, PartialEq)]
pub struct Name {
    pub prefix: String,
    pub local: String,
    pub uri: String,
}

impl Name {
    pub fn new(prefix: &str, local: &str, uri: &str) -> Rc<Self> {
        Rc::new(Self { prefix: prefix.into(), local: local.into(), uri: uri.into() })
    }

    pub fn is(&self, uri: &str, local: &str) -> bool {
        self.local == local && self.uri == uri
    }

    pub fn written(&self) -> Cow<'_, str> {
        if self.prefix.is_empty() { (&self.local).into() } else { format!("{}:{}", self.prefix, self.local).into() }
    }
}

/// Every prefix in reach, with its namespace. The default namespace has the empty prefix.
pub type Scope = Rc<Vec<(Rc<str>, Rc<str>)>>;

pub fn resolve<'a>(scope: &'a Scope, prefix: &str) -> Option<&'a str> {
    scope.iter().find(|(known, _)| **known == *prefix).map(|(_, uri)| &**uri)
}

struct Entry {
    kind: Kind,
    /// Text that is written without escaping, or an attribute of the type ID.
    is_special: bool,
    name: Option<Rc<Name>>,
    parent: u32,
    /// The index after its last descendant. An element's attributes come right after it.
    end: u32,
    text: (u32, u32),
    scope: u32,
    line: u32,
}

pub struct Tree {
    serial: usize,
    entries: Vec<Entry>,
    text: String,
    scopes: Vec<Scope>,
    /// Where it was read from, or the property that held it.
    pub origin: String,
    pub doctype: Option<String>,
}

#[derive(Clone)]
pub struct Node {
    pub tree: Rc<Tree>,
    index: u32,
    /// For a namespace node, its place from 1 in the scope of the element at `index`.
    namespace: u32,
}

impl Node {
    fn entry(&self) -> &Entry {
        &self.tree.entries[self.index as usize]
    }

    fn at(&self, index: u32) -> Self {
        Self { tree: self.tree.clone(), index, namespace: 0 }
    }

    /// Its identity, which sorts in document order.
    pub fn id(&self) -> (usize, u32, u32) {
        (self.tree.serial, self.index, self.namespace)
    }

    pub fn root(&self) -> Self {
        self.at(0)
    }

    pub fn tree_size(&self) -> usize {
        self.tree.entries.len() * size_of::<Entry>() + self.tree.text.len()
    }

    pub fn kind(&self) -> Kind {
        if self.namespace > 0 { Kind::Namespace } else { self.entry().kind }
    }

    pub fn is_element(&self) -> bool {
        self.kind() == Kind::Element
    }

    pub fn is_special(&self) -> bool {
        self.entry().is_special
    }

    pub fn is_blank(&self) -> bool {
        self.kind() == Kind::Text && self.value().chars().all(is_space)
    }

    pub fn line(&self) -> u64 {
        self.entry().line.into()
    }

    /// Points an error at this node.
    pub fn locate(&self, error: Error) -> Error {
        error.file(&self.tree.origin).line(self.line())
    }

    pub fn name(&self) -> Option<&Rc<Name>> {
        self.entry().name.as_ref().filter(|_| self.namespace == 0)
    }

    pub fn local(&self) -> &str {
        match self.namespace {
            0 => self.name().map_or("", |name| &name.local),
            place => &self.scope()[place as usize - 1].0,
        }
    }

    pub fn uri(&self) -> &str {
        self.name().map_or("", |name| &name.uri)
    }

    pub fn written_name(&self) -> Cow<'_, str> {
        self.name().map_or(self.local().into(), |name| name.written())
    }

    pub fn scope(&self) -> &Scope {
        &self.tree.scopes[self.entry().scope as usize]
    }

    /// Its string value.
    pub fn value(&self) -> Cow<'_, str> {
        let text = |entry: &Entry| &self.tree.text[entry.text.0 as usize..entry.text.1 as usize];
        match self.kind() {
            Kind::Namespace => (*self.scope()[self.namespace as usize - 1].1).into(),
            Kind::Root | Kind::Element => {
                let within = &self.tree.entries[self.index as usize..self.entry().end as usize];
                let mut pieces = within.iter().filter(|entry| entry.kind == Kind::Text).map(text);
                let mut whole = Cow::from(pieces.next().unwrap_or(""));
                pieces.for_each(|piece| whole.to_mut().push_str(piece));
                whole
            }
            _ => text(self.entry()).into(),
        }
    }

    pub fn parent(&self) -> Option<Self> {
        if self.namespace > 0 {
            return Some(self.at(self.index));
        }
        (self.index > 0).then(|| self.at(self.entry().parent))
    }

    pub fn ancestors_and_self(&self) -> impl Iterator<Item = Self> + use<> {
        iter::successors(Some(self.clone()), Self::parent)
    }

    fn is_attribute_at(&self, index: u32) -> bool {
        self.tree.entries[index as usize].kind == Kind::Attribute
    }

    fn end(&self) -> u32 {
        if self.namespace > 0 { self.index + 1 } else { self.entry().end }
    }

    pub fn attributes(&self) -> impl Iterator<Item = Self> + '_ {
        (self.index + 1..self.end()).take_while(|&index| self.is_attribute_at(index)).map(|index| self.at(index))
    }

    /// The value of an attribute in no namespace.
    pub fn attribute(&self, local: &str) -> Option<String> {
        self.attribute_in("", local)
    }

    pub fn attribute_in(&self, uri: &str, local: &str) -> Option<String> {
        self.attributes().find(|found| found.local() == local && found.uri() == uri).map(|found| found.value().into())
    }

    pub fn namespaces(&self) -> impl Iterator<Item = Self> + '_ {
        let count = if self.is_element() { self.scope().len() as u32 } else { 0 };
        (1..=count).map(|namespace| Self { namespace, ..self.clone() })
    }

    pub fn descendants(&self) -> impl Iterator<Item = Self> + '_ {
        (self.index + 1..self.end()).filter(|&index| !self.is_attribute_at(index)).map(|index| self.at(index))
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<> {
        iter::successors(self.descendants().next(), Self::next_sibling)
    }

    pub fn elements(&self) -> impl Iterator<Item = Self> + use<> {
        self.children().filter(Self::is_element)
    }

    fn has_siblings(&self) -> bool {
        !matches!(self.kind(), Kind::Root | Kind::Attribute | Kind::Namespace)
    }

    pub fn next_sibling(&self) -> Option<Self> {
        let entry = self.entry();
        (self.has_siblings() && entry.end < self.tree.entries[entry.parent as usize].end).then(|| self.at(entry.end))
    }

    pub fn previous_sibling(&self) -> Option<Self> {
        let parent = self.entry().parent;
        if !self.has_siblings() || self.index - 1 == parent {
            return None;
        }
        let mut index = self.index - 1;
        while self.tree.entries[index as usize].parent != parent {
            index = self.tree.entries[index as usize].parent;
        }
        (!self.is_attribute_at(index)).then(|| self.at(index))
    }

    pub fn following(&self) -> impl Iterator<Item = Self> + '_ {
        let all = self.tree.entries.len() as u32;
        (self.end()..all).filter(|&index| !self.is_attribute_at(index)).map(|index| self.at(index))
    }

    /// Nearest first, with the ancestors.
    pub fn earlier(&self) -> impl Iterator<Item = Self> + '_ {
        (0..self.index).rev().filter(|&index| !self.is_attribute_at(index)).map(|index| self.at(index))
    }

    /// Whether `other`, of the same tree, is this node or within it.
    pub fn holds(&self, other: &Self) -> bool {
        (self.index..self.end()).contains(&other.index)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Node {}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id().cmp(&other.id())
    }
}
