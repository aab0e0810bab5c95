//! All that can be seen of a run, as tables of text.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use penstock_columns::{Buffer, Column, DataType};
use penstock_contract::{
    Abilities, Batch, Call, Error, HostCall, Kind, Outcome, Plan, Request, RowError, Selection, SqlRequest,
};

use super::compare::{Nature, Table};
use crate::execute::Shared;
use crate::services::{STOPPED, connection_of};
use crate::trial::{is_fault, text_of};
use crate::{Component, Diagnostic};

#[derive(Default)]
pub(super) struct Record {
    /// By label, upstream first.
    nodes: IndexMap<String, Node>,
    /// The variables and files that the run left.
    results: IndexMap<String, Table>,
    /// For its secrets.
    pub run: Option<Arc<Shared>>,
}

#[derive(Clone)]
pub(super) struct Node {
    /// The path of the task that it is, or is in.
    pub task: String,
    pub component: String,
    pub kind: Kind,
    pub has_run: bool,
    pub abilities: Abilities,
    pub inputs: u32,
    writes_to_a_database: bool,
    pub read_columns: BTreeSet<String>,
    /// What it has asked the host for: files or messages, rows, and the package's variables.
    pub reads_bytes: bool,
    pub reads_rows: bool,
    pub reads_variables: bool,
    /// What a connection has been given to carry.
    pub carries_bytes: bool,
    pub carries_rows: bool,
    /// A panic, a trap or a breach of the contract.
    pub fault: Option<Diagnostic>,
    /// An error in `abort` or `release_connections`.
    pub untidy: Option<Diagnostic>,
    pub read_up_to: u64,
    pub sent_rows: usize,
    tables: IndexMap<String, Table>,
    /// The files that it has created, with the content of those that are not in the folder.
    paths: HashMap<u32, String>,
    far_files: BTreeMap<String, Vec<u8>>,
}

impl Record {
    pub fn enter(&mut self, label: &str, component: &Component) -> usize {
        let entry = self.nodes.entry(label.into());
        let (index, kind) = (entry.index(), component.info.kind);
        entry.or_insert_with(|| Node {
            task: label.rsplit_once(" / ").map_or(label, |(flow, _)| flow).into(),
            component: component.name().into(),
            kind,
            // One that only holds settings gets no other call.
            has_run: kind == Kind::Connection,
            abilities: Abilities::NONE,
            inputs: 0,
            writes_to_a_database: false,
            read_columns: BTreeSet::new(),
            reads_bytes: false,
            reads_rows: false,
            reads_variables: false,
            carries_bytes: false,
            carries_rows: false,
            fault: None,
            untidy: None,
            read_up_to: 0,
            sent_rows: 0,
            tables: IndexMap::new(),
            paths: HashMap::new(),
            far_files: BTreeMap::new(),
        });
        index
    }

    /// The nodes stay too, since a connection may take its leave after the run has ended.
    pub fn take(&mut self) -> Self {
        let emptied = |(label, node): (&String, &mut Node)| {
            let tables = std::mem::take(&mut node.tables);
            (label.clone(), Node { tables, ..node.clone() })
        };
        Self { nodes: self.nodes.iter_mut().map(emptied).collect(), results: IndexMap::new(), run: self.run.take() }
    }

    pub fn mask(&self, text: &str) -> String {
        self.run.as_ref().map_or(text.into(), |run| run.secrets.mask(text).into())
    }

    pub fn node(&mut self, index: usize) -> &mut Node {
        &mut self.nodes[index]
    }

