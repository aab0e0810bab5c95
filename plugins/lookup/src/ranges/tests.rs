//! The index against a scan of every range.

use std::cmp::Ordering;

use penstock_sdk::columns::{ColumnBuilder, NO_ROW};
use penstock_sdk::prelude::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{RangeRule, Ranges};
use crate::index::{CONTESTED, Winner};
use crate::properties::Includes;
use crate::rule::Folding;
use crate::table::Duplicate;

const NUMBERS: &[DataType] =
    &[DataType::Int8, DataType::UInt64, DataType::decimal(9, 2), DataType::decimal(38, 0), DataType::decimal(38, 36)];
const MOMENTS: &[DataType] = &[DataType::Date, DataType::Timestamp, DataType::Timestamp7];
const FLOATS: &[DataType] = &[DataType::Float32, DataType::Float64, DataType::Int8];
const TEXTS: &[&str] = &["", " ", "a", "A", "a ", "a\0", "ab", "b", "é", "É", "z"];
const QUARTER_DAY: i64 = 6 * 3600 * 10_000_000;

/// Quarters, which a type that cannot hold one cuts or makes NULL, and now and then an extreme.
fn column(data_type: DataType, seeds: &[Option<i8>]) -> Column {
    let mut builder = ColumnBuilder::new(data_type, seeds.len());
    for seed in seeds {
        let Some(seed) = *seed else {
            builder.push_null();
            continue;
        };
        let float = [(-12, f64::NEG_INFINITY), (-1, -0.0), (10, f64::INFINITY), (11, f64::NAN)];
        let float = float.iter().find(|(at, _)| *at == seed).map_or(f64::from(seed) / 4.0, |(_, float)| *float);
        let value = match data_type {
            DataType::Float32 => Value::Float32(float as f32),
            DataType::Float64 => Value::Float64(float),
            DataType::Date => Value::Date(Date { days: (seed / 4).into() }),
            DataType::STRING => Value::Text(TEXTS[seed.unsigned_abs() as usize % TEXTS.len()]),
            _ if MOMENTS.contains(&data_type) => Timestamp { ticks: i64::from(seed) * QUARTER_DAY }.into(),
            _ if seed.abs() == 11 => Decimal { units: i128::from(seed) * 10i128.pow(18), scale: 0 }.into(),
            _ => Decimal { units: i128::from(seed) * 25, scale: 2 }.into(),
        };
        builder.push(value).ok();
    }
    builder.finish()
}

fn compare(a: Value<'_>, b: Value<'_>, Folding { ignore_case, trim }: Folding) -> Option<Ordering> {
    let fold = |text: &str| {
        let text = if trim { text.trim() } else { text };
        if ignore_case { text.to_uppercase() } else { text.to_owned() }
    };
    let number = |value: Value<'_>| match value {
        Value::Date(date) => f64::from(date.days) * 4.0,
        Value::Timestamp(at) => (at.ticks / QUARTER_DAY) as f64,
        Value::Float32(float) => float.into(),
        Value::Float64(float) => float,
        exact => exact.to_string().parse().unwrap(),
    };
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => Some(fold(a).cmp(&fold(b))),
        _ => number(a).partial_cmp(&number(b)),
    }
}

fn types() -> impl Strategy<Value = [DataType; 3]> {
    select(vec![NUMBERS, MOMENTS, FLOATS, &[DataType::STRING]]).prop_flat_map(|types| [(); 3].map(|()| select(types)))
}

fn seed() -> impl Strategy<Value = Option<i8>> {
    prop::option::weighted(0.85, -12i8..12)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn finds_what_a_scan_finds(
        [input, from, to] in types(),
        reference in prop::collection::vec((0..4u32, seed(), seed()), 0..14),
        has in select(vec![[true, true], [true, true], [true, false], [false, true]]),
        includes in select(vec![Includes::From, Includes::To, Includes::Both, Includes::Neither]),
        winner in select(vec![Winner::Refuse, Winner::Nobody, Winner::First, Winner::Last]),
        (ignore_case, trim) in any::<(bool, bool)>(),
    ) {
        let folding = Folding { ignore_case, trim };
        let (froms, tos): (Vec<_>, Vec<_>) = reference.iter().map(|(_, from, to)| (*from, *to)).unzip();
        let rows = Buffer::new(reference.len(), vec![column(from, &froms), column(to, &tos)]);
        // The key 3 stands for NULL.
        let group = |key| reference.iter().position(|row| row.0 == key && key < 3).map_or(NO_ROW, |row| row as u32);
        let groups: Vec<u32> = reference.iter().map(|row| group(row.0)).collect();
        let bounds = [has[0].then_some((0, from)), has[1].then_some((1, to))];
        let rule = RangeRule::new(input, bounds, includes, folding).unwrap();
        let values = column(input, &(-12..12).map(Some).chain([None]).collect::<Vec<_>>());

        let closed = [Includes::From, Includes::To].map(|end| includes == end || includes == Includes::Both);
        let holds = |row: usize, value: Value<'_>| {
            let within = |side: usize, inward: Ordering| match rows.columns()[side].value(row) {
                bound if bound == Value::Null || !has[side] => true,
                bound => compare(value, bound, folding).is_some_and(|it| it == inward || (it.is_eq() && closed[side])),
            };
            let is_ordered = value != Value::Null && compare(value, value, folding).is_some();
            is_ordered && within(0, Ordering::Greater) && within(1, Ordering::Less)
        };
        let ranges = match Ranges::build(&rule, &rows, &groups, winner) {
            Ok(ranges) => Ranges::from_columns(&ranges.to_columns()),
            Err(Duplicate(first, second)) => {
                prop_assert!(winner == Winner::Refuse && first < second && groups[first] == groups[second]);
                return Ok(());
            }
        };
        for key in 0..4 {
            let mut found = vec![group(key); values.len()];
            ranges.find(&rule, &values, &mut found);
            for (value, found) in values.iter().zip(found) {
                let matches = |row: &usize| key < 3 && reference[*row].0 == key && holds(*row, value);
                let expected = match (&(0..reference.len()).filter(matches).collect::<Vec<_>>()[..], winner) {
                    ([], _) => NO_ROW,
                    ([row], _) | ([row, ..], Winner::First) | ([.., row], Winner::Last) => *row as u32,
                    _ => CONTESTED,
                };
                prop_assert_eq!(found, expected, "{:?}", value);
            }
        }
    }
}

#[test]
fn ranges_that_only_touch_do_not_overlap() {
    let rows = Buffer::new(2, [[0, 4], [4, 8]].map(|seeds| column(DataType::Date, &seeds.map(Some))).into());
    let build = |includes| {
        let bounds = [Some((0, DataType::Date)), Some((1, DataType::Date))];
        let rule = RangeRule::new(DataType::Date, bounds, includes, Folding::default()).unwrap();
        Ranges::build(&rule, &rows, &[0, 0], Winner::Refuse).err()
    };
    assert_eq!([Includes::From, Includes::To, Includes::Both].map(build), [None, None, Some(Duplicate(0, 1))]);
}
