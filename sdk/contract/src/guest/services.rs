use super::convert::{buffer_in, buffer_out, column_in, column_out, columns_in, columns_out, rowset_in, rowset_out};
use crate::wit::penstock::plugin::host;
use crate::{Error, HostCall, HostReply, Services};

/// The host, reached through the guest's imports.
pub(super) struct Imports;

impl Services for Imports {
    fn call(&self, call: HostCall) -> Result<HostReply, Box<Error>> {
        let done = |()| HostReply::Done;
        Ok(match call {
            HostCall::Variable(name) => HostReply::Value(column_in(host::variable(&name)?)),
            HostCall::SetVariable(name, value) => done(host::set_variable(&name, &column_out(value))?),
            HostCall::RowsetVariable(name) => HostReply::Rowset(rowset_in(host::rowset_variable(&name)?)),
            HostCall::SetRowsetVariable(name, value) => done(host::set_rowset_variable(&name, &rowset_out(value))?),
            HostCall::Assign(assignment) => done(host::assign(&assignment)?),
            HostCall::Log(level, message) => {
                host::log(level, &message);
                HostReply::Done
            }
            HostCall::Progress { object, done: count, total } => {
                host::progress(&object, count, total);
                HostReply::Done
            }
            HostCall::Raise { event, message, data } => done(host::raise(&event, &message, &data)?),
            HostCall::Stopping => HostReply::Stopping(host::stopping()),
            HostCall::Limits => {
                let (memory_bytes, milliseconds) = host::limits();
                HostReply::Limits { memory_bytes, milliseconds }
            }
            HostCall::ReserveMemory { held, wanted, needed } => {
                HostReply::Granted(host::reserve_memory(held, wanted, needed))
            }
            HostCall::Stash(columns) => HostReply::Stashed(host::stash(&columns_out(columns))?),
            HostCall::Fetch { handle, last } => HostReply::Fetched(columns_in(host::fetch(handle, last)?)),
            HostCall::Unstash(handle) => {
                host::unstash(handle);
                HostReply::Done
            }
            HostCall::Now => HostReply::Time(host::now()),
            HostCall::Sleep { milliseconds } => done(host::sleep(milliseconds)?),
            HostCall::FindFiles(pattern) => HostReply::Paths(host::find_files(&pattern)?),
            HostCall::OpenFile(path) => HostReply::File(host::open_file(&path)?),
            HostCall::ReadFile { handle, offset, length } => {
                HostReply::Bytes(host::read_file(handle, offset, length)?.into())
            }
            HostCall::CloseFile(handle) => {
                host::close_file(handle);
                HostReply::Done
            }
            HostCall::CreateFile { path, if_exists, publish } => {
                HostReply::File(host::create_file(&path, if_exists, publish)?)
            }
            HostCall::WriteFile(handle, bytes) => done(host::write_file(handle, &bytes)?),
            HostCall::FinishFile(handle) => done(host::finish_file(handle)?),
            HostCall::InspectFile(path) => HostReply::Inspected(host::inspect_file(&path)?),
            HostCall::ListFolder(path) => HostReply::Listed(host::list_folder(&path)?),
            HostCall::MakeFolder(path) => done(host::make_folder(&path)?),
            HostCall::RemoveFile(path) => done(host::remove_file(&path)?),
            HostCall::CopyFile { source, target, if_exists } => done(host::copy_file(&source, &target, if_exists)?),
            HostCall::MoveFile { source, target, if_exists } => done(host::move_file(&source, &target, if_exists)?),
            HostCall::Connection { name, protocol } => HostReply::Text(host::connection(&name, &protocol)?),
            HostCall::Exchange(connection, envelope, body) => {
                let (answer, body) = host::exchange(&connection, &envelope, &body)?;
                HostReply::Answered(answer, body.into())
            }
            HostCall::Sql(connection, request, rows) => {
                let (reply, rows) = host::sql(&connection, &request, &buffer_out(rows))?;
                HostReply::Sql(reply, buffer_in(rows))
            }
            HostCall::Http(request, body) => {
                let (answer, body) = host::http(&request, &body)?;
                HostReply::Answered(answer, body.into())
            }
            HostCall::RunPackage { path, parameters } => done(host::run_package(&path, &parameters)?),
            HostCall::IncludeReport(report) => done(host::include_report(&report)?),
            HostCall::WorkId => HostReply::Text(host::work_id()?),
            HostCall::LocalPath(path) => HostReply::Text(host::local_path(&path)?),
            HostCall::Environment => HostReply::Pairs(host::environment()?),
        })
    }
}
