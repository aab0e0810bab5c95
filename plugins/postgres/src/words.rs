//! What a statement's first word tells of it.

/// In lower case, past comments and opening brackets.
pub fn first_word(sql: &str) -> String {
    let (mut rest, mut comments) = (sql, 0);
    loop {
        let skipped = match rest.as_bytes() {
            [] => return String::new(),
            [b'/', b'*', ..] => {
                comments += 1;
                2
            }
            [b'*', b'/', ..] if comments > 0 => {
                comments -= 1;
                2
            }
            [b'-', b'-', ..] if comments == 0 => rest.find('\n').unwrap_or(rest.len()),
            [first, ..] if comments == 0 && first.is_ascii_alphabetic() => {
                return rest.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
            }
            _ => rest.ceil_char_boundary(1),
        };
        rest = &rest[skipped..];
    }
}

pub fn is_query(word: &str) -> bool {
    matches!(word, "select" | "values" | "table")
}

pub fn changes_rows(word: &str) -> bool {
    matches!(word, "insert" | "update" | "delete" | "merge" | "with")
}

/// `COPY … FROM STDIN` or `TO STDOUT`, which would leave the session waiting for a client such as psql.
pub fn copies_with_client(sql: &str) -> bool {
    let words = || sql.split(|c: char| c.is_whitespace() || "();".contains(c)).filter(|word| !word.is_empty());
    let is_among = |word: &str, these: [&str; 2]| these.iter().any(|this| word.eq_ignore_ascii_case(this));
    first_word(sql) == "copy"
        && words().zip(words().skip(1)).any(|(a, b)| is_among(a, ["from", "to"]) && is_among(b, ["stdin", "stdout"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looks_past_comments() {
        assert_eq!(first_word("\u{feff} -- drop /*\n /* é /* b */ -- c */ ((SELECT 1))"), "select");
        assert_eq!(first_word("/* never closed"), "");
    }

    #[test]
    fn tells_the_client_from_a_file() {
        assert!(copies_with_client("copy t(a)from STDIN;"));
        assert!(!copies_with_client("copy stdin from '/in/stdin'"));
    }
}
