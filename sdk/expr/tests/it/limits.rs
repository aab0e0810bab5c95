use penstock_columns::{Column, DataType};
use penstock_expr::{Compiler, evaluate};

use crate::World;

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn long_and_deep_expressions_need_little_stack() {
    on_small_stack(|| {
        let world = World::default().column("x", "int32", "1|399").column("s", "string", "a|b");
        assert_eq!(world.run(&["x"; 5000].join(" + ")), "5000|1995000");
        assert_eq!(world.run(&format!("LEN({})", ["s"; 5000].join(" + "))), "5000|5000");
        assert_eq!(world.run(&Vec::from_iter((2..5000).map(|n| format!("x == {n}"))).join(" || ")), "false|true");
        let chain = |open: &str| String::from_iter((0..400).map(|n| format!("x == {n} ? \"v{n}\" : {open}")));
        assert_eq!(world.run(&format!("{}\"\"", chain(""))), "v1|v399");
        assert_eq!(world.run(&format!("{}\"\"{}", chain("("), ")".repeat(400))), "v1|v399");
        assert_eq!(world.run(&format!("{}x{}", "ABS(".repeat(1000), ")".repeat(1000))), "1|399");
        assert_eq!(world.run(&format!("REGEXMATCH(s, \"{}a{}\")", "(".repeat(39), ")".repeat(39))), "true|false");
    });
}

#[test]
fn what_passes_a_limit_is_refused() {
    for (text, part) in [
        ("(".repeat(100_000), "1000 levels"),
        ("-".repeat(100_000), "1000 levels"),
        ("1+".repeat(600_000), "limit of 1 MiB"),
        ("REPLICATE(\"abc\", 2000000000)".into(), "64 MiB"),
        ("LPAD(\"a\", 9000000000000000000L)".into(), "64 MiB"),
        ("REPLACE(REPLICATE(\"a\", 99999), \"a\", REPLICATE(\"b\", 99999))".into(), "64 MiB"),
        (String::from_iter((0..9).map(|n| format!("REPLICATE(\"{n}\", 60000000) == \"\" || "))) + "TRUE", "256 MiB"),
        ("REGEXMATCH(\"a\", \"((a{999}){999}){999}\")".into(), "size limit"),
        (format!("REGEXMATCH(\"a\", \"{}a{}\")", "(".repeat(200), ")".repeat(200)), "nested"),
    ] {
        let error = evaluate(&text, &World::default()).unwrap_err();
        assert!(error.message.contains(part), "{part}: {error}");
    }
}

#[test]
fn a_buffer_of_huge_strings_fails_unless_no_row_asks_for_them() {
    let world = World::default().with("n", Column::from_vec(DataType::Int32, vec![50_000_000; 100]));
    for text in ["REPLICATE(\"x\", n)", "REPLICATE(\"x\", 50000000)"] {
        let error = world.results(&world.compile(text, None).unwrap()).err().unwrap();
        assert!(error.message.contains("256 MiB"), "{error}");
    }
    assert_eq!(world.run("n < 9 ? REPLICATE(\"x\", n) : \"-\""), ["-"; 100].join("|"));

    let mut compiler = Compiler::new(&world);
    compiler.add_case("n > 9").unwrap();
    compiler.add_case("LPAD(\"x\", n) == \"x\"").unwrap();
    assert_eq!(world.results(&compiler.finish()).unwrap()[0].column.bits().count_ones(), 100);
}
