//! Reads an expression, resolving its prefixes, variables and functions.

use penstock_sdk::{Error, Result};
use xmloxide::xpath::ast::{Axis, BinaryOp};

use super::expr::{Step, expand};
use super::functions::Function;
use super::{Expr, Names, Test, Value, invalid};
use crate::tree::{Kind, is_name_character, is_space, past_limit};

const MAX_NESTING: usize = 24;

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, BinaryOp)]; 6] = [
    &[("or", BinaryOp::Or)],
    &[("and", BinaryOp::And)],
    &[("=", BinaryOp::Eq), ("!=", BinaryOp::Neq)],
    &[("<=", BinaryOp::Lte), ("<", BinaryOp::Lt), (">=", BinaryOp::Gte), (">", BinaryOp::Gt)],
    &[("+", BinaryOp::Add), ("-", BinaryOp::Sub)],
    &[("*", BinaryOp::Mul), ("div", BinaryOp::Div), ("mod", BinaryOp::Mod)],
];

pub fn compile(text: &str, names: &dyn Names) -> Result<Expr> {
    let mut parser = Parser { rest: text.trim_start_matches(is_space), names, depth: 0 };
    let whole = parser
        .chain(0)
        .and_then(|expr| if parser.rest.is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) });
    whole.map_err(|error| error.value(text))
}

