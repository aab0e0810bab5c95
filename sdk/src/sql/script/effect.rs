//! What a statement's words say about the transaction that it can run in.

use crate::sql::Dialect;
use crate::sql::lexer::{Token, Tokens};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Control {
    Begins,
    Ends,
    /// It cannot run in a transaction.
    Apart,
}

pub(super) fn control(tokens: &Tokens<'_>, dialect: Dialect) -> Option<Control> {
    let words: Vec<Token<'_>> = tokens.words().take(4).collect();
    let is = |index: usize, among: &[&str]| words.get(index).is_some_and(|token| token.is_among(among));
    let has = |among: &[&str]| words.iter().any(|token| token.is_among(among));
    let is_apart = is(0, &["vacuum", "attach", "detach", "discard", "backup", "restore", "reconfigure"])
        || (is(0, &["create", "drop", "alter"]) && is(1, &["database"]))
        || (is(0, &["create", "drop"]) && is(1, &["tablespace"]))
        || (is(0, &["alter", "reindex"]) && is(1, &["system"]))
        || (is(0, &["reindex"]) && is(1, &["database", "schema"]))
        || (is(0, &["create", "drop", "reindex"]) && has(&["concurrently"]))
        || (is(0, &["pragma"]) && has(&["journal_mode", "foreign_keys", "wal_checkpoint", "synchronous"]));
    match dialect {
        _ if is_apart => Some(Control::Apart),
        // A batch's own transactions nest in the one around it.
        Dialect::SqlServer => changes_a_database(tokens).then_some(Control::Apart),
        _ if is(0, &["commit", "end", "abort"]) || (is(0, &["rollback"]) && !has(&["to"])) => Some(Control::Ends),
        Dialect::Oracle | Dialect::Db2 => None,
        _ => (is(0, &["begin"]) || (is(0, &["start"]) && is(1, &["transaction"]))).then_some(Control::Begins),
    }
}

/// Anywhere in a batch, as in `IF DB_ID('d') IS NULL CREATE DATABASE d`.
fn changes_a_database(tokens: &Tokens<'_>) -> bool {
    let mut follows_verb = false;
    tokens.words().any(|word| {
        let is_verb = word.is_among(&["create", "drop", "alter", "backup", "restore"]);
        std::mem::replace(&mut follows_verb, is_verb) && word.is("database")
    })
}

pub(super) fn is_query(tokens: &Tokens<'_>) -> bool {
    let changes =
        ["insert", "update", "delete", "merge", "into", "exec", "execute", "create", "drop", "alter", "truncate"];
    let first = tokens.words().find(|token| !token.is_among(&["(", ";"]));
    first.is_some_and(|first| first.is_among(&["select", "with", "values", "table", "show"]))
        && !tokens.words().any(|word| word.is_among(&changes))
}
