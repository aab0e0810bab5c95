//! `commit_every`: whatever stops a load, each row ends up once in the table or once among the rejects.

use std::fmt::Write;
use std::process::Child;
use std::time::Duration;

use super::servers::{Db, Postgres};
use crate::folder::{Folder, Ran};

/// The source rejects each 97th row and the database each 89th.
const LOAD: &str = "
penstock: 1
connections: {db: CONNECTION}
checkpoint: {path: run.checkpoint}
variables: {rows: {type: int64}}
tasks:
  load:
    flow:
      read: {use: flat-file-source, on_error: redirect, with: {path: in.csv, columns: {id: int32, qty: int32}}}
      count: {use: row-count, from: read, with: {variable: rows}}
      save:
        use: sql-destination
        from: count
        on_error: redirect
        with: {connection: db, table: t, truncate: true, commit_every: EVERY}
      unread: {use: flat-file-destination, from: read.error, with: {path: unread.csv, if_exists: append, keep_on_failure: true, header: false, columns: [error_line]}}
      refused: {use: flat-file-destination, from: save.error, with: {path: refused.csv, header: false, columns: [id]}}
  note:
    after: [load]
    use: execute-sql
    with: {connection: db, sql: 'insert into notes values (?)', parameters: [rows]}
";

fn input(rows: u32) -> String {
    (1..=rows).fold("id,qty\n".to_owned(), |mut text, id| {
        writeln!(
            text,
            "{id},{}",
            if id % 97 == 0 {
                "x"
            } else if id % 89 == 0 {
                "-1"
            } else {
                "1"
            }
        )
        .unwrap();
        text
    })
}

fn prepare(db: &Db, rows: u32, every: u32) -> Folder {
    db.run("drop table if exists t; drop table if exists notes");
    db.run(
        "create table t (id int, qty int check (qty > 0)); create table notes (n bigint); insert into t values (0, 1)",
    );
    let folder = Folder::new();
    folder.write("in.csv", input(rows));
    folder.write("package.yaml", LOAD.replace("CONNECTION", &db.connection()).replace("EVERY", &every.to_string()));
    folder
}

fn run(folder: &Folder, more: &[&str]) -> Ran {
    folder.penstock(&[&["run", "package.yaml"], more].concat())
}

#[track_caller]
fn assert_each_row_once(db: &Db, folder: &Folder, rows: u32) {
    let lines = |ids: &mut dyn Iterator<Item = u32>| ids.map(|id| format!("{id}\n")).collect::<String>();
    let readable = || (1..=rows).filter(|id| id % 97 != 0);
    let good: Vec<u64> = readable().filter(|id| id % 89 != 0).map(u64::from).collect();
    let expected = format!("{0}|{0}|{1}", good.len(), good.iter().sum::<u64>());
    assert_eq!(db.rows("select count(*), count(distinct id), sum(cast(id as bigint)) from t"), [expected]);
    assert_eq!(folder.read("unread.csv"), lines(&mut (1..=rows).filter(|id| id % 97 == 0).map(|id| id + 1)));
    assert_eq!(folder.read("refused.csv"), lines(&mut readable().filter(|id| id % 89 == 0)));
    assert_eq!(db.rows("select n from notes"), [readable().count().to_string()]);
    assert_eq!(folder.names(), ["in.csv", "package.yaml", "refused.csv", "unread.csv"]);
}

/// Fails a first run after its second commit, by a ceiling on rejects that is then lifted.
fn fail_midway(db: &Db) -> Folder {
    let folder = prepare(db, 1000, 300);
    let package = folder.read("package.yaml");
    folder.write("package.yaml", package.replace("from: count\n", "from: count\n        max_rejects: 7\n"));
    run(&folder, &[]).expect(1, &["its first 600 rows are committed"]);
    assert_eq!(db.rows("select count(*), max(id) from t"), ["588|600"]);
    folder.write("package.yaml", package);
    folder
}

const FORCE: [&str; 2] = ["--set", "checkpoint.resume=force"];

#[test]
fn a_failed_load_goes_on_from_its_last_commit() {
    Db::each(|db| {
        let folder = fail_midway(db);
        run(&folder, &[]).expect(0, &["going on after the 600 rows"]);
        assert_each_row_once(db, &folder, 1000);
        assert_eq!(db.rows("select count(*) from penstock_state"), ["0"]);
    });
}

#[test]
fn a_source_that_has_changed_is_refused() {
    let db = Db::sqlite();
    let folder = fail_midway(&db);
    folder.write("in.csv", input(1000).replace("\n5,1\n", "\n5,2\n"));
    run(&folder, &[]).expect(1, &["checkpoint.source_changed", "the source has changed"]);
    run(&folder, &FORCE).expect(1, &["no longer starts with the 600 rows"]);
    folder.write("in.csv", input(599));
    run(&folder, &FORCE).expect(1, &["no longer starts with the 600 rows"]);
    assert_eq!(db.rows("select count(*) from t"), ["588"]);
    folder.write("in.csv", input(1200));
    run(&folder, &FORCE).expect(0, &[]);
    assert_each_row_once(&db, &folder, 1200);
}

