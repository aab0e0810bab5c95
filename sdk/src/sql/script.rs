//! SQL as people write it: several statements, with `?` and named parameters.

mod effect;
mod split;

use std::collections::HashMap;

use self::effect::Control;
use super::lexer::{Kind, Tokens};
use super::{Dialect, Effect, Statement};
use crate::{Error, Result};

/// The parameters that are given with some SQL, which decide what in it is taken for one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Parameters<'a> {
    /// The text goes to the database as it is.
    None,
    /// Each `?` is the next of so many, and `??` is a question mark.
    Positional(usize),
    /// `:name` and `@name`, in any case, for these names alone.
    Named(&'a [&'a str]),
}

/// A statement of a [`Script`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parsed {
    /// Its effect is `Writes` unless it plainly commits itself: any query may call a function that writes.
    pub statement: Statement,
    /// For each of its places, which of the given parameters goes there.
    pub parameters: Vec<usize>,
    /// Where it starts in the script, in bytes.
    pub offset: usize,
    /// It starts as a query does, and has no word that changes a table.
    pub is_query: bool,
}

/// Statements between semicolons or, for SQL Server, batches between lines of `GO`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Script {
    pub statements: Vec<Parsed>,
    /// It starts a transaction that it does not end.
    pub leaves_transaction_open: bool,
}

impl Script {
    /// An error has the offset of its cause. Every parameter that is given must be used.
    pub fn parse(sql: &str, dialect: Dialect, given: Parameters<'_>) -> Result<Self> {
        let mut script = Self { statements: Vec::new(), leaves_transaction_open: false };
        let mut places = Places::new(given);
        for (range, repeats) in split::split(sql, dialect)? {
            let (offset, tokens) = (range.start, Tokens::new(sql, range, dialect));
            let control = effect::control(&tokens, dialect);
            if let Some(Control::Begins | Control::Ends) = control {
                script.leaves_transaction_open = control == Some(Control::Begins);
            }
            let is_query = effect::is_query(&tokens);
            let (statement, parameters) = places.mark(tokens);
            let statement = statement.with_effect(control.map_or(Effect::Writes, |_| Effect::CommitsItself));
            script.statements.extend(std::iter::repeat_n(Parsed { statement, parameters, offset, is_query }, repeats));
        }
        places.check_use().map(|()| script)
    }

    /// The one statement of a script that may have no more.
    pub fn into_single(mut self) -> Result<Parsed> {
        match self.statements.get(1) {
            Some(second) => Err(Error::new("sql.syntax", "only one statement can stand here").offset(second.offset)),
            None => self.statements.pop().ok_or_else(|| Error::new("sql.syntax", "there is no statement")),
        }
    }
}

/// Finds the places of the given parameters, in one statement after another.
struct Places<'a> {
    given: Parameters<'a>,
    marks: usize,
    /// By name in lower case.
    named: HashMap<String, usize>,
    is_used: Vec<bool>,
}

/// These cannot stand among a procedure's arguments, and SQL Server needs no semicolon before them.
const AFTER_CALL: [&str; 11] =
    [";", "select", "set", "where", "if", "while", "when", "insert", "update", "delete", "merge"];

impl<'a> Places<'a> {
    fn new(given: Parameters<'a>) -> Self {
        let names = if let Parameters::Named(names) = given { names } else { &[] };
        let named = names.iter().enumerate().rev();
        let named = named.map(|(index, name)| (name.trim_start_matches([':', '@']).to_lowercase(), index)).collect();
        Self { given, marks: 0, named, is_used: vec![false; names.len()] }
    }

    fn mark(&mut self, mut tokens: Tokens<'_>) -> (Statement, Vec<usize>) {
        let (mut statement, mut parameters) = (Statement::new(Effect::Writes, ""), Vec::new());
        // After `exec`: whether the procedure has been named.
        let mut call = None;
        while let Some(token) = tokens.next() {
            if token.is_among(&["exec", "execute"]) {
                call = Some(false);
            } else if call.is_some() && token.is_among(&AFTER_CALL) {
                call = None;
            } else if matches!(token.kind, Kind::Word | Kind::Quoted) {
                call = call.and(Some(true));
            }
            let parameter = match (token.text, self.given) {
                ("??", Parameters::Positional(_)) => {
                    statement = statement.text("?");
                    continue;
                }
                ("?", Parameters::Positional(_)) => {
                    self.marks += 1;
                    Some(self.marks - 1)
                }
                (":" | "@", Parameters::Named(_)) => self.take_name(&mut tokens, token.is("@") && call == Some(true)),
                _ => None,
            };
            parameters.extend(parameter);
            statement = if parameter.is_some() { statement.parameter() } else { statement.text(token.text) };
        }
        (statement, parameters)
    }

    /// Takes the next token if it is the name of a parameter.
    fn take_name(&mut self, tokens: &mut Tokens<'_>, among_arguments: bool) -> Option<usize> {
        let mut ahead = tokens.clone();
        let name = ahead.next().filter(|name| name.kind == Kind::Word)?;
        let index = *self.named.get(&name.text.to_lowercase())?;
        // In `exec p @id = @id`, the first is the procedure's own name for it.
        if among_arguments && ahead.words().next().is_some_and(|next| next.is("=")) {
            return None;
        }
        (*tokens, self.is_used[index]) = (ahead, true);
        Some(index)
    }

    fn check_use(&self) -> Result<()> {
        let problem = match self.given {
            Parameters::Positional(count) if count != self.marks => Some((
                format!("the SQL has {} `?` for {count} parameters", self.marks),
                "write `??` for a question mark",
            )),
            Parameters::Named(names) => self.is_used.iter().position(|is_used| !is_used).map(|index| {
                (format!("the SQL does not use the parameter `{}`", names[index]), "write it as :name or @name")
            }),
            _ => None,
        };
        problem.map_or(Ok(()), |(message, help)| Err(Error::new("sql.parameters", message).help(help)))
    }
}
