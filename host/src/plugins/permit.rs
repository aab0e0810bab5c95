//! All that one plugin has been granted, and how a user would grant it more.

use std::time::Duration;

use penstock_contract::Error;

use super::{Access, Grant, Right};

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub memory_bytes: u64,
    pub time_per_call: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 1 << 30, time_per_call: Duration::from_secs(30) }
    }
}

impl Limits {
    pub fn milliseconds(&self) -> u64 {
        self.time_per_call.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

/// Limits for a whole run, which win over grants.
#[derive(Clone, Copy, Default)]
pub(super) struct Ceilings {
    pub memory_bytes: Option<u64>,
    pub time_per_call: Option<Duration>,
}

pub(crate) struct Permit {
    rights: Vec<Right>,
    pub limits: Limits,
    /// What a user types before a grant to give it.
    command: String,
}

impl Permit {
    pub(super) fn new(grants: impl IntoIterator<Item = Grant>, ceilings: Ceilings, command: String) -> Self {
        let (rights, usual) = (grants.into_iter().map(|grant| grant.0).collect::<Vec<_>>(), Limits::default());
        let memory =
            rights.iter().filter_map(|right| if let Right::Memory(bytes) = right { Some(*bytes) } else { None });
        let time = rights.iter().filter_map(|right| if let Right::Time(time) = right { Some(*time) } else { None });
        let limits = Limits {
            memory_bytes: ceilings.memory_bytes.or(memory.max()).unwrap_or(usual.memory_bytes),
            time_per_call: ceilings.time_per_call.or(time.max()).unwrap_or(usual.time_per_call),
        };
        Self { rights, limits, command }
    }

    /// For a file that the user has named for this run, and so means to do the job that the package gives it.
    pub(super) fn of_file(more: &[Grant], ceilings: Ceilings) -> Self {
        let named = [
            Right::Files(Access::Write, None),
            Right::Connection(None),
            Right::Variable(None),
            Right::Variable(Some("System::*".into())),
        ];
        Self::new(named.map(Grant).into_iter().chain(more.iter().cloned()), ceilings, "--grant".into())
    }

    pub fn has(&self, wanted: &Right) -> bool {
        self.rights.iter().any(|held| held.covers(wanted))
    }

    /// The granted folders that allow this access.
    pub fn folders(&self, access: Access) -> impl Iterator<Item = &str> {
        self.rights.iter().filter_map(move |right| match right {
            Right::Files(held, folder) if *held >= access => folder.as_deref(),
            _ => None,
        })
    }

    pub fn denial(&self, what: &str, missing: Right) -> Box<Error> {
        Error::new("sandbox.denied", format!("a sandboxed component may not {what}")).help(self.how_to_grant(missing))
    }

    pub(super) fn how_to_grant(&self, missing: Right) -> String {
        let grant = Grant(missing).to_string();
        // The guest chose this text, and the user may paste it into a shell.
        let is_plain = grant.chars().all(|c| c.is_alphanumeric() || ":/._-@".contains(c));
        let typed = if is_plain { grant } else { format!("'{}'", grant.replace('\'', "'\\''")) };
        format!("if it should, allow it with `{} {typed}`", self.command)
    }
}
