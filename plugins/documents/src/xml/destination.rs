//! `xml-destination`.

use penstock_sdk::IfExists;
use penstock_sdk::columns::text::{ColumnFormatter, TextFormat};
use penstock_sdk::prelude::*;

use crate::columns;
use crate::sink::{Sink, mark_time};

#[properties]
pub struct Properties {
    /// The file to write, or `-` for standard output. One that ends in `.gz` is packed.
    path: FilePath,
    /// The names of the root and of each row's element, with any between them. `rows/row` by default.
    records: Option<String>,
    /// The columns to write: a list, or a map from a new name to the column. All of them by default.
    columns: Option<ColumnList>,
    /// Those of them that are attributes. The others are elements.
    #[serde(default)]
    attributes: Vec<String>,
    /// The namespace of the elements.
    namespace: Option<String>,
    /// What to do when the file exists: `replace` or `fail`. `append` is refused.
    #[serde(default)]
    if_exists: IfExists,
    /// Keeps the rows written so far if the flow fails.
    #[serde(default)]
    keep_on_failure: bool,
}

pub struct XmlDestination {
    properties: Properties,
    outer: Vec<String>,
    record: String,
    /// The attributes come first.
    columns: Vec<(String, InputColumn)>,
    attributes: usize,
    sink: Option<Sink>,
}

impl Destination for XmlDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("xml-destination", "Writes an XML file with an element for each row")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        if properties.if_exists == IfExists::Append {
            return Err(Error::invalid("if_exists", "an XML document cannot be appended to"));
        }
        let records = properties.records.as_deref().unwrap_or("rows/row");
        let mut outer: Vec<String> = records.trim_start_matches('/').split('/').map(String::from).collect();
        if outer.len() < 2 || !outer.iter().all(|name| is_name(name)) {
            return Err(Error::invalid(
                "records",
                "`records` is the names of the root and of a row, as in `orders/order`",
            ));
        }
        let mut columns = columns::written(properties.columns.as_ref(), plan)?;
        if let Some((name, _)) = columns.iter().find(|(name, _)| !is_name(name)) {
            return Err(Error::invalid("columns", format!("`{name}` cannot be a name in XML"))
                .help("give it another in `columns`"));
        }
        if let Some(name) = properties.attributes.iter().find(|name| columns.iter().all(|(other, _)| other != *name)) {
            return Err(Error::invalid("attributes", format!("`{name}` is not one of the columns that are written")));
        }
        columns.sort_by_key(|(name, _)| !properties.attributes.contains(name));
        let attributes = columns.partition_point(|(name, _)| properties.attributes.contains(name));
        plan.encodes();
        Ok(Self { properties, record: outer.pop().unwrap_or_default(), outer, columns, attributes, sink: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, namespace, if_exists, keep_on_failure, .. } = &self.properties;
        let mut head = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}", self.outer[0]).into_bytes();
        if let Some(namespace) = namespace {
            head.extend_from_slice(b" xmlns=\"");
            escape(namespace, true, &mut head).map_err(|error| error.property(["namespace"]))?;
            head.push(b'"');
        }
        self.outer[1..].iter().for_each(|name| push(&mut head, ["><", name]));
        push(&mut head, [">\n"]);
        let tail = self.outer.iter().rev().map(|name| format!("</{name}>")).collect::<String>() + "\n";
        self.sink.insert(Sink::create(host, path, *if_exists, *keep_on_failure, tail)?).write(head.into())
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        let format = TextFormat::default();
        let values: Vec<_> = self.columns.iter().map(|(_, column)| rows.column(*column).clone()).collect();
        let formatters: Vec<_> = values.iter().map(|values| ColumnFormatter::new(values, &format)).collect();
        let mut xml = Vec::with_capacity(rows.buffer().size() * 3);
        for row in 0..rows.count() {
            let (row_start, mut is_kept) = (xml.len(), true);
            push(&mut xml, ["  <", &self.record]);
            for (index, (name, _)) in self.columns.iter().enumerate() {
                xml.extend((index == self.attributes).then_some(b'>'));
                let (start, is_attribute, values) = (xml.len(), index < self.attributes, &values[index]);
                push(&mut xml, if is_attribute { [" ", name, "=\""] } else { ["<", name, ">"] });
                let written = match values.value(row) {
                    Value::Null => Ok(false),
                    Value::Text(text) => escape(text, is_attribute, &mut xml).map(|()| true),
                    _ => {
                        let start = xml.len();
                        formatters[index].write(row, &mut xml);
                        mark_time(values.data_type(), &mut xml, start);
                        Ok(true)
                    }
                };
                match written {
                    Ok(true) => push(&mut xml, if is_attribute { ["\"", "", ""] } else { ["</", name, ">"] }),
                    _ => xml.truncate(start),
                }
                if let Err(error) = written.map_err(|error| error.column(name).value(values.value(row))) {
                    is_kept &= rows.ignores(&error);
                    rows.reject(row, error);
                }
            }
            push(
                &mut xml,
                if self.attributes == self.columns.len() { ["/>\n", "", ""] } else { ["</", &self.record, ">\n"] },
            );
            if !is_kept {
                xml.truncate(row_start);
            }
        }
        Ok(xml.into())
    }

    fn write_encoded(&mut self, xml: Bytes) -> Result<()> {
        self.sink.as_mut().expect("pre_execute has run").write(xml)
    }

    fn prepare(&mut self, _: &Host) -> Result<()> {
        self.sink.take().map_or(Ok(()), Sink::finish)
    }

    fn abort(&mut self, host: &Host) -> Result<()> {
        if self.properties.keep_on_failure { self.prepare(host) } else { Ok(()) }
    }
}

fn push<const N: usize>(xml: &mut Vec<u8>, pieces: [&str; N]) {
    pieces.iter().for_each(|piece| xml.extend_from_slice(piece.as_bytes()));
}

fn is_name(name: &str) -> bool {
    let starts = |letter: char| letter == '_' || letter.is_alphabetic() && !matches!(letter, '\u{80}'..'\u{c0}');
    name != "xmlns"
        && name.starts_with(starts)
        && name.chars().all(|letter| starts(letter) || letter.is_ascii_digit() || "-.".contains(letter))
}

/// Also escapes the white space that a reader would change.
fn escape(text: &str, is_attribute: bool, xml: &mut Vec<u8>) -> Result<()> {
    let mut copied = 0;
    for (at, character) in text.char_indices() {
        let reference = match character {
            '<' => "&lt;",
            '>' => "&gt;",
            '&' => "&amp;",
            '\r' => "&#13;",
            '"' if is_attribute => "&quot;",
            '\n' if is_attribute => "&#10;",
            '\t' if is_attribute => "&#9;",
            '\n' | '\t' => continue,
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                let error =
                    Error::new("xml.character", format!("XML cannot hold the character U+{:04X}", character as u32));
                return Err(error.help("replace it in a `derived-column`"));
            }
            _ => continue,
        };
        push(xml, [&text[copied..at], reference]);
        copied = at + 1;
    }
    push(xml, [&text[copied..]]);
    Ok(())
}
