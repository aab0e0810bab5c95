//! Whatever the file, the source reads it with the properties guessed for it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// The properties and the notes, or `None` for a file that is declined or refused.
fn guessed(file: &[u8]) -> Option<(Json, Vec<String>)> {
    let (mut properties, mut notes) = (Properties::from_iter([("path".into(), "in".into())]), Notes::default());
    let sample = Sample::decode(file, &Given::new(), &mut properties, &mut notes).ok()??;
    match describe(&sample, &Given::new(), &mut properties, &mut notes) {
        Ok(_) => Some((properties.into(), notes.into_lines().collect())),
        Err(error) if ["file.empty", "file.quote"].contains(&error.code()) => None,
        Err(error) => panic!("{error} in {:?}", String::from_utf8_lossy(file)),
    }
}

/// The canonical text of every value, and the number of rows rejected.
fn loaded(properties: &Json, file: &[u8]) -> (Vec<Vec<String>>, usize) {
    let trial = Trial::read(properties, &Bytes::copy_from_slice(file)).unwrap();
    let row = |buffer: &Buffer, row| buffer.columns().iter().map(|column| column.value(row).to_string()).collect();
    let rows = trial.buffers.iter().flat_map(|buffer| (0..buffer.rows()).map(move |index| row(buffer, index)));
    (rows.collect(), trial.rejected)
}

fn type_of(values: &[&str]) -> Json {
    let rows: String = values.iter().enumerate().map(|(id, value)| format!("{id}\t{value}\n")).collect();
    let file = format!("id\tvalue\n{rows}");
    let (properties, _) = guessed(file.as_bytes()).unwrap();
    assert_eq!(loaded(&properties, file.as_bytes()).1, 0, "{values:?}");
    properties["columns"]["value"].clone()
}

#[test]
fn a_type_loses_nothing() {
    let dated = |data_type: &str, format: &str| json!({"type": data_type, "format": format});
    let cases: &[(&[&str], Json)] = &[
        (&["1", "-20", " 300 "], json!("int64")),
        (&["1", "007"], json!("string")),
        (&["4111111111111111", "12"], json!("string")),
        (&["+4930123456", "+441234567"], json!("string")),
        (&["123 456 789", "987 654 321"], json!("string")),
        (&["12E3", "45E1"], json!("string")),
        (&["1.23457E+15", "12"], json!("string")),
        (&["1.5", "(2.250)", "3-"], json!("decimal(18,3)")),
        (&["1234567890123456.5"], json!("decimal(38,1)")),
        (&["1.58E-03", "0.25"], json!("float64")),
        (&["1.5e-3", "0.12345678901234567891"], json!("decimal(38,20)")),
        (&["1e-400", "2.5"], json!("string")),
        (&["1.2.10", "2.3.11"], json!("string")),
        (&["TRUE", "false"], json!("bool")),
        (&["{694215B7-08F7-4C0D-ACB1-D734BA44C0C8}"], json!("uuid")),
        (&["2024-02-29", "1 Mar 2024"], json!("date")),
        (&["2024-02-29", "2023-02-29"], json!("string")),
        (&["2024-02-29", "2024-03-01 10:00:00"], json!("timestamp")),
        (&["2024-02-29 10:00:00.1234567"], json!("timestamp(7)")),
        (&["2024-02-29 10:00:00.123456789"], json!("string")),
        (&["2024-02-29T10:00:00Z"], json!("timestamptz")),
        (&["10:00", "23:59:59"], json!("time")),
        (&["1:30", "2:45"], json!("string")),
        (&["01/02/2024", "03/04/2024"], json!("string")),
        (&["13/02/2024", "02/13/2024"], json!("string")),
        (&["01.02.2024", "13.02.2024"], dated("date", "%d.%m.%Y")),
        (&["1/2/2024 0:00", "1/13/2024", "1/14/2024 10:30"], dated("timestamp", "%m/%d/%Y %H:%M")),
        (&["1/13/2024 1:05:00 PM"], dated("timestamp", "%m/%d/%Y %I:%M:%S %p")),
        (&["29-Feb-24"], dated("date", "%d-%b-%y")),
        (&["20240229", "19991231"], dated("date", "%Y%m%d")),
        (&["20240229", "20240230"], json!("int64")),
    ];
    for (values, expected) in cases {
        assert_eq!(type_of(values), *expected, "{values:?}");
    }
}

