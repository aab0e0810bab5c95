//! Typed operations, each stored once however many expressions use it.

use std::collections::{BTreeSet, HashMap};

use penstock_columns::{Bitmap, Column, DataType, Value};

use crate::datum::Datum;
use crate::functions::{Function, Prepared};
use crate::kernels;
use crate::limits::{BUFFER_BYTES, OutOfRoom};
use crate::syntax::{Binary, Literal, Unary};
use crate::types::Type;

/// A node's position. A node's arguments come before it.
pub type Id = usize;

/// Which rows go on into a branch, by the value before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    True,
    False,
    NotTrue,
    NotFalse,
    Null,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A position in the scope's columns.
    Column(usize),
    Literal(Literal),
    /// A value that the scope gives: a variable, or the clock.
    Given(String),
    /// Fails every row, because a variable's value is unusable.
    Fail(String),
    Unary(Unary),
    Binary(Binary),
    /// Joins any number of strings.
    Join,
    /// A second argument gives today's date to a time.
    Cast,
    /// To a declared column type, reporting whatever is lost.
    Fit(DataType),
    /// Conditions and their values in turn, then the value for the remaining rows.
    Choose,
    IsNull,
    /// NULL in place of an error.
    Try,
    /// The rows that go on into a branch.
    Test(When),
    /// The first argument, with NULL where the second is false.
    Mask,
    Call(&'static Function),
}

pub struct Node {
    pub op: Op,
    pub args: Vec<Id>,
    pub ty: Type,
    /// Where it is first written.
    pub offset: usize,
    /// Its one value, if it reads no column.
    pub constant: Option<Datum>,
    /// Whether a variable or the clock has a part in it.
    pub varies: bool,
    pub prepared: Option<Prepared>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    known: HashMap<(Op, Vec<Id>, Type), Id>,
    constant_bytes: usize,
}

impl Node {
    pub fn new(op: Op, args: Vec<Id>, ty: Type, offset: usize) -> Self {
        Self { op, args, ty, offset, constant: None, varies: false, prepared: None }
    }
}

impl Graph {
    pub fn find(&self, op: &Op, args: &[Id], ty: Type) -> Option<Id> {
        self.known.get(&(op.clone(), args.to_vec(), ty)).copied()
    }

    /// Adds a node unless it has an equal, and folds it if its arguments are constant.
    pub fn add(&mut self, mut node: Node) -> Result<Id, OutOfRoom> {
        if let Some(id) = self.find(&node.op, &node.args, node.ty) {
            return Ok(id);
        }
        let id = self.nodes.len();
        let key = (node.op.clone(), node.args.clone(), node.ty);
        node.varies = matches!(node.op, Op::Given(_) | Op::Fail(_)) || node.args.iter().any(|arg| self[*arg].varies);
        self.nodes.push(node);
        match self.fold(id) {
            Ok(None) => {}
            Ok(constant) => self.nodes[id].constant = constant,
            Err(full) => {
                self.nodes.pop();
                return Err(full);
            }
        }
        self.known.insert(key, id);
        Ok(id)
    }

    fn fold(&mut self, id: Id) -> Result<Option<Datum>, OutOfRoom> {
        let node = &self[id];
        let args: Option<Vec<&Datum>> = node.args.iter().map(|arg| self[*arg].constant.as_ref()).collect();
        let mut datum = match (&node.op, args) {
            (Op::Column(_) | Op::Given(_), _) | (_, None) => return Ok(None),
            (Op::Literal(literal), _) => literal_column(literal, node.ty).into(),
            (_, Some(args)) => kernels::apply(self, id, &args, BUFFER_BYTES.saturating_sub(self.constant_bytes))?,
        };
        // Whoever casts a literal can see what is cut.
        if node.op == Op::Cast && !node.varies {
            datum.cuts = Default::default();
        }
        self.constant_bytes += datum.text_bytes();
        Ok(Some(datum))
    }

    /// What must be evaluated for `roots`, in order. Constants are listed, but not their arguments.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(id) = waiting.pop() {
            if found.insert(id) && self[id].constant.is_none() {
                waiting.extend(&self[id].args);
            }
        }
        found
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

fn literal_column(literal: &Literal, ty: Type) -> Column {
    match *literal {
        Literal::Null => Column::nulls(ty.storage(), 1),
        Literal::Bool(value) => Column::from_bits(Bitmap::filled(1, value)),
        Literal::Units(units) => kernels::from_units(ty.storage(), 1, |_| units),
        Literal::Float(bits) if ty == Type::R4 => Column::from_vec(ty.storage(), vec![f64::from_bits(bits) as f32]),
        Literal::Float(bits) => Column::from_vec(ty.storage(), vec![f64::from_bits(bits)]),
        Literal::Text(ref text) => Column::from_values(DataType::STRING, [Value::Text(text)]).expect("any text fits"),
    }
}
