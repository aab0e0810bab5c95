//! A failure leaves nothing half-written, and blames the right rows.

use serde_json::json;

use super::rig::{Row, each, execute, row, singles};

#[test]
fn a_script_that_fails_is_undone() {
    each(|rig| {
        rig.db.run("create table t (id int primary key); insert into t values (1)");
        let sql = "create table u (id int); delete from t; insert into t values (2); insert into t values (2)";
        rig.run([execute(json!({"sql": sql}))]).expect(1, &["sql.refused"]);
        assert_eq!(rig.db.rows("select id from t"), ["1"]);
        rig.db.run("create table u (id int)");
    });
}

#[test]
fn a_load_that_fails_at_its_last_row_is_undone() {
    each(|rig| {
        rig.db.run("create table t (id int, v int check (v < 19999)); insert into t values (-1, 0)");
        let load = rig.loading(&[("v", "int32")], &singles(0..20_000), json!({"table": "t", "truncate": true}));
        rig.run([load]).expect(1, &["sql.refused"]);
        assert_eq!(rig.db.rows("select id from t"), ["-1"]);
    });
}

#[test]
fn only_guilty_rows_are_rejected_each_with_the_message_of_the_database() {
    each(|rig| {
        rig.db.run(
            "create table parent (id int primary key); insert into parent values (1); \
             create table t (id int, code int not null unique, parent int references parent (id), \
             qty int constraint positive check (qty > 0))",
        );
        let mut rows: Vec<Row> = (0..6_000).map(|code| row([&code.to_string(), "1", "1"])).collect();
        let faults = [
            (0, 0, None, "null"),
            (2_047, 0, Some("2046"), "unique"),
            (2_048, 1, Some("2"), "foreign key"),
            (2_049, 2, Some("0"), "positive"),
            (4_500, 0, Some("1"), "unique"),
            (5_999, 2, Some("-1"), "positive"),
        ];
        faults.iter().for_each(|(id, column, value, _)| rows[*id][*column] = value.map(Into::into));
        let columns = [("code", "int32"), ("parent", "int32"), ("qty", "int32")];
        let rejects = rig.load(&columns, &rows, json!({"table": "t"}));
        assert!(rejects.keys().eq(faults.iter().map(|(id, ..)| id)), "{rejects:?}");
        for (id, .., word) in faults {
            assert!(rejects[&id].to_lowercase().contains(word), "{rejects:?}");
        }
        rig.expect_rest("t", &columns, &rows, &rejects);
    });
}

#[test]
fn a_deferred_constraint_fails_the_task_and_publishes_no_file() {
    each(|rig| {
        let deferred = rig.pick("deferrable initially deferred", "deferrable initially deferred", "");
        rig.db.run(&format!("create table t (id int primary key, v int references t (id) {deferred})"));
        let mut load = rig.loading(&[("v", "int32")], &singles([0, 7]), json!({"table": "t"}));
        load["flow"]["copy"] = json!({"use": "flat-file-destination", "from": "read", "with": {"path": "copy.csv"}});
        let ran = rig.run([load]).expect(1, &[]);
        assert!(ran.stderr.to_lowercase().contains("foreign key"), "{}", ran.stderr);
        assert!(rig.db.rows("select id from t").is_empty() && !rig.folder.path("copy.csv").exists());
    });
}

#[test]
fn what_does_not_exist_is_named() {
    each(|rig| {
        rig.db.run("create table sales (id int)");
        for (with, name) in [
            (json!({"sql": "select * from absent"}), "absent"),
            (json!({"sql": "select \"nothing\" from sales"}), "nothing"),
            (json!({"table": "sale"}), "sales"),
        ] {
            let ran = rig.run([rig.reading(with)]);
            assert!(
                ran.exit != Some(0) && ran.stderr.contains("sql.not_found") && ran.stderr.contains(name),
                "{}",
                ran.stderr
            );
        }
    });
}

#[test]
fn a_query_that_fails_midway_gives_no_short_file() {
    each(|rig| {
        rig.load(&[("v", "int64")], &singles((0..20_000).chain([i64::MIN])), json!({"table": "t", "create": true}));
        rig.run([rig.reading(json!({"sql": "select abs(v) as v from t"}))]).expect(1, &[]);
        assert!(!rig.folder.path("out.csv").exists());
    });
}
