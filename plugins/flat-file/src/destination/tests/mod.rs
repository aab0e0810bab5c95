//! What is written reads back the same.

mod harness;

use std::io::Read;
use std::sync::Arc;

use penstock_sdk::columns::Bitmap;
use penstock_sdk::prelude::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use self::harness::Disk;
use super::gzip::Checksum;

const TYPES: [&str; 21] = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float64",
    "decimal(15,2)",
    "decimal(18,7)",
    "decimal(9,0)",
    "decimal(31,4)",
    "decimal(38,38)",
    "date",
    "time",
    "timestamp",
    "timestamp(7)",
    "timestamptz",
    "binary",
];

/// Text made of the pieces that matter to a writer.
fn texts(rows: usize) -> impl Strategy<Value = Column> {
    let long = "a long run of plain text that is more than any one block can hold";
    let pieces =
        vec![",", ";", "\"", "'", "\n", "\r", " ", "~", "~|", "|~", "NA", "é", "¥", "日", "😀", "\u{feff}", "7", long];
    let awkward = prop::collection::vec(select(pieces), 0..4).prop_map(|pieces| pieces.concat());
    let text = prop_oneof![awkward, "[a-z]{1,20}"];
    let plain = prop::collection::vec("[a-z]{1,20}", rows);
    prop_oneof![3 => prop::collection::vec(text, rows), 1 => plain]
        .prop_map(|texts| Column::from_values(DataType::STRING, texts.iter().map(String::as_str)).unwrap())
}

/// Values of up to `bits` bits, since the magnitudes in a run of rows pick the code that writes them.
fn values(type_name: &str, bits: u32, signed: bool, random: &[(i128, u32)]) -> Column {
    let data_type: DataType = type_name.parse().unwrap();
    let numbers = random.iter().map(|(number, shift)| {
        let number = if signed { *number } else { number & i128::MAX } >> (127 - bits + shift % bits);
        data_type.stored_range().map_or(number, |range| number.clamp(*range.start(), *range.end()))
    });
    match (data_type, data_type.width()) {
        (DataType::Bool, _) => Column::from_bits(numbers.map(|number| number % 2 == 0).collect()),
        (DataType::Float64, _) => Column::from_vec(data_type, numbers.map(|number| number as f64 / 1000.0).collect()),
        (DataType::Binary, _) => {
            let bytes: Vec<_> = numbers.map(|number| number.to_le_bytes()[..number as usize % 3].to_vec()).collect();
            Column::from_values(data_type, bytes.iter().map(Vec::as_slice)).unwrap()
        }
        (_, Some(1)) => Column::from_vec(data_type, numbers.map(|number| number as u8).collect()),
        (_, Some(2)) => Column::from_vec(data_type, numbers.map(|number| number as u16).collect()),
        (_, Some(4)) => Column::from_vec(data_type, numbers.map(|number| number as u32).collect()),
        (_, Some(8)) => Column::from_vec(data_type, numbers.map(|number| number as u64).collect()),
        _ => Column::from_vec(data_type, numbers.collect()),
    }
}

fn table() -> impl Strategy<Value = Vec<Column>> {
    (1..100usize).prop_flat_map(|rows| {
        let random = prop::collection::vec(any::<(i128, u32)>(), rows);
        let typed = (select(&TYPES[..]), select(vec![4, 13, 15, 26, 30, 53, 63, 127]), any::<bool>(), random)
            .prop_map(|(type_name, bits, signed, random)| values(type_name, bits, signed, &random));
        let validity = prop::option::of(prop::collection::vec(prop::bool::weighted(0.8), rows));
        let column = (prop_oneof![texts(rows), typed], validity)
            .prop_map(|(column, validity)| column.with_validity(validity.map(Bitmap::from_iter)));
        prop::collection::vec(column, 1..5)
    })
}

/// The rows that got no error.
fn accepted(columns: &[Column], rejected: &[(usize, String)]) -> Vec<Column> {
    let rows = Bitmap::from_fn(columns[0].len(), |row| rejected.iter().all(|(rejected, _)| *rejected != row)).ones();
    columns.iter().map(|column| column.take(&rows)).collect()
}

