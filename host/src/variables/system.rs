//! The `System::` variables, which are worked out when they are read.

use std::sync::Arc;

use penstock_columns::{Column, DataType, Timestamp, Value};
use sha2::{Digest, Sha256};

use super::{Declaration, EVENT, Held, Nature, Scope};
use crate::eval::Clock;
use crate::package::TaskSpec;

pub(super) const NAMES: [&str; 10] = [
    "System::PackageName",
    "System::PackageID",
    "System::TaskName",
    "System::TaskID",
    "System::TaskPath",
    "System::ExecutionInstanceGUID",
    "System::StartTime",
    "System::ContainerStartTime",
    "System::MachineName",
    "System::UserName",
];

/// Who runs a package, and where.
pub(crate) struct Identity {
    pub execution: String,
    pub computer: String,
    pub operator: String,
}

impl Identity {
    pub fn new() -> Self {
        let user = rustix::process::getuid().as_raw().to_string();
        let in_passwd = || {
            let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
            accounts.lines().find(|line| line.split(':').nth(2) == Some(&user))?.split(':').next().map(str::to_owned)
        };
        let operator = ["USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok()).or_else(in_passwd);
        Self {
            execution: uuid::Uuid::new_v4().to_string(),
            computer: rustix::system::uname().nodename().to_string_lossy().into(),
            operator: operator.unwrap_or(user),
        }
    }
}

/// The run of a task that a scope belongs to.
pub(crate) struct Place {
    pub identity: Arc<Identity>,
    pub task: Arc<TaskSpec>,
    pub started_at: jiff::Timestamp,
}

impl Place {
    pub fn now(identity: &Arc<Identity>, task: &Arc<TaskSpec>) -> Self {
        Self { identity: identity.clone(), task: task.clone(), started_at: jiff::Timestamp::now() }
    }
}

/// A UUID that is the same for the same names.
pub(crate) fn stable_id(package: &str, path: &str) -> String {
    let digest = Sha256::digest(format!("{package}/{path}"));
    uuid::Builder::from_custom_bytes(std::array::from_fn(|index| digest[index])).into_uuid().to_string()
}

/// A variable of the host's, such as those that a handler has.
pub(crate) fn system_variable(name: &str, data_type: DataType, value: Value<'_>, nature: Nature) -> Arc<Declaration> {
    let initial = Held::Scalar(column(data_type, value));
    Arc::new(Declaration {
        name: name.into(),
        at: None,
        nature,
        initial,
        expression: None,
        sensitive: false,
        raises_changed: false,
    })
}

fn column(data_type: DataType, value: Value<'_>) -> Column {
    Column::from_values(data_type, [value]).unwrap_or_else(|_| Column::nulls(data_type, 1))
}

impl Scope {
    /// The run of the nearest task.
    pub fn place(&self) -> Option<&Place> {
        self.outwards().find_map(|scope| scope.place.as_ref())
    }

    pub fn system(&self, name: &str) -> Option<Column> {
        if name.starts_with(EVENT) && self.outwards().any(|scope| scope.floor.is_some()) {
            return Some(Column::nulls(DataType::STRING, 1));
        }
        let (task, package) = (self.place()?, self.outwards().filter_map(|scope| scope.place.as_ref()).last()?);
        let text = |text: &str| column(DataType::STRING, text.into());
        let local = |place: &Place| {
            // To the millisecond as GETDATE is, so that it is never the later of the two.
            let clock = Clock::at(place.started_at);
            column(
                DataType::Timestamp,
                Timestamp::from_micros(clock.now.micros() / 1000 * 1000 + i64::from(clock.zone_offset) * 1_000_000)
                    .into(),
            )
        };
        Some(match name.strip_prefix("System::").unwrap_or(name) {
            "PackageName" => text(&package.task.name),
            "PackageID" => text(&stable_id(&package.task.name, "")),
            "TaskName" => text(&task.task.name),
            "TaskID" => text(&stable_id(&package.task.name, &task.task.path)),
            "TaskPath" => text(&task.task.path),
            "ExecutionInstanceGUID" => text(&task.identity.execution),
            "StartTime" => local(package),
            "ContainerStartTime" => local(task),
            "MachineName" => text(&task.identity.computer),
            "UserName" => text(&task.identity.operator),
            _ => return None,
        })
    }
}
