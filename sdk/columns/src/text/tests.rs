use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::Parts;

fn read(type_name: &str, format: &TextFormat, text: &str) -> Result<String, Misfit> {
    let texts = Column::from_values(DataType::STRING, [text]).unwrap();
    let (column, mut misfits) = parse_column(&texts, type_name.parse().unwrap(), format);
    misfits.pop().map_or_else(|| Ok(column.value(0).to_string()), |(_, misfit)| Err(misfit))
}

fn formatted(type_name: &str, format: &str) -> TextFormat {
    TextFormat::default().with_format(type_name.parse().unwrap(), format).unwrap()
}

fn written(type_name: &str, format: &TextFormat, text: &str) -> String {
    format_column(&parse(type_name.parse().unwrap(), text).unwrap(), format).value(0).to_string()
}

#[test]
fn unambiguous_spellings_give_the_canonical_value() {
    let cases: [(&str, &str, &[&str]); 14] = [
        ("int32", "1500", &["+1500", " 1500\u{a0}", "01500", "1500.00", "1.5E+3", "1\u{202f}500", "1'500"]),
        ("int8", "-128", &["\u{2212}128", "128-", "(128)", "- 128"]),
        ("uint64", "18446744073709551615", &["18446744073709551615.0"]),
        ("decimal(5,2)", "-0.50", &["-.5", "(0.500)", "-5e-1"]),
        ("decimal(38,38)", "0.00000000000000000000000000000000000001", &["1e-38"]),
        ("float64", "-0.00158", &["-1.58E-03", "(0.00158)"]),
        ("float32", "Infinity", &["inf", "+INFINITY"]),
        ("bool", "true", &["TRUE", "Yes", "y", "T", " 1"]),
        ("date", "2024-02-09", &["2024-2-9", "2024/02/09", "20240209", "9 Feb 2024", "09-FEB-2024", "Feb 9, 2024"]),
        ("date", "2024-09-01", &["Sunday, September 1st, 2024", "1 Sept. 2024", "2024-09-01T00:00:00.000"]),
        ("time", "00:05:00", &["0:05", "12:05 AM", "00:05:00.0000000000"]),
        ("timestamp", "2024-02-29 13:05:00", &["2024-02-29T13:05", "Feb 29 2024  1:05PM", "20240229T130500"]),
        ("timestamptz", "2024-02-29 23:30:00+00:00", &["2024-03-01T05:00:00+0530", "2024-02-29 23:30 UTC"]),
        ("uuid", "694215b7-08f7-4c0d-acb1-d734ba44c0c8", &["{694215B7-08F7-4C0D-ACB1-D734BA44C0C8}"]),
    ];
    for (type_name, canonical, spellings) in cases {
        for text in spellings.iter().chain([&canonical]) {
            assert_eq!(read(type_name, &TextFormat::default(), text).as_deref(), Ok(canonical), "{text}");
        }
    }
}