fn with_path(mut options: Json) -> Json {
    options["path"] = "file".into();
    options
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_rows_read_back_through_the_source(
        columns in table(),
        buffer_rows in 1..200usize,
        options in select(vec![
            json!({}),
            json!({"header": false, "delimiter": ",", "line_ending": "crlf"}),
            json!({"always_quote": true, "bom": true, "null_values": ["NA"]}),
            json!({"delimiter": "~|~", "quote": "'", "null_values": ["\\N", "NA"], "line_ending": "cr"}),
            json!({"delimiter": ",,", "decimal_mark": ","}),
            json!({"delimiter": " ", "compression": "gzip"}),
            json!({"delimiter": "-", "quote": ":", "compression": "zip"}),
            json!({"delimiter": "é", "decimal_mark": ",", "encoding": "utf-16be"}),
            json!({"thousands_mark": ",", "encoding": "utf-16le", "compression": "gzip"}),
        ]),
    ) {
        let (disk, options) = (Arc::<Disk>::default(), with_path(options));
        prop_assert_eq!(disk.write(&options, &columns, buffer_rows), []);
        prop_assert_eq!(disk.read(&options, &columns), columns);
    }

    #[test]
    fn a_row_reads_back_or_is_rejected(
        columns in table(),
        buffer_rows in 1..200usize,
        (options, code) in select(vec![
            (json!({"quote": "none", "delimiter": ";"}), "file.quote"),
            (json!({"quote": "none", "delimiter": "~|~"}), "file.quote"),
            (json!({"null_values": ["", "7", "0.00"]}), "file.null_value"),
            (json!({"encoding": "1252"}), "file.encoding"),
            (json!({"encoding": "850"}), "file.encoding"),
            (json!({"encoding": "shift_jis"}), "file.encoding"),
        ]),
    ) {
        let (disk, options) = (Arc::<Disk>::default(), with_path(options));
        let rejected = disk.write(&options, &columns, buffer_rows);
        prop_assert!(rejected.iter().all(|(_, found)| found == code));
        prop_assert_eq!(disk.read(&options, &columns), accepted(&columns, &rejected));
    }

    #[test]
    fn fixed_widths_read_back_or_warn(
        columns in table(),
        widths in prop::collection::vec(2..90usize, 4),
        options in select(vec![
            json!({"layout": "fixed_width"}),
            json!({"layout": "fixed_width", "line_ends": false, "null_values": ["NULL"]}),
            json!({"layout": "ragged_right", "line_ending": "crlf", "null_values": ["NA"]}),
        ]),
    ) {
        let (disk, mut options) = (Arc::<Disk>::default(), with_path(options));
        (0..columns.len()).for_each(|index| options["columns"][format!("c{index}")]["width"] = widths[index].into());
        let written = accepted(&columns, &disk.write(&options, &columns, 70));
        let warned = disk.warnings.lock().unwrap().iter().any(|warning| warning.contains("padding"));
        for (read, written) in disk.read(&options, &columns).iter().zip(&written) {
            prop_assert_eq!(read.len(), written.len());
            for (read, written) in read.iter().zip(written.iter()) {
                prop_assert!(read == written || warned && read.to_string() == written.to_string().trim_end_matches(' '));
            }
        }
    }

    #[test]
    fn the_csv_crate_reads_canonical_text_and_finds_the_blank_rows(columns in table(), always_quote: bool) {
        let disk = Arc::<Disk>::default();
        disk.write(&with_path(json!({"always_quote": always_quote})), &columns, 70);
        let is_blank = |row: &usize| columns.iter().all(|column| column.is_null(*row));
        let blank_rows = (0..columns[0].len()).filter(is_blank).count();
        let warnings = disk.warnings.lock().unwrap().concat();
        let warning = format!("file has {blank_rows} blank row");
        prop_assert_eq!(warnings.starts_with(&warning), blank_rows > 0);
        prop_assert_eq!(warnings.is_empty(), blank_rows == 0);

        // It drops empty lines.
        let rows = (0..columns[0].len()).filter(|row| columns.len() > 1 || !is_blank(row));
        let expected: Vec<Vec<_>> = rows.map(|row| columns.iter().map(|column| column.value(row).to_string()).collect()).collect();
        let records: Vec<_> = csv::Reader::from_reader(&disk.bytes()[..]).records().map(Result::unwrap).collect();
        prop_assert_eq!(records, expected);
    }

    #[test]
    fn appending_gives_the_text_of_one_run(
        columns in table(),
        options in select(vec![
            json!({"bom": true}),
            json!({"encoding": "utf-16le", "line_ending": "crlf"}),
            json!({"encoding": "utf-16be", "compression": "gzip", "always_quote": true}),
        ]),
    ) {
        let (twice, once, mut options) = (Arc::<Disk>::default(), Arc::<Disk>::default(), with_path(options));
        options["if_exists"] = "append".into();
        twice.write(&options, &columns, 70);
        twice.write(&options, &columns, 70);
        let doubled: Vec<_> = columns.iter().map(|column| Column::concat(&[column.clone(), column.clone()])).collect();
        prop_assert_eq!(&twice.read(&options, &columns), &doubled);
        once.write(&options, &doubled, 70);
        prop_assert!(options["compression"] == "gzip" || twice.bytes() == once.bytes());
    }

    #[test]
    fn checksums_join(first: Vec<u8>, second: Vec<u8>) {
        prop_assert_eq!(Checksum::of(&first).then(Checksum::of(&second)), Checksum::of(&[first, second].concat()));
    }
}

#[test]
fn gzip_is_one_member_however_many_buffers_there_were() {
    let random = (0..60_000u64).map(|row| row.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(row as u32));
    let columns = [Column::from_vec(DataType::UInt64, random.collect())];
    let (plain, packed) = (Arc::<Disk>::default(), Arc::<Disk>::default());
    plain.write(&with_path(json!({})), &columns, 25_000);
    packed.write(&with_path(json!({"compression": "gzip"})), &columns, 25_000);
    let mut first_member = Vec::new();
    flate2::read::GzDecoder::new(&packed.bytes()[..]).read_to_end(&mut first_member).unwrap();
    assert!(first_member == plain.bytes());
}

#[test]
fn without_a_header_a_first_byte_order_mark_and_leading_spaces_stay_text() {
    let columns = [["\u{feff}a", "b"], [" c", " d"]].map(|texts| Column::from_values(DataType::STRING, texts).unwrap());
    let (disk, options) = (Arc::<Disk>::default(), with_path(json!({"header": false})));
    disk.write(&options, &columns, 10);
    assert_eq!(disk.read(&options, &columns), columns);
}
