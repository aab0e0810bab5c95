//! One component of each kind, on the copy of the contract beside this file and with no SDK. It stands for the plugins
//! that were built in the past, so neither may be edited: if its test fails, mend the host.
#![allow(unsafe_code, reason = "the generated exports are the plugin boundary")]
#![allow(clippy::result_large_err, reason = "the contract's errors are returned by value")]

wit_bindgen::generate!({ path: "wit", world: "plugin" });

mod plans;

use std::sync::Mutex;

use exports::penstock::plugin as exported;
use penstock::plugin::host;
use penstock::plugin::sql_types::{SqlReply, SqlRequest};
use penstock::plugin::types::*;

pub struct Frozen;

static KIND: Mutex<Kind> = Mutex::new(Kind::Task);

const COMPONENTS: [(&str, Kind); 7] = [
    ("v1/source", Kind::Source),
    ("v1/transform", Kind::Transform),
    ("v1/destination", Kind::Destination),
    ("v1/task", Kind::Task),
    ("v1/connection", Kind::Connection),
    ("v1/log", Kind::LogProvider),
    ("v1/enumerator", Kind::Enumerator),
];

fn kind() -> Kind {
    *KIND.lock().unwrap()
}

fn unused<T>() -> Result<T, Error> {
    let (help, property, offset, column, value, file, line, truncation) = Default::default();
    let (code, message) = ("v1.unused".into(), "no plan asks for this".into());
    Err(Error { code, message, help, property, offset, column, value, file, line, truncation })
}

fn buffer(numbers: &[i64]) -> Buffer {
    let (rows, values) = (numbers.len() as u32, numbers.iter().flat_map(|number| number.to_le_bytes()).collect());
    let column = Column { data_type: DataType::Int64, rows, pruned: false, validity: vec![], offsets: vec![], values };
    Buffer { rows, columns: vec![column] }
}

fn numbers(column: &Column) -> Vec<i64> {
    column.values.as_chunks().0.iter().map(|bytes| i64::from_le_bytes(*bytes)).collect()
}

impl exported::lifecycle::Guest for Frozen {
    fn provide_component_properties() -> Vec<ComponentInfo> {
        let describe = |(name, kind): (&str, Kind)| ComponentInfo {
            name: name.into(),
            kind,
            version: 1,
            description: "Frozen".into(),
            properties_schema: "{}".into(),
            older_schemas: Vec::new(),
            inputs: Some(
                matches!(kind, Kind::Transform | Kind::Destination).then(|| "input".into()).into_iter().collect(),
            ),
            optional_inputs: 0,
            guesses: false,
        };
        COMPONENTS.map(describe).into()
    }

    fn create(name: String) -> Result<(), Error> {
        let found = COMPONENTS.iter().find(|(known, _)| *known == name);
        found.map_or_else(unused, |(_, kind)| Ok(*kind)).map(|kind| *KIND.lock().unwrap() = kind)
    }

    fn validate(_: Request) -> Result<Plan, Vec<Error>> {
        Ok(plans::of(kind()))
    }

    fn acquire_connections() -> Result<(), Error> {
        Ok(())
    }

    fn pre_execute(_: Start) -> Result<(), Error> {
        Ok(())
    }

    fn post_execute() -> Result<(), Error> {
        Ok(())
    }

    fn release_connections() -> Result<(), Error> {
        Ok(())
    }
}

impl exported::producer::Guest for Frozen {
    fn prime_output() -> Result<Produced, Error> {
        let batch = Batch { output: 0, buffer: buffer(&[3, 4]), errors: vec![], file: None, lines: vec![], skipped: 0 };
        Ok(Produced { batches: vec![batch], range: None, next: Next::Done })
    }

    fn read_range(_: Range) -> Result<(Vec<Batch>, Extent), Error> {
        unused()
    }

    fn fingerprint() -> Result<Vec<u8>, Error> {
        unused()
    }

    fn guess(_: String, _: Vec<(String, String)>) -> Result<Option<Guessed>, Error> {
        Ok(None)
    }
}

