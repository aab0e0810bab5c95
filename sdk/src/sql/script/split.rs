//! Finds where a script's statements or batches end.

use std::ops::Range;

use crate::sql::Dialect;
use crate::sql::lexer::{Kind, Token, Tokens};
use crate::{Error, Result};

const MOST_REPEATS: usize = 100_000;
/// Each repeat is a copy, of its text and about this much more.
const BYTES_PER_COPY: usize = 128;
const MOST_COPIED_BYTES: usize = 64 << 20;

const VERBS: [&str; 20] = [
    "alter", "analyze", "begin", "call", "comment", "commit", "create", "delete", "do", "drop", "go", "grant",
    "insert", "merge", "pragma", "rollback", "select", "truncate", "update", "with",
];

/// The bytes of each statement or batch, without the blanks around it, and how often it runs.
pub(super) fn split(sql: &str, dialect: Dialect) -> Result<Vec<(Range<usize>, usize)>> {
    let mut tokens = Tokens::new(sql, 0..sql.len(), dialect);
    let (mut pieces, mut piece, mut body) = (Vec::new(), None::<Range<usize>>, Body::default());
    let (mut starts_line, mut copied) = (true, 0usize);
    while let Some(token) = tokens.next() {
        match token.kind {
            Kind::Blank => {
                starts_line |= token.text.contains('\n');
                continue;
            }
            Kind::Unclosed => {
                let message = "this string, name or comment is never closed";
                return Err(Error::new("sql.syntax", message).offset(token.start));
            }
            _ => {}
        }
        let separator = if std::mem::take(&mut starts_line) { separator(&token, &mut tokens, dialect) } else { None };
        if separator.is_none() && (dialect == Dialect::SqlServer || !body.ends_at(&token, &tokens, dialect)) {
            piece.get_or_insert(token.start..token.start).end = token.end();
            continue;
        }
        body = Body::default();
        let (Some(piece), repeats) = (piece.take(), separator.unwrap_or(1)) else { continue };
        copied = copied.saturating_add(repeats.saturating_sub(1).saturating_mul(piece.len() + BYTES_PER_COPY));
        if !(1..=MOST_REPEATS).contains(&repeats) || copied > MOST_COPIED_BYTES {
            let most = MOST_COPIED_BYTES >> 20;
            let message = format!("`GO` runs a batch from 1 to {MOST_REPEATS} times, and repeats {most} MB at most");
            return Err(Error::new("sql.syntax", message).offset(token.start).help("write a loop instead"));
        }
        pieces.push((piece, repeats));
    }
    pieces.extend(piece.map(|piece| (piece, 1)));
    Ok(pieces)
}

/// The count of `GO`, `GO 5` or Oracle's `/` alone on a line. Moves past the count if it has one.
fn separator(first: &Token<'_>, tokens: &mut Tokens<'_>, dialect: Dialect) -> Option<usize> {
    if !(first.is("go") || (dialect == Dialect::Oracle && first.is("/"))) {
        return None;
    }
    let (mut ahead, mut after, mut count) = (tokens.clone(), tokens.clone(), None);
    while let Some(token) = ahead.next() {
        match token.kind {
            Kind::Blank if token.text.contains('\n') => break,
            Kind::Blank => {}
            _ if count.is_none() && token.text.bytes().all(|byte| byte.is_ascii_digit()) => {
                (count, after) = (Some(token.text.parse().unwrap_or(usize::MAX)), ahead.clone());
            }
            _ => return None,
        }
    }
    // Elsewhere `go` may be a name, but then no statement follows it.
    let may_be_name = first.is("go") && dialect != Dialect::SqlServer;
    if may_be_name && after.words().next().is_some_and(|next| !next.is_among(&VERBS)) {
        return None;
    }
    *tokens = after;
    Some(count.unwrap_or(1))
}

/// How far a statement has got into a trigger's or routine's body, whose semicolons do not end it.
#[derive(Default)]
struct Body {
    words: usize,
    creates: bool,
    is_routine: bool,
    brackets: usize,
    blocks: usize,
    after_end: bool,
    after_mark: bool,
}

impl Body {
    fn ends_at(&mut self, token: &Token<'_>, rest: &Tokens<'_>, dialect: Dialect) -> bool {
        self.words += 1;
        self.creates |= self.words == 1 && token.is("create");
        self.creates = self.creates && self.words < 12 && !token.is_among(&["table", "view", "index"]);
        self.is_routine |= self.creates && token.is_among(&["trigger", "function", "procedure", "package"]);
        self.is_routine |= self.words == 1
            && matches!(dialect, Dialect::Oracle | Dialect::Db2)
            && token.is_among(&["begin", "declare"]);
        match token.text {
            "(" => self.brackets += 1,
            ")" => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        if self.is_routine {
            self.count_blocks(token, rest);
        }
        token.is(";") && self.brackets + self.blocks == 0 && !(self.is_routine && dialect == Dialect::Oracle)
    }

    fn count_blocks(&mut self, token: &Token<'_>, rest: &Tokens<'_>) {
        let follows_end = std::mem::replace(&mut self.after_end, token.is("end"));
        let follows_mark = std::mem::replace(&mut self.after_mark, token.is_among(&[".", "@"]));
        let comes_before = |words: &[&str]| rest.words().next().is_some_and(|next| next.is_among(words));
        // As in `new.end` and `(begin, end)`, these words can be names.
        if follows_mark || self.brackets > 0 {
            return;
        }
        if !follows_end && token.is_among(&["begin", "case"]) && !comes_before(&["=", ","]) {
            self.blocks += 1;
        } else if token.is("end") && !comes_before(&["if", "loop", "while", "repeat", "for"]) {
            self.blocks = self.blocks.saturating_sub(1);
        }
    }
}
