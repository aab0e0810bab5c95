//! One guest instance, and the calls into it.

use std::sync::Arc;

use penstock_contract::{Call, ComponentInfo, Error, Instance, Produced, Reply, Services};
use wasmtime::component::{self, ComponentNamedList, Lift, Lower};
use wasmtime::{Store, Trap};

use super::bindings::penstock::plugin::{sql_types, types as wire};
use super::convert::{
    batches_in, buffer_in, buffer_out, columns_in, columns_out, outcome_in, range_in, range_out, recast,
};
use super::imports::{Fault, State};
use super::{Guest, explain};
use crate::plugins::Limits;

type Checked<T> = Result<T, Box<Error>>;

pub(super) struct GuestInstance {
    store: Store<State>,
    /// After a trap, the reason: the instance cannot be entered again.
    instance: Checked<component::Instance>,
}

impl GuestInstance {
    pub fn new(guest: &Guest, services: Arc<dyn Services>, limits: Limits) -> Checked<Self> {
        let mut store = Store::new(guest.linked.engine(), State::new(services, limits));
        store.limiter(|state| state);
        store.set_hostcall_fuel(usize::try_from(limits.memory_bytes).unwrap_or(usize::MAX));
        store.epoch_deadline_callback(|mut store| store.data_mut().on_tick());
        store.set_epoch_deadline(1);
        let instance = guest.linked.instantiate(&mut store).map_err(|trap| stopped(store.data_mut(), &trap))?;
        Ok(Self { store, instance: Ok(instance) })
    }

    pub fn describe(&mut self) -> Checked<Vec<ComponentInfo>> {
        self.enter::<_, Vec<wire::ComponentInfo>>("lifecycle", "provide-component-properties", ()).map(recast)
    }

    pub fn create(&mut self, name: &str) -> Checked<()> {
        self.ask("lifecycle", "create", (name.to_owned(),))
    }

    fn enter<P: ComponentNamedList + Lower, R: Lift>(
        &mut self,
        interface: &str,
        function: &str,
        parameters: P,
    ) -> Checked<R> {
        let (instance, store) = (self.instance.clone()?, &mut self.store);
        let export = instance
            .get_export_index(&mut *store, None, &format!("penstock:plugin/{interface}@1.0.0"))
            .and_then(|interface| instance.get_export_index(&mut *store, Some(&interface), function))
            .ok_or_else(|| {
                Error::contract(format!("the plugin does not export `{interface}.{function}` of contract version 1"))
            })?;
        let function = instance.get_typed_func::<P, (R,)>(&mut *store, &export).map_err(|error| {
            Error::contract(format!("the plugin's `{function}` does not match the contract: {}", explain(error)))
        })?;
        store.data_mut().ticks = 0;
        store.set_epoch_deadline(1);
        let (result,) = function.call(&mut *store, parameters).map_err(|trap| {
            let error = stopped(store.data_mut(), &trap);
            self.instance = Err(error.clone());
            error
        })?;
        let state = store.data_mut();
        state.printed.end_call(&*state.services);
        Ok(result)
    }

    /// Calls a function that returns `result<R, error>`.
    fn ask<P: ComponentNamedList + Lower, R: Lift>(
        &mut self,
        interface: &str,
        function: &str,
        parameters: P,
    ) -> Checked<R> {
        self.enter::<P, Result<R, wire::Error>>(interface, function, parameters)?.map_err(recast)
    }

    fn tell(&mut self, interface: &str, function: &str, parameters: impl ComponentNamedList + Lower) -> Checked<Reply> {
        self.ask(interface, function, parameters).map(|()| Reply::Done)
    }
}

fn stopped(state: &mut State, trap: &wasmtime::Error) -> Box<Error> {
    let last_errors = state.printed.end_call(&*state.services);
    match state.fault.take() {
        Some(Fault::Panic(message)) => Error::panic(&message),
        Some(Fault::Memory) => {
            let message =
                format!("the plugin wanted more than its {} of memory", bytesize::ByteSize(state.limits.memory_bytes));
            let more = state.limits.memory_bytes.saturating_mul(2).div_ceil(1 << 20);
            Error::new("plugin.memory", message)
                .help(format!("if it really needs that much, grant it `memory:{more}MiB` or raise --plugin-memory"))
        }
        Some(Fault::Time) => {
            let message = format!(
                "the plugin computed for more than {:?} in one call, and was stopped",
                state.limits.time_per_call
            );
            let more = state.limits.milliseconds().saturating_mul(2).div_ceil(1000);
            Error::new("plugin.timeout", message)
                .help(format!("if it really needs that long, grant it `time:{more}s` or raise --plugin-timeout"))
        }
        Some(Fault::Sleep) => {
            let limit = state.limits.time_per_call;
            Error::new(
                "plugin.timeout",
                format!("the plugin would sleep past its {limit:?} in one call, and was stopped"),
            )
            .help(
                "grant it more `time:` or raise --plugin-timeout; its author can use the host's `sleep`, which is free",
            )
        }
        Some(Fault::Stopped) => crate::services::stopped(),
        None => {
            let reason = trap.downcast_ref::<Trap>().map_or_else(|| explain(trap.root_cause()), Trap::to_string);
            let mut error = Error::contract(format!("the plugin crashed: {reason}"));
            error.code = "plugin.trap".into();
            if !last_errors.is_empty() {
                error.message += &format!("; it last wrote: {}", explain(last_errors.join(" | ")));
            }
            error
        }
    }
}

