use super::convert::{column_in, column_out};
use crate::wit::penstock::plugin::host;
use crate::{Error, HostCall, HostReply, Services};

/// The host, reached through the guest's imports.
pub(super) struct Imports;

impl Services for Imports {
    fn call(&self, call: HostCall) -> Result<HostReply, Box<Error>> {
        match call {
            HostCall::Variable(name) => return Ok(HostReply::Value(column_in(host::variable(&name)?))),
            HostCall::Stopping => return Ok(HostReply::Stopping(host::stopping())),
            HostCall::FindFiles(pattern) => return Ok(HostReply::Paths(host::find_files(&pattern)?)),
            HostCall::OpenFile(path) => return Ok(HostReply::File(host::open_file(&path)?)),
            HostCall::ReadFile { handle, offset, length } => {
                return Ok(HostReply::Bytes(host::read_file(handle, offset, length)?.into()));
            }
            HostCall::CreateFile { path, if_exists, keep_on_failure } => {
                return Ok(HostReply::File(host::create_file(&path, if_exists, keep_on_failure)?));
            }
            HostCall::SetVariable(name, value) => host::set_variable(&name, &column_out(value))?,
            HostCall::Log(level, message) => host::log(level, &message),
            HostCall::CloseFile(handle) => host::close_file(handle),
            HostCall::WriteFile(handle, bytes) => host::write_file(handle, &bytes)?,
        }
        Ok(HostReply::Done)
    }
}
