//! Parameters are bound and identifiers quoted.

use serde_json::json;

use super::rig::{Rejects, each, execute, row, singles};
use super::types::EXTREMES;

const HOSTILE: [&str; 7] = [
    "'); drop table kept; --",
    "\"; drop table kept; --",
    "]; drop table kept; --",
    "`; select 1",
    "? :v @v $1",
    "\\",
    "{fn now()} %s",
];

#[test]
fn a_parameter_of_each_type_is_stored_and_found() {
    each(|rig| {
        for (index, (data_type, held, _)) in EXTREMES.iter().enumerate() {
            let (table, columns) = (format!("t{index}"), [("v", *data_type)]);
            let rows = [singles(*held), vec![vec![None]]].concat();
            let mut tasks = vec![rig.loading(&columns, &[], json!({"table": table, "create": true}))];
            for (id, row) in rows.iter().enumerate() {
                let value =
                    row[0].as_ref().map_or(json!({"type": data_type}), |v| json!({"value": v, "type": data_type}));
                let sql = format!(
                    "insert into {table} (id, v) values (-1, :v); \
                     update {table} set id = {id} where id = -1 and (v = :v or v is null)"
                );
                tasks.push(execute(json!({"sql": sql, "parameters": {"v": value}})));
            }
            rig.run(tasks).expect(0, &[]);
            rig.expect_rest(&table, &columns, &rows, &Rejects::new());
        }
    });
}

#[test]
fn a_parameter_finds_what_was_loaded_in_bulk() {
    each(|rig| {
        let names: Vec<String> = (0..EXTREMES.len()).map(|index| format!("c{index}")).collect();
        let columns: Vec<_> = names.iter().zip(EXTREMES).map(|(name, (data_type, ..))| (&**name, *data_type)).collect();
        let values = EXTREMES.iter().map(|(_, held, _)| Some(held[1].to_owned())).collect();
        rig.load(&columns, &[values], json!({"table": "t", "create": true}));
        let tests: Vec<_> =
            names.iter().map(|name| format!("case when {name} = ? then 1 else 0 end as {name}")).collect();
        // SQLite holds that decimal as text, which takes a string to find.
        let as_given =
            |data_type| if data_type == "decimal(18,6)" { rig.pick("string", data_type, data_type) } else { data_type };
        let given: Vec<_> = EXTREMES
            .iter()
            .map(|(data_type, held, _)| json!({"value": held[1], "type": as_given(*data_type)}))
            .collect();
        let found = rig.read(json!({"sql": format!("select {} from t", tests.join(", ")), "parameters": given}));
        for (found, (data_type, ..)) in found[0].iter().zip(EXTREMES) {
            assert_eq!(found.as_deref(), Some("1"), "{data_type}");
        }
    });
}

#[test]
fn numbers_and_times_compare_by_value() {
    each(|rig| {
        let columns = [("price", "decimal(9,2)"), ("seen", "timestamp")];
        let rows = [row(["9.50", "2024-01-01 10:00:00"]), row(["10.25", "2024-01-01 10:00:00.5"])];
        rig.load(&columns, &rows, json!({"table": "t", "create": true}));
        for (test, value, data_type) in [
            ("price > ?", "9.6", "decimal(9,1)"),
            ("price * 2 > ?", "20.1", "decimal(38,10)"),
            ("seen > ?", "2024-01-01 10:00:00", "timestamp"),
            ("seen >= ?", "2024-01-01 10:00:00.25", "timestamp"),
        ] {
            let parameters = json!([{"value": value, "type": data_type}]);
            let found = rig.read(json!({"sql": format!("select id from t where {test}"), "parameters": parameters}));
            assert_eq!(found, singles([1]), "{test}");
        }
    });
}

#[test]
fn hostile_names_and_values_stay_text() {
    each(|rig| {
        rig.db.run("create table kept (id int)");
        let columns: Vec<_> =
            HOSTILE.iter().chain(&["select", "Größe 😀", "a.b"]).map(|name| (*name, "string")).collect();
        let rows: Vec<_> = HOSTILE.iter().map(|value| vec![Some(value.to_string()); columns.len()]).collect();
        for name in HOSTILE {
            let table = rig.quote(name);
            for mode in ["insert", "upsert"] {
                let rejects =
                    rig.load(&columns, &rows, json!({"table": table, "create": true, "keys": ["id"], "mode": mode}));
                assert!(rejects.is_empty(), "{rejects:?}");
            }
            rig.expect_rest(&table, &columns, &rows, &Rejects::new());
            let sql = format!("select id from {table} where {table} = ? and '?' = '?' -- ?");
            assert_eq!(rig.read(json!({"sql": sql, "parameters": [{"value": name}]})).len(), 1);
        }
        assert_eq!(rig.db.rows("select count(*) as n from kept"), ["0"]);
    });
}
