//! A package's text, with the place of each value in it.

mod edit;
mod redact;
mod write;

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use serde_json::Value as Json;

pub use self::edit::{Edit, apply};
pub use self::redact::redact;

/// As the host's.
const MAX_DEPTH: usize = 100;

pub struct Document<'a> {
    text: &'a str,
    root: Node,
}

struct Node {
    bytes: Range<usize>,
    kind: Kind,
}

enum Kind {
    /// `None` for null.
    Scalar(Option<String>),
    Alias,
    Map(Collection),
    List(Collection),
}

struct Collection {
    /// It is written with brackets.
    is_flow: bool,
    entries: Vec<Entry>,
}

struct Entry {
    /// For an item, its position.
    key: String,
    /// For an item, empty at its start.
    key_bytes: Range<usize>,
    value: Node,
}

impl Node {
    fn collection(&self) -> Option<&Collection> {
        if let Kind::Map(own) | Kind::List(own) = &self.kind { Some(own) } else { None }
    }

    fn entries(&self) -> &[Entry] {
        self.collection().map_or(&[], |own| &own.entries)
    }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let body = text.trim_start_matches('\u{feff}');
        let offsets = body.char_indices().map(|(at, _)| at + text.len() - body.len()).chain([text.len()]);
        let mut reader = Reader { parser: Parser::new_from_str(body), text, offsets: offsets.collect() };
        let root = loop {
            match reader.next()? {
                (Event::StreamStart | Event::DocumentStart(_), _) => {}
                (event, span) => break reader.node(event, span, 0)?,
            }
        };
        while reader.next()?.0 != Event::StreamEnd {}
        Ok(Self { text, root })
    }

    /// Every scalar is text or null, and an alias is its own text.
    pub fn json(&self) -> Json {
        self.json_of(&self.root)
    }

    fn json_of(&self, node: &Node) -> Json {
        match &node.kind {
            Kind::Scalar(text) => text.as_deref().into(),
            Kind::Alias => self.text[node.bytes.clone()].into(),
            Kind::Map(map) => map.entries.iter().map(|own| (own.key.clone(), self.json_of(&own.value))).collect(),
            Kind::List(list) => list.entries.iter().map(|own| self.json_of(&own.value)).collect(),
        }
    }

    /// The keys that lead to a place. Both numbers count from 1.
    pub fn keys_at(&self, line: usize, column: usize) -> Vec<String> {
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let at = start + self.text[start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>();
        let within = |node: &'_ Node| node.entries().iter().rposition(|own| own.key_bytes.start <= at);
        let (mut keys, mut node) = (Vec::new(), &self.root);
        while let Some(entry) = within(node).map(|position| &node.entries()[position]) {
            keys.push(entry.key.clone());
            node = &entry.value;
        }
        keys
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
    /// The parser counts characters.
    offsets: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), String> {
        self.parser.next_event().ok_or("the file ends too early")?.map_err(|error| error.to_string())
    }

    fn bytes(&self, span: Span) -> Range<usize> {
        let [start, end] = [span.start, span.end].map(|mark| self.offsets[mark.index().min(self.offsets.len() - 1)]);
        start..start + self.text[start..end.max(start)].trim_end().len()
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, String> {
        let bytes = self.bytes(span);
        let (is_map, is_flow) = match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if ["", "null"].contains(&&*text) => {
                return Ok(Node { bytes: bytes.start..bytes.start + text.len(), kind: Kind::Scalar(None) });
            }
            Event::Scalar(text, style, ..) => {
                return Ok(Node { bytes: self.quoted(bytes, style), kind: Kind::Scalar(Some(text.into())) });
            }
            Event::Alias(_) => return Ok(Node { bytes, kind: Kind::Alias }),
            Event::MappingStart(..) if depth < MAX_DEPTH => (true, self.text[bytes.clone()].starts_with('{')),
            Event::SequenceStart(..) if depth < MAX_DEPTH => (false, self.text[bytes.clone()].starts_with('[')),
            _ => return Err("the file is empty, or nested too deep".into()),
        };
        let mut entries: Vec<Entry> = Vec::new();
        let end = loop {
            let first = match self.next()? {
                (Event::MappingEnd | Event::SequenceEnd, span) if is_flow => break self.bytes(span).start + 1,
                (Event::MappingEnd | Event::SequenceEnd, _) => {
                    break entries.last().map_or(bytes.end, |last| last.value.bytes.end);
                }
                (event, span) => self.node(event, span, depth + 1)?,
            };
            entries.push(if is_map {
                self.entry(first, depth)?
            } else {
                Entry { key: entries.len().to_string(), key_bytes: first.bytes.start..first.bytes.start, value: first }
            });
        };
        let collection = Collection { is_flow, entries };
        let kind = if is_map { Kind::Map(collection) } else { Kind::List(collection) };
        Ok(Node { bytes: bytes.start..end.min(self.text.len()), kind })
    }

    fn entry(&mut self, key: Node, depth: usize) -> Result<Entry, String> {
        let (event, span) = self.next()?;
        let mut value = self.node(event, span, depth + 1)?;
        if value.bytes.is_empty() {
            let rest = &self.text[key.bytes.end..];
            let end = self.text.len() - rest.trim_start_matches(' ').strip_prefix(':').unwrap_or(rest).len();
            value.bytes = end..end;
        }
        let name = if let Kind::Scalar(Some(name)) = key.kind { name } else { self.text[key.bytes.clone()].into() };
        Ok(Entry { key: name, key_bytes: key.bytes, value })
    }

    /// The parser's span of a quoted scalar goes on over a comment after it.
    fn quoted(&self, bytes: Range<usize>, style: ScalarStyle) -> Range<usize> {
        let (quote, escape) = match style {
            ScalarStyle::SingleQuoted => (b'\'', b'\''),
            ScalarStyle::DoubleQuoted => (b'"', b'\\'),
            _ => return bytes,
        };
        let (text, mut at) = (&self.text.as_bytes()[..bytes.end], bytes.start + 1);
        while let Some(&byte) = text.get(at) {
            match byte == escape && (escape != quote || text.get(at + 1) == Some(&quote)) {
                true => at += 2,
                false if byte == quote => return bytes.start..at + 1,
                false => at += 1,
            }
        }
        bytes
    }
}
