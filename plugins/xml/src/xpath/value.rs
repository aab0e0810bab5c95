//! XPath's four types, and how they convert and compare.

use std::borrow::Cow;
use std::collections::HashSet;
use std::rc::Rc;

use penstock_sdk::Result;
use xmloxide::xpath::ast::BinaryOp;

use super::invalid;
use crate::tree::{Node, is_space};

#[derive(Clone)]
pub enum Value {
    /// In document order, each once.
    Nodes(Rc<Vec<Node>>),
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<Node> for Value {
    fn from(node: Node) -> Self {
        Self::Nodes(vec![node].into())
    }
}

impl Value {
    pub fn from_unordered(mut nodes: Vec<Node>) -> Self {
        nodes.sort();
        nodes.dedup();
        Self::Nodes(nodes.into())
    }

    pub fn nodes(self) -> Result<Rc<Vec<Node>>> {
        match self {
            Self::Nodes(nodes) => Ok(nodes),
            other => Err(invalid("the XPath gives a plain value where nodes are needed").value(other.text())),
        }
    }

    pub fn truth(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Bool(truth) => *truth,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Bool(truth) => u8::from(*truth).into(),
            Self::Number(number) => *number,
            _ => read_number(&self.text()),
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Nodes(nodes) => nodes.first().map_or("".into(), Node::value),
            Self::Bool(truth) => if *truth { "true" } else { "false" }.into(),
            Self::Number(number) => number_text(*number).into(),
            Self::Text(text) => (**text).into(),
        }
    }

    /// The text of each node, or of the one plain value.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let (nodes, plain) = match self {
            Self::Nodes(nodes) => (&nodes[..], None),
            other => (&[][..], Some(other.text())),
        };
        nodes.iter().map(Node::value).chain(plain)
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        let (nodes, plain) = match self {
            Self::Nodes(nodes) => (&nodes[..], None),
            other => (&[][..], Some(other.number())),
        };
        nodes.iter().map(|node| read_number(&node.value())).chain(plain)
    }

    /// A comparison with nodes holds if it holds for any one of them.
    pub fn compare(&self, operator: BinaryOp, other: &Self) -> bool {
        let is_equality = matches!(operator, BinaryOp::Eq | BinaryOp::Neq);
        let holds = |left: f64, right: f64| match operator {
            BinaryOp::Eq => left == right,
            BinaryOp::Neq => left != right,
            BinaryOp::Lt => left < right,
            BinaryOp::Lte => left <= right,
            BinaryOp::Gt => left > right,
            _ => left >= right,
        };
        let either = |test: fn(&Self) -> bool| test(self) || test(other);
        if either(|it| matches!(it, Self::Bool(_))) && (is_equality || either(|it| matches!(it, Self::Nodes(_)))) {
            return holds(u8::from(self.truth()).into(), u8::from(other.truth()).into());
        }
        if !is_equality {
            let extreme = if matches!(operator, BinaryOp::Lt | BinaryOp::Lte) { f64::max } else { f64::min };
            let bound = other.numbers().fold(f64::NAN, extreme);
            return self.numbers().any(|left| holds(left, bound));
        }
        if either(|it| matches!(it, Self::Number(_))) {
            return self.numbers().any(|left| other.numbers().any(|right| holds(left, right)));
        }
        match (self, other) {
            (Self::Nodes(left), Self::Nodes(right)) if operator == BinaryOp::Eq && left.len().min(right.len()) > 4 => {
                let wanted: HashSet<_> = other.texts().collect();
                self.texts().any(|text| wanted.contains(&text))
            }
            _ => self.texts().any(|left| other.texts().any(|right| (left == right) == (operator == BinaryOp::Eq))),
        }
    }
}

/// XPath's numbers have no plus sign and no exponent.
pub fn read_number(text: &str) -> f64 {
    let text = text.trim_matches(is_space);
    let is_plain = text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
}

pub fn number_text(number: f64) -> String {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        0.0 => "0".into(),
        _ => number.to_string(),
    }
}

/// Halves go up.
pub fn round(number: f64) -> f64 {
    let below = number.floor();
    (if number - below >= 0.5 { below + 1.0 } else { below }).copysign(number)
}
