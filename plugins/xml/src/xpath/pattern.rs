//! XSLT's patterns, matched from their last step to their first.

use std::cell::RefCell;
use std::collections::HashMap;

use penstock_sdk::Result;
use xmloxide::xpath::ast::Axis;

use super::expr::Step;
use super::functions::Function;
use super::{Context, Evaluator, Expr, Names, compile, invalid};
use crate::tree::{Kind, Node, past_limit};

/// One alternative of a pattern.
pub struct Pattern {
    start: Expr,
    steps: Vec<Step>,
}

/// What each step that counts siblings last selected, and under which parent. Without it, matching
/// `row[last()]` against every row would take quadratic time.
#[derive(Default)]
pub struct PatternCache(RefCell<HashMap<*const Step, (Node, Vec<Node>)>>);

impl Pattern {
    pub fn compile(text: &str, names: &dyn Names) -> Result<Vec<Self>> {
        const MAX_STEPS: usize = 32;
        let alternatives = match compile(text, names)? {
            Expr::Union(parts) => parts,
            one => vec![one],
        };
        let convert = |expr| {
            let (start, steps) = match expr {
                Expr::Path(start, steps) => (*start, steps),
                other => (other, Vec::new()),
            };
            let is_allowed = |step: &Step| {
                matches!(step.axis, Axis::Child | Axis::Attribute | Axis::Descendant) || step.is_double_slash()
            };
            if steps.len() > MAX_STEPS {
                return Err(past_limit(format!("a pattern may have {MAX_STEPS} steps")));
            }
            let starts_well = matches!(start, Expr::Here | Expr::Root | Expr::Call(Function::Id | Function::Key, _));
            if !starts_well || !steps.iter().all(is_allowed) {
                return Err(invalid("a pattern may go only to children, descendants and attributes").value(text));
            }
            Ok(Self { start, steps })
        };
        alternatives.into_iter().map(convert).collect()
    }

    pub fn priority(&self) -> f64 {
        match (&self.start, &self.steps[..]) {
            (Expr::Here, [only]) if only.predicates.is_empty() => only.test.priority(),
            _ => 0.5,
        }
    }

    pub fn matches(&self, node: &Node, evaluator: Evaluator, cache: &PatternCache) -> Result<bool> {
        self.matches_steps(&self.steps, node, Evaluator { current: node, ..evaluator }, cache)
    }

    pub fn any_matches(all: &[Self], node: &Node, evaluator: Evaluator, cache: &PatternCache) -> Result<bool> {
        for pattern in all {
            if pattern.matches(node, evaluator, cache)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn matches_steps(&self, steps: &[Step], node: &Node, evaluator: Evaluator, cache: &PatternCache) -> Result<bool> {
        let Some((last, before)) = steps.split_last() else {
            return Ok(match &self.start {
                Expr::Here => true,
                Expr::Root => node.kind() == Kind::Root,
                call => evaluator.evaluate(call, Context::of(node))?.nodes()?.binary_search(node).is_ok(),
            });
        };
        let (skipped, tried) = match last.axis {
            Axis::DescendantOrSelf => (0, usize::MAX),
            _ if !reaches(last, node, evaluator, cache)? => return Ok(false),
            Axis::Descendant => (1, usize::MAX),
            _ => (1, 1),
        };
        for above in node.ancestors_and_self().skip(skipped).take(tried) {
            evaluator.environment.meter().tick(1)?;
            if self.matches_steps(before, &above, evaluator, cache)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether a step, taken from the node's parent, selects it.
fn reaches(step: &Step, node: &Node, evaluator: Evaluator, cache: &PatternCache) -> Result<bool> {
    let is_on_axis = match node.kind() {
        Kind::Root | Kind::Namespace => false,
        kind => (kind == Kind::Attribute) == (step.axis == Axis::Attribute),
    };
    if !is_on_axis || !step.test.passes(node) {
        return Ok(false);
    }
    if let Some(parent) = step.predicates.iter().any(Expr::is_positional).then(|| node.parent()).flatten() {
        if cache.0.borrow().get(&(step as _)).is_none_or(|(known, _)| *known != parent) {
            let mut selected = Vec::new();
            evaluator.step(step, &parent, &mut selected)?;
            cache.0.borrow_mut().insert(step, (parent, selected));
        }
        return Ok(cache.0.borrow()[&(step as _)].1.binary_search(node).is_ok());
    }
    for predicate in &step.predicates {
        if !evaluator.evaluate(predicate, Context::of(node))?.truth() {
            return Ok(false);
        }
    }
    Ok(true)
}
