//! Feeding transforms and destinations.

use std::collections::VecDeque;

use penstock_contract::{Call, Error, Next, Outcome, Reply, expect_reply};
use penstock_sdk::prelude::Buffer;

use super::Node;
use crate::Checked;

impl Node<'_> {
    /// An input's rows, with all their columns.
    pub(super) fn buffers(&self, input: usize) -> VecDeque<Buffer> {
        let (all, size) = (&self.harness.inputs[input].1.buffer, self.harness.request.max_rows as usize);
        (0..all.rows()).step_by(size).map(|start| all.slice(start..all.rows().min(start + size))).collect()
    }

    /// Just the columns that the component asked for.
    fn received(&self, input: usize, rows: &Buffer) -> Buffer {
        let columns =
            self.plan.inputs[input].columns.iter().map(|column| rows.columns()[column.field as usize].clone());
        Buffer::new(rows.rows(), columns.collect())
    }

    /// Where the buffers can be `shared`, every other one goes to the copy.
    fn process(&mut self, input: usize, rows: &Buffer, shared: bool) -> Checked<Outcome> {
        let call = Call::ProcessInput { input: input as u32, sequence: self.turn, buffer: self.received(input, rows) };
        self.turn += 1;
        let reply = if shared && self.turn.is_multiple_of(2) { self.call_copy(call) } else { self.first.call(call) };
        expect_reply!(reply, Reply::Outcome(outcome) => outcome).and_then(|outcome| self.go_on().map(|()| outcome))
    }

    /// For a buffer of which only the errors come back.
    fn take_in(&mut self, input: usize, rows: &Buffer, shared: bool) -> Checked<()> {
        let errors = self.process(input, rows, shared)?.errors;
        self.collected.settle(input, rows, errors).map(drop)
    }

    pub(super) fn transform(&mut self) -> Checked<()> {
        if self.plan.inputs.iter().enumerate().any(|(index, input)| input.side != (index > 0)) {
            return Err(Error::contract(
                "the inputs of a transform after its first are side inputs, and no others are",
            ));
        }
        for side in 1..self.plan.inputs.len() {
            self.buffers(side).iter().try_for_each(|rows| self.take_in(side, rows, false))?;
        }
        if self.plan.inputs.len() > 1 || self.harness.info.optional_inputs > 0 {
            let state = expect_reply!(self.first.call(Call::Seal), Reply::State(state) => state)?;
            self.sealed = Some(state.clone());
            self.tell(Call::UseSealed(state))?;
        }
        let shared = self.plan.abilities.stateless || self.plan.abilities.mergeable;
        for rows in self.buffers(0) {
            let outcome = self.process(0, &rows, shared)?;
            self.collected.route(&self.plan, &rows, outcome)?;
        }
        self.merge()
    }

    pub(super) fn transform_asynchronously(&mut self) -> Checked<()> {
        let count = self.plan.inputs.len();
        // `None` once the component has been told of the end.
        let mut inputs: Vec<_> = (0..count).map(|input| Some(self.buffers(input))).collect();
        if self.plan.abilities.mergeable {
            for (input, buffers) in inputs.iter_mut().flatten().enumerate() {
                buffers.drain(..).try_for_each(|rows| self.take_in(input, &rows, true))?;
            }
            self.merge()?;
        }
        for round in 0.. {
            let wanted = match self.prime()? {
                Next::Needs(wanted) => wanted.map(|input| input as usize),
                Next::Done => return Err(Error::contract("a transform called itself done")),
                Next::More => continue,
            };
            let mut choices = wanted.into_iter().chain((round..round + count).map(|input| input % count));
            let Some(input) = choices.find(|input| matches!(inputs.get(*input), Some(Some(_)))) else { break };
            if let Some(rows) = inputs[input].as_mut().and_then(VecDeque::pop_front) {
                self.take_in(input, &rows, false)?;
            } else {
                inputs[input] = None;
                self.go_on().and_then(|()| self.tell(Call::EndOfInput(input as u32)))?;
            }
        }
        Ok(())
    }

    pub(super) fn write(&mut self) -> Checked<()> {
        let buffers = self.buffers(0);
        if !self.plan.abilities.encodes {
            return buffers.iter().try_for_each(|rows| self.take_in(0, rows, false));
        }
        // Last first, since workers encode in any order.
        let mut encoded = Vec::new();
        for rows in buffers.iter().rev() {
            let reply = self.call_copy(Call::Encode(self.received(0, rows)));
            encoded.push((rows, expect_reply!(reply, Reply::Encoded(bytes, errors) => (bytes, errors))?));
        }
        for (rows, (bytes, errors)) in encoded.into_iter().rev() {
            self.collected.settle(0, rows, errors)?;
            self.tell(Call::WriteEncoded(bytes)).and_then(|()| self.go_on())?;
        }
        Ok(())
    }
}
