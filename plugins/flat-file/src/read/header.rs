//! Finds the header's line, the delimiter and each declared column's place.

use std::collections::HashMap;

use penstock_sdk::columns::nearest;
use penstock_sdk::{Error, Result};

use super::lines::{is_blank, lines};
use super::record_too_long;
use super::split::{Block, Dialect, Record};
use super::stream::TextStream;
use crate::encoding::starts_character;

/// The delimiters that need no `delimiter` property.
pub const DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];
/// Also tried when two names or more can confirm them.
const RARE_DELIMITERS: [&str; 5] = [":", "~", "^", "\x1f", "\x01"];
/// How far down a header is looked for.
pub const SEARCHED_LINES: usize = 100;

/// What the package says of a file's top.
#[derive(Clone)]
pub struct Expected {
    pub names: Vec<String>,
    /// Each column's width in characters; empty for a delimited file.
    pub widths: Vec<usize>,
    pub header: bool,
    pub skip_rows: Option<usize>,
    pub delimiter: Option<String>,
    pub quote: Option<u8>,
    pub max_record_bytes: usize,
}

/// What a file's top says.
pub struct Header {
    pub dialect: Dialect,
    /// Every name in the header; empty without one.
    pub names: Vec<String>,
    /// The field of each declared column.
    pub positions: Vec<usize>,
    /// Without a header: every line ends in a delimiter.
    pub trailing_delimiter: bool,
    /// The lines above the header, if text among them was passed over in search of it.
    pub title_lines: u64,
    /// The line after the header, from 1.
    pub data_line: u64,
}

/// Consumes `skip_rows` lines and Excel's `sep=;` line, and fills the window with enough to judge the
/// rest by. Returns how many lines were consumed and the delimiter that Excel's line names.
pub fn read_top(stream: &mut TextStream, skip_rows: usize, max_record_bytes: usize) -> Result<(usize, Option<String>)> {
    if let [0, _, 0, _, ..] | [_, 0, _, 0, ..] = stream.text() {
        return Err(Error::new("file.encoding", format!("the file is not {} text", stream.encoding.name))
            .help("for UTF-16 without a byte order mark, set `encoding: utf-16le` or `utf-16be`"));
    }
    let first = lines(stream.text(), 0, stream.is_complete()).next().map(|line| &stream.text()[line.text]);
    let hint = match first
        .map(|line| line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line))
    {
        Some([b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', mark]) if mark.is_ascii() => Some(char::from(*mark).into()),
        _ => None,
    };
    let skipped = skip_rows.max(hint.is_some().into());
    stream.skip_lines(skipped, max_record_bytes)?;
    while !stream.is_complete() {
        let (size, count) = (stream.text().len(), lines(stream.text(), 0, false).take(2 * SEARCHED_LINES).count());
        match count {
            0 if size > max_record_bytes => return Err(record_too_long(max_record_bytes).line(skipped as u64 + 1)),
            _ if count == 2 * SEARCHED_LINES || size > max_record_bytes.max(1 << 20) => break,
            3.. if size >= 1 << 20 => break,
            _ => stream.grow()?,
        }
    }
    Ok((skipped, hint))
}

/// Consumes everything above the first row. `None` if a header is expected and the file has no text.
pub fn find(stream: &mut TextStream, expected: &Expected) -> Result<Option<Header>> {
    let encoding = stream.encoding.name.clone();
    let top = Top::read(stream, expected)?;
    if !expected.header {
        return top.without_header().map(Some);
    }
    if top.complete && top.text.trim_ascii().is_empty() {
        return Ok(None);
    }
    let (header, length) = top.search(&encoding)?;
    stream.consume(length);
    Ok(Some(header))
}

/// For a file that may have any of the expected names: the names on the first line that has the most of them, and
/// that line's number.
pub fn likely_names(stream: &mut TextStream, expected: &Expected) -> Result<Option<(Vec<String>, u64)>> {
    let best = match Top::read(stream, expected)?.first_line(expected.names.len()) {
        Ok((header, _)) => Some(header),
        Err(best) => best.filter(|best| best.found > 0),
    };
    Ok(best.map(|header| (header.names, header.line)))
}

/// The form in which names are compared: lower case, with single spaces between words.
pub fn normal_name(name: &str) -> String {
    name.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Where each fixed-width field of `line` ends. A field past the line's end is empty.
pub fn fixed_ends<'a>(line: &'a [u8], widths: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
    let (ascii, mut end) = (line.is_ascii(), 0usize);
    widths.iter().map(move |width| {
        let mut starts = (end..line.len()).filter(|at| starts_character(line[*at]));
        end = if ascii { end.saturating_add(*width).min(line.len()) } else { starts.nth(*width).unwrap_or(line.len()) };
        end
    })
}

/// Whether a space follows the delimiter before every bare value in these records, as in files that were typed.
pub fn is_padded(block: &Block, text: &[u8], dialect: &Dialect) -> bool {
    let later_fields = |record: &Record| block.raw_fields(text, *record, dialect.delimiter.len()).skip(1);
    let leads = block.records.iter().flat_map(later_fields).filter_map(|field| field.first().copied());
    let mut bare = leads.filter(|lead| Some(*lead) != dialect.quote).peekable();
    bare.peek().is_some() && bare.all(|lead| lead == b' ')
}

struct Top<'a> {
    text: &'a [u8],
    complete: bool,
    expected: &'a Expected,
    delimiter: Option<String>,
    /// The line that `text` starts on.
    line: u64,
}

