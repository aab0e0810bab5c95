use std::any::Any;
use std::{fmt, io};

use penstock_columns::{Misfit, MisfitKind};
use penstock_contract as contract;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of a component or of one row. The host adds the package, task and component, and for a
/// row its file and line. `?` converts any standard error.
#[derive(Clone, Debug)]
pub struct Error(pub(crate) Box<contract::Error>);

impl Error {
    /// `code` is a stable name such as `convert.overflow`; `message` says what is wrong and why.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self(contract::Error::new(code, message))
    }

    /// What the user should do.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self(self.0.help(help))
    }

    /// Puts `what` and a colon before the message.
    #[must_use]
    pub fn context(mut self, what: impl fmt::Display) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }

    /// The column at fault. For a row, this picks the column's own `on_error` or `on_truncation`.
    #[must_use]
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.0.column = Some(name.into());
        self
    }

    /// The value at fault. A long one is cut.
    #[must_use]
    pub fn value(mut self, value: impl fmt::Display) -> Self {
        const LONGEST_SHOWN: usize = 200;
        let mut text = value.to_string();
        if text.len() > LONGEST_SHOWN {
            text = format!("{}…", &text[..text.floor_char_boundary(LONGEST_SHOWN)]);
        }
        self.0.value = Some(text);
        self
    }

    /// A property has a value that will not do.
    pub fn invalid(property: &str, message: impl Into<String>) -> Self {
        Self::new("property.invalid", message).property([property])
    }

    /// The property at fault, such as `["columns", "total"]`, so that the host can point at it.
    #[must_use]
    pub fn property<S: ToString>(mut self, path: impl IntoIterator<Item = S>) -> Self {
        self.0.property = path.into_iter().map(|key| key.to_string()).collect();
        self
    }

    /// Puts a key before the [property](Error::property), for properties that are nested in another.
    #[must_use]
    pub fn under(mut self, key: &str) -> Self {
        self.0.property.insert(0, key.into());
        self
    }

    /// Where in that property's text, in bytes.
    #[must_use]
    pub fn offset(mut self, offset: usize) -> Self {
        self.0.offset = Some(offset as u32);
        self
    }

    #[must_use]
    pub fn file(mut self, path: impl Into<String>) -> Self {
        self.0.file = Some(path.into());
        self
    }

    /// The line of the file, from 1; in [`Source::read_range`](crate::Source::read_range), from 0 at
    /// the start of the range.
    #[must_use]
    pub fn line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// The value would fit if it were cut, so `on_truncation` applies instead of `on_error`.
    #[must_use]
    pub fn truncation(mut self) -> Self {
        self.0.truncation = true;
        self
    }

    /// The error for a file or folder that is not there. Before a run, it puts the check off if an earlier
    /// task may yet make the file.
    pub fn not_found(path: &str) -> Self {
        Self::new(contract::Error::NOT_FOUND, format!("{path} does not exist"))
    }

    pub fn is_not_found(&self) -> bool {
        self.0.code == contract::Error::NOT_FOUND
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// What [`Error::column`] was given.
    pub fn column_name(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    pub(crate) fn of_row(self, row: usize, raw: Option<String>) -> contract::RowError {
        contract::RowError { row: row as u32, error: *self.0, raw }
    }

    /// For a default method of an ability that the component declared.
    pub(crate) fn missing(method: &str) -> Self {
        Self(contract::Error::contract(format!("the component's plan needs `{method}`, which it does not implement")))
    }

    /// Carries the fields through `Read` or `Write`; `From` takes them out again.
    pub(crate) fn into_io(self) -> io::Error {
        io::Error::other(*self.0)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let any: &dyn Any = &error;
        if let Some(misfit) = any.downcast_ref::<Misfit>() {
            return match misfit.kind() {
                MisfitKind::Truncation => Self::new("convert.truncation", misfit.reason()).truncation(),
                MisfitKind::Overflow => Self::new("convert.overflow", misfit.reason()),
                _ => Self::new("convert.invalid", misfit.reason()),
            };
        }
        match any.downcast_ref::<io::Error>().and_then(|error| error.get_ref()?.downcast_ref::<contract::Error>()) {
            Some(carried) => Self(Box::new(carried.clone())),
            None => Self::new("component.failed", error.to_string()),
        }
    }
}
