//! Running a portion of one flow, and keeping nothing.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::items::Items;
use super::{Frame, PackageRun, loops};
use crate::TaskReport;
use crate::diagnostic::{Problem, problem};
use crate::flow::{self, Portion};
use crate::package::{Body, Repeat};
use crate::plugged::Refusal;
use crate::report::milliseconds;
use crate::services::{STOPPED, World};
use crate::variables::Held;

impl PackageRun {
    /// `task` is the path of a flow. A frame without routes raises no event, so no handler runs and nothing is logged.
    pub fn rehearse(self: &Arc<Self>, task: &str, portion: Portion<'_>) -> Result<TaskReport, Vec<Problem>> {
        self.shared.is_rehearsal.store(true, Relaxed);
        let rehearsed = task.split('/').try_fold(Frame::root(self, None), enter).and_then(|frame| {
            let Body::Flow(spec) = &frame.task.body else {
                return Err(vec![problem("flow.output", format!("`{task}` is not a flow"))]);
            };
            let planned = flow::plan_portion(spec, World::at_start(&frame), portion);
            let Some((flow, instances)) = planned.flow else {
                return Err(planned.problems.into_iter().chain(planned.postponed).collect());
            };
            let started = Instant::now();
            let (report, mut problems) = flow::run(&flow, instances, self.shared.threads, None);
            problems.retain(|problem| problem.code != STOPPED);
            let report = TaskReport { duration_ms: milliseconds(started.elapsed()), ..report };
            if problems.is_empty() { Ok(report) } else { Err(problems) }
        });
        self.sessions.close();
        rehearsed
    }
}

/// The frame of a task in a container, which is at its first item if it is a loop.
fn enter(frame: Arc<Frame>, name: &str) -> Result<Arc<Frame>, Vec<Problem>> {
    match &frame.task.body {
        Body::Container(_, Repeat::For(spec)) => {
            let assign = |init| loops::assign(&frame, init, &frame.environment(), true);
            spec.init.iter().try_for_each(assign).map_err(|problem| vec![problem])?;
        }
        Body::Container(_, Repeat::Each(spec)) => {
            let items = Items::gather(&frame, spec).map_err(Refusal::into_problems)?;
            let empty = || vec![problem("loop.empty", "the loop has no item").at(&frame.task.at)];
            for (binding, value) in spec.into.iter().zip(items.still_to_do(&frame).next().ok_or_else(empty)?.1.values) {
                let unfit = |reason| vec![problem("variable.value", reason).at(&binding.written.at)];
                frame.set(&binding.variable, Held::Scalar(value), items.are_secret).map_err(unfit)?;
            }
        }
        _ => {}
    }
    let unknown = || vec![problem("package.unknown_name", format!("there is no task `{name}` in `{}`", frame.label()))];
    let task = frame.task.children().iter().find(|child| child.name == name).ok_or_else(unknown)?;
    Ok(Arc::new(frame.inner(task, &frame.scope)))
}
