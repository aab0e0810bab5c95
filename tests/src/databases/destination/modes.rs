//! Each mode gives what applying its rows one at a time would.

use super::{Db, Flow, Random, text};

/// The table refuses this value.
const BAD: i32 = 7;

#[test]
fn each_mode_agrees_with_a_row_by_row_model_at_any_buffer_size() {
    Db::each(|db| {
        db.run(&format!("create table t (a int, b varchar(5), v int check (v <> {BAD}))"));
        let (mut random, mut table) = (Random(1), Vec::<(i32, i32, Option<i32>)>::new());
        let loads = [
            ("insert", 9),
            ("upsert", 7),
            ("update", 100),
            ("delete", 6),
            ("upsert", 100),
            ("update", 3),
            ("delete", 100),
        ];
        for (mode, max_rows) in loads {
            let (mut csv, mut rejects) = (String::new(), Vec::new());
            for n in 0..if mode == "insert" || mode == "delete" { 20 } else { 60 } {
                let a = if mode == "insert" { Some(random.below(8)) } else { random.nullable(8, 20) };
                let (b, v) = (random.below(3), random.nullable(12, 8));
                csv += &format!("{n},{},k{b},{}\n", text(a, ""), text(v, ""));
                rejects.extend(apply(&mut table, mode, a, b, v).err().map(|code| format!("{n},{code}")));
            }
            let keys = if mode == "insert" { "" } else { ", keys: [a, b]" };
            let with = &format!("table: t, columns: [a, b, v], mode: {mode}{keys}");
            let flow =
                Flow { db, component: "sql-destination", columns: "a: int32, b: string, v: int32", with, max_rows };
            assert_eq!(flow.run(&csv).1, rejects, "{mode} by {max_rows}:\n{csv}");
            let mut expected: Vec<_> = table.iter().map(|(a, b, v)| format!("{a}|k{b}|{}", text(*v, "NULL"))).collect();
            let mut found = db.rows("select a, b, v from t");
            expected.sort();
            found.sort();
            assert_eq!(found, expected, "{mode} by {max_rows}:\n{csv}");
        }
    });
}

fn apply(
    table: &mut Vec<(i32, i32, Option<i32>)>,
    mode: &str,
    a: Option<i32>,
    b: i32,
    v: Option<i32>,
) -> Result<(), &'static str> {
    let a = a.ok_or("sql.null_key")?;
    let is_known = table.iter().any(|row| (row.0, row.1) == (a, b));
    match mode {
        "update" | "delete" if !is_known => return Err("sql.no_match"),
        "delete" => table.retain(|row| (row.0, row.1) != (a, b)),
        _ if v == Some(BAD) => return Err("sql.refused"),
        _ if mode == "insert" || !is_known => table.push((a, b, v)),
        _ => table.iter_mut().filter(|row| (row.0, row.1) == (a, b)).for_each(|row| row.2 = v),
    }
    Ok(())
}

#[test]
fn a_key_may_repeat_hundreds_of_times_in_a_buffer() {
    Db::each(|db| {
        db.run("create table t (k int primary key, n int check (n <> 299))");
        let csv: String = (0..300).map(|n| format!("{n},{}\n", n % 2)).collect();
        let flow = Flow {
            db,
            component: "sql-destination",
            columns: "k: int32",
            with: "table: t, mode: upsert",
            max_rows: 1000,
        };
        assert_eq!(flow.run(&csv).1, ["299,sql.refused"]);
        assert_eq!(db.rows("select k, n from t order by k"), ["0|298", "1|297"]);
    });
}

#[test]
fn a_row_may_take_a_unique_value_that_an_earlier_one_gave_up() {
    Db::each(|db| {
        db.run("create table t (k int primary key, seat int unique, n int)");
        let (columns, with) = ("k: int32, seat: int32", "table: t, mode: upsert");
        let flow = Flow { db, component: "sql-destination", columns, with, max_rows: 100 };
        assert_eq!(flow.run("1,1,10\n2,1,11\n3,2,10\n4,3,11\n").1, ["4,sql.refused"]);
        assert_eq!(db.rows("select k, seat from t order by k"), ["1|11", "2|10"]);
    });
}
