//! Moves rows of canonical text into and out of a database.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::databases::servers::Db;
use crate::folder::{Folder, Ran};

/// `None` is NULL.
pub type Row = Vec<Option<String>>;

/// The reason for each rejected row, by its place in the input.
pub type Rejects = BTreeMap<usize, String>;

pub struct Rig<'a> {
    pub db: &'a Db,
    pub folder: Folder,
}

pub fn each(mut test: impl FnMut(&Rig)) {
    Db::each(|db| test(&Rig { db, folder: Folder::new() }));
}

pub fn row<const N: usize>(values: [&str; N]) -> Row {
    values.map(|value| Some(value.into())).into()
}

/// Rows of one value each.
pub fn singles(values: impl IntoIterator<Item = impl ToString>) -> Vec<Row> {
    values.into_iter().map(|value| vec![Some(value.to_string())]).collect()
}

pub fn execute(mut with: Value) -> Value {
    with["connection"] = "db".into();
    json!({"use": "execute-sql", "with": with})
}

impl Rig<'_> {
    /// The one for this database's dialect.
    pub fn pick<T>(&self, sqlite: T, postgres: T, sql_server: T) -> T {
        match self.db.dialect() {
            "sqlite" => sqlite,
            "postgres" => postgres,
            _ => sql_server,
        }
    }

    pub fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// Runs the tasks one after another.
    pub fn run(&self, tasks: impl IntoIterator<Item = Value>) -> Ran {
        let mut package = format!("penstock: 1\nconnections: {{db: {}}}\ntasks:\n", self.db.connection());
        for (index, mut task) in tasks.into_iter().enumerate() {
            if index > 0 {
                task["after"] = json!([format!("t{}", index - 1)]);
            }
            package += &format!("  t{index}: {task}\n");
        }
        self.folder.write("package.yaml", package).penstock(&["run", "package.yaml"])
    }

    /// A flow that writes the rows, each after an `id` that counts from 0, with these properties of the destination.
    pub fn loading(&self, columns: &[(&str, &str)], rows: &[Row], mut with: Value) -> Value {
        let field = |value: &Option<String>| value.as_ref().map_or(String::new(), |text| self.quote(text));
        let line = |(id, row): (usize, &Row)| format!("{id},{}\n", row.iter().map(field).collect::<Vec<_>>().join(","));
        let header: Vec<_> = columns.iter().map(|(name, _)| self.quote(name)).collect();
        let lines: String = rows.iter().enumerate().map(line).collect();
        self.folder.write("in.csv", format!("id,{}\n{lines}", header.join(",")));
        let mut declared = json!({"id": "int32"});
        columns.iter().for_each(|(name, data_type)| declared[name] = json!(data_type));
        with["connection"] = "db".into();
        json!({"flow": {
            "read": {"use": "flat-file-source", "with": {"path": "in.csv", "delimiter": ",", "columns": declared}},
            "save": {"use": "sql-destination", "from": "read", "with": with},
        }})
    }

    /// Runs [`Rig::loading`] with bad rows redirected.
    #[track_caller]
    pub fn load(&self, columns: &[(&str, &str)], rows: &[Row], with: Value) -> Rejects {
        let mut task = self.loading(columns, rows, with);
        self.redirect(&mut task, "save", &["id", "error_reason"]);
        self.run([task]).expect(0, &[]);
        let mut rejects = Rejects::new();
        for row in self.file("rejects.csv") {
            let [Some(id), Some(reason)] = &row[..] else { panic!("{row:?} has no id or no reason") };
            assert_eq!(rejects.insert(id.parse().unwrap(), reason.clone()), None, "row {id} is rejected twice");
        }
        rejects
    }

    /// A flow that writes to `out.csv` what a source with these properties gives.
    pub fn reading(&self, mut with: Value) -> Value {
        with["connection"] = "db".into();
        json!({"flow": {
            "read": {"use": "sql-source", "with": with},
            "save": {"use": "flat-file-destination", "from": "read", "with": {"path": "out.csv"}},
        }})
    }

    #[track_caller]
    pub fn read(&self, with: Value) -> Vec<Row> {
        self.run([self.reading(with)]).expect(0, &[]);
        self.file("out.csv")
    }

    /// The good rows, and the column at fault in each of the others.
    #[track_caller]
    pub fn read_some(&self, with: Value) -> (Vec<Row>, Vec<Row>) {
        let mut task = self.reading(with);
        self.redirect(&mut task, "read", &["error_column"]);
        self.run([task]).expect(0, &[]);
        (self.file("out.csv"), self.file("rejects.csv"))
    }

    /// Checks that the table holds exactly the rows that were not rejected, as [`Rig::load`] was given them.
    #[track_caller]
    pub fn expect_rest(&self, table: &str, columns: &[(&str, &str)], rows: &[Row], rejects: &Rejects) {
        let mut declared = json!({"id": "int32"});
        columns.iter().for_each(|(name, data_type)| declared[name] = json!(data_type));
        let found = self.read(json!({"table": table, "columns": declared, "order_by": ["id"]}));
        let header = &parse(&self.folder.read("out.csv"))[0];
        let place = |name: &str| header.iter().position(|title| title.as_deref() == Some(name)).unwrap();
        let kept: Vec<_> = rows.iter().enumerate().filter(|(id, _)| !rejects.contains_key(id)).collect();
        assert_eq!(found.len(), kept.len(), "rows in {table}");
        for (found, (id, given)) in found.iter().zip(kept) {
            assert_eq!(found[place("id")], Some(id.to_string()));
            for ((name, data_type), given) in columns.iter().zip(given) {
                let found = &found[place(name)];
                assert!(
                    found == given,
                    "{data_type}, row {id}: {:.200} came back as {:.200}",
                    shown(given),
                    shown(found)
                );
            }
        }
    }

    fn redirect(&self, task: &mut Value, node: &str, columns: &[&str]) {
        task["flow"][node]["on_error"] = "redirect".into();
        task["flow"][node]["on_truncation"] = "redirect".into();
        let with = json!({"path": "rejects.csv", "columns": columns});
        task["flow"]["rejects"] =
            json!({"use": "flat-file-destination", "from": format!("{node}.error"), "with": with});
    }

    /// Without its header.
    pub fn file(&self, name: &str) -> Vec<Row> {
        parse(&self.folder.read(name)).split_off(1)
    }
}

fn shown(value: &Option<String>) -> String {
    value.as_ref().map_or("NULL".into(), |text| format!("{text:?}"))
}

/// What a flat-file destination writes by default.
fn parse(text: &str) -> Vec<Row> {
    let (mut rows, mut row, mut field, mut in_quotes) = (Vec::new(), Row::new(), None::<String>, false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if !in_quotes || characters.next_if_eq(&'"').is_none() => {
                in_quotes = !in_quotes;
                field.get_or_insert_default();
            }
            ',' if !in_quotes => row.push(field.take()),
            '\n' if !in_quotes => {
                row.push(field.take());
                rows.push(std::mem::take(&mut row));
            }
            _ => field.get_or_insert_default().push(character),
        }
    }
    rows
}
