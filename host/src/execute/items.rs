//! A Foreach loop's items, and which of them are still to do.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_columns::{Buffer, Column, DataType};
use penstock_contract::{Call, Error, Field, Kind, Next, Reply};
use sha2::{Digest, Sha256};

use super::Frame;
use crate::diagnostic::{Problem, problem};
use crate::package::{Binding, Foreach};
use crate::plugged::{Refusal, Solo};
use crate::services::{World, stopped};
use crate::variables::text_of;

const MAX_ITEMS: usize = 50_000_000;

pub(super) struct Items {
    buffers: Vec<Buffer>,
    /// For each of the loop's `into`, its field.
    bound: Vec<usize>,
    /// The enumerator read a secret, so its items may be parts of one.
    pub are_secret: bool,
}

pub(super) struct Item {
    /// What a checkpoint knows it by; empty without one.
    pub id: String,
    pub label: String,
    /// For each of the loop's `into`, a column of one row.
    pub values: Vec<Column>,
}

/// Validates a loop's enumerator, and finds the field for each of its `into`.
pub(super) fn plan(world: &Arc<World>, spec: &Foreach) -> Result<(Solo, Vec<usize>), Refusal> {
    let solo = Solo::new(Kind::Enumerator, &spec.enumerator, world, world.frame.label())?;
    let [output] = solo.plan.outputs.as_slice() else {
        return Err(solo.plugged.problem(*Error::contract("an enumerator has one output")).into());
    };
    let names = || output.columns.iter().map(|column| column.field.name.as_str());
    let field = |binding: &Binding| {
        let found = match &binding.field {
            // A rowset that was never set has no fields, and no items to go with them.
            _ if output.columns.is_empty() => Some(0),
            Some(field) => names()
                .position(|name| name == field)
                .or_else(|| names().position(|name| name.eq_ignore_ascii_case(field))),
            None => Some(binding.position).filter(|position| *position < output.columns.len()),
        };
        found.ok_or_else(|| match &binding.field {
            Some(field) => problem("loop.field", format!("the items have no field `{field}`"))
                .suggest(field, names())
                .at(&binding.written.at),
            None => problem("loop.field", format!("the items have no field left for `{}`", binding.variable))
                .help(format!("their fields are {}", names().collect::<Vec<_>>().join(", ")))
                .at(&binding.written.at),
        })
    };
    let bound = spec.into.iter().map(field).collect::<Result<_, Problem>>()?;
    Ok((solo, bound))
}

fn is_sound(buffer: &Buffer, fields: &[Field]) -> bool {
    let fits = |(column, field): (&Column, &Field)| {
        column.data_type() == DataType::from(field.data_type) && !column.is_pruned() && column.check_values().is_ok()
    };
    !fields.is_empty() && buffer.columns().len() == fields.len() && buffer.columns().iter().zip(fields).all(fits)
}

/// Runs an enumerator that has one output to its end.
pub(crate) fn enumerate(
    solo: Solo,
    frame: &Frame,
    (most, too_many): (usize, Box<Error>),
) -> Result<Vec<Buffer>, Problem> {
    let fields: Vec<Field> = solo.plan.outputs[0].columns.iter().map(|column| column.field.clone()).collect();
    let (mut buffers, mut count) = (Vec::new(), 0);
    solo.live(|solo| {
        loop {
            let reply = solo.call(Call::PrimeOutput)?;
            let fail = |error: Box<Error>| Err(solo.plugged.problem(*error));
            let Reply::Produced(produced) = reply else {
                return fail(Error::contract("a call got the reply of another"));
            };
            for batch in produced.batches.into_iter().filter(|batch| batch.buffer.rows() > 0) {
                count += batch.buffer.rows();
                match batch.errors.into_iter().next() {
                    Some(bad) => return fail(bad.error.into()),
                    None if count > most => return fail(too_many),
                    None if !is_sound(&batch.buffer, &fields) => {
                        return fail(Error::contract("the items do not have the planned fields"));
                    }
                    None => buffers.push(batch.buffer),
                }
            }
            match produced.next {
                Next::More if frame.is_stopping() => return fail(stopped()),
                Next::More => {}
                _ => return Ok(()),
            }
        }
    })?;
    Ok(buffers)
}

impl Items {
    pub fn gather(frame: &Arc<Frame>, spec: &Foreach) -> Result<Self, Refusal> {
        let (solo, bound) = plan(&World::at_start(frame), spec)?;
        let services = solo.plugged.services.clone();
        let too_many = Error::new("loop.limit", format!("a loop may have {MAX_ITEMS} items"));
        let buffers = enumerate(solo, frame, (MAX_ITEMS, too_many))?;
        Ok(Self { buffers, bound, are_secret: services.has_read_a_secret() })
    }

    pub fn count(&self) -> u64 {
        self.buffers.iter().map(|buffer| buffer.rows() as u64).sum()
    }

    fn all(&self, with_ids: bool) -> impl Iterator<Item = Item> + Send {
        let mut occurrences: HashMap<[u8; 12], u32> = HashMap::new();
        let rows = self.buffers.iter().flat_map(|buffer| (0..buffer.rows()).map(move |row| (buffer.columns(), row)));
        rows.map(move |(columns, row)| {
            let mut id = String::new();
            if with_ids {
                let texts: Vec<_> = columns.iter().map(|column| text_of(column.value(row))).collect();
                let digest = Sha256::digest(serde_json::json!(texts).to_string());
                let seen = occurrences.entry(std::array::from_fn(|index| digest[index])).or_default();
                *seen += 1;
                id = format!("{digest:.24x}-{seen}");
            }
            let label = columns[self.bound.first().copied().unwrap_or(0)].value(row).to_string();
            Item { id, label, values: self.bound.iter().map(|field| columns[*field].slice(row..row + 1)).collect() }
        })
    }

    /// Each with how many come before it. With a checkpoint, finished items are left out, and half-finished
    /// ones that the enumerator no longer yields come first.
    pub fn still_to_do<'a>(&'a self, frame: &'a Arc<Frame>) -> impl Iterator<Item = (u64, Item)> + Send + 'a {
        let mut orphans = frame.resume_loop();
        if !orphans.is_empty() {
            for item in self.all(false) {
                let texts: Vec<_> = item.values.iter().map(|value| text_of(value.value(0))).collect();
                orphans.retain(|(_, values)| *values != texts);
            }
        }
        let orphans = orphans.into_iter().map(|(id, texts)| {
            let value = |text: &Option<String>| Column::from_values(DataType::STRING, [text.as_ref()]).ok();
            (
                0,
                Item {
                    id,
                    label: texts.first().cloned().flatten().unwrap_or_default(),
                    values: texts.iter().filter_map(value).collect(),
                },
            )
        });
        orphans.chain((0..).zip(self.all(frame.mark.is_some())).filter(|(_, item)| !frame.has_finished_item(&item.id)))
    }
}
