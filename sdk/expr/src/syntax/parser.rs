use super::lexer::{Token, tokens};
use super::{Binary, Literal, OPERATORS, Step, Unary};
use crate::error::{ExprError, Result, excerpt};
use crate::limits::{EXPRESSION_BYTES, NESTING};
use crate::types::Type;

/// Steps, each with its offset in the text.
pub type Steps = Vec<(Step, usize)>;

pub fn parse(text: &str) -> Result<Steps> {
    Parser::new(text)?.expression()
}

/// `@name = expression`: the variable, its offset and the expression.
pub fn parse_assignment(text: &str) -> Result<(&str, usize, Steps)> {
    let mut parser = Parser::new(text)?;
    match (parser.next(), parser.next()) {
        ((Token::Variable(name), at), (Token::Symbol("=" | ":="), _)) => Ok((name, at, parser.expression()?)),
        ((Token::Variable(_), _), (_, at)) | ((_, at), _) => {
            Err(ExprError::new("an assignment is expected here").help("write @name = expression").at(at))
        }
    }
}

/// Something begun and not yet ended.
enum Open {
    /// A step that waits for its last operand, and how tightly it binds.
    Operator(Step, u8),
    Parenthesis,
    Call,
    Question,
}

const CHOICE: u8 = 0;
const PREFIX: u8 = u8::MAX;

struct Parser<'a> {
    /// Reversed; the first, which is the end, is never taken.
    tokens: Vec<(Token<'a>, usize)>,
    open: Vec<(Open, usize)>,
    steps: Steps,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self> {
        if text.len() > EXPRESSION_BYTES {
            return Err(ExprError::new(format!("the expression passes the limit of {} MiB", EXPRESSION_BYTES >> 20))
                .help("a long list of values belongs in a lookup"));
        }
        let mut tokens = tokens(text)?;
        tokens.reverse();
        Ok(Self { tokens, open: Vec::new(), steps: Vec::new() })
    }

    fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[self.tokens.len().saturating_sub(ahead + 1)].0
    }

    fn next(&mut self) -> (Token<'a>, usize) {
        let last = self.tokens.len() - 1;
        if last == 0 { self.tokens[0].clone() } else { self.tokens.swap_remove(last) }
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let found = *self.peek(0) == Token::Symbol(symbol);
        if found {
            self.next();
        }
        found
    }

    fn begin(&mut self, open: Open, at: usize) -> Result<()> {
        if self.open.len() == NESTING {
            return Err(ExprError::new(format!("the expression is nested more than {NESTING} levels deep"))
                .help("split it into several, or move a long chain of choices to a lookup")
                .at(at));
        }
        self.open.push((open, at));
        Ok(())
    }

    /// Ends the open operators that bind at least this tightly.
    fn reduce(&mut self, tightness: u8) {
        let binds = |(open, _): &mut (Open, usize)| matches!(open, Open::Operator(_, own) if *own >= tightness);
        while let Some((Open::Operator(step, _), at)) = self.open.pop_if(binds) {
            self.steps.push((step, at));
        }
    }

    fn expression(mut self) -> Result<Steps> {
        loop {
            while !self.operand()? {}
            while self.close()? {}
            let (token, at) = self.next();
            if token == Token::End {
                self.reduce(CHOICE);
                return self.open.last().map_or(Ok(self.steps), |open| Err(unfinished(open)));
            }
            self.operator(&token, at)?;
        }
    }

    /// Reads a value and returns true, or something that comes before one.
    fn operand(&mut self) -> Result<bool> {
        let (token, at) = self.next();
        let prefix = |step| Open::Operator(step, PREFIX);
        let open = match token {
            Token::Symbol("-") => prefix(Step::Unary(Unary::Negate)),
            Token::Symbol("!") => prefix(Step::Unary(Unary::Not)),
            Token::Symbol("~") => prefix(Step::Unary(Unary::Complement)),
            Token::Symbol("(") if self.at_type() => prefix(Step::Cast(self.type_in_parentheses()?)),
            Token::Symbol("(") => Open::Parenthesis,
            Token::Word(name) if !name.eq_ignore_ascii_case("NULL") && self.eat("(") => {
                self.steps.push((Step::Open(name.into()), at));
                if self.eat(")") {
                    self.steps.push((Step::Close, at));
                    return Ok(true);
                }
                Open::Call
            }
            _ => {
                let value = self.value(token).map_err(|error| error.at(at))?;
                self.steps.push((value, at));
                return Ok(true);
            }
        };
        self.begin(open, at).map(|()| false)
    }

    fn value(&mut self, token: Token<'a>) -> Result<Step> {
        let is = |word: &str, keyword| word.eq_ignore_ascii_case(keyword);
        Ok(match token {
            Token::Literal(literal, ty) => Step::Literal(literal, ty),
            Token::Variable(name) => Step::Variable(name.into()),
            Token::Word(word) if is(word, "TRUE") => Step::Literal(Literal::Bool(true), Type::Bool),
            Token::Word(word) if is(word, "FALSE") => Step::Literal(Literal::Bool(false), Type::Bool),
            Token::Word(word) if is(word, "NULL") && self.eat("(") => {
                Step::Literal(Literal::Null, self.type_in_parentheses()?)
            }
            Token::Word(word) if is(word, "NULL") => {
                return Err(ExprError::new("NULL needs a type")
                    .help("write NULL(DT_I4) or NULL(DT_WSTR,1) for the value, and ISNULL(x) to test for it"));
            }
            Token::Word(source) | Token::Bracketed(source) if self.eat(".") => match self.next() {
                (Token::Word(name) | Token::Bracketed(name), _) => {
                    Step::Column { source: Some(source.into()), name: name.into() }
                }
                (other, at) => return Err(expected("a column's name", &other).at(at)),
            },
            Token::Word(name) | Token::Bracketed(name) => Step::Column { source: None, name: name.into() },
            Token::End if self.steps.is_empty() && self.open.is_empty() => {
                return Err(ExprError::new("the expression is empty"));
            }
            _ => return Err(expected("a value", &token)),
        })
    }

    /// After `(`: whether a cast follows. `(dt_start)` is a column, unless a value comes next.
    fn at_type(&self) -> bool {
        let Token::Word(name) = self.peek(0) else { return false };
        let looks_like_cast = match (self.peek(1), self.peek(2)) {
            (Token::Symbol(","), _) | (Token::Symbol(")"), Token::Symbol("(")) => true,
            (Token::Symbol(")"), Token::Symbol(_) | Token::End) => Type::is_name(name),
            (next, _) => *next == Token::Symbol(")"),
        };
        looks_like_cast && name.get(..3).is_some_and(|prefix| prefix.eq_ignore_ascii_case("DT_"))
    }

    fn type_in_parentheses(&mut self) -> Result<Type> {
        let (name, start) = match self.next() {
            (Token::Word(name), at) => (name, at),
            (other, at) => return Err(expected("a type such as DT_I4", &other).at(at)),
        };
        let mut parameters = Vec::new();
        while self.eat(",") {
            match self.next() {
                (Token::Literal(Literal::Units(value), Type::Int { .. }), _) => parameters.push(value),
                (other, at) => return Err(expected("a whole number", &other).at(at)),
            }
        }
        match self.next() {
            (Token::Symbol(")"), _) => Type::named(name, &parameters).map_err(|error| error.at(start)),
            (other, at) => Err(expected("`)`", &other).at(at)),
        }
    }

    /// Reads a `)`, if there is one.
    fn close(&mut self) -> Result<bool> {
        if *self.peek(0) != Token::Symbol(")") {
            return Ok(false);
        }
        let (_, at) = self.next();
        self.reduce(CHOICE);
        match self.open.pop() {
            Some((Open::Parenthesis, _)) => {}
            Some((Open::Call, start)) => self.steps.push((Step::Close, start)),
            Some(open) => return Err(unfinished(&open)),
            None => return Err(ExprError::new("this `)` closes nothing").at(at)),
        }
        Ok(true)
    }

    fn operator(&mut self, token: &Token<'a>, at: usize) -> Result<()> {
        if let Some(&(operator, _, tightness)) = OPERATORS.iter().find(|(_, symbol, _)| *token == Token::Symbol(symbol))
        {
            self.reduce(tightness);
            if matches!(operator, Binary::And | Binary::Or) {
                self.steps.push((Step::RightOf(operator), at));
            }
            return self.begin(Open::Operator(Step::Binary(operator), tightness), at);
        }
        if *token == Token::Symbol("?") {
            self.reduce(CHOICE + 1);
            self.steps.push((Step::Then, at));
            return self.begin(Open::Question, at);
        }
        self.reduce(CHOICE);
        match (token, self.open.last_mut()) {
            (Token::Symbol(":"), Some((open @ Open::Question, _))) => {
                *open = Open::Operator(Step::Choose, CHOICE);
                self.steps.push((Step::Else, at));
            }
            (Token::Symbol(","), Some((Open::Call, _))) => self.steps.push((Step::Comma, at)),
            (Token::Symbol(","), Some(open @ (Open::Question, _))) => return Err(unfinished(open)),
            _ => return Err(not_an_operator(token).at(at)),
        }
        Ok(())
    }
}

