//! Table names with `*` and `?` in them.

use penstock_sdk::sql::TableName;

pub fn is_pattern(name: &TableName) -> bool {
    name.parts().iter().any(|part| part.contains(['*', '?']))
}

/// Part by part from the end, in any case, so a pattern without a schema matches in every schema.
pub fn matches(pattern: &TableName, name: &TableName) -> bool {
    let mut parts = name.parts().iter().rev().map(String::as_str);
    pattern.parts().iter().rev().all(|pattern| part_matches(pattern, parts.next().unwrap_or("")))
}

/// Penstock's own table, which a pattern is not meant to find.
pub fn is_state_table(name: &TableName) -> bool {
    name.table().eq_ignore_ascii_case("penstock_state")
}

fn part_matches(pattern: &str, name: &str) -> bool {
    let lower = |text: &str| text.chars().flat_map(char::to_lowercase).collect::<Vec<char>>();
    let (pattern, name) = (lower(pattern), lower(name));
    // For each length, whether the pattern so far matches that much of the name.
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    for wanted in pattern {
        if wanted == '*' {
            (1..reached.len()).for_each(|length| reached[length] |= reached[length - 1]);
            continue;
        }
        for (at, c) in name.iter().enumerate().rev() {
            reached[at + 1] = reached[at] && (wanted == '?' || wanted == *c);
        }
        reached[0] = false;
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn by_backtracking(pattern: &[u8], name: &[u8]) -> bool {
        match (pattern, name) {
            ([], _) => name.is_empty(),
            ([b'*', rest @ ..], _) => (0..=name.len()).any(|skipped| by_backtracking(rest, &name[skipped..])),
            ([wanted, rest @ ..], [c, more @ ..]) => {
                (*wanted == b'?' || wanted.eq_ignore_ascii_case(c)) && by_backtracking(rest, more)
            }
            (_, []) => false,
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_backtracking(pattern in "[abA*?]{0,6}", name in "[abB]{0,6}") {
            prop_assert_eq!(part_matches(&pattern, &name), by_backtracking(pattern.as_bytes(), name.as_bytes()));
        }
    }

    #[test]
    fn a_schema_narrows_a_pattern() {
        let name = |text: &str| TableName::try_from(text.to_owned()).unwrap();
        assert!(matches(&name("dim_*"), &name("sales.Dim_Date")));
        assert!(matches(&name("sales.*"), &name("sales.orders")));
        assert!(!matches(&name("sales.*"), &name("staging.orders")));
        assert!(!matches(&name("sales.*"), &name("orders")));
    }
}
