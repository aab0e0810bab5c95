//! A job as Temporal knows it: a workflow of one activity. Running ones replay this code, so its steps must not change.

use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityCancellationType, ActivityOptions, WorkflowContext, WorkflowResult};

use crate::job::{Delivery, Job};
use crate::worker::Runner;

/// The task's `timeout` is what limits a job. Temporal needs a limit of its own.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[workflow]
#[derive(Default)]
pub struct PenstockJob;

#[workflow_methods]
impl PenstockJob {
    #[run(name = "penstock-job")]
    pub async fn run(context: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<Delivery> {
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_ATTEMPT)
            .heartbeat_timeout(job.lost_after)
            .retry_policy(RetryPolicy::builder().maximum_attempts(job.attempts).build())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .build();
        Ok(context.execute_activity(Runner::attempt, job, options).await?)
    }
}
