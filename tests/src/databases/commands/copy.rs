//! `penstock copy`, to and from tables.

use super::address;
use crate::databases::servers::Db;
use crate::folder::Folder;

const SALES: &str = "id,day,total,note\n1,2024-02-29,1.50,\"\"\n2,2024-03-01,,é\n";

#[test]
fn a_file_comes_back_from_a_table_as_it_was() {
    Db::each(|db| {
        let (folder, db) = (Folder::new(), address(db));
        folder.write("sales.csv", SALES).penstock(&["copy", "sales.csv", &db]).expect(0, &[]);
        let query = ["copy", &db, "-", "--query", "select * from sales order by id"];
        assert_eq!(folder.penstock(&query).expect(0, &[]).stdout, SALES);
    });
}

#[test]
fn a_table_with_rows_is_changed_only_as_asked() {
    Db::each(|db| {
        let (folder, to) = (Folder::new(), address(db));
        db.run("create table t (id int primary key, qty int check (qty > 0)); insert into t values (1, 1), (2, 2)");
        folder.write("t.csv", "id,qty\n2,20\n3,30\n4,-1\n");
        let copy = |more: &[&str]| folder.penstock(&[&["copy", "t.csv", &to], more].concat());
        let rows = || db.rows("select id, qty from t order by id").join(" ");
        copy(&[]).expect(1, &["has rows already", "--if-exists"]);
        copy(&["--if-exists", "truncate"]).expect(1, &["--rejects"]);
        assert_eq!(rows(), "1|1 2|2");
        copy(&["--if-exists", "append", "--rejects", "bad.csv"]).expect(0, &[]);
        assert_eq!((rows().as_str(), folder.read("bad.csv").matches("sql.refused").count()), ("1|1 2|2 3|30", 2));
        copy(&["--if-exists", "upsert", "--rejects", "bad.csv"]).expect(0, &[]);
        assert_eq!(rows(), "1|1 2|20 3|30");
        copy(&["--if-exists", "truncate", "--rejects", "bad.csv"]).expect(0, &[]);
        assert_eq!(rows(), "2|20 3|30");
    });
}

#[test]
fn a_saved_package_copies_tables_from_another_folder() {
    let (folder, from, to) = (Folder::new(), Db::sqlite(), Db::postgres());
    from.run("create table dim_a (id int primary key); insert into dim_a values (7); create table other (id int)");
    let copy = ["copy", &from.url(), &to.url(), "--tables", "dim_*", "--save", "jobs/mirror.yaml", "--no-run"];
    folder.write("jobs/keep", "").penstock(&copy).expect(0, &["saved"]);
    let tables = || to.rows("select tablename from pg_tables where schemaname = 'public'");
    assert!(tables().is_empty());
    folder.penstock(&["run", "jobs/mirror.yaml"]).expect(0, &[]);
    assert_eq!((tables(), to.rows("table dim_a")), (vec!["dim_a".into()], vec!["7".into()]));
}