struct Parser<'a> {
    /// It never starts with a space.
    rest: &'a str,
    names: &'a dyn Names,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        let place = match &self.rest[..self.rest.floor_char_boundary(20)] {
            "" => "the end".into(),
            next => format!("`{next}`"),
        };
        invalid(format!("this is not XPath 1.0: expected {what} at {place}"))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start_matches(is_space);
        taken
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_word = symbol.starts_with(char::is_alphabetic);
        let is_next = if is_word { self.name() == symbol } else { self.rest.starts_with(symbol) };
        self.take(if is_next { symbol.len() } else { 0 });
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// The name, `prefix:*` or `*` that comes next; empty if none does.
    fn name(&self) -> &'a str {
        let part = |text: &str| match text.chars().next() {
            Some('*') => 1,
            None | Some('0'..='9' | '-' | '.') => 0,
            _ => text.find(|it| !is_name_character(it)).unwrap_or(text.len()),
        };
        let first = part(self.rest);
        let second = self.rest[first..].strip_prefix(':').map_or(0, part);
        &self.rest[..if first > 0 && second > 0 { first + 1 + second } else { first }]
    }

    fn name_is_followed_by(&self, symbol: &str) -> bool {
        !self.name().is_empty() && self.rest[self.name().len()..].trim_start_matches(is_space).starts_with(symbol)
    }

    fn nested(&mut self) -> Result<Expr> {
        if self.depth == MAX_NESTING {
            return Err(past_limit(format!("an XPath's brackets may be nested {MAX_NESTING} deep")));
        }
        self.depth += 1;
        self.chain(0).inspect(|_| self.depth -= 1)
    }

    fn chain(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.signed() };
        let (first, mut rest) = (self.chain(level + 1)?, Vec::new());
        while let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            rest.push((*operator, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Chain(first.into(), rest) })
    }

    fn signed(&mut self) -> Result<Expr> {
        let minuses = std::iter::from_fn(|| self.eat("-").then_some(())).count();
        let mut parts = vec![self.path()?];
        while self.eat("|") {
            parts.push(self.path()?);
        }
        let union = if parts.len() == 1 { parts.remove(0) } else { Expr::Union(parts) };
        let negations = if minuses == 0 { 0 } else { 2 - minuses % 2 };
        Ok((0..negations).fold(union, |inner, _| Expr::Negate(inner.into())))
    }

    fn path(&mut self) -> Result<Expr> {
        let mut steps = Vec::new();
        let start = if self.rest.starts_with('/') {
            let after = Self { rest: self.rest[1..].trim_start_matches(is_space), ..*self };
            if after.name().is_empty() && !after.rest.starts_with(['/', '.', '@']) {
                self.take(1);
            }
            Expr::Root
        } else if let Some(primary) = self.primary()? {
            let predicates = self.predicates()?;
            let filtered = if predicates.is_empty() { primary } else { Expr::Filter(primary.into(), predicates) };
            if !self.rest.starts_with('/') {
                return Ok(filtered);
            }
            filtered
        } else {
            steps.push(self.step()?);
            Expr::Here
        };
        while self.rest.starts_with('/') {
            let is_double = self.eat("//") || !self.eat("/");
            let mut step = self.step()?;
            // `//a` is one pass over the descendants, unless a predicate counts siblings.
            if is_double && step.axis == Axis::Child && !step.predicates.iter().any(Expr::is_positional) {
                step.axis = Axis::Descendant;
            } else if is_double {
                steps.push(Step::along(Axis::DescendantOrSelf));
            }
            steps.push(step);
        }
        Ok(Expr::Path(start.into(), steps))
    }

    fn predicates(&mut self) -> Result<Vec<Expr>> {
        let mut all = Vec::new();
        while self.eat("[") {
            all.push(self.nested()?);
            self.expect("]")?;
        }
        Ok(all)
    }

    fn literal(&mut self) -> Result<Option<&'a str>> {
        let Some(quote) = self.rest.chars().next().filter(|it| matches!(it, '"' | '\'')) else { return Ok(None) };
        let length = self.rest[1..].find(quote).ok_or_else(|| self.expected("a closing quote for the text"))?;
        Ok(Some(&self.take(length + 2)[1..=length]))
    }

    fn primary(&mut self) -> Result<Option<Expr>> {
        let digits =
            &self.rest[..self.rest.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(self.rest.len())];
        Ok(Some(if let Ok(number) = digits.parse() {
            self.take(digits.len());
            Expr::Constant(Value::Number(number))
        } else if let Some(text) = self.literal()? {
            Expr::Constant(text.into())
        } else if self.eat("$") {
            let name = self.take(self.name().len());
            let variable = self.names.variable(&expand(name, self.names)?);
            Expr::Variable(variable.ok_or_else(|| invalid(format!("there is no variable `${name}`")))?)
        } else if self.eat("(") {
            let inner = self.nested()?;
            self.expect(")")?;
            inner
        } else if self.name_is_followed_by("(") && self.name() != "*" && node_kind(self.name()).is_none() {
            let (name, mut arguments) = (self.take(self.name().len()), Vec::new());
            self.expect("(")?;
            while !self.eat(")") {
                if !arguments.is_empty() && !self.eat(",") {
                    return Err(self.expected("`,` or `)`"));
                }
                arguments.push(self.nested()?);
            }
            call(name, arguments, self.names)?
        } else {
            return Ok(None);
        }))
    }

    fn step(&mut self) -> Result<Step> {
        if self.eat("..") {
            return Ok(Step::along(Axis::Parent));
        } else if self.eat(".") {
            return Ok(Step::along(Axis::Self_));
        }
        let axis = if self.name_is_followed_by("::") {
            let axis = Axis::parse(self.name()).ok_or_else(|| self.expected("an axis"))?;
            self.take(self.name().len());
            self.expect("::").map(|()| axis)?
        } else if self.eat("@") {
            Axis::Attribute
        } else {
            Axis::Child
        };
        let kind = node_kind(self.name()).filter(|_| self.name_is_followed_by("("));
        let test = match (self.take(self.name().len()), kind, axis) {
            ("", ..) => return Err(self.expected("a name or a value")),
            (_, Some(kind), _) => {
                self.expect("(")?;
                let target = if kind == Some(Kind::Instruction) { self.literal()? } else { None };
                self.expect(")").map(|()| Test { kind, uri: None, local: target.map(Into::into) })?
            }
            (name, None, Axis::Attribute) => Test::named(Kind::Attribute, name, self.names)?,
            (name, None, Axis::Namespace) => Test::named(Kind::Namespace, name, self.names)?,
            (name, None, _) => Test::named(Kind::Element, name, self.names)?,
        };
        Ok(Step { axis, test, predicates: self.predicates()? })
    }
}

/// What a test such as `text()` asks for.
fn node_kind(name: &str) -> Option<Option<Kind>> {
    match name {
        "node" => Some(None),
        "text" => Some(Some(Kind::Text)),
        "comment" => Some(Some(Kind::Comment)),
        "processing-instruction" => Some(Some(Kind::Instruction)),
        _ => None,
    }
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
