//! Which columns are read from a file, or written to one.

use arrow_array::new_empty_array;
use arrow_schema::{DataType as ArrowType, Field as ArrowField, Schema};
use penstock_sdk::columns::arrow_60::{column_from_arrow, field_from_arrow};
use penstock_sdk::columns::nearest;
use penstock_sdk::prelude::*;

use crate::format::Selection;

/// All of a file's columns.
pub fn natural_fields(schema: &Schema) -> Result<Vec<Field>> {
    let natural = |field: &ArrowField| {
        natural_field(field)
            .map_err(|error| error.help("list the other columns in `columns`; `penstock guess` writes the list"))
    };
    schema.fields().iter().map(|field| natural(field)).collect()
}

pub fn natural_field(field: &ArrowField) -> Result<Field> {
    field_from_arrow(field).map_err(|reason| unreadable(field, &reason))
}

/// Where a column is: by its exact name, or else by the one that differs only in case.
pub fn select(schema: &Schema, wanted: &Field) -> Result<Selection> {
    let names = || schema.fields().iter().map(|field| field.name().as_str());
    let find =
        |is_it: &dyn Fn(&str) -> bool| (0..).zip(names()).filter(|(_, name)| is_it(name)).map(|(at, _)| at).collect();
    let mut positions: Vec<usize> = find(&|name| name == wanted.name);
    if positions.is_empty() {
        let lower = wanted.name.to_lowercase();
        positions = find(&|name| name.to_lowercase() == lower);
    }
    let position = match positions[..] {
        [position] => position,
        [] => {
            let help = match nearest(&wanted.name, names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("its columns are {}", names().take(40).collect::<Vec<_>>().join(", ")),
            };
            let message = format!("the file has no column `{}`", wanted.name);
            return Err(Error::new("column.unknown", message).column(&wanted.name).help(help));
        }
        _ => {
            let message = format!("the file has {} columns named `{}`", positions.len(), wanted.name);
            return Err(Error::new("column.clash", message).column(&wanted.name).help("write it with distinct names"));
        }
    };
    let field = schema.field(position);
    natural_field(field).map_err(|error| error.help("leave it out of `columns`"))?;
    let values = match field.data_type() {
        ArrowType::Dictionary(_, values) => values,
        plain => plain,
    };
    column_from_arrow(&new_empty_array(values), field, wanted.data_type).map_err(|reason| {
        unreadable(field, &reason).help("declare it with the file's type, and convert it in a later node")
    })?;
    Ok(Selection { position, data_type: wanted.data_type })
}

fn unreadable(field: &ArrowField, reason: &str) -> Error {
    Error::new("column.type", format!("cannot read the file's column `{}`: {reason}", field.name()))
        .column(field.name())
}

/// A destination's `columns`, under the names that they are written with. Mistakes are reported to the plan.
pub fn written(listed: Option<&ColumnList>, plan: &mut Plan) -> (Vec<Field>, Vec<InputColumn>) {
    let names: Vec<(String, String)> = match listed {
        Some(columns) => columns.iter().map(|(name, existing)| (name.into(), existing.into())).collect(),
        None => plan.fields().iter().map(|field| (field.name.clone(), field.name.clone())).collect(),
    };
    if names.is_empty() {
        let error = Error::new("property.invalid", "there are no columns to write").property(["columns"]);
        plan.report(error.help("name some, or leave `columns` out"));
    }
    let (mut fields, mut columns) = (Vec::<Field>::new(), Vec::new());
    for (name, existing) in names {
        if fields.iter().any(|field| field.name == name) {
            plan.report(Error::new("column.clash", format!("`{name}` is listed twice")).property(["columns"]));
        }
        let column: Result<InputColumn> = plan.reads(&existing).map_err(|error| error.property(["columns", &name]));
        if let Some(column) = plan.check(column) {
            fields.push(Field::new(name, column.data_type()));
            columns.push(column);
        }
    }
    (fields, columns)
}

/// As in `id: int64, name: string`.
pub fn listed(fields: &[Field]) -> String {
    fields.iter().map(|field| format!("{}: {}", field.name, field.data_type)).collect::<Vec<_>>().join(", ")
}
