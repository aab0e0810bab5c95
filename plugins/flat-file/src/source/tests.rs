//! The reader, driven the way the host drives it.

use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use super::*;

impl ReadAt for Bytes {
    fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        let start = self.len().min(offset as usize);
        Ok(self.slice(start..self.len().min(start + length)))
    }
}

type Row = Vec<Option<String>>;

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    /// Each with its line.
    rows: Vec<(u64, Row)>,
    /// Line, code and record.
    errors: Vec<(u64, String, Option<String>)>,
    skipped: usize,
}

/// What a file holds and how many of its guessed starts were wrong, or the code of its failure.
fn read(input: &[u8], properties: &Json, range_bytes: usize, seekable: bool) -> Result<(Outcome, usize), String> {
    let code = |error: Error| error.code().to_owned();
    let mut properties = properties.clone();
    properties["path"] = "in.csv".into();
    let settings = serde_json::from_value::<Properties>(properties).unwrap().check().unwrap();
    let file = Bytes::copy_from_slice(input);
    let ranged = seekable.then_some((&file as &dyn ReadAt, file.len() as u64));
    let cutter = Cutter::open("in.csv", Box::new(Cursor::new(file.clone())), ranged, &settings, (10_000, range_bytes));
    let mut cutter = cutter.map_err(code)?.expect("empty files are not allowed");
    let (wanted, mut scratch) = (vec![true; settings.columns.len()], Scratch::default());
    let mut read_range = |range: &Range| -> Result<Option<(Extent, rows::Parsed)>, String> {
        let (shape, text) = Shape::from_context(&range.context).unwrap();
        let mut rows = RowReader::new(&settings, &shape, &wanted, &mut scratch);
        let extent = match shape.data_end {
            None => range::read_carried(text, range, &mut rows).map(Some),
            Some(end) => range::read_file(&file, end, range, &shape, &mut rows),
        };
        Ok(extent.map_err(code)?.map(|extent| (extent, rows.finish())))
    };
    let (mut outcome, mut line, mut end, mut wrong_guesses) = (Outcome::default(), 0, 0, 0);
    while let Some(mut range) = cutter.next_range(&settings).map_err(code)? {
        let mut result = read_range(&range)?.filter(|(extent, _)| range.exact || extent.start == end);
        if result.is_none() {
            (range.start, range.exact) = (end, true);
            result = read_range(&range)?;
            wrong_guesses += 1;
        }
        let (extent, parsed) = result.expect("an exact range is read");
        line = range.first_line.unwrap_or(line);
        for (row, offset) in parsed.lines.iter().enumerate() {
            let value = |column: &Column| (!column.is_null(row)).then(|| column.value(row).to_string());
            outcome.rows.push((line + offset, parsed.buffer.columns().iter().map(value).collect()));
        }
        let errors = parsed.errors.into_iter();
        outcome.errors.extend(errors.map(|(row, error, raw)| (line + parsed.lines[row], code(error), raw)));
        outcome.skipped += parsed.skipped;
        (line, end) = (line + extent.lines, extent.end);
    }
    Ok((outcome, wrong_guesses))
}

fn outcome(input: &[u8], properties: &Json, range_bytes: usize, seekable: bool) -> Result<Outcome, String> {
    read(input, properties, range_bytes, seekable).map(|(outcome, _)| outcome)
}

fn three_strings() -> Json {
    json!({"columns": {"a": "string", "b": "string", "c": "string"}})
}

/// Text made of the pieces that matter to a reader.
fn soup() -> impl Strategy<Value = Vec<u8>> {
    let pieces: Vec<&[u8]> = vec![
        b",",
        b",",
        b",",
        b"\"",
        b"\"\"",
        b"\"x\"",
        b"\n",
        b"\r",
        b"\r\n",
        b"a",
        b"17",
        b" ",
        b"~|~",
        b"~",
        b"\xc3\xa9",
        b"\xe9",
        b"1,2,3\n",
        b"a,b,c\n",
        b"a long run of plain text that fills a chunk",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..120).prop_map(|pieces| pieces.concat())
}