/// A line read as the header.
struct Candidate {
    dialect: Dialect,
    names: Vec<String>,
    /// How many declared names it holds.
    found: usize,
    start: usize,
    next: usize,
    line: u64,
    next_line: u64,
}

impl<'a> Top<'a> {
    fn read(stream: &'a mut TextStream, expected: &'a Expected) -> Result<Self> {
        let (skipped, hint) = read_top(stream, expected.skip_rows.unwrap_or(0), expected.max_record_bytes)?;
        let hint = hint.filter(|hint| hint.bytes().next() != expected.quote);
        let delimiter =
            if expected.widths.is_empty() { expected.delimiter.clone().or(hint) } else { Some(String::new()) };
        Ok(Self { text: stream.text(), complete: stream.is_complete(), expected, delimiter, line: skipped as u64 + 1 })
    }

    fn declared(&self) -> Vec<String> {
        self.expected.names.iter().map(|name| normal_name(name)).collect()
    }

    fn dialects(&self) -> Vec<Dialect> {
        let quote = self.expected.quote;
        let rare = RARE_DELIMITERS.iter().filter(|_| self.expected.header && self.expected.names.len() > 1);
        match &self.delimiter {
            Some(delimiter) => vec![Dialect { delimiter: delimiter.clone(), quote, padded: false }],
            None => (DELIMITERS.iter().chain(rare))
                .filter(|delimiter| delimiter.bytes().next() != quote)
                .map(|delimiter| Dialect { delimiter: (*delimiter).into(), quote, padded: true })
                .collect(),
        }
    }

    /// The first records from `start` on.
    fn sample(&self, start: usize, dialect: &Dialect) -> Block {
        let mut block = Block::default();
        block.split(self.text, start..usize::MAX, self.complete, dialect);
        block
    }

    /// The header, and the length of the text up to the first row.
    fn search(&self, encoding: &str) -> Result<(Header, usize)> {
        let declared = self.declared();
        // Fixed-width columns go by position, so their names only have to show that the line is no row.
        let needed = if self.expected.widths.is_empty() { declared.len() } else { declared.len().div_ceil(2) };
        match self.first_line(needed) {
            Ok((header, titled)) => self.accept(header, &declared, titled),
            Err(Some(best)) => Err(self.missing(&best, &declared, encoding)),
            Err(None) => {
                Err(Error::new("file.header", "the file has no header, or a quote in it never closes").line(self.line))
            }
        }
    }

