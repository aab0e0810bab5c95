//! Seeded random values through scripts.

use penstock_sdk::columns::{Date, Decimal, Time, Timestamp, Uuid, Value};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::folder::{Folder, package};

fn shown<T: Into<Value<'static>> + std::fmt::Debug + 'static>(
    values: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<String> {
    values.prop_map(|value| value.into().to_string()).boxed()
}

/// With any count of digits, and often next to where JavaScript's numbers stop being exact.
fn units(precision: u8) -> impl Strategy<Value = i128> {
    let any_length = (any::<i128>(), 0..=precision).prop_map(|(units, digits)| units % Decimal::power_of_ten(digits));
    let edge = (prop::sample::select(&[31, 53, 63][..]), -2..=2i128, any::<bool>())
        .prop_map(|(bits, step, is_negative)| ((1 << bits) + step) * if is_negative { -1 } else { 1 });
    prop_oneof![4 => any_length, 1 => edge].prop_map(move |units| units % Decimal::power_of_ten(precision))
}

fn decimals(precision: u8, scale: u8) -> BoxedStrategy<String> {
    shown(units(precision).prop_map(move |units| Decimal { units, scale }))
}

fn columns() -> Vec<(&'static str, BoxedStrategy<String>)> {
    let instants = || (Timestamp::MIN.micros()..=Timestamp::MAX.micros()).prop_map(Timestamp::from_micros);
    vec![
        ("bool", shown(any::<bool>())),
        ("int8", shown(any::<i8>())),
        ("int16", shown(any::<i16>())),
        ("int32", shown(any::<i32>())),
        ("int64", shown(units(20).prop_map(|units| units as i64))),
        ("uint8", shown(any::<u8>())),
        ("uint16", shown(any::<u16>())),
        ("uint32", shown(any::<u32>())),
        ("uint64", shown(units(20).prop_map(|units| units as u64))),
        ("float32", shown(prop::num::f32::ANY)),
        ("float64", shown(prop::num::f64::ANY)),
        ("decimal(18,4)", decimals(18, 4)),
        ("decimal(38,0)", decimals(38, 0)),
        ("decimal(38,38)", decimals(38, 38)),
        ("string(12)", r"(?s).{0,12}".boxed()),
        ("string", r#"[\x00a-cé ,"\\\r\n\u{feff}\u{fffd}\u{10ffff}]{0,6}"#.boxed()),
        ("binary", "([0-9a-f]{2}){0,20}".boxed()),
        ("date", shown((Date::MIN.days..=Date::MAX.days).prop_map(|days| Date { days }))),
        ("time", shown((0..=Time::MAX.nanos).prop_map(|nanos| Time { nanos }))),
        ("timestamp", shown(instants())),
        ("timestamp(7)", shown((Timestamp::MIN.ticks..=Timestamp::MAX.ticks).prop_map(|ticks| Timestamp { ticks }))),
        ("timestamptz", shown(instants().prop_map(Value::TimestampTz))),
        ("uuid", shown(any::<[u8; 16]>().prop_map(Uuid))),
    ]
}

const ROUND_TRIP: &str = r#"
penstock: 1
variables: {held: {type: rowset}}
tasks:
  through:
    max_rows: 50
    flow:
      read: {use: flat-file-source, with: {path: in.csv, columns: &columns COLUMNS}}
      direct: {use: flat-file-destination, from: read, with: {path: direct.csv}}
      declared: {use: script-transform, from: read, with: {columns: *columns, script: "function processRow() {}"}}
      texts:
        use: script-transform
        from: declared
        with:
          script: |
            function processRow(row) {
              for (const [name, value] of Object.entries(row)) {
                if (value && !(value instanceof Uint8Array)) row[name] = String(value)
              }
            }
      again: {use: script-reshape, from: texts, with: {keep_columns: true, script: "const processRow = row => emit(row)"}}
      hold: {use: recordset-destination, from: again, with: {variable: held}}
  store:
    after: [through]
    use: script-task
    with: {variables: [held], script: "variables.held = variables.held"}
  back:
    after: [store]
    flow:
      make: {use: script-source, with: {variables: [held], columns: *columns, script: "const rows = () => variables.held"}}
      save: {use: flat-file-destination, from: make, with: {path: scripted.csv}}
"#;

#[test]
fn values_of_every_type_come_back_from_every_kind_of_script_as_they_were() {
    let (types, values): (Vec<_>, Vec<_>) = columns().into_iter().unzip();
    let names: Vec<_> = (0..types.len()).map(|index| format!("c{index}")).collect();
    let (mut seeded, mut text) = (TestRunner::deterministic(), names.join(",") + "\n");
    for row in 0..600 {
        // A buffer without NULLs takes another way.
        let cell = |values: &BoxedStrategy<String>| match row >= 300 && seeded.rng().next_u32() % 5 == 0 {
            true => String::new(),
            false => format!("\"{}\"", values.new_tree(&mut seeded).unwrap().current().replace('"', "\"\"")),
        };
        text += &(values.iter().map(cell).collect::<Vec<_>>().join(",") + "\n");
    }
    let declared: Vec<_> = names.iter().zip(types).map(|(name, data_type)| format!("{name}: '{data_type}'")).collect();
    let folder = Folder::new();
    folder.write("in.csv", text);
    folder.write("package.yaml", ROUND_TRIP.replace("COLUMNS", &format!("{{{}}}", declared.join(", "))));
    folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
    let (direct, scripted) = (folder.read("direct.csv"), folder.read("scripted.csv"));
    direct.split('\n').zip(scripted.split('\n')).for_each(|(direct, scripted)| assert_eq!(direct, scripted));
    assert!(direct == scripted && direct.lines().count() > 600);
}

const ARITHMETIC: &str = r#"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: "decimal(18,4)", b: "decimal(18,1)"}}}
  step:
    use: script-reshape
    from: read
    with:
      columns: {results: string}
      script: |
        function processRow({a, b}) {
          const results = [a.plus(b), a.minus(b), a.times(b), a.compare(b), a.compare(7), a.round(3), a.round(3, 'half-even')]
          emit({results: [...results, a.round(1, 'floor'), b.eq(0) ? 0 : a.dividedBy(b, 6)].join(' ')})
        }
  save: {use: flat-file-destination, from: step, with: {path: "-", header: false}}"#;

#[test]
fn decimal_arithmetic_agrees_with_128_bit_integers() {
    let text = |units, scale| Value::Decimal(Decimal { units, scale }).to_string();
    let half_up = |a: i128, b: i128| (a.abs() * 2 + b.abs()) / (b.abs() * 2) * a.signum() * b.signum();
    let (mut seeded, mut input, mut expected) = (TestRunner::deterministic(), String::from("a,b\n"), Vec::new());
    for _ in 0..2000 {
        let (a, b) = (units(18), units(18)).new_tree(&mut seeded).unwrap().current();
        input += &format!("{},{}\n", text(a, 4), text(b, 1));
        let half_even = if a.abs() % 20 == 5 { a / 10 } else { half_up(a, 10) };
        let results = [
            text(a + b * 1000, 4),
            text(a - b * 1000, 4),
            text(a * b, 5),
            text((a - b * 1000).signum(), 0),
            text((a - 70_000).signum(), 0),
            text(half_up(a, 10), 3),
            text(half_even, 3),
            text(a.div_euclid(1000), 1),
            if b == 0 { "0".into() } else { text(half_up(a * 1000, b), 6) },
        ];
        expected.push(results.join(" "));
    }
    let folder = Folder::new();
    folder.write("in.csv", input).write("package.yaml", package(ARITHMETIC));
    let found = folder.penstock(&["run", "package.yaml"]).expect(0, &[]).stdout;
    assert_eq!(found.lines().count(), expected.len());
    found.lines().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected));
}
