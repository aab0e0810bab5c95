use std::ops::RangeInclusive;

use penstock_columns::{Column, Value, nearest};

use super::{Checker, promotion};
use crate::error::{ExprError, Result, excerpt};
use crate::functions::{FUNCTIONS, Function, Param, Prepared, Returns};
use crate::graph::{Id, Node, Op, When};
use crate::syntax::{Binary, Literal, Unary};
use crate::types::Type;

#[derive(Clone, Copy)]
enum Callee {
    Plain(&'static Function),
    IsNull,
    ReplaceNull,
    Coalesce,
    NullIf,
    Try,
    Clock { local: bool },
}

const SPECIAL: [(&str, Callee); 7] = [
    ("ISNULL", Callee::IsNull),
    ("REPLACENULL", Callee::ReplaceNull),
    ("COALESCE", Callee::Coalesce),
    ("NULLIF", Callee::NullIf),
    ("TRY", Callee::Try),
    ("GETDATE", Callee::Clock { local: true }),
    ("GETUTCDATE", Callee::Clock { local: false }),
];

/// What people who know SQL write, and what does that here.
const FOREIGN: [(&str, &str); 9] = [
    ("LENGTH", "LEN"),
    ("SUBSTR", "SUBSTRING"),
    ("CHARINDEX", "FINDSTRING"),
    ("INSTR", "FINDSTRING"),
    ("NOW", "GETDATE"),
    ("IFNULL", "REPLACENULL"),
    ("NVL", "REPLACENULL"),
    ("IIF", "condition ? a : b"),
    ("IF", "condition ? a : b"),
];

fn callees() -> impl Iterator<Item = (&'static str, Callee)> {
    FUNCTIONS.iter().map(|function| (function.name, Callee::Plain(function))).chain(SPECIAL)
}

impl Callee {
    fn arity(self) -> RangeInclusive<usize> {
        match self {
            Self::Plain(function) => {
                function.required..=if function.repeats { usize::MAX } else { function.params.len() }
            }
            Self::Clock { .. } => 0..=0,
            Self::IsNull | Self::Try => 1..=1,
            Self::ReplaceNull | Self::NullIf => 2..=2,
            Self::Coalesce => 1..=usize::MAX,
        }
    }
}

/// A call whose arguments are being checked.
pub struct OpenCall {
    name: &'static str,
    callee: Callee,
    /// How many operands and branches there were before it.
    operands: usize,
    branches: usize,
}

impl Checker<'_> {
    pub(super) fn open_call(&mut self, written: &str) -> Result<()> {
        let Some((name, callee)) = callees().find(|(name, _)| name.eq_ignore_ascii_case(written)) else {
            let foreign = FOREIGN.iter().find(|(name, _)| name.eq_ignore_ascii_case(written)).map(|(_, ours)| *ours);
            let near = foreign.or_else(|| nearest(written, callees().map(|(name, _)| name)));
            return Err(ExprError::new(format!("there is no function `{}`", excerpt(written))).suggest(near));
        };
        self.calls.push(OpenCall { name, callee, operands: self.operands.len(), branches: self.branches.len() });
        if matches!(callee, Callee::Try) {
            self.attempt();
        }
        Ok(())
    }

    pub(super) fn expects_date_part(&self) -> bool {
        self.calls.last().is_some_and(|call| {
            let first = call.operands == self.operands.len();
            first && matches!(call.callee, Callee::Plain(function) if function.params[0] == Param::DatePart)
        })
    }

    pub(super) fn next_argument(&mut self) -> Result<()> {
        let previous = self.top()?;
        if self.calls.last().is_some_and(|call| matches!(call.callee, Callee::ReplaceNull | Callee::Coalesce)) {
            self.branch(previous, When::Null);
        }
        Ok(())
    }

