//! The columns on a path. SSIS knows them by lineage id and lets names repeat; here each has a name of its own.

use crate::convert::flat_file::column_name;
use crate::convert::{Outcome, Stop, unique};
use crate::types::Type;
use crate::xml::Element;

#[derive(Clone)]
pub struct Column {
    /// Empty for one that is on the path here and not in SSIS.
    pub id: String,
    pub name: String,
    pub kind: Type,
    /// Its place among the keys that SSIS says the rows are sorted by, negative if descending; or 0.
    pub sort_position: i64,
    pub comparison: i64,
}

#[derive(Clone, Default)]
pub struct Stream {
    /// As `from` has it.
    pub link: String,
    pub columns: Vec<Column>,
    /// The keys that the rows are known here to be sorted by.
    pub order: Vec<String>,
}

/// The id in a property such as `#{id}` or `12`.
pub fn lineage(written: &str) -> &str {
    let written = written.trim();
    written.strip_prefix("#{").and_then(|id| id.strip_suffix('}')).unwrap_or(written.trim_start_matches('#'))
}

impl Column {
    /// The one that an `outputColumn` defines.
    pub fn of(element: &Element, name: &str) -> Self {
        Self {
            id: element.attribute("lineageId").unwrap_or(element.id()).into(),
            name: name.into(),
            kind: Type::of(element),
            sort_position: element.number("sortKeyPosition").unwrap_or(0),
            comparison: element.number("comparisonFlags").unwrap_or(0),
        }
    }

    pub fn hidden(name: &str) -> Self {
        Self { id: String::new(), name: name.into(), kind: Type::TEXT, sort_position: 0, comparison: 0 }
    }

    /// As a sort's `by` has it.
    pub fn key(&self) -> String {
        let words = [
            (self.sort_position < 0, " desc"),
            (self.ignores(1), " ignore case"),
            (self.ignores(2), " ignore accents"),
        ];
        words.iter().filter(|(applies, _)| *applies).fold(self.name.clone(), |key, (_, word)| key + word)
    }

    /// Whether it has this bit of the comparison flags.
    pub fn ignores(&self, bit: i64) -> bool {
        self.kind.is_text() && self.comparison & bit != 0
    }
}

impl Stream {
    #[must_use]
    pub fn at(&self, link: &str) -> Self {
        Self { link: link.into(), ..self.clone() }
    }

    pub fn find(&self, id: &str) -> Outcome<&Column> {
        let id = lineage(id);
        self.columns.iter().find(|column| column.id == id && !id.is_empty()).ok_or_else(|| Stop {
            kind: "unfinished in SSIS".into(),
            reason: "it uses a column that does not reach it; mend that in SSIS, or build the node here".into(),
        })
    }

    /// The one that an `inputColumn` points to.
    pub fn of(&self, input: &Element) -> Outcome<&Column> {
        self.find(input.str("lineageId")).map_err(|stop| match input.str("cachedName") {
            "" => stop,
            name => {
                Stop { reason: stop.reason.replace("a column that", &format!("the column `{name}`, which")), ..stop }
            }
        })
    }

    pub fn has(&self, name: &str) -> bool {
        let is_same =
            |own: &str| own.eq_ignore_ascii_case(name) || !name.is_ascii() && own.to_lowercase() == name.to_lowercase();
        self.columns.iter().any(|column| is_same(&column.name))
    }

    pub fn free_name(&self, wanted: &str) -> String {
        unique(&column_name(wanted), |name| self.has(name))
    }

    /// Adds the column that an `outputColumn` defines, and gives its name.
    pub fn add(&mut self, element: &Element) -> String {
        let name = self.free_name(element.name());
        self.columns.push(Column::of(element, &name));
        name
    }

    pub fn add_hidden(&mut self, wanted: &str) -> String {
        let name = self.free_name(wanted);
        self.columns.push(Column::hidden(&name));
        name
    }

    /// Adds a column that takes over another's lineage id, and gives its name.
    pub fn supersede(&mut self, id: &str) -> Outcome<String> {
        let old = self.find(id)?.clone();
        let name = self.free_name(&old.name);
        self.columns.iter_mut().filter(|column| column.id == old.id).for_each(|column| column.id.clear());
        self.columns.push(Column { name: name.clone(), ..old });
        Ok(name)
    }

    /// The columns that SSIS says the rows are sorted by, in that order.
    pub fn claimed_keys(&self) -> Vec<Column> {
        let mut keys: Vec<_> =
            self.columns.iter().filter(|column| column.sort_position != 0 && !column.id.is_empty()).cloned().collect();
        keys.sort_by_key(|column| column.sort_position.unsigned_abs());
        keys
    }
}
