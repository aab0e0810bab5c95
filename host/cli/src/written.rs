//! For the packages that the command writes itself.

use penstock_host::Diagnostic;

/// A YAML scalar that every reader takes for this text.
pub fn text(value: &str) -> String {
    penstock_host::yaml_scalar(value, true)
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
