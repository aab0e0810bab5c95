//! Work with a database outside any package of the user's. It runs as the only task of one, and so gets the
//! connection's login, the masking of its secrets and a transaction as any task does.

use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use penstock_host::{Diagnostic, Package, Run, Status};
use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::Database;

use super::Store;
use crate::exit::{Exit, Refusal};
use crate::written::unplaced;

const COMPONENT: &str = "store-errand";

type Work = Box<dyn FnOnce(&Database) -> Result<()> + Send>;

/// Held for the whole of an errand.
static TURN: Mutex<()> = Mutex::new(());
/// The host makes the task, so its work has to wait where the task can find it.
static WORK: Mutex<Option<Work>> = Mutex::new(None);

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[properties]
struct Properties {
    connection: ConnectionName,
}

struct Errand(Database);

impl Task for Errand {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new(COMPONENT, "Works on the package store")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let database = plan.host().database(&properties.connection)?;
        plan.writes_to(&database);
        Ok(Self(database))
    }

    fn execute(&mut self, _: &Host) -> Result<()> {
        let work = locked(&WORK).take();
        work.map_or(Ok(()), |work| work(&self.0))
    }
}

export_plugin!(Errand);

/// What `work` gives, once its changes are committed.
pub(super) fn run<T: Send + 'static>(
    Store { plugins, database, role, .. }: &Store,
    work: impl FnOnce(&Database) -> Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let connection = database.connection(role, str::to_owned);
    let task = format!("{{use: {COMPONENT}, with: {{connection: {role}}}}}");
    let text = format!("penstock: 1\nconnections:\n{}tasks:\n  store: {task}\n", connection.yaml);
    let (package, mut plugins) = (Package::parse("store.yaml".as_ref(), text.as_bytes())?, plugins.clone());
    plugins.link(&PLUGIN)?;
    let (sender, result) = mpsc::channel();
    let _turn = locked(&TURN);
    *locked(&WORK) = Some(Box::new(move |database| work(database).map(|value| drop(sender.send(value)))));
    match connection.unlock(Run::new(&package, &plugins)).execute() {
        Ok(report) => (result.try_recv().ok())
            .filter(|_| report.status == Status::Success)
            .ok_or_else(|| refusal(report.errors.iter())),
        Err(problems) => Err(refusal(problems.iter())),
    }
}

fn refusal<'a>(problems: impl Iterator<Item = &'a Diagnostic>) -> Refusal {
    let mut problems: Vec<Diagnostic> = problems.map(unplaced).collect();
    problems.iter_mut().for_each(|problem| problem.component = None);
    let is_not_found = problems.iter().any(|problem| problem.code == super::table::NOT_FOUND);
    Refusal {
        problems: problems.into_iter().collect(),
        exit: if is_not_found { Exit::NotFound } else { Exit::Failure },
    }
}
