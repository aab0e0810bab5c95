//! Tasks, containers and handlers, as the package describes them.

use std::sync::Arc;
use std::time::Duration;

use super::constraint::Precedence;
use super::events::{Logging, check_event};
use super::keys::{Keys, Problems};
use super::order::Names;
use super::setting::{self, Setting, count, duration, flag};
use super::{FlowSpec, Reader, Repeat, Usage};
use crate::Status;
use crate::diagnostic::{Location, problem};
use crate::variables::Declaration;
use crate::yaml::{Entry, Yaml};

/// The keys that the package has too.
pub(super) const CONTAINER_KEYS: [&str; 8] =
    ["tasks", "transaction", "variables", "handlers", "logging", "max_errors", "description", "todo"];
const TASK_KEYS: [&str; 7] =
    ["disabled", "delay_validation", "fail_parent", "fail_package", "force_result", "retry", "timeout"];

/// A task, a container, a handler or the package itself.
pub(crate) struct TaskSpec {
    pub name: String,
    /// The names from the package down, which is empty for the package.
    pub path: Arc<str>,
    pub at: Location,
    pub yaml: Yaml,
    pub after: Precedence,
    pub variables: Vec<Arc<Declaration>>,
    pub handlers: Vec<Handler>,
    pub logging: Option<Logging>,
    pub disabled: Option<Setting<bool>>,
    pub delays_validation: bool,
    /// 0 is no limit.
    pub max_errors: u32,
    pub fails_parent: bool,
    pub fails_package: bool,
    pub forced_result: Option<Status>,
    pub retry: Option<Retry>,
    pub timeout: Option<Setting<Duration>>,
    pub transaction: TransactionOption,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TransactionOption {
    /// Joins the transaction around it, if there is one.
    Supported,
    Required,
    /// As `Required`, over any number of databases.
    Spanning,
    NotSupported,
}

impl TransactionOption {
    const NAMES: [(&str, Self); 4] = [
        ("supported", Self::Supported),
        ("required", Self::Required),
        ("spanning", Self::Spanning),
        ("not_supported", Self::NotSupported),
    ];

    pub fn is_required(self) -> bool {
        matches!(self, Self::Required | Self::Spanning)
    }
}

pub(crate) enum Body {
    Plugin(Usage),
    Flow(FlowSpec),
    Container(Siblings, Repeat),
}

#[derive(Default)]
pub(crate) struct Siblings {
    /// As written.
    pub tasks: Vec<Arc<TaskSpec>>,
    /// For each, the tasks that wait for it, with the position of their constraint.
    pub followers: Vec<Vec<(usize, usize)>>,
}

pub(crate) struct Handler {
    /// It is named after its event.
    pub task: Arc<TaskSpec>,
    pub propagates: bool,
}

pub(crate) struct Retry {
    pub times: Setting<u32>,
    pub delay: Setting<Duration>,
    pub backoff: f64,
    pub max_delay: Duration,
}

impl TaskSpec {
    pub fn children(&self) -> &[Arc<Self>] {
        if let Body::Container(siblings, _) = &self.body { &siblings.tasks } else { &[] }
    }
}

impl Reader<'_> {
    /// `own_keys` are those that the caller reads.
    fn task(&mut self, entry: &Entry, parent: &str, own_keys: &[&str], after: Precedence) -> Arc<TaskSpec> {
        let has = |key| entry.value.get(key).is_some();
        let body_keys: &[&str] = match (has("tasks"), has("flow"), has("use")) {
            (true, ..) if has("foreach") => &["tasks", "max_errors", "foreach"],
            (true, ..) => &["tasks", "max_errors", "for", "foreach"],
            (_, true, _) => &["flow", "max_rows", "max_bytes"],
            (.., true) => &["use", "with"],
            _ => &["use", "with", "flow", "tasks", "for", "foreach"],
        };
        let known = [
            body_keys,
            own_keys,
            &TASK_KEYS,
            &["variables", "handlers", "logging", "description", "todo", "transaction"],
        ]
        .concat();
        let keys = Keys::read(&entry.value, &known, &mut self.problems);
        let path = if parent.is_empty() { entry.key.clone() } else { format!("{parent}/{}", entry.key) };
        Arc::new(TaskSpec { after, ..self.settings(&entry.key, &path, &entry.at, &keys) })
    }

