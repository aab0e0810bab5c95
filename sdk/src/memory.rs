//! Keeping within the run's memory limit.

use penstock_columns::Column;
use penstock_contract::{HostCall, HostReply};

use crate::host::ask;
use crate::{Error, Host, Result};

/// A claim on the run's memory, given back when it is dropped. A component that holds rows resizes one as it grows, and
/// [stashes](Host::stash) them when it is refused. A [`Sorter`](crate::Sorter) does all of that itself.
pub struct Reservation {
    host: Host,
    bytes: usize,
}

impl Reservation {
    /// False, with nothing changed, if there is no room. Shrinking always succeeds.
    #[must_use]
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        self.change(bytes, false)
    }

    /// For memory that the component cannot do without. Others then get less.
    pub fn resize(&mut self, bytes: usize) {
        self.change(bytes, true);
    }

    fn change(&mut self, bytes: usize, needed: bool) -> bool {
        let call = HostCall::ReserveMemory { held: self.bytes as u64, wanted: bytes as u64, needed };
        let is_granted = bytes == self.bytes || matches!(self.host.0.call(call), Ok(HostReply::Granted(true)));
        if is_granted {
            self.bytes = bytes;
        }
        is_granted
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}

/// Columns that the host keeps for a node. Its number can go to the node's other instances, in their state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stashed(pub u64);

/// Memory.
impl Host {
    /// One of no bytes.
    pub fn reservation(&self) -> Reservation {
        Reservation { host: self.clone(), bytes: 0 }
    }

    /// Has the host keep columns of any lengths until the task ends: in memory while there is room, and otherwise in a
    /// temporary file. About 100 kB at a time suits it best.
    pub fn stash(&self, columns: Vec<Column>) -> Result<Stashed> {
        ask!(self, HostCall::Stash(columns), HostReply::Stashed(handle) => Stashed(handle))
    }

    /// The columns, which the host goes on keeping.
    pub fn fetch(&self, stashed: Stashed) -> Result<Vec<Column>> {
        ask!(self, HostCall::Fetch { handle: stashed.0, last: false }, HostReply::Fetched(columns) => columns)
    }

    /// The columns, which the host then forgets.
    pub fn fetch_last(&self, stashed: Stashed) -> Result<Vec<Column>> {
        ask!(self, HostCall::Fetch { handle: stashed.0, last: true }, HostReply::Fetched(columns) => columns)
    }

    /// Has the host forget them unread.
    pub fn unstash(&self, stashed: Stashed) {
        self.tell(HostCall::Unstash(stashed.0)).ok();
    }
}
