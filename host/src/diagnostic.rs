use std::fmt::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use penstock_columns::nearest;
use penstock_contract::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The text of a YAML file, under the name that the user gave it.
#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
    /// Where the relative paths in it start.
    pub folder: PathBuf,
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        Self { name: name.into(), text, folder: PathBuf::new() }
    }
}

/// A place in a package file. It displays as `file:line:column`.
#[derive(Clone)]
pub struct Location {
    pub(crate) source: Arc<Source>,
    /// Both count from 1; the column in characters.
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Location {
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn column(&self) -> usize {
        self.column
    }

    pub(crate) fn line_text(&self) -> &str {
        self.source.text.lines().nth(self.line.saturating_sub(1)).unwrap_or("")
    }

    fn write_excerpt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AROUND: usize = 80;
        if self.source.text.is_empty() {
            return Ok(());
        }
        let before = self.column.saturating_sub(1);
        let hidden = before.saturating_sub(AROUND);
        let visible = |c: char| if c.is_control() { ' ' } else { c };
        let text: String = self.line_text().chars().skip(hidden).take(2 * AROUND).map(visible).collect();
        let margin = " ".repeat(self.line.to_string().len());
        write!(f, "\n  {} | {text}\n  {margin} | {}^", self.line, " ".repeat(before - hidden))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.line, self.column)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// It comes without the file's text.
impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = |text: &str| {
            let (rest, column) = text.rsplit_once(':')?;
            let (name, line) = rest.rsplit_once(':')?;
            let source = Source::new(name, String::new()).into();
            Some(Self { source, line: line.parse().ok()?, column: column.parse().ok()? })
        };
        read(&String::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("a place is file:line:column"))
    }
}

/// An error or a warning, with all that is known of where it arose and what to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    #[serde(skip)]
    pub is_warning: bool,
    /// A stable name such as `convert.overflow`.
    pub code: String,
    pub message: String,
    pub location: Option<Location>,
    /// The task's path, and after a ` / ` the node.
    pub component: Option<String>,
    /// The item of the loops around it.
    pub item: Option<String>,
    /// The data file, and the line in it.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub column: Option<String>,
    pub value: Option<String>,
    pub help: Option<String>,
    /// The lines of a diff.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
}

/// Boxed, because it is large and most results are not errors.
pub(crate) type Problem = Box<Diagnostic>;

pub(crate) fn problem(code: &str, message: impl Into<String>) -> Problem {
    Box::new(Diagnostic { code: code.into(), message: message.into(), ..Diagnostic::default() })
}

impl Diagnostic {
    pub(crate) fn from_plugin(error: Error) -> Problem {
        let Error { code, message, help, column, value, file, line, .. } = error;
        Box::new(Self { code, message, help, column, value, file, line, ..Self::default() })
    }

    pub(crate) fn at(mut self: Box<Self>, location: &Location) -> Problem {
        self.location = Some(location.clone());
        self
    }

    pub(crate) fn or_at(self: Box<Self>, location: &Location) -> Problem {
        if self.location.is_some() { self } else { self.at(location) }
    }

    pub(crate) fn help(mut self: Box<Self>, help: impl Into<String>) -> Problem {
        self.help = Some(help.into());
        self
    }

    /// Adds to the help that is already there.
    pub(crate) fn also(mut self: Box<Self>, help: &str) -> Problem {
        self.help = Some(self.help.take().map_or_else(|| help.into(), |first| format!("{first}; {help}")));
        self
    }