    pub(super) fn settings(&mut self, name: &str, path: &str, at: &Location, keys: &Keys<'_>) -> TaskSpec {
        let body = match keys.get("flow") {
            _ if path.is_empty() || ["tasks", "for", "foreach"].iter().any(|key| keys.get(key).is_some()) => {
                let tasks = keys.require("tasks", &mut self.problems);
                Body::Container(self.siblings(tasks, path), Repeat::read(keys, &mut self.problems))
            }
            Some(_) => Body::Flow(FlowSpec::read(keys, &mut self.problems)),
            None => Body::Plugin(Usage::read(keys, at, &mut self.problems)),
        };
        let (variables, handlers) = (self.variables(keys.get("variables")), self.handlers(keys.get("handlers"), path));
        let problems = &mut self.problems;
        TaskSpec {
            name: name.into(),
            path: path.into(),
            at: at.clone(),
            yaml: keys.map.clone(),
            after: Precedence::default(),
            variables,
            handlers,
            logging: keys.get("logging").map(|logging| Logging::read(logging, &self.log_names, problems)),
            disabled: keys.setting("disabled", flag, problems),
            delays_validation: keys.is_set("delay_validation", problems),
            max_errors: keys.fixed("max_errors", count, problems).unwrap_or(1),
            fails_parent: keys.is_set("fail_parent", problems),
            fails_package: keys.is_set("fail_package", problems),
            forced_result: keys.choice(
                "force_result",
                &[("success", Status::Success), ("failure", Status::Failure)],
                problems,
            ),
            retry: keys.get("retry").and_then(|retry| Retry::read(retry, problems)),
            timeout: keys.setting("timeout", duration, problems),
            transaction: keys
                .choice("transaction", &TransactionOption::NAMES, problems)
                .unwrap_or(TransactionOption::Supported),
            body,
        }
    }

    fn siblings(&mut self, map: Option<&Yaml>, parent: &str) -> Siblings {
        let entries = self.problems.entries(map);
        let names = Names::new(entries, "task");
        let mut siblings = Siblings { tasks: Vec::new(), followers: vec![Vec::new(); entries.len()] };
        for (position, entry) in entries.iter().enumerate() {
            if entry.key.is_empty() || entry.key.contains('/') {
                let message = format!("the task name `{}` is empty or holds a slash", entry.key);
                self.problems.0.push(
                    problem("package.name", message).at(&entry.at).help("rename it; a slash parts the names in a path"),
                );
            }
            let after = Precedence::read(&entry.value, &names, &mut self.problems);
            for (index, constraint) in after.constraints.iter().enumerate() {
                siblings.followers[constraint.source].push((position, index));
            }
            siblings.tasks.push(self.task(entry, parent, &["after", "after_any"], after));
        }
        let sources =
            |task: &Arc<TaskSpec>| task.after.constraints.iter().map(|constraint| constraint.source).collect();
        names.sort(&siblings.tasks.iter().map(sources).collect::<Vec<_>>(), &mut self.problems);
        siblings
    }

    fn handlers(&mut self, map: Option<&Yaml>, owner: &str) -> Vec<Handler> {
        let mut handlers = Vec::new();
        for entry in self.problems.entries(map) {
            self.problems.check(check_event(&entry.key, &[]).map_err(|problem| problem.at(&entry.at)));
            let propagates =
                entry.value.get("propagate").and_then(|value| self.problems.check(setting::fixed(value, flag)));
            handlers.push(Handler {
                task: self.task(entry, owner, &["propagate"], Precedence::default()),
                propagates: propagates.unwrap_or(true),
            });
        }
        handlers
    }
}

impl Retry {
    fn read(written: &Yaml, problems: &mut Problems) -> Option<Self> {
        let usual = |times| Self {
            times,
            delay: Setting::Fixed(Duration::from_secs(1)),
            backoff: 2.0,
            max_delay: Duration::from_secs(600),
        };
        if written.scalar().is_some() || written.get("expr").is_some() {
            return problems.check(Setting::read(written, count)).map(usual);
        }
        let keys = Keys::read(written, &["times", "delay", "backoff", "max_delay"], problems);
        let factor = |text: &str| {
            text.parse()
                .ok()
                .filter(|factor| (1.0..=1000.0).contains(factor))
                .ok_or_else(|| format!("`{text}` is not a factor from 1 to 1000"))
        };
        let (delay, backoff) = (keys.setting("delay", duration, problems), keys.fixed("backoff", factor, problems));
        let max_delay = keys.fixed("max_delay", duration, problems);
        keys.require("times", problems)?;
        let usual = usual(keys.setting("times", count, problems)?);
        Some(Self {
            times: usual.times,
            delay: delay.unwrap_or(usual.delay),
            backoff: backoff.unwrap_or(usual.backoff),
            max_delay: max_delay.unwrap_or(usual.max_delay),
        })
    }
}
