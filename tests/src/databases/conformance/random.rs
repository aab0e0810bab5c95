//! Seeded random rows of every type.

use penstock_sdk::columns::{Date, Decimal, Time, Timestamp, Uuid, Value};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::rig::{Row, each};

fn shown<T: Into<Value<'static>> + std::fmt::Debug + 'static>(
    values: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<String> {
    values.prop_map(|value| value.into().to_string()).boxed()
}

/// With any count of digits, and of zeros at their end.
fn decimals(precision: u8, scale: u8) -> BoxedStrategy<String> {
    shown((any::<i128>(), 0..=precision, 0..=precision).prop_map(move |(units, digits, zeros)| {
        let units = units % Decimal::power_of_ten(digits.max(zeros));
        Decimal { units: units - units % Decimal::power_of_ten(digits.min(zeros)), scale }
    }))
}

fn columns() -> Vec<(&'static str, BoxedStrategy<String>)> {
    let instants = || (Timestamp::MIN.micros()..=Timestamp::MAX.micros()).prop_map(Timestamp::from_micros);
    vec![
        ("bool", shown(any::<bool>())),
        ("int16", shown(any::<i16>())),
        ("int64", shown(any::<i64>())),
        ("uint64", shown(any::<u64>())),
        ("float32", shown(prop::num::f32::NORMAL | prop::num::f32::NEGATIVE | prop::num::f32::POSITIVE)),
        ("float64", shown(prop::num::f64::NORMAL | prop::num::f64::NEGATIVE | prop::num::f64::POSITIVE)),
        ("decimal(15,0)", decimals(15, 0)),
        ("decimal(15,15)", decimals(15, 15)),
        ("decimal(18,4)", decimals(18, 4)),
        ("decimal(38,10)", decimals(38, 10)),
        ("decimal(38,30)", decimals(38, 30)),
        ("string(12)", r"[^\x00]{0,12}".boxed()),
        ("string", r#"[-+.e0-9 ,"'\\\r\n\t]{0,6}"#.boxed()),
        ("binary", "([0-9a-f]{2}){0,20}".boxed()),
        ("date", shown((Date::MIN.days..=Date::MAX.days).prop_map(|days| Date { days }))),
        ("time", shown((0..86_400_000_000i64).prop_map(|micros| Time { nanos: micros * 1000 }))),
        ("timestamp", shown(instants())),
        ("timestamptz", shown(instants().prop_map(Value::TimestampTz))),
        ("uuid", shown(any::<[u8; 16]>().prop_map(Uuid))),
    ]
}

#[test]
fn random_rows_round_trip() {
    let (types, values): (Vec<_>, Vec<_>) = columns().into_iter().unzip();
    let row: Vec<_> = values.into_iter().map(|values| prop::option::weighted(0.9, values)).collect();
    let mut seeded = TestRunner::deterministic();
    let rows: Vec<Row> = (0..1500).map(|_| row.new_tree(&mut seeded).unwrap().current()).collect();
    let names: Vec<String> = (0..types.len()).map(|index| format!("c{index}")).collect();
    let columns: Vec<_> = names.iter().map(String::as_str).zip(types).collect();
    each(|rig| {
        let rejects = rig.load(&columns, &rows, json!({"table": "t", "create": true}));
        assert!(rejects.is_empty(), "{rejects:?}");
        rig.expect_rest("t", &columns, &rows, &rejects);
    });
}
