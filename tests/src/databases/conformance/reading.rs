//! What a source makes of tables that others wrote.

use serde_json::json;

use super::rig::{each, row, singles};

#[test]
fn a_query_gives_its_own_types() {
    each(|rig| {
        let (flag, stamp) = rig.pick(("boolean", "timestamp"), ("boolean", "timestamp"), ("bit", "datetime2(6)"));
        rig.db.run(&format!(
            "create table t (n bigint, m numeric(9,2), s varchar(5), d date, ts {stamp}, f {flag}); \
             insert into t values (7, 1.5, '007', '2024-02-29', '2024-02-29 01:02:03.5', '1')"
        ));
        let mut task = rig.reading(json!({"sql": "select t.*, (select count(*) from t) as total from t"}));
        // Each is valid only for a column of the right kind.
        let columns = json!({"n": "n + total", "s": "s + \"!\"", "d": "YEAR(d)", "f": "!f"});
        task["flow"]["use"] = json!({"use": "derived-column", "from": "read", "with": {"columns": columns}});
        task["flow"]["save"]["from"] = "use".into();
        rig.run([task]).expect(0, &[]);
        assert_eq!(rig.folder.read("out.csv"), "n,m,s,d,ts,f,total\n8,1.50,007!,2024,2024-02-29 01:02:03.5,false,1\n");
    });
}

#[test]
fn an_empty_result_has_its_columns() {
    each(|rig| {
        rig.db.run("create table t (id int, \"Order Date\" date)");
        assert!(rig.read(json!({"table": "T"})).is_empty());
        assert_eq!(rig.folder.read("out.csv"), "id,Order Date\n");
    });
}

#[test]
fn validation_changes_nothing() {
    each(|rig| {
        rig.db.run("create table t (id int); insert into t values (1)");
        let returning = "insert into t values (2) returning id";
        let task =
            rig.reading(json!({"sql": rig.pick(returning, returning, "insert into t output inserted.id values (2)")}));
        rig.run([task]).expect(0, &[]);
        rig.folder.penstock(&["validate", "package.yaml"]).expect(0, &[]);
        assert_eq!(rig.file("out.csv"), singles([2]));
        assert_eq!(rig.db.rows("select id from t order by id"), ["1", "2"]);
    });
}

#[test]
fn a_value_that_its_type_cannot_hold_is_an_error_of_that_row() {
    each(|rig| {
        rig.db.run(
            "create table t (id int, n bigint, m numeric(9,3), s varchar(9)); insert into t values \
             (1, 1, 1.5, 'ab'), (2, 300, 1, 'ab'), (3, 1, 1.005, 'ab'), (4, 1, 1, 'abc'), (5, null, null, '')",
        );
        let columns = json!({"id": "int32", "m": "decimal(3,2)", "n": "int8", "s": "string(2)"});
        let (rows, faults) = rig.read_some(json!({"sql": "select * from t order by id", "columns": columns}));
        assert_eq!(rows, [row(["1", "1.50", "1", "ab"]), vec![Some("5".into()), None, None, Some(String::new())]]);
        assert_eq!(faults, singles(["n", "m", "s"]));
    });
}

#[test]
fn a_value_that_no_flow_can_hold_is_an_error_of_that_row() {
    each(|rig| {
        let strange: &[&str] = rig.pick(
            &["'soon', 1", "'2024-02-30', 1", "'2024-01-01', 'many'", "'2024-01-01', x'31'"][..],
            &["'infinity', 1", "'10000-01-01', 1", "'0001-01-01 BC', 1", "'2024-01-01', 'NaN'"],
            &[],
        );
        let rows: String = strange.iter().map(|values| format!("({values}), ")).collect();
        rig.db.run(&format!("create table t (d date, m numeric(9,2)); insert into t values {rows}('2024-02-29', 2)"));
        let (rows, faults) = rig.read_some(json!({"table": "t"}));
        assert_eq!((rows, faults.len()), (vec![row(["2024-02-29", "2.00"])], strange.len()));
    });
}

#[test]
fn many_rows_stream_into_the_table_that_they_come_from() {
    const ROWS: usize = 60_000;
    each(|rig| {
        let rows = singles((0..ROWS).map(|number| format!("row {number}")));
        rig.run([rig.loading(&[("v", "string(20)")], &rows, json!({"table": "t", "create": true}))]).expect(0, &[]);
        let mut copy = rig.reading(json!({"sql": format!("select id + {ROWS} as id, v from t")}));
        copy["flow"]["save"] =
            json!({"use": "sql-destination", "from": "read", "with": {"connection": "db", "table": "t"}});
        rig.run([copy]).expect(0, &[]);
        assert!(rig.read(json!({"sql": "select v from t order by id"})) == [&rows[..], &rows].concat());
    });
}