impl exported::consumer::Guest for Frozen {
    /// The transform multiplies by the variable `item`, and the destination logs what it gets.
    fn process_input(_: u32, _: u64, input: Buffer) -> Result<Outcome, Error> {
        let (given, dropped) = (numbers(&input.columns[0]), Selection::Rows(vec![]));
        if kind() == Kind::Destination {
            host::log(Level::Information, &format!("got {given:?}"));
            let computed = Buffer { rows: 0, columns: vec![] };
            return Ok(Outcome { computed, selections: vec![], dropped, errors: vec![] });
        }
        let factor = numbers(&host::variable("item")?)[0];
        let computed = buffer(&given.iter().map(|number| number * factor).collect::<Vec<_>>());
        Ok(Outcome { computed, selections: vec![Selection::All], dropped, errors: vec![] })
    }

    fn end_of_input(_: u32) -> Result<(), Error> {
        Ok(())
    }
}

impl exported::state::Guest for Frozen {
    fn seal() -> Result<Vec<Column>, Error> {
        unused()
    }

    fn use_sealed(_: Vec<Column>) -> Result<(), Error> {
        unused()
    }

    fn partial() -> Result<Vec<Column>, Error> {
        unused()
    }

    fn merge(_: Vec<Column>) -> Result<(), Error> {
        unused()
    }
}

impl exported::destination::Guest for Frozen {
    fn encode(_: Buffer) -> Result<(Vec<u8>, Vec<RowError>), Error> {
        unused()
    }

    fn write_encoded(_: Vec<u8>) -> Result<(), Error> {
        unused()
    }

    fn prepare() -> Result<(), Error> {
        Ok(())
    }

    fn commit() -> Result<(), Error> {
        Ok(())
    }

    fn abort() -> Result<(), Error> {
        Ok(())
    }
}

impl exported::task::Guest for Frozen {
    /// Writes what the connection `echo` answers, and the dialect of `db`.
    fn execute() -> Result<(), Error> {
        let envelope = Envelope { verb: "SAY".into(), target: String::new(), headers: vec![] };
        let (_, answer) = host::exchange("echo", &envelope, b"olleh")?;
        let (dialect, _) = host::sql("db", &SqlRequest::Dialect, &Buffer { rows: 0, columns: vec![] })?;
        let SqlReply::Text(Some(dialect)) = dialect else { return unused() };
        let file = host::create_file("out/task.txt", IfExists::Replace, Publish::OnSuccess)?;
        host::write_file(file.handle, &[&answer, &b" "[..], dialect.as_bytes()].concat())
    }
}

impl exported::log_provider::Guest for Frozen {
    fn write_log(entries: Vec<LogEntry>) -> Result<(), Error> {
        let file = host::create_file("out/log.txt", IfExists::Append, Publish::AtOnce)?;
        entries.iter().try_for_each(|entry| host::write_file(file.handle, format!("{}\n", entry.event).as_bytes()))?;
        host::finish_file(file.handle)
    }
}

impl exported::connection::Guest for Frozen {
    fn inspect_file(_: String) -> Result<Option<FileInfo>, Error> {
        unused()
    }

    fn list_folder(_: String) -> Result<Vec<FileInfo>, Error> {
        unused()
    }

    fn download(_: String, _: File) -> Result<(), Error> {
        unused()
    }

    fn upload(_: File, _: String) -> Result<(), Error> {
        unused()
    }

    fn make_folder(_: String) -> Result<(), Error> {
        unused()
    }

    fn remove(_: String, _: bool) -> Result<(), Error> {
        unused()
    }

    fn rename(_: String, _: String) -> Result<(), Error> {
        unused()
    }

    fn exchange(_: Envelope, body: Vec<u8>) -> Result<(Answer, Vec<u8>), Error> {
        Ok((Answer { status: 0, headers: vec![] }, body.into_iter().rev().collect()))
    }

    fn sql(_: SqlRequest, _: Buffer) -> Result<(SqlReply, Buffer), Error> {
        unused()
    }
}

#[cfg(target_family = "wasm")]
export!(Frozen);
