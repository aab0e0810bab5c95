//! Builds the tree from the parser's events, within limits.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};

use super::{Entry, Node, Scalar, Style, Value, Yaml};
use crate::diagnostic::{Diagnostic, Location, Problem, Source, problem};
use crate::services::file_error;

const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 100;
/// What the document may come to once every alias is written out.
const MAX_NODES: usize = 2_000_000;
const MAX_TEXT_BYTES: usize = 4 * MAX_FILE_BYTES;

pub(crate) fn read_file(path: &Path) -> Result<Yaml, Problem> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Diagnostic::from_plugin(*file_error("read", &name, &error)))?;
    read_bytes(path, &bytes)
}

/// As if the file at `path` held them.
pub(crate) fn read_bytes(path: &Path, bytes: &[u8]) -> Result<Yaml, Problem> {
    let name = path.display().to_string();
    if bytes.len() > MAX_FILE_BYTES {
        return Err(problem("yaml.limit", format!("{name} is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(problem("yaml.encoding", format!("{name} is not UTF-8 text")).help("save it as UTF-8"));
    }
    parse(&Arc::new(Source { name, text: text.into(), folder: path.parent().unwrap_or(path).into() }))
}

pub(crate) fn parse(source: &Arc<Source>) -> Result<Yaml, Problem> {
    let mut reader = Reader {
        parser: Parser::new_from_str(&source.text),
        source,
        characters: source.text.chars().collect(),
        anchors: HashMap::new(),
        total: Size::default(),
    };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamStart | Event::DocumentEnd, _) => {}
            (Event::DocumentStart(_), _) if root.is_none() => {
                let (event, span) = reader.next()?;
                root = Some(reader.node(event, span, 0)?.0);
            }
            (Event::StreamEnd, span) => {
                return root.ok_or_else(|| problem("yaml.empty", "the file is empty").at(&reader.locate(span.start)));
            }
            (_, span) => {
                return Err(problem("yaml.syntax", "a second YAML document starts here")
                    .at(&reader.locate(span.start))
                    .help("keep one package in a file"));
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

struct Anchored {
    node: Yaml,
    size: Size,
    height: usize,
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Arc<Source>,
    /// The parser's positions count characters.
    characters: Vec<char>,
    anchors: HashMap<usize, Anchored>,
    total: Size,
}

const QUOTE_IT: &str = "if this is an expression or SQL, put single quotes around all of it";

impl<'a> Reader<'a> {
    fn locate(&self, marker: Marker) -> Location {
        Location { source: self.source.clone(), line: marker.line().max(1), column: marker.col() + 1 }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        match self.parser.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(problem("yaml.syntax", error.info())
                .at(&self.locate(*error.marker()))
                .help(format!("check the indentation; {QUOTE_IT}"))),
            None => Err(problem("yaml.syntax", "the file ends too early")),
        }
    }

    fn count(&mut self, size: Size, depth: usize, at: &Location) -> Result<(), Problem> {
        self.total = Size { nodes: self.total.nodes + size.nodes, bytes: self.total.bytes + size.bytes };
        let message = if depth > MAX_DEPTH {
            format!("the YAML is nested more than {MAX_DEPTH} levels deep")
        } else if self.total.nodes > MAX_NODES || self.total.bytes > MAX_TEXT_BYTES {
            format!(
                "with its aliases written out, the YAML passes the limit of {MAX_NODES} values or {} MiB",
                MAX_TEXT_BYTES >> 20
            )
        } else {
            return Ok(());
        };
        Err(problem("yaml.limit", message).at(at))
    }

    /// Reads the node that starts with `event`, and says how many levels it has.
    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<(Yaml, usize), Problem> {
        let (at, before) = (self.locate(span.start), self.total);
        self.count(Size { nodes: 1, bytes: 0 }, depth, &at)?;
        let (anchor, value, height) = match event {
            Event::Scalar(_, _, _, Some(_)) | Event::SequenceStart(_, Some(_)) | Event::MappingStart(_, Some(_)) => {
                return Err(problem("yaml.tag", "YAML reads a leading `!` as a tag, and packages have none")
                    .at(&at)
                    .help(QUOTE_IT));
            }
            Event::Alias(anchor) => return self.alias(anchor, depth, &at),
            Event::Scalar(text, style, anchor, _) => {
                self.count(Size { nodes: 0, bytes: text.len() }, depth, &at)?;
                (anchor, Value::Scalar(self.scalar(&text, style, span)), 0)
            }
            Event::SequenceStart(anchor, _) => {
                let (items, height) = self.children(depth)?;
                (anchor, Value::List(items), height)
            }
            Event::MappingStart(anchor, _) => {
                let (items, height) = self.children(depth)?;
                (anchor, Value::Map(entries(&items, self.characters.get(span.start.index()) == Some(&'{'))?), height)
            }
            _ => return Err(problem("yaml.syntax", "a value is missing").at(&at)),
        };
        let node = Arc::new(Node { at, value });
        if anchor != 0 {
            let size = Size { nodes: self.total.nodes - before.nodes, bytes: self.total.bytes - before.bytes };
            self.anchors.insert(anchor, Anchored { node: node.clone(), size, height });
        }
        Ok((node, height))
    }

    fn alias(&mut self, anchor: usize, depth: usize, at: &Location) -> Result<(Yaml, usize), Problem> {
        let anchored = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| problem("yaml.syntax", "this alias is inside its own anchor").at(at))?;
        let (node, size, height) = (anchored.node.clone(), anchored.size, anchored.height);
        self.count(size, depth + height, at)?;
        Ok((node, height))
    }

    fn children(&mut self, depth: usize) -> Result<(Vec<Yaml>, usize), Problem> {
        let (mut children, mut height) = (Vec::new(), 0);
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok((children, height + 1)),
                (event, span) => {
                    let (child, child_height) = self.node(event, span, depth + 1)?;
                    children.push(child);
                    height = height.max(child_height);
                }
            }
        }
    }

    fn scalar(&self, text: &str, style: ScalarStyle, span: Span) -> Scalar {
        let mut after = self.characters.iter().skip(span.end.index()).skip_while(|c| matches!(c, ' ' | '\t'));
        let before_hash = after.next() == Some(&'#') && after.next().is_some_and(|c| !c.is_whitespace());
        let style = match style {
            ScalarStyle::Plain if before_hash && !text.is_empty() => Style::BeforeHash,
            ScalarStyle::Plain => Style::Plain,
            ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
            _ => Style::Other,
        };
        Scalar { text: text.into(), style }
    }
}

