//! Transforms that unpivot, copy, map, sample, import and export columns.

mod character_map;
mod copy_column;
mod large_objects;
mod sampling;
mod unpivot;

use penstock_sdk::prelude::*;

export_plugin!(
    character_map::CharacterMap,
    copy_column::CopyColumn,
    large_objects::ExportColumn,
    large_objects::ImportColumn,
    sampling::PercentageSampling,
    sampling::RowSampling,
    unpivot::Unpivot,
);

/// Declares an output of the input's columns at `positions`, and then of those `added`.
fn produces_copies(
    plan: &mut Plan,
    name: &str,
    positions: &[usize],
    added: &[Field],
) -> Result<(OutputId, Vec<InputColumn>)> {
    let mut fields: Vec<_> = positions.iter().map(|position| plan.fields()[*position].clone()).collect();
    for field in added {
        if fields.iter().any(|other| other.name == field.name) {
            let error = Error::new("column.clash", format!("there is a column `{}` already", field.name));
            return Err(error.column(&field.name).help("give the new column another name"));
        }
        fields.push(field.clone());
    }
    let output = plan.produces(name, &fields);
    Ok((output, (0..).zip(positions).map(|(column, position)| plan.copies(0, *position, output, column)).collect()))
}
