//! `sql-destination` and `slowly-changing-dimension`, on each database.

mod dialects;
mod dimension;
mod modes;
mod star;

use super::servers::Db;
use crate::folder::{Folder, Ran};

/// A flow from `in.csv` to one node, whose rejects go to `rejects.csv` with the input's column `n`.
struct Flow<'a> {
    db: &'a Db,
    component: &'a str,
    columns: &'a str,
    with: &'a str,
    max_rows: usize,
}

impl Flow<'_> {
    /// Also gives each reject as `n,code`.
    #[track_caller]
    fn run(&self, csv: &str) -> (Ran, Vec<String>) {
        let Self { db, component, columns, with, max_rows } = self;
        let package = format!(
            "
penstock: 1
connections: {{db: {}}}
tasks:
  load:
    max_rows: {max_rows}
    flow:
      read: {{use: flat-file-source, with: {{path: in.csv, header: false, columns: {{n: int32, {columns}}}}}}}
      save: {{use: {component}, from: read, with: {{connection: db, {with}}}, on_error: redirect}}
      rejects:
        use: flat-file-destination
        from: save.error
        with: {{path: rejects.csv, header: false, columns: [n, error_code]}}",
            db.connection()
        );
        let folder = Folder::new();
        folder.write("in.csv", csv).write("package.yaml", package);
        let ran = folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
        (ran, folder.read("rejects.csv").lines().map(Into::into).collect())
    }
}

/// The type of a primary key that numbers its rows.
fn identity(db: &Db) -> &'static str {
    match db.dialect() {
        "sqlite" => "integer primary key",
        "postgres" => "int generated always as identity primary key",
        _ => "int identity primary key",
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: i32) -> i32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as i32 % limit
    }

    /// NULL once in `rarely` times.
    fn nullable(&mut self, limit: i32, rarely: i32) -> Option<i32> {
        (self.below(rarely) > 0).then(|| self.below(limit))
    }
}

fn text(value: Option<i32>, null: &str) -> String {
    value.map_or_else(|| null.into(), |value| value.to_string())
}
