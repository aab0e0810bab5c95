use memchr::memmem::Finder;
use penstock_columns::{Column, DataType, Parts};
use sha2::Digest;

use super::Param::{Count, Position, Size};
use crate::datum::present;
use crate::kernels::{Call, Fault, Outcome, TextOut};
use crate::strings::{encoded_prefix, put_units, utf16_len};
use crate::types::Type;

pub fn join(call: &mut Call) -> Column {
    let parts: Vec<_> = (0..call.args.len()).map(|arg| call.texts(arg)).collect();
    call.build_text(|row, out| parts.iter().try_for_each(|part| out.put(part(row))))
}

pub fn concat(call: &mut Call) -> Column {
    let parts: Vec<_> = (0..call.args.len()).map(|arg| (call.column(arg), call.lane(arg), call.texts(arg))).collect();
    call.build_text(|row, out| {
        parts
            .iter()
            .filter(|(column, lane, _)| !column.is_null(row & lane))
            .try_for_each(|(.., text)| out.put(text(row)))
    })
}

fn length(units: usize) -> Outcome<i32> {
    units.try_into().map_err(|_| Fault::Overflow)
}

pub fn len(call: &mut Call) -> Column {
    let (ty, bytes) = (call.type_of(0), call.binaries(0));
    if ty.is_binary() || ty.is_string() && call.column(0).binaries().bytes.is_ascii() {
        return call.build(|row| length(bytes(row).len()));
    }
    let text = call.texts(0);
    call.build(|row| match ty {
        Type::Text { encoding } => length(encoded_prefix(text(row), encoding, usize::MAX)?.1),
        Type::NText => length(2 * utf16_len(text(row))),
        _ => length(utf16_len(text(row))),
    })
}

pub fn code_point(call: &mut Call) -> Column {
    let text = call.texts(0);
    call.build(|row| text(row).encode_utf16().next().ok_or(Fault::Null))
}

/// Searches for one argument, with the searcher made once when it is a constant.
fn searcher<'a>(call: &Call<'a>, arg: usize) -> impl Fn(usize, &str) -> Option<usize> + use<'a> {
    let wanted = call.texts(arg);
    let finder = (call.lane(arg) == 0).then(|| Finder::new(wanted(0)));
    move |row, text| match &finder {
        Some(finder) => finder.find(text.as_bytes()),
        None => memchr::memmem::find(text.as_bytes(), wanted(row).as_bytes()),
    }
}

pub fn find(call: &mut Call) -> Column {
    let (text, wanted, search, occurrence) =
        (call.texts(0), call.texts(1), searcher(call, 1), call.counts(2, Position));
    call.build(|row| {
        let (text, Some(first)) = (text(row), wanted(row).chars().next()) else { return Ok(0) };
        // Matches may overlap, so each search starts one character into the last match.
        let after = |from: usize, _| search(row, &text[from..]).map(|at| from + at + first.len_utf8());
        (0..occurrence(row))
            .try_fold(0, after)
            .map_or(Ok(0), |end| length(utf16_len(&text[..end - first.len_utf8()]) + 1))
    })
}

pub fn test(call: &mut Call, holds: impl Fn(&str, &str) -> bool) -> Column {
    let (text, part) = (call.texts(0), call.texts(1));
    call.build_bits(|row| Ok(holds(text(row), part(row))))
}

pub fn left(call: &mut Call) -> Column {
    let (text, count) = (call.texts(0), call.counts(1, Count));
    call.build_text(|row, out| put_units(text(row), 0, count(row), out))
}

pub fn right(call: &mut Call) -> Column {
    let (text, count) = (call.texts(0), call.counts(1, Count));
    call.build_text(|row, out| put_units(text(row), utf16_len(text(row)).saturating_sub(count(row)), count(row), out))
}

pub fn substring(call: &mut Call) -> Column {
    let (text, start, count) = (call.texts(0), call.counts(1, Position), call.counts(2, Count));
    call.build_text(|row, out| put_units(text(row), start(row) - 1, count(row), out))
}

pub fn part(call: &mut Call, kept: impl Fn(&str) -> &str) -> Column {
    let text = call.texts(0);
    call.build_text(|row, out| out.put(kept(text(row))))
}

pub fn lower(call: &mut Call) -> Column {
    recase(call, <[u8]>::to_ascii_lowercase, |letter| letter.to_lowercase().next())
}

