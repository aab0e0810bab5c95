//! Running a container's body once, while a condition holds, or for each item.

use std::sync::Arc;

use parking_lot::Mutex;

use super::items::{Item, Items};
use super::store::Unassigned;
use super::task::Trouble;
use super::{Frame, STACK_BYTES, siblings};
use crate::Status;
use crate::diagnostic::{Problem, problem};
use crate::eval::{Environment, located};
use crate::package::{For, Foreach, Repeat, Siblings};
use crate::plugged::Refusal;
use crate::secrets::MASK;
use crate::variables::Held;
use crate::yaml::Yaml;

/// An `Err` is a fault of the container itself, before any of its tasks ran.
pub(super) fn run(frame: &Arc<Frame>, body: &Siblings, repeat: &Repeat) -> Result<Trouble, Vec<Problem>> {
    match repeat {
        Repeat::Once => Ok(siblings::run(frame, body)),
        Repeat::For(spec) => {
            let mut trouble = Trouble::default();
            let fault = run_while(frame, body, spec, &mut trouble).err();
            trouble.add(Trouble::of(frame, fault));
            Ok(trouble)
        }
        Repeat::Each(spec) => {
            let width = frame.setting(spec.parallel.as_ref()).map_err(|problem| vec![problem])?;
            Ok(run_each(frame, body, spec, &Items::gather(frame, spec).map_err(Refusal::into_problems)?, width))
        }
    }
}

pub(super) fn assign(
    frame: &Arc<Frame>,
    written: &Yaml,
    environment: &Environment<'_>,
    for_real: bool,
) -> Result<(), Problem> {
    frame.assign(written.text()?, environment, for_real).map_err(|failure| match failure {
        Unassigned::Expression(error) => located(error, written),
        Unassigned::Variable(reason) => problem("variable.value", reason).at(&written.at),
    })
}

fn run_while(frame: &Arc<Frame>, body: &Siblings, spec: &For, trouble: &mut Trouble) -> Result<(), Problem> {
    let perform = |assignment: &Option<Yaml>| {
        assignment.iter().try_for_each(|written| assign(frame, written, &frame.environment(), true))
    };
    perform(&spec.init)?;
    for done in 0.. {
        if !frame.environment().condition(&spec.condition)? {
            break;
        }
        let item = frame.item(frame.scope.with(&[], None), &format!("iteration {}", done + 1), &done.to_string());
        if !item.resume_item() {
            trouble.add(run_item(&item, body, done, None));
        }
        if trouble.status(frame) != Status::Success {
            break;
        }
        perform(&spec.step)?;
    }
    Ok(())
}

fn run_item(item: &Arc<Frame>, body: &Siblings, done: u64, total: Option<u64>) -> Trouble {
    item.progress(item.item.as_deref().unwrap_or(""), done, total);
    if item.is_stopping() {
        return Trouble { stopped: true, ..Trouble::default() };
    }
    let trouble = siblings::run(item, body);
    if trouble.is_none() {
        item.record_item();
    }
    trouble
}

fn run_each(frame: &Arc<Frame>, body: &Siblings, spec: &Foreach, items: &Items, width: Option<usize>) -> Trouble {
    let names: Vec<&str> = spec.into.iter().map(|binding| binding.variable.as_str()).collect();
    let run_one = |done: u64, item: Item| {
        let scope = if width.is_some() { frame.scope.with_copies(&names) } else { frame.scope.with(&[], None) };
        let inner = frame.item(scope, if items.are_secret { MASK } else { &item.label }, &item.id);
        if !items.are_secret {
            inner.record_start(&item.values);
        }
        for (binding, value) in spec.into.iter().zip(item.values) {
            if let Err(reason) = inner.set(&binding.variable, Held::Scalar(value), items.are_secret) {
                let unfit = problem("variable.value", reason).at(&binding.written.at);
                return Trouble { failed: false, ..Trouble::of(&inner, [unfit]) };
            }
        }
        run_item(&inner, body, done, Some(items.count()))
    };
    let state = Mutex::new((items.still_to_do(frame), Trouble::default()));
    let work = || {
        let mut last = Trouble::default();
        loop {
            let mut locked = state.lock();
            locked.1.add(last);
            let next = if locked.1.status(frame) == Status::Success { locked.0.next() } else { None };
            drop(locked);
            let Some((done, item)) = next else { return };
            last = run_one(done, item);
        }
    };
    frame.package.permits.widen(width.unwrap_or(1));
    std::thread::scope(|scope| {
        for _ in 1..(width.unwrap_or(1) as u64).min(items.count()) {
            // If the system refuses a thread, those that there are do the work.
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        }
        work();
    });
    state.into_inner().1
}
