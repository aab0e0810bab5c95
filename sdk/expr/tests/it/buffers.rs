use penstock_columns::{Bitmap, Column, DataType};
use penstock_expr::Compiler;

use crate::World;

fn orders() -> World {
    World::default().column("qty", "int32", "10|7|NULL|5").column("per", "int32", "2|0|0|NULL")
}

#[test]
fn an_error_stays_in_its_row() {
    assert_eq!(orders().run("qty / per"), "5|ERROR|NULL|NULL");
    assert_eq!(orders().run("ISNULL(qty / per)"), "false|ERROR|true|true");
    assert_eq!(orders().run("REPLACENULL(qty / per, 0)"), "5|ERROR|0|0");
    assert_eq!(orders().run("COALESCE(TRY(qty / per), -1)"), "5|-1|-1|-1");
}

#[test]
fn a_branch_that_is_not_taken_gives_no_error() {
    assert_eq!(orders().run("per == 0 ? 0 : qty / per"), "5|0|0|NULL");
    assert_eq!(orders().run("per != 0 && qty / per > 1"), "true|false|false|NULL");
    assert_eq!(orders().run("per == 0 || qty / per > 9"), "false|true|true|NULL");
    assert_eq!(orders().run("qty / per > 1 || TRUE"), "true|ERROR|true|true");
    assert_eq!(orders().run("COALESCE(qty, 1 / per)"), "10|7|ERROR|5");
    assert_eq!(orders().run("(per == 0 ? 0 : qty / per) + qty / per"), "10|ERROR|NULL|NULL");
}

#[test]
fn constant_errors_fail_compilation_unless_a_variable_has_a_part() {
    let world = orders().var("n", "int32", "0").var("text", "string", "").var("broken", "string", "(");
    for text in ["qty / 0", "qty > 0 ? 1 / 0 : 1", "qty % (1 - 1)", "SUBSTRING(\"abc\", 0, qty)"] {
        assert!(!world.refusal(text).depends_on_variables, "{text}");
    }
    assert_eq!(world.run("FALSE ? qty / 0 : qty"), "10|7|NULL|5");
    assert_eq!(world.run("@n == 0 ? 0 : qty / @n"), "0|0|0|0");
    assert_eq!(world.run("qty / @n"), "ERROR|ERROR|NULL|ERROR");
    assert_eq!(world.run("qty > 7 ? (DT_I4)@text : 1"), "ERROR|1|NULL|1");
    assert_eq!(world.run("qty > 7 && REGEXMATCH((DT_WSTR,9)qty, @broken)"), "ERROR|false|ERROR|false");
}

#[test]
fn values_in_null_rows_raise_nothing() {
    let null = |column: Column| column.with_validity(Some(Bitmap::filled(2, false)));
    let world = World::default()
        .with("i", null(Column::from_vec(DataType::Int32, vec![i32::MIN, i32::MAX])))
        .with("n", null(Column::from_vec(DataType::decimal(30, 2), vec![i128::MIN, i128::MAX])))
        .with("d", null(Column::from_vec(DataType::Date, vec![i32::MIN, i32::MAX])))
        .with("t", null(Column::from_vec(DataType::Timestamp, vec![i64::MIN, i64::MAX])))
        .with("s", null(crate::column("string", "x|水水")));
    let texts = r#"i+i; -i; i*i; i/i; n*i; n/n; n-1; -n; ABS(n); n>i; n<0.001; ROUND(n,i); (DT_I1)n; (DT_R4)n; (DT_WSTR,1)n
        YEAR(d); DATEPART("wk",d); DATEPART("dy",t); DATEADD("m",i,t); DATEDIFF("s",d,t); d<t; (DT_WSTR,1)d; (DT_WSTR,1)t
        (DT_I4)s; (DT_STR,1,1252)s; REPLICATE(s,i); SUBSTRING(s,i,i); REGEXMATCH(s,s); FORMATDATE(d,"%F")"#;
    for text in texts.split([';', '\n']) {
        assert_eq!(world.run(text), "NULL|NULL", "{text}");
    }
    for (text, declared) in [("t", "date"), ("t", "string(1)"), ("d", "string"), ("n", "float32"), ("s", "int8")] {
        assert_eq!(world.run_as(text, Some(declared)), "NULL|NULL", "{text} as {declared}");
    }
}

#[test]
fn a_cast_that_cuts_a_column_is_a_truncation() {
    let world = World::default().column("s", "string", "ab|abcd|NULL");
    assert_eq!(world.run("UPPER((DT_WSTR,3)s)"), "AB|ABC~|NULL");
    assert_eq!(world.run("LEN(s) > 3 ? \"long\" : (DT_WSTR,3)s"), "ab|long|NULL");
    assert_eq!(world.run("(DT_WSTR,1)\"xyz\" + s"), "xab|xabcd|NULL");
    assert_eq!(world.run("(DT_I4)(DT_WSTR,3)s"), "ERROR|ERROR|NULL");
}

