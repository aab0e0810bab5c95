//! Where the reference comes from.

use penstock_sdk::columns::nearest;
use penstock_sdk::prelude::*;

use crate::database::Reference;
use crate::file::Reader;
use crate::properties::Properties;

pub const REFERENCE: usize = 1;

pub enum Origin {
    Input,
    File { path: String, fields: Vec<Field> },
    Database(Box<Reference>),
}

impl Origin {
    pub fn plan(properties: &Properties, plan: &mut Plan) -> Result<Self> {
        let for_database = [
            ("table", properties.table.is_some()),
            ("sql", properties.sql.is_some()),
            ("parameters", properties.parameters.is_some()),
            ("columns", properties.columns.is_some()),
            ("cache", properties.cache.is_some()),
            ("cache_mb", properties.cache_mb.is_some()),
            ("infer", properties.infer.is_some()),
        ];
        if let Some((name, _)) = for_database.iter().find(|(_, is_set)| *is_set && properties.connection.is_none()) {
            let message = format!("`{name}` is for a reference in a database, and there is no `connection`");
            return Err(Error::invalid(name, message).help("name the connection, or remove the property"));
        }
        let choose = "use one of `from: {input: NODE, reference: NODE}`, `connection` and `cache_file`";
        match (plan.inputs().len() > REFERENCE, &properties.connection, &properties.cache_file) {
            (true, None, None) => {
                plan.input(REFERENCE).side();
                Ok(Self::Input)
            }
            (false, Some(connection), None) => {
                Ok(Self::Database(Box::new(Reference::plan(connection, properties, plan)?)))
            }
            (false, None, Some(path)) => {
                let reader = Reader::open(plan.host(), path).map_err(|error| error.property(["cache_file"]))?;
                Ok(Self::File { path: path.to_string(), fields: reader.fields })
            }
            (false, None, None) => {
                Err(Error::new("flow.inputs", "nothing leads into the input `reference`").help(choose))
            }
            (_, _, file) => {
                let property = if file.is_some() { "cache_file" } else { "connection" };
                Err(Error::invalid(property, "the lookup has more than one reference").help(choose))
            }
        }
    }

    pub fn field(&self, plan: &Plan, name: &str) -> Result<Field> {
        match self {
            Self::Input => {
                let input = &plan.inputs()[REFERENCE];
                Ok(input.fields()[input.position(name)?].clone())
            }
            Self::File { path, fields } => Ok(fields[position(fields, name, "column.unknown", path)?].clone()),
            Self::Database(reference) => reference.column(name).map(|(field, _)| field.clone()),
        }
    }

    pub fn primary_key(&self) -> impl Iterator<Item = &str> {
        let reference = if let Self::Database(reference) = self { Some(reference) } else { None };
        reference.into_iter().flat_map(|reference| reference.primary_key())
    }
}

/// By its exact name, or else the only one that differs in case.
pub fn position(fields: &[Field], name: &str, code: &str, owner: &str) -> Result<usize> {
    let names = || fields.iter().map(|field| field.name.as_str());
    let lower = name.to_lowercase();
    let mut alike = (0..fields.len()).filter(|at| fields[*at].name.to_lowercase() == lower);
    let found = names().position(|other| other == name).or_else(|| alike.next().filter(|_| alike.next().is_none()));
    found.ok_or_else(|| {
        let help = match nearest(name, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("its columns are {}", names().take(40).collect::<Vec<_>>().join(", ")),
        };
        Error::new(code, format!("{owner} has no column `{name}`")).column(name).help(help)
    })
}
