//! Looks at the file that rows are to be added to.

use std::io::Read;

use penstock_sdk::prelude::*;

use super::properties::Settings;
use crate::options::{Compression, Layout};
use crate::read::MAX_RECORD_BYTES;
use crate::read::archive::Input;
use crate::read::header::{normal_name, read_top};
use crate::read::lines::{END_OF_FILE, is_blank};
use crate::read::split::{Block, Dialect};
use crate::read::stream::{TextStream, damaged};

/// What must be written before the first row.
pub struct Lacks {
    pub bom: bool,
    pub line_end: bool,
    pub header: bool,
}

impl Lacks {
    pub const NEW_FILE: Self = Self { bom: true, line_end: false, header: true };
}

/// Refuses a file that the rows would not fit. `header` is the line that a new file would start with.
pub fn inspect(host: &Host, settings: &Settings, header: Option<&[u8]>) -> Result<Lacks> {
    let Some(input) = Input::list(host, &settings.path, Some(settings.compression), None)?.pop() else {
        return Ok(Lacks::NEW_FILE);
    };
    let widths = settings.columns.iter().filter_map(|column| column.width);
    let record_chars = settings.line_ending.is_empty().then(|| widths.sum());
    let mut stream = TextStream::new(input.open(host)?.0, &settings.encoding, record_chars)?;
    if stream.encoding.name != settings.encoding.name {
        let (theirs, ours) = (&stream.encoding.name, &settings.encoding.name);
        return Err(Error::new("file.encoding", format!("the file is {theirs}, and the rows to append are {ours}"))
            .property(["encoding"])
            .help(format!("set `encoding: {}`", theirs.to_lowercase())));
    }
    let bom = stream.offset == 0 && stream.text().is_empty();
    let above_header = if settings.repeat_header { 0 } else { settings.preamble.matches('\n').count() };
    let has_text = !stream.text().is_empty();
    read_top(&mut stream, above_header, MAX_RECORD_BYTES)?;
    let theirs = first_record(stream.text(), stream.is_complete(), settings);
    let no_text = stream.is_complete() && is_blank(stream.text(), &settings.delimiter);
    let is_new = no_text && !(has_text && above_header > 0);
    if let Some(ours) =
        header.filter(|_| !no_text && !settings.repeat_header).map(|line| first_record(line, true, settings))
    {
        check_names(&theirs, &ours)?;
    }
    let ending = last_bytes(host, settings, &input)?;
    let ends_in = |byte: u8| Ok::<_, Error>(ending.ends_with(&settings.charset.encode(vec![byte])?));
    if ends_in(END_OF_FILE)? {
        return Err(Error::new(
            "file.unsupported",
            "the file ends in the byte 0x1A, after which some programs read nothing",
        )
        .help("remove that byte, or write a new file"));
    }
    let open_line = !stream.text().is_empty() && !ends_in(b'\n')? && !ends_in(b'\r')?;
    Ok(Lacks { bom, line_end: open_line, header: is_new || settings.repeat_header })
}

/// The fields of the first record that is not blank. In other layouts than delimited, the line is one field.
fn first_record(text: &[u8], complete: bool, settings: &Settings) -> Vec<String> {
    let dialect = Dialect { delimiter: settings.delimiter.clone(), quote: settings.quote, padded: false };
    let mut block = Block::default();
    block.split(text, 0..text.len(), complete, &dialect);
    let record = block.records.iter().find(|record| !is_blank(&text[record.range()], &settings.delimiter));
    let values = record.into_iter().flat_map(|record| block.values(text, *record, &dialect));
    let fields = values.map(|value| String::from_utf8_lossy(&value).into_owned());
    match settings.layout {
        Layout::Delimited => fields.collect(),
        _ => fields.flat_map(|line| cut(&line, settings)).collect(),
    }
}

/// A line's fixed-width fields, and any text past the last.
fn cut(mut line: &str, settings: &Settings) -> Vec<String> {
    let mut fields = Vec::new();
    for column in &settings.columns {
        let end = column.width.and_then(|width| line.char_indices().nth(width)).map_or(line.len(), |(end, _)| end);
        fields.push(line[..end].trim_end().to_owned());
        line = &line[end..];
    }
    fields.extend(Some(line.trim().to_owned()).filter(|rest| !rest.is_empty()));
    fields
}

fn check_names(theirs: &[String], ours: &[String]) -> Result<()> {
    let normal = |names: &[String], index: usize| names.get(index).map(|name| normal_name(name));
    let Some(index) = (0..theirs.len().max(ours.len())).find(|index| normal(theirs, *index) != normal(ours, *index))
    else {
        return Ok(());
    };
    let shown = |names: &[String]| {
        names.get(index).map_or("nothing".into(), |name| format!("`{:.80}`", name.replace(char::is_control, " ")))
    };
    let (place, theirs, ours) = (index + 1, shown(theirs), shown(ours));
    let message = format!("the file's header has {theirs} as column {place}, where the rows to append have {ours}");
    Err(Error::new("file.header", message).property(["if_exists"]).help(
        "list `columns` as the file has them, and check `delimiter` and `encoding`; \
         if its first line is no header, set `header: false`",
    ))
}

/// The last character's bytes, at least. A gzip file must be unpacked to its end for them.
fn last_bytes(host: &Host, settings: &Settings, input: &Input) -> Result<Vec<u8>> {
    const KEPT: usize = 2;
    if settings.compression == Compression::None {
        let file = host.open_file(&settings.path)?;
        return Ok(file.read_at(file.size().unwrap_or(0).saturating_sub(KEPT as u64), KEPT)?.into());
    }
    let (mut reader, mut chunk, mut last) = (input.open(host)?.0, vec![0; 1 << 20], Vec::new());
    while !host.stopping() {
        let length = reader.read(&mut chunk).map_err(damaged)?;
        if length == 0 {
            return Ok(last);
        }
        last.drain(..last.len().saturating_sub(KEPT));
        last.extend_from_slice(&chunk[length.saturating_sub(KEPT)..length]);
    }
    Err(Error::new("stopped", "the flow was stopped"))
}
