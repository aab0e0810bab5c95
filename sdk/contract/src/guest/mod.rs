//! The WebAssembly transport, from inside the guest.

mod convert;
mod services;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::wit::exports::penstock::plugin::{
    connection, consumer, destination, lifecycle, log_provider, producer, state, task,
};
use crate::wit::penstock::plugin::{host, types as wire};
use crate::{
    Answer, Call, ComponentInfo, Envelope, Error, Extent, File, FileInfo, Guessed, Instance, LogEntry, Plan, Plugin,
    Reply, Request, RowError, SqlReply, SqlRequest, Start, expect_reply,
};
use convert::{batch_out, buffer_in, buffer_out, columns_in, columns_out, outcome_out, range_in, range_out};

/// The exports of plugin `P`.
pub struct Guest<P>(PhantomData<P>);

thread_local! {
    static INSTANCE: RefCell<Option<Box<dyn Instance>>> = const { RefCell::new(None) };
}

macro_rules! call {
    ($call:expr) => {
        call!($call, Reply::Done => ())
    };
    ($call:expr, $pattern:pat => $value:expr) => {
        expect_reply!(send($call), $pattern => $value).map_err(|error| *error)
    };
}

fn send(call: Call) -> Result<Reply, Box<Error>> {
    INSTANCE.with_borrow_mut(|instance| {
        instance.as_mut().ok_or_else(|| Error::contract("no instance was created"))?.call(call)
    })
}

fn report_panics() {
    std::panic::set_hook(Box::new(|panic| host::panicked(&Error::describe_panic(panic))));
}

impl<P: Plugin> lifecycle::Guest for Guest<P> {
    fn provide_component_properties() -> Vec<ComponentInfo> {
        report_panics();
        P::describe()
    }

    fn create(name: String) -> Result<(), Error> {
        report_panics();
        INSTANCE.set(Some(P::create(&name, Arc::new(services::Imports)).map_err(|error| *error)?));
        Ok(())
    }

    fn validate(request: Request) -> Result<Plan, Vec<Error>> {
        call!(Call::Validate(Box::new(request)), Reply::Planned(plan) => plan).map_err(|error| vec![error])?
    }

    fn acquire_connections() -> Result<(), Error> {
        call!(Call::AcquireConnections)
    }

    fn pre_execute(start: Start) -> Result<(), Error> {
        call!(Call::PreExecute(start))
    }

    fn post_execute() -> Result<(), Error> {
        call!(Call::PostExecute)
    }

    fn release_connections() -> Result<(), Error> {
        call!(Call::ReleaseConnections)
    }
}

impl<P: Plugin> producer::Guest for Guest<P> {
    fn prime_output() -> Result<wire::Produced, Error> {
        call!(Call::PrimeOutput, Reply::Produced(produced) => wire::Produced {
            batches: produced.batches.into_iter().map(batch_out).collect(),
            range: produced.range.map(range_out),
            next: produced.next,
        })
    }

    fn read_range(range: wire::Range) -> Result<(Vec<wire::Batch>, Extent), Error> {
        call!(Call::ReadRange(range_in(range)), Reply::Read(batches, extent) => (batches.into_iter().map(batch_out).collect(), extent))
    }

    fn fingerprint() -> Result<Vec<u8>, Error> {
        call!(Call::Fingerprint, Reply::Fingerprint(bytes) => bytes.into())
    }

    fn guess(path: String, given: Vec<(String, String)>) -> Result<Option<Guessed>, Error> {
        call!(Call::Guess(path, given), Reply::Guessed(guessed) => guessed)
    }
}

impl<P: Plugin> consumer::Guest for Guest<P> {
    fn process_input(input: u32, sequence: u64, buffer: wire::Buffer) -> Result<wire::Outcome, Error> {
        call!(Call::ProcessInput { input, sequence, buffer: buffer_in(buffer) }, Reply::Outcome(outcome) => outcome_out(outcome))
    }

    fn end_of_input(input: u32) -> Result<(), Error> {
        call!(Call::EndOfInput(input))
    }
}

impl<P: Plugin> state::Guest for Guest<P> {
    fn seal() -> Result<Vec<wire::Column>, Error> {
        call!(Call::Seal, Reply::State(state) => columns_out(state))
    }

    fn use_sealed(state: Vec<wire::Column>) -> Result<(), Error> {
        call!(Call::UseSealed(columns_in(state)))
    }

    fn partial() -> Result<Vec<wire::Column>, Error> {
        call!(Call::Partial, Reply::State(state) => columns_out(state))
    }

    fn merge(state: Vec<wire::Column>) -> Result<(), Error> {
        call!(Call::Merge(columns_in(state)))
    }
}

impl<P: Plugin> destination::Guest for Guest<P> {
    fn encode(buffer: wire::Buffer) -> Result<(Vec<u8>, Vec<RowError>), Error> {
        call!(Call::Encode(buffer_in(buffer)), Reply::Encoded(bytes, errors) => (bytes.into(), errors))
    }

    fn write_encoded(bytes: Vec<u8>) -> Result<(), Error> {
        call!(Call::WriteEncoded(bytes.into()))
    }

    fn prepare() -> Result<(), Error> {
        call!(Call::Prepare)
    }

    fn commit() -> Result<(), Error> {
        call!(Call::Commit)
    }

    fn abort() -> Result<(), Error> {
        call!(Call::Abort)
    }
}

impl<P: Plugin> task::Guest for Guest<P> {
    fn execute() -> Result<(), Error> {
        call!(Call::Execute)
    }
}

impl<P: Plugin> log_provider::Guest for Guest<P> {
    fn write_log(entries: Vec<LogEntry>) -> Result<(), Error> {
        call!(Call::WriteLog(entries))
    }
}

impl<P: Plugin> connection::Guest for Guest<P> {
    fn inspect_file(path: String) -> Result<Option<FileInfo>, Error> {
        call!(Call::InspectFile(path), Reply::Inspected(info) => info)
    }

    fn list_folder(path: String) -> Result<Vec<FileInfo>, Error> {
        call!(Call::ListFolder(path), Reply::Listed(entries) => entries)
    }

    fn download(path: String, target: File) -> Result<(), Error> {
        call!(Call::Download(path, target))
    }

    fn upload(source: File, path: String) -> Result<(), Error> {
        call!(Call::Upload(source, path))
    }

    fn make_folder(path: String) -> Result<(), Error> {
        call!(Call::MakeFolder(path))
    }

    fn remove(path: String, is_folder: bool) -> Result<(), Error> {
        call!(Call::Remove { path, is_folder })
    }

    fn rename(source: String, target: String) -> Result<(), Error> {
        call!(Call::Rename(source, target))
    }

    fn exchange(envelope: Envelope, body: Vec<u8>) -> Result<(Answer, Vec<u8>), Error> {
        call!(Call::Exchange(envelope, body.into()), Reply::Answered(answer, body) => (answer, body.into()))
    }

    fn sql(request: SqlRequest, rows: wire::Buffer) -> Result<(SqlReply, wire::Buffer), Error> {
        call!(Call::Sql(request, buffer_in(rows)), Reply::Sql(reply, rows) => (reply, buffer_out(rows)))
    }
}
