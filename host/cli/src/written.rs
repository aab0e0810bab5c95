//! For the packages that the command writes itself.

use penstock_host::Diagnostic;

/// A YAML scalar that every reader takes for this text.
pub fn text(value: &str) -> String {
    const SPECIAL_WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = value.starts_with(|c: char| c.is_alphabetic() || "_/".contains(c))
        && value.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
        && !SPECIAL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value));
    if is_plain { value.into() } else { serde_json::Value::from(value).to_string() }
}

pub fn list(values: &[String]) -> String {
    format!("[{}]", values.iter().map(|value| text(value)).collect::<Vec<_>>().join(", "))
}

/// The problem, without its place in a package that nobody has seen.
pub fn unplaced(problem: &Diagnostic) -> Diagnostic {
    let mut problem = problem.clone();
    problem.location = None;
    problem
}
