//! Running a package's tasks: each after those it names, and the others side by side.

use std::sync::mpsc;

use crate::package::TaskSpec;
use crate::{Control, Status, TaskReport};

/// Returns each task's report, in the order of `tasks`.
pub(crate) fn run_all(
    tasks: &[TaskSpec],
    at_once: usize,
    control: &Control,
    run: impl Fn(&TaskSpec) -> TaskReport + Sync,
) -> Vec<TaskReport> {
    let mut reports: Vec<Option<TaskReport>> = vec![None; tasks.len()];
    let mut waiting: Vec<usize> = (0..tasks.len()).collect();
    let (sender, finished) = mpsc::channel();
    std::thread::scope(|scope| {
        let mut running = 0;
        loop {
            let succeeded =
                |task: &usize| reports[*task].as_ref().is_some_and(|report| report.result == Status::Success);
            let ready = waiting.iter().position(|task| tasks[*task].after.iter().all(succeeded));
            if let Some(position) = ready.filter(|_| running < at_once && !control.is_cancelled()) {
                let (task, sender, run) = (waiting.remove(position), sender.clone(), &run);
                let attempt = std::panic::AssertUnwindSafe(move || run(&tasks[task]));
                scope.spawn(move || {
                    sender.send((
                        task,
                        std::panic::catch_unwind(attempt).unwrap_or_else(|_| TaskReport::new(Status::Failure)),
                    ))
                });
                running += 1;
            } else if let Some((task, report)) = (running > 0).then(|| finished.recv().ok()).flatten() {
                reports[task] = Some(report);
                running -= 1;
            } else {
                return;
            }
        }
    });
    reports.into_iter().map(|report| report.unwrap_or_else(|| TaskReport::new(Status::Skipped))).collect()
}
