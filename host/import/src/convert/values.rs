//! A property's value, from wherever it comes, as text, a flag, a path or SQL.

use super::{Connection, Converter};
use crate::doc::Doc;
use crate::expression::{self, Token, bare, quoted};
use crate::paths::{either_slash, is_windows};
use crate::setting::GIVEN;
use crate::xml::{Element, is_true};
use crate::{secrets, sql};

#[derive(Clone, Debug)]
pub enum Value {
    Fixed(String),
    /// As SSIS has it.
    Computed(String),
}

/// An expression on one of these changes no result.
const COSMETIC: [&str; 12] = [
    "Name",
    "Description",
    "DelayValidation",
    "LoggingMode",
    "DefaultBufferMaxRows",
    "DefaultBufferSize",
    "EngineThreads",
    "BLOBTempStoragePath",
    "BufferTempStoragePath",
    "ApplicationName",
    "ValidateExternalMetadata",
    "CommandTimeout",
];

impl Value {
    pub fn of_variable(name: &str) -> Self {
        Self::Computed(format!("@[{}]", name.trim()))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Fixed(text) if text.trim().is_empty())
    }

    pub fn as_expression(&self) -> String {
        match self {
            Self::Fixed(text) => quoted(text),
            Self::Computed(text) if expression::summands(text).is_some() => text.clone(),
            Self::Computed(text) => format!("({text})"),
        }
    }

    #[must_use]
    pub fn followed_by(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Fixed(start), Self::Fixed(end)) => Self::Fixed(format!("{start}{end}")),
            _ => Self::Computed(format!("{} + {}", self.as_expression(), other.as_expression())),
        }
    }
}

