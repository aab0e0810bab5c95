//! Every value comes back exactly, or is an error of its row.

use serde_json::json;

use super::rig::{Rig, Row, each, row, singles};

const DIGITS_38: &str = "99999999999999999999999999999999999999";

/// For each type, the values that every database holds and those that one may refuse.
pub const EXTREMES: &[(&str, &[&str], &[&str])] = &[
    ("bool", &["true", "false"], &[]),
    ("int8", &["-128", "127"], &[]),
    ("int16", &["-32768", "32767"], &[]),
    ("int32", &["-2147483648", "2147483647"], &[]),
    ("int64", &["-9223372036854775808", "9223372036854775807", "9007199254740993"], &[]),
    ("uint8", &["0", "255"], &[]),
    ("uint16", &["0", "65535"], &[]),
    ("uint32", &["0", "4294967295"], &[]),
    ("uint64", &["0", "18446744073709551615", "9223372036854775809"], &[]),
    ("float32", &["0.1", "-3.4028235e38", "16777216", "1.1754944e-38"], &["1e-45", "-0", "NaN", "Infinity"]),
    (
        "float64",
        &["0.30000000000000004", "-1.7976931348623157e308", "2.2250738585072014e-308", "0"],
        &["5e-324", "-0", "NaN", "Infinity", "-Infinity"],
    ),
    ("decimal(1,1)", &["0.9", "-0.1", "0.0"], &[]),
    ("decimal(15,2)", &["9999999999999.99", "-0.01", "10.00"], &[]),
    ("decimal(18,6)", &["-999999999999.999999", "0.000001", "1.500000"], &[]),
    ("decimal(38,0)", &[DIGITS_38, "-99999999999999999999999999999999999999", "10000000000000000000000"], &[]),
    ("decimal(38,38)", &["0.99999999999999999999999999999999999999", "-0.00000000000000000000000000000000000001"], &[]),
    ("string(3)", &["", "abc", "日本語", "😀😀😀", "007"], &["a\0b"]),
    (
        "string",
        &["", " a ", "NULL", "\\N", "\\.", "1.50", "1e3", "a\r\nb\tc\\", "'\"", "\u{feff}e\u{301}\u{202e}\u{10ffff}"],
        &["\0", "a\0"],
    ),
    ("binary", &["", "00", "00ff005c0a", "c3a9"], &[]),
    ("date", &["0001-01-01", "9999-12-31", "1582-10-10", "2024-02-29"], &[]),
    ("time", &["00:00:00", "23:59:59.999999", "12:00:00.5"], &["23:59:59.9999999", "23:59:59.999999999"]),
    ("timestamp", &["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.000001"], &[]),
    ("timestamp(7)", &["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"], &["9999-12-31 23:59:59.9999999"]),
    ("timestamptz", &["0001-01-01 00:00:00+00:00", "9999-12-31 23:59:59.999999+00:00"], &[]),
    ("uuid", &["00000000-0000-0000-0000-000000000000", "00112233-4455-6677-8899-aabbccddeeff"], &[]),
];

fn round_trip(rig: &Rig, mode: &str) {
    for (index, (data_type, held, doubtful)) in EXTREMES.iter().enumerate() {
        let (table, columns) = (format!("t{index}"), [("v", *data_type)]);
        let rows = [vec![vec![None]], singles(*held), singles(*doubtful)].concat();
        let rejects = rig.load(&columns, &rows, json!({"table": table, "create": true, "keys": ["id"], "mode": mode}));
        assert!(rejects.keys().all(|id| *id > held.len()), "{data_type}: {rejects:?}");
        rig.expect_rest(&table, &columns, &rows, &rejects);
    }
}

#[test]
fn extremes_round_trip_by_insert() {
    each(|rig| round_trip(rig, "insert"));
}

#[test]
fn extremes_round_trip_by_upsert() {
    each(|rig| round_trip(rig, "upsert"));
}

#[test]
fn the_last_tick_is_kept_where_the_database_holds_it() {
    each(|rig| {
        let (columns, rows) = ([("v", "timestamp(7)")], singles(["9999-12-31 23:59:59.9999999"]));
        let rejects = rig.load(&columns, &rows, json!({"table": "t", "create": true}));
        assert_eq!(rejects.len(), rig.pick(0, 1, 0));
        rig.expect_rest("t", &columns, &rows, &rejects);
    });
}

#[test]
fn long_text_and_binary_round_trip_among_short_values() {
    each(|rig| {
        let columns = [("t", "string"), ("b", "binary")];
        let sized = |length: usize| row([&"aé€😀".repeat(length / 10), &"00ff5c".repeat(length / 3)]);
        let rows: Vec<Row> = [10, 250, 260, 4_010, 8_200, 0, 70_000, 1_500_000, 10].map(sized).into();
        let rejects = rig.load(&columns, &rows, json!({"table": "t", "create": true}));
        assert!(rejects.is_empty(), "{rejects:?}");
        rig.expect_rest("t", &columns, &rows, &rejects);
    });
}

