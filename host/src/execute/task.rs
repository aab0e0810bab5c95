//! Running one task or container: its events, its attempts and its result.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use penstock_contract::{self as contract, Call};

use super::checkpoint::{Checkpoint, Committed};
use super::{Details, Frame, loops};
use crate::diagnostic::{Problem, problem};
use crate::package::{Body, Kind, Retry, Setting};
use crate::plugged::{Refusal, Solo};
use crate::report::milliseconds;
use crate::services::{IN_DOUBT, STOPPED, World};
use crate::{Event, Status, TaskReport, flow};

/// How a task ended, as its container sees it.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub status: Status,
    /// Those that count against the container.
    pub errors: u32,
}

/// What has gone wrong in a task so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Trouble {
    pub errors: u32,
    /// Whatever the count.
    pub failed: bool,
    pub stopped: bool,
}

impl Trouble {
    pub fn add(&mut self, other: Self) {
        self.errors = self.errors.saturating_add(other.errors);
        self.failed |= other.failed;
        self.stopped |= other.stopped;
    }

    pub fn is_none(self) -> bool {
        self.errors == 0 && !self.failed && !self.stopped
    }

    pub fn status(self, frame: &Frame) -> Status {
        let limit = frame.task.max_errors;
        match self.failed || (limit > 0 && self.errors >= limit) {
            _ if self.stopped => Status::Cancelled,
            true => Status::Failure,
            false => Status::Success,
        }
    }

    /// Reports a fault of the task itself, which fails it.
    pub fn of(frame: &Arc<Frame>, problems: impl IntoIterator<Item = Problem>) -> Self {
        let mut trouble = Self::default();
        for problem in problems {
            if problem.code == STOPPED && frame.is_stopping() {
                trouble.stopped = true;
                continue;
            }
            trouble.add(Self { errors: u32::from(!problem.is_warning), failed: !problem.is_warning, stopped: false });
            frame.report(problem);
        }
        trouble
    }
}

/// One attempt's result. The task's own errors are not reported until it is known whether it is retried.
struct Attempt {
    within: Trouble,
    own: Vec<Problem>,
    report: Option<TaskReport>,
    /// Another attempt would repeat what it has committed.
    has_committed: bool,
}

impl From<Vec<Problem>> for Attempt {
    fn from(own: Vec<Problem>) -> Self {
        Self { within: Trouble::default(), own, report: None, has_committed: false }
    }
}

pub(super) fn run(frame: &Arc<Frame>) -> Outcome {
    let (task, tally) = (&frame.task, &frame.package.shared.tally);
    let not_run = |reported, status| {
        if !frame.is_package() {
            tally.add(&frame.path, TaskReport::new(reported));
        }
        Outcome { status, errors: 0 }
    };
    let disabled = frame.setting(task.disabled.as_ref());
    if matches!(disabled, Ok(Some(true))) {
        return not_run(Status::Disabled, Status::Success);
    }
    // A handler works for a task that has a permit, and is waiting for it.
    // So may the tasks that wait for a transaction that has begun.
    let holds_locks = frame.transaction.as_ref().is_some_and(|transaction| transaction.has_begun());
    let needs_permit = !frame.in_handler && !holds_locks && !matches!(task.body, Body::Container(..));
    let _permit = needs_permit.then(|| frame.package.permits.take(|| frame.is_stopping()));
    frame.raise(Kind::OnQueryCancel, Details::default);
    if frame.is_stopping() {
        return not_run(Status::Skipped, Status::Cancelled);
    }

    let started = Instant::now();
    let item = frame.item.as_deref();
    if !frame.is_package() {
        frame.tell(Event::TaskStarted { task: &frame.path, item });
    }
    frame.raise(Kind::OnPreExecute, Details::default);
    let (trouble, report) =
        disabled.and_then(|_| attempts(frame)).unwrap_or_else(|problem| (Trouble::of(frame, [problem]), None));
    let outcome = conclude(frame, trouble, started);
    if !frame.is_package() {
        let report = TaskReport {
            result: outcome.status,
            runs: 1,
            failures: u64::from(outcome.status == Status::Failure),
            duration_ms: milliseconds(started.elapsed()),
            ..report.unwrap_or_else(|| TaskReport::new(outcome.status))
        };
        frame.tell(Event::TaskFinished { task: &frame.path, item, report: &report });
        tally.add(&frame.path, report);
    }
    outcome
}

fn conclude(frame: &Arc<Frame>, mut trouble: Trouble, started: Instant) -> Outcome {
    let task = &frame.task;
    trouble.errors += frame.take_handler_errors();
    trouble.failed |= frame.is_package() && frame.package.doomed.load(Relaxed);
    match (task.forced_result, trouble.status(frame)) {
        (Some(Status::Success), Status::Success | Status::Failure) => trouble = Trouble::default(),
        (Some(Status::Failure), Status::Success) => {
            trouble
                .add(Trouble::of(frame, [problem("task.forced", "`force_result` makes this a failure").at(&task.at)]));
        }
        _ => {}
    }
    let status = trouble.status(frame);
    if status == Status::Failure && !matches!(task.body, Body::Container(..)) {
        frame.raise(Kind::OnTaskFailed, Details::default);
    }
    frame
        .raise(Kind::OnPostExecute, || Details::of_result(status).with("duration_ms", milliseconds(started.elapsed())));

    trouble.errors += frame.take_handler_errors();
    let status = trouble.status(frame);
    if status == Status::Failure && task.fails_package {
        frame.package.doomed.store(true, Relaxed);
    }
    let errors = trouble.errors.max(u32::from(status == Status::Failure));
    Outcome { status, errors: errors.saturating_sub(frame.handling.contained.load(Relaxed)) }
}

