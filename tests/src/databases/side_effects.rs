//! What a database would do, or leave undone, without a word.

use super::servers::Db;
use crate::folder::{Folder, Ran};

fn run(folder: &Folder, db: &Db, tasks: &str) -> Ran {
    folder.write("package.yaml", format!("penstock: 1\nconnections: {{db: {}}}\ntasks: {tasks}", db.connection()));
    folder.penstock(&["run", "package.yaml"])
}

fn load(with: &str) -> String {
    let read = "{use: flat-file-source, with: {path: in.csv, columns: {id: int32, v: int32}}}";
    format!(
        "{{load: {{flow: {{read: {read}, save: {{use: sql-destination, from: read, with: {{connection: db, {with}}}}}}}}}}}"
    )
}

#[test]
fn emptying_a_table_empties_no_other() {
    Db::each(|db| {
        db.run("create table c (id int primary key, v int, up int references c (id)); create table o (c int references c (id) on delete cascade)");
        db.run("insert into c (id) values (1); insert into o values (1)");
        let folder = Folder::new();
        folder.write("in.csv", "id,v\n2,5\n");
        let bulk = "{bulk: {use: bulk-insert, with: {connection: db, table: c, file: in.csv, truncate: true, columns: [id, v]}}}";
        for tasks in [&load("table: c, truncate: true"), bulk] {
            run(&folder, db, tasks).expect(1, &["sql.cascade", "o` too"]);
        }
        assert_eq!(db.rows("select count(*) from o"), ["1"]);
        db.run("update o set c = null");
        run(&folder, db, &load("table: c, truncate: true")).expect(0, &[]);
        assert_eq!(db.rows("select id from c"), ["2"]);
    });
}

#[test]
fn rows_that_postgresql_passes_over_are_counted() {
    let (db, folder) = (Db::postgres(), Folder::new());
    db.run("create table t (id int primary key, v int); insert into t values (1, 0), (2, 0)");
    db.run("create function skip() returns trigger language plpgsql as 'begin return null; end'");
    db.run("create trigger skips before update on t for each row when (new.id = 2) execute function skip()");
    folder.write("in.csv", "id,v\n1,5\n2,6\n3,7\n");
    run(&folder, &db, &load("table: t, mode: upsert")).expect(0, &["1 of the rows changed nothing"]);
}

#[test]
fn values_that_travel_as_text_do_not_follow_the_server_s_settings() {
    let (db, folder) = (Db::postgres(), Folder::new());
    let name = &db.rows("select current_database()")[0];
    for setting in ["datestyle = 'SQL, DMY'", "intervalstyle = sql_standard", "extra_float_digits = 0"] {
        db.run(&format!("alter database {name} set {setting}"));
    }
    let sql = "select array[date '2024-02-01'] a, interval '-1 days -02:00' b, array[0.1::float8 + 0.2] c, \
               inet '10.0.0.1' d, null::inet e";
    let read = format!("{{use: sql-source, with: {{connection: db, sql: \"{sql}\"}}}}");
    let save = "{use: flat-file-destination, from: read, with: {path: '-', header: false}}";
    for db in [&db, &db.by_odbc()] {
        let ran = run(&folder, db, &format!("{{copy: {{flow: {{read: {read}, save: {save}}}}}}}")).expect(0, &[]);
        assert_eq!(ran.stdout, "{2024-02-01},-1 days -02:00:00,{0.30000000000000004},10.0.0.1,\n");
    }
}