/// Splits a byte at a time. A record is `None` if text follows a closing quote, and the whole if a quote stays open.
fn split_plainly(mut text: &[u8], delimiter: &[u8]) -> Option<Vec<Option<Vec<Vec<u8>>>>> {
    let ends_field = |text: &[u8]| matches!(text, [] | [b'\r' | b'\n', ..]) || text.starts_with(delimiter);
    let (mut records, mut fields, mut sound) = (Vec::new(), Vec::new(), true);
    while !text.is_empty() || !fields.is_empty() {
        let (mut field, quoted) = (Vec::new(), text.starts_with(b"\""));
        if quoted {
            text = &text[1..];
            while !text.starts_with(b"\"") || text.starts_with(b"\"\"") {
                field.push(*text.first()?);
                text = &text[1 + usize::from(text[0] == b'"')..];
            }
            text = &text[1..];
        }
        while !ends_field(text) {
            sound &= !quoted || text[0] == b' ';
            field.extend((!quoted).then_some(text[0]));
            text = &text[1..];
        }
        fields.push(field);
        if let Some(rest) = text.strip_prefix(delimiter) {
            text = rest;
        } else {
            text = text.strip_prefix(b"\r\n").or(text.get(1..)).unwrap_or_default();
            records.push(Some(std::mem::take(&mut fields)).filter(|_| std::mem::replace(&mut sound, true)));
        }
    }
    Some(records)
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn reads_what_the_csv_crate_writes(
        rows in prop::collection::vec(prop::collection::vec("[a-c ,\"\r\né]{0,40}x", 3), 0..30),
        quote_all: bool,
        crlf: bool,
        range_bytes in 1..400usize,
        seekable: bool,
    ) {
        let mut writer = csv::WriterBuilder::new()
            .quote_style(if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary })
            .terminator(if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') })
            .from_writer(b"a,b,c\n".to_vec());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let read = outcome(&writer.into_inner().unwrap(), &three_strings(), range_bytes, seekable).unwrap();
        let values: Vec<Vec<_>> = read.rows.into_iter().map(|(_, row)| row.into_iter().flatten().collect()).collect();
        prop_assert_eq!((values, read.errors), (rows, Vec::new()));
    }

    #[test]
    fn splits_any_text_as_a_plain_state_machine_does(text in soup(), delimiter in prop::sample::select(vec![",", "~|~", ",,"])) {
        use crate::read::split::{Block, Dialect};
        let (dialect, mut block) = (Dialect { delimiter: delimiter.into(), quote: Some(b'"'), padded: false }, Block::default());
        block.split(&text, 0..text.len(), true, &dialect);
        let records = block.records.iter().map(|record| {
            let sound = !block.after_quotes.iter().any(|at| record.range().contains(&(*at as usize)));
            sound.then(|| block.values(&text, *record, &dialect).map(Vec::from).collect::<Vec<_>>())
        });
        let split = block.open_quote.is_none().then(|| records.collect::<Vec<_>>());
        prop_assert_eq!(&split, &split_plainly(&text, delimiter.as_bytes()));

        if delimiter == "," && let Some(records) = split.and_then(|records| records.into_iter().collect::<Option<Vec<_>>>()) {
            // The csv crate drops empty lines, and keeps spaces after a closing quote.
            let comparable = |fields: Vec<Vec<u8>>| {
                let fields: Vec<_> = fields.iter().map(|field| field.trim_ascii_end().to_vec()).collect();
                (fields != [b""]).then_some(fields)
            };
            let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(&text[..]);
            let theirs = reader.into_byte_records().map(|record| record.unwrap().iter().map(Vec::from).collect());
            prop_assert!(records.into_iter().filter_map(comparable).eq(theirs.filter_map(comparable)));
        }
    }

    #[test]
    fn rows_are_the_same_wherever_ranges_end(
        body in soup(),
        range_bytes in 1..200usize,
        seekable: bool,
        (header, options) in prop::sample::select(vec![
            ("a,b,c\n", json!({})),
            ("a, b, c\n", json!({"keep_blank_rows": true, "null_values": ["a", ""]})),
            ("a,b,c\r", json!({"encoding": "1252", "trailer_rows": 2})),
            ("a,b,c,\r\n", json!({"quote": "none", "allow_trailing_delimiter": true, "max_record_bytes": 150})),
            ("a~|~b~|~c\n", json!({"delimiter": "~|~", "encoding": "ascii"})),
            ("a\n", json!({"columns": {"a": "string(3)"}})),
            ("", json!({"header": false, "columns": {"a": "int8", "b": "binary"}, "encoding": "932"})),
            ("a b\n", json!({"layout": "ragged_right", "columns": {"a": {"type": "int8", "width": 2}, "b": "string"}})),
        ]),
    ) {
        let mut properties = three_strings();
        properties.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
        let input = [header.as_bytes(), &body].concat();
        prop_assert_eq!(outcome(&input, &properties, range_bytes, seekable), outcome(&input, &properties, 1 << 20, true));
    }
}

/// Rows whose last field spans lines, some of which look like rows.
fn notes(rows: usize) -> String {
    let row = |id| format!("{id},caf\u{e9},\"first line\r\n\r\nthen, \"\"two\"\"\r\nlast\"\r\n");
    (0..rows).map(row).fold("a,b,c\r\n".into(), |text, row| text + &row)
}

#[test]
fn guesses_see_through_quoted_line_ends() {
    let (read, wrong_guesses) = read(notes(5000).as_bytes(), &three_strings(), 5003, true).unwrap();
    assert_eq!((read.rows.len(), read.rows[4999].0, read.errors.len(), wrong_guesses), (5000, 2 + 4 * 4999, 0, 0));
}

#[test]
fn long_inputs_decode_across_reads() {
    let text = notes(4000) + "total\r\n\u{1a}";
    let mut properties = three_strings();
    properties["trailer_rows"] = 1.into();
    let expected = outcome(notes(4000).as_bytes(), &three_strings(), 1 << 20, true);
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect();
    assert_eq!(outcome(&utf16, &properties, 30_000, true), expected);
    assert_eq!(outcome(text.as_bytes(), &properties, 30_000, false), expected);
    properties["encoding"] = "latin1".into();
    let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    assert_eq!(outcome(&latin1, &properties, 30_000, true), expected);
}

#[test]
fn a_record_may_be_longer_than_many_ranges() {
    let long = "x,\n".repeat(60_000);
    let input = format!("a,b,c\n1,2,3\n4,5,\"{long}\"\n6,7,8\n");
    for seekable in [true, false] {
        let read = outcome(input.as_bytes(), &three_strings(), 20_000, seekable).unwrap();
        assert_eq!(read.rows.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [2, 3, 60_004]);
        assert_eq!(read.rows[1].1[2].as_ref(), Some(&long));
        let mut limited = three_strings();
        limited["max_record_bytes"] = 100_000.into();
        assert_eq!(outcome(input.as_bytes(), &limited, 20_000, seekable), Err("file.record_too_long".into()));
    }
}
