//! `penstock store`.

use super::address;
use crate::databases::servers::Db;
use crate::folder::{Folder, Ran, feed};

const PARENT: &str = "# é\r\npenstock: 1\r\ntasks: {child: {use: execute-package, with: {path: steps/say.yaml}}}\r\n";
const CHILD: &str = "penstock: 1
tasks:
  say:
    flow:
      read: {use: flat-file-source, with: {path: ../in.csv, columns: {id: int32}}}
      save: {use: flat-file-destination, from: read, with: {path: '-'}}";

fn store(folder: &Folder, address: &str, command: &str) -> Ran {
    let arguments: Vec<_> = ["store"].into_iter().chain(command.split(' ')).collect();
    feed(folder.command(&arguments).env("PENSTOCK_STORE", address), Vec::new())
}

#[test]
fn packages_are_put_listed_copied_run_and_deleted() {
    Db::each(|db| {
        let folder = Folder::new();
        folder.write("daily.yaml", PARENT).write("say.yaml", CHILD).write("in.csv", "id\n7\n").write("steps/keep", "");
        let store = |command: &str| store(&folder, &address(db), command);
        let names = |command: &str| -> Vec<String> {
            store(command).expect(0, &[]).stdout.lines().map(|line| line.split(' ').next().unwrap().into()).collect()
        };
        store("get sales/daily").expect(4, &[]);
        store("put daily.yaml sales/").expect(0, &["stored sales/daily"]);
        store("put say.yaml sales/steps/").expect(0, &[]);
        store("put say.yaml sales/daily").expect(1, &["--replace"]);
        store("put in.csv").expect(5, &[]);
        assert_eq!(store("get sales/daily").expect(0, &[]).stdout, PARENT);
        assert_eq!(store("run sales/daily").expect(0, &[]).stdout, "id\n7\n");

        store("copy sales/daily old/o'clock").expect(0, &[]);
        assert_eq!(names("list"), ["old/o'clock", "sales/daily", "sales/steps/say"]);
        store("delete sales/daily").expect(0, &[]);
        store("run sales/daily").expect(4, &["sales/daily"]);
        assert_eq!(names("list sales"), ["sales/steps/say"]);
    });
}

#[test]
fn the_roles_in_the_manual_decide_who_may() {
    let (folder, db) = (Folder::new(), Db::postgres());
    store(folder.write("daily.yaml", PARENT), &db.url(), "put daily.yaml").expect(0, &[]);
    let manual = std::fs::read_to_string(crate::folder::repository().join("docs/store.md")).unwrap();
    manual.split("```sql").skip(1).for_each(|block| db.run(block.split("```").next().unwrap()));
    db.run("create role rita login in role package_reader; create role walt login in role package_writer");
    let by = |user: &str, command| store(&folder, &db.url().replace("penstock@", &format!("{user}@")), command);

    by("rita", "get daily").expect(0, &[]);
    by("rita", "put daily.yaml hers").expect(1, &["permission denied"]);
    by("walt", "put daily.yaml his").expect(0, &[]);
    by("walt", "put daily.yaml his --replace").expect(0, &["replaced"]);
    by("walt", "put daily.yaml --replace").expect(1, &[]);
    by("walt", "delete his").expect(1, &["permission denied"]);
    assert_eq!(db.rows("select name, saved_by from penstock_packages order by 1"), ["daily|penstock", "his|walt"]);
}
