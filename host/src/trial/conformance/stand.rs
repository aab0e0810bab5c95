//! What all the instances of one run share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use penstock_columns::Column;
use penstock_contract::{Instance, LogEntry, Services};

use super::outside::Outside;
use super::probe::Probe;
use super::record::Record;
use super::spread::Spread;
use super::twist::{Conditions, Twist};
use crate::Control;
use crate::eval::Clock;
use crate::plugged::Plugged;
use crate::trial::{Checked, Interposer, shared_of};

pub(super) struct Stand {
    pub conditions: Conditions,
    pub pins: Arc<Pins>,
    pub control: Control,
    pub record: Mutex<Record>,
    /// Those of the subject that count towards a cancellation.
    pub working_calls: AtomicUsize,
}

impl Stand {
    pub fn new(conditions: Conditions, pins: Arc<Pins>) -> Self {
        Self { conditions, pins, control: Control::new(), record: Mutex::default(), working_calls: 0.into() }
    }
}

impl Interposer for Stand {
    fn create(self: Arc<Self>, plugged: &Plugged, services: Arc<dyn Services>) -> Checked<Box<dyn Instance>> {
        let (component, label) = (plugged.component.clone(), plugged.services.component.clone());
        let (kind, is_subject) = (component.info.kind, component.name() == self.conditions.subject);
        let twist = if is_subject { self.conditions.twist.clone() } else { Twist::None };
        let node = self.record.lock().enter(&label, &component);
        self.record.lock().run = shared_of(plugged).upgrade();
        let services = Arc::new(Outside { stand: self.clone(), services, node, kind, twist: twist.clone() });
        let instance = match twist {
            Twist::Spread => Box::new(Spread::new(component, services)?),
            _ => component.create(services)?,
        };
        Ok(Box::new(Probe { stand: self, instance, node, kind, is_subject, twist, planned: None }))
    }
}

/// What would differ from one run of a package to the next, held still.
pub(super) struct Pins {
    pub now: i64,
    variables: Mutex<HashMap<String, Column>>,
}

impl Pins {
    pub fn new() -> Self {
        Self { now: Clock::read().now.ticks, variables: Mutex::default() }
    }

    pub fn variable(&self, name: &str, value: Column) -> Column {
        match name.strip_prefix("System::") {
            Some("StartTime" | "ContainerStartTime" | "ExecutionInstanceGUID") => {
                self.variables.lock().entry(name.into()).or_insert(value).clone()
            }
            _ => value,
        }
    }

    pub fn entry(&self, entry: &mut LogEntry) {
        entry.time = self.now;
        entry.execution_id.iter_mut().for_each(|id| *id = uuid::Uuid::max().to_string());
        for (_, time) in entry.data.iter_mut().filter(|(name, _)| name.ends_with("_ms")) {
            entry.message.iter_mut().for_each(|message| *message = message.replace(&format!("{time} ms"), "1 ms"));
            *time = "1".into();
        }
    }
}