    pub fn all_nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.nodes.values()
    }

    pub fn nodes_of<'a>(&'a self, component: &'a str) -> impl Iterator<Item = &'a Node> + Clone {
        self.all_nodes().filter(move |node| node.component == component && node.has_run)
    }

    pub fn source_rows(&self) -> usize {
        self.all_nodes().filter(|node| node.kind == Kind::Source).map(|node| node.sent_rows).sum()
    }

    /// The host passes over some errors, such as a panic while it cleans up.
    pub fn note_error(&mut self, node: usize, call: &str, error: &Error) {
        let message = self.mask(&format!("in `{call}`: {}", error.message));
        let Some((label, node)) = self.nodes.get_index_mut(node) else { return };
        let problem = || *crate::diagnostic::problem(&error.code, message).within(label);
        if is_fault(&error.code) {
            node.fault.get_or_insert_with(problem);
        } else if ["abort", "release_connections"].contains(&call) && error.code != STOPPED {
            node.untidy.get_or_insert_with(problem);
        }
    }

    pub fn note_problem(&mut self, problem: &Diagnostic) {
        let node = problem.component.as_ref().and_then(|label| self.nodes.get_mut(label));
        if let Some(node) = node.filter(|_| is_fault(&problem.code)) {
            node.fault.get_or_insert_with(|| Diagnostic { help: None, ..problem.clone() });
        }
    }

    pub fn note_variables(&mut self, variables: &BTreeMap<String, Option<String>>) {
        let mut table = Table::new(Nature::Rows, variables.keys().cloned());
        table.push(variables.values().cloned());
        self.results.insert("the variables".into(), table);
    }

    pub fn note_files(&mut self, files: Vec<(String, Option<Vec<u8>>)>) {
        let mut names = Table::new(Nature::Rows, [String::new()]);
        files.iter().for_each(|(name, _)| names.push([Some(name.clone())]));
        self.results.insert("the list of files".into(), names);
        let far = self.nodes.values().flat_map(|node| node.far_files.clone());
        for (name, content) in files.into_iter().filter_map(|(name, content)| Some((name, content?))).chain(far) {
            let logs = self.nodes.values().filter(|node| node.kind == Kind::LogProvider);
            // How often a log commits depends on timing, and shows in a database's file.
            if content.contains(&0) && logs.clone().any(|node| node.writes_to_a_database) {
                continue;
            }
            let is_log = logs.flat_map(|node| node.paths.values()).any(|path| path.ends_with(&name));
            self.results.insert(format!("the file {name}"), Table::of_file(&content, is_log));
        }
    }

    /// Each with its name, upstream first.
    pub fn tables(&self) -> IndexMap<String, &Table> {
        let of_nodes = self.nodes.iter().flat_map(|(label, node)| {
            node.tables.iter().map(move |(name, table)| (format!("{name} of `{label}`"), table))
        });
        of_nodes.chain(self.results.iter().map(|(name, table)| (name.clone(), table))).collect()
    }
}

fn cells(columns: &[Column], row: usize) -> impl Iterator<Item = Option<String>> {
    columns.iter().map(move |column| (row < column.len()).then(|| text_of(column.value(row))).flatten())
}

impl Node {
    pub fn note_plan(&mut self, request: &Request, plan: &Plan) {
        (self.abilities, self.inputs) = (plan.abilities, request.inputs.len() as u32);
        self.writes_to_a_database = !plan.writes.is_empty();
        for (input, planned) in request.inputs.iter().zip(&plan.inputs) {
            let read = planned.columns.iter().filter(|column| column.read);
            self.read_columns
                .extend(read.filter_map(|column| Some(input.fields.get(column.field as usize)?.name.clone())));
        }
    }

