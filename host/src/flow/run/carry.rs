//! Carrying buffers through an execution tree, on one worker, while they are in its cache.

use penstock_columns::{Buffer, Bytes};
use penstock_contract::{Batch, Call, ColumnSource, Outcome, Reply, RowError, Selection, expect_reply};

use super::chunk::{Chunk, Origin, kept};
use super::inbox::Item;
use super::reconcile::{check_columns, routes, survivors};
use super::rejects::{Verdicts, error_chunk, origin_columns, over_ceiling, settle};
use super::{Running, announce};
use crate::diagnostic::Problem;
use crate::flow::graph::{Flow, Port, Role};

/// Far above any real buffer. A guest could claim billions of rows that take no memory until used.
const MAX_BATCH_ROWS: usize = 1 << 26;

/// One turn of a tree's root, from its result to the inboxes.
pub(super) struct Carrier<'a> {
    running: &'a Running<'a>,
    /// For the buffer in hand: the turn's number, and below it the buffer's.
    sequence: u64,
    /// Buffers that have left an output and are yet to reach its readers.
    pending: Vec<(Port, Chunk)>,
    pub deliveries: Vec<(Port, Item)>,
    /// Too many rejects. The turn still ends, so that the error output gets all of them.
    pub over_ceiling: Option<Problem>,
}

impl<'a> Carrier<'a> {
    pub fn new(running: &'a Running<'a>, turn: u64) -> Self {
        Self { running, sequence: turn << 26, pending: Vec::new(), deliveries: Vec::new(), over_ceiling: None }
    }

    pub fn flow(&self) -> &Flow {
        self.running.flow
    }

    /// Takes a buffer from the root's output to the tree's ends, in pieces if it is too large.
    pub fn carry(&mut self, output: Port, chunk: &Chunk) -> Result<(), Problem> {
        let sizes = self.running.flow.sizes;
        let rows = chunk.rows().div_ceil((chunk.buffer.size() / sizes.max_bytes).max(1)).clamp(1, sizes.max_rows);
        for start in (0..chunk.rows()).step_by(rows) {
            self.pending.push((output, chunk.slice(start..chunk.rows().min(start + rows))));
            self.drain()?;
        }
        Ok(())
    }

    /// Delivers what is pending. The other branches go on after a failure, for the sake of their rejects.
    pub fn drain(&mut self) -> Result<(), Problem> {
        let mut result = Ok(());
        while let Some((output, chunk)) = self.pending.pop() {
            self.running.stages[output.node].sent[output.index].add(chunk.rows());
            announce::rows_sent(self.running.flow, output, &chunk.buffer);
            for reader in &self.running.flow.nodes[output.node].outputs[output.index].readers {
                result = result.and(self.deliver(*reader, &chunk));
            }
        }
        self.sequence += 1;
        result
    }

    fn deliver(&mut self, input: Port, chunk: &Chunk) -> Result<(), Problem> {
        let (flow, stage) = (self.running.flow, &self.running.stages[input.node]);
        if !flow.layout.fused[input.node] || stage.node.is_side(input.index) {
            let columns = chunk.buffer.columns().iter().zip(&stage.node.inputs[input.index].needs);
            let buffer = Buffer::new(chunk.rows(), columns.map(|(column, needed)| kept(column, *needed)).collect());
            self.deliveries.push((input, Item::Rows(Chunk { buffer, origin: chunk.origin.clone() }, self.sequence)));
            return Ok(());
        }
        if stage.node.role != Role::Destination {
            let reply = stage.call_any(self.process_input(input, chunk, self.sequence));
            return self.apply(
                input,
                chunk,
                expect_reply!(reply, Reply::Outcome(outcome) => outcome).map_err(|error| stage.problem(error))?,
            );
        }
        let bytes = self.encode(input, chunk)?;
        self.deliveries.push((input, Item::Encoded(bytes)));
        Ok(())
    }

    pub fn encode(&mut self, input: Port, chunk: &Chunk) -> Result<Bytes, Problem> {
        let stage = &self.running.stages[input.node];
        let reply = stage.call_any(Call::Encode(self.received(input, chunk)));
        let (bytes, errors) = expect_reply!(reply, Reply::Encoded(bytes, errors) => (bytes, errors))
            .map_err(|error| stage.problem(error))?;
        self.apply(input, chunk, Outcome { errors, ..Outcome::default() })?;
        Ok(bytes)
    }

    /// Stashes what it has for these inputs, whose queues have outgrown their room.
    pub fn set_aside(&mut self, inputs: &[Port]) -> Result<(), Problem> {
        self.deliveries.iter_mut().filter(|(input, _)| inputs.contains(input)).try_for_each(|(input, item)| {
            let stage = &self.running.stages[input.node];
            item.set_aside(&stage.waiting).map_err(|error| stage.problem(error))
        })
    }

    /// Just the columns that the node asked for.
    fn received(&self, input: Port, chunk: &Chunk) -> Buffer {
        let node = &self.running.flow.nodes[input.node];
        let (columns, needs) = (chunk.buffer.columns(), &node.inputs[input.index].needs);
        let fields = node.plan.inputs[input.index].columns.iter().map(|column| column.field as usize);
        Buffer::new(chunk.rows(), fields.map(|field| kept(&columns[field], needs[field])).collect())
    }

