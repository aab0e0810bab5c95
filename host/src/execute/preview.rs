//! Running the part of one flow that leads to one of its paths, and keeping nothing.

use std::sync::Arc;

use super::items::Items;
use super::{Frame, PackageRun, loops};
use crate::diagnostic::{Problem, problem};
use crate::flow;
use crate::package::{Body, Repeat};
use crate::plugged::Refusal;
use crate::services::{STOPPED, World};
use crate::variables::Held;

impl PackageRun {
    /// `task` is the path of a flow. A frame without routes raises no event, so no handler runs and nothing is logged.
    pub fn preview(self: &Arc<Self>, task: &str, from: &str) -> Result<(), Vec<Problem>> {
        let missing = || vec![problem("flow.output", format!("there is no `{from}` in a flow `{task}` to preview"))];
        let previewed = task.split('/').try_fold(Frame::root(self, None), enter).and_then(|frame| {
            let Body::Flow(spec) = &frame.task.body else { return Err(missing()) };
            let last = spec.nodes.iter().position(|node| from.split('.').next() == Some(&node.name));
            let planned = flow::plan_preview(spec, World::at_start(&frame), last.ok_or_else(missing)?);
            let mut problems = match planned.flow {
                Some((flow, instances)) => flow::run(&flow, instances, self.shared.threads, None).1,
                None => planned.problems.into_iter().chain(planned.postponed).collect(),
            };
            problems.retain(|problem| problem.code != STOPPED);
            if problems.is_empty() { Ok(()) } else { Err(problems) }
        });
        self.sessions.close();
        previewed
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
            let empty = || vec![problem("loop.empty", "the loop has no item to preview").at(&frame.task.at)];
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
