//! What the components' properties have in common.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Effect, SqlColumn};

#[properties]
#[serde(untagged)]
pub enum ListOrMap<Item, Entry = Item> {
    List(Vec<Item>),
    Map(Map<Entry>),
}

#[properties]
#[derive(Clone, Copy)]
pub enum StatedEffect {
    /// It changes nothing, and needs no transaction.
    Reads,
    /// It joins the task's transaction.
    Writes,
    /// It runs outside any transaction.
    CommitsItself,
}

impl From<StatedEffect> for Effect {
    fn from(stated: StatedEffect) -> Self {
        match stated {
            StatedEffect::Reads => Self::Reads,
            StatedEffect::Writes => Self::Writes,
            StatedEffect::CommitsItself => Self::CommitsItself,
        }
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new("property.invalid", message)
}

pub fn fields_of(columns: &Map<TypeName>) -> Vec<Field> {
    columns.iter().map(|(name, TypeName(data_type))| Field::new(name, *data_type)).collect()
}

/// By its exact name, or else the only one that differs in case.
pub fn position<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    let lower = name.to_lowercase();
    let places = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        names.clone().enumerate().filter(|(_, other)| test(other)).map(|(position, _)| position).collect()
    };
    let exact = places(&|other| other == name);
    let found = if exact.is_empty() { places(&|other| other.to_lowercase() == lower) } else { exact };
    match found[..] {
        [only] => Ok(only),
        [] => {
            let help = match penstock_sdk::columns::nearest(name, names.clone()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("its columns are {}", names.take(40).collect::<Vec<_>>().join(", ")),
            };
            Err(Error::new(penstock_sdk::sql::NOT_FOUND, format!("the result has no column `{name}`")).help(help))
        }
        _ => Err(Error::new("column.clash", format!("the result has {} columns named `{name}`", found.len()))
            .help("give each its own name with AS")),
    }
}

pub fn names(columns: &[SqlColumn]) -> impl Iterator<Item = &str> + Clone {
    columns.iter().map(|column| column.name.as_str())
}

/// A column of one row in another type, if its value is the same there.
pub fn converted(value: &Column, data_type: DataType) -> Result<Column> {
    let (column, mut misfits) = penstock_sdk::sql::convert(value, data_type);
    misfits.pop().map_or(Ok(column), |(_, misfit)| Err(Error::from(misfit).value(value.value(0))))
}
