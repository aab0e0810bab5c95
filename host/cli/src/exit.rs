//! How the command ends.

use penstock_host::{Diagnostic, Diagnostics};

/// As dtexec's, but for a usage error, which is clap's.
#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Cancelled = 3,
    NotFound = 4,
    Invalid = 5,
    /// The usage error of `penstock dtexec`.
    WrongSwitch = 6,
}

/// Why the command did not do its work.
pub struct Refusal {
    pub problems: Diagnostics,
    pub exit: Exit,
}

impl Refusal {
    pub fn new(exit: Exit, code: &str, message: impl Into<String>, help: Option<&str>) -> Self {
        let mut problem = Diagnostic::default();
        (problem.code, problem.message, problem.help) = (code.into(), message.into(), help.map(Into::into));
        Self { problems: [problem].into_iter().collect(), exit }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, "usage", message, None)
    }

    pub fn of(problems: Diagnostics, otherwise: Exit) -> Self {
        Self { exit: if problems.is_not_found() { Exit::NotFound } else { otherwise }, problems }
    }

    pub fn of_file(action: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        let is_missing = action == "read" && error.kind() == std::io::ErrorKind::NotFound;
        let (exit, code) = if is_missing { (Exit::NotFound, "file.not_found") } else { (Exit::Failure, "file.io") };
        Self::new(exit, code, format!("cannot {action} {}: {error}", path.display()), None)
    }

    pub fn tell(&self) -> Exit {
        crate::say(&self.problems);
        self.exit
    }
}

impl From<Diagnostics> for Refusal {
    fn from(problems: Diagnostics) -> Self {
        Self::of(problems, Exit::Invalid)
    }
}