fn unfinished((open, at): &(Open, usize)) -> ExprError {
    ExprError::new(if matches!(open, Open::Question) { "this `?` has no `:`" } else { "a `(` here is not closed" })
        .at(*at)
}

fn expected(what: &str, found: &Token<'_>) -> ExprError {
    let found = match found {
        Token::Literal(Literal::Text(_), _) => "a string".into(),
        Token::Literal(..) => "a number".into(),
        Token::Word(text) | Token::Bracketed(text) | Token::Symbol(text) => format!("`{}`", excerpt(text)),
        Token::Variable(name) => format!("`@{}`", excerpt(name)),
        Token::End => "the end".into(),
    };
    ExprError::new(format!("expected {what} but found {found}"))
}

fn not_an_operator(token: &Token<'_>) -> ExprError {
    let error = expected("an operator", token);
    match token {
        Token::Symbol("=" | ":=") => error.help("write == to compare"),
        Token::Symbol("<>") => error.help("write != for unequal"),
        Token::Word(word) => error.help(match word.to_ascii_uppercase().as_str() {
            "AND" => "write &&",
            "OR" => "write ||",
            "IS" => "write ISNULL(x) or !ISNULL(x)",
            "LIKE" => "use CONTAINS, STARTSWITH, ENDSWITH or REGEXMATCH",
            _ => "a name with spaces goes in brackets, as in [Order Date], and text in double quotes",
        }),
        _ => error,
    }
}