/// Pairs keys with values, and merges `<<` in where it stands, under the keys written out.
fn entries(items: &[Yaml], in_braces: bool) -> Result<Vec<Entry>, Problem> {
    let mut written = Vec::new();
    let mut keys = HashSet::new();
    for [key, value] in items.as_chunks().0 {
        let Some(Scalar { text, style }) = key.scalar() else {
            return Err(problem("yaml.syntax", "a key must be plain text").at(&key.at).help("quote it"));
        };
        if in_braces && value.is_blank() {
            let message =
                format!("`{text}` has no value: inside `{{…}}` a comma ends a value, and a key needs `: ` after it");
            return Err(problem("yaml.comma", message)
                .at(&key.at)
                .help("quote a value that holds a comma, as in \"decimal(15,2)\""));
        }
        let merges = text == "<<" && *style == Style::Plain;
        if !merges && !keys.insert(text.as_str()) {
            return Err(problem("yaml.duplicate", format!("`{text}` is written twice"))
                .at(&key.at)
                .help("remove or rename one"));
        }
        written.push((Entry { key: text.clone(), at: key.at.clone(), value: value.clone() }, value, merges));
    }
    let mut entries = Vec::new();
    for (entry, value, merges) in written {
        if !merges {
            entries.push(entry);
            continue;
        }
        for merged in value.items() {
            entries.extend(merged.entries()?.iter().filter(|entry| keys.insert(&entry.key)).cloned());
        }
    }
    Ok(entries)
}