#[test]
fn a_flow_that_has_changed_is_refused() {
    let db = Db::sqlite();
    let folder = fail_midway(&db);
    folder.write("package.yaml", folder.read("package.yaml").replace("qty: int32", "qty: int64"));
    run(&folder, &[]).expect(1, &["checkpoint.refused", "`load`"]);
}

#[test]
fn every_size_of_run_and_buffer_gives_the_same() {
    let db = Db::sqlite();
    for (rows, every, max_rows, threads) in
        [(0, 5, 9, 2), (200, 1, 7, 1), (200, 100, 7, 4), (200, 200, 64, 2), (5000, 777, 1000, 4)]
    {
        let folder = prepare(&db, rows, every);
        folder.write(
            "package.yaml",
            folder.read("package.yaml").replace("    flow:", &format!("    max_rows: {max_rows}\n    flow:")),
        );
        run(&folder, &["--threads", &threads.to_string()]).expect(0, &[]);
        match rows {
            0 => assert_eq!(db.rows("select count(*) from t"), ["0"]),
            _ => assert_each_row_once(&db, &folder, rows),
        }
    }
}

#[test]
fn validation_says_why_a_flow_could_not_resume() {
    let db = Db::sqlite();
    let folder = prepare(&db, 10, 5);
    let package = folder.read("package.yaml");
    let second =
        "      more: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32}}}\n      count:";
    let unordered = "      query: {use: sql-source, with: {connection: db, table: t}}\n      count:";
    let changes = [
        (package.replace("      count:", second).replace("from: read,", "from: [read, more],"), "several sources"),
        (package.replace("      count:", unordered).replace("from: read,", "from: query,"), "the same order"),
        (package.replace("checkpoint:", "transaction: required\ncheckpoint:"), "is in a transaction"),
        (
            package.replace("checkpoint: {path: run.checkpoint}\n", "").replace("    flow:", "    retry: 2\n    flow:"),
            "a retry",
        ),
    ];
    for (package, reason) in changes {
        folder
            .write("package.yaml", package)
            .penstock(&["validate", "package.yaml"])
            .expect(5, &["flow.commits", reason]);
    }
}

#[test]
fn without_a_checkpoint_any_flow_commits_as_it_goes() {
    let db = Db::sqlite();
    db.run("create table t (id int, qty int check (qty > 0))");
    let package = format!(
        "penstock: 1
connections: {{db: {}}}
tasks:
  load:
    max_rows: 10
    flow:
      a: {{use: flat-file-source, with: {{path: a.csv, columns: {{id: int32, qty: int32}}}}}}
      b: {{use: flat-file-source, with: {{path: b.csv, columns: {{id: int32, qty: int32}}}}}}
      save: {{use: sql-destination, from: [a, b], with: {{connection: db, table: t, commit_every: 20}}}}",
        db.connection()
    );
    let folder = Folder::new();
    folder.write("package.yaml", package).write("a.csv", input(90)).write("b.csv", input(0));
    run(&folder, &[]).expect(1, &["its first 80 rows are committed"]);
    assert_eq!(db.rows("select count(*) from t"), ["80"]);
}

/// Runs the load until it succeeds, calling `strike` after a random and ever longer time. Says how often that stopped it.
fn survive(folder: &Folder, mut seed: u64, mut strike: impl FnMut(&mut Child)) -> u32 {
    for stopped in 0..200 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let mut child = folder.command(&["run", "package.yaml"]).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(20 + (seed >> 33) % (150 + 40 * u64::from(stopped))));
        strike(&mut child);
        let ran = Ran::from(child.wait_with_output().unwrap());
        // A kill may come when all is done and the checkpoint is gone.
        if ran.exit == Some(0) || (folder.path("refused.csv").exists() && !folder.path("run.checkpoint").exists()) {
            return stopped;
        }
        // The words of the error depend on the instant. The campaign checks them, at chosen calls.
        let is_sound = !["panicked", "error[internal]", "error[plugin."].iter().any(|fault| ran.stderr.contains(fault));
        assert!(matches!(ran.exit, None | Some(1)) && is_sound, "{}", ran.stderr);
    }
    panic!("the load never ended");
}

/// `PENSTOCK_TEST_SEEDS` makes the kill tests run longer.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PENSTOCK_TEST_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn a_load_that_is_killed_at_random_has_each_row_once() {
    Db::each(|db| {
        for seed in seeds() {
            let folder = prepare(db, 20_000, 700);
            let kills = survive(&folder, seed, |child| child.kill().unwrap());
            eprintln!("seed {seed}: {kills} kills");
            assert_each_row_once(db, &folder, 20_000);
        }
    });
}

#[test]
fn a_load_whose_server_is_killed_at_random_has_each_row_once() {
    let server = Postgres::start();
    let db = server.database();
    for seed in seeds() {
        for db in [&db, &db.by_odbc()] {
            let folder = prepare(db, 10_000, 700);
            let kills = survive(&folder, seed, |_| {
                server.kill();
                server.restart();
            });
            eprintln!("seed {seed}: {kills} kills");
            assert_each_row_once(db, &folder, 10_000);
        }
    }
}