    /// The first line with so many of the declared names, and whether text stands above it; or else the nearest miss.
    fn first_line(&self, needed: usize) -> Result<(Candidate, bool), Option<Candidate>> {
        let (expected, dialects, declared) = (self.expected, self.dialects(), self.declared());
        let blank = self.delimiter.clone().unwrap_or_else(|| DELIMITERS.concat());
        let searched = (self.line..)
            .zip(lines(self.text, 0, self.complete))
            .filter(|(_, line)| !is_blank(&self.text[line.text.clone()], &blank))
            .take(if expected.skip_rows.is_some() { 1 } else { SEARCHED_LINES });
        let (mut best, mut block) = (None::<Candidate>, Block::default());
        for (passed, (number, line)) in searched.enumerate() {
            let start = line.text.start;
            let mut read = |dialect| self.candidate(&mut block, start, number, dialect, &declared);
            let readings = dialects.iter().rev().filter_map(&mut read);
            match readings.max_by_key(|reading| (reading.found, reading.names.len())) {
                Some(reading) if reading.found >= needed => return Ok((reading, passed > 0)),
                Some(reading) if best.as_ref().is_none_or(|best| reading.found > best.found) => best = Some(reading),
                None if best.is_none() && expected.skip_rows.is_some() => break,
                _ => {}
            }
        }
        Err(best)
    }

    fn candidate(
        &self,
        block: &mut Block,
        start: usize,
        line: u64,
        dialect: &Dialect,
        declared: &[String],
    ) -> Option<Candidate> {
        block.split(self.text, start..start + 1, self.complete, dialect);
        let record = *block.records.first()?;
        let name = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        let widths = &self.expected.widths;
        let (names, found): (Vec<_>, _) = if widths.is_empty() {
            let names: Vec<_> = block.values(self.text, record, dialect).map(|value| name(&value)).collect();
            let places = places(&names);
            let found = declared.iter().filter(|name| places.contains_key(*name)).count();
            (names, found)
        } else {
            let (text, mut from) = (&self.text[record.range()], 0);
            let names: Vec<_> =
                fixed_ends(text, widths).map(|end| name(&text[std::mem::replace(&mut from, end)..end])).collect();
            let cut = declared.iter().zip(widths).map(|(name, width)| name.chars().take(*width).collect::<String>());
            let found = cut.zip(&names).filter(|(cut, name)| cut.trim_end() == normal_name(name)).count();
            (names, found)
        };
        let next_line = line + u64::from(block.lines);
        Some(Candidate { dialect: dialect.clone(), names, found, start, next: block.next, line, next_line })
    }

    fn accept(&self, header: Candidate, declared: &[String], titled: bool) -> Result<(Header, usize)> {
        let Candidate { mut dialect, names, .. } = header;
        if header.next - header.start > self.expected.max_record_bytes + 2 {
            return Err(record_too_long(self.expected.max_record_bytes).line(header.line));
        }
        let positions = match self.expected.widths.is_empty() {
            true => self.positions(&names, declared).map_err(|error| error.line(header.line))?,
            false => (0..declared.len()).collect(),
        };
        if self.delimiter.is_none() {
            if names.len() == 1 {
                dialect.delimiter.clear();
            }
            dialect.padded = is_padded(&self.sample(header.start, &dialect), self.text, &dialect);
        }
        let (title_lines, data_line) = (if titled { header.line - 1 } else { 0 }, header.next_line);
        Ok((Header { dialect, names, positions, trailing_delimiter: false, title_lines, data_line }, header.next))
    }

    fn positions(&self, names: &[String], declared: &[String]) -> Result<Vec<usize>> {
        let (in_header, in_package) = (places(names), places(&self.expected.names));
        let position = |(name, normal): (&String, &String)| {
            let mut places = in_header[normal].clone();
            // Names that differ only in case can be told apart, if the package declares them all.
            if in_package[normal].len() == places.len() && places.len() > 1 {
                places.retain(|place| names[*place] == name.trim());
            }
            match (&places[..], &in_header[normal]) {
                ([place], _) => Ok(*place),
                (_, all) => {
                    let fields =
                        all.iter().take(10).map(|place| (place + 1).to_string()).collect::<Vec<_>>().join(" and ");
                    Err(Error::new("file.header", format!("the header names `{name}` more than once, in fields {fields}"))
                        .column(name)
                        .property(["columns", name])
                        .help("to read by position, set `header: false`, skip the line with `skip_rows` and declare every column"))
                }
            }
        };
        self.expected.names.iter().zip(declared).map(position).collect()
    }

