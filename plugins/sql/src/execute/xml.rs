//! A result as an XML document.

use std::fmt::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::SqlColumn;

/// What SQL Server names the one column in which `FOR XML` sends its text, a piece in each row.
const FOR_XML: &str = "XML_F52E2B61-18A1-11d1-B105-00805F49916B";

pub struct Document {
    /// Each column's name and its element's. None if the result is XML already.
    elements: Option<Vec<(String, String)>>,
    text: String,
    cell: String,
}

impl Document {
    pub fn new(columns: &[SqlColumn]) -> Self {
        let is_xml = |only: &SqlColumn| only.name.eq_ignore_ascii_case(FOR_XML) || only.declared == "xml";
        let element = |(position, column): (usize, &SqlColumn)| {
            let name = super::result::name_of(position, column);
            let element = element_name(&name);
            (name, element)
        };
        let elements = match columns {
            [only] if is_xml(only) => None,
            _ => Some(columns.iter().enumerate().map(element).collect()),
        };
        Self { elements, text: "<ROOT>".into(), cell: String::new() }
    }

    pub fn size(&self) -> usize {
        self.text.len()
    }

    pub fn add(&mut self, rows: &Buffer) -> Result<()> {
        let Some(elements) = &self.elements else {
            let pieces = rows.columns().iter().flat_map(Column::iter).filter(|piece| *piece != Value::Null);
            pieces.for_each(|piece| self.text += without_declaration(&piece.to_string()));
            return Ok(());
        };
        for row in 0..rows.rows() {
            self.text += "<row>";
            for ((name, element), column) in elements.iter().zip(rows.columns()).filter(|(_, all)| !all.is_null(row)) {
                self.cell.clear();
                write!(self.cell, "{}", column.value(row))?;
                write!(self.text, "<{element}>")?;
                escape(&self.cell, &mut self.text)
                    .map_err(|error| error.column(name).value(self.cell.escape_debug()))?;
                write!(self.text, "</{element}>")?;
            }
            self.text += "</row>";
        }
        Ok(())
    }

    pub fn finish(self) -> String {
        self.text + "</ROOT>"
    }
}

fn without_declaration(xml: &str) -> &str {
    xml.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(xml, |(_, content)| content)
}

fn escape(text: &str, into: &mut String) -> Result<()> {
    for c in text.chars() {
        match c {
            '&' => *into += "&amp;",
            '<' => *into += "&lt;",
            '>' => *into += "&gt;",
            // A parser would read it as a line feed.
            '\r' => *into += "&#xD;",
            '\t' | '\n' | ' '..='\u{fffd}' | '\u{10000}'.. => into.push(c),
            _ => {
                let message = format!("XML cannot hold the character U+{:04X}", u32::from(c));
                return Err(Error::new("convert.invalid", message).help("replace it in the query"));
            }
        }
    }
    Ok(())
}

/// As SQL/XML maps names: `Order Date` is `Order_x0020_Date`.
fn element_name(name: &str) -> String {
    let mut element = String::new();
    for (at, c) in name.char_indices() {
        let is_allowed = match c {
            '_' => !name[at..].starts_with("_x"),
            '0'..='9' | '-' | '.' => at > 0,
            'a'..='z' | 'A'..='Z' => true,
            '\u{c0}'..='\u{2ff}' | '\u{370}'..='\u{1fff}' | '\u{3001}'..='\u{d7ff}' => c.is_alphabetic(),
            _ => false,
        };
        if is_allowed { element.push(c) } else { element += &format!("_x{:04X}_", u32::from(c)) }
    }
    element
}