#[test]
fn a_declared_type_loses_nothing_in_silence() {
    for (from, values, to, want) in [
        ("string", "abc|abcd", "string(3)", "abc|abc~"),
        ("string", " 12|x", "int8", "12|ERROR"),
        ("int32", "127|128", "int8", "127|ERROR"),
        ("int32", "12|123", "string(2)", "12|ERROR"),
        ("decimal(9,3)", "1.500|1.559|100", "decimal(4,2)", "1.50|1.55~|ERROR"),
        ("float64", "2|2.9|NaN", "int32", "2|2~|ERROR"),
        ("float64", "0.1|0.123456789012|1e300", "float32", "0.1|0.12345679~|ERROR"),
        ("int64", "5|9007199254740993", "float64", "5|9007199254740992~"),
        ("timestamp", "2024-01-01|2024-01-01 10:00:00", "date", "2024-01-01|2024-01-01~"),
        ("timestamp(7)", "2024-01-01 00:00:00.0000011", "timestamp", "2024-01-01 00:00:00.000001~"),
    ] {
        assert_eq!(World::default().column("x", from, values).run_as("x", Some(to)), want, "{from} as {to}");
    }
    assert!(orders().compile("qty > 1", Some("date")).is_err());
}

#[test]
fn times_keep_every_digit_and_year() {
    let world = World::default()
        .column("at", "timestamp", "0001-01-01 00:00:00.000001|9999-12-31 23:59:59.999999")
        .column("clock", "time", "00:00:00.123456789|NULL")
        .column("instant", "timestamptz", "2024-01-01 00:30:00+01:00|NULL");
    assert_eq!(world.run("DATEADD(\"d\", 1, at)"), "0001-01-02 00:00:00.000001|ERROR");
    assert_eq!(world.run("at > (DT_DBDATE)\"0001-01-01\""), "true|true");
    assert_eq!(world.run("REPLACENULL(clock, \"01:00\")"), "00:00:00.123456789|01:00:00");
    assert_eq!(world.run("ISNULL(clock) ? (DT_DBTIME)\"01:00\" : clock"), "00:00:00.123456789|01:00:00");
    assert_eq!(world.run("COALESCE(instant, at)"), "2023-12-31 23:30:00+00:00|9999-12-31 23:59:59.999999+00:00");
    assert_eq!(world.run("instant > at"), "true|NULL");
}

#[test]
fn decimals_take_the_precision_that_their_operands_need() {
    let world = World::default().column("price", "decimal(15,2)", "100.10").column("off", "decimal(3,2)", "0.05");
    for (text, value, data_type) in [
        ("price * (1 - off)", "95.0950", "decimal(29,4)"),
        ("price - off", "100.05", "decimal(16,2)"),
        ("off * off", "0.0025", "decimal(7,4)"),
        ("price / off", "2002.000000", "decimal(21,6)"),
    ] {
        assert_eq!(world.run(text), value);
        assert_eq!(Compiler::new(&world).add(text, None).unwrap().to_string(), data_type, "{text}");
    }
}

#[test]
fn columns_are_found_by_exact_then_by_unique_name() {
    let names = ["id", "ID", "Order Date", "In.Name", "Name", "dt_start"];
    let world =
        (0..).zip(names).fold(World::default(), |world, (at, name)| world.column(name, "int32", &at.to_string()));
    for (text, want) in [
        ("ID", "1"),
        ("[order date]", "2"),
        ("In.Name", "3"),
        ("[My In].[Name]", "4"),
        ("[In.Name]", "3"),
        ("(dt_start) - 1", "4"),
    ] {
        assert_eq!(world.run(text), want, "{text}");
    }
    assert!(world.refusal("Id").message.contains("could be the column `id` or `ID`"));
}

#[test]
fn a_row_is_explained_by_the_inputs_at_fault() {
    let world = orders().column("note", "string", "a|b|c|d");
    let program = world.compile("note + (DT_WSTR,9)(qty / per)", None).unwrap();
    let explanation = program.explain(0, &world.inputs(&program), 1);
    assert_eq!(explanation.problem.unwrap().1, "7 / 0: division by zero");
    assert_eq!(explanation.inputs, "qty = 7, per = 0");
}

#[test]
fn expressions_share_their_work_and_survive_a_bad_neighbour() {
    let world = orders();
    let mut compiler = Compiler::new(&world);
    compiler.add("qty * 2", None).unwrap();
    compiler.add("per > 0 ? LEN(per", None).unwrap_err();
    compiler.add("TRUE ? 1 : LEN(per)", None).unwrap_err();
    compiler.add("1 / 0", None).unwrap_err();
    compiler.add("(QTY*2)", None).unwrap();
    let program = compiler.finish();
    assert_eq!(program.columns(), [0]);
    let results = world.results(&program).unwrap();
    assert_eq!(results[0].column.values::<i32>().as_ptr(), results[1].column.values::<i32>().as_ptr());
}

#[test]
fn patterns_may_come_from_a_column() {
    let world = World::default().column("s", "string", "ab|ab|ab").column("p", "string", "a(.)|(|(x)");
    assert_eq!(world.run("REGEXEXTRACT(s, p, 1)"), "b|ERROR|NULL");
}
