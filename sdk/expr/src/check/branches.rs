//! The parts of an expression that only some rows use.
//!
//! Every branch is computed for all rows, so that it can be shared, and the operation that joins
//! the branches drops the errors of the rows that did not take one.

use super::{Checker, promotion};
use crate::error::{ExprError, Result};
use crate::graph::{Id, Op, When};
use crate::syntax::{Binary, Literal};
use crate::types::Type;

pub struct Branch {
    /// The value that decides which rows come here.
    test: Option<(Id, When)>,
    /// Whether a constant error here is left to run time, because it may never be reached.
    deferred: bool,
    /// The rows that come here, once something has asked for them.
    rows: Option<Id>,
}

/// The most arguments of one choice. It keeps an arm's number in a byte, and a long chain linear.
const LONGEST_CHOICE: usize = 63;

impl Checker<'_> {
    pub(super) fn is_deferred(&self) -> bool {
        self.branches.last().is_some_and(|branch| branch.deferred)
    }

    /// Whether a constant keeps every row out of a branch.
    pub(super) fn rules_out(&self, test: Id, when: When) -> bool {
        self.constant(test).is_some_and(|value| !when.rows(value, 1).any())
    }

    pub(super) fn branch(&mut self, test: Id, when: When) {
        let by_variable = self.constant(test).is_some() && self.graph[test].varies;
        let deferred = self.is_deferred() || by_variable || self.rules_out(test, when);
        self.branches.push(Branch { test: Some((test, when)), deferred, rows: None });
    }

    /// Begins a part whose errors are caught.
    pub(super) fn attempt(&mut self) {
        self.branches.push(Branch { test: None, deferred: true, rows: None });
    }

    /// Makes `root` one of a series of conditions: later expressions are for the rows it leaves.
    pub fn case(&mut self, root: Id) -> Result<()> {
        if self.ty(root) != Type::Bool {
            return Err(ExprError::new(format!("a condition must be true or false, but this gives {}", self.ty(root)))
                .help("compare it with something, as in x != 0")
                .at(0));
        }
        self.branch(root, When::NotTrue);
        Ok(())
    }

    pub(super) fn branch_on_condition(&mut self, symbol: &str, when: When) -> Result<()> {
        let condition = self.top()?;
        self.require_condition(condition, symbol)?;
        self.branch(condition, when);
        Ok(())
    }

    pub(super) fn require_condition(&self, operand: Id, symbol: &str) -> Result<()> {
        match self.ty(operand) {
            Type::Bool => Ok(()),
            ty => Err(ExprError::new(format!("`{symbol}` takes DT_BOOL, not {ty}"))
                .help("compare it with something, as in x != 0")),
        }
    }

    pub(super) fn otherwise(&mut self) -> Result<()> {
        self.top()?;
        if let Some((condition, _)) = self.branches.pop().and_then(|branch| branch.test) {
            self.branch(condition, When::False);
        }
        Ok(())
    }

    pub(super) fn ternary(&mut self) -> Result<Id> {
        let (otherwise, then, condition) = (self.pop()?, self.pop()?, self.pop()?);
        self.branches.pop();
        self.refuse_bare_null([then, otherwise])?;
        let (first, second) = (self.ty(then), self.ty(otherwise));
        let ty = promotion::common(first, second).ok_or_else(|| {
            ExprError::new(format!("the arms of `? :` are {first} and {second}, which have no common type"))
                .help("cast one of them")
        })?;
        self.choose(condition, then, otherwise, ty)
    }

    pub(super) fn choose(&mut self, condition: Id, then: Id, otherwise: Id, ty: Type) -> Result<Id> {
        let mut args = vec![condition, self.arm(condition, When::True, then, ty)?];
        let otherwise = self.arm(condition, When::False, otherwise, ty)?;
        match &self.graph[otherwise] {
            chain if chain.op == Op::Choose && chain.constant.is_none() && chain.args.len() < LONGEST_CHOICE => {
                args.extend(&chain.args);
            }
            _ => args.push(otherwise),
        }
        self.make(Op::Choose, args, ty)
    }

    /// A branch's value as `ty`. If no row takes it, NULL stands in and it is never computed.
    pub(super) fn arm(&mut self, test: Id, when: When, value: Id, ty: Type) -> Result<Id> {
        self.branch(test, when);
        let converted = self.convert(value, ty);
        self.branches.pop();
        converted.and_then(|converted| if self.rules_out(test, when) { self.null(ty) } else { Ok(converted) })
    }

    /// `value`, with NULL in the rows that do not come here. For work that could be unbounded in them.
    pub(super) fn where_taken(&mut self, value: Id) -> Result<Id> {
        let known = self.branches.iter().rposition(|branch| branch.rows.is_some());
        let mut taken = known.and_then(|index| self.branches[index].rows);
        for index in known.map_or(0, |index| index + 1)..self.branches.len() {
            if let Some((test, when)) = self.branches[index].test {
                let own = self.make(Op::Test(when), vec![test], Type::Bool)?;
                let both = |outer| self.make(Op::Binary(Binary::And), vec![outer, own], Type::Bool);
                taken = Some(taken.map_or(Ok(own), both)?);
            }
            self.branches[index].rows = taken;
        }
        taken.map_or(Ok(value), |taken| self.make(Op::Mask, vec![value, taken], self.ty(value)))
    }

    pub(super) fn refuse_bare_null(&self, operands: [Id; 2]) -> Result<()> {
        let is_bare =
            |id: Id| self.graph[id].op == Op::Literal(Literal::Null) && matches!(self.ty(id), Type::Str { .. });
        if operands.into_iter().any(is_bare) {
            return Err(ExprError::new("NULL(DT_STR,…) cannot be an operand").help("use NULL(DT_WSTR,1), or cast it"));
        }
        Ok(())
    }
}
