mod apart;
mod input;

use std::num::{NonZeroU32, NonZeroU64};

use penstock_columns::{DataType, Field, SortKey};
use penstock_contract::{self as contract, Abilities, ColumnSource, Files, Offer, OutputColumn, OutputPlan, Request};

pub use self::input::{Input, InputColumn};
use crate::sql::{self, Database, Dialect};
use crate::{Cell, Error, Host, Result};

/// A column that a [`Transform`](crate::Transform) computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewColumn(pub(crate) usize);

/// One of a component's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputId(pub(crate) usize);

/// What `validate` is told, and what it declares: columns read and made, outputs and abilities.
pub struct Plan {
    request: Request,
    host: Host,
    inputs: Vec<Input>,
    /// Each with the position of the input column it replaces.
    computed: Vec<(Field, Option<usize>)>,
    /// `None` stands for the input's columns and the computed ones.
    outputs: Vec<(String, Option<Vec<OutputColumn>>)>,
    orders: Vec<(OutputId, Vec<contract::SortKey>)>,
    abilities: Abilities,
    offer: Offer,
    writes: Vec<String>,
    commit_every: Option<u64>,
    encode_rows: Option<u32>,
    problems: Vec<contract::Error>,
    warnings: Vec<contract::Error>,
}

impl Plan {
    pub(crate) fn new(request: Request, host: Host) -> Self {
        let (abilities, offer) = (Abilities::NONE, Offer::NONE);
        let inputs = request.inputs.iter().map(Input::new).collect();
        Self {
            request,
            host,
            inputs,
            computed: Vec::new(),
            outputs: Vec::new(),
            orders: Vec::new(),
            abilities,
            offer,
            writes: Vec::new(),
            commit_every: None,
            encode_rows: None,
            problems: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// No file or connection can be opened. Skip the checks that need one.
    pub fn is_offline(&self) -> bool {
        self.request.offline
    }

    /// The most rows that a buffer should have. The host cuts larger ones.
    pub fn max_rows(&self) -> usize {
        self.request.max_rows as usize
    }

    /// About how many bytes a buffer should take.
    pub fn max_bytes(&self) -> usize {
        self.request.max_bytes as usize
    }

    /// Whether any node reads the output of this name.
    pub fn is_attached(&self, output: &str) -> bool {
        self.request.attached_outputs.iter().any(|name| name == output)
    }

    /// Records a problem and lets validation go on, so that the user sees all of them at once.
    pub fn report(&mut self, problem: Error) {
        self.problems.push(*problem.0);
    }

    /// Tells the user of something that is allowed, but is probably not meant.
    pub fn warn(&mut self, warning: Error) {
        self.warnings.push(*warning.0);
    }

    /// The value of `result`, or `None` after [reporting](Plan::report) its error.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.report(problem)).ok()
    }

    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// An input, to ask for its columns. Panics if there is no such input.
    pub fn input(&mut self, index: usize) -> &mut Input {
        &mut self.inputs[index]
    }

    /// The columns of the first input; none for a source.
    pub fn fields(&self) -> &[Field] {
        self.inputs.first().map_or(&[], Input::fields)
    }

    /// [Asks for](Input::reads) a column of the first input.
    pub fn reads<T: Cell + ?Sized>(&mut self, name: &str) -> Result<InputColumn<T>> {
        self.input(0).reads(name)
    }

    /// Transforms: adds a column after the input's. A name that is taken is an error.
    pub fn adds(&mut self, name: &str, data_type: DataType) -> Result<NewColumn> {
        if self.inputs[0].exact_position(name).is_some() || self.computed.iter().any(|(field, _)| field.name == name) {
            let message = format!("there is a column `{name}` already");
            return Err(Error::new("column.clash", message).column(name).help("give the new column another name"));
        }
        Ok(self.computes(Field::new(name, data_type), None))
    }

    /// Transforms: puts a computed column in the place of the input's column of this name.
    pub fn replaces(&mut self, name: &str, data_type: DataType) -> Result<NewColumn> {
        let position = self.inputs[0].position(name)?;
        if self.computed.iter().any(|(_, replaced)| *replaced == Some(position)) {
            return Err(Error::new("column.clash", format!("`{name}` is replaced twice")).column(name));
        }
        Ok(self.computes(Field::new(&self.fields()[position].name, data_type), Some(position)))
    }

    fn computes(&mut self, field: Field, replaces: Option<usize>) -> NewColumn {
        self.computed.push((field, replaces));
        NewColumn(self.computed.len() - 1)
    }

    /// Transforms: declares an output with the input's columns and the computed ones. A transform that
    /// declares none has one, named `output`.
    pub fn output(&mut self, name: &str) -> OutputId {
        self.declare(name, None)
    }

    /// Transforms: declares an output with just these input columns, as (new name, existing name).
    pub fn output_of<'a>(
        &mut self,
        name: &str,
        columns: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<OutputId> {
        let passed = |(new, existing): (&str, &str)| {
            let position = self.inputs[0].position(existing)?;
            let field = Field::new(new, self.fields()[position].data_type);
            Ok(OutputColumn { field: (&field).into(), source: ColumnSource::Passed(position as u32) })
        };
        let columns = columns.into_iter().map(passed).collect::<Result<_>>()?;
        Ok(self.declare(name, Some(columns)))
    }

    /// Sources, enumerators and asynchronous transforms: declares an output. Name the main one `output`.
    pub fn produces(&mut self, name: &str, fields: &[Field]) -> OutputId {
        let column = |field: &Field| OutputColumn { field: field.into(), source: ColumnSource::Produced(Vec::new()) };
        self.declare(name, Some(fields.iter().map(column).collect()))
    }

    fn declare(&mut self, name: &str, columns: Option<Vec<OutputColumn>>) -> OutputId {
        self.outputs.push((name.into(), columns));
        OutputId(self.outputs.len() - 1)
    }

    /// Asynchronous transforms: asks for the field at `position` of an input only in order to copy it
    /// to a `column` of an output. If nothing downstream reads that, it arrives
    /// [pruned](penstock_columns::Column::pruned), and its source need not make it at all.
    pub fn copies(&mut self, input: usize, position: usize, output: OutputId, column: usize) -> InputColumn {
        match self.outputs[output.0].1.as_mut().map(|columns| &mut columns[column].source) {
            Some(ColumnSource::Produced(copies)) => copies.push((input as u32, position as u32)),
            _ => panic!("`copies` needs an output declared with `produces`"),
        }
        self.inputs[input].receive(position, false)
    }

    /// Sources and asynchronous transforms: an output's rows are sorted by these of its columns. The host checks that as
    /// they pass. For a [`Transform`](crate::Transform) it works the order out itself.
    pub fn sorted(&mut self, output: OutputId, keys: &[SortKey]) {
        self.orders.push((output, keys.iter().map(Into::into).collect()));
    }

    /// Transforms: no row depends on another, so each worker gets an instance of its own.
    pub fn stateless(&mut self) {
        self.abilities.stateless = true;
    }

    /// Transforms of both kinds: each worker gets an instance, and after the last row each one's
    /// `partial` is given to the first one's `merge`.
    pub fn mergeable(&mut self) {
        self.abilities.mergeable = true;
    }

    /// Asynchronous transforms: nothing is sent until the input has ended. `explain` shows it.
    pub fn blocking(&mut self) {
        self.abilities.blocking = true;
    }

    /// Sources and asynchronous transforms: [ranges](crate::Output::send_range) are read in parallel, by `read_range`.
    pub fn splittable(&mut self) {
        self.abilities.splittable = true;
    }

    /// Sources: the same rows come in the same order for as long as `fingerprint` stays the same.
    /// Transforms: no row is held back, and a flow that resumes needs nothing from the rows before.
    pub fn resumable(&mut self) {
        self.abilities.resumable = true;
    }

    /// Destinations: `encode` and `write_encoded` take the place of `process_input`.
    pub fn encodes(&mut self) {
        self.abilities.encodes = true;
    }

    /// As [`Plan::encodes`], for a format with large blocks: the host first joins buffers to this many rows. It gives fewer
    /// at the end, when they take over 64 MiB, and in a flow that commits as it goes.
    pub fn encodes_rows(&mut self, rows: NonZeroU32) {
        self.encodes();
        self.encode_rows = Some(rows.get());
    }

    /// The component changes this database, in the task's transaction.
    pub fn writes_to(&mut self, database: &Database) {
        self.writes.push(database.name().into());
    }

    /// Destinations that [write to a database](Plan::writes_to): the flow commits after each run of this many
    /// rows from its source, and with a checkpoint resumes from the last commit.
    pub fn commits_every(&mut self, rows: NonZeroU64) {
        self.commit_every = Some(rows.get());
    }

    /// Connections: components get a [`Database`], served by the connection's [`driver`](crate::Connection::driver).
    ///
    /// Connections of one kind with the same `identity` share sessions and transactions, so it covers the
    /// server, the database, the user and every setting that changes what a statement means, but no secret. A checkpoint
    /// stores its digest, so a later version of the plugin must spell it the same.
    /// Give the `dialect` if it is known without connecting. With `snapshots`, a query that is being read does
    /// not stop another session from writing.
    pub fn offers_database(&mut self, identity: &str, dialect: Option<Dialect>, snapshots: bool) {
        self.offers_protocol(sql::PROTOCOL, &serde_json::json!({"dialect": dialect.map(Dialect::name)}));
        self.offer.database = Some(contract::Database { identity: identity.into(), snapshots });
    }

    /// Connections: `NAME://path` is a path in this folder of this machine.
    pub fn offers_folder(&mut self, path: &str) {
        self.offer.files = Files::Folder(path.into());
    }

    /// Connections: `NAME://path` is served by the connection's file methods. If it `renames`, the host
    /// uploads under a temporary name first; otherwise an upload must itself be all or nothing.
    pub fn offers_files(&mut self, renames: bool) {
        self.offer.files = Files::Remote(renames);
    }

    /// Connections: components that ask for `protocol` get a [`Session`](crate::Session), and with it
    /// these settings, which must hold no secret.
    pub fn offers_protocol(&mut self, protocol: &str, settings: &serde_json::Value) {
        (self.offer.protocol, self.offer.settings) = (Some(protocol.into()), settings.to_string());
    }

    pub(crate) fn asynchronous(&mut self) {
        self.abilities.asynchronous = true;
    }

    pub(crate) fn ensure_output(&mut self) {
        if self.outputs.is_empty() {
            self.output("output");
        }
    }

    /// The input's columns, with the computed ones in their places or after them.
    fn usual_columns(&self) -> Vec<OutputColumn> {
        let passed = |(position, field): (u32, &Field)| OutputColumn {
            field: field.into(),
            source: ColumnSource::Passed(position),
        };
        let mut columns: Vec<_> = (0..).zip(self.fields()).map(passed).collect();
        for (index, (field, replaces)) in (0..).zip(&self.computed) {
            let column = OutputColumn { field: field.into(), source: ColumnSource::Computed(index) };
            match replaces {
                Some(position) => columns[*position] = column,
                None => columns.push(column),
            }
        }
        columns
    }

    pub(crate) fn finish(self) -> Result<contract::Plan, Vec<contract::Error>> {
        if !self.problems.is_empty() {
            return Err(self.problems);
        }
        let usual = self.usual_columns();
        let output = |(name, columns): (String, Option<_>)| OutputPlan {
            name,
            columns: columns.unwrap_or_else(|| usual.clone()),
            order: Vec::new(),
        };
        let mut outputs: Vec<_> = self.outputs.into_iter().map(output).collect();
        self.orders.into_iter().for_each(|(output, order)| outputs[output.0].order = order);
        Ok(contract::Plan {
            inputs: self.inputs.into_iter().map(|input| input.plan).collect(),
            computed: self.computed.iter().map(|(field, _)| field.into()).collect(),
            outputs,
            abilities: self.abilities,
            offer: self.offer,
            writes: self.writes,
            commit_every: self.commit_every,
            encode_rows: self.encode_rows,
            warnings: self.warnings,
        })
    }
}

#[cfg(feature = "expressions")]
impl penstock_expr::Scope for Plan {
    fn columns(&self) -> &[Field] {
        self.fields()
    }

    fn variable(&self, name: &str) -> Result<penstock_columns::Column, String> {
        self.host.variable(name).map_err(|error| error.to_string())
    }

    fn now(&self) -> (penstock_columns::Timestamp, i32) {
        (penstock_columns::Timestamp { ticks: self.request.now }, self.request.zone_offset_seconds)
    }
}
