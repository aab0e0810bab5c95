//! Resolves the prefixes, variables and functions in an expression.

use penstock_sdk::Result;
use xmloxide::xpath::ast::{self, Axis, BinaryOp, NodeTest};
use xmloxide::xpath::lexer::{Lexer, Token};

use super::functions::Function;
use super::{Value, invalid};
use crate::tree::{Kind, Node, is_name, past_limit};

const MAX_TOKENS: usize = 2000;
const MAX_NESTING: usize = 24;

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

pub fn compile(text: &str, names: &dyn Names) -> Result<Expr> {
    let syntax =
        |error: xmloxide::xpath::lexer::XPathError| invalid(format!("this is not XPath 1.0: {}", error.message));
    let compiled = Lexer::new(text).tokenize().map_err(syntax).and_then(|tokens| {
        check_size(&tokens)?;
        convert(&xmloxide::xpath::parser::parse(text).map_err(syntax)?, names)
    });
    compiled.map_err(|error| error.value(text))
}

/// The parser recurses without a limit of its own.
fn check_size(tokens: &[Token]) -> Result<()> {
    let (mut brackets, mut minuses) = (0_usize, 0);
    for token in tokens {
        minuses = if *token == Token::Minus { minuses + 1 } else { 0 };
        match token {
            Token::LeftParen | Token::LeftBracket => brackets += 1,
            Token::RightParen | Token::RightBracket => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        if brackets > MAX_NESTING || minuses > 3 || tokens.len() > MAX_TOKENS {
            return Err(past_limit(format!("an XPath may have {MAX_TOKENS} parts, nested {MAX_NESTING} deep")));
        }
    }
    Ok(())
}

fn convert_all(all: &[ast::Expr], names: &dyn Names) -> Result<Vec<Expr>> {
    all.iter().map(|one| convert(one, names)).collect()
}

fn convert(mut written: &ast::Expr, names: &dyn Names) -> Result<Expr> {
    let boxed = |inner| convert(inner, names).map(Box::new);
    Ok(match written {
        ast::Expr::Number(number) => Expr::Constant(Value::Number(*number)),
        ast::Expr::String(text) => Expr::Constant(text.as_str().into()),
        ast::Expr::Variable(name) => Expr::Variable(
            names.variable(&expand(name, names)?).ok_or_else(|| invalid(format!("there is no variable `${name}`")))?,
        ),
        ast::Expr::BinaryOp { .. } => {
            let mut rest = Vec::new();
            while let ast::Expr::BinaryOp { op, left, right } = written {
                rest.push((*op, convert(right, names)?));
                written = left;
            }
            rest.reverse();
            Expr::Chain(boxed(written)?, rest)
        }
        ast::Expr::Union(..) => {
            let mut parts = Vec::new();
            while let ast::Expr::Union(left, right) = written {
                parts.push(convert(right, names)?);
                written = left;
            }
            parts.push(convert(written, names)?);
            parts.reverse();
            Expr::Union(parts)
        }
        ast::Expr::UnaryNeg(inner) => Expr::Negate(boxed(inner)?),
        ast::Expr::FunctionCall { name, args } => call(name, convert_all(args, names)?, names)?,
        ast::Expr::Path { steps } => path(Expr::Here, steps, names)?,
        ast::Expr::RootPath { steps } => path(Expr::Root, steps, names)?,
        ast::Expr::FilterPath { expr, steps } => path(convert(expr, names)?, steps, names)?,
        ast::Expr::Filter { expr, predicates } => Expr::Filter(boxed(expr)?, convert_all(predicates, names)?),
    })
}

fn call(name: &str, mut arguments: Vec<Expr>, names: &dyn Names) -> Result<Expr> {
    let Some((function, takes)) = Function::named(&expand(name, names)?, names.stylesheet().is_some()) else {
        if name.contains(':') && names.stylesheet().is_some() {
            return Ok(Expr::Unknown(name.into()));
        }
        return Err(invalid(format!("the function `{name}` is not supported")));
    };
    if !takes.contains(&arguments.len()) {
        return Err(invalid(format!("`{name}` cannot take {} arguments", arguments.len())));
    }
    // Prefixes are known only now, so a name that is written out is expanded here.
    if let Some(Expr::Constant(name)) = function.name_argument().and_then(|place| arguments.get_mut(place)) {
        *name = expand(&name.text(), names)?.into();
    }
    if function == Function::Document && arguments.len() == 1 {
        arguments.push(Expr::Constant(names.stylesheet().unwrap_or("").into()));
    }
    Ok(Expr::Call(function, arguments))
}

fn path(start: Expr, written: &[ast::Step], names: &dyn Names) -> Result<Expr> {
    let mut steps: Vec<Step> = Vec::new();
    for ast::Step { axis, node_test, predicates } in written {
        let principal = match axis {
            Axis::Attribute => Kind::Attribute,
            Axis::Namespace => Kind::Namespace,
            _ => Kind::Element,
        };
        let of_kind = |kind| Test { kind: Some(kind), ..Test::default() };
        let test = match node_test {
            NodeTest::Name(name) => Test::named(principal, name, names)?,
            NodeTest::Wildcard => of_kind(principal),
            NodeTest::PrefixWildcard(prefix) => Test::named(principal, &format!("{prefix}:*"), names)?,
            NodeTest::Node => Test::default(),
            NodeTest::Text => of_kind(Kind::Text),
            NodeTest::Comment => of_kind(Kind::Comment),
            NodeTest::ProcessingInstruction(target) => Test { local: target.clone(), ..of_kind(Kind::Instruction) },
        };
        let mut step = Step { axis: *axis, test, predicates: convert_all(predicates, names)? };
        // `//a` is one pass over the descendants, unless a predicate counts siblings.
        if step.axis == Axis::Child
            && !step.predicates.iter().any(Expr::is_positional)
            && steps.pop_if(|last| last.is_double_slash()).is_some()
        {
            step.axis = Axis::Descendant;
        }
        steps.push(step);
    }
    Ok(Expr::Path(start.into(), steps))
}

impl Step {
    pub fn is_double_slash(&self) -> bool {
        self.axis == Axis::DescendantOrSelf && self.test.kind.is_none() && self.predicates.is_empty()
    }
}