    /// Helps with the known name that is nearest to `name`, or else with the known names.
    pub(crate) fn suggest<'a>(self: Box<Self>, name: &str, known: impl IntoIterator<Item = &'a str>) -> Problem {
        const MOST_LISTED: usize = 30;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(name, known.iter().copied()) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None if known.is_empty() => self,
            None => self.help(format!("choose from: {}", known[..known.len().min(MOST_LISTED)].join(", "))),
        }
    }

    pub(crate) fn within(mut self: Box<Self>, component: &str) -> Problem {
        self.component = Some(component.into());
        self
    }

    pub(crate) fn or_within(mut self: Box<Self>, component: &str) -> Problem {
        self.component.get_or_insert_with(|| component.into());
        self
    }

    /// For a plugin's call that fails because of something else in the package.
    pub(crate) fn into_error(self: Box<Self>) -> Box<Error> {
        let message = self.location.iter().fold(self.message, |message, at| format!("{message} (at {at})"));
        Box::new(Error { help: self.help, ..*Error::new(self.code, message) })
    }

    /// The message and the data it is about, on one line.
    pub fn summary(&self) -> String {
        let (line, value) =
            (self.line.map(|line| line.to_string()), self.value.as_ref().map(|value| format!("\"{value}\"")));
        let facts = [("file", &self.file), ("line", &line), ("column", &self.column), ("value", &value)];
        let facts = facts.iter().filter_map(|(name, text)| Some(format!("{name} {}", text.as_ref()?)));
        let facts: Vec<String> = facts.chain(self.changes.iter().cloned()).collect();
        if facts.is_empty() { self.message.clone() } else { format!("{} ({})", self.message, facts.join(", ")) }
    }

    pub(crate) fn warning(mut self: Box<Self>) -> Problem {
        self.is_warning = true;
        self
    }
}

/// Text from data, made unable to steer a terminal or forge a line of the log.
pub(crate) struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .chars()
            .try_for_each(|c| if c.is_control() { write!(f, "{}", c.escape_debug()) } else { f.write_char(c) })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_warning { "warning" } else { "error" };
        write!(f, "{severity}[{}]: {}", Printable(&self.code), Printable(&self.message))?;
        if let Some(location) = &self.location {
            write!(f, "\n  --> {location}")?;
            location.write_excerpt(f)?;
        }
        self.changes.iter().try_for_each(|change| write!(f, "\n    {}", Printable(change)))?;
        let place = match (&self.file, self.line) {
            (Some(file), Some(line)) => Some(format!("{file}, line {line}")),
            (None, Some(line)) => Some(format!("line {line}")),
            (file, None) => file.clone(),
        };
        let value = self.value.as_ref().map(|value| format!("\"{value}\""));
        let fields = [
            ("component:", &self.component),
            ("item:", &self.item),
            ("file:", &place),
            ("column:", &self.column),
            ("value:", &value),
            ("next:", &self.help),
        ];
        for (label, text) in fields {
            if let Some(text) = text {
                write!(f, "\n  {label:<10} {}", Printable(text))?;
            }
        }
        Ok(())
    }
}

/// Every problem that was found, in the order of the package file.
#[derive(Clone, Debug)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub(crate) fn new(problems: Vec<Problem>) -> Self {
        let mut problems: Vec<Diagnostic> = problems.into_iter().map(|problem| *problem).collect();
        problems
            .sort_by_key(|problem| problem.location.as_ref().map(|at| (at.source.name.clone(), at.line, at.column)));
        problems.dedup_by(|a, b| a.message == b.message && same_place(a, b));
        Self(problems)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// The file that was named does not exist.
    pub fn is_not_found(&self) -> bool {
        matches!(self.0.as_slice(), [only] if only.code == Error::NOT_FOUND && only.component.is_none() && only.location.is_none())
    }
}

fn same_place(a: &Diagnostic, b: &Diagnostic) -> bool {
    let place = |problem: &Diagnostic| problem.location.as_ref().map(|at| (at.line, at.column));
    place(a) == place(b) && (a.location.is_some() || a.component == b.component)
}

impl From<Problem> for Diagnostics {
    fn from(problem: Problem) -> Self {
        Self(vec![*problem])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 100;
        for (index, problem) in self.0.iter().take(MOST_SHOWN).enumerate() {
            write!(f, "{}{problem}", if index == 0 { "" } else { "\n\n" })?;
        }
        match self.0.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n\nand {more} more"),
        }
    }
}

impl std::error::Error for Diagnostics {}