    fn missing(&self, best: &Candidate, declared: &[String], encoding: &str) -> Error {
        const NO_HEADER: &str = "set `header: false` if the file has no header";
        if !self.expected.widths.is_empty() {
            let help = format!("check each `width`; {NO_HEADER}, and `skip_rows: 1` too if it has other names");
            return Error::new("file.header", "no header has the declared names in their places")
                .line(best.line)
                .help(help);
        }
        let (in_header, in_package) = (places(&best.names), places(&self.expected.names));
        let missing = self.expected.names.iter().zip(declared).filter(|(_, normal)| !in_header.contains_key(*normal));
        let missing: Vec<_> = missing.map(|(name, _)| name.as_str()).collect();
        let unclaimed = best.names.iter().filter(|name| !in_package.contains_key(&normal_name(name)));
        let all = || listed(best.names.iter().map(String::as_str));
        let help = match nearest(missing[0], unclaimed.map(String::as_str)) {
            _ if std::str::from_utf8(&self.text[best.start..best.next]).is_err() => {
                format!("the line is not {encoding} text; set `encoding`, or `compression` if the file is packed")
            }
            Some(near) => format!("did you mean `{near}`?"),
            None if best.found > 0 => format!("it has {}", all()),
            None => format!("the line reads as {}; check `delimiter` and `skip_rows`, or {NO_HEADER}", all()),
        };
        Error::new("file.header", format!("the header has no column {}", listed(missing.iter().copied())))
            .column(missing[0])
            .property(["columns", missing[0]])
            .line(best.line)
            .help(help)
    }

    /// The delimiter is the one that gives the most rows as many fields as there are columns.
    fn without_header(&self) -> Result<Header> {
        let columns = self.expected.names.len();
        let header = |dialect, trailing_delimiter| {
            let positions = (0..columns).collect();
            Header { dialect, names: Vec::new(), positions, trailing_delimiter, title_lines: 0, data_line: self.line }
        };
        if columns == 1 && self.delimiter.is_none() {
            return Ok(header(Dialect { quote: self.expected.quote, ..Dialect::default() }, false));
        }
        let read = |mut dialect: Dialect| {
            let mut block = self.sample(0, &dialect);
            block.records.retain(|record| !is_blank(&self.text[record.range()], &dialect.delimiter));
            let rows = block.records.len();
            let count = |test: &dyn Fn(&Record) -> bool| block.records.iter().filter(|record| test(record)).count();
            let fitting = count(&|record| record.fields as usize == columns);
            let trailing = count(&|record| {
                record.fields as usize == columns + 1
                    && self.text[record.range()].trim_ascii_end().ends_with(dialect.delimiter.as_bytes())
            });
            let trailing_delimiter = trailing > fitting.max(1);
            let score = (if trailing_delimiter { trailing } else { fitting }, count(&|record| record.fields > 1));
            dialect.padded &= rows > 1 && is_padded(&block, self.text, &dialect);
            (score, dialect, trailing_delimiter)
        };
        let mut readings: Vec<_> = self.dialects().into_iter().map(read).collect();
        readings.sort_by_key(|(score, ..)| std::cmp::Reverse(*score));
        if let [(first, one, _), (second, other, _), ..] = &readings[..]
            && first.0 > 0
            && first == second
        {
            let message =
                format!("both {:?} and {:?} part the lines into {columns} fields", one.delimiter, other.delimiter);
            return Err(Error::new("file.delimiter", message).line(self.line).help("set `delimiter`"));
        }
        let (_, dialect, trailing_delimiter) = readings.swap_remove(0);
        Ok(header(dialect, trailing_delimiter))
    }
}

/// Where each normal name stands.
fn places(names: &[String]) -> HashMap<String, Vec<usize>> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for (place, name) in names.iter().enumerate() {
        places.entry(normal_name(name)).or_default().push(place);
    }
    places
}

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const MOST_SHOWN: usize = 20;
    let more = if names.len() > MOST_SHOWN { format!(" and {} more", names.len() - MOST_SHOWN) } else { String::new() };
    let shown = names.take(MOST_SHOWN).map(|name| format!("`{:.80}`", name.replace(char::is_control, " ")));
    shown.collect::<Vec<_>>().join(", ") + &more
}
