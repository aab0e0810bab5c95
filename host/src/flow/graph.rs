//! A flow's nodes and paths, once every component has been validated.

use std::sync::Arc;

use penstock_columns::{Column, DataType, Field, SortKey};
use penstock_contract::{Error, Instance, Plan, Request};

use super::commits::Commits;
use super::confluence::Confluence;
use super::layout::Layout;
use super::tap::Tap;
use crate::diagnostic::{Diagnostic, Problem};
use crate::package::NodeSpec;
use crate::plugged::{self, Plugged};
use crate::services::World;
use crate::{Runtime, View};

pub(super) const ERROR_OUTPUT: &str = "error";

pub(crate) struct Flow {
    pub(super) task: Arc<str>,
    /// Each comes after those it reads from.
    pub(super) nodes: Vec<Node>,
    pub(super) layout: Layout,
    pub(super) sizes: Sizes,
    pub(super) commits: Commits,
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
    pub order: Order,
    /// A debugger looks at its rows.
    pub view: Option<View>,
}

/// What an output's rows are sorted by.
#[derive(Default)]
pub(super) struct Order {
    pub keys: Vec<SortKey>,
    /// It is the word of the package or of loaded code, so the rows are checked.
    pub is_checked: bool,
}

impl Output {
    pub fn sorted_by(&self) -> String {
        self.order.keys.iter().map(|key| key.describe(&self.fields[key.column].name)).collect::<Vec<_>>().join(", ")
    }
}

impl Node {
    pub fn error_output(&self) -> usize {
        self.outputs.len() - 1
    }

    /// A destination whose rows a database's commit does not cover.
    pub fn is_outside_databases(&self) -> bool {
        self.role == Role::Destination && self.plan.writes.is_empty()
    }

    /// Whether these are like the columns that its first input gets.
    pub fn receives(&self, columns: &[Column]) -> bool {
        let (Some(plan), Some(input)) = (self.plan.inputs.first(), self.request.inputs.first()) else { return false };
        let types = plan.columns.iter().map(|column| DataType::from(input.fields[column.field as usize].data_type));
        types.eq(columns.iter().map(Column::data_type))
    }

    pub fn is_side(&self, input: usize) -> bool {
        self.plan.inputs[input].side
    }

    /// It is sealed before its first row: it has a side input, or left out an optional one, which counts as empty.
    pub fn seals(&self) -> bool {
        let declared = self.code.plugin.as_ref().and_then(|plugged| plugged.component.info.inputs.as_ref());
        self.role == Role::Synchronous && declared.map_or(self.inputs.len(), Vec::len) > 1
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
    /// `None` for the host's own: the tap, or else a [`Confluence`].
    pub plugin: Option<Plugged>,
    pub tap: Option<Arc<Tap>>,
}

impl Code {
    /// Makes an instance and has it plan.
    pub fn validate(&self, request: &Request) -> Result<(Box<dyn Instance>, Plan), Vec<Error>> {
        match (&self.plugin, &self.tap) {
            (Some(plugged), _) => plugged.validate(plugged.services.clone(), request),
            (None, Some(tap)) => plugged::validate(tap.destination(), request.clone()),
            (None, None) => plugged::validate(Box::new(Confluence::default()), request.clone()),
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