/// A round trip would hide a fault that is made both ways.
#[test]
fn the_database_itself_sees_the_same_values() {
    each(|rig| {
        let values = [
            ("n", "int64", "-9223372036854775807", "-9223372036854775807"),
            (
                "d",
                "decimal(38,1)",
                "-1234567890123456789012345678901234567.8",
                "'-1234567890123456789012345678901234567.8'",
            ),
            ("m", "decimal(9,4)", "-0.0012", "-0.0012"),
            ("s", "string", "é😀", rig.pick("'é😀'", "'é😀'", "N'é😀'")),
            ("b", "binary", "00ff", rig.pick("x'00ff'", r"'\x00ff'", "0x00ff")),
            ("born", "date", "0001-02-03", "'0001-02-03'"),
            ("t", "time", "01:02:03.4", "'01:02:03.4'"),
            ("ts", "timestamp", "1969-12-31 23:59:59.000001", "'1969-12-31 23:59:59.000001'"),
            ("z", "timestamptz", "2024-03-01 01:00:00+02:00", "'2024-02-29 23:00:00+00:00'"),
            ("u", "uuid", "00112233-4455-6677-8899-aabbccddeeff", "'00112233-4455-6677-8899-aabbccddeeff'"),
        ];
        let columns = values.map(|(name, data_type, ..)| (name, data_type));
        rig.load(&columns, &[row(values.map(|(_, _, value, _)| value))], json!({"table": "t", "create": true}));
        let tests = values.map(|(name, .., literal)| format!("case when {name} = {literal} then 1 end as {name}"));
        assert_eq!(rig.db.rows(&format!("select {} from t", tests.join(", "))), [["1"; 10].join("|")]);
    });
}

#[test]
fn a_narrow_column_neither_rounds_nor_cuts() {
    each(|rig| {
        let stamp = rig.pick("timestamp", "timestamp(3)", "datetime2(3)");
        let narrow: [(&str, &str, &str, &[&str]); 8] = [
            ("numeric(5,2)", "decimal(9,3)", "999.990", &["0.005", "1000.000"]),
            ("numeric(5,2)", "float64", "0.1", &["0.125", "NaN"]),
            ("smallint", "decimal(9,1)", "32767.0", &["1.5", "32768.0"]),
            ("varchar(3)", "string", "abc", &["abcd", "abc "]),
            ("double precision", "int64", "9007199254740992", &["9007199254740993"]),
            ("date", "timestamp", "2024-02-29 00:00:00", &["2024-02-29 23:59:59"]),
            (stamp, "timestamp(7)", "2024-02-29 00:00:00.123", &["2024-02-29 00:00:00.1239999"]),
            ("int", "string", "12", &["twelve", "", "1.5"]),
        ];
        for (index, (declared, data_type, held, changed)) in narrow.into_iter().enumerate() {
            let (table, columns) = (format!("t{index}"), [("v", data_type)]);
            rig.db.run(&format!("create table {table} (id int, v {declared})"));
            let rows = singles([held].iter().chain(changed));
            let rejects = rig.load(&columns, &rows, json!({"table": table}));
            assert!(rejects.keys().copied().eq(1..rows.len()), "{data_type} into {declared}: {rejects:?}");
            rig.expect_rest(&table, &columns, &rows, &rejects);
        }
    });
}

/// Columns that were not made by Penstock, where a database would change some values in silence.
#[test]
fn other_declarations_keep_a_value_or_refuse_it() {
    each(|rig| {
        let long = ["1.5000000000", "1234567890123456789012345678.0123456789", "1234567.0123456789"];
        let others: [(&str, &str, &[&str]); 4] = [
            ("decimal(38,10)", "decimal(38,10)", &long),
            (rig.pick("numeric", "numeric", "numeric(38,10)"), "decimal(38,10)", &long),
            ("bigint", "uint64", &["1", "18446744073709551615"]),
            ("real", "float64", &["0.5", "0.1234567890123", "1e300"]),
        ];
        for (index, (declared, data_type, values)) in others.into_iter().enumerate() {
            for mode in ["insert", "upsert"] {
                let (table, columns, rows) = (format!("{mode}{index}"), [("v", data_type)], singles(values));
                rig.db.run(&format!("create table {table} (id int primary key, v {declared})"));
                let rejects = rig.load(&columns, &rows, json!({"table": table, "mode": mode}));
                assert!(!rejects.contains_key(&0), "{declared}: {rejects:?}");
                rig.expect_rest(&table, &columns, &rows, &rejects);
            }
        }
    });
}
