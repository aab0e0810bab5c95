use penstock_columns::{Column, DataType, Decimal, Value};
use penstock_expr::evaluate;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::World;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn words(list: &'static str) -> impl Strategy<Value = String> + Clone {
    select(Vec::from_iter(list.split(' ').map(String::from)))
}

/// Each column's name, type and awkward values.
const COLUMNS: [(&str, &str, &str); 12] = [
    ("i", "int32", "0|-1|2147483647|-2147483648|NULL|3"),
    ("l", "int64", "9223372036854775807|2|0|-9223372036854775808|1|NULL"),
    ("u", "uint8", "255|0|NULL|1|2|200"),
    ("n", "decimal(9,2)", "0.5|NULL|-9999999.99|0|2.5|3"),
    ("w", "decimal(38,20)", "NULL|999999999999999999.99999999999999999999|-0.5|1|0|3"),
    ("f", "float64", "0|1e308|-2.5|NULL|0.1|3"),
    ("s", "string", "|12|a😀é|2024-02-29|NULL| 1.5 "),
    ("b", "bool", "true|false|NULL|true|false|true"),
    ("d", "date", "0001-01-01|9999-12-31|2024-02-29|NULL|1969-12-31|1970-01-01"),
    ("t", "timestamp(7)", "0001-01-01|9999-12-31 23:59:59.9999999|NULL|2000-01-01|1969-12-31 12:00:00|1970-01-01"),
    ("z", "timestamptz", "0001-01-01 00:00Z|9999-12-31 23:59:59Z|2024-02-29 00:00Z|NULL|NULL|1970-01-01 00:00Z"),
    ("c", "time", "00:00:00|23:59:59.999999999|NULL|12:00:00|01:02:03|01:02:03.5"),
];

/// Expressions in which `$x` stands for a column or variable. Many have a type error.
fn expressions() -> impl Strategy<Value = String> {
    let leaf = words("$i $i $l $u $n $w $f $s $s $b $d $t $z $c 2 -1 0.25 \"1\" TRUE");
    leaf.prop_recursive(3, 8, 3, |inner| {
        let types = words(
            "I1 I8 UI8 R4 R8 CY BOOL DECIMAL,28 NUMERIC,5,1 WSTR,3 WSTR,40 STR,4,1252 NTEXT DBDATE DATE DBTIME \
             DBTIMESTAMP FILETIME DBTIMESTAMPOFFSET,3",
        );
        let unary = words("-( !( ~( ABS( FLOOR( CEILING( SIGN( HEX( LEN( UPPER( ISNULL( TRY( MONTH( DATEPART(\"wk\",");
        let binary = words(
            "ROUND( LEFT( RIGHT( COALESCE( REPLACENULL( NULLIF( CONCAT( TOKENCOUNT( DATEADD(\"m\", DATEDIFF(\"d\",",
        );
        let operators = words("+ - * / % < <= == != > & | && ||");
        prop_oneof![
            (types, inner.clone()).prop_map(|(ty, a)| format!("(DT_{ty}){a}")),
            (unary, inner.clone()).prop_map(|(open, a)| format!("{open}{a})")),
            (binary, inner.clone(), inner.clone()).prop_map(|(open, a, b)| format!("{open}{a}, {b})")),
            (inner.clone(), operators, inner.clone()).prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            (inner.clone(), inner).prop_map(|(a, b)| format!("($b ? {a} : {b})")),
        ]
    })
}

fn decimals(precision: u8, scale: u8, units: impl Iterator<Item = i128>) -> Column {
    Column::from_values(DataType::decimal(precision, scale), units.map(|units| Decimal { units, scale })).unwrap()
}

