//! The functions whose second argument is a regular expression or a date pattern.

use std::collections::HashMap;

use penstock_columns::text::DatePattern;
use penstock_columns::{Column, DataType, Timestamp, Value};
use regex::{Regex, RegexBuilder};

use super::{Param, Part};
use crate::error::{ExprError, Result};
use crate::kernels::{Call, Fault, Outcome};
use crate::limits::{COMPILED_REGEX_BYTES, PATTERN_BYTES};

/// A constant argument, compiled once.
pub enum Prepared {
    Part(Part),
    Regex(Regex),
    Format(DatePattern),
}

impl Prepared {
    /// `None` for a parameter that is no pattern.
    pub fn new(param: Param, text: &str) -> Option<Result<Self>> {
        Some(match param {
            Param::DatePart => Part::named(text).map(Self::Part),
            Param::Regex => regex(text).map(Self::Regex).map_err(ExprError::new),
            Param::Format(reads) => format(text, reads).map(Self::Format).map_err(ExprError::new),
            _ => return None,
        })
    }
}

fn within_limit(pattern: &str) -> Result<&str, String> {
    match pattern.len() {
        ..=PATTERN_BYTES => Ok(pattern),
        _ => Err(format!("the pattern passes the limit of {} KiB", PATTERN_BYTES >> 10)),
    }
}

fn regex(pattern: &str) -> Result<Regex, String> {
    // The library compiles by recursion, and must do so on a small stack.
    const NESTING: u32 = 40;
    let built = RegexBuilder::new(within_limit(pattern)?).size_limit(COMPILED_REGEX_BYTES).nest_limit(NESTING).build();
    built.map_err(|error| {
        let drawing = error.to_string();
        let reason = drawing.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("the regular expression is not valid: {reason}")
    })
}

fn format(pattern: &str, reads: Option<DataType>) -> Result<DatePattern, String> {
    let pattern = DatePattern::new(within_limit(pattern)?)?;
    reads.map_or(Ok(()), |data_type| pattern.check_reads(data_type)).map(|()| pattern)
}

/// Each row's pattern: the prepared one, or a column's, of which the latest are remembered.
struct Patterns<'a, T> {
    prepared: Option<&'a T>,
    source: Box<dyn Fn(usize) -> &'a str + 'a>,
    compile: fn(&str) -> Result<T, String>,
    remembered: HashMap<&'a str, Result<T, String>>,
}

impl<'a, T> Patterns<'a, T> {
    fn new(call: &Call<'a>, prepared: Option<&'a T>, compile: fn(&str) -> Result<T, String>) -> Self {
        Self { prepared, source: Box::new(call.texts(1)), compile, remembered: HashMap::new() }
    }

    fn get(&mut self, row: usize) -> Outcome<&T> {
        const REMEMBERED: usize = 32;
        if let Some(prepared) = self.prepared {
            return Ok(prepared);
        }
        let source = (self.source)(row);
        if self.remembered.len() == REMEMBERED && !self.remembered.contains_key(source) {
            self.remembered.clear();
        }
        let compiled = self.remembered.entry(source).or_insert_with(|| (self.compile)(source));
        compiled.as_ref().map_err(|reason| Fault::Invalid(reason.clone().into()))
    }
}

fn regexes<'a>(call: &Call<'a>) -> Patterns<'a, Regex> {
    Patterns::new(call, if let Some(Prepared::Regex(regex)) = &call.node.prepared { Some(regex) } else { None }, regex)
}

fn formats<'a>(call: &Call<'a>) -> Patterns<'a, DatePattern> {
    let prepared = if let Some(Prepared::Format(format)) = &call.node.prepared { Some(format) } else { None };
    Patterns::new(call, prepared, |pattern| format(pattern, None))
}

pub fn matches(call: &mut Call) -> Column {
    let (text, mut regexes) = (call.texts(0), regexes(call));
    call.build_bits(|row| Ok(regexes.get(row)?.is_match(text(row))))
}

pub fn extract(call: &mut Call) -> Column {
    let (text, mut regexes) = (call.texts(0), regexes(call));
    let group = (call.args.len() > 2).then(|| call.counts(2, Param::Count));
    let mut shared = regexes.prepared.map(Regex::capture_locations);
    call.build_text(|row, out| {
        let (text, regex, mut own) = (text(row), regexes.get(row)?, None);
        let range = match group.as_ref().map_or(0, |group| group(row)) {
            0 => regex.find(text).map(|found| (found.start(), found.end())),
            group if group >= regex.captures_len() => return Err("the regular expression has no such group".into()),
            group => {
                let groups = shared.as_mut().unwrap_or_else(|| own.insert(regex.capture_locations()));
                regex.captures_read(groups, text).and_then(|_| groups.get(group))
            }
        };
        range.map_or(Err(Fault::Null), |(start, end)| out.put(&text[start..end]))
    })
}

pub fn replace(call: &mut Call) -> Column {
    let (text, mut regexes, with, mut expanded) = (call.texts(0), regexes(call), call.texts(2), String::new());
    call.build_text(|row, out| {
        let (text, regex, with, mut done) = (text(row), regexes.get(row)?, with(row), 0);
        let references = with.matches('$').count();
        if references == 0 {
            for found in regex.find_iter(text) {
                out.put(&text[done..found.start()])?;
                out.put(with)?;
                done = found.end();
            }
            return out.put(&text[done..]);
        }
        for groups in regex.captures_iter(text) {
            let found = groups.get_match();
            out.reserve(references.saturating_mul(found.len()))?;
            expanded.clear();
            groups.expand(with, &mut expanded);
            out.put(&text[done..found.start()])?;
            out.put(&expanded)?;
            done = found.end();
        }
        out.put(&text[done..])
    })
}

pub fn format_date(call: &mut Call) -> Column {
    let (moment, mut formats, mut bytes) = (call.moments(0), formats(call), Vec::new());
    call.build_text(|row, out| {
        bytes.clear();
        formats.get(row)?.format(Timestamp { ticks: moment(row).ticks }.into(), &mut bytes);
        out.put(&String::from_utf8_lossy(&bytes))
    })
}

pub fn parse_date(call: &mut Call) -> Column {
    parse(call, DataType::Date)
}

/// Read as an instant, so that a text with an offset comes out in UTC.
pub fn parse_timestamp(call: &mut Call) -> Column {
    parse(call, DataType::TimestampTz)
}

fn parse(call: &mut Call, data_type: DataType) -> Column {
    let (text, mut formats) = (call.texts(0), formats(call));
    call.build_values(call.ty.storage(), |row| -> Outcome<Value> {
        formats.get(row)?.parse(text(row), data_type).map_err(Fault::Misfit)
    })
}
