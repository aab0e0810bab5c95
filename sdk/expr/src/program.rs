//! Many expressions over the columns of a buffer.

use std::collections::BTreeMap;

use penstock_columns::{Bitmap, Column, DataType, MisfitKind};

use crate::Scope;
use crate::check::Checker;
use crate::datum::{Datum, Marks, spread};
use crate::error::Result;
use crate::graph::{Graph, Id, Op};
use crate::kernels::{apply, shown};
use crate::limits::{BUFFER_BYTES, OutOfRoom};
use crate::syntax::parse;

/// Gathers expressions into one [`Program`], in which what they have in common is computed once.
/// Variables and the clock are read here, and not again.
///
/// An expression that is refused is left out, and the compiler takes further ones.
pub struct Compiler<'a> {
    scope: &'a dyn Scope,
    checker: Checker<'a>,
    roots: Vec<(Id, DataType)>,
}

impl<'a> Compiler<'a> {
    pub fn new(scope: &'a dyn Scope) -> Self {
        Self { scope, checker: Checker::new(scope), roots: Vec::new() }
    }

    /// Adds an expression and gives the type of its results. With a `declared` type, a value that
    /// does not fit it exactly is an error or a truncation of its row.
    pub fn add(&mut self, text: &str, declared: Option<DataType>) -> Result<DataType> {
        let root = self.checker.expression(parse(text)?)?;
        let data_type = declared.unwrap_or_else(|| match self.checker.graph[root].op {
            Op::Column(index) => self.scope.columns()[index].data_type,
            _ => self.checker.ty(root).output(),
        });
        self.roots.push((self.checker.fit(root, data_type)?, data_type));
        Ok(data_type)
    }

    /// Adds a condition. In the rows where it is true, the results of later expressions mean nothing.
    pub fn add_case(&mut self, text: &str) -> Result<()> {
        let root = self.checker.expression(parse(text)?)?;
        self.checker.case(root)?;
        self.roots.push((root, DataType::Bool));
        Ok(())
    }

    pub fn finish(self) -> Program {
        let mut graph = self.checker.graph;
        let used = graph.reachable(self.roots.iter().map(|(root, _)| *root));
        let mut uses = vec![0; graph.nodes.len()];
        let (mut steps, mut inputs) = (Vec::new(), Vec::new());
        for (id, node) in graph.nodes.iter_mut().enumerate() {
            match node.op {
                _ if !used.contains(&id) => (node.constant, node.prepared) = (None, None),
                _ if node.constant.is_some() => {}
                Op::Column(index) => inputs.push((id, index)),
                _ => {
                    node.args.iter().for_each(|arg| uses[*arg] += 1);
                    steps.push(id);
                }
            }
        }
        self.roots.iter().for_each(|(root, _)| uses[*root] += 1);
        let names = inputs.iter().map(|(_, index)| self.scope.columns()[*index].name.clone()).collect();
        let (inputs, columns) = inputs.into_iter().unzip();
        Program { graph, roots: self.roots, steps, uses, inputs, columns, names }
    }
}

/// Compiled expressions, to be evaluated on any number of buffers.
pub struct Program {
    graph: Graph,
    roots: Vec<(Id, DataType)>,
    /// The nodes to compute, in order.
    steps: Vec<Id>,
    /// How often each node's value is read.
    uses: Vec<u32>,
    /// For each column read: its node, its position in the scope and its name.
    inputs: Vec<Id>,
    columns: Vec<usize>,
    names: Vec<String>,
}

/// One expression's results for a buffer.
#[non_exhaustive]
pub struct Results {
    pub column: Column,
    /// The rows that failed, if any did. They are NULL in `column`.
    pub errors: Option<Bitmap>,
    /// The other rows in which a value was cut, if there are any.
    pub truncations: Option<Bitmap>,
}

/// What happened in one row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The kind and the reason of its error or truncation, if it has one.
    pub problem: Option<(MisfitKind, String)>,
    /// The columns that led to the problem, or else to the result, as in `qty = 0, name = "Ann"`.
    pub inputs: String,
}

