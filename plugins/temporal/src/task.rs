//! The `remote-package` task.

use std::io::BufReader;
use std::num::NonZeroU32;
use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, Message, Public, Session, TimeSpan, join_path};

use crate::connection::{PROTOCOL, Settings};
use crate::job::{Delivery, FORMAT, Job, MOST_PAYLOAD_BYTES, Outcome, sha256_of};

const USUAL_ATTEMPTS: u32 = 5;
const USUAL_SILENCE: Duration = Duration::from_secs(30);
/// The system's limit on one argument of a command, less room for the rest of it.
const MOST_PARAMETER_BYTES: usize = 120 << 10;

#[properties]
pub struct Properties {
    /// A `temporal` connection.
    connection: ConnectionName,
    /// A copy of the deployment that the workers have. Only its hash is sent.
    deployment: Option<FilePath>,
    /// In the place of `deployment`: the SHA-256 of that file.
    sha256: Option<Public<String>>,
    /// Which of its packages, if it has several.
    package: Option<Public<String>>,
    /// Values for the package's parameters. Temporal stores them, so none may be a secret.
    #[serde(default)]
    parameters: Map<Public<String>>,
    /// Variables to set, each from one of the package's own.
    #[serde(default)]
    results: Map<String>,
    /// How often it may start, if workers are lost or refuse it. 5 by default.
    attempts: Option<NonZeroU32>,
    /// How long a worker may be silent before it counts as lost. `30s` by default.
    lost_after: Option<TimeSpan>,
}

pub struct RemotePackage {
    properties: Properties,
    workers: Session,
}

impl Task for RemotePackage {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("remote-package", "Runs a deployed package on a worker, once")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let is_hash = |text: &str| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match (&properties.deployment, &properties.sha256) {
            (Some(_), None) => {}
            (None, Some(hash)) if is_hash(hash) => {}
            (None, Some(_)) => {
                plan.report(Error::invalid("sha256", "a SHA-256 is 64 hexadecimal digits, as `sha256sum` prints"))
            }
            _ => plan.report(Error::invalid("deployment", "give one of `deployment` and `sha256`")),
        }
        if properties.lost_after.is_some_and(|silence| silence.0 < Duration::from_secs(2)) {
            plan.report(Error::invalid("lost_after", "`lost_after` is at least 2s"));
        }
        for variable in properties.results.keys() {
            let found = plan.host().variable(variable);
            plan.check(found.map_err(|error| error.property(["results", variable])));
        }
        Ok(Self { workers: plan.host().connection(&properties.connection, PROTOCOL)?, properties })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let outcome = self.outcome_of(&self.job(host)?, host)?;
        for remark in &outcome.messages {
            if remark.is_warning { host.warn(&remark.text) } else { host.inform(&remark.text) }
        }
        host.include_report(&outcome.report)?;
        if !outcome.is_success() {
            let name = outcome.report["package"].as_str().unwrap_or_default();
            return Err(Error::new("package.failed", format!("the package {name} failed")));
        }
        self.properties.results.iter().try_for_each(|(own, theirs)| {
            take_result(host, own, theirs, &outcome).map_err(|error| error.property(["results", own]))
        })
    }
}

impl RemotePackage {
    fn job(&self, host: &Host) -> Result<Job> {
        let Properties { deployment, sha256, package, parameters, attempts, lost_after, .. } = &self.properties;
        let sizes = parameters.iter().map(|(name, value)| name.len() + value.len());
        if sizes.clone().any(|size| size > MOST_PARAMETER_BYTES) || sizes.sum::<usize>() > MOST_PAYLOAD_BYTES {
            let (one, all) = (MOST_PARAMETER_BYTES >> 10, MOST_PAYLOAD_BYTES >> 10);
            return Err(Error::invalid(
                "parameters",
                format!("a parameter may take {one} KiB, and all of them {all} KiB"),
            )
            .help("put the values in a file, and pass its path"));
        }
        let deployment = match deployment {
            Some(path) => {
                let file = host.open_file(path).map_err(|error| error.property(["deployment"]))?;
                sha256_of(BufReader::with_capacity(1 << 20, file))?
            }
            None => sha256.iter().map(|hash| hash.to_ascii_lowercase()).collect(),
        };
        Ok(Job {
            penstock_job: FORMAT,
            id: host.work_id()?,
            deployment,
            package: package.as_ref().map(|name| name.0.clone()),
            parameters: parameters.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect(),
            attempts: attempts.map_or(USUAL_ATTEMPTS, NonZeroU32::get),
            lost_after: lost_after.map_or(USUAL_SILENCE, |silence| silence.0),
        })
    }

    fn outcome_of(&self, job: &Job, host: &Host) -> Result<Outcome> {
        let Settings { shared } = self.workers.settings()?;
        // Were it wrong, that would show only when the work is done.
        if !host.inspect_file(&shared)?.is_some_and(|found| found.is_folder) {
            return Err(Error::not_found(&shared).help("the connection's `shared` is the workers' `--shared` folder"));
        }
        let answer = self.workers.exchange(Message::new("RUN", "", Vec::new(), serde_json::to_vec(job)?))?;
        match serde_json::from_slice(&answer.body)? {
            Delivery::Inline(outcome) => Ok(outcome),
            Delivery::Stored => {
                let file = host.open_file(&join_path(&join_path(&shared, &job.folder()), Outcome::FILE))?;
                Ok(serde_json::from_reader(BufReader::with_capacity(1 << 20, file))?)
            }
        }
    }
}

fn take_result(host: &Host, own: &str, theirs: &str, outcome: &Outcome) -> Result<()> {
    let variables = &outcome.report["variables"];
    match variables.get(theirs).map(serde_json::Value::as_str) {
        Some(Some("***")) => {
            Err(Error::new("variable.secret", format!("`{theirs}` is a secret, and stays on the worker")))
        }
        Some(text) => host.set_variable(own, Column::from_values(DataType::STRING, [text])?),
        None => {
            let names: Vec<&str> = variables.as_object().into_iter().flatten().map(|(name, _)| &**name).collect();
            Err(Error::new("variable.unknown", format!("the package has run, and has no variable `{theirs}`"))
                .help(format!("its variables are: {}", names.join(", "))))
        }
    }
}
