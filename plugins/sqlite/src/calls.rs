//! The types of result columns that are plain calls, such as `count(*) AS n`, for when no value tells.
//!
//! SQLite gives expressions no type. Without this, a flow that works would be invalid on a day with no rows.

use penstock_sdk::prelude::*;

use crate::types::Affinity;

/// The type of the call that is named `column` in the SQL, or whose own text is that name.
pub fn type_of(column: &str, sql: &str) -> Option<DataType> {
    let own_text = || calls(&format!("select {column}")).into_iter().find(|(alias, _)| alias.is_empty());
    calls(sql).into_iter().rfind(|(alias, _)| alias == column).or_else(own_text).map(|(_, data_type)| data_type)
}

/// Each call that starts an item of a list and has a known type, with the word after it.
fn calls(sql: &str) -> Vec<(String, DataType)> {
    let words = words(sql);
    let word = |index: usize| words.get(index).copied().unwrap_or_default();
    let is = |index: usize, among: &[&str]| among.iter().any(|other| word(index).eq_ignore_ascii_case(other));
    let (mut open, mut calls) = (Vec::new(), Vec::new());
    for index in 0..words.len() {
        if is(index, &["("]) {
            open.push(index);
        } else if is(index, &[")"])
            && let Some(start @ 2..) = open.pop()
            && is(start - 2, &["select", "distinct", ","])
        {
            let data_type = match Affinity::of(word(index - 1)) {
                _ if is(start - 1, &["count", "length", "unixepoch"]) => DataType::Int64,
                _ if is(start - 1, &["sum", "total", "avg", "round", "julianday"]) => DataType::Float64,
                _ if !is(start - 1, &["cast"]) || !is(index - 2, &["as"]) => continue,
                Affinity::Numeric if word(index - 1).to_ascii_lowercase().contains("int") => DataType::Int64,
                Affinity::Numeric | Affinity::Real => DataType::Float64,
                Affinity::Text => DataType::STRING,
                Affinity::None => DataType::Binary,
            };
            let alias = word(if is(index + 1, &["as"]) { index + 2 } else { index + 1 });
            calls.push((alias.trim_matches(['"', '`', '[', ']']).to_owned(), data_type));
        }
    }
    calls
}

/// Words, symbols and whatever is in quotes, without comments.
fn words(mut sql: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = sql.chars().next() {
        let through = |end: &str| sql[1..].find(end).map_or(sql.len(), |at| 1 + at + end.len());
        let (length, is_word) = match first {
            '-' if sql.starts_with("--") => (through("\n"), false),
            '/' if sql.starts_with("/*") => (through("*/"), false),
            '\'' | '"' | '`' => (through(&sql[..1]), true),
            '[' => (through("]"), true),
            _ if in_word(first) => (sql.find(|c| !in_word(c)).unwrap_or(sql.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        words.extend(is_word.then_some(&sql[..length]));
        sql = &sql[length..];
    }
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_a_whole_call_tells_its_type() {
        let sql = "select * from (SELECT COUNT(*) AS n, /* , count(*) a */ cast(max(x, ')') as BigInt) [b c], \
                   'x' || count(*) as d, sum(x) + 1 as e, avg(x) from t)";
        let types = ["n", "a", "b c", "d", "e", "avg(x)", "sum(x) + 1"].map(|column| type_of(column, sql));
        assert_eq!(
            types,
            [Some(DataType::Int64), None, Some(DataType::Int64), None, None, Some(DataType::Float64), None]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_name_that_is_not_there_has_no_type(sql in r#"([(),'"\[é€ ]|--|/\*|cast|count| as ){0,20}"#) {
            prop_assert_eq!(type_of("n", &sql), None);
        }
    }
}
