//! The one rule for the names of files, so that what a task deletes is what a source has read.

/// A pattern for one name, as Windows has them: `*` is any text and `?` one character, and case is ignored. Only one that
/// starts with a dot matches names that do.
pub struct Wildcard {
    glob: glob::Pattern,
    takes_hidden: bool,
}

impl Wildcard {
    pub fn new(text: &str) -> Self {
        let mut glob = String::new();
        // On Windows `*.*` is everything, with a dot or without.
        for letter in fold_case(if text == "*.*" { "*" } else { text }).chars() {
            match letter {
                '*' if glob.ends_with('*') => {}
                '[' | ']' => glob.extend(['[', letter, ']']),
                _ => glob.push(letter),
            }
        }
        let glob = glob::Pattern::new(&glob).expect("it has no `**`, and every bracket is escaped");
        Self { glob, takes_hidden: text.starts_with('.') }
    }

    /// Whether the text has `*` or `?`.
    pub fn is_in(text: &str) -> bool {
        text.contains(['*', '?'])
    }

    pub fn matches(&self, name: &str) -> bool {
        (self.takes_hidden || !name.starts_with('.')) && self.glob.matches(&fold_case(name))
    }
}

/// Letter for letter, so that `?` stays one letter and no letter depends on its neighbours.
fn fold_case(text: &str) -> String {
    text.chars().map(|letter| letter.to_lowercase().next().unwrap_or(letter)).collect()
}

#[cfg(test)]
mod tests {
    use super::Wildcard;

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
            assert_eq!(Wildcard::new(pattern).matches(name), expected, "{pattern} on {name}");
        }
    }
}