    fn table<'a>(&mut self, name: &str, nature: Nature, columns: impl Iterator<Item = &'a str>) -> &mut Table {
        self.tables.entry(name.into()).or_insert_with(|| Table::new(nature, columns.map(str::to_owned)))
    }

    /// A row is shown as the columns that the component got, and those that it computed.
    pub fn note_outcome(&mut self, plan: &Plan, names: &[&str], buffer: &Buffer, outcome: &Outcome) {
        for (output, selection) in plan.outputs.iter().zip(&outcome.selections) {
            let rows: Vec<usize> = match selection {
                Selection::All => (0..buffer.rows()).collect(),
                Selection::Rows(rows) if rows.data_type() == DataType::UInt32 && !rows.is_pruned() => {
                    rows.values::<u32>().iter().map(|row| *row as usize).collect()
                }
                Selection::Rows(_) => continue,
            };
            let columns = names.iter().copied().chain(plan.computed.iter().map(|field| field.name.as_str()));
            let table = self.table(&format!("the output `{}`", output.name), Nature::Rows, columns);
            for row in rows {
                table.push(cells(buffer.columns(), row).chain(cells(outcome.computed.columns(), row)));
            }
        }
        self.note_rejects(names, buffer, &outcome.errors);
    }

    pub fn note_batch(&mut self, plan: &Plan, batch: &Batch) {
        let Some(output) = plan.outputs.get(batch.output as usize) else { return };
        let names: Vec<&str> = output.columns.iter().map(|column| column.field.name.as_str()).collect();
        let table = self.table(&format!("the output `{}`", output.name), Nature::Rows, names.iter().copied());
        (0..batch.buffer.rows()).for_each(|row| table.push(cells(batch.buffer.columns(), row)));
        self.sent_rows += batch.buffer.rows();
        self.note_rejects(&names, &batch.buffer, &batch.errors);
    }

    fn note_rejects(&mut self, names: &[&str], buffer: &Buffer, errors: &[RowError]) {
        let mut errors: Vec<&RowError> = errors.iter().collect();
        errors.sort_by_key(|error| error.row);
        for RowError { row, error, .. } in errors {
            let columns = ["error_code", "error_column", "error_reason"].into_iter().chain(names.iter().copied());
            let reason = [Some(error.code.clone()), error.column.clone(), Some(error.message.clone())];
            let table = self.table("the rejects", Nature::Rows, columns);
            table.push(reason.into_iter().chain(cells(buffer.columns(), *row as usize)));
        }
    }

    pub fn note_cargo(&mut self, call: &Call) {
        self.carries_bytes |= matches!(call, Call::Upload(..) | Call::Exchange(..));
        self.carries_rows |= matches!(call, Call::Sql(_, rows) if !rows.columns().is_empty());
    }

    pub fn note_created(&mut self, handle: u32, path: String) {
        if path == "-" || connection_of(&path).is_some() {
            self.far_files.entry(path.clone()).or_default();
        }
        self.paths.insert(handle, path);
    }

    pub fn note_request(&mut self, call: &HostCall) {
        use HostCall::*;
        self.reads_bytes |= matches!(call, OpenFile(_) | ListFolder(_) | Exchange(..) | Http(..));
        self.reads_rows |= matches!(call, RowsetVariable(_) | Sql(_, SqlRequest::Fetch(_), _));
        self.reads_variables |= matches!(call, Variable(name) if !name.starts_with("System::"));
        let rows = |buffer: &Buffer| -> Vec<String> {
            (0..buffer.rows()).map(|row| format!("{:?}", cells(buffer.columns(), row).collect::<Vec<_>>())).collect()
        };
        let (what, values) = match call {
            WriteFile(handle, bytes) => {
                let content = self.paths.get(handle).and_then(|path| self.far_files.get_mut(path));
                return content.into_iter().for_each(|content| content.extend_from_slice(bytes));
            }
            // How a log's entries are batched depends on timing.
            _ if self.kind == Kind::LogProvider => return,
            SetVariable(name, value) => (format!("set {name}"), vec![format!("{value:?}")]),
            SetRowsetVariable(name, rowset) => (format!("set {name}"), rows(&rowset.buffer)),
            Assign(text) => ("assign".into(), vec![text.clone()]),
            Raise { event, message, data } => (format!("raise {event}"), vec![format!("{message} {data:?}")]),
            Sql(name, SqlRequest::Execute(_) | SqlRequest::ExecuteAll(_) | SqlRequest::Load(_), buffer) => {
                (format!("write to {name}"), rows(buffer))
            }
            Exchange(_, envelope, body) | Http(envelope, body) => {
                (format!("{} {}", envelope.verb, envelope.target), vec![String::from_utf8_lossy(body).into()])
            }
            _ => return,
        };
        let table = self.table("the requests", Nature::Batched, ["request", "value"].into_iter());
        values.into_iter().for_each(|value| table.push([Some(what.clone()), Some(value)]));
    }
}
