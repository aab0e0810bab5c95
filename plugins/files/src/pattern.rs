//! Wildcards as Windows has them: `*` and `?`, ignoring case.

use penstock_sdk::prelude::*;

pub struct Pattern {
    glob: glob::Pattern,
    takes_hidden: bool,
}

pub fn is_wildcard(name: &str) -> bool {
    name.contains(['*', '?'])
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() || text.contains('/') {
            return Err(Error::new("file.pattern", format!("`{text}` cannot match a name"))
                .help("write a pattern such as *.csv, and put any folder in `folder`"));
        }
        let mut glob = String::new();
        // On Windows `*.*` is everything, with a dot or without.
        for letter in fold_case(if text == "*.*" { "*" } else { text }).chars() {
            match letter {
                '*' if glob.ends_with('*') => {}
                '[' | ']' => glob.extend(['[', letter, ']']),
                _ => glob.push(letter),
            }
        }
        Ok(Self { glob: glob::Pattern::new(&glob)?, takes_hidden: is_hidden(text) })
    }

    pub fn matches(&self, name: &str) -> bool {
        (self.takes_hidden || !is_hidden(name)) && self.glob.matches(&fold_case(name))
    }
}

/// Letter for letter, so that `?` stays one letter and no letter depends on its neighbours.
fn fold_case(text: &str) -> String {
    text.chars().map(|letter| letter.to_lowercase().next().unwrap_or(letter)).collect()
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn names_match_as_on_windows() {
        for (pattern, name, expected) in [
            ("*.csv", "A.CSV", true),
            ("*.xls", "a.xlsx", false),
            ("ÉTÉ?.txt", "été1.TXT", true),
            ("a?", "a", false),
            ("*.*", "README", true),
            ("a**b", "axb", true),
            ("report [1]*", "report [1].csv", true),
            ("[ab]", "a", false),
            ("*", ".lock", false),
            (".*", ".lock", true),
            ("*a*a*a*a*a*a*a*a*a*a*a*a*b", &"a".repeat(250), false),
        ] {
            assert_eq!(Pattern::new(pattern).unwrap().matches(name), expected, "{pattern} on {name}");
        }
    }
}
