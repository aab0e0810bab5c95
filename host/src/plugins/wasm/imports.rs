//! What a guest can reach: the host's services, and memory up to its limit.

use std::sync::Arc;
use std::time::Duration;

use penstock_contract::{HostCall, HostReply, Services, expect_reply};
use wasmtime::{ResourceLimiter, UpdateDeadline, format_err};

use super::TICK;
use super::bindings::penstock::plugin::{host, sql_types, types as wire};
use super::convert::{
    buffer_in, buffer_out, column_in, column_out, columns_in, columns_out, recast, rowset_in, rowset_out,
};
use super::wasi::{Printed, Wasi};
use crate::plugins::Limits;

/// How long a guest may go on once its flow is stopping: enough to abort and release.
const TICKS_TO_STOP: u32 = 30;
const MAX_TABLE_ENTRIES: usize = 1 << 20;

/// Why a guest was stopped, as the user should hear it.
pub(super) enum Fault {
    Panic(String),
    Memory,
    Time,
    Sleep,
    Stopped,
}

pub(super) struct State {
    pub services: Arc<dyn Services>,
    pub limits: Limits,
    memory_bytes: u64,
    /// Ticks at which the guest's own code was running or asleep in this call. Waiting for the host is free.
    pub ticks: u32,
    pub fault: Option<Fault>,
    pub wasi: Option<Box<Wasi>>,
    pub printed: Printed,
}

impl State {
    pub fn new(services: Arc<dyn Services>, limits: Limits) -> Self {
        Self { services, limits, memory_bytes: 0, ticks: 0, fault: None, wasi: None, printed: Printed::default() }
    }

    pub fn on_tick(&mut self) -> wasmtime::Result<UpdateDeadline> {
        self.ticks += 1;
        if TICK * self.ticks > self.limits.time_per_call {
            return Err(self.stop(Fault::Time));
        }
        if self.ticks > TICKS_TO_STOP && host::Host::stopping(self) {
            return Err(self.stop(Fault::Stopped));
        }
        Ok(UpdateDeadline::Continue(1))
    }

    /// A sleep through WASI. A runtime may do that by mistake and for ever, so unlike the host's `sleep` it is limited.
    pub fn wait(&mut self, time: Duration) -> wasmtime::Result<()> {
        if TICK * self.ticks + time > self.limits.time_per_call {
            return Err(self.stop(Fault::Sleep));
        }
        // The guest's next look at the clock counts one more.
        let ticks = u32::try_from(time.as_nanos() / TICK.as_nanos()).unwrap_or(u32::MAX).saturating_sub(1);
        self.ticks = self.ticks.saturating_add(ticks);
        host::Host::sleep(self, time.as_nanos().div_ceil(1_000_000) as u64).map_err(|_| self.stop(Fault::Stopped))
    }

    fn stop(&mut self, fault: Fault) -> wasmtime::Error {
        self.fault = Some(fault);
        format_err!("stopped by the host")
    }
}

impl ResourceLimiter for State {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        // Added up, since a component may have several memories.
        self.memory_bytes += desired.saturating_sub(current) as u64;
        if self.memory_bytes > self.limits.memory_bytes { Err(self.stop(Fault::Memory)) } else { Ok(true) }
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ENTRIES)
    }

    fn tables(&self) -> usize {
        32
    }
}

macro_rules! ask {
    ($state:expr, $call:expr) => {
        ask!($state, $call, HostReply::Done => ())
    };
    ($state:expr, $call:expr, $pattern:pat => $value:expr) => {
        expect_reply!($state.services.call($call), $pattern => $value).map_err(recast::<wire::Error>)
    };
}

type Answered<T> = Result<T, wire::Error>;

impl wire::Host for State {}

impl sql_types::Host for State {}

impl host::Host for State {
    fn variable(&mut self, name: String) -> Answered<wire::Column> {
        ask!(self, HostCall::Variable(name), HostReply::Value(value) => column_out(&value))
    }

    fn set_variable(&mut self, name: String, value: wire::Column) -> Answered<()> {
        let value = column_in(value).map_err(recast::<wire::Error>)?;
        ask!(self, HostCall::SetVariable(name, value))
    }

    fn rowset_variable(&mut self, name: String) -> Answered<wire::Rowset> {
        ask!(self, HostCall::RowsetVariable(name), HostReply::Rowset(rowset) => rowset_out(&rowset))
    }

    fn set_rowset_variable(&mut self, name: String, value: wire::Rowset) -> Answered<()> {
        ask!(self, HostCall::SetRowsetVariable(name, rowset_in(value).map_err(recast::<wire::Error>)?))
    }

    fn assign(&mut self, assignment: String) -> Answered<()> {
        ask!(self, HostCall::Assign(assignment))
    }

    fn progress(&mut self, object: String, done: u64, total: Option<u64>) {
        self.services.call(HostCall::Progress { object, done, total }).ok();
    }

    fn raise(&mut self, event: String, message: String, data: Vec<(String, String)>) -> Answered<()> {
        ask!(self, HostCall::Raise { event, message, data })
    }

    fn limits(&mut self) -> (u64, u64) {
        (self.limits.memory_bytes, self.limits.milliseconds())
    }

    fn reserve_memory(&mut self, held: u64, wanted: u64, needed: bool) -> bool {
        // A guest's memory never shrinks, and what it sends and gets is copied within it.
        (needed || wanted <= held.max(self.limits.memory_bytes / 4))
            && ask!(self, HostCall::ReserveMemory { held, wanted, needed }, HostReply::Granted(granted) => granted)
                .unwrap_or(false)
    }

