//! An expression, with its names resolved.

use penstock_sdk::Result;
use xmloxide::xpath::ast::{Axis, BinaryOp};

use super::functions::Function;
use super::{Value, invalid};
use crate::tree::{Kind, Node, is_name};

#[derive(Clone, Copy)]
pub enum Variable {
    Local(usize),
    Global(usize),
}

/// What the names in an expression may refer to.
pub trait Names {
    fn namespace(&self, prefix: &str) -> Option<&str>;

    /// `name` is [expanded](expand).
    fn variable(&self, name: &str) -> Option<Variable>;

    /// The file of the stylesheet that holds the expression, if one does.
    fn stylesheet(&self) -> Option<&str> {
        None
    }
}

pub enum Expr {
    Constant(Value),
    Variable(Variable),
    /// Operators that apply from left to right. A list, so that a long one needs no deep recursion.
    Chain(Box<Expr>, Vec<(BinaryOp, Expr)>),
    Negate(Box<Expr>),
    Union(Vec<Expr>),
    Call(Function, Vec<Expr>),
    /// An extension function, which is an error only if it is reached.
    Unknown(String),
    Root,
    Here,
    Filter(Box<Expr>, Vec<Expr>),
    Path(Box<Expr>, Vec<Step>),
}

pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expr>,
}

/// What a node must be. `None` allows anything.
#[derive(Default)]
pub struct Test {
    pub kind: Option<Kind>,
    pub uri: Option<String>,
    pub local: Option<String>,
}

impl Test {
    pub fn passes(&self, node: &Node) -> bool {
        self.kind.is_none_or(|kind| kind == node.kind())
            && self.local.as_ref().is_none_or(|local| local == node.local())
            && self.uri.as_ref().is_none_or(|uri| uri == node.uri())
    }

    /// `name` is `*`, `prefix:*` or a name.
    pub fn named(kind: Kind, name: &str, names: &dyn Names) -> Result<Self> {
        let (uri, local) = split(name, names)?;
        Ok(Self {
            kind: Some(kind),
            uri: (name != "*").then(|| uri.into()),
            local: (local != "*").then(|| local.into()),
        })
    }

    pub fn priority(&self) -> f64 {
        match (&self.local, &self.uri) {
            (Some(_), _) => 0.0,
            (None, Some(_)) => -0.25,
            (None, None) => -0.5,
        }
    }
}

impl Expr {
    /// Whether, as a predicate, it may depend on the node's place among the others.
    pub fn is_positional(&self) -> bool {
        let may_be_number = match self {
            Self::Constant(value) => matches!(value, Value::Number(_)),
            Self::Variable(_) | Self::Negate(_) => true,
            Self::Chain(_, rest) => rest.last().is_some_and(|(operator, _)| {
                matches!(operator, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Mod)
            }),
            Self::Call(function, _) => function.may_give_number(),
            _ => false,
        };
        may_be_number || self.reads_position()
    }

    fn reads_position(&self) -> bool {
        match self {
            Self::Call(Function::Position | Function::Last, _) => true,
            Self::Call(_, parts) | Self::Union(parts) => parts.iter().any(Self::reads_position),
            Self::Chain(first, rest) => first.reads_position() || rest.iter().any(|(_, next)| next.reads_position()),
            Self::Negate(inner) | Self::Filter(inner, _) | Self::Path(inner, _) => inner.reads_position(),
            _ => false,
        }
    }
}

fn split<'a>(name: &'a str, names: &'a dyn Names) -> Result<(&'a str, &'a str)> {
    let Some((prefix, local)) = name.split_once(':') else { return Ok(("", name)) };
    let uri = names.namespace(prefix).ok_or_else(|| {
        let error = invalid(format!("the prefix `{prefix}` is not declared"));
        if names.stylesheet().is_some() { error } else { error.help("add it to `namespaces`") }
    })?;
    Ok((uri, local))
}

/// A name as `{namespace}local`, or as it is if it has no prefix.
pub fn expand(name: &str, names: &dyn Names) -> Result<String> {
    match split(name, names)? {
        (_, local) if !is_name(local) => Err(invalid(format!("`{name}` is not a valid name"))),
        ("", local) => Ok(local.into()),
        (uri, local) => Ok(format!("{{{uri}}}{local}")),
    }
}

impl Step {
    /// Every node of an axis.
    pub fn along(axis: Axis) -> Self {
        Self { axis, test: Test::default(), predicates: Vec::new() }
    }

    pub fn is_double_slash(&self) -> bool {
        self.axis == Axis::DescendantOrSelf && self.test.kind.is_none() && self.predicates.is_empty()
    }
}
