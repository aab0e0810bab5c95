//! `penstock worker`: takes jobs from a queue, and has `penstock run` do each.

mod deployments;
mod runner;
mod shared;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use temporalio_client::Client;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::signal::unix::{SignalKind, signal};

use self::deployments::Deployments;
pub(crate) use self::runner::Runner;
use self::shared::Shared;
use crate::server::{Server, USUAL_NAMESPACE, USUAL_QUEUE, explained, url_of};
use crate::workflow::PenstockJob;

/// Runs deployments for packages on other machines, through Temporal.
#[derive(Parser)]
#[command(name = "penstock worker", bin_name = "penstock worker", version)]
struct Options {
    /// The server, as HOST:PORT, or as https://HOST:PORT for TLS
    #[arg(long)]
    address: String,
    /// The folder of the .deploy files that it may run. Each must be signed by a key that this account trusts.
    #[arg(long, value_name = "FOLDER")]
    deployments: PathBuf,
    /// A folder that all of the queue's workers have, for checkpoints and large results
    #[arg(long, value_name = "FOLDER")]
    shared: PathBuf,
    #[arg(long, value_name = "NAME", default_value = USUAL_NAMESPACE)]
    namespace: String,
    #[arg(long, value_name = "NAME", default_value = USUAL_QUEUE)]
    queue: String,
    /// How many packages it runs at once
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// How long a job's files stay in the shared folder. After that, the same job would be done again.
    #[arg(long, value_name = "TIME", default_value = "7d", value_parser = humantime::parse_duration)]
    keep: Duration,
    /// A file that holds the API key
    #[arg(long, value_name = "FILE")]
    api_key_file: Option<PathBuf>,
    /// The authorities to trust, in PEM, in the place of the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// This client's certificate, in PEM
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// The certificate's key, in PEM
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    #[arg(long, env = "PENSTOCK_COMMAND", default_value = "penstock", hide = true)]
    command: PathBuf,
    /// Options for each `penstock run`, such as --environment prod
    #[arg(last = true)]
    run_options: Vec<OsString>,
}

pub fn main() -> ExitCode {
    let options = Options::parse();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(work(options))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {}", explained(&error)));
            ExitCode::FAILURE
        }
    }
}

/// Unlike `eprintln!`, it does not panic when nobody is reading.
fn say(message: impl std::fmt::Display) {
    std::io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}

async fn work(options: Options) -> Result<()> {
    let (deployments, shared) = (Deployments::open(&options.deployments)?, Shared::open(&options.shared)?);
    let client = connect(options.server()?).await?;
    shared.clone().keep_tidy(options.keep);
    let slots = FixedSizeSlotSupplier::new;
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(slots(options.jobs.get()))
        .workflow_task_slot_supplier(slots(16))
        .local_activity_task_slot_supplier(slots(1))
        .nexus_task_slot_supplier(slots(1));
    let settings = WorkerOptions::new(&options.queue)
        .register_workflow::<PenstockJob>()?
        .register_activities(Runner { command: options.command, options: options.run_options, deployments, shared })
        .tuner(tuner.build())
        // A workflow that no worker keeps can be finished by any at once, when one is lost.
        .max_cached_workflows(0)
        // A cancellation arrives as the answer to a heartbeat.
        .max_heartbeat_throttle_interval(Duration::from_secs(1))
        .graceful_shutdown_period(Duration::ZERO)
        .build();
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let mut worker = Worker::new(&runtime, client, settings)?;
    let (shut_down, mut terminate) = (worker.shutdown_handle(), signal(SignalKind::terminate())?);
    let mut interrupt = signal(SignalKind::interrupt())?;
    let stop = async {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        say("stopping; other workers will take over what is under way");
        shut_down();
        std::future::pending().await
    };
    say(format_args!("waiting for jobs on the queue `{}`", options.queue));
    tokio::select! { ended = worker.run() => Ok(ended?), never = stop => never }
}

/// Waits for a server that is not up yet, as after a boot.
async fn connect(server: Server) -> Result<Client> {
    let mut pause = Duration::from_millis(250);
    loop {
        match server.clone().connect().await {
            Err(error) if error.root_cause().is::<std::io::Error>() => {
                say(format_args!("{}; trying again", explained(&error)));
                tokio::time::sleep(pause).await;
                pause = Duration::from_secs(30).min(2 * pause);
            }
            connected => return connected,
        }
    }
}

impl Options {
    fn server(&self) -> Result<Server> {
        let read = |path: &Option<PathBuf>| {
            let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
            path.as_ref().map(read).transpose()
        };
        Ok(Server {
            url: url_of(&self.address)?,
            namespace: self.namespace.clone(),
            api_key: read(&self.api_key_file)?.map(|key| String::from_utf8_lossy(&key).trim().into()),
            authority: read(&self.ca_file)?,
            certificate: read(&self.certificate)?,
            key: read(&self.key_file)?,
        })
    }
}
