//! Precedence constraints.

use super::keys::{Keys, Problems};
use super::order::Names;
use crate::Status;
use crate::diagnostic::problem;
use crate::yaml::Yaml;

pub(crate) struct Constraint {
    /// The sibling's position.
    pub source: usize,
    /// `None` for completion.
    pub result: Option<Status>,
    pub when: Option<Yaml>,
    pub or_when: Option<Yaml>,
    pub handles_failure: bool,
}

/// What a task waits for.
#[derive(Default)]
pub(crate) struct Precedence {
    pub constraints: Vec<Constraint>,
    /// How many of them must be met.
    pub needed: usize,
}

impl Precedence {
    pub(super) fn read(task: &Yaml, siblings: &Names<'_>, problems: &mut Problems) -> Self {
        let (all, any) = (task.get("after"), task.get("after_any"));
        if let (Some(_), Some(any)) = (all, any) {
            let both = problem("package.value", "a task has `after` or `after_any`, not both").at(&any.at);
            problems.0.push(both.help("put the task in a container, and give each of the two one of them"));
        }
        let written = all.or(any).map_or(&[][..], |list| list.items());
        let constraints: Vec<_> =
            written.iter().filter_map(|written| constraint(written, siblings, problems)).collect();
        Self { needed: if all.is_some() { constraints.len() } else { constraints.len().min(1) }, constraints }
    }
}

fn constraint(written: &Yaml, siblings: &Names<'_>, problems: &mut Problems) -> Option<Constraint> {
    let find = |name: &Yaml| siblings.find(name.text()?, &name.at);
    if written.scalar().is_some() {
        let source = problems.check(find(written))?;
        return Some(Constraint {
            source,
            result: Some(Status::Success),
            when: None,
            or_when: None,
            handles_failure: false,
        });
    }
    let keys = Keys::read(written, &["task", "result", "when", "or_when", "handles_failure"], problems);
    let results = [("success", Some(Status::Success)), ("failure", Some(Status::Failure)), ("completion", None)];
    let result = keys.choice("result", &results, problems).unwrap_or(Some(Status::Success));
    let (when, or_when) = (keys.get("when").cloned(), keys.get("or_when").cloned());
    let handles_failure = keys.is_set("handles_failure", problems);
    if when.is_some() && or_when.is_some() {
        problems.0.push(problem("package.value", "a constraint has `when` or `or_when`, not both").at(&written.at));
    }
    if handles_failure && result == Some(Status::Success) && or_when.is_none() {
        let never = problem("package.value", "this constraint is met only by a success, so it can handle no failure");
        problems.0.push(never.at(&written.at).help("add `result: failure`"));
    }
    let source = keys.require("task", problems).and_then(|name| problems.check(find(name)))?;
    Some(Constraint { source, result, when, or_when, handles_failure })
}