    pub fn process_input(&self, input: Port, chunk: &Chunk, sequence: u64) -> Call {
        Call::ProcessInput { input: input.index as u32, sequence, buffer: self.received(input, chunk) }
    }

    /// Acts on what a node made of a buffer, leaving its outputs' buffers pending.
    pub fn apply(&mut self, input: Port, chunk: &Chunk, mut outcome: Outcome) -> Result<(), Problem> {
        let stage = &self.running.stages[input.node];
        let node = stage.node;
        if !node.is_side(input.index) {
            stage.counts.rows.add(chunk.rows());
        }
        let verdicts = self.settle(input.node, chunk, std::mem::take(&mut outcome.errors), input.index == 0)?;
        if node.role != Role::Synchronous || input.index != 0 {
            return Ok(());
        }
        if outcome.computed.rows() != chunk.rows() {
            return Err(node.code.fault(format!(
                "the component sent a malformed buffer: {} rows for {}",
                outcome.computed.rows(),
                chunk.rows()
            )));
        }
        check_columns(stage, &outcome.computed, node.plan.computed.iter().map(|field| (field, true)))?;
        for (index, selection) in routes(stage, chunk.rows(), &outcome, &verdicts)?.iter().enumerate().rev() {
            let column = |source: &ColumnSource| match source {
                ColumnSource::Passed(field) => &chunk.buffer.columns()[*field as usize],
                ColumnSource::Computed(index) => &outcome.computed.columns()[*index as usize],
                ColumnSource::Produced(_) => unreachable!("planning refuses these in a synchronous transform"),
            };
            let whole = || {
                let columns = node.plan.outputs[index].columns.iter().zip(&node.outputs[index].wanted);
                let columns = columns.map(|(planned, wanted)| kept(column(&planned.source), *wanted)).collect();
                Chunk { buffer: Buffer::new(chunk.rows(), columns), origin: chunk.origin.clone() }
            };
            let sent = match selection {
                Selection::Rows(rows) if rows.is_empty() => continue,
                Selection::Rows(rows) if rows.len() < chunk.rows() => whole().take(rows),
                _ => whole(),
            };
            self.pending.push((Port { node: input.node, index }, sent));
        }
        Ok(())
    }

    fn settle(
        &mut self,
        node: usize,
        chunk: &Chunk,
        errors: Vec<RowError>,
        can_redirect: bool,
    ) -> Result<Verdicts, Problem> {
        let stage = &self.running.stages[node];
        let verdicts = settle(stage, chunk, errors, can_redirect)?;
        if !verdicts.redirected.is_empty() {
            self.pending.push((
                Port { node, index: stage.node.error_output() },
                error_chunk(stage, chunk, &verdicts.redirected),
            ));
            self.over_ceiling = self.over_ceiling.take().or_else(|| over_ceiling(stage, false));
        }
        Ok(verdicts)
    }

    /// Checks a batch of a source or an asynchronous transform, sends its rejects on their way, and
    /// returns the rest. `base` is added to its lines.
    pub fn admit(&mut self, node: usize, batch: Batch, base: u64) -> Result<(Port, Chunk), Problem> {
        let stage = &self.running.stages[node];
        let Batch { output, buffer, errors, file, lines, skipped, .. } = batch;
        let (index, rows, is_source) = (output as usize, buffer.rows(), stage.node.role == Role::Source);
        let Some(planned) = stage
            .node
            .plan
            .outputs
            .get(index)
            .filter(|_| rows <= MAX_BATCH_ROWS && (lines.is_empty() || lines.len() == rows))
        else {
            return Err(stage
                .node
                .code
                .fault("the component sent a malformed buffer: its output, row count or lines are wrong"));
        };
        let wanted = &stage.node.outputs[index].wanted;
        check_columns(
            stage,
            &buffer,
            planned.columns.iter().zip(wanted).map(|(column, wanted)| (&column.field, *wanted)),
        )?;
        let origin =
            if file.is_none() && lines.is_empty() { Origin::Unknown } else { Origin::Read { file, lines, base } };
        let mut columns = buffer.into_columns();
        if is_source {
            stage.counts.rows.add(rows);
            let asked = [&stage.node.code.spec.file_column, &stage.node.code.spec.line_column];
            if asked.iter().any(|name| name.is_some()) {
                columns.extend(
                    origin_columns(&origin, rows)
                        .into_iter()
                        .zip(asked)
                        .filter_map(|(column, name)| name.as_ref().and(Some(column))),
                );
            }
        }
        stage.counts.skipped.add(skipped as usize);
        let columns = columns.iter().zip(wanted).map(|(column, wanted)| kept(column, *wanted)).collect();
        let chunk = Chunk { buffer: Buffer::new(rows, columns), origin: origin.into() };
        let verdicts = self.settle(node, &chunk, errors, is_source)?;
        self.drain()?;
        Ok((
            Port { node, index },
            if verdicts.redirected.is_empty() { chunk } else { chunk.take(&survivors(rows, &verdicts)) },
        ))
    }
}
