//! Evaluates operators, paths and predicates.

use std::cell::Cell;
use std::iter::{once, successors};

use penstock_sdk::Result;
use xmloxide::xpath::ast::{Axis, BinaryOp};

use super::expr::Step;
use super::{Expr, Value, Variable, invalid};
use crate::tree::{Node, past_limit};

const MAX_JOINED_BYTES: usize = 64 << 20;

/// Keeps long work cancellable, and deep work off the end of the stack.
pub struct Meter<'a> {
    go_on: &'a dyn Fn() -> Result<()>,
    work: Cell<usize>,
    depth: Cell<usize>,
}

impl<'a> Meter<'a> {
    pub fn new(go_on: &'a dyn Fn() -> Result<()>) -> Self {
        Self { go_on, work: Cell::new(0), depth: Cell::new(0) }
    }

    pub fn tick(&self, work: usize) -> Result<()> {
        const WORK_BETWEEN_LOOKS: usize = 1 << 16;
        self.work.set(self.work.get() + work);
        if self.work.get() < WORK_BETWEEN_LOOKS {
            return Ok(());
        }
        self.work.set(0);
        (self.go_on)()
    }

    /// Runs `work`, which takes about as much stack as `levels` nested expressions.
    pub fn nested<T>(&self, levels: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        const MAX_LEVELS: usize = 100;
        let outer = self.depth.get();
        if outer + levels > MAX_LEVELS {
            return Err(past_limit("expressions, keys or global variables are nested too deeply"));
        }
        self.depth.set(outer + levels);
        let result = work();
        self.depth.set(outer);
        result
    }
}

/// What lies outside an expression. The last four are reached only from a stylesheet.
pub trait Environment {
    fn meter(&self) -> &Meter<'_>;

    fn global(&self, index: usize) -> Result<Value>;

    fn key(&self, _name: &str, _values: &Value, _root: &Node) -> Result<Value> {
        Err(invalid("`key` needs a stylesheet"))
    }

    fn document(&self, _reference: &str, _base: &str) -> Result<Node> {
        Err(invalid("`document` needs a stylesheet"))
    }

    fn format_number(&self, _number: f64, _pattern: &str, _symbols: &str) -> Result<String> {
        Err(invalid("`format-number` needs a stylesheet"))
    }

