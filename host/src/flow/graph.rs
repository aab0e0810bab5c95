//! A flow's nodes and paths, once every component has been validated.

use std::sync::Arc;

use penstock_columns::{DataType, Field};
use penstock_contract::{Error, Instance, Plan, Request};

use super::confluence::Confluence;
use super::layout::Layout;
use crate::Runtime;
use crate::diagnostic::{Diagnostic, Problem};
use crate::package::NodeSpec;
use crate::plugged::{self, Plugged};
use crate::services::World;

pub(super) const ERROR_OUTPUT: &str = "error";

pub(crate) struct Flow {
    pub(super) task: Arc<str>,
    /// Each comes after those it reads from.
    pub(super) nodes: Vec<Node>,
    pub(super) layout: Layout,
    pub(super) sizes: Sizes,
    pub(super) world: Arc<World>,
}

/// How large the buffers are.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub max_rows: usize,
    pub max_bytes: usize,
    /// What components are asked to aim at.
    pub aim_bytes: usize,
    /// The package set `max_rows`, so sources' buffers are joined up to it as well as cut down.
    pub fill: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Source,
    Synchronous,
    Asynchronous,
    Destination,
}

/// A node's output, or its input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Port {
    pub node: usize,
    pub index: usize,
}

pub(super) struct Node {
    pub name: String,
    pub code: Code,
    pub role: Role,
    pub request: Request,
    pub plan: Plan,
    pub inputs: Vec<Input>,
    /// The plan's outputs, and last the error output.
    pub outputs: Vec<Output>,
}

pub(super) struct Input {
    pub name: String,
    pub from: Port,
    /// The fields whose values the node or something after it reads.
    pub needs: Vec<bool>,
}

pub(super) struct Output {
    pub name: String,
    pub fields: Vec<Field>,
    pub readers: Vec<Port>,
    /// The fields that some reader needs.
    pub wanted: Vec<bool>,
}

impl Node {
    pub fn error_output(&self) -> usize {
        self.outputs.len() - 1
    }

    pub fn is_side(&self, input: usize) -> bool {
        self.plan.inputs[input].side
    }

    pub fn side_inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.inputs.len()).filter(|input| self.is_side(*input))
    }
}

/// The columns that an error output has after the row, or after a source's record.
pub(super) fn error_fields() -> [Field; 3] {
    ["error_code", "error_column", "error_reason"].map(|name| Field::new(name, DataType::STRING))
}

/// What a source's error output has in place of the row.
pub(super) fn record_fields() -> [Field; 3] {
    [("error_file", DataType::STRING), ("error_line", DataType::Int64), ("error_raw", DataType::STRING)]
        .map(|(name, kind)| Field::new(name, kind))
}

/// What makes a node's instances, and says where in the package their errors belong.
pub(super) struct Code {
    /// `task / node`.
    pub label: String,
    pub spec: Arc<NodeSpec>,
    /// `None` for the host's own [`Confluence`].
    pub plugin: Option<Plugged>,
}

impl Code {
    /// Makes an instance and has it plan.
    pub fn validate(&self, request: &Request) -> Result<(Box<dyn Instance>, Plan), Vec<Error>> {
        match &self.plugin {
            Some(plugged) => plugged.validate(plugged.services.clone(), request),
            None => plugged::validate(Box::new(Confluence::default()), request.clone()),
        }
    }

    /// Loaded code has the values in its columns checked; linked code is part of this program.
    pub fn is_loaded(&self) -> bool {
        self.plugin.as_ref().is_some_and(|plugged| plugged.component.runtime() != Runtime::Linked)
    }

    pub fn problem(&self, error: Error) -> Problem {
        match &self.plugin {
            Some(plugged) => plugged.problem(error),
            None => Diagnostic::from_plugin(error).at(self.spec.usage.place_of("from")).within(&self.label),
        }
    }

    pub fn fault(&self, message: impl Into<String>) -> Problem {
        self.problem(*Error::contract(message))
    }
}
