//! The `sqlite` connection: a database in a file, with SQLite built in.

mod bind;
mod calls;
mod catalog;
mod driver;
mod errors;
mod gather;
mod link;
mod prepared;
mod reading;
mod types;
mod waiting;

use std::path::{Path, PathBuf};
use std::time::Duration;

use penstock_sdk::TimeSpan;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, Driver, TableName};

use driver::Session;
use link::Attached;

const LOCK_TIMEOUT: Duration = Duration::from_secs(600);

#[properties]
struct Properties {
    /// The database file. The first statement that writes makes it, in a folder that exists.
    path: FilePath,
    /// More database files, each under the name that SQL gives it as a schema.
    #[serde(default)]
    attach: Map<FilePath>,
    /// How long to wait for a lock that another task or program holds. The default is `10m`.
    lock_timeout: Option<TimeSpan>,
    /// The table for watermarks and the marks of commits. The default is `penstock_state`.
    state_table: Option<TableName>,
}

#[derive(Clone)]
struct Settings {
    path: PathBuf,
    attached: Attached,
    lock_timeout: Duration,
    state_table: TableName,
}

struct Sqlite {
    settings: Settings,
    session: Option<Session>,
}

impl Connection for Sqlite {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sqlite", "A SQLite database in a file on this machine")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        if properties.path.is_empty() || &*properties.path == ":memory:" || properties.path.starts_with("file:") {
            return Err(Error::new("sqlite.path", "a SQLite database needs the path of a file")
                .value(&properties.path)
                .property(["path"])
                .help("name a file, not a URI or `:memory:`: each task may open the database anew"));
        }
        let path = plan.host().local_path(&properties.path).map_err(|error| error.property(["path"]))?;
        let path = without_links(Path::new(&path));
        let mut attached = Attached::new();
        for (schema, file) in &properties.attach {
            let local = plan.host().local_path(file).map_err(|error| error.property(["attach", schema]))?;
            let local = without_links(Path::new(&local));
            if local == path || attached.iter().any(|(_, other)| *other == local) {
                return Err(Error::new(
                    "sqlite.path",
                    "this file is in the database already, and would wait for itself",
                )
                .property(["attach", schema])
                .help("give each schema a file of its own"));
            }
            attached.push((schema.clone(), local));
        }
        let identity =
            attached.iter().map(|(schema, file)| format!("\n{schema} {}", file.display())).collect::<String>();
        let settings = Settings {
            path,
            attached,
            lock_timeout: properties.lock_timeout.map_or(LOCK_TIMEOUT, |span| span.0),
            state_table: properties.state_table.unwrap_or_else(|| TableName::from_parts(["penstock_state"])),
        };
        let identity = format!("{}\n{}{identity}", settings.path.display(), settings.state_table);
        plan.offers_database(&identity, Some(Dialect::Sqlite), false);
        Ok(Self { settings, session: None })
    }

    fn acquire_connections(&mut self, host: &Host) -> Result<()> {
        self.session = Some(Session::open(self.settings.clone(), host)?);
        Ok(())
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.session = None;
        Ok(())
    }

    fn driver(&mut self) -> Result<&mut dyn Driver> {
        match &mut self.session {
            Some(session) => Ok(session),
            None => Err(Error::new(penstock_sdk::sql::CONNECTION, "the database is not open")),
        }
    }
}

/// One spelling for a file, as far as it exists, so that two connections to it share a transaction.
fn without_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => without_links(folder).join(name),
        _ => path.into(),
    })
}

export_plugin!(Sqlite);
