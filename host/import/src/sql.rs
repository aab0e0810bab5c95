//! What of T-SQL other databases lack.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// The database that the package was written for.
    Same,
    Postgres,
    Sqlite,
    Other,
}

/// What to call each, the database that has it too, and its pattern.
const CONSTRUCTS: [(&str, Option<Target>, &str); 15] = [
    ("names in brackets", Some(Target::Sqlite), r"\[[^\]]+\]"),
    ("names with a database", None, r"\b(from|join|into|update|table)\s+(\[[^\]]+\]|\w+)\.(\[[^\]]+\]|\w*)\.[\[\w]"),
    ("TRUNCATE", Some(Target::Postgres), r"\btruncate\s+table\b"),
    ("MERGE", None, r"\bmerge\s"),
    ("TOP", None, r"\b(select|delete|update|distinct)\s+top\b"),
    ("EXEC", None, r"\bexec(ute)?\b"),
    ("variables", None, r"\bdeclare\s+@|@@\w+|\bset\s+@"),
    ("temporary tables", None, r"[\s\[]##?\w"),
    ("IF or WHILE", None, r"(^|[;\n])\s*(if|while)[\s(]|\bbegin\s+(try|tran)\b"),
    (
        "session settings",
        None,
        r"\bset\s+(nocount|identity_insert|xact_abort|ansi_\w+|quoted_identifier|fmtonly)\b|(^|[;\n])\s*use\s",
    ),
    ("table hints", None, r"\(\s*(nolock|tablock|holdlock|updlock)\b"),
    (
        "types",
        None,
        r"\b(n?varchar\s*\(\s*max|datetime2|uniqueidentifier|identity\s*\(|as\s+(nvarchar|datetime|bit|money|tinyint)\b)",
    ),
    (
        "functions",
        None,
        r"\b(getdate|getutcdate|sysdatetime|isnull|convert|try_convert|try_cast|dateadd|datediff|datepart|datename|year|month|len|charindex|newid|object_id|scope_identity|hashbytes|stuff|eomonth)\s*\(",
    ),
    ("joining strings with +", None, r"''\s*\+|\+\s*n?''"),
    (
        "other statements",
        None,
        r"\b(waitfor|dbcc|raiserror|bulk\s+insert|(cross|outer)\s+apply|for\s+xml|sys\.\w+)\b|\bdelete\s+(?:[^f\s]|f[^r])|\bn''",
    ),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    CONSTRUCTS.iter().map(|(_, _, pattern)| Regex::new(&format!("(?i){pattern}")).expect("it is a pattern")).collect()
});
static NOT_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/").expect("it is a pattern"));

/// A statement without its comments, and with its strings emptied.
pub fn code(sql: &str) -> std::borrow::Cow<'_, str> {
    NOT_CODE.replace_all(sql, |found: &regex::Captures<'_>| if found[0].starts_with('\'') { "''" } else { " " })
}

/// The kinds of T-SQL in a statement that `target` does not take.
pub fn foreign(sql: &str, target: Target) -> Vec<&'static str> {
    if target == Target::Same {
        return Vec::new();
    }
    let code = code(sql);
    let lacking = CONSTRUCTS.iter().zip(&*PATTERNS).filter(|((_, has_it, _), _)| *has_it != Some(target));
    lacking.filter(|(_, pattern)| pattern.is_match(&code)).map(|((name, ..), _)| *name).collect()
}

/// A short name for a text, whatever its white space.
pub fn id(text: &str) -> String {
    format!("{:.8x}", Sha256::digest(text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// The table of `select * from TABLE`, which is how the designer writes one that was picked from a list.
pub fn whole_table(sql: &str) -> Option<&str> {
    static WHOLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^select \* from ((?:\[[^\]]+\]\.){0,2}\[[^\]]+\])$").expect("it is a pattern"));
    Some(WHOLE.captures(sql.trim())?.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts_and_only_what_the_target_lacks() {
        let sql = "truncate table [a]; select top 1 'exec getdate()' from b -- with (nolock)";
        assert_eq!(foreign(sql, Target::Postgres), ["names in brackets", "TOP"]);
        assert_eq!(foreign(sql, Target::Sqlite), ["TRUNCATE", "TOP"]);
        assert!(foreign(sql, Target::Same).is_empty() && foreign("delete from a", Target::Other).is_empty());
    }
}
