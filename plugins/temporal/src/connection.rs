//! The `temporal` connection: it starts a job, and waits for its end.

use std::io::Read;
use std::time::{Duration, Instant};

use penstock_sdk::prelude::*;
use penstock_sdk::{Answer, Message, Secret, TimeSpan};
use serde::{Deserialize, Serialize};
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{
    Client, NamespacedClient, WorkflowCancelOptions, WorkflowGetResultOptions, WorkflowHandle,
    WorkflowIdConflictPolicy, WorkflowStartOptions,
};
use temporalio_common::HasWorkflowDefinition;
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};

use crate::job::{Delivery, Job};
use crate::server::{Server, USUAL_NAMESPACE, USUAL_QUEUE, explained, url_of};
use crate::workflow::PenstockJob;

pub const PROTOCOL: &str = "temporal";
const USUAL_WAIT: Duration = Duration::from_secs(5 * 60);
/// How often a wait looks whether the task is stopping.
const GLANCE: Duration = Duration::from_millis(20);
/// How long a job that is called off gets to end.
const GRACE: Duration = Duration::from_millis(1500);

#[properties]
pub struct Properties {
    /// The server, as `HOST:PORT`, or as `https://HOST:PORT` for TLS.
    address: String,
    /// The folder that the workers have as `--shared`, as it is reached from here.
    shared: FilePath,
    /// `default` by default.
    namespace: Option<String>,
    /// The workers' task queue. `penstock` by default.
    queue: Option<String>,
    /// How long to wait while the queue has no worker, or the server does not answer. `5m` by default.
    wait: Option<TimeSpan>,
    /// For a server that asks for one.
    api_key: Option<Secret>,
    /// A PEM file of the authorities to trust, in the place of the system's.
    ca_file: Option<FilePath>,
    /// A PEM file of this client's certificate.
    certificate: Option<FilePath>,
    /// The certificate's key, in PEM.
    key: Option<Secret>,
}

/// What its tasks are told.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub shared: String,
}

pub struct Temporal {
    properties: Properties,
    host: Host,
    open: Option<(Client, Runtime)>,
}

fn failed(error: impl Into<anyhow::Error>) -> Error {
    Error::new("temporal.server", explained(&error.into()))
}

impl Connection for Temporal {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("temporal", "A queue of workers on a Temporal server")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        url_of(&properties.address)
            .map_err(|why| Error::new("property.invalid", why.to_string()).property(["address"]))?;
        plan.offers_protocol(PROTOCOL, &serde_json::json!(Settings { shared: properties.shared.to_string() }));
        Ok(Self { properties, host: plan.host().clone(), open: None })
    }

    fn acquire_connections(&mut self, host: &Host) -> Result<()> {
        let Properties { address, namespace, api_key, ca_file, certificate, key, .. } = &self.properties;
        let read = |path: &FilePath| {
            let mut bytes = Vec::new();
            host.open_file(path)?.read_to_end(&mut bytes)?;
            Ok::<_, Error>(bytes)
        };
        let server = Server {
            url: url_of(address).map_err(failed)?,
            namespace: namespace.as_deref().unwrap_or(USUAL_NAMESPACE).into(),
            api_key: api_key.as_ref().map(|key| key.reveal().into()),
            authority: ca_file.as_ref().map(read).transpose()?,
            certificate: certificate.as_ref().map(read).transpose()?,
            key: key.as_ref().map(|key| key.reveal().into()),
        };
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(server.connect());
        self.open =
            Some((client.map_err(|error| failed(error).help("check `address`, and that the server runs"))?, runtime));
        Ok(())
    }

    /// The body is a [`Job`], and that of the answer its [`Delivery`].
    fn exchange(&mut self, message: Message) -> Result<Answer> {
        let (client, runtime) = self.open.as_ref().expect("acquire_connections has run");
        let delivery = runtime.block_on(self.run(client, serde_json::from_slice(&message.body)?))?;
        Ok(Answer::new(200, Vec::new(), serde_json::to_vec(&delivery)?))
    }
}

impl Temporal {
    fn queue(&self) -> &str {
        self.properties.queue.as_deref().unwrap_or(USUAL_QUEUE)
    }