    pub(super) fn close_call(&mut self) -> Result<Id> {
        let call = self.calls.pop().expect("the parser opens every call");
        if self.operands.len() > call.operands {
            self.top()?;
        }
        let given = self.operands.split_off(call.operands);
        let (args, offsets): (Vec<Id>, Vec<usize>) = given.iter().map(|arg| (arg.node, arg.offset)).unzip();
        self.branches.truncate(call.branches);
        if !call.callee.arity().contains(&args.len()) {
            return Err(miscount(&call, args.len()));
        }
        match call.callee {
            Callee::Plain(function) => self.plain(function, args, &offsets),
            Callee::Clock { local } => self.clock(local),
            Callee::IsNull => self.make(Op::IsNull, args, Type::Bool),
            Callee::Try => self.make(Op::Try, args.clone(), self.ty(args[0])),
            Callee::NullIf => self.null_if(args[0], args[1]),
            Callee::ReplaceNull if args.iter().any(|arg| self.ty(*arg).is_blob()) => {
                Err(ExprError::new("REPLACENULL takes no BLOB").help("cast it to a string first"))
            }
            Callee::ReplaceNull => self.first_present(&args, without_length(self.ty(args[0]))),
            Callee::Coalesce => {
                let ty = args.iter().try_fold(self.ty(args[0]), |ty, arg| {
                    promotion::common(ty, self.ty(*arg)).ok_or_else(|| {
                        ExprError::new(format!("COALESCE cannot mix {ty} and {}", self.ty(*arg)))
                            .help("cast one of them")
                    })
                })?;
                self.first_present(&args, ty)
            }
        }
    }

    fn first_present(&mut self, args: &[Id], ty: Type) -> Result<Id> {
        // Each argument is converted inside the branches of those before it.
        let depth = self.branches.len();
        let mut converted = Vec::new();
        for arg in args {
            converted.push(self.convert(*arg, ty)?);
            self.branch(*arg, When::Null);
        }
        let mut result = converted[args.len() - 1];
        for index in (0..args.len() - 1).rev() {
            self.branches.truncate(depth + index);
            let missing = self.make(Op::IsNull, vec![args[index]], Type::Bool)?;
            let present = self.make(Op::Unary(Unary::Not), vec![missing], Type::Bool)?;
            result = self.choose(present, converted[index], result, ty)?;
        }
        self.branches.truncate(depth);
        Ok(result)
    }

    fn null_if(&mut self, value: Id, unwanted: Id) -> Result<Id> {
        let ty = without_length(self.ty(value));
        let (equal, null) = (self.compare(Binary::Equal, value, unwanted)?, self.null(ty)?);
        let no = self.make(Op::Literal(Literal::Bool(false)), Vec::new(), Type::Bool)?;
        let equal = self.first_present(&[equal, no], Type::Bool)?;
        self.choose(equal, null, value, ty)
    }

    fn plain(&mut self, function: &'static Function, mut args: Vec<Id>, offsets: &[usize]) -> Result<Id> {
        let param = |index: usize| function.params[index.min(function.params.len() - 1)];
        let reads_columns = args.iter().any(|arg| self.constant(*arg).is_none());
        let mut may_grow = false;
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = self.argument(function, index, param(index), *arg).map_err(|error| error.at(offsets[index]))?;
            if let (Some((least, reason)), Some(value)) = (param(index).least(), self.settled(*arg))
                && reads_columns
                && value.values::<i64>()[0] < least
            {
                return Err(ExprError::new(format!("{}: {reason}", function.name)).at(offsets[index]));
            }
            let is_small = |size: &Column| size.values::<i64>()[0] <= 256;
            may_grow |= param(index) == Param::Size && !self.constant(*arg).is_some_and(is_small);
        }
        if may_grow && let Some(column) = args.iter().position(|arg| self.constant(*arg).is_none()) {
            args[column] = self.where_taken(args[column])?;
        }