impl Converter<'_> {
    fn take<'e>(&mut self, owner: &'e Element, tag: &str, name: &str) -> Option<&'e str> {
        let is_it = |child: &&Element| child.tag == tag && child.str("Name").eq_ignore_ascii_case(name);
        let found = owner.children.iter().find(is_it)?;
        self.used.insert(std::ptr::from_ref(found).addr());
        Some(&found.text)
    }

    /// A property that cannot be an expression here: as it is given from outside, or else as `stored`.
    pub fn fixed<'e>(&mut self, owner: &'e Element, name: &str, stored: &'e str) -> &'e str {
        self.take(owner, GIVEN, name).unwrap_or(stored)
    }

    /// As in SSIS, a property expression goes before both.
    pub fn value(&mut self, owner: &Element, name: &str, stored: &str) -> Value {
        let fixed = self.fixed(owner, name, stored);
        match self.take(owner, "PropertyExpression", name).filter(|text| !text.trim().is_empty()) {
            Some(text) => Value::Computed(text.into()),
            None => Value::Fixed(fixed.into()),
        }
    }

    /// The expressions and given values of something that has been replaced whole.
    pub fn forget(&mut self, owner: &Element, prefix: &str) {
        let own = owner.children.iter().filter(|child| child.str("Name").starts_with(prefix));
        self.used.extend(own.map(|child| std::ptr::from_ref(child).addr()));
    }

    /// Notes the expressions and given values that nothing has asked for.
    pub fn leftovers(&mut self, owner: &Element) {
        for child in owner.children.iter().filter(|child| ["PropertyExpression", GIVEN].contains(&&*child.tag)) {
            let name = child.str("Name");
            let is_cosmetic = COSMETIC.iter().any(|own| name == *own || name.ends_with(&format!("[{own}]")));
            if self.used.contains(&std::ptr::from_ref(child).addr()) {
            } else if child.tag == GIVEN {
                self.look("configuration", format!("the value given for `{name}` has no effect"));
            } else if is_cosmetic {
                self.look(
                    "property expression",
                    format!("the expression for `{name}` is left out, as it changes no result"),
                );
            } else if !child.text.trim().is_empty() {
                let text = self.expression(&child.text, false);
                self.block(
                    "property expression",
                    format!("`{name}` cannot be computed here, and has its stored value; it was {text}"),
                );
            }
        }
    }

    pub fn text(&mut self, value: &Value) -> Doc {
        match value {
            Value::Fixed(text) if text.is_empty() => Doc::Null,
            Value::Fixed(text) => match secrets::find(text) {
                Some(_) => Doc::expr(self.expression(&quoted(text), false)),
                None => text.replace("\r\n", "\n").into(),
            },
            Value::Computed(text) => Doc::expr(self.expression(text, false)),
        }
    }

    /// Null for false.
    pub fn flag(&mut self, value: &Value) -> Doc {
        if let Value::Fixed(text) = value { crate::doc::when(is_true(text)).into() } else { self.text(value) }
    }

    /// One of two words, by a flag. `None` is the word that need not be written.
    pub fn choice(&mut self, flag: &Value, [yes, no]: [&str; 2], default: &str) -> Doc {
        match flag {
            Value::Fixed(text) => Some(if is_true(text) { yes } else { no }).filter(|word| *word != default).into(),
            Value::Computed(text) => {
                Doc::expr(format!("(DT_BOOL)({}) ? {} : {}", self.expression(text, false), quoted(yes), quoted(no)))
            }
        }
    }

    pub fn path(&mut self, value: &Value) -> Doc {
        match value {
            Value::Fixed(text) if text.trim().is_empty() => Doc::Null,
            Value::Fixed(text) => self.redirect(text.trim()).into(),
            Value::Computed(text) => {
                let rewritten = self.expression(text, true);
                match expression::variables(text).iter().any(|name| self.paths.queried.contains(name)) {
                    true => Doc::expr(self.mapping.paths.at_run_time(&rewritten)),
                    false => Doc::expr(rewritten),
                }
            }
        }
    }

    pub fn redirect(&mut self, written: &str) -> String {
        let (path, is_left) = self.mapping.paths.apply(written);
        if is_left {
            self.look("Windows path", "this is a Windows path; redirect it under `paths` in the mapping file");
        }
        path
    }

    /// An expression with the variables and paths that it has here. Lineage ids stay.
    pub fn rewritten(&mut self, text: &str, is_path: bool) -> Vec<Token> {
        let tokens = expression::tokens(text);
        let has_paths = tokens
            .iter()
            .any(|token| matches!(token, Token::Variable(name) if self.paths.related.contains(bare(name))));
        let mut rewritten = Vec::new();
        for token in tokens {
            match token {
                Token::Variable(name) => rewritten.push(Token::Variable(self.full_name(&name))),
                Token::Text(text)
                    if is_path
                        || has_paths && (is_windows(&text) || text.starts_with('\\') || text.ends_with('\\')) =>
                {
                    rewritten.push(Token::Text(self.redirect(&text)));
                }
                Token::Text(text) => rewritten.extend(self.without_passwords(&self.replaced(text))),
                other => rewritten.push(other),
            }
        }
        rewritten
    }

    pub fn expression(&mut self, text: &str, is_path: bool) -> String {
        expression::join(&either_slash(self.rewritten(text, is_path)))
    }

    /// `@a = …`, whose value is a path if `a` is.
    pub fn assignment(&mut self, text: &str) -> String {
        let is_path = expression::variables(text).first().is_some_and(|target| self.paths.within.contains(target));
        self.expression(text, is_path)
    }

    /// A string, with a sensitive parameter in the place of each password in it.
    fn without_passwords(&mut self, mut text: &str) -> Vec<Token> {
        let (mut tokens, symbol) = (Vec::new(), |text: &str| Token::Other(text.into()));
        while let Some(found) = secrets::find(text) {
            let name = format!("{}_password", self.place.last().map_or("package", String::as_str));
            let parameter = self.secret(&name, Some(found.value));
            let start = Token::Text(format!("{}{}", found.before, found.keyword));
            tokens.extend([start, symbol(" + "), Token::Variable(parameter), symbol(" + ")]);
            text = found.after;
        }
        tokens.push(Token::Text(text.into()));
        if tokens.len() > 1 { [vec![symbol("(")], tokens, vec![symbol(")")]].concat() } else { tokens }
    }

    /// SQL as it is, or as the mapping file replaces it. T-SQL that its database lacks is noted.
    pub fn sql(&mut self, value: &Value, connection: &Connection<'_>) -> Doc {
        let (Value::Fixed(text) | Value::Computed(text)) = value;
        if matches!(value, Value::Fixed(_))
            && let Some(replacement) = self.mapping.sql.get(&sql::id(text))
        {
            return replacement.into();
        }
        let pieces = if let Value::Computed(text) = value { self.strings_behind(text) } else { vec![text.clone()] };
        for piece in pieces {
            let (id, foreign) = (sql::id(&piece), sql::foreign(&piece, connection.target));
            if !foreign.is_empty() && !self.mapping.sql.contains_key(&id) {
                let reason = format!(
                    "this is T-SQL ({}), and `{}` is not SQL Server; rewrite it, here or as `{id}` under `sql` in the mapping file",
                    foreign.join(", "),
                    connection.name
                );
                if let Some(note) = self.look("T-SQL", reason) {
                    (note.id, note.sql) = (Some(id), Some(secrets::masked(&piece)));
                }
            }
        }
        match value {
            Value::Fixed(_) => self.text(&Value::Fixed(text.trim_end().trim_start_matches(['\r', '\n']).into())),
            Value::Computed(_) => self.text(value),
        }
    }

    /// A string or a variable's value, or what the mapping file has in its place because it is SQL.
    pub(super) fn replaced(&self, text: String) -> String {
        if self.mapping.sql.is_empty() {
            return text;
        }
        self.mapping.sql.get(&sql::id(&text)).and_then(|own| own.as_str()).map_or(text, Into::into)
    }

    /// A table's name, which the mapping file can replace as it can SQL.
    pub fn table(&mut self, value: &Value) -> Doc {
        match value {
            Value::Fixed(name) if self.mapping.sql.contains_key(name) => (&self.mapping.sql[name]).into(),
            value => self.text(value),
        }
    }

    /// The strings in an expression, and all that go into the variables which it mentions.
    fn strings_behind(&self, text: &str) -> Vec<String> {
        let (mut strings, mut waiting, mut seen) = (Vec::new(), vec![text], std::collections::HashSet::new());
        while let Some(expression) = waiting.pop() {
            for token in expression::tokens(expression) {
                match token {
                    Token::Text(text) => strings.push(text),
                    Token::Variable(name) if seen.insert(name.clone()) => {
                        let (value, expressions) = self.declared.sources(bare(&name));
                        strings.extend(value.map(Into::into));
                        waiting.extend(expressions);
                    }
                    _ => {}
                }
            }
        }
        strings
    }
}
