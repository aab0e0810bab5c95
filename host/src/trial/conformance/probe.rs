//! An instance whose calls are twisted on the way in, and whose results are recorded on the way out.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use penstock_columns::{Buffer, Bytes};
use penstock_contract::{Batch, Call, Instance, Kind, LogEntry, Outcome, Plan, Reply, Request};

use super::stand::Stand;
use super::twist::{self, Twist};
use crate::trial::{Checked, name_of};

/// A loop over rows that have been repeated must not do its work thousands of times.
const MOST_ITEMS: usize = 20;

pub(super) struct Probe {
    pub stand: Arc<Stand>,
    pub instance: Box<dyn Instance>,
    /// Its place in the record.
    pub node: usize,
    pub kind: Kind,
    pub is_subject: bool,
    pub twist: Twist,
    pub planned: Option<(Request, Plan)>,
}

impl Instance for Probe {
    fn call(&mut self, call: Call) -> Checked<Reply> {
        let name = name_of(&call);
        let moment = match call {
            Call::Validate(_) | Call::PreExecute(_) | Call::ReleaseConnections => None,
            Call::AcquireConnections => Some(0),
            _ => self.is_subject.then(|| self.stand.working_calls.fetch_add(1, Relaxed) + 1),
        };
        if moment.is_some_and(|moment| self.twist == Twist::Cancel(moment)) {
            self.stand.control.cancel();
        }
        self.stand.record.lock().node(self.node).has_run |= moment == Some(0);
        self.pass(call).inspect_err(|error| self.stand.record.lock().note_error(self.node, name, error))
    }
}

impl Probe {
    fn pass(&mut self, call: Call) -> Checked<Reply> {
        match call {
            Call::Validate(request) => self.validate(*request),
            Call::ProcessInput { input, sequence, buffer } => match self.twisted(input, buffer) {
                Ok(buffer) => {
                    let reply = self.instance.call(Call::ProcessInput { input, sequence, buffer: buffer.clone() })?;
                    if let Reply::Outcome(outcome) = &reply {
                        self.note(input, &buffer, outcome);
                    }
                    Ok(reply)
                }
                Err(discarded) => Ok(Reply::Outcome(*discarded)),
            },
            Call::Encode(buffer) => {
                let Ok(buffer) = self.twisted(0, buffer) else { return Ok(Reply::Encoded(Bytes::new(), Vec::new())) };
                let reply = self.instance.call(Call::Encode(buffer.clone()))?;
                if let Reply::Encoded(_, errors) = &reply {
                    self.note(0, &buffer, &Outcome { errors: errors.clone(), ..Outcome::default() });
                }
                Ok(reply)
            }
            Call::WriteEncoded(_) | Call::WriteLog(_) if matches!(self.twist, Twist::NoRows(_)) => Ok(Reply::Done),
            Call::WriteLog(entries) => self.write_log(entries),
            Call::PrimeOutput => {
                let mut reply = self.instance.call(Call::PrimeOutput)?;
                if let Reply::Produced(produced) = &mut reply {
                    self.send(&mut produced.batches);
                }
                Ok(reply)
            }
            Call::ReadRange(range) => {
                let is_exact = range.exact;
                let mut reply = self.instance.call(Call::ReadRange(range))?;
                // As the host does, it counts a guess only if that starts where the range before ended.
                if let Reply::Read(batches, extent) = &mut reply
                    && (is_exact || extent.start == self.stand.record.lock().node(self.node).read_up_to)
                {
                    self.stand.record.lock().node(self.node).read_up_to = extent.end;
                    self.send(batches);
                }
                Ok(reply)
            }
            call if self.kind == Kind::Connection => {
                self.stand.record.lock().node(self.node).note_cargo(&call);
                self.instance.call(twist::of_connection(call, &self.twist))
            }
            call => self.instance.call(call),
        }
    }

    fn validate(&mut self, mut request: Request) -> Checked<Reply> {
        request.now = self.stand.pins.now;
        if let (Kind::Task | Kind::Enumerator, Some(rows)) = (self.kind, self.stand.conditions.max_rows) {
            request.max_rows = rows as u32;
        }
        let reply = self.instance.call(Call::Validate(request.clone().into()))?;
        if let Reply::Planned(Ok(plan)) = &reply {
            self.stand.record.lock().node(self.node).note_plan(&request, plan);
            self.planned = Some((request, plan.clone()));
        }
        Ok(reply)
    }

    /// The buffer that the component gets, or what the host is told if it gets none.
    fn twisted(&self, input: u32, buffer: Buffer) -> Result<Buffer, Box<Outcome>> {
        let Some((request, plan)) = &self.planned else { return Ok(buffer) };
        match &self.twist {
            Twist::NoRows(which) if which.is_none_or(|which| which == input) => {
                Err(twist::discarded(plan, buffer.rows()).into())
            }
            Twist::Nulls(None) => Ok(twist::all_null(&buffer)),
            // NULLs here and there would break an order that the component was promised.
            Twist::Nulls(Some(chosen)) if !is_sorted_by(&request.inputs[input as usize], chosen) => {
                let columns = buffer.columns().iter().zip(received(request, plan, input));
                let columns =
                    columns.map(
                        |(column, name)| if name == chosen { twist::every_other_null(column) } else { column.clone() },
                    );
                Ok(Buffer::new(buffer.rows(), columns.collect()))
            }
            _ => Ok(buffer),
        }
    }

    fn note(&self, input: u32, buffer: &Buffer, outcome: &Outcome) {
        let Some((request, plan)) = &self.planned else { return };
        let names: Vec<&str> = received(request, plan, input).collect();
        self.stand.record.lock().node(self.node).note_outcome(plan, &names, buffer, outcome);
    }

    fn send(&self, batches: &mut [Batch]) {
        let Some((_, plan)) = &self.planned else { return };
        let mut record = self.stand.record.lock();
        let node = record.node(self.node);
        for batch in batches {
            match (&self.stand.conditions.repeats, self.kind) {
                (Some((flow, times)), Kind::Source) if *flow == node.task => twist::repeat(batch, *times),
                (Some(_), Kind::Enumerator) => {
                    let room = MOST_ITEMS.saturating_sub(node.sent_rows);
                    batch.buffer = batch.buffer.slice(0..room.min(batch.buffer.rows()));
                }
                _ => {}
            }
            node.note_batch(plan, batch);
        }
    }

    fn write_log(&mut self, mut entries: Vec<LogEntry>) -> Checked<Reply> {
        for entry in &mut entries {
            self.stand.pins.entry(entry);
            if matches!(self.twist, Twist::Nulls(_)) {
                let LogEntry { computer, operator, execution_id, code, message, data, .. } = entry;
                [computer, operator, execution_id, code, message].into_iter().for_each(|field| *field = None);
                data.clear();
            }
        }
        if self.twist != Twist::OneByOne {
            return self.instance.call(Call::WriteLog(entries));
        }
        entries.into_iter().try_fold(Reply::Done, |_, entry| self.instance.call(Call::WriteLog(vec![entry])))
    }
}

/// The names of the columns in an input's buffers. The host has checked the plan before it sends any.
fn received<'a>(request: &'a Request, plan: &'a Plan, input: u32) -> impl Iterator<Item = &'a str> {
    let fields = &request.inputs[input as usize].fields;
    plan.inputs[input as usize].columns.iter().map(|column| fields[column.field as usize].name.as_str())
}

fn is_sorted_by(input: &penstock_contract::Input, column: &str) -> bool {
    input.order.iter().any(|key| input.fields[key.field as usize].name == column)
}
