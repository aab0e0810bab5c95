use penstock_columns::{DataType, Decimal, Value};

use super::{Checker, promotion};
use crate::error::{ExprError, Result};
use crate::exact::DIVISION_BY_ZERO;
use crate::graph::{Id, Op, When};
use crate::syntax::{Binary, Unary};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: Id) -> Result<Id> {
        let ty = self.ty(operand);
        match operator {
            Unary::Not => self.require_condition(operand, "!")?,
            Unary::Complement if !ty.is_integer() => {
                return Err(ExprError::new(format!("`~` takes an integer, not {ty}")));
            }
            Unary::Negate if !ty.is_number() || matches!(ty, Type::Int { signed: false, .. }) => {
                return Err(ExprError::new(format!("`-` takes a signed number, not {ty}")).help("cast it first"));
            }
            _ => {}
        }
        self.make(Op::Unary(operator), vec![operand], ty)
    }

    /// Adds the top operand to the one below it, if both are strings.
    pub(super) fn join(&mut self) -> Result<bool> {
        let right = self.top()?;
        let below = self.operands.len() - 2;
        let left = self.operands[below].node;
        let both_strings = self.ty(left).is_string() && self.ty(right).is_string();
        if both_strings {
            self.refuse_bare_null([left, right])?;
            self.operands.pop();
            self.operands[below].joined.push(right);
        }
        Ok(both_strings)
    }

    pub(super) fn binary(&mut self, operator: Binary) -> Result<Id> {
        let (right, left) = (self.pop()?, self.pop()?);
        self.refuse_bare_null([left, right])?;
        match operator {
            Binary::And | Binary::Or => {
                self.branches.pop();
                self.require_condition(right, operator.symbol())?;
                let when = if operator == Binary::And { When::NotFalse } else { When::NotTrue };
                let right = self.arm(left, when, right, Type::Bool)?;
                self.make(Op::Binary(operator), vec![left, right], Type::Bool)
            }
            _ if operator.compares() => self.compare(operator, left, right),
            _ => self.arithmetic(operator, left, right),
        }
    }

    pub(super) fn compare(&mut self, operator: Binary, left: Id, right: Id) -> Result<Id> {
        let (a, b) = (self.ty(left), self.ty(right));
        let ordered = |ty: &Type| ty.is_number() || ty.is_string() || ty.is_temporal();
        let ty = promotion::common(a, b)
            .filter(|ty| ordered(ty) || matches!(operator, Binary::Equal | Binary::Unequal))
            .ok_or_else(|| mismatch(operator, a, b))?;
        // The kernel compares numbers and dates across their units. Converting pays only between
        // two columns, and only if it cannot fail.
        let two_columns = self.constant(left).is_none() && self.constant(right).is_none();
        let converts =
            ty.is_float() || two_columns && (ty.is_temporal() || ty.is_exact() && a.fits_in(ty) && b.fits_in(ty));
        let mut args = vec![left, right];
        for arg in &mut args {
            *arg = match self.ty(*arg) {
                Type::Offset { .. } => self.convert(*arg, Type::DbTimestamp2 { digits: 7 })?,
                _ if converts && matches!(ty, Type::Offset { .. }) => {
                    self.convert(*arg, Type::DbTimestamp2 { digits: 7 })?
                }
                _ if converts => self.convert(*arg, ty)?,
                _ => *arg,
            };
        }
        self.make(Op::Binary(operator), args, Type::Bool)
    }

    fn arithmetic(&mut self, operator: Binary, left: Id, right: Id) -> Result<Id> {
        let (a, b) = (self.ty(left), self.ty(right));
        let allowed = match (operator, a, b) {
            (Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide, ..) => a.is_number() && b.is_number(),
            (_, Type::Int { signed, .. }, Type::Int { signed: other, .. }) => {
                signed == other || operator == Binary::Remainder
            }
            _ => false,
        };
        let common = promotion::common(a, b).filter(|_| allowed).ok_or_else(|| mismatch(operator, a, b))?;
        let is_zero = |value| {
            matches!(
                value,
                Value::Int(0) | Value::Float32(0.0) | Value::Float64(0.0) | Value::Decimal(Decimal { units: 0, .. })
            )
        };
        if matches!(operator, Binary::Divide | Binary::Remainder)
            && self.settled(right).is_some_and(|by| is_zero(by.value(0)))
        {
            return Err(ExprError::new(DIVISION_BY_ZERO));
        }
        if common.is_integer() || common.is_float() {
            let args = vec![self.convert(left, common)?, self.convert(right, common)?];
            return self.make(Op::Binary(operator), args, common);
        }
        let ty = promotion::numeric_result(operator, a, b);
        // A sum that cannot overflow is of two values in its own type, which the kernel adds unchecked.
        let is_safe_sum =
            matches!(operator, Binary::Add | Binary::Subtract) && ty.precision() < DataType::MAX_PRECISION;
        let operand = |own: Type| if is_safe_sum { ty } else { promotion::numeric(own.whole_digits(), own.scale()) };
        let args = vec![self.convert(left, operand(a))?, self.convert(right, operand(b))?];
        let result = self.make(Op::Binary(operator), args, ty)?;
        if common == Type::Cy { self.convert(result, Type::Cy) } else { Ok(result) }
    }
}

fn mismatch(operator: Binary, a: Type, b: Type) -> ExprError {
    let error = ExprError::new(format!("`{}` cannot take {a} and {b}", operator.symbol()));
    let either = |is: fn(Type) -> bool| is(a) || is(b);
    let bitwise = matches!(operator, Binary::BitAnd | Binary::BitXor | Binary::BitOr);
    error.help(match () {
        () if bitwise && either(|ty| ty == Type::Bool) => "conditions are joined with && and ||",
        () if bitwise && either(Type::is_string) => "strings are joined with +",
        () if bitwise => "it takes two signed or two unsigned integers",
        () if a.is_integer() && b.is_integer() => {
            "DT_UI8 goes with no signed integer; cast one, or end a literal with UL"
        }
        () if operator == Binary::Remainder => "it takes integers",
        () if either(Type::is_string) && operator == Binary::Add => {
            "cast the other side to a string, as in (DT_WSTR,30)x"
        }
        () if either(Type::is_temporal) && !operator.compares() => "use DATEADD or DATEDIFF",
        () if either(Type::is_temporal) && either(Type::is_string) => {
            "cast the string, as in (DT_DBDATE)\"2024-02-29\""
        }
        () if either(Type::is_number) && either(Type::is_string) => "cast the string, as in (DT_I4)x",
        () if a == b && operator.compares() => "this type has only == and !=",
        () => "cast one side to the other's type",
    })
}