fn attempts(frame: &Arc<Frame>) -> Result<(Trouble, Option<TaskReport>), Problem> {
    let (retry, timeout) = (frame.task.retry.as_ref(), frame.setting(frame.task.timeout.as_ref())?);
    let times = frame.setting(retry.map(|retry| &retry.times))?.unwrap_or(0);
    let mut delay = frame.setting(retry.map(|retry| &retry.delay))?.unwrap_or_default();
    let mut retried = 0;
    loop {
        let Attempt { mut within, own, report, has_committed } =
            timeout.map_or_else(|| attempt(frame), |limit| timed_attempt(frame, limit));
        let failed = within.status(frame) == Status::Failure || own.iter().any(|problem| !problem.is_warning);
        if own.iter().any(|problem| problem.code == IN_DOUBT) {
            frame.outwards().for_each(|frame| frame.is_in_doubt.store(true, Relaxed));
        }
        let is_repeatable = !has_committed && !frame.is_in_doubt.load(Relaxed);
        let Some(Retry { backoff, max_delay, .. }) =
            retry.filter(|_| failed && is_repeatable && retried < times && !frame.is_stopping())
        else {
            within.add(Trouble::of(frame, own));
            return Ok((within, report));
        };
        retried += 1;
        own.into_iter().for_each(|problem| frame.report(problem.warning()));
        if frame.holds_a_commit.swap(false, Relaxed) {
            let message = "the retry runs all of its tasks again, and some of them have committed";
            let help =
                "unless they can be repeated, give it `transaction: required`, or move `retry` to the task that fails";
            frame.report(problem("task.repeated", message).at(&frame.task.at).help(help).warning());
        }
        frame.inform(frame.label(), &format!("retry {retried} of {times} in {}", humantime::format_duration(delay)));
        frame.handling.contained.store(0, Relaxed);
        if !frame.pause(delay) {
            return Ok((Trouble { stopped: true, ..Trouble::default() }, report));
        }
        delay = Duration::from_millis((delay.as_millis() as f64 * backoff) as u64).min(delay.max(*max_delay));
    }
}

fn timed_attempt(frame: &Arc<Frame>, limit: Duration) -> Attempt {
    let deadline = frame.deadline.into_iter().chain([Instant::now() + limit]).min();
    let timed = Arc::new(Frame { deadline, ..frame.part() });
    let mut attempt = attempt(&timed);
    let was_stopped = attempt.within.stopped || attempt.own.iter().any(|problem| problem.code == STOPPED);
    if was_stopped && timed.is_stopping() && !frame.is_stopping() {
        let late = problem(
            "task.timeout",
            format!("the task was stopped after its limit of {}", humantime::format_duration(limit)),
        );
        attempt.own.retain(|problem| problem.code != STOPPED);
        attempt.own.push(
            late.at(frame.task.yaml.get("timeout").map_or(&frame.task.at, |timeout| &timeout.at))
                .help("if it needs longer, raise `timeout`"),
        );
        attempt.within.stopped = false;
    }
    attempt
}

fn attempt(frame: &Arc<Frame>) -> Attempt {
    let opened = if frame.is_package() { Checkpoint::open(frame) } else { Ok(()) };
    let owed = match opened.and_then(|()| frame.settle_commit()) {
        Ok(Committed::Nothing) => None,
        Ok(Committed::Owing(owed)) => Some(owed),
        Ok(Committed::All) => {
            frame.inform(frame.label(), "an earlier run has committed this");
            return Vec::new().into();
        }
        Err(problem) => return vec![problem].into(),
    };
    match &frame.task.body {
        Body::Plugin(usage) => in_world(frame, |world| {
            let executed = Solo::new(contract::Kind::Task, usage, &world, frame.label())
                .map_err(Refusal::into_problems)
                .and_then(|solo| solo.live(|task| task.call(Call::Execute)).map_err(|problem| vec![problem]));
            executed.err().unwrap_or_default().into()
        }),
        Body::Flow(spec) => in_world(frame, |world| match flow::plan(spec, world) {
            flow::Planned { flow: Some((flow, instances)), warnings, .. } => {
                warnings.into_iter().for_each(|warning| frame.report(warning));
                let (report, own) = flow::run(&flow, instances, frame.package.shared.threads, owed);
                Attempt { report: Some(report), ..own.into() }
            }
            flow::Planned { mut problems, postponed, .. } => {
                problems.extend(
                    postponed.into_iter().map(|problem| Box::new(crate::Diagnostic { is_warning: false, ..*problem })),
                );
                problems.into()
            }
        }),
        Body::Container(siblings, repeat) => match frame.transact(|frame| loops::run(frame, siblings, repeat)) {
            Ok(within) => Attempt { within, ..Vec::new().into() },
            Err(own) => own.into(),
        },
    }
}

fn in_world(frame: &Arc<Frame>, work: impl FnOnce(Arc<World>) -> Attempt) -> Attempt {
    let world = World::at_start(frame);
    let transaction = world.databases.transaction.clone();
    transaction.witnessed_by(frame.witness());
    let attempt = work(world);
    frame.note_commit(&transaction);
    Attempt { has_committed: transaction.is_committed(), ..attempt }
}

impl Frame {
    pub(super) fn setting<T: Clone>(&self, setting: Option<&Setting<T>>) -> Result<Option<T>, Problem> {
        setting.map_or(Ok(None), |setting| setting.get(&self.environment()))
    }
}
