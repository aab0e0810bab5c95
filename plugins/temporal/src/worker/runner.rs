//! One attempt at a job.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::process::Command;
use tokio::time::sleep;

use super::deployments::Deployments;
use super::say;
use super::shared::{Desk, Shared};
use crate::job::{Delivery, FORMAT, Job, MOST_PAYLOAD_BYTES, Outcome, Remark};
use crate::server::explained;

const HEARTBEAT: Duration = Duration::from_millis(250);

pub struct Runner {
    pub(super) command: PathBuf,
    pub(super) options: Vec<OsString>,
    pub(super) deployments: Deployments,
    pub(super) shared: Shared,
}

#[activities]
impl Runner {
    /// A package that fails is an outcome like any other. An error has Temporal try again, perhaps on another worker.
    #[activity(name = "penstock-attempt")]
    pub async fn attempt(self: Arc<Self>, context: ActivityContext, job: Job) -> Result<Delivery, ActivityError> {
        let beat = async {
            loop {
                sleep(HEARTBEAT).await;
                context.record_heartbeat(()).await.ok();
            }
        };
        let outcome = tokio::select! { outcome = self.outcome_of(&job, &context) => outcome, never = beat => never };
        let name = format!("job {:.32}, attempt {}", job.id.escape_debug().to_string(), context.info().attempt);
        match outcome {
            Ok(Some(outcome)) if serde_json::to_vec(&outcome)?.len() > MOST_PAYLOAD_BYTES => Ok(Delivery::Stored),
            Ok(Some(outcome)) => Ok(Delivery::Inline(outcome)),
            Ok(None) => Err(ActivityError::cancelled()),
            Err(error) => {
                say(format_args!("{name}: {}", explained(&error)));
                Err(anyhow::anyhow!(explained(&error)).into())
            }
        }
    }
}

impl Runner {
    /// `None` if it was called off.
    async fn outcome_of(self: &Arc<Self>, job: &Job, context: &ActivityContext) -> Result<Option<Outcome>> {
        if job.penstock_job != FORMAT {
            bail!("this worker reads job format {FORMAT} only");
        }
        let (runner, hash) = (self.clone(), job.deployment.clone());
        let deployment = tokio::task::spawn_blocking(move || runner.deployments.find(&hash)).await??;
        let desk = self.shared.desk(job)?;
        while !desk.take()? {
            tokio::select! { () = sleep(HEARTBEAT) => {}, () = context.cancelled() => return Ok(None) }
        }
        if let Some(outcome) = desk.outcome().filter(Outcome::is_success) {
            return Ok(Some(outcome));
        }
        std::fs::remove_file(desk.report()).ok();
        let mut run = self.command(job, deployment, &desk).spawn().context("cannot start `penstock run`")?;
        let input = run.stdin.take();
        let status = tokio::select! {
            status = run.wait() => status?,
            () = context.cancelled() => {
                drop(input);
                run.wait().await?;
                return Ok(None);
            }
        };
        let report = std::fs::read(desk.report()).ok().and_then(|report| serde_json::from_slice(&report).ok());
        let Some(report) = report.filter(|report: &serde_json::Value| report["status"] != "cancelled") else {
            bail!("the run was cut short ({status})");
        };
        let mut messages = desk.remarks();
        if let attempt @ 2.. = context.info().attempt {
            messages.push(Remark { is_warning: true, text: format!("it took {attempt} attempts") });
        }
        let outcome = Outcome { penstock_outcome: FORMAT, report, messages };
        desk.conclude(&outcome).context("cannot store the outcome")?;
        Ok(Some(outcome))
    }

    /// Each of the job's values is joined to its option, so that none can pass for another.
    fn command(&self, job: &Job, deployment: PathBuf, desk: &Desk) -> Command {
        let mut command = Command::new(&self.command);
        command.arg("run").arg(deployment).arg("--trusted").args(&self.options);
        command.args(job.package.iter().map(|name| format!("--package={name}")));
        command.args(job.parameters.iter().map(|(name, value)| format!("--param={name}={value}")));
        command.arg("--once").arg(desk.checkpoint()).arg("--report").arg(desk.report());
        command.arg("--for-worker").arg(desk.messages()).stdin(Stdio::piped());
        command
    }
}
