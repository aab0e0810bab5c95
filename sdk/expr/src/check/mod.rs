//! Checks the types of postfix steps, and adds them to the graph.

mod branches;
mod calls;
mod names;
mod operators;
mod promotion;

use penstock_columns::{Column, DataType, Timestamp};

use self::branches::Branch;
use self::calls::OpenCall;
use crate::Scope;
use crate::error::{ExprError, Result};
use crate::graph::{Graph, Id, Node, Op, When};
use crate::syntax::{Binary, Literal, Step};
use crate::types::Type;

struct Operand {
    node: Id,
    /// Strings to be added to it, so that a chain of `+` copies each only once.
    joined: Vec<Id>,
    offset: usize,
}

pub struct Checker<'a> {
    pub graph: Graph,
    scope: &'a dyn Scope,
    /// Asked for once, so that all of a program sees one time.
    now: Option<(Timestamp, i32)>,
    operands: Vec<Operand>,
    branches: Vec<Branch>,
    calls: Vec<OpenCall>,
    /// The offset of the step at hand.
    offset: usize,
}

impl<'a> Checker<'a> {
    pub fn new(scope: &'a dyn Scope) -> Self {
        let (graph, operands, branches, calls) = Default::default();
        Self { graph, scope, now: None, operands, branches, calls, offset: 0 }
    }

    /// After an error, the checker is still good for other expressions.
    pub fn expression(&mut self, steps: Vec<(Step, usize)>) -> Result<Id> {
        let depth = self.branches.len();
        let checked = steps.into_iter().try_for_each(|(step, offset)| {
            self.offset = offset;
            self.step(step).map_err(|error| error.at(offset))
        });
        let root = checked.and_then(|()| self.pop());
        self.operands.clear();
        self.calls.clear();
        self.branches.truncate(depth);
        root
    }

    fn step(&mut self, step: Step) -> Result<()> {
        let offset = self.offset;
        let node = match step {
            Step::Literal(literal, ty) => self.make(Op::Literal(literal), Vec::new(), ty)?,
            Step::Column { source, name } => self.column(source.as_deref(), &name)?,
            Step::Variable(name) => self.variable(&name)?,
            Step::Unary(operator) => self.pop().and_then(|operand| self.unary(operator, operand))?,
            Step::Cast(ty) => self.pop().and_then(|operand| self.cast(operand, ty))?,
            Step::Binary(Binary::Add) if self.join()? => return Ok(()),
            Step::Binary(operator) => self.binary(operator)?,
            Step::RightOf(Binary::And) => return self.branch_on_condition("&&", When::NotFalse),
            Step::RightOf(_) => return self.branch_on_condition("||", When::NotTrue),
            Step::Then => return self.branch_on_condition("?", When::True),
            Step::Else => return self.otherwise(),
            Step::Choose => self.ternary()?,
            Step::Open(name) => return self.open_call(&name),
            Step::Comma => return self.next_argument(),
            Step::Close => self.close_call()?,
        };
        self.operands.push(Operand { node, joined: Vec::new(), offset });
        Ok(())
    }

    pub fn ty(&self, id: Id) -> Type {
        self.graph[id].ty
    }

    fn pop(&mut self) -> Result<Id> {
        let node = self.top()?;
        self.operands.pop();
        Ok(node)
    }

    fn top(&mut self) -> Result<Id> {
        let mut operand = self.operands.pop().expect("the parser gives every step its operands");
        if !operand.joined.is_empty() {
            let parts = [operand.node].into_iter().chain(operand.joined.drain(..)).collect();
            operand.node = self.make(Op::Join, parts, Type::WSTR)?;
        }
        Ok(self.operands.push_mut(operand).node)
    }

    fn make(&mut self, op: Op, args: Vec<Id>, ty: Type) -> Result<Id> {
        self.add(Node::new(op, args, ty, self.offset))
    }

    /// Adds a node. A constant that fails is refused here, if its literals alone are to blame.
    fn add(&mut self, node: Node) -> Result<Id> {
        let id = self.graph.add(node)?;
        let node = &self.graph[id];
        match node.constant.as_ref().and_then(|constant| constant.errors.cause.as_ref()) {
            Some(cause) if !node.varies && !self.is_deferred() => Err(ExprError::new(&cause.message).at(self.offset)),
            _ => Ok(id),
        }
    }

    fn null(&mut self, ty: Type) -> Result<Id> {
        self.make(Op::Literal(Literal::Null), Vec::new(), ty)
    }

    fn constant(&self, id: Id) -> Option<&Column> {
        self.graph[id].constant.as_ref().map(|constant| &constant.column)
    }

    /// The value of a node that fails or not by its own text: no variable's, and none that may go unused.
    fn settled(&self, id: Id) -> Option<&Column> {
        self.constant(id).filter(|column| !self.graph[id].varies && !self.is_deferred() && !column.is_null(0))
    }

    /// `(DT_type) operand`.
    pub fn cast(&mut self, operand: Id, to: Type) -> Result<Id> {
        let from = self.ty(operand);
        if !promotion::casts(from, to) {
            let error = ExprError::new(format!("{from} cannot be cast to {to}"));
            let by_way_of_text = promotion::casts(from, Type::WSTR) && promotion::casts(Type::WSTR, to);
            return Err(match () {
                () if from.is_temporal() && to.is_number() => error.help("use DATEDIFF, or YEAR, MONTH and DAY"),
                () if by_way_of_text => error.help("cast it to DT_WSTR first"),
                () => error,
            });
        }
        // A cast to DT_STR stays, because it makes NULL(DT_STR,…) a legal operand.
        if from == to && !matches!(to, Type::Str { .. }) {
            return Ok(operand);
        }
        let mut args = vec![operand];
        if from.is_time() && to.is_temporal() && !to.is_time() {
            args.push(self.clock(true)?);
        }
        self.make(Op::Cast, args, to)
    }

    /// The conversion that an operator or function makes. Strings of every kind are stored alike.
    fn convert(&mut self, operand: Id, to: Type) -> Result<Id> {
        if to == Type::WSTR && self.ty(operand).is_string() { Ok(operand) } else { self.cast(operand, to) }
    }

    /// To a declared column type.
    pub fn fit(&mut self, operand: Id, to: DataType) -> Result<Id> {
        let (from, ty) = (self.ty(operand), Type::of(to)?);
        if from.storage() == to && from.output() == to
            || from.is_textual() && [DataType::STRING, from.output()].contains(&to)
        {
            return Ok(operand);
        }
        let same_kind = from.is_number() && ty.is_number()
            || from.is_temporal() && ty.is_temporal() && from.is_time() == ty.is_time();
        if !(same_kind || from.is_textual() || to.is_string()) {
            return Err(ExprError::new(format!(
                "the expression gives {}, which does not convert to {to}",
                from.output()
            ))
            .help("cast it, or declare another type")
            .at(0));
        }
        self.make(Op::Fit(to), vec![operand], ty)
    }
}