#[test]
fn refusals_name_the_cause_and_the_fix() {
    let format = TextFormat::default().with_marks(None, None).unwrap();
    for (type_name, text, reason) in [
        ("date", "01/02/2024", r#"`format: "%d/%m/%Y"` or `format: "%m/%d/%Y"`"#),
        ("date", "25.02.2024", r#"`format: "%d.%m.%Y"`"#),
        ("timestamp", "7/25/2001 0:00", r#"`format: "%m/%d/%Y %H:%M"`"#),
        ("date", "29-Feb-24", "%d-%b-%y"),
        ("date", "45351", "spreadsheet"),
        ("date", "2023-02-29", "February 2023 has 28 days"),
        ("date", "Monday 29 Feb 2024", "Thursday"),
        ("date", "2024-02-29 13:05", "time of day"),
        ("time", "24:00:00", "23:59:59"),
        ("timestamp", "2024-02-29T13:05:00Z", "timestamptz"),
        ("timestamptz", "2024-02-29 13:05:00", "no time zone"),
        ("timestamptz", "0001-01-01 00:00+01", "1 to 9999"),
        ("int32", "1,234", r#"`thousands_mark: ","` or `decimal_mark: ","`"#),
        ("int32", "1.000", "thousands_mark"),
        ("int32", "2.5", "no fraction"),
        ("int64", "1.23457E+15", "spreadsheet"),
        ("int64", "1e999999999", "int64 holds"),
        ("uint8", "-1", "0 to 255"),
        ("float64", "12,5", "decimal_mark"),
        ("float64", "1e999", "too large"),
        ("float32", "1e-60", "too small"),
        ("decimal(9,2)", "1.234,50", "`thousands_mark: \".\"`"),
        ("decimal(9,2)", "$5", "currency"),
        ("decimal(9,2)", "-", "not a number"),
        ("bool", "maybe", "format"),
        ("binary", "abc", "hex"),
    ] {
        let misfit = read(type_name, &format, text).unwrap_err();
        assert!(misfit.reason().contains(reason), "{text}: {misfit}");
    }
}

#[test]
fn a_truncation_leaves_the_cut_value_and_other_misfits_null() {
    for (type_name, text, left, kind) in [
        ("string(2)", "éèê", "éè", MisfitKind::Truncation),
        ("decimal(5,2)", "-4.509", "-4.50", MisfitKind::Truncation),
        ("timestamp", "1960-01-01 00:00:00.1234569", "1960-01-01 00:00:00.123456", MisfitKind::Truncation),
        ("decimal(5,2)", "1000.001", "", MisfitKind::Overflow),
    ] {
        let texts = Column::from_values(DataType::STRING, [None, Some(text)]).unwrap();
        let (column, misfits) = parse_column(&texts, type_name.parse().unwrap(), &TextFormat::default());
        assert_eq!((column.value(1).to_string().as_str(), misfits[0].0, misfits[0].1.kind()), (left, 1, kind));
    }
}

#[test]
fn a_character_split_between_fields_is_invalid_in_both() {
    let (mut parser, mut misfits) = (ColumnParser::new(DataType::STRING, &TextFormat::default()), Vec::new());
    parser.extend("é".as_bytes(), &[Span { start: 0, end: 1 }, Span { start: 1, end: 2 }], &mut misfits);
    assert_eq!((parser.finish(), misfits.len()), (Column::nulls(DataType::STRING, 2), 2));
}

#[test]
fn thousands_marks_must_part_proper_groups() {
    let german = TextFormat::default().with_marks(None, Some('.')).unwrap();
    assert_eq!(read("decimal(12,2)", &german, "-1.204.300,5").unwrap(), "-1204300.50");
    assert_eq!(read("float64", &german, "2.500").unwrap(), "2500");
    for text in ["2.5", "0.500", "1234.567", "1..234", "1.234.", "1,5.000"] {
        assert!(read("float64", &german, text).is_err(), "{text}");
    }
    assert_eq!(written("decimal(12,2)", &german, "-204300.5"), "-204.300,50");
}

#[test]
fn formats_read_what_they_write() {
    for (type_name, format, canonical, text) in [
        ("date", "%d/%m/%Y", "2022-07-04", "04/07/2022"),
        ("date", "%A %-d %B %y", "1999-07-04", "Sunday 4 July 99"),
        ("date", "%Y%j", "2024-12-31", "2024366"),
        ("timestamp", "%b %e %Y %I:%M%p", "2024-02-09 00:05:00", "Feb  9 2024 12:05AM"),
        ("timestamp(7)", "%FT%T.%f", "2024-02-09 13:05:00.1234567", "2024-02-09T13:05:00.1234567"),
        ("timestamptz", "%F %T%.f%z", "2024-02-09 13:05:00.25+00:00", "2024-02-09 13:05:00.25+0000"),
        ("time", "%H%M%S%3f", "01:02:03.04", "010203040"),
        ("bool", "Ja/Nein", "false", "Nein"),
    ] {
        let format = formatted(type_name, format);
        assert_eq!(written(type_name, &format, canonical), text);
        assert_eq!(read(type_name, &format, &text.to_uppercase()).unwrap(), canonical);
    }
}

#[test]
fn patterns_take_unpadded_numbers_only_where_that_is_unambiguous() {
    assert_eq!(read("date", &formatted("date", "%d/%m/%Y"), "4/7/2022").unwrap(), "2022-07-04");
    assert!(read("date", &formatted("date", "%d/%m/%Y"), "04/07/22").is_err());
    assert!(read("date", &formatted("date", "%Y%m%d"), "2024111").is_err());
}

#[test]
fn mistaken_patterns_are_refused() {
    for (pattern, reason) in
        [("dd/MM/yyyy", "no %"), ("%Q", "%Q"), ("%d/%M/%Y", "%m"), ("%d/%m", "year"), ("%F %H:%m", "twice")]
    {
        let refusal = DatePattern::new(pattern).and_then(|pattern| pattern.check_reads(DataType::Timestamp));
        assert!(refusal.unwrap_err().contains(reason), "{pattern}");
    }
}

fn fixed_width_types() -> impl Strategy<Value = DataType> {
    let names = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 decimal(15,2) decimal(18,0) \
                 decimal(18,7) decimal(18,18) decimal(38,4) decimal(38,25) date time timestamp timestamp(7) timestamptz uuid";
    prop::sample::select(names.split(' ').map(|name| name.parse().unwrap()).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_stored_number_prints_and_a_valid_one_reads_back(data_type in fixed_width_types(), bits: i128, shift in 0..128u32) {
        let values = (bits >> shift).to_le_bytes().to_vec().into();
        let column = Column::from_parts(data_type, 1, Parts { values, ..Parts::default() }).unwrap();
        let text = column.value(0).to_string();
        prop_assert_eq!(&format_column(&column, &TextFormat::default()).value(0).to_string(), &text);
        DatePattern::new("%a %B %j %y %I %f").unwrap().format(column.value(0), &mut Vec::new());
        if column.check_values().is_ok() && text != "NaN" {
            prop_assert_eq!(parse(data_type, &text), Ok(column));
        }
    }

    /// A leading space sends a field down the general path.
    #[test]
    fn the_fast_and_the_general_path_agree(
        data_type in fixed_width_types(),
        text in prop_oneof![
            "-?[0-9]{0,20}[.,:/]?[0-9]{0,9}",
            "[0-9.eE+é -]{0,10}",
            "[0-2][0-9]{3}-[01][0-9]-[0-3][0-9]([ T][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\\.[0-9]{0,10})?Z?)?",
            "[0-2][0-9]:[0-6][0-9][:;][0-6][0-9](\\.[0-9]{0,10})?",
        ],
    ) {
        let read = |text: &str| read(&data_type.to_string(), &TextFormat::default(), text);
        prop_assert_eq!(read(&text), read(&format!(" {text}")));
    }
}