    /// A job that is under way, because an earlier run was killed while it waited, is joined.
    async fn run(&self, client: &Client, job: Job) -> Result<Delivery> {
        let start = |if_under_way| {
            let options = WorkflowStartOptions::new(self.queue(), format!("penstock-{}", job.id));
            client.start_workflow(PenstockJob::run, job.clone(), options.id_conflict_policy(if_under_way).build())
        };
        loop {
            let (workflow, is_joined) = match start(WorkflowIdConflictPolicy::Fail).await {
                Err(WorkflowStartError::AlreadyStarted { .. }) => {
                    (start(WorkflowIdConflictPolicy::UseExisting).await, true)
                }
                started => (started, false),
            };
            match self.end_of(client, workflow.map_err(failed)?).await? {
                // The earlier run had called it off.
                Err(WorkflowGetResultError::Cancelled { .. }) if is_joined => {}
                ended => return ended.map_err(unfinished),
            }
        }
    }

    /// It is an error, and the job is called off, if there is a reason to stop waiting.
    async fn end_of<W: HasWorkflowDefinition<Output = Delivery>>(
        &self,
        client: &Client,
        workflow: WorkflowHandle<Client, W>,
    ) -> Result<Result<Delivery, WorkflowGetResultError>> {
        let ended = async {
            loop {
                match workflow.get_result(WorkflowGetResultOptions::default()).await {
                    // The job goes on while the server is away.
                    Err(WorkflowGetResultError::Rpc(_)) => sleep(Duration::from_secs(1)).await,
                    ended => break ended,
                }
            }
        };
        tokio::pin!(ended);
        let reason = tokio::select! {
            ended = &mut ended => return Ok(ended),
            stopped = self.stopped() => stopped,
            deserted = self.deserted(client) => deserted,
        };
        let call_off =
            async { workflow.cancel(WorkflowCancelOptions::default()).await.map(|()| ended).ok()?.await.ok() };
        timeout(GRACE, call_off).await.ok();
        Err(reason)
    }

    async fn stopped(&self) -> Error {
        loop {
            match self.host.go_on() {
                Ok(()) => sleep(GLANCE).await,
                Err(stopped) => return stopped,
            }
        }
    }

    /// Ends when no worker has been heard of for too long.
    async fn deserted(&self, client: &Client) -> Error {
        let (limit, queue) = (self.properties.wait.map_or(USUAL_WAIT, |wait| wait.0), self.queue());
        let request = DescribeTaskQueueRequest {
            namespace: client.namespace(),
            task_queue: Some(TaskQueue { name: queue.into(), ..TaskQueue::default() }),
            task_queue_type: TaskQueueType::Workflow.into(),
            ..DescribeTaskQueueRequest::default()
        };
        let (mut heard_at, mut has_warned) = (Instant::now(), false);
        loop {
            sleep(limit.clamp(GLANCE, Duration::from_secs(5))).await;
            let silence = match client
                .connection()
                .workflow_service()
                .describe_task_queue(request.clone().into_request())
                .await
            {
                Ok(answer) if answer.get_ref().pollers.is_empty() => format!("the queue `{queue}` has no worker"),
                Ok(_) => {
                    heard_at = Instant::now();
                    continue;
                }
                Err(status) => format!("the server does not answer: {}", status.message()),
            };
            if heard_at.elapsed() >= limit {
                return Error::new("temporal.no_worker", silence)
                    .help(format!("start `penstock worker --queue {queue}`, or raise the connection's `wait`"));
            }
            if !std::mem::replace(&mut has_warned, true) {
                self.host.warn(format!("{silence}; waiting for up to {}", humantime::format_duration(limit)));
            }
        }
    }
}

fn unfinished(error: WorkflowGetResultError) -> Error {
    let WorkflowGetResultError::Failed(failure) = error else { return failed(error) };
    let mut cause = failure.failure();
    while let Some(deeper) = &cause.cause {
        cause = deeper;
    }
    Error::new("temporal.unfinished", format!("no worker finished the package: {}", cause.message))
        .help("see the workers' output; if they were lost, raise `attempts` or `lost_after`")
}
