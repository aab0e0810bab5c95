//! Builds a tree from the parser's events. Nothing here opens a file or a URL.

use std::collections::HashMap;
use std::rc::Rc;

use penstock_sdk::{Error, Result};
use uppsala::{PullEvent, PullParser, QName, XmlError};
use xmloxide::validation::dtd::{self, AttributeDefault, AttributeType, Dtd, EntityKind};

use super::{Builder, Name, Node, XML_NAMESPACE, is_space, past_limit, resolve, words};

pub const MAX_DOCUMENT_BYTES: usize = 256 << 20;
const MAX_DEPTH: u32 = 128;
const MAX_ENTITIES: usize = 256;
const MAX_ENTITY_BYTES: usize = 1 << 20;
const MAX_ATTRIBUTES: usize = 1000;

/// Whether to leave out the blank text in elements of a name.
pub type Strips<'a> = &'a dyn Fn(&Name) -> bool;

pub fn parse(text: &str, origin: &str, strips: Strips) -> Result<Node> {
    let mut reader = Reader {
        text,
        counted: 0,
        builder: Builder::new(origin),
        names: HashMap::new(),
        dtd: None,
        pending: String::new(),
        open: Vec::new(),
    };
    for event in events(text) {
        let event = event.map_err(|error| parser_error(&error, text).file(origin))?;
        reader.take(event, strips).map_err(|error| error.file(origin).line(reader.builder.line.into()))?;
    }
    Ok(reader.builder.finish())
}

/// The line on which the text stops being well-formed.
pub fn first_fault_line(text: &str) -> Option<u64> {
    events(text).find_map(Result::err).map(|error| describe(&error, text).1)
}

fn events(text: &str) -> PullParser<'_> {
    PullParser::new(text).with_max_depth(MAX_DEPTH).with_max_entity_expansion(MAX_ENTITY_BYTES)
}

fn describe(error: &XmlError, text: &str) -> (String, u64) {
    let (message, line) = match error {
        XmlError::WellFormedness(error) => (error.message.clone(), error.line),
        XmlError::Namespace(error) => (error.message.clone(), error.line),
        XmlError::Parse(error) => (error.message.clone(), error.line),
        XmlError::UnexpectedEof => ("it ends too soon".into(), text.lines().count()),
        other => (other.to_string(), 1),
    };
    (message, line.max(1) as u64)
}

fn parser_error(error: &XmlError, text: &str) -> Error {
    let (message, line) = describe(error, text);
    let lower = message.to_lowercase();
    let error = if lower.contains("exceed") && (lower.contains("depth") || lower.contains("expansion")) {
        past_limit(format!("the document is past a limit: {message}"))
    } else {
        Error::new("xml.malformed", format!("the XML is not well-formed: {message}"))
    };
    let error = error.line(line);
    if lower.starts_with("unknown entity") {
        return error.help("only entities whose text is in the document's own DOCTYPE are read, never external ones");
    }
    error
}

pub fn parse_dtd(text: &str) -> Result<Dtd> {
    // The library follows chains of entities by recursion.
    if text.matches("<!ENTITY").count() > MAX_ENTITIES {
        return Err(past_limit(format!("the DTD declares more than {MAX_ENTITIES} entities")));
    }
    dtd::parse_dtd(text).map_err(|error| Error::new("xml.malformed", format!("the DTD cannot be read: {error}")))
}

impl super::Tree {
    /// The declarations between the DOCTYPE's brackets.
    pub fn internal_dtd(&self) -> Option<&str> {
        let inside = self.doctype.as_ref()?.strip_suffix('>')?.trim_end().strip_suffix(']')?;
        let mut quote = None;
        let start = inside.find(|character| {
            match quote {
                Some(open) if open == character => quote = None,
                None if matches!(character, '"' | '\'') => quote = Some(character),
                _ => {}
            }
            quote.is_none() && character == '['
        })?;
        Some(&inside[start + 1..])
    }
}

struct Reader<'a> {
    text: &'a str,
    /// The offset up to which lines have been counted.
    counted: usize,
    builder: Builder,
    names: HashMap<String, Rc<Name>>,
    dtd: Option<Rc<Dtd>>,
    /// Text and CDATA, which make one node.
    pending: String,
    /// For each open element: whether it has `xml:space="preserve"` in force, and whether it loses blank text.
    open: Vec<(bool, bool)>,
}