    fn stash(&mut self, columns: Vec<wire::Column>) -> Answered<u64> {
        let columns = columns_in(columns).map_err(recast::<wire::Error>)?;
        ask!(self, HostCall::Stash(columns), HostReply::Stashed(handle) => handle)
    }

    fn fetch(&mut self, handle: u64, last: bool) -> Answered<Vec<wire::Column>> {
        ask!(self, HostCall::Fetch { handle, last }, HostReply::Fetched(columns) => columns_out(&columns))
    }

    fn unstash(&mut self, handle: u64) {
        ask!(self, HostCall::Unstash(handle)).ok();
    }

    fn now(&mut self) -> i64 {
        ask!(self, HostCall::Now, HostReply::Time(ticks) => ticks).unwrap_or_default()
    }

    fn sleep(&mut self, milliseconds: u64) -> Answered<()> {
        ask!(self, HostCall::Sleep { milliseconds })
    }

    fn log(&mut self, level: wire::Level, message: String) {
        self.services.call(HostCall::Log(recast(level), message)).ok();
    }

    fn stopping(&mut self) -> bool {
        matches!(self.services.call(HostCall::Stopping), Ok(HostReply::Stopping(true)))
    }

    fn panicked(&mut self, message: String) {
        self.fault = Some(Fault::Panic(message));
    }

    fn find_files(&mut self, pattern: String) -> Answered<Vec<String>> {
        ask!(self, HostCall::FindFiles(pattern), HostReply::Paths(paths) => paths)
    }

    fn open_file(&mut self, path: String) -> Answered<wire::File> {
        ask!(self, HostCall::OpenFile(path), HostReply::File(file) => recast(file))
    }

    fn read_file(&mut self, handle: u32, offset: u64, length: u32) -> Answered<Vec<u8>> {
        ask!(self, HostCall::ReadFile { handle, offset, length }, HostReply::Bytes(bytes) => bytes.into())
    }

    fn close_file(&mut self, handle: u32) {
        self.services.call(HostCall::CloseFile(handle)).ok();
    }

    fn create_file(&mut self, path: String, if_exists: wire::IfExists, publish: wire::Publish) -> Answered<wire::File> {
        let call = HostCall::CreateFile { path, if_exists: recast(if_exists), publish: recast(publish) };
        ask!(self, call, HostReply::File(file) => recast(file))
    }

    fn write_file(&mut self, handle: u32, bytes: Vec<u8>) -> Answered<()> {
        ask!(self, HostCall::WriteFile(handle, bytes.into()))
    }

    fn finish_file(&mut self, handle: u32) -> Answered<()> {
        ask!(self, HostCall::FinishFile(handle))
    }

    fn inspect_file(&mut self, path: String) -> Answered<Option<wire::FileInfo>> {
        ask!(self, HostCall::InspectFile(path), HostReply::Inspected(info) => recast(info))
    }

    fn list_folder(&mut self, path: String) -> Answered<Vec<wire::FileInfo>> {
        ask!(self, HostCall::ListFolder(path), HostReply::Listed(entries) => entries.into_iter().map(recast).collect())
    }

    fn make_folder(&mut self, path: String) -> Answered<()> {
        ask!(self, HostCall::MakeFolder(path))
    }

    fn remove_file(&mut self, path: String) -> Answered<()> {
        ask!(self, HostCall::RemoveFile(path))
    }

    fn copy_file(&mut self, source: String, target: String, if_exists: wire::IfExists) -> Answered<()> {
        ask!(self, HostCall::CopyFile { source, target, if_exists: recast(if_exists) })
    }

    fn move_file(&mut self, source: String, target: String, if_exists: wire::IfExists) -> Answered<()> {
        ask!(self, HostCall::MoveFile { source, target, if_exists: recast(if_exists) })
    }

    fn connection(&mut self, name: String, protocol: String) -> Answered<String> {
        ask!(self, HostCall::Connection { name, protocol }, HostReply::Text(settings) => settings)
    }

    fn exchange(&mut self, name: String, envelope: wire::Envelope, body: Vec<u8>) -> Answered<(wire::Answer, Vec<u8>)> {
        let call = HostCall::Exchange(name, recast(envelope), body.into());
        ask!(self, call, HostReply::Answered(answer, body) => (recast(answer), body.into()))
    }

    fn sql(
        &mut self,
        name: String,
        request: sql_types::SqlRequest,
        rows: wire::Buffer,
    ) -> Answered<(sql_types::SqlReply, wire::Buffer)> {
        let call = HostCall::Sql(name, recast(request), buffer_in(rows).map_err(recast::<wire::Error>)?);
        ask!(self, call, HostReply::Sql(reply, rows) => (recast(reply), buffer_out(&rows)))
    }

    fn http(&mut self, request: wire::Envelope, body: Vec<u8>) -> Answered<(wire::Answer, Vec<u8>)> {
        let call = HostCall::Http(recast(request), body.into());
        ask!(self, call, HostReply::Answered(answer, body) => (recast(answer), body.into()))
    }

    fn run_package(&mut self, path: String, parameters: Vec<(String, String)>) -> Answered<()> {
        ask!(self, HostCall::RunPackage { path, parameters })
    }

    fn include_report(&mut self, report: String) -> Answered<()> {
        ask!(self, HostCall::IncludeReport(report))
    }

    fn work_id(&mut self) -> Answered<String> {
        ask!(self, HostCall::WorkId, HostReply::Text(id) => id)
    }

    fn local_path(&mut self, path: String) -> Answered<String> {
        ask!(self, HostCall::LocalPath(path), HostReply::Text(path) => path)
    }

    fn environment(&mut self) -> Answered<Vec<(String, String)>> {
        ask!(self, HostCall::Environment, HostReply::Pairs(pairs) => pairs)
    }
}
