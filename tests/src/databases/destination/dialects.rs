//! What each database does in its own way.

use super::{Db, Flow, identity};
use crate::folder::Folder;

fn flow<'a>(db: &'a Db, columns: &'a str, with: &'a str) -> Flow<'a> {
    Flow { db, component: "sql-destination", columns, with, max_rows: 100 }
}

/// Text that ignores case.
fn caseless(db: &Db) -> &'static str {
    match db.dialect() {
        "sqlite" => "text collate nocase",
        "postgres" => {
            db.run("create collation caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
            "text collate caseless"
        }
        _ => "varchar(20) collate Latin1_General_CI_AS",
    }
}

#[test]
fn keys_follow_the_tables_collation_and_attributes_do_not() {
    Db::each(|db| {
        let text = caseless(db);
        db.run(&format!(
            "create table t (k {text}, n int); create table d (id {}, k {text}, v {text}, live int)",
            identity(db)
        ));
        let upsert = flow(db, "k: string", "table: t, mode: upsert, keys: [k]");
        upsert.run("1,wa\n2,WA\n3,or\n");
        upsert.run("4,OR\n");
        assert_eq!(db.rows("select k, n from t order by n"), ["wa|2", "or|4"]);
        assert_eq!(
            flow(db, "k: string", "table: t, mode: delete, keys: [k]").run("1,Wa\n2,wA\n").1,
            ["2,sql.no_match"]
        );
        assert_eq!(db.rows("select k from t"), ["or"]);

        let with = "table: d, keys: [k], type2: [v], current_flag: live";
        Flow { component: "slowly-changing-dimension", ..flow(db, "k: string, v: string", with) }
            .run("1,wa,x\n2,WA,X\n3,Wa,X\n");
        assert_eq!(db.rows("select k, v, live from d order by id"), ["wa|x|0", "WA|X|1"]);
    });
}

#[test]
fn a_created_table_has_its_keys_and_odd_names() {
    Db::each(|db| {
        let with =
            r#"table: '"a ""b"".c?"', create: true, mode: upsert, keys: ['k]`?'], columns: {'K]`?': k, 'select': n}"#;
        flow(db, "k: string(5)", with).run("1,x\n2,y\n3,x\n");
        flow(db, "k: string(5)", &with.replace(", keys: ['k]`?']", "")).run("4,y\n");
        assert_eq!(db.rows(r#"select * from "a ""b"".c?" order by 1"#), ["x|3", "y|4"]);
    });
}

#[test]
fn truncation_passes_a_foreign_key_and_is_undone_by_a_failure() {
    Db::each(|db| {
        db.run("create table t (n int primary key, k int); create table child (n int references t (n))");
        db.run(
            "create table free (n int primary key, k int); insert into t values (1, 1); insert into free values (1, 1)",
        );
        flow(db, "k: int32", "table: t, truncate: true").run("2,2\n");
        assert_eq!(db.rows("select n from t"), ["2"]);
        let package = format!(
            "
penstock: 1
connections: {{db: {}}}
tasks:
  load:
    flow:
      read: {{use: flat-file-source, with: {{path: in.csv, columns: {{n: int32}}}}}}
      save: {{use: sql-destination, from: read, with: {{connection: db, table: free, truncate: true}}}}",
            db.connection()
        );
        let folder = Folder::new();
        folder.write("package.yaml", package).write("in.csv", "n\n5\n6\n5\n");
        folder.penstock(&["run", "package.yaml"]).expect(1, &["sql.refused", "in.csv, line 4"]);
        assert_eq!(db.rows("select n from free"), ["1"]);
        folder.write("in.csv", "n\n").penstock(&["run", "package.yaml"]).expect(0, &[]);
        assert_eq!(db.rows("select count(*) from free"), ["0"]);
    });
}

#[test]
fn identity_values_are_kept_on_request() {
    Db::each(|db| {
        db.run(&format!("create table t (id {}, n int)", identity(db)));
        flow(db, "id: int32", "table: t, keep_identity: true").run("1,50\n");
        flow(db, "id: int32", "table: t, keep_identity: true, mode: upsert").run("2,50\n3,60\n");
        flow(db, "id: int32", "table: t, mode: update").run("4,60\n");
        assert_eq!(db.rows("select id, n from t order by id"), ["50|2", "60|4"]);
    });
}

#[test]
fn the_stage_holds_postgres_own_types_and_refuses_their_bad_values() {
    for db in [Db::postgres(), Db::odbc()] {
        db.run("create type mood as enum ('up', 'down'); create domain positive as int not null check (value > 0)");
        db.run("create table d (id serial primary key, k positive, m mood, j json, x numeric, live boolean, at timestamptz)");
        let with = "table: d, keys: [k], type2: [m, j, x], current_flag: live, valid_from: at";
        let dimension = Flow {
            component: "slowly-changing-dimension",
            ..flow(&db, "k: int32, m: string, j: string, x: string", with)
        };
        for _ in 0..2 {
            let rejects =
                dimension.run("1,1,up,[1],1.5\n2,0,up,[],1\n3,2,odd,[],1\n4,1,up,[2],1.5\n5,1,up,[2],1.50\n").1;
            assert_eq!(rejects, ["2,sql.refused", "3,sql.refused"]);
            assert_eq!(
                db.rows("select k, j, x, live, now() - at between '0' and '1 hour' from d order by id"),
                ["1|[1]|1.5|f|t", "1|[2]|1.5|t|t"]
            );
        }
    }
}