impl Reader<'_> {
    fn take(&mut self, event: PullEvent, strips: Strips) -> Result<()> {
        match event {
            PullEvent::Text { content, .. } | PullEvent::CData { content, .. } => self.pending.push_str(&content),
            PullEvent::StartElement { name, attributes, namespace_declarations, byte_start, .. } => {
                self.advance(byte_start)?;
                if attributes.len() + namespace_declarations.len() > MAX_ATTRIBUTES {
                    return Err(past_limit(format!("an element has more than {MAX_ATTRIBUTES} attributes")));
                }
                let name = self.name(&name);
                self.builder.start(&name, namespace_declarations.iter().map(|(prefix, uri)| (&**prefix, &**uri)))?;
                let mut preserves = self.open.last().is_some_and(|open| open.0);
                let dtd = self.dtd.clone();
                let declared =
                    dtd.as_ref().and_then(|dtd| dtd.attributes.get(&*name.written())).map_or(&[][..], |all| all);
                for attribute in &attributes {
                    let name = self.name(&attribute.name);
                    if name.is(XML_NAMESPACE, "space") {
                        preserves = attribute.value == "preserve";
                    }
                    match declared.iter().find(|it| it.attribute_name == name.written()).map(|it| &it.attribute_type) {
                        None | Some(AttributeType::CData) => {
                            let is_id = name.is(XML_NAMESPACE, "id");
                            self.builder.parsed_attribute(name, &attribute.value, is_id)?;
                        }
                        Some(kind) => {
                            let value = words(&attribute.value).collect::<Vec<_>>().join(" ");
                            self.builder.parsed_attribute(name, &value, matches!(kind, AttributeType::Id))?;
                        }
                    }
                }
                for declaration in declared {
                    let (AttributeDefault::Default(value) | AttributeDefault::Fixed(value)) = &declaration.default
                    else {
                        continue;
                    };
                    let wanted = &declaration.attribute_name;
                    let declares = |prefix: &str| namespace_declarations.iter().any(|(known, _)| known == prefix);
                    let is_given = match wanted.strip_prefix("xmlns") {
                        Some(prefix) => declares(prefix.trim_start_matches(':')),
                        None => attributes.iter().any(|given| given.name.prefixed_name() == *wanted),
                    };
                    if !is_given {
                        self.add_default(wanted, value)?;
                    }
                }
                self.open.push((preserves, !preserves && strips(&name)));
            }
            PullEvent::EndElement { byte_start, .. } => {
                self.advance(byte_start)?;
                self.builder.end();
                self.open.pop();
            }
            PullEvent::Comment { content, byte_start, .. } => {
                self.advance(byte_start)?;
                self.builder.comment(&content)?;
            }
            PullEvent::ProcessingInstruction { pi, byte_start, .. } => {
                self.advance(byte_start)?;
                self.builder.instruction(&pi.target, pi.data.as_deref().unwrap_or(""))?;
            }
            PullEvent::Doctype(doctype) => {
                self.builder.tree.doctype = Some(doctype.into());
                if let Some(declarations) = self.builder.tree.internal_dtd() {
                    let dtd = parse_dtd(declarations)?;
                    self.refuse_markup_entities(&dtd)?;
                    self.dtd = Some(dtd.into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The parser would turn the elements in an entity into text.
    fn refuse_markup_entities(&self, dtd: &Dtd) -> Result<()> {
        for (name, entity) in &dtd.entities {
            if let EntityKind::Internal(value) = &entity.kind
                && ["<", "&#60;", "&#x3c;", "&#x3C;"].iter().any(|markup| value.contains(markup))
                && self.text.contains(&format!("&{name};"))
            {
                return Err(unsupported(format!("the entity `{name}` holds markup")));
            }
        }
        Ok(())
    }

    fn add_default(&mut self, name: &str, value: &str) -> Result<()> {
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        let scope = self.builder.scope();
        if name.starts_with("xmlns") {
            let is_in_force = resolve(scope, if prefix.is_empty() { "" } else { local }) == Some(value);
            return if is_in_force { Ok(()) } else { Err(unsupported(format!("the DTD supplies `{name}`"))) };
        }
        match if prefix.is_empty() { Some(String::new()) } else { resolve(scope, prefix).map(str::to_owned) } {
            Some(uri) if !value.contains('&') => {
                self.builder.parsed_attribute(Name::new(prefix, local, &uri), value, false)
            }
            _ => Err(unsupported(format!("the default of `{name}` has a reference or an undeclared prefix"))),
        }
    }

    /// Ends the pending text, and counts the lines up to the next piece of markup.
    fn advance(&mut self, offset: usize) -> Result<()> {
        if self.open.last().is_some_and(|&(_, strips)| !strips || !self.pending.chars().all(is_space)) {
            self.builder.text(&self.pending, false)?;
        }
        self.pending.clear();
        if let Some(passed) = self.text.as_bytes().get(self.counted..offset) {
            self.builder.line += passed.iter().filter(|&&byte| byte == b'\n').count() as u32;
            self.counted = offset;
        }
        Ok(())
    }

    fn name(&mut self, name: &QName) -> Rc<Name> {
        let (prefix, uri) = (name.prefix.as_deref().unwrap_or(""), name.namespace_uri.as_deref().unwrap_or(""));
        match self.names.get(&*name.local_name) {
            Some(known) if known.prefix == prefix && known.uri == uri => known.clone(),
            _ => {
                let new = Name::new(prefix, &name.local_name, uri);
                self.builder.count_name(&new);
                self.names.insert(new.local.clone(), new.clone());
                new
            }
        }
    }
}

fn unsupported(what: String) -> Error {
    Error::new("xml.unsupported", format!("{what}, which is not supported")).help("write it out in the document")
}
