//! Expressions, taken apart only as far as is needed to rename what they mention.

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// A string's value.
    Text(String),
    /// Its name, without the `@` and brackets.
    Variable(String),
    /// A column, by its lineage id.
    Lineage(String),
    /// Anything else, as it is to be written.
    Other(String),
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Never fails: what is no expression is kept as it is, for validation to explain.
pub fn tokens(mut rest: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let word_from = |start: usize| start + rest[start..].find(|c| !is_word(c)).unwrap_or(rest.len() - start);
        let other = |length: usize| (Token::Other(rest[..length].into()), length);
        let (token, length) = match first {
            '"' => string(rest).unwrap_or_else(|| other(rest.len())),
            '@' if rest[1..].starts_with('[') => match rest.find(']') {
                Some(end) => (Token::Variable(rest[2..end].into()), end + 1),
                None => other(rest.len()),
            },
            '@' => (Token::Variable(rest[1..word_from(1)].into()), word_from(1)),
            '#' if rest[1..].starts_with('{') => match closing_brace(rest) {
                Some(end) => (Token::Lineage(rest[2..end].into()), end + 1),
                None => other(rest.len()),
            },
            '#' => (Token::Lineage(rest[1..word_from(1)].into()), word_from(1)),
            '[' => match rest.split_once(']') {
                Some((name, after)) if after.trim_start().starts_with('(') => {
                    (Token::Other(name[1..].into()), name.len() + 1)
                }
                Some((name, _)) => other(name.len() + 1),
                None => other(rest.len()),
            },
            _ if is_word(first) => other(word_from(0)),
            _ => other(first.len_utf8()),
        };
        tokens.push(token);
        rest = &rest[length..];
    }
    tokens
}

/// A name within a lineage id may have braces of its own.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.find(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == '}' && depth == 0
    })
}

/// The string at the start of `text`, and how long it is there.
fn string(text: &str) -> Option<(Token, usize)> {
    let (mut units, mut characters) = (Vec::new(), text.char_indices().skip(1));
    loop {
        let character = match characters.next()? {
            (at, '"') => return Some((Token::Text(String::from_utf16_lossy(&units)), at + 1)),
            (at, '\\') => match characters.next()?.1 {
                'x' => {
                    units.push(u16::from_str_radix(text.get(at + 2..at + 6)?, 16).ok()?);
                    characters.nth(3);
                    continue;
                }
                letter => "\"\"\\\\a\x07b\x08f\x0cn\nr\rt\tv\x0b"
                    .as_bytes()
                    .chunks(2)
                    .find(|pair| char::from(pair[0]) == letter)?[1]
                    .into(),
            },
            (_, character) => character,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
}

/// A string as an expression. Line ends stay, so that SQL in it keeps its shape.
pub fn quoted(text: &str) -> String {
    let keeps_lines = text.trim().contains('\n');
    let escaped = |character: char| match character {
        '\n' | '\t' if keeps_lines => character.into(),
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if character.is_control() => format!("\\x{:04X}", u32::from(character)),
        _ => character.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

pub fn column(name: &str) -> String {
    let is_plain =
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(|c| c.is_ascii() && is_word(c));
    let is_keyword =
        ["true", "false", "null"].iter().any(|word| name.eq_ignore_ascii_case(word)) || name.starts_with("DT_");
    if is_plain && !is_keyword { name.into() } else { format!("[{name}]") }
}

pub fn join(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        match token {
            Token::Text(value) => text += &quoted(value),
            Token::Variable(name) if name.chars().all(is_word) => text += &format!("@{name}"),
            Token::Variable(name) => text += &format!("@[{name}]"),
            Token::Lineage(id) => text += &format!("#{id}"),
            Token::Other(piece) if piece == "\r" || piece == " " && text.ends_with(' ') => {}
            Token::Other(piece) => text += piece,
        }
    }
    text.trim().into()
}

/// The variables that an expression mentions, without their namespaces.
pub fn variables(expression: &str) -> Vec<String> {
    let name = |token| if let Token::Variable(name) = token { Some(bare(&name).to_owned()) } else { None };
    tokens(expression).into_iter().filter_map(name).collect()
}

pub fn bare(variable: &str) -> &str {
    variable.rsplit("::").next().unwrap_or(variable)
}

/// The operands of an expression that only joins strings. `None` if it does anything else outside parentheses.
pub fn summands(expression: &str) -> Option<Vec<Vec<Token>>> {
    let (mut parts, mut depth) = (vec![Vec::new()], 0);
    for token in tokens(expression) {
        match &token {
            Token::Other(piece) if depth == 0 && piece == "+" => {
                parts.push(Vec::new());
                continue;
            }
            Token::Other(piece) if depth == 0 && piece == "?" => return None,
            Token::Other(piece) if depth == 0 && piece.trim().is_empty() => continue,
            Token::Other(piece) => depth += i32::from(piece == "(") - i32::from(piece == ")"),
            _ => {}
        }
        parts.last_mut()?.push(token);
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn functions_lose_their_brackets_and_ids_are_found() {
        let found = tokens(r##"[SUBSTRING](#{a\b.C[{x}]},1,#12) + "#1\x00e9\\" + @[User::a b] + [c d]"##);
        assert_eq!(join(&found), r##"SUBSTRING(#a\b.C[{x}],1,#12) + "#1é\\" + @[User::a b] + [c d]"##);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_quoted_text_is_that_text_to_the_evaluator(text in "[ax\"\\\\\n\r\t\u{7}é😀 ]{1,12}") {
            prop_assert_eq!(tokens(&quoted(&text)), [Token::Text(text.clone())]);
            prop_assert_eq!(penstock_host::evaluate(&quoted(&text)).unwrap().text, Some(text));
        }

        #[test]
        fn strings_that_are_found_stay_the_same(text in "[ax0\"\\\\@#{}()\\[\\]é ]{0,16}") {
            let strings = |text: &str| tokens(text).into_iter().filter(|token| matches!(token, Token::Text(_))).collect::<Vec<_>>();
            if !text.contains(['#', '[']) {
                prop_assert_eq!(strings(&join(&tokens(&text))), strings(&text));
            }
        }
    }
}
