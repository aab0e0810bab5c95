//! Waits for a server from blocking code, and stops waiting when the task stops.

use std::cell::RefCell;
use std::error::Error as _;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::join;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{CONNECTION, FAILED};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::error::{DbError, Severity, SqlState};
use tokio_postgres::{AsyncMessage, Client};

use crate::fault::Fault;
use crate::route::{Route, Traffic, cannot_connect};
use crate::settings::Settings;

pub type Answer<T> = Result<T, tokio_postgres::Error>;

/// How often a wait looks whether the task is stopping.
const GLANCE: Duration = Duration::from_millis(50);
/// How long a server gets to obey a request to cancel.
const GRACE: Duration = Duration::from_secs(10);

/// When a statement is cancelled, if it has not ended within a glance.
#[derive(Clone, Copy, PartialEq)]
pub enum Cancel {
    Never,
    WhenStopping,
    Always,
}

/// Values that travel as text must mean the same to every server, whatever its settings.
const SPELLING: &str = "SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3";

pub struct Link {
    pub client: Client,
    /// Statements that go out just ahead of the next one, and so cost no round trip.
    pub deferred: RefCell<Vec<String>>,
    /// Why the session has ended.
    ending: Arc<OnceLock<String>>,
    carrier: JoinHandle<()>,
    route: Route,
    host: Host,
    runtime: Runtime,
}

impl Link {
    pub fn open(settings: &Settings, host: &Host) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let connected = runtime.block_on(async {
            let mut connecting = pin!(timeout(settings.connect_timeout, Route::connect(settings, host)));
            loop {
                match timeout(GLANCE, &mut connecting).await {
                    Ok(Ok(connected)) => return connected,
                    Ok(Err(_)) => {
                        let why = format!("no answer within {:?}", settings.connect_timeout);
                        return Err(
                            cannot_connect(settings, why).help("check the host and port, or raise `connect_timeout`")
                        );
                    }
                    Err(_) => host.go_on()?,
                }
            }
        });
        match connected {
            Ok((route, client, traffic)) => {
                let ending = Arc::new(OnceLock::new());
                let carrier = runtime.spawn(carry(traffic, host.clone(), ending.clone()));
                let link =
                    Self { client, deferred: RefCell::default(), ending, carrier, route, host: host.clone(), runtime };
                link.run(link.client.batch_execute(SPELLING))?;
                Ok(link)
            }
            Err(error) => {
                // Dropping it would wait for a name lookup that hangs.
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// Says goodbye, which keeps a complaint out of the server's log.
    pub fn leave(self) {
        let Self { client, carrier, runtime, .. } = self;
        drop(client);
        runtime.block_on(async { timeout(GLANCE, carrier).await.ok() });
    }

    pub fn run<T>(&self, work: impl Future<Output = Answer<T>>) -> Result<T, Fault> {
        self.run_until(Cancel::WhenStopping, work)
    }

    pub fn run_until<T>(&self, cancel: Cancel, work: impl Future<Output = Answer<T>>) -> Result<T, Fault> {
        if let Some(why) = self.ending.get() {
            return Err(self.abandon(why).into());
        }
        let deferred = self.deferred.take().join("; ");
        let ahead = async { if deferred.is_empty() { Ok(()) } else { self.client.batch_execute(&deferred).await } };
        // Requests go out in the order of their first polls.
        match self.runtime.block_on(self.watch(cancel, join(ahead, work)))? {
            (Ok(()), answer) => answer.map_err(|error| self.fault(&error)),
            (Err(error), _) => Err(match self.fault(&error).into_error() {
                lost if lost.code() == CONNECTION => lost.into(),
                other => self.abandon(&other.to_string()).into(),
            }),
        }
    }

    /// Ends a session whose state is not known. The server rolls its transaction back.
    pub fn abandon(&self, why: &str) -> Error {
        self.ending.get_or_init(|| why.into());
        self.carrier.abort();
        self.runtime.block_on(tokio::task::yield_now());
        Error::new(CONNECTION, format!("the connection to PostgreSQL is lost: {why}"))
    }

    async fn watch<T>(&self, cancel: Cancel, work: impl Future<Output = T>) -> Result<T> {
        let (mut work, mut first_asked) = (pin!(work), None);
        loop {
            if let Ok(done) = timeout(GLANCE, &mut work).await {
                return Ok(done);
            }
            if cancel == Cancel::Always || (cancel == Cancel::WhenStopping && self.host.stopping()) {
                if first_asked.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    let why = self.ending.get_or_init(|| "the server did not cancel a statement".into());
                    self.carrier.abort();
                    return Err(Error::new(CONNECTION, why));
                }
                // It is asked again at each glance: a request that arrives between two statements is ignored.
                timeout(GRACE, self.route.cancel(self.client.cancel_token())).await.ok();
            }
        }
    }

    fn fault(&self, error: &tokio_postgres::Error) -> Fault {
        match (error.as_db_error(), error.source()) {
            (Some(said), _) if said.parsed_severity() != Some(Severity::Error) => self.abandon(said.message()).into(),
            (Some(said), _) => match (*said.code() == SqlState::QUERY_CANCELED).then(|| self.host.go_on()) {
                Some(Err(stopped)) => stopped.into(),
                _ => Fault::Server(Box::new(said.clone())),
            },
            (None, Some(cause)) => Error::new(FAILED, format!("{error}: {cause}")).into(),
            (None, None) => self.abandon(self.ending.get().unwrap_or(&error.to_string())).into(),
        }
    }
}

/// Moves messages both ways whenever the runtime runs.
async fn carry(mut traffic: Traffic, host: Host, ending: Arc<OnceLock<String>>) {
    while let Some(message) = poll_fn(|context| traffic.poll_message(context)).await {
        match message {
            Ok(AsyncMessage::Notice(notice)) => pass_on(&notice, &host),
            Ok(_) => {}
            Err(error) => {
                let said = error.as_db_error().map(|said| said.message().to_owned());
                ending.get_or_init(|| said.unwrap_or_else(|| error.source().unwrap_or(&error).to_string()));
                return;
            }
        }
    }
}

fn pass_on(notice: &DbError, host: &Host) {
    match notice.parsed_severity() {
        // IF EXISTS or IF NOT EXISTS did as it was told.
        Some(Severity::Notice) if notice.where_().is_none() && notice.message().ends_with(", skipping") => {}
        // A COMMIT that fails is followed by a ROLLBACK, which may find nothing left to do.
        _ if notice.routine() == Some("UserAbortTransactionBlock") => {}
        Some(Severity::Warning) => host.warn(notice.message()),
        _ => host.inform(notice.message()),
    }
}