#[test]
fn many_groups_of_three_beside_small_integers_are_thousands() {
    for mark in [',', '.'] {
        let file: String = (1..=20).map(|id| format!("{id}\t{id}{mark}250\n")).chain(["21\t980\n".into()]).collect();
        let (properties, notes) = guessed(file.as_bytes()).unwrap();
        assert_eq!(loaded(&properties, file.as_bytes()).0[0], ["1", "1250"]);
        assert!(notes[0].contains("is read as one of thousands"), "{notes:?}");
    }
}

#[test]
fn a_late_value_decides_the_type() {
    let mut values = vec!["12"; 70_000];
    values.push("0.125");
    assert_eq!(type_of(&values), json!("decimal(18,3)"));
}

#[test]
fn a_file_past_the_limit_is_noted_and_keeps_its_last_rows() {
    let file = format!("id,note\n{}", format!("1,\"{}\"\n", "\n".repeat(999)).repeat(2001));
    let (properties, notes) = guessed(file.as_bytes()).unwrap();
    assert_eq!(properties, json!({"path": "in", "delimiter": ",", "columns": {"id": "int64", "note": "string"}}));
    assert!(notes[0].starts_with("Only the first 2000000 lines were read."), "{notes:?}");
}

#[test]
fn too_many_columns_are_refused() {
    let sample = Sample { text: vec!["a"; MOST_COLUMNS + 1].join(",").into(), complete: true, named_delimiter: None };
    let error = describe(&sample, &Given::new(), &mut Properties::new(), &mut Notes::default()).unwrap_err();
    assert_eq!(error.to_string(), "the file has more than 16384 columns, too many to guess");
}

fn soup() -> impl Strategy<Value = String> {
    let pieces = [
        ",",
        ",",
        ", ",
        ";",
        "\t",
        "|",
        "\n",
        "\n",
        "\r\n",
        "\"",
        "\"x\"",
        "'",
        " ",
        "   ",
        "a",
        "name",
        "1",
        "0",
        "234",
        ".",
        "-",
        "e",
        "é",
        "NA",
        "NULL",
        "13/02/2024",
        "10:30",
        "Total",
        "---",
        "a,b\n",
        "1,2\n",
        "sep=;\n",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..40).prop_map(|pieces| pieces.concat())
}

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn every_rejected_row_is_announced(text in soup()) {
        let file = text.into_bytes();
        if let Some((properties, notes)) = guessed(&file) {
            let announced = notes.iter().find(|note| note.contains("cannot be read, the first"));
            let announced = announced.map_or(0, |note| note.split(' ').next().unwrap().parse().unwrap());
            prop_assert_eq!(loaded(&properties, &file).1, announced, "{} {:?}", properties, String::from_utf8_lossy(&file));
        }
    }

    #[test]
    fn whatever_passes_for_a_number_loads(values in prop::collection::vec("[-+(]?[0-9]{1,3}([.,' ][0-9]{2,3}){0,3}([eE]-?[0-9]{1,3})?[-)]?", 1..3)) {
        type_of(&values.iter().map(String::as_str).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_written_table_comes_back(
        rows in prop::collection::vec((0..10_000u32, "[a-z][a-z ,;|\"\n]{0,12}[a-z]x", 0..100_000u32), 2..20),
        delimiter in prop::sample::select(vec![b',', b';', b'\t', b'|']),
        title in prop::sample::select(vec!["", "Stock report\n", "Stock, week 12\n\n"]),
    ) {
        let rows: Vec<_> = rows.into_iter().map(|(id, text, cents)| vec![id.to_string(), text, format!("{}.{:02}", cents / 100, cents % 100)]).collect();
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(title.as_bytes().to_vec());
        writer.write_record(["id", "text", "price"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let file = writer.into_inner().unwrap();
        let (properties, _) = guessed(&file).unwrap();
        prop_assert_eq!(&properties["columns"], &json!({"id": "int64", "text": "string", "price": "decimal(18,2)"}));
        prop_assert_eq!(loaded(&properties, &file), (rows, 0));
    }
}
