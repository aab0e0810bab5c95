//! Cutting a stream into records. It follows only quotes and brackets, and workers parse what it cuts out.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use penstock_sdk::prelude::*;

use crate::input::{self, READ_BYTES, Stream};
use crate::{MOST_RECORD_BYTES, listed, too_long};

/// Ends a text file on DOS.
const END_MARK: u8 = 0x1A;

pub struct Scanner {
    input: BufReader<Stream>,
    line: u64,
    is_lines: bool,
    /// The keys that lead from each document to its records.
    keys: Vec<String>,
    /// Inside the array of records: whether one has been read.
    in_array: Option<bool>,
    documents: u64,
    pub blank_lines: usize,
}

impl Scanner {
    pub fn open(host: &Host, path: &str, is_lines: bool, keys: Vec<String>) -> Result<Self> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input::open(host, path)?);
        let input = BufReader::with_capacity(READ_BYTES, Box::new(text) as Stream);
        Ok(Self { input, line: 1, is_lines, keys, in_array: None, documents: 0, blank_lines: 0 })
    }

    /// Appends the next record, and gives the line that it starts on.
    pub fn next(&mut self, into: &mut Vec<u8>) -> Result<Option<u64>> {
        if self.is_lines { self.next_line(into) } else { self.next_value(into) }.map_err(|error| error.line(self.line))
    }

    fn next_line(&mut self, into: &mut Vec<u8>) -> Result<Option<u64>> {
        let start = into.len();
        loop {
            match (&mut self.input).take(MOST_RECORD_BYTES as u64).read_until(b'\n', into).map_err(input::unreadable)? {
                0 => return Ok(None),
                MOST_RECORD_BYTES => return Err(too_long("a line")),
                _ => self.line += 1,
            }
            into.truncate(start + into[start..].trim_ascii_end().len());
            if !matches!(into[start..], [] | [END_MARK]) {
                return Ok(Some(self.line - 1));
            }
            into.truncate(start);
            self.blank_lines += 1;
        }
    }

    fn next_value(&mut self, into: &mut Vec<u8>) -> Result<Option<u64>> {
        loop {
            let in_array = self.in_array;
            match in_array {
                Some(_) if self.eat(b']')? => {
                    self.in_array = None;
                    self.leave()?;
                }
                Some(has_any) => {
                    if has_any {
                        self.expect(b',', "`,` or `]`")?;
                    }
                    if self.peek()? != Some(b']') {
                        self.in_array = Some(true);
                        return self.value(Some(into)).map(Some);
                    }
                }
                None if self.peek()?.is_none() => {
                    return if self.documents == 0 { Err(input::empty()) } else { Ok(None) };
                }
                None => {
                    self.documents += 1;
                    self.enter()?;
                    if self.eat(b'[')? {
                        self.in_array = Some(false);
                    } else if self.peek()? == Some(b'{') {
                        let line = self.value(Some(into))?;
                        return self.leave().map(|()| Some(line));
                    } else {
                        return Err(self.unexpected("an array or an object")?);
                    }
                }
            }
        }
    }

    /// Moves to the value that `keys` lead to.
    fn enter(&mut self) -> Result<()> {
        for wanted in self.keys.clone() {
            self.expect(b'{', "an object")?;
            let mut others = Vec::new();
            loop {
                let Some(key) = self.key(others.is_empty())? else {
                    let error = Error::new("json.no_records", format!("the object has no key `{wanted}`"));
                    return Err(error.property(["records"]).help(format!("its keys are {}", listed(others))));
                };
                if key.to_lowercase() == wanted.to_lowercase() {
                    break;
                }
                self.value(None)?;
                others.truncate(20);
                others.push(key);
            }
        }
        Ok(())
    }

    /// Moves past the end of the document.
    fn leave(&mut self) -> Result<()> {
        for wanted in self.keys.clone().iter().rev() {
            while let Some(key) = self.key(false)? {
                if key.to_lowercase() == wanted.to_lowercase() {
                    return Err(Error::new("json.duplicate", format!("the object has the key `{wanted}` twice")));
                }
                self.value(None)?;
            }
        }
        Ok(())
    }

    /// The next key of an open object, with the position at its value; or `None` past the object's end.
    pub fn key(&mut self, is_first: bool) -> Result<Option<String>> {
        if self.eat(b'}')? {
            return Ok(None);
        }
        if !is_first {
            self.expect(b',', "`,` or `}`")?;
        }
        if self.peek()? != Some(b'"') {
            return Err(self.unexpected("a key in double quotes")?);
        }
        let mut key = Vec::new();
        self.value(Some(&mut key))?;
        self.expect(b':', "`:`")?;
        serde_json::from_slice(&key).map_err(|_| syntax("a key is not a valid string"))
    }

    /// Moves past one value, and gives the line that it starts on.
    pub fn value(&mut self, mut into: Option<&mut Vec<u8>>) -> Result<u64> {
        if self.peek()?.is_none_or(|first| b",]}:".contains(&first)) {
            return Err(self.unexpected("a value")?);
        }
        let (first_line, mut size) = (self.line, 0);
        let (mut depth, mut in_string, mut is_escaped) = (0_u64, false, false);
        loop {
            let bytes = self.input.fill_buf().map_err(input::unreadable)?;
            if bytes.is_empty() {
                return Err(syntax(&format!("the file ends inside the value that starts on line {first_line}")));
            }
            let end = bytes.iter().enumerate().find_map(|(at, byte)| {
                match (in_string, byte) {
                    (true, _) if is_escaped => is_escaped = false,
                    (true, b'\\') => is_escaped = true,
                    (true, b'"') if depth == 0 => return Some(at + 1),
                    (_, b'"') => in_string = !in_string,
                    (false, b'{' | b'[') => depth += 1,
                    (false, b'}' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n') if depth == 0 => return Some(at),
                    (false, b'}' | b']') if depth == 1 => return Some(at + 1),
                    (false, b'}' | b']') => depth -= 1,
                    _ => {}
                }
                None
            });
            let taken = &bytes[..end.unwrap_or(bytes.len())];
            self.line += memchr::memchr_iter(b'\n', taken).count() as u64;
            if let Some(into) = &mut into {
                into.extend_from_slice(taken);
                size += taken.len();
            }
            let taken = taken.len();
            self.input.consume(taken);
            if size > MOST_RECORD_BYTES {
                let error = too_long(&format!("the record that starts on line {first_line}"));
                return Err(error.help("if the rows are inside it, say where with `records`"));
            }
            if end.is_some() {
                return Ok(first_line);
            }
        }
    }

    /// The next byte that is not a space.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.input.fill_buf().map_err(input::unreadable)?.first().copied() {
                Some(byte) if byte.is_ascii_whitespace() || byte == END_MARK => self.line += u64::from(byte == b'\n'),
                next => return Ok(next),
            }
            self.input.consume(1);
        }
    }

    pub fn eat(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.input.consume(is_next.into());
        Ok(is_next)
    }

    fn expect(&mut self, byte: u8, what: &str) -> Result<()> {
        if self.eat(byte)? { Ok(()) } else { Err(self.unexpected(what)?) }
    }

    fn unexpected(&mut self, wanted: &str) -> Result<Error> {
        Ok(syntax(&match self.peek()? {
            Some(found) => format!("there is `{}` where {wanted} should be", found.escape_ascii()),
            None => format!("the file ends where {wanted} should be, so it was cut short"),
        }))
    }
}

fn syntax(reason: &str) -> Error {
    Error::new("json.syntax", format!("this is not JSON: {reason}"))
}