    fn generate_id(&self, _node: &Node) -> Result<String> {
        Err(invalid("`generate-id` needs a stylesheet"))
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub node: &'a Node,
    pub position: usize,
    pub size: usize,
}

impl<'a> Context<'a> {
    pub fn of(node: &'a Node) -> Self {
        Self { node, position: 1, size: 1 }
    }
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub environment: &'a dyn Environment,
    pub locals: &'a [Option<Value>],
    /// What `current()` gives.
    pub current: &'a Node,
}

impl Evaluator<'_> {
    pub fn evaluate(&self, expr: &Expr, context: Context) -> Result<Value> {
        let meter = self.environment.meter();
        meter.tick(1)?;
        meter.nested(1, || match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Variable(Variable::Local(slot)) => Ok(self.locals[*slot].clone().expect("it is set before its uses")),
            Expr::Variable(Variable::Global(index)) => self.environment.global(*index),
            Expr::Chain(first, rest) => self.chain(first, rest, context),
            Expr::Negate(inner) => self.evaluate(inner, context).map(|value| Value::Number(-value.number())),
            Expr::Union(parts) => self.union(parts, context),
            Expr::Call(function, arguments) => self.call(*function, arguments, context),
            Expr::Unknown(name) => Err(invalid(format!("the extension function `{name}` is not supported"))),
            Expr::Root => Ok(context.node.root().into()),
            Expr::Here => Ok(context.node.clone().into()),
            Expr::Filter(start, predicates) => self.filter(start, predicates, context),
            Expr::Path(start, steps) => self.path(start, steps, context),
        })
    }

    /// The texts of several expressions, one after another.
    pub fn join(&self, pieces: &[Expr], context: Context) -> Result<String> {
        let mut whole = String::new();
        for piece in pieces {
            whole += &self.evaluate(piece, context)?.text();
            if whole.len() > MAX_JOINED_BYTES {
                return Err(past_limit(format!("a string is longer than {} MiB", MAX_JOINED_BYTES >> 20)));
            }
        }
        Ok(whole)
    }

    fn chain(&self, first: &Expr, rest: &[(BinaryOp, Expr)], context: Context) -> Result<Value> {
        let mut left = self.evaluate(first, context)?;
        for &(operator, ref right) in rest {
            if matches!((operator, left.truth()), (BinaryOp::And, false) | (BinaryOp::Or, true)) {
                left = Value::Bool(left.truth());
                continue;
            }
            let right = self.evaluate(right, context)?;
            left = match operator {
                BinaryOp::And | BinaryOp::Or => Value::Bool(right.truth()),
                BinaryOp::Add => Value::Number(left.number() + right.number()),
                BinaryOp::Sub => Value::Number(left.number() - right.number()),
                BinaryOp::Mul => Value::Number(left.number() * right.number()),
                BinaryOp::Div => Value::Number(left.number() / right.number()),
                BinaryOp::Mod => Value::Number(left.number() % right.number()),
                comparison => Value::Bool(left.compare(comparison, &right)),
            };
        }
        Ok(left)
    }

    fn union(&self, parts: &[Expr], context: Context) -> Result<Value> {
        let mut all = Vec::new();
        for part in parts {
            all.extend_from_slice(&self.evaluate(part, context)?.nodes()?);
        }
        Ok(Value::from_unordered(all))
    }

    fn filter(&self, start: &Expr, predicates: &[Expr], context: Context) -> Result<Value> {
        let (nodes, mut kept) = (self.evaluate(start, context)?.nodes()?, Vec::new());
        self.select(&mut nodes.iter().cloned(), predicates, &mut kept)?;
        Ok(Value::Nodes(kept.into()))
    }

    fn path(&self, start: &Expr, steps: &[Step], context: Context) -> Result<Value> {
        let mut nodes = self.evaluate(start, context)?.nodes()?;
        for step in steps {
            let (mut found, mut tidy_at) = (Vec::new(), 1 << 20);
            for node in nodes.iter() {
                self.step(step, node, &mut found)?;
                // Overlapping axes find the same nodes many times over.
                if found.len() > tidy_at {
                    found.sort();
                    found.dedup();
                    tidy_at = tidy_at.max(2 * found.len());
                }
            }
            nodes = Value::from_unordered(found).nodes()?;
        }
        Ok(Value::Nodes(nodes))
    }

    /// Adds the nodes that a step reaches from `node`, in the order of its axis.
    pub(super) fn step(&self, step: &Step, node: &Node, found: &mut Vec<Node>) -> Result<()> {
        let mut seen = 1;
        let mut select = |axis: &mut dyn Iterator<Item = Node>| {
            self.select(&mut axis.inspect(|_| seen += 1).filter(|next| step.test.passes(next)), &step.predicates, found)
        };
        match step.axis {
            Axis::Child => select(&mut node.children()),
            Axis::Attribute => select(&mut node.attributes()),
            Axis::Namespace => select(&mut node.namespaces()),
            Axis::Self_ => select(&mut once(node.clone())),
            Axis::Parent => select(&mut node.parent().into_iter()),
            Axis::Ancestor => select(&mut node.ancestors_and_self().skip(1)),
            Axis::AncestorOrSelf => select(&mut node.ancestors_and_self()),
            Axis::Descendant => select(&mut node.descendants()),
            Axis::DescendantOrSelf => select(&mut once(node.clone()).chain(node.descendants())),
            Axis::FollowingSibling => select(&mut successors(node.next_sibling(), Node::next_sibling)),
            Axis::PrecedingSibling => select(&mut successors(node.previous_sibling(), Node::previous_sibling)),
            Axis::Following => select(&mut node.following()),
            Axis::Preceding => select(&mut node.earlier().filter(|earlier| !earlier.holds(node))),
        }?;
        self.environment.meter().tick(seen)
    }

    fn select(&self, nodes: &mut dyn Iterator<Item = Node>, predicates: &[Expr], found: &mut Vec<Node>) -> Result<()> {
        let (mut kept, predicates): (Vec<_>, _) = match predicates {
            [] => {
                found.extend(nodes);
                return Ok(());
            }
            // `[1]` need not look at the rest of the axis.
            [Expr::Constant(Value::Number(place)), rest @ ..] if *place >= 1.0 && place.fract() == 0.0 => {
                (nodes.nth(*place as usize - 1).into_iter().collect(), rest)
            }
            all => (nodes.collect(), all),
        };
        for predicate in predicates {
            let size = kept.len();
            for (node, position) in std::mem::take(&mut kept).into_iter().zip(1..) {
                let holds = match self.evaluate(predicate, Context { node: &node, position, size })? {
                    Value::Number(place) => place == position as f64,
                    other => other.truth(),
                };
                kept.extend(holds.then_some(node));
            }
        }
        found.append(&mut kept);
        Ok(())
    }
}