impl Instance for GuestInstance {
    fn call(&mut self, call: Call) -> Checked<Reply> {
        match call {
            Call::Validate(request) => {
                let plan: Result<wire::Plan, Vec<wire::Error>> =
                    self.enter("lifecycle", "validate", (recast::<wire::Request>(request),))?;
                Ok(Reply::Planned(recast(plan)))
            }
            Call::AcquireConnections => self.tell("lifecycle", "acquire-connections", ()),
            Call::PreExecute(start) => self.tell("lifecycle", "pre-execute", (recast::<wire::Start>(start),)),
            Call::PostExecute => self.tell("lifecycle", "post-execute", ()),
            Call::ReleaseConnections => self.tell("lifecycle", "release-connections", ()),
            Call::PrimeOutput => {
                let wire::Produced { batches, range, next } = self.ask("producer", "prime-output", ())?;
                Ok(Reply::Produced(Produced {
                    batches: batches_in(batches)?,
                    range: range.map(range_in).transpose()?,
                    next: recast(next),
                }))
            }
            Call::ReadRange(range) => {
                let (batches, extent): (_, wire::Extent) = self.ask("producer", "read-range", (range_out(range),))?;
                Ok(Reply::Read(batches_in(batches)?, recast(extent)))
            }
            Call::Fingerprint => {
                self.ask("producer", "fingerprint", ()).map(|bytes: Vec<u8>| Reply::Fingerprint(bytes.into()))
            }
            Call::Guess(path, given) => self
                .ask("producer", "guess", (path, given))
                .map(|guessed: Option<wire::Guessed>| Reply::Guessed(recast(guessed))),
            Call::ProcessInput { input, sequence, buffer } => {
                outcome_in(self.ask("consumer", "process-input", (input, sequence, buffer_out(&buffer)))?)
                    .map(Reply::Outcome)
            }
            Call::EndOfInput(input) => self.tell("consumer", "end-of-input", (input,)),
            Call::Seal => columns_in(self.ask("state", "seal", ())?).map(Reply::State),
            Call::UseSealed(state) => self.tell("state", "use-sealed", (columns_out(&state),)),
            Call::Partial => columns_in(self.ask("state", "partial", ())?).map(Reply::State),
            Call::Merge(state) => self.tell("state", "merge", (columns_out(&state),)),
            Call::Encode(buffer) => {
                let (bytes, errors): (Vec<u8>, Vec<wire::RowError>) =
                    self.ask("destination", "encode", (buffer_out(&buffer),))?;
                Ok(Reply::Encoded(bytes.into(), recast(errors)))
            }
            Call::WriteEncoded(bytes) => self.tell("destination", "write-encoded", (&bytes[..],)),
            Call::Prepare => self.tell("destination", "prepare", ()),
            Call::Commit => self.tell("destination", "commit", ()),
            Call::Abort => self.tell("destination", "abort", ()),
            Call::Execute => self.tell("task", "execute", ()),
            Call::WriteLog(entries) => {
                self.tell("log-provider", "write-log", (recast::<Vec<wire::LogEntry>>(entries),))
            }
            Call::InspectFile(path) => self
                .ask("connection", "inspect-file", (path,))
                .map(|info: Option<wire::FileInfo>| Reply::Inspected(recast(info))),
            Call::ListFolder(path) => self
                .ask("connection", "list-folder", (path,))
                .map(|all: Vec<wire::FileInfo>| Reply::Listed(recast(all))),
            Call::Download(path, file) => self.tell("connection", "download", (path, recast::<wire::File>(file))),
            Call::Upload(file, path) => self.tell("connection", "upload", (recast::<wire::File>(file), path)),
            Call::MakeFolder(path) => self.tell("connection", "make-folder", (path,)),
            Call::Remove { path, is_folder } => self.tell("connection", "remove", (path, is_folder)),
            Call::Rename(source, target) => self.tell("connection", "rename", (source, target)),
            Call::Exchange(envelope, body) => {
                let (answer, body): (wire::Answer, Vec<u8>) =
                    self.ask("connection", "exchange", (recast::<wire::Envelope>(envelope), &body[..]))?;
                Ok(Reply::Answered(recast(answer), body.into()))
            }
            Call::Sql(request, rows) => {
                let (reply, rows): (sql_types::SqlReply, wire::Buffer) =
                    self.ask("connection", "sql", (recast::<sql_types::SqlRequest>(request), buffer_out(&rows)))?;
                Ok(Reply::Sql(recast(reply), buffer_in(rows)?))
            }
        }
    }
}