fn joined(values: impl Iterator<Item = impl ToString>) -> String {
    values.map(|value| value.to_string()).collect::<Vec<_>>().join("|")
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_gives_a_value_or_an_error_inside_it(
        parts in prop::collection::vec(words("( ( ) ) ? : , . + - ! && == = 1 0x 1. e \" \\ x é [ ] @ DT_I4 NULL LEN COALESCE TRY TRUE"), 0..12),
    ) {
        let text = parts.concat();
        if let Err(error) = evaluate(&text, &World::default()) {
            prop_assert!(error.offset.is_some_and(|offset| text.is_char_boundary(offset)), "{}", error);
        }
    }

    #[test]
    fn a_buffer_gives_what_each_row_gives_as_constants(text in expressions()) {
        let world = COLUMNS.iter().fold(World::default(), |world, (name, ty, values)| world.column(name, ty, values));
        let on_columns = text.replace('$', "");
        if world.compile(&on_columns, None).is_ok() {
            let alone = |row| {
                let variables = COLUMNS.iter().fold(World::default().column("one", "bool", "true"), |world, (name, ty, values)| {
                    world.var(name, ty, values.split('|').nth(row).unwrap())
                });
                variables.run(&text.replace('$', "@"))
            };
            prop_assert_eq!(world.run(&on_columns), joined((0..6).map(alone)));
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn integer_operators_agree_with_checked_arithmetic(pairs in prop::collection::vec(any::<(i8, i8)>(), 1..150)) {
        let (a, b): (Vec<i8>, Vec<i8>) = pairs.iter().copied().unzip();
        let world = World::default().with("a", Column::from_vec(DataType::Int8, a)).with("b", Column::from_vec(DataType::Int8, b));
        let checked: [fn(i8, i8) -> Option<i8>; 4] = [i8::checked_add, i8::checked_sub, i8::checked_mul, i8::checked_div];
        for (text, operate) in ["a + b", "a - b", "a * b", "a / b"].into_iter().zip(checked) {
            let want = pairs.iter().map(|(a, b)| operate(*a, *b).map_or("ERROR".into(), |value| value.to_string()));
            prop_assert_eq!(world.run(text), joined(want));
        }
    }

    #[test]
    fn comparisons_with_a_finer_constant_are_exact(values in prop::collection::vec(-9..9i128, 1..150), hundredths in -99..99i128) {
        let world = World::default().with("x", decimals(2, 1, values.iter().copied()));
        let constant = Value::Decimal(Decimal { units: hundredths, scale: 2 });
        let tests: [fn(&i128, &i128) -> bool; 6] = [i128::lt, i128::le, i128::gt, i128::ge, i128::eq, i128::ne];
        for (symbol, holds) in ["<", "<=", ">", ">=", "==", "!="].into_iter().zip(tests) {
            let tenfold = || values.iter().map(|tenths| tenths * 10);
            prop_assert_eq!(world.run(&format!("x {symbol} {constant}")), joined(tenfold().map(|x| holds(&x, &hundredths))));
            prop_assert_eq!(world.run(&format!("{constant} {symbol} x")), joined(tenfold().map(|x| holds(&hundredths, &x))));
        }
    }

    #[test]
    fn decimal_arithmetic_is_exact_at_every_width(
        pairs in prop::collection::vec((-99_999..99_999i128, 1..99_999i128), 1..5),
        left in select(vec![5u8, 15, 20, 38]),
        right in select(vec![5u8, 15, 20, 38]),
    ) {
        let world = World::default()
            .with("a", decimals(left, 2, pairs.iter().map(|(a, _)| *a)))
            .with("b", decimals(right, 3, pairs.iter().map(|(_, b)| *b)));
        let want = |scale, units: fn(i128, i128) -> i128| {
            joined(pairs.iter().map(|(a, b)| Value::Decimal(Decimal { units: units(*a, *b), scale })))
        };
        prop_assert_eq!(world.run("a - b"), want(3, |a, b| a * 10 - b));
        prop_assert_eq!(world.run("a * b"), want(5, |a, b| a * b));
        prop_assert_eq!(world.run("(DT_NUMERIC,20,6)(a / b)"), want(6, |a, b| a * 10_000_000 / b));
        prop_assert_eq!(world.run("(DT_NUMERIC,20,5)((DT_NUMERIC,38,25)a * (DT_NUMERIC,38,25)b)"), want(5, |a, b| a * b));
        prop_assert_eq!(world.run("(DT_NUMERIC,20,6)((DT_NUMERIC,38,25)a / (DT_NUMERIC,38,30)b)"), want(6, |a, b| a * 10_000_000 / b));
    }
}
