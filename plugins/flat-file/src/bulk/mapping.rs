//! Which column of the file feeds which of the table, and the type that it is read as.

use std::io::{Cursor, Read};

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, Table};

use super::of_file;
use crate::options::{Layout, invalid};
use crate::read::archive::Input;
use crate::read::header::{self, normal_name};
use crate::read::stream::{TextStream, read_up_to};
use crate::source::{Properties, Settings};

/// How much of a file's top is searched for a header whose names the package does not give.
const TOP_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Mapping {
    pub settings: Settings,
    pub table: Table,
    /// Each column to load, after the position of its values among those of `settings`.
    pub feeds: Vec<(usize, SqlColumn)>,
    /// Each file's header says which of the feeds it has.
    by_header: bool,
}

impl Mapping {
    /// The mapping, or at least one mistake. Those in `file` are found even without the table.
    pub fn new(mut file: Properties, columns: Option<&ColumnList>, table: Result<Table>) -> Result<Self, Vec<Error>> {
        let is_declared = !file.columns.is_empty();
        if !is_declared && file.layout != Layout::Delimited {
            return Err(vec![invalid(["file"], "this `layout` needs `columns` in `file`, each with its `width`")]);
        }
        let check = |file: Properties| file.check().map_err(|all| all.into_iter().map(of_file).collect::<Vec<_>>());
        let table = match table {
            Ok(table) => table,
            Err(error) => {
                if !is_declared {
                    file.declare(&file.join_extra_fields.clone().unwrap_or_default(), DataType::STRING);
                }
                return Err(check(file).err().into_iter().flatten().chain([error]).collect());
            }
        };
        let same = |name: &String| (name.clone(), name.clone());
        let pairs: Vec<(String, String)> = match columns {
            Some(columns) => columns.iter().map(|(column, source)| (column.into(), source.into())).collect(),
            None if is_declared => file.columns.keys().map(same).collect(),
            None => table.columns.iter().filter(|column| !column.generated).map(|column| same(&column.name)).collect(),
        };
        let within: &[&str] = if columns.is_some() { &["columns"] } else { &["file", "columns"] };
        if pairs.is_empty() {
            return Err(vec![invalid(["columns"], "there is no column to load")]);
        }
        let (mut feeds, mut problems) = (Vec::new(), Vec::new());
        for (name, source) in pairs {
            let feed = target(&table, &name, &feeds).and_then(|column| {
                if !is_declared {
                    file.declare(&source, type_to_read(column, &file));
                }
                Ok((position_in(&file, &source)?, column.clone()))
            });
            match feed {
                Ok(feed) => feeds.push(feed),
                Err(problem) => problems.push(problem.property(within.iter().copied().chain([&*name]))),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let by_header = !is_declared && columns.is_none() && file.header != Some(false);
        let mapping = Self { settings: check(file)?, table, feeds, by_header };
        mapping.require_values().map_err(|error| vec![error.property(within)])?;
        Ok(mapping)
    }

    /// An input's bytes, and the mapping for the columns that it has.
    pub fn open(&self, input: &Input, host: &Host) -> Result<(Box<dyn Read + Send>, Self)> {
        let (mut reader, _) = input.open(host)?;
        if !self.by_header {
            return Ok((reader, self.clone()));
        }
        let mut top = Vec::new();
        read_up_to(&mut reader, TOP_BYTES, &mut top)?;
        let top = Bytes::from(top);
        let mut stream = TextStream::new(Box::new(Cursor::new(top.clone())), &self.settings.encoding, None)?;
        let mapping = match header::likely_names(&mut stream, &self.settings.expected)? {
            Some((names, line)) => self.for_header(&names).map_err(|error| error.line(line))?,
            // Reading it will say what is wrong.
            None => self.clone(),
        };
        Ok((Box::new(Cursor::new(top).chain(reader)), mapping))
    }

    fn for_header(&self, names: &[String]) -> Result<Self> {
        let trails = names.last().is_some_and(String::is_empty);
        let mut kept = Vec::new();
        for name in &names[..names.len() - usize::from(trails)] {
            let (known, normal) = (&self.settings.expected.names, normal_name(name));
            let found = known.iter().position(|known| known == name);
            let found = found.or_else(|| known.iter().position(|known| normal_name(known) == normal));
            kept.push(found.ok_or_else(|| self.no_place_for(name))?);
        }
        kept.sort_unstable();
        kept.dedup();
        let mut settings = self.settings.with_only(&kept);
        // This makes a value in the field without a name an error, where it would be skipped.
        settings.allow_trailing_delimiter |= trails && settings.join_extra_fields.is_none();
        let feeds = kept.iter().map(|feed| self.feeds[*feed].1.clone()).enumerate().collect();
        let mapping = Self { settings, table: self.table.clone(), feeds, by_header: false };
        mapping.require_values().map(|()| mapping)
    }

    fn no_place_for(&self, name: &str) -> Error {
        const CHOOSE: &str = "to load only some of the file's columns, or under other names, set `columns`";
        let table = &self.table.name;
        let near = penstock_sdk::columns::nearest(name, self.settings.expected.names.iter().map(String::as_str));
        let message = match self.table.column(name) {
            _ if name.is_empty() => "a field of the header has no name".into(),
            Ok(_) => format!("the header names `{name}`, which the database generates in `{table}`"),
            Err(_) => format!("the header names `{name:.80}`, which is no column of `{table}`"),
        };
        let help = near.map_or_else(|| CHOOSE.into(), |near| format!("did you mean `{near}`? Or, {CHOOSE}"));
        Error::new("file.header", message).help(help)
    }

    fn require_values(&self) -> Result<()> {
        let is_needed = |column: &&SqlColumn| !column.nullable && !column.has_default && !column.generated;
        let is_fed = |column: &SqlColumn| self.feeds.iter().any(|(_, fed)| fed.name == column.name);
        self.table.columns.iter().filter(is_needed).find(|column| !is_fed(column)).map_or(Ok(()), |column| {
            let (table, name) = (&self.table.name, &column.name);
            let message = format!("`{table}`.`{name}` is NOT NULL and has no default, and nothing feeds it");
            Err(Error::new("sql.unfed_column", message).column(name).help("load it, or give it a default in the table"))
        })
    }
}

fn target<'a>(table: &'a Table, name: &str, feeds: &[(usize, SqlColumn)]) -> Result<&'a SqlColumn> {
    let column = table.column(name)?;
    if column.generated {
        let message = format!("the database generates `{}`.`{}`, so it takes no value", table.name, column.name);
        return Err(Error::new("sql.generated_column", message).help("leave it out of the task's `columns`"));
    }
    if feeds.iter().any(|(_, fed)| fed.name == column.name) {
        return Err(Error::new("column.clash", format!("the table's column `{}` is named twice", column.name)));
    }
    Ok(column)
}

fn position_in(file: &Properties, name: &str) -> Result<usize> {
    let alike = || file.columns.keys().position(|declared| normal_name(declared) == normal_name(name));
    file.columns.get_index_of(name).or_else(alike).ok_or_else(|| {
        let declared: Vec<_> = file.columns.keys().take(40).map(String::as_str).collect();
        Error::new("column.unknown", format!("the file's `columns` have no `{name}`"))
            .help(format!("they are {}", declared.join(", ")))
    })
}

/// No type of ours holds all that a loose column does, so its database reads the text, if it can.
fn type_to_read(column: &SqlColumn, file: &Properties) -> DataType {
    let has_marks = file.decimal_mark.is_some() || file.thousands_mark.is_some();
    if column.loose && !has_marks { DataType::STRING } else { column.data_type }
}
