//! A path's rows, for the program that embeds the host.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_columns::{Buffer, Field};
use penstock_contract::{Call, Error, InputPlan, Instance, Outcome, Plan, ReceivedColumn, Reply};

use crate::Run;
use crate::diagnostic::{Problem, problem};
use crate::package::{Body, FlowSpec, Link, NodeSpec, TaskSpec};

type Reader = Box<dyn FnMut(&[Field], &Buffer) + Send>;

pub(crate) struct Tap {
    task: String,
    /// As in `from`.
    path: String,
    reader: Mutex<Reader>,
}

impl Run<'_> {
    /// Gives `reader` the rows that a node of the flow `task` sends, in order, as one more destination would get them.
    /// `task` is a path as in the report, and `from` is `node` or `node.output`.
    ///
    /// The rows come as the flow runs, and it may yet fail: see the report before relying on them.
    #[must_use]
    pub fn rows(mut self, task: &str, from: &str, reader: impl FnMut(&[Field], &Buffer) + Send + 'static) -> Self {
        self.taps.push(Arc::new(Tap { task: task.into(), path: from.into(), reader: Mutex::new(Box::new(reader)) }));
        self
    }
}

impl Tap {
    /// Whether the package has its flow and its node. The plan checks the output.
    pub fn check(&self, root: &TaskSpec) -> Result<(), Problem> {
        let task = self
            .task
            .split('/')
            .try_fold(root, |task, name| task.children().iter().find(|child| child.name == name).map(Arc::as_ref));
        match task.map(|task| &task.body) {
            Some(Body::Flow(flow)) if self.node(&self.task, flow).is_some() => Ok(()),
            _ => Err(problem("flow.output", format!("there is no `{}` in a flow `{}` to read", self.path, self.task))),
        }
    }

    /// The node that it adds to this task's flow, if it adds one.
    pub(super) fn node(&self, task: &str, flow: &FlowSpec) -> Option<NodeSpec> {
        let (name, output) = self.path.split_once('.').unwrap_or((&self.path, "output"));
        let node = flow.nodes.iter().position(|node| node.name == name && task == self.task)?;
        let usage = flow.nodes[node].usage.clone();
        let link = Link { input: None, text: self.path.clone(), node, output: output.into(), at: usage.at.clone() };
        let (on_error, on_truncation, max_rejects, file_column, line_column, sorted_by) = Default::default();
        let (name, from) = (format!("(reader of {})", self.path), vec![link]);
        Some(NodeSpec { name, usage, from, on_error, on_truncation, max_rejects, file_column, line_column, sorted_by })
    }

    pub(super) fn destination(self: &Arc<Self>) -> Box<dyn Instance> {
        Box::new(Tapped { tap: self.clone(), fields: Vec::new() })
    }
}

struct Tapped {
    tap: Arc<Tap>,
    fields: Vec<Field>,
}

impl Instance for Tapped {
    fn call(&mut self, call: Call) -> Result<Reply, Box<Error>> {
        Ok(match call {
            Call::Validate(request) => {
                self.fields = request.inputs[0].fields.iter().map(Field::from).collect();
                let columns = (0..self.fields.len() as u32).map(|field| ReceivedColumn { field, read: true }).collect();
                Reply::Planned(Ok(Plan { inputs: vec![InputPlan { columns, side: false }], ..Plan::EMPTY }))
            }
            Call::ProcessInput { buffer, .. } => {
                (self.tap.reader.lock())(&self.fields, &buffer);
                Reply::Outcome(Outcome::default())
            }
            _ => Reply::Done,
        })
    }
}
