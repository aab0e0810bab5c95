use std::collections::BTreeMap;
use std::fmt;

use penstock_contract as contract;
use penstock_sdk::prelude::{Buffer, DataType, Error, Field, Map};
use penstock_sdk::{Message, Rowset};

use crate::compare::{compare, differences};
use crate::handover::from_contract;
use crate::table::{self, show};
use crate::world::Variables;

/// Something that a component raised.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// `OnInformation`, `OnWarning`, `OnProgress` or a name of its own.
    pub event: String,
    /// For `OnProgress`, the object.
    pub message: String,
    /// For `OnProgress`, `done` and any `total`.
    pub data: Vec<(String, String)>,
}

/// What came of a run. Each `assert_` method panics with what differs, and they chain. Printed with `{:?}`, it shows
/// its rows as [tables](crate#tables).
#[non_exhaustive]
pub struct Ran {
    /// Each output's rows. `error` has the rejected ones: those of the first input, or a source's `error_file`,
    /// `error_line` and `error_raw`, with `error_code`, `error_column` and `error_reason`.
    pub outputs: Map<Rowset>,
    /// How many rows were discarded on purpose.
    pub discarded: usize,
    /// All the files that there are now. Standard output is `-`.
    pub files: BTreeMap<String, Vec<u8>>,
    pub events: Vec<Event>,
    /// What it sent over HTTP and to connections.
    pub messages: Vec<Message>,
    /// What it asked databases to run, with the parameters written in, once for each row of them.
    pub statements: Vec<String>,
    pub(crate) failures: Vec<contract::Error>,
    pub(crate) variables: Variables,
    /// By connection and name.
    pub(crate) tables: BTreeMap<(String, String), Rowset>,
}

impl Ran {
    /// The rows of the main output are these, in this order.
    #[track_caller]
    pub fn assert_rows(&self, table: &str) -> &Self {
        self.assert_output("output", table)
    }

    /// The rows of this output, which may be `error`, are these, in this order.
    #[track_caller]
    pub fn assert_output(&self, name: &str, table: &str) -> &Self {
        self.check("output", name, self.outputs.iter(), table, true)
    }

    /// The rows of this output are these, in any order.
    #[track_caller]
    pub fn assert_unordered(&self, name: &str, table: &str) -> &Self {
        self.check("output", name, self.outputs.iter(), table, false)
    }

    /// A table of a [database](crate::Harness::database) holds these rows.
    #[track_caller]
    pub fn assert_table(&self, connection: &str, name: &str, table: &str) -> &Self {
        let tables = self.tables.iter().filter(|((of, _), _)| of == connection);
        self.check("table", name, tables.map(|((_, name), rows)| (name, rows)), table, true)
    }

    #[track_caller]
    pub fn assert_rowset(&self, variable: &str, table: &str) -> &Self {
        self.check("rowset", variable.trim_start_matches("User::"), self.variables.rowsets.iter(), table, true)
    }

    /// The events are these, as a table with the columns `event`, `message` and the keys of their data.
    #[track_caller]
    pub fn assert_events(&self, table: &str) -> &Self {
        match compare(&self.event_table(), table, true) {
            Ok(()) => self,
            Err(difference) => panic!("the events {difference}"),
        }
    }

    /// The variable's value has this canonical text, or is `NULL`.
    #[track_caller]
    pub fn assert_variable(&self, name: &str, value: &str) -> &Self {
        let Ok(held) = self.variables.get(name) else { panic!("the test declares no variable `{name}`") };
        let actual = if held.is_null(0) { "NULL".into() } else { held.value(0).to_string() };
        assert!(actual == value, "the variable `{name}` is {actual:?}, and {value:?} was expected");
        self
    }

    /// The file holds exactly this text.
    #[track_caller]
    pub fn assert_file(&self, path: &str, text: &str) -> &Self {
        let Some(content) = self.files.get(path) else {
            panic!("there is no file {path}; the files are {:?}", Vec::from_iter(self.files.keys()))
        };
        let lines = |text: &str| Vec::from_iter(text.split_inclusive('\n').map(|line| vec![line.to_owned()]));
        let changes = || differences(&vec![path.into()], &lines(text), &lines(&String::from_utf8_lossy(content)));
        assert!(content == text.as_bytes(), "the file differs (- expected, + actual):\n\n{}", changes());
        self
    }

    /// Why the component failed. Validation can give several reasons.
    pub fn errors(&self) -> Vec<Error> {
        self.failures.iter().map(from_contract).collect()
    }

    #[track_caller]
    fn check<'a>(
        &self,
        what: &str,
        name: &str,
        all: impl Iterator<Item = (&'a String, &'a Rowset)>,
        table: &str,
        in_order: bool,
    ) -> &Self {
        let all: Vec<_> = all.collect();
        let Some((_, rows)) = all.iter().find(|(other, _)| *other == name) else {
            panic!("there is no {what} `{name}`; there are {:?}", Vec::from_iter(all.iter().map(|(name, _)| name)))
        };
        let Err(difference) = compare(rows, table, in_order) else { return self };
        let rejected = self.outputs.get("error").filter(|rejected| name != "error" && rejected.buffer.rows() > 0);
        let rejected = rejected.map_or(String::new(), |rows| format!("\nThese were rejected:\n\n{}", show(rows)));
        panic!("the rows of the {what} `{name}` {difference}{rejected}")
    }

    fn event_table(&self) -> Rowset {
        let mut columns: Map<Vec<Option<&str>>> = ["event", "message"].map(|name| (name.into(), Vec::new())).into();
        for (row, Event { event, message, data }) in self.events.iter().enumerate() {
            let data = data.iter().map(|(key, value)| (key.as_str(), value));
            for (name, value) in [("event", event), ("message", message)].into_iter().chain(data) {
                let column = columns.entry(name.into()).or_default();
                column.resize(self.events.len(), None);
                column[row].get_or_insert(value);
            }
        }
        let fields = columns.keys().map(|name| Field::new(name, DataType::STRING)).collect();
        Rowset::new(fields, Buffer::new(self.events.len(), columns.into_values().map(table::texts).collect()))
    }
}

impl fmt::Debug for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events = self.event_table();
        let tables = self.outputs.iter().map(|(name, rows)| (name.as_str(), rows)).chain([("events", &events)]);
        for (name, rows) in tables.filter(|(_, rows)| rows.buffer.rows() > 0) {
            writeln!(f, "{name}:\n{}", show(rows))?;
        }
        self.files.iter().try_for_each(|(path, content)| writeln!(f, "file {path}: {} bytes", content.len()))?;
        self.statements.iter().try_for_each(|statement| writeln!(f, "sql: {statement}"))?;
        f.write_str(&describe(&self.failures))
    }
}

/// Errors, about as the command prints them.
pub(crate) fn describe(errors: &[contract::Error]) -> String {
    let mut text = String::new();
    for error in errors {
        text += &format!("error[{}]: {}\n", error.code, error.message);
        let property = Some(error.property.join(".")).filter(|path| !path.is_empty());
        let line = error.line.map(|line| line.to_string());
        let details = [&property, &error.file, &line, &error.column, &error.value, &error.help];
        for (label, detail) in ["property", "file", "line", "column", "value", "next"].into_iter().zip(details) {
            text.extend(detail.iter().map(|detail| format!("  {label}: {detail}\n")));
        }
    }
    text
}
