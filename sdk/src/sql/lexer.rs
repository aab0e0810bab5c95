//! Tells SQL's words from its strings, quoted names and comments.

use std::ops::Range;

use super::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// White space or a comment.
    Blank,
    Word,
    /// A string or a quoted name.
    Quoted,
    /// A string, name or comment that never ends.
    Unclosed,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_among(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }
}

/// Reads as it goes, so that a long script takes no memory. Clone it to look ahead.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    sql: &'a str,
    at: usize,
    dialect: Dialect,
}

impl<'a> Tokens<'a> {
    /// The range starts and ends between tokens.
    pub fn new(sql: &'a str, range: Range<usize>, dialect: Dialect) -> Self {
        Self { sql: &sql[..range.end], at: range.start, dialect }
    }

    /// The tokens that are left, but for blanks.
    pub fn words(&self) -> impl Iterator<Item = Token<'a>> + Clone + use<'a> {
        self.clone().filter(|token| token.kind != Kind::Blank)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let (start, rest) = (self.at, Some(&self.sql[self.at..]).filter(|rest| !rest.is_empty())?);
        let (kind, length) = match next(rest, self.dialect) {
            (kind, Some(length)) => (kind, length),
            (_, None) => (Kind::Unclosed, rest.len()),
        };
        self.at += length;
        Some(Token { kind, text: &rest[..length], start })
    }
}

fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !(c.is_ascii() || is_blank(c))
}

/// The kind and length of the token that `text` starts with.
fn next(text: &str, dialect: Dialect) -> (Kind, Option<usize>) {
    let run = |within: fn(char) -> bool| Some(text.find(|c| !within(c)).unwrap_or(text.len()));
    let (is_postgres, is_mysql) = (dialect == Dialect::Postgres, dialect == Dialect::MySql);
    match text.as_bytes() {
        [b'-', b'-', b'!'..=u8::MAX, ..] if is_mysql => (Kind::Symbol, Some(1)),
        [b'-', b'-', ..] if is_postgres => (Kind::Blank, run(|c| c != '\n' && c != '\r')),
        [b'-', b'-', ..] => (Kind::Blank, run(|c| c != '\n')),
        [b'#', ..] if is_mysql => (Kind::Blank, run(|c| c != '\n')),
        // MySQL runs what such a comment holds.
        [b'/', b'*', b'!', ..] if is_mysql => (Kind::Quoted, comment(text, false)),
        [b'/', b'*', ..] => (Kind::Blank, comment(text, is_postgres || dialect == Dialect::SqlServer)),
        [quote @ (b'\'' | b'"'), ..] => (Kind::Quoted, quoted(text, 1, *quote, is_mysql)),
        [b'e' | b'E', b'\'', ..] if is_postgres => (Kind::Quoted, quoted(text, 2, b'\'', true)),
        [b'q' | b'Q', b'\'', ..] if dialect == Dialect::Oracle => (Kind::Quoted, oracle_quoted(text)),
        [b'`', ..] if is_mysql || dialect == Dialect::Sqlite => (Kind::Quoted, quoted(text, 1, b'`', false)),
        [b'[', ..] if matches!(dialect, Dialect::SqlServer | Dialect::Sqlite) => {
            (Kind::Quoted, quoted(text, 1, b']', false))
        }
        [b'$', ..] if is_postgres => dollar_quoted(text),
        [b'?', b'?', ..] | [b':', b':', ..] | [b'@', b'@', ..] => (Kind::Symbol, Some(2)),
        _ if text.starts_with(is_blank) => (Kind::Blank, run(is_blank)),
        _ if text.starts_with(in_word) => (Kind::Word, run(in_word)),
        _ => (Kind::Symbol, text.chars().next().map(char::len_utf8)),
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn quoted(text: &str, mut at: usize, close: u8, backslash_escapes: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    loop {
        at += match *bytes.get(at)? {
            b'\\' if backslash_escapes => 2,
            byte if byte == close && bytes.get(at + 1) == Some(&close) => 2,
            byte if byte == close => return Some(at + 1),
            _ => 1,
        };
    }
}

fn comment(text: &str, nests: bool) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match text.as_bytes().get(at..at + 2)? {
            b"*/" => (at + 2, depth - 1),
            b"/*" if nests => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// `q'[it's]'`
fn oracle_quoted(text: &str) -> Option<usize> {
    let open = text[2..].chars().next()?;
    let close = "[{(<".find(open).map_or(open, |pair| [']', '}', ')', '>'][pair]);
    let start = 2 + open.len_utf8();
    text[start..].find(&format!("{close}'")).map(|end| start + end + close.len_utf8() + 1)
}

fn dollar_quoted(text: &str) -> (Kind, Option<usize>) {
    let name = text[1..].find(|c: char| c == '$' || !in_word(c)).unwrap_or(text.len() - 1);
    if !text[1 + name..].starts_with('$') || text[1..].starts_with(|c: char| c.is_ascii_digit()) {
        return (Kind::Symbol, Some(1));
    }
    let (tag, body) = text.split_at(name + 2);
    (Kind::Quoted, body.find(tag).map(|end| end + 2 * tag.len()))
}
