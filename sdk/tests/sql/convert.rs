use penstock_sdk::columns::{Column, DataType, Decimal, Misfit, text};
use penstock_sdk::sql::{SqlColumn, convert};
use proptest::prelude::*;

const NUMBERS: [&str; 10] = [
    "bool",
    "int8",
    "int64",
    "uint64",
    "float64",
    "decimal(5,3)",
    "decimal(18,0)",
    "decimal(38,0)",
    "decimal(38,25)",
    "string(4)",
];
const OTHERS: [&str; 9] =
    ["float32", "string", "binary", "date", "time", "timestamp", "timestamp(7)", "timestamptz", "uuid"];

fn one(data_type: &str, value: &str) -> Column {
    text::parse(data_type.parse().unwrap(), value).unwrap()
}

/// The value, and then the kind of its misfit.
fn shown((column, misfits): (Column, Vec<(u32, Misfit)>)) -> String {
    misfits.iter().fold(column.value(0).to_string(), |text, (_, misfit)| format!("{text} {:?}", misfit.kind()))
}

#[test]
fn a_value_is_kept_or_is_a_misfit() {
    for (from, value, to, expected) in [
        ("decimal(5,3)", "1.000", "bool", "true"),
        ("decimal(5,3)", "0.100", "bool", " Overflow"),
        ("decimal(5,3)", "1.250", "decimal(5,1)", "1.2 Truncation"),
        ("decimal(5,3)", "0.100", "float64", "0.1"),
        ("decimal(38,20)", "0.12345678901234567890", "float64", "0.12345678901234568 Truncation"),
        ("int64", "9007199254740993", "float64", "9007199254740992 Truncation"),
        ("int64", "16777217", "float32", "16777216 Truncation"),
        ("int64", "12345", "string(4)", " Overflow"),
        ("float64", "0.1", "decimal(38,30)", "0.100000000000000000000000000000"),
        ("float64", "0.30000000000000004", "decimal(5,2)", "0.30 Truncation"),
        ("float64", "0.1", "float32", "0.1"),
        ("float64", "1.125", "int8", "1 Truncation"),
        ("float64", "128", "int8", " Overflow"),
        ("float64", "NaN", "int8", " Overflow"),
        ("float64", "1e300", "float32", " Overflow"),
        ("string", "né€!x", "string(4)", "né€! Truncation"),
        ("string", "", "int8", " Invalid"),
        ("binary", "c3a9", "string", "é"),
        ("binary", "ff", "string", " Invalid"),
        ("timestamp(7)", "1969-12-31 23:59:59.9999999", "timestamp", "1969-12-31 23:59:59.999999 Truncation"),
        ("timestamp", "2024-02-29 00:00:01", "date", "2024-02-29 Truncation"),
        ("date", "2024-02-29", "timestamptz", "2024-02-29 00:00:00+00:00"),
    ] {
        assert_eq!(shown(convert(&one(from, value), to.parse().unwrap())), expected, "{value} from {from} to {to}");
    }
}

#[test]
fn a_column_with_fewer_digits_of_a_second_reports_the_cut() {
    let mut column = SqlColumn::new("at", DataType::Timestamp, "timestamp(3)");
    column.fraction_digits = Some(3);
    let fit = |column: &SqlColumn, value| shown(column.fit(&one("timestamp(7)", value)));
    assert_eq!(fit(&column, "0001-01-01 00:00:00.123"), "0001-01-01 00:00:00.123");
    assert_eq!(fit(&column, "0001-01-01 00:00:00.1239"), "0001-01-01 00:00:00.123 Truncation");
    assert_eq!(fit(&column, "0001-01-01 00:00:00.1239999"), "0001-01-01 00:00:00.123 Truncation");
    column.loose = true;
    assert_eq!(fit(&column, "0001-01-01 00:00:00.1239999"), "0001-01-01 00:00:00.1239999");
}

#[test]
fn every_pair_of_types_gives_a_value_or_a_misfit_and_keeps_null() {
    let types = || NUMBERS.iter().chain(&OTHERS).map(|name| name.parse::<DataType>().unwrap());
    let texts = ["0", "1", "-1.5", "", " ", "1e38", "-inf", "9999-12-31", "23:59:59", "0001-01-01 00:00:00.5", "ff"];
    let texts = Column::from_values(DataType::STRING, texts.map(Some).into_iter().chain([None])).unwrap();
    for (from, to) in types().flat_map(|from| types().map(move |to| (from, to))) {
        let given = convert(&texts, from).0;
        let (values, misfits) = convert(&given, to);
        assert_eq!((values.data_type(), values.len()), (to, given.len()));
        values.check_values().unwrap();
        for row in 0..given.len() {
            let is_misfit = misfits.iter().any(|(bad, _)| *bad as usize == row);
            let is_right = if is_misfit { !given.is_null(row) } else { given.is_null(row) == values.is_null(row) };
            assert!(is_right, "{:?} from {from} to {to}", given.value(row));
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_number_that_converts_comes_back_the_same(units in any::<i64>(), shift in 0..63u32, scale in 0..20u8) {
        let number = Decimal { units: (units >> shift).into(), scale };
        let given = Column::from_values(DataType::decimal(38, scale), [number]).unwrap();
        for to in NUMBERS.iter().filter(|to| **to != "string(4)").chain(&["float32", "string"]) {
            let (there, misfits) = convert(&given, to.parse().unwrap());
            if misfits.is_empty() {
                prop_assert_eq!(shown(convert(&there, given.data_type())), given.value(0).to_string(), "by {}", to);
            }
        }
    }

    #[test]
    fn a_float_becomes_the_decimal_that_it_prints_as(units in any::<i64>(), shift in 0..63u32, places in 0..9, scale in 0..9u8) {
        let float = one("float64", &format!("{}e-{places}", units >> shift));
        let (to, text) = (DataType::decimal(38, scale), convert(&float, DataType::STRING).0);
        prop_assert_eq!(shown(convert(&float, to)), shown(convert(&text, to)));
    }
}