        let ty = self.result_type(function.returns, &args);
        let mut node = Node::new(Op::Call(function), args, ty, self.offset);
        if self.graph.find(&node.op, &node.args, ty).is_none() {
            for (index, arg) in node.args.iter().copied().enumerate() {
                match self.prepare(param(index), arg) {
                    None => {}
                    Some(Ok(prepared)) => node.prepared = Some(prepared),
                    Some(Err(error))
                        if self.graph[arg].varies || self.is_deferred() && param(index) != Param::DatePart =>
                    {
                        return self.make(Op::Fail(error.to_string()), Vec::new(), ty);
                    }
                    Some(Err(error)) => return Err(error.at(offsets[index])),
                }
            }
        }
        self.add(node)
    }

    fn prepare(&self, param: Param, arg: Id) -> Option<Result<Prepared>> {
        match self.constant(arg)?.value(0) {
            Value::Text(text) => Prepared::new(param, text),
            // NULL makes every row NULL, whichever part is used.
            _ if param == Param::DatePart => Prepared::new(param, "day"),
            _ => None,
        }
    }

    fn argument(&mut self, function: &Function, index: usize, param: Param, arg: Id) -> Result<Id> {
        let ty = self.ty(arg);
        let (accepted, converted, wanted) = match param {
            Param::Text | Param::Regex | Param::Format(_) => (ty.is_string(), ty, "a string"),
            Param::DatePart => {
                (ty.is_string() && self.constant(arg).is_some(), ty, "a constant string such as \"day\"")
            }
            Param::Content => (ty.is_textual() || ty.is_binary(), ty, "a string"),
            Param::Printed => (promotion::casts(ty, Type::WSTR), Type::WSTR, "a value that has a text"),
            Param::Integer => (ty.is_integer(), ty, "an integer"),
            Param::Amount | Param::Count | Param::Size | Param::Position => (ty.is_integer(), Type::I8, "an integer"),
            Param::Number => (ty.is_number(), ty, "a number"),
            Param::Float => (ty.is_number(), Type::R8, "a number"),
            Param::Date if ty.is_time() => (true, Type::DbTimestamp { digits: ty.digits().clamp(6, 7) }, "a date"),
            Param::Date => (ty.is_temporal(), ty, "a date"),
        };
        if accepted {
            return if converted == ty { Ok(arg) } else { self.convert(arg, converted) };
        }
        let error = ExprError::new(format!("argument {} of {} must be {wanted}, not {ty}", index + 1, function.name));
        Err(match param {
            Param::DatePart => ExprError::new(format!("the first argument of {} must be {wanted}", function.name)),
            Param::Date => error.help("cast it, as in (DT_DBDATE)x, or read it with PARSEDATE"),
            Param::Text | Param::Content => error.help("cast it, as in (DT_WSTR,30)x"),
            Param::Printed | Param::Regex | Param::Format(_) => error,
            _ => error.help("cast it, as in (DT_I4)x"),
        })
    }

    fn result_type(&self, returns: Returns, args: &[Id]) -> Type {
        let (first, last) = (self.ty(args[0]), self.ty(args[args.len() - 1]));
        match (returns, first) {
            (Returns::Always(ty), _) => ty,
            (Returns::Rounded, Type::Numeric { scale: 1.., .. }) => {
                promotion::numeric(first.whole_digits() + 1, first.scale())
            }
            (Returns::First | Returns::Rounded, _) => first,
            (Returns::Shifted, _) if last == Type::SSIS_TIMESTAMP => last,
            (Returns::Shifted, _) => Type::DbTimestamp { digits: last.digits().max(6) },
        }
    }
}

/// The type that a value has once it is an operand: a cast's length no longer binds it.
fn without_length(ty: Type) -> Type {
    match ty {
        Type::Bytes { .. } => Type::Bytes { length: None },
        _ if ty.is_string() => Type::WSTR,
        _ => ty,
    }
}

fn miscount(call: &OpenCall, given: usize) -> ExprError {
    let wanted = match call.callee.arity().into_inner() {
        (1, 1) => "1 argument".into(),
        (least, usize::MAX) => format!("{least} or more arguments"),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) => format!("{least} or {most} arguments"),
    };
    let error = ExprError::new(format!("{} takes {wanted}, not {given}", call.name));
    match (call.callee, given) {
        (Callee::IsNull, 2) => error.help("REPLACENULL(x, y) gives y where x is NULL"),
        _ => error,
    }
}