/// One character for one, so `ß` stays.
pub fn upper(call: &mut Call) -> Column {
    recase(call, <[u8]>::to_ascii_uppercase, |letter| Some(letter.to_uppercase()).filter(|one| one.len() == 1)?.next())
}

fn recase(call: &mut Call, ascii: fn(&[u8]) -> Vec<u8>, other: impl Fn(char) -> Option<char>) -> Column {
    let parts = call.column(0).to_parts();
    if parts.values.is_ascii() {
        let parts = Parts { values: ascii(&parts.values).into(), ..parts };
        return Column::from_parts(DataType::STRING, call.rows, parts).expect("the offsets are a column's own");
    }
    let text = call.texts(0);
    call.build_text(|row, out| text(row).chars().try_for_each(|letter| out.put_char(other(letter).unwrap_or(letter))))
}

pub fn reverse(call: &mut Call) -> Column {
    let text = call.texts(0);
    call.build_text(|row, out| text(row).chars().rev().try_for_each(|letter| out.put_char(letter)))
}

pub fn replace(call: &mut Call) -> Column {
    let (text, wanted, search, with) = (call.texts(0), call.texts(1), searcher(call, 1), call.texts(2));
    call.build_text(|row, out| {
        let (mut rest, skipped) = (text(row), wanted(row).len());
        while let Some(at) = search(row, rest).filter(|_| skipped > 0) {
            out.put(&rest[..at])?;
            out.put(with(row))?;
            rest = &rest[at + skipped..];
        }
        out.put(rest)
    })
}

fn repeat(text: &str, times: usize, out: &mut TextOut) -> Outcome<()> {
    out.reserve(text.len().saturating_mul(times))?;
    // Doubling is quicker for many copies, and an empty text may be asked for any number of them.
    if times > 64 { out.put(&text.repeat(times)) } else { (0..times).try_for_each(|_| out.put(text)) }
}

pub fn replicate(call: &mut Call) -> Column {
    let (text, times) = (call.texts(0), call.counts(1, Size));
    call.build_text(|row, out| repeat(text(row), times(row), out))
}

pub fn pad(call: &mut Call, on_left: bool) -> Column {
    let (text, width, filler) = (call.texts(0), call.counts(1, Size), (call.args.len() > 2).then(|| call.texts(2)));
    call.build_text(|row, out| {
        let (text, filler) = (text(row), filler.as_ref().map_or(" ", |filler| filler(row)));
        let (missing, each) = (width(row).saturating_sub(utf16_len(text)), utf16_len(filler));
        out.put(if on_left { "" } else { text })?;
        repeat(filler, missing.checked_div(each).ok_or("the padding is empty")?, out)?;
        put_units(filler, 0, missing % each, out)?;
        out.put(if on_left { text } else { "" })
    })
}

fn tokens<'a>(text: &'a str, delimiters: &str) -> impl Iterator<Item = &'a str> {
    text.split(|letter| delimiters.contains(letter)).filter(|token| !token.is_empty())
}

pub fn token(call: &mut Call) -> Column {
    let (text, delimiters, position) = (call.texts(0), call.texts(1), call.counts(2, Position));
    call.build_text(|row, out| out.put(tokens(text(row), delimiters(row)).nth(position(row) - 1).unwrap_or("")))
}

pub fn token_count(call: &mut Call) -> Column {
    let (given, text, delimiters) = (present(call.column(0), call.rows), call.texts(0), call.texts(1));
    call.keep(&present(call.column(1), call.rows).or(&given.inverted()));
    call.build(|row| if given.get(row) { length(tokens(text(row), delimiters(row)).count()) } else { Ok(0) })
}

pub fn split_part(call: &mut Call) -> Column {
    let (text, separator, position) = (call.texts(0), call.texts(1), call.counts(2, Position));
    call.build_text(|row, out| match separator(row) {
        "" => Err("the separator is empty".into()),
        separator => out.put(text(row).split(separator).nth(position(row) - 1).unwrap_or("")),
    })
}

pub fn hash<D: Digest>(call: &mut Call) -> Column {
    let (bytes, mut hex) = (call.binaries(0), String::new());
    call.build_text(|row, out| {
        hex.clear();
        let nibbles = D::digest(bytes(row)).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
        hex.extend(nibbles.map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)])));
        out.put(&hex)
    })
}
