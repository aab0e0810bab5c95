//! The debugger of one run: it holds tasks at breakpoints and viewers until the page lets them go.

mod marks;
mod sample;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, RwLock};
use penstock_host::columns::{Buffer, Field};
use penstock_host::{Control, Debugger, Moment, View};
use serde_json::{Value as Json, json};

pub use self::marks::Marks;
use self::sample::Sample;

const STEP_EVENT: &str = "OnPreExecute";

/// A task, and an event or a path of it.
type Key = (String, String);

#[derive(Default)]
pub struct Session {
    marks: Arc<RwLock<Marks>>,
    control: Control,
    is_stepping: AtomicBool,
    hits: Mutex<HashMap<Key, u64>>,
    samples: Mutex<HashMap<Key, Sample>>,
    /// It grows whenever a sample changes or a task stops.
    revision: AtomicU64,
    stops: Mutex<Vec<Stop>>,
    released: Condvar,
    /// Viewers pause one at a time, so that the rows shown are those that are held.
    viewing: Mutex<()>,
}

#[derive(Clone)]
struct Stop {
    id: u64,
    moment: Moment,
    reason: String,
    /// The path, if a viewer has stopped it.
    from: Option<String>,
}

impl Session {
    pub fn new(marks: &Arc<RwLock<Marks>>, control: &Control) -> Self {
        Self { marks: marks.clone(), control: control.clone(), ..Self::default() }
    }

    fn hold(&self, moment: &Moment, reason: String, from: Option<&str>) {
        let (mut stops, id) = (self.stops.lock(), self.revision.fetch_add(1, Relaxed));
        stops.push(Stop { id, moment: moment.clone(), reason, from: from.map(Into::into) });
        while stops.iter().any(|stop| stop.id == id) && !self.control.is_cancelled() {
            self.released.wait_for(&mut stops, Duration::from_millis(100));
        }
        stops.retain(|stop| stop.id != id);
    }

    /// If `is_step`, the next task to start stops again.
    pub fn release(&self, is_step: bool) {
        self.is_stepping.store(is_step, Relaxed);
        self.stops.lock().clear();
        self.released.notify_all();
    }

    pub fn is_holding(&self) -> bool {
        !self.stops.lock().is_empty()
    }

    pub fn moment(&self, id: u64) -> Result<Moment, String> {
        let stops = self.stops.lock();
        Ok(stops.iter().find(|stop| stop.id == id).ok_or("the task is no longer stopped")?.moment.clone())
    }

    pub fn state(&self) -> Json {
        let (stops, watches) = (self.stops.lock().clone(), self.marks.read().watches.clone());
        let stop = |Stop { id, moment, reason, from }: Stop| {
            let watches: Vec<Json> = watches.iter().map(|expression| evaluated(&moment, expression)).collect();
            let (task, item, variables) = (moment.task(), moment.item(), moment.variables());
            json!({"id": id, "task": task, "item": item, "reason": reason, "from": from, "variables": variables, "watches": watches})
        };
        json!({"revision": self.revision.load(Relaxed), "stops": stops.into_iter().map(stop).collect::<Json>()})
    }

    pub fn sample(&self, task: &str, from: &str) -> Json {
        json!(self.samples.lock().get(&(task.into(), from.into())))
    }
}

fn evaluated(moment: &Moment, expression: &str) -> Json {
    match moment.evaluate(expression) {
        Ok(value) => json!({"expression": expression, "type_name": value.type_name, "text": value.text}),
        Err(problem) => json!({"expression": expression, "problem": problem}),
    }
}

impl Debugger for Session {
    fn hears(&self, task: &str, event: &str) -> bool {
        event == STEP_EVENT && self.is_stepping.load(Relaxed)
            || self.marks.read().breakpoints.iter().any(|breakpoint| breakpoint.hears(task, event))
    }

    fn event(&self, moment: &Moment, event: &str, message: &str) {
        let mut stops = event == STEP_EVENT && self.is_stepping.swap(false, Relaxed);
        let mut reason = if message.is_empty() { event.into() } else { format!("{event}: {message}") };
        let breakpoints = self.marks.read().breakpoints.clone();
        for breakpoint in breakpoints.into_iter().filter(|breakpoint| breakpoint.hears(moment.task(), event)) {
            match holds(moment, &breakpoint.condition) {
                Ok(true) => {
                    let mut hits = self.hits.lock();
                    let hit = hits.entry((breakpoint.task.clone(), event.into())).or_default();
                    *hit += 1;
                    stops |= breakpoint.stops_at(*hit);
                }
                Ok(false) => {}
                Err(problem) => (stops, reason) = (true, format!("{event}, whose condition fails: {problem}")),
            }
        }
        if stops {
            self.hold(moment, reason, None);
        }
    }

    fn views(&self, task: &str, from: &str) -> Option<View> {
        Some(if self.marks.read().viewer(task, from)?.pauses { View::InOrder } else { View::AnyOrder })
    }

    fn rows(&self, moment: &Moment, from: &str, fields: &[Field], buffer: &Buffer) {
        let find = || self.marks.read().viewer(moment.task(), from).cloned();
        let _alone = find().is_some_and(|viewer| viewer.pauses).then(|| self.viewing.lock());
        let Some(viewer) = find() else { return };
        let condition = Some(viewer.condition.trim()).filter(|condition| !condition.is_empty());
        let chosen = condition.map(|condition| moment.matching(condition, fields, buffer)).transpose();
        if matches!(&chosen, Ok(Some(rows)) if rows.is_empty()) {
            return;
        }
        let mut samples = self.samples.lock();
        let sample = samples.entry((viewer.task, viewer.from)).or_default();
        if viewer.pauses {
            *sample = Sample::default();
        }
        chosen.iter().for_each(|chosen| sample.add(moment, fields, buffer, chosen.as_deref()));
        sample.problem = chosen.err();
        drop(samples);
        if viewer.pauses {
            self.hold(moment, format!("the viewer on {}", from.strip_suffix(".output").unwrap_or(from)), Some(from));
        } else {
            self.revision.fetch_add(1, Relaxed);
        }
    }
}

fn holds(moment: &Moment, condition: &str) -> Result<bool, String> {
    if condition.trim().is_empty() {
        return Ok(true);
    }
    match moment.evaluate(condition)? {
        value if value.type_name != "DT_BOOL" => Err(format!("it gives {}, and not true or false", value.type_name)),
        value => Ok(value.text.is_some_and(|text| text.eq_ignore_ascii_case("true"))),
    }
}
