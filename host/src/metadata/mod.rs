//! External metadata: a snapshot, beside each package, of the tables and results that its validation asks about.

mod accept;
mod diff;
mod drift;
mod file;
mod snapshot;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use penstock_contract::{Error, SqlReply, SqlRequest};

pub(crate) use self::accept::{accept, command};
pub(crate) use self::drift::Drift;
use self::snapshot::{Snapshot, Subject, shape_in};
use crate::deploy::{self, Packed};
use crate::diagnostic::{Problem, problem};
use crate::execute::{Frame, PackageRun};

/// What a run does with snapshots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The live databases decide, and are compared with them.
    Run,
    /// The same, and they answer for a database that is not opened.
    Check,
    /// They are taken anew.
    Accept,
}

/// `None` if there is no file.
type Loaded = Result<Option<Arc<Snapshot>>, Problem>;

/// The snapshots of one run's packages.
#[derive(Default)]
pub(crate) struct Metadata {
    /// With the command that accepts a change. Unset outside a run.
    purpose: OnceLock<(Purpose, String)>,
    files: Mutex<HashMap<PathBuf, Loaded>>,
    /// What [`Purpose::Accept`] has heard, for each file.
    heard: Mutex<BTreeMap<PathBuf, Snapshot>>,
    /// A task in a loop is validated for each item, and should warn once.
    warned: Mutex<HashSet<String>>,
}

impl Metadata {
    pub fn start(&self, purpose: Purpose, command: String) {
        self.purpose.get_or_init(|| (purpose, command));
    }

    fn warn_once(&self, frame: &Arc<Frame>, warning: Problem) {
        if self.warned.lock().insert(format!("{}{:?}", warning.message, warning.changes)) {
            frame.report(warning.warning());
        }
    }
}

fn read(path: &Path, packed: Option<&Arc<Packed>>) -> Result<Option<Snapshot>, Problem> {
    match deploy::read_yaml(path, packed).and_then(|root| file::read(&root)) {
        Err(problem) if problem.code == Error::NOT_FOUND => Ok(None),
        read => read.map(Some),
    }
}

/// One package's snapshot, which need not exist.
pub(crate) struct Record<'a> {
    package: &'a PackageRun,
    metadata: &'a Metadata,
    path: PathBuf,
}

impl<'a> Record<'a> {
    pub fn of(package: &'a PackageRun) -> Self {
        let path = Path::new(&package.spec.root.at.source.name).with_extension("metadata.yaml");
        Self { package, metadata: &package.shared.metadata, path }
    }

    fn is_for(&self, wanted: Purpose) -> bool {
        self.metadata.purpose.get().is_some_and(|(purpose, _)| *purpose == wanted)
    }

    fn file(&self) -> Loaded {
        if !self.is_for(Purpose::Run) && !self.is_for(Purpose::Check) {
            return Ok(None);
        }
        let mut files = self.metadata.files.lock();
        files
            .entry(self.path.clone())
            .or_insert_with(|| Ok(read(&self.path, self.package.shared.packed.get())?.map(Arc::new)))
            .clone()
    }

    /// What is wrong with the file. To pass over it would switch the checks off unnoticed.
    pub fn fault(&self) -> Option<Problem> {
        let mut fault = self.file().err()?;
        if fault.code != file::LATER_FORMAT {
            fault.code = "metadata.invalid".into();
            fault.message = format!("the snapshot {} cannot be read: {}", self.path.display(), fault.message);
            fault.help = Some(format!("restore it, or take it anew with {}", self.command()));
        }
        Some(fault)
    }

    fn command(&self) -> String {
        let command = self.metadata.purpose.get().map_or("", |(_, command)| command);
        match self.package.ancestry().count() {
            1 => format!("`{command}`"),
            _ => format!("`{command}`, or the same for {}", self.package.spec.root.at.source.name),
        }
    }

    fn for_checks(&self) -> Option<Arc<Snapshot>> {
        self.file().ok()?.filter(|_| self.is_for(Purpose::Check))
    }

    /// The connection's dialect, if the snapshot may answer for it.
    pub fn dialect(&self, connection: &str) -> Option<String> {
        Some(self.for_checks()?.0.get(connection)?.dialect.clone())
    }

    /// The reply of a database that is not opened. `None` if there is no snapshot to ask.
    pub fn answer(&self, connection: &str, request: &SqlRequest) -> Option<Result<SqlReply, Box<Error>>> {
        if matches!(request, SqlRequest::Dialect) {
            return self.dialect(connection).map(|dialect| Ok(SqlReply::Text(Some(dialect))));
        }
        let (snapshot, subject) = (self.for_checks()?, Subject::of(request)?);
        Some(snapshot.shape(connection, &subject).map(|shape| subject.reply(shape.clone())).ok_or_else(|| {
            let path = self.path.display();
            Error::new(Error::OFFLINE, format!("{path} does not have {subject}; {} adds it", self.command()))
        }))
    }

    /// Whether [`Self::hear`] has anything to do.
    pub fn listens(&self) -> bool {
        self.is_for(Purpose::Accept) || matches!(self.file(), Ok(Some(_)))
    }

    pub fn hear_dialect(&self, connection: &str, dialect: &str) {
        if self.is_for(Purpose::Accept) {
            let mut heard = self.metadata.heard.lock();
            heard.entry(self.path.clone()).or_default().0.entry(connection.into()).or_default().dialect =
                dialect.into();
        }
    }

    /// Records a live database's reply, or compares it with the one that was recorded.
    pub fn hear(
        &self,
        frame: &Arc<Frame>,
        (connection, dialect): (&str, &str),
        request: &SqlRequest,
        reply: &SqlReply,
    ) -> Option<Drift> {
        self.hear_dialect(connection, dialect);
        let (subject, live, path) = (Subject::of(request)?, shape_in(reply), self.path.display());
        if self.is_for(Purpose::Accept) {
            if self.package.shared.secrets.are_in(&subject.text()) {
                let message = format!("a query or a table's name is left out of {path}, as it holds a secret");
                frame.report(problem("metadata.secret", message).warning());
            } else {
                self.metadata.heard.lock().get_mut(&self.path)?.0.get_mut(connection)?.shapes.insert(subject, live);
            }
            return None;
        }
        let snapshot = self.file().ok()??;
        let recorded = &snapshot.0.get(connection)?.dialect;
        if recorded != dialect {
            let message =
                format!("`{connection}` is not compared with {path}, which has it as {recorded} and not {dialect}");
            let other = problem("metadata.dialect", message).help(format!("to replace it, run {}", self.command()));
            self.metadata.warn_once(frame, other);
            return None;
        }
        // A table that has come or gone is the component's to judge: it may be the one that creates it.
        let changes = diff::changes(&subject, &snapshot.shape(connection, &subject)?.as_ref()?.columns, &live?.columns);
        Drift::new(format!("{subject} in `{connection}` differs from {path}"), self.command(), changes)
    }
}
