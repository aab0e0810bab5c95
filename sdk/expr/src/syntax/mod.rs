//! Text to postfix steps. Nothing here or later recurses, so no expression can overflow the stack.

mod lexer;
mod parser;

pub use parser::{parse, parse_assignment};

use crate::types::Type;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Null,
    Bool(bool),
    /// The number that the type stores.
    Units(i128),
    /// The bits of an `f64`.
    Float(u64),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    Less,
    Greater,
    AtMost,
    AtLeast,
    Equal,
    Unequal,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

/// Each operator's symbol and how tightly it binds.
const OPERATORS: [(Binary, &str, u8); 16] = [
    (Binary::Multiply, "*", 9),
    (Binary::Divide, "/", 9),
    (Binary::Remainder, "%", 9),
    (Binary::Add, "+", 8),
    (Binary::Subtract, "-", 8),
    (Binary::Less, "<", 7),
    (Binary::Greater, ">", 7),
    (Binary::AtMost, "<=", 7),
    (Binary::AtLeast, ">=", 7),
    (Binary::Equal, "==", 6),
    (Binary::Unequal, "!=", 6),
    (Binary::BitAnd, "&", 5),
    (Binary::BitXor, "^", 4),
    (Binary::BitOr, "|", 3),
    (Binary::And, "&&", 2),
    (Binary::Or, "||", 1),
];

impl Binary {
    pub fn symbol(self) -> &'static str {
        OPERATORS[self as usize].1
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Less | Self::Greater | Self::AtMost | Self::AtLeast | Self::Equal | Self::Unequal)
    }
}

/// One step of a stack machine. Those that only mark a place tell where a branch begins.
#[derive(Debug)]
pub enum Step {
    Literal(Literal, Type),
    Column { source: Option<String>, name: String },
    Variable(String),
    Unary(Unary),
    Cast(Type),
    // Before the right side of `&&` or `||`.
    RightOf(Binary),
    Binary(Binary),
    // `a ? b : c` is `a Then b Else c Choose`.
    Then,
    Else,
    Choose,
    // `F(a, b)` is `Open a Comma b Close`.
    Open(String),
    Comma,
    Close,
}
