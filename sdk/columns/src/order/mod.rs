//! The one order of values, by which everything sorts, groups and joins.

mod encode;
mod fold;
mod ranks;
mod sort;

use crate::{Column, DataType};

/// A column to sort by, and how.
///
/// Text goes by code point, and binary and UUIDs by byte. `-0` equals `0`, and NaN equals NaN and is above every number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SortKey {
    /// Its position among the columns.
    pub column: usize,
    pub descending: bool,
    /// In either direction.
    pub nulls_last: bool,
    pub ignore_case: bool,
    pub ignore_accents: bool,
}

impl SortKey {
    /// Ascending, with NULL first.
    pub fn new(column: usize) -> Self {
        Self { column, ..Self::default() }
    }

    /// The same order, of the column at another position.
    #[must_use]
    pub fn at(self, column: usize) -> Self {
        Self { column, ..self }
    }

    /// Without the options that mean nothing for this type, so that equal orders have equal keys.
    #[must_use]
    pub fn for_type(self, data_type: DataType) -> Self {
        if data_type.is_string() { self } else { Self { ignore_case: false, ignore_accents: false, ..self } }
    }

    /// Reads a column's name and any of `asc`, `desc`, `nulls first`, `nulls last`, `ignore case` and `ignore accents`.
    /// Unless it says otherwise, NULL is the least value. `find` gives a column's position; a name that it knows is never
    /// taken for these words.
    pub fn parse<E>(text: &str, find: impl Fn(&str) -> Result<usize, E>) -> Result<Self, E> {
        let (mut name, mut key, mut nulls_last) = (text, Self::default(), None);
        loop {
            let unknown = match find(name) {
                Ok(column) => return Ok(Self { column, nulls_last: nulls_last.unwrap_or(key.descending), ..key }),
                Err(unknown) => unknown,
            };
            let mut ends_with = |words: &str| without_ending(name, words).map(|rest| name = rest).is_some();
            if ends_with("desc") {
                key.descending = true;
            } else if ends_with("nulls first") {
                nulls_last = Some(false);
            } else if ends_with("nulls last") {
                nulls_last = Some(true);
            } else if ends_with("ignore case") {
                key.ignore_case = true;
            } else if ends_with("ignore accents") {
                key.ignore_accents = true;
            } else if !ends_with("asc") {
                return Err(unknown);
            }
        }
    }

    /// As [`SortKey::parse`] reads it, for a column of this name.
    pub fn describe(self, name: &str) -> String {
        let options = [
            (self.descending, " desc"),
            (self.nulls_last && !self.descending, " nulls last"),
            (!self.nulls_last && self.descending, " nulls first"),
            (self.ignore_case, " ignore case"),
            (self.ignore_accents, " ignore accents"),
        ];
        options.iter().filter(|(is_set, _)| *is_set).fold(name.to_owned(), |text, (_, words)| text + words)
    }

    /// The column as it is compared.
    fn prepared(self, columns: &[Column]) -> Column {
        match &columns[self.column] {
            text if text.data_type().is_string() => text.folded(self.ignore_case, self.ignore_accents),
            other => other.clone(),
        }
    }
}

fn without_ending<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    words.rsplit(' ').try_fold(text, |text, word| {
        let (rest, last) = text.trim_end().rsplit_once(char::is_whitespace)?;
        last.eq_ignore_ascii_case(word).then(|| rest.trim_end())
    })
}
