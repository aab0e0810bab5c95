//! A task. It shows how to wait so that a run can be stopped, and how to reach a server with a grant.

use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::{Message, TimeSpan};

#[properties]
pub struct Properties {
    /// A file that must exist.
    file: Option<FilePath>,
    /// An address that must answer a GET with a success. In the sandbox, its host needs the grant `http:HOST`.
    url: Option<String>,
    /// How long to wait between looks. By default, 10 seconds.
    every: Option<TimeSpan>,
}

pub struct WaitFor(Properties);

impl Task for WaitFor {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/wait-for", "Waits until a file exists or a server says that it is ready")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        let invalid = |message| Error::new("property.invalid", message);
        match &properties {
            Properties { file: None, url: None, .. } => Err(invalid("give a `file`, a `url` or both")),
            Properties { url: Some(url), .. } if !url.starts_with("http://") && !url.starts_with("https://") => {
                Err(invalid("`url` must start with http:// or https://").property(["url"]))
            }
            Properties { every: Some(TimeSpan(Duration::ZERO)), .. } => {
                Err(invalid("`every` must be more than zero").property(["every"]))
            }
            _ => Ok(Self(properties)),
        }
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let mut told = String::new();
        while let Some(reason) = self.reason_to_wait(host)? {
            if reason != told {
                host.inform(format!("waiting: {reason}"));
                told = reason;
            }
            // This fails as soon as the task is cancelled or reaches its `timeout`.
            host.sleep(self.0.every.map_or(Duration::from_secs(10), |every| every.0))?;
        }
        Ok(())
    }
}

impl WaitFor {
    fn reason_to_wait(&self, host: &Host) -> Result<Option<String>> {
        if let Some(file) = &self.0.file
            && host.inspect_file(file)?.is_none()
        {
            return Ok(Some(format!("{file} does not exist")));
        }
        let Some(url) = &self.0.url else { return Ok(None) };
        let answer = match host.http(Message::new("GET", url, Vec::new(), "")) {
            // The server may not be up yet. A denial by the sandbox has another code, and ends the task.
            Err(error) if error.code() == "http.failed" => return Ok(Some(error.to_string())),
            answer => answer?,
        };
        match answer.status {
            200..300 => Ok(None),
            status @ (404 | 429 | 500..) => Ok(Some(format!("the server answers {status}"))),
            status => {
                Err(Error::new("wait.refused", format!("the server answers {status}, which waiting will not cure"))
                    .property(["url"]))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use penstock_sdk::Answer;
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn waits_for_a_success_and_gives_each_reason_once() {
        let mut statuses = [503, 503, 404, 204].into_iter();
        harness!(WaitFor, {"url": "https://status.example.com/", "every": "1m"})
            .http(move |_| Ok(Answer::new(statuses.next().unwrap(), Vec::new(), "")))
            .run()
            .assert_events("message \n waiting: the server answers 503 \n waiting: the server answers 404");
    }

    #[test]
    fn can_be_cancelled() {
        harness!(WaitFor, {"file": "never"}).cancelled().fails_with("stopped");
    }
}
