//! The table against a `HashMap` of keys compared by value.

use std::collections::HashMap;

use penstock_sdk::columns::{ColumnBuilder, NO_ROW};
use penstock_sdk::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::keys::Keys;
use crate::rule::{Folding, Rule};
use crate::table::{Duplicate, OnDuplicate, Table};

const NUMBERS: [DataType; 9] = [
    DataType::Int8,
    DataType::Int32,
    DataType::Int64,
    DataType::UInt8,
    DataType::UInt32,
    DataType::UInt64,
    DataType::decimal(9, 2),
    DataType::decimal(18, 0),
    DataType::decimal(30, 1),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Null,
    Hundredths(i128),
    Text(String),
}

fn find(
    reference: &[Column],
    input: &[Column],
    folding: Folding,
    match_nulls: bool,
    on_duplicate: OnDuplicate,
) -> Result<Vec<u32>, Duplicate> {
    let rules = input
        .iter()
        .zip(reference)
        .map(|(ours, theirs)| Rule::pair(ours.data_type(), theirs.data_type(), folding).unwrap());
    let (ours, theirs): (Vec<_>, Vec<_>) = rules.unzip();
    let (ours, theirs): (Vec<_>, Vec<_>) = (input.iter().zip(ours).collect(), reference.iter().zip(theirs).collect());
    let table = Table::build(&Keys::new(&theirs, match_nulls).unwrap(), on_duplicate)?;
    Ok(Table::from_columns(&table.to_columns()).find(&Keys::new(&ours, match_nulls).unwrap()))
}

fn model(
    reference: &[Column],
    input: &[Column],
    folding: Folding,
    match_nulls: bool,
    on_duplicate: OnDuplicate,
) -> Result<Vec<u32>, Duplicate> {
    let part = |value: Value<'_>| match value {
        Value::Int(units) => Part::Hundredths(units * 100),
        Value::Decimal(decimal) => Part::Hundredths(decimal.rescale(2).unwrap().0),
        Value::Text(text) => {
            let text = if folding.trim { text.trim() } else { text };
            Part::Text(if folding.ignore_case { text.to_lowercase() } else { text.into() })
        }
        _ => Part::Null,
    };
    let key = |columns: &[Column], row| columns.iter().map(|column| part(column.value(row))).collect::<Vec<_>>();
    let mut rows = HashMap::new();
    for row in (0..reference[0].len()).filter(|row| match_nulls || !key(reference, *row).contains(&Part::Null)) {
        match (rows.get(&key(reference, row)), on_duplicate) {
            (Some(first), OnDuplicate::Fail) => return Err(Duplicate(*first, row)),
            (Some(_), OnDuplicate::First) => {}
            _ => drop(rows.insert(key(reference, row), row)),
        }
    }
    Ok((0..input[0].len()).map(|row| rows.get(&key(input, row)).map_or(NO_ROW, |row| *row as u32)).collect())
}

/// Numbers that a type cannot hold are cut or become NULL.
fn column(data_type: DataType, rows: usize) -> BoxedStrategy<Column> {
    if data_type.is_string() {
        let text = prop::collection::vec(prop::sample::select(vec!["a", "A", " ", "é", "É", "\0", "\u{1}"]), 0..3);
        let texts = prop::collection::vec(prop::option::weighted(0.9, text.prop_map(|letters| letters.concat())), rows);
        return texts
            .prop_map(move |texts| Column::from_values(data_type, texts.iter().map(Option::as_ref)).unwrap())
            .boxed();
    }
    let edges = [-1, 255, u32::MAX.into(), i64::MIN.into(), i64::MAX.into(), u64::MAX.into(), 1 << 64];
    let hundredths = prop_oneof![
        8 => (-8i128..8).prop_map(|halves| halves * 50),
        1 => prop::sample::select(edges.to_vec()).prop_map(|edge: i128| edge * 100),
    ];
    let build = move |values: Vec<Option<i128>>| {
        let mut builder = ColumnBuilder::new(data_type, rows);
        values.into_iter().for_each(|units| drop(builder.push(units.map(|units| Decimal { units, scale: 2 }))));
        builder.finish()
    };
    prop::collection::vec(prop::option::weighted(0.9, hundredths), rows).prop_map(build).boxed()
}

fn sides() -> impl Strategy<Value = (Vec<Column>, Vec<Column>)> {
    let number = || prop::sample::select(NUMBERS.to_vec());
    let pair = prop_oneof![2 => (number(), number()), 1 => Just((DataType::STRING, DataType::STRING))];
    (prop::collection::vec(pair, 1..3), 0..40usize).prop_flat_map(|(pairs, rows)| {
        let columns = pairs.into_iter().map(|(theirs, ours)| (column(theirs, rows), column(ours, 70)));
        columns.unzip::<_, _, Vec<_>, Vec<_>>()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn finds_what_a_hash_map_finds(
        (reference, input) in sides(),
        (ignore_case, trim, match_nulls) in any::<(bool, bool, bool)>(),
        on_duplicate in prop::sample::select(vec![OnDuplicate::Fail, OnDuplicate::First, OnDuplicate::Last]),
    ) {
        let folding = Folding { ignore_case, trim };
        prop_assert_eq!(
            find(&reference, &input, folding, match_nulls, on_duplicate),
            model(&reference, &input, folding, match_nulls, on_duplicate)
        );
    }
}

fn find_one(reference: Column, input: Column, folding: Folding) -> Vec<u32> {
    find(&[reference], &[input], folding, false, OnDuplicate::Fail).unwrap()
}

#[test]
fn finds_every_key_of_a_full_table() {
    let keys = |rows: i64| Column::from_vec(DataType::Int64, (0..rows).map(|row| (row - 99) << 20).collect());
    let expected: Vec<u32> = (0..32_768).chain([NO_ROW; 7_232]).collect();
    assert_eq!(find_one(keys(32_768), keys(40_000), Folding::default()), expected);
}

#[test]
fn zeros_are_one_key_and_so_are_nans() {
    let reference = Column::from_vec(DataType::Float64, vec![0.0, f64::NAN, 0.1, 0.5]);
    let input = Column::from_vec(DataType::Float32, vec![-0.0, -f32::NAN, 0.1, 0.5]);
    assert_eq!(find_one(reference, input, Folding::default()), [0, 1, NO_ROW, 3]);
}

#[test]
fn a_date_equals_its_midnight() {
    let dates = Column::from_vec(DataType::Date, vec![-1i32, 0]);
    let moments = Column::from_vec(DataType::Timestamp, vec![-86_400_000_000i64, -1, 0]);
    assert_eq!(find_one(dates.clone(), moments.clone(), Folding::default()), [0, NO_ROW, 1]);
    assert_eq!(find_one(moments, dates, Folding::default()), [0, 2]);
}

#[test]
fn letters_with_two_forms_match_without_case() {
    let texts = |texts: [&str; 3]| Column::from_values(DataType::STRING, texts).unwrap();
    let folding = Folding { ignore_case: true, trim: false };
    assert_eq!(find_one(texts(["straße", "οδός", "e"]), texts(["STRASSE", "ΟΔΌΣ", "É"]), folding), [0, 1, NO_ROW]);
}

#[test]
fn inexact_comparisons_are_refused() {
    use DataType::*;
    for (a, b) in [
        (Int64, Float64),
        (DataType::decimal(5, 2), Float64),
        (Int32, DataType::STRING),
        (Timestamp, TimestampTz),
        (Date, Int32),
    ] {
        assert!(Rule::pair(a, b, Folding::default()).is_none() && Rule::pair(b, a, Folding::default()).is_none());
    }
}