impl Program {
    /// The positions in [`Scope::columns`] of the columns that are read.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The results of each expression, in the order they were added. `inputs` are the
    /// [columns read](Self::columns), each `rows` long. Fails only if the strings outgrow their limit.
    pub fn evaluate(&self, rows: usize, inputs: &[&Column]) -> Result<Vec<Results>> {
        assert!(
            inputs.len() == self.inputs.len() && inputs.iter().all(|input| input.len() == rows),
            "other inputs than were compiled"
        );
        if rows == 0 {
            let empty = |data_type| Results { column: Column::nulls(data_type, 0), errors: None, truncations: None };
            return Ok(self.roots.iter().map(|(_, data_type)| empty(*data_type)).collect());
        }
        let mut values: Vec<Option<Datum>> = vec![None; self.graph.nodes.len()];
        self.inputs.iter().zip(inputs).for_each(|(id, input)| values[*id] = Some((*input).clone().into()));
        let (mut uses, mut charged, mut held) = (self.uses.clone(), vec![0; values.len()], 0);
        for &id in &self.steps {
            let args = &self.graph[id].args;
            let given: Vec<_> = args.iter().map(|arg| self.value(*arg, values[*arg].as_ref())).collect();
            let datum = apply(&self.graph, id, &given, BUFFER_BYTES.checked_sub(held).ok_or(OutOfRoom)?)?;
            charged[id] = datum.text_bytes();
            held += charged[id];
            values[id] = Some(datum);
            for &arg in args {
                uses[arg] -= 1;
                if uses[arg] == 0 {
                    values[arg] = None;
                    held -= charged[arg];
                }
            }
        }
        let mut results = Vec::with_capacity(self.roots.len());
        for &(root, data_type) in &self.roots {
            let datum = self.value(root, values[root].as_ref());
            let mut column = datum.column.clone();
            if column.len() != rows {
                held = held.saturating_add(datum.text_bytes().saturating_mul(rows));
                column = (held <= BUFFER_BYTES).then(|| column.take(&vec![0; rows])).ok_or(OutOfRoom)?;
            }
            let marked = |marks: &Marks| marks.rows.as_ref().map(|marked| spread(marked, rows).into_owned());
            let (errors, truncations) = match (marked(&datum.errors), marked(&datum.cuts)) {
                (Some(errors), Some(cuts)) => (Some(errors.clone()), Some(cuts.and_not(&errors)).filter(Bitmap::any)),
                apart => apart,
            };
            results.push(Results { column: column.with_type(data_type), errors, truncations });
        }
        Ok(results)
    }

    fn value<'v>(&'v self, id: Id, computed: Option<&'v Datum>) -> &'v Datum {
        computed.or(self.graph[id].constant.as_ref()).expect("a value is kept until its last use")
    }

    /// Puts one row of one expression into words, by evaluating it again. `inputs` are as for [`Self::evaluate`].
    pub fn explain(&self, expression: usize, inputs: &[&Column], row: usize) -> Explanation {
        let root = self.roots[expression].0;
        let input = |id: Id| self.inputs.binary_search(&id).ok();
        let mut values = BTreeMap::new();
        for id in self.graph.reachable([root]) {
            let node = &self.graph[id];
            let datum = match input(id) {
                Some(index) => inputs[index].slice(row..row + 1).into(),
                None if node.constant.is_some() => continue,
                None => {
                    let given: Vec<_> = node.args.iter().map(|arg| self.value(*arg, values.get(arg))).collect();
                    // One row needs no more room than the buffer it came from.
                    apply(&self.graph, id, &given, BUFFER_BYTES).unwrap_or(Column::nulls(node.ty.storage(), 1).into())
                }
            };
            values.insert(id, datum);
        }
        let Datum { errors, cuts, .. } = self.value(root, values.get(&root));
        let cause = errors.cause.as_ref().or(cuts.cause.as_ref());
        let blamed = self.graph.reachable([cause.map_or(root, |cause| cause.node)]).into_iter().filter_map(input);
        let listed = blamed.map(|index| format!("{} = {}", self.names[index], shown(inputs[index].value(row))));
        Explanation {
            problem: cause.map(|cause| (cause.kind, cause.message.clone())),
            inputs: listed.collect::<Vec<_>>().join(", "),
        }
    }
}
