//! `xml-log`: one document that each run reopens and closes.

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, InputFile, LogEntry, Publish};

use crate::entry::{Utc, details, is_unprintable, push, push_escaped};
use crate::file::{LogFile, Properties, check_path};

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const LOG_START: &str = "<penstock-log>";
const LOG_END: &str = "</penstock-log>";
const ENTRY_START: &str = "<entry ";
const ENTRY_END: &str = "</entry>";

pub struct XmlLog {
    properties: Properties,
    file: LogFile,
}

impl LogProvider for XmlLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("xml-log", "Writes events to an XML file")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        check_path(&properties.path)?;
        Ok(Self { properties, file: LogFile::default() })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, if_exists } = &self.properties;
        if *if_exists == IfExists::Append && &**path != "-" {
            remove_ending(host, path)?;
        }
        self.file = LogFile::open(host, path, *if_exists, &format!("{DECLARATION}\n{LOG_START}\n"))?;
        Ok(())
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        let mut lines = String::new();
        entries.iter().for_each(|entry| push_entry(entry, &mut lines));
        self.file.write(lines)
    }

    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.file.write(format!("{LOG_END}\n"))
    }
}

/// Replaces an earlier log, in one step, with a copy that stops after its last whole entry.
fn remove_ending(host: &Host, path: &str) -> Result<()> {
    const PIECE: u64 = 1 << 20;
    let Some(size) = host.inspect_file(path)?.filter(|old| !old.is_folder && old.size > 0).map(|old| old.size) else {
        return Ok(());
    };
    let old = host.open_file(path)?;
    let kept = end_of_entries(&old, size)?.ok_or_else(|| {
        Error::new("log.foreign", format!("cannot add to {path}: it is not a log as xml-log writes them"))
            .help("move it away, or set `if_exists: replace`")
    })?;
    let mut copy = host.create_file(path, IfExists::Replace, Publish::OnSuccess)?;
    for offset in (0..kept).step_by(PIECE as usize) {
        copy.write_bytes(old.read_at(offset, PIECE.min(kept - offset) as usize)?)?;
    }
    copy.finish()
}

/// `None` unless the file is a log, and what follows its entries is its end tag or a part of an entry.
fn end_of_entries(file: &InputFile, size: u64) -> Result<Option<u64>> {
    if after_last(&file.read_at(0, 128)?, LOG_START).is_none() {
        return Ok(None);
    }
    let mut length = 4096;
    loop {
        let start = size.saturating_sub(length);
        let tail = file.read_at(start, (size - start) as usize)?;
        // Text never holds a `<`, so these can only be tags.
        if let Some(end) = after_last(&tail, ENTRY_END).or_else(|| after_last(&tail, LOG_START)) {
            // A crash of the machine can leave zeros in place of the last writes.
            let rest = tail[end..].split(|byte| *byte == 0).next().unwrap_or_default().trim_ascii();
            let is_ours = rest.starts_with(ENTRY_START.as_bytes())
                || [LOG_END, ENTRY_START].iter().any(|tag| tag.as_bytes().starts_with(rest));
            return Ok(is_ours.then_some(start + end as u64));
        }
        if start == 0 {
            return Ok(None);
        }
        length *= 4;
    }
}

fn after_last(bytes: &[u8], tag: &str) -> Option<usize> {
    bytes.windows(tag.len()).rposition(|window| window == tag.as_bytes()).map(|at| at + tag.len())
}

fn push_entry(entry: &LogEntry, out: &mut String) {
    push(format_args!("{ENTRY_START}time=\"{}\"", Utc(entry.time)), out);
    for (name, value) in [("event", &*entry.event), ("source", &*entry.source)].into_iter().chain(details(entry)) {
        push(format_args!(" {name}=\""), out);
        push_text(value, out);
        out.push('"');
    }
    push(format_args!(" span=\"{}\"", entry.span), out);
    entry.parent_span.inspect(|parent| push(format_args!(" parent_span=\"{parent}\""), out));
    out.push('>');
    if let Some(message) = &entry.message {
        out.push_str("<message>");
        push_text(message, out);
        out.push_str("</message>");
    }
    for (name, value) in &entry.data {
        out.push_str("<data name=\"");
        push_text(name, out);
        out.push_str("\">");
        push_text(value, out);
        out.push_str("</data>");
    }
    out.push_str(ENTRY_END);
    out.push('\n');
}

/// Suits both attributes and content, and stays on one line.
fn push_text(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '"' => out.push_str("&quot;"),
            // XML 1.0 cannot hold these even as references.
            '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}' => push_escaped(character, out),
            _ if is_unprintable(character) => push(format_args!("&#{};", u32::from(character)), out),
            _ => out.push(character),
        }
    }
}
