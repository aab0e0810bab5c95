//! Transforms that match text which is alike, and that find its terms.

mod grouping;
mod index;
mod lookup;
mod search;
mod terms;
mod text;

use penstock_sdk::prelude::*;

export_plugin!(grouping::FuzzyGrouping, lookup::FuzzyLookup, terms::TermExtraction, terms::TermLookup);

const REFERENCE: usize = 1;

fn checked_similarity(least: f64) -> Result<f64> {
    if (0.0..=1.0).contains(&least) {
        Ok(least)
    } else {
        Err(Error::invalid("min_similarity", "a similarity is from 0 to 1"))
    }
}

/// Declares an output of all the first input's columns, and then of those `added`.
fn produces_copies(plan: &mut Plan, name: &str, added: &[Field]) -> Result<(OutputId, Vec<InputColumn>)> {
    if let Some(Field { name, .. }) =
        added.iter().find(|field| plan.fields().iter().any(|other| other.name == field.name))
    {
        return Err(Error::new("column.clash", format!("there is a column `{name}` already"))
            .column(name)
            .help("rename it with a `select`"));
    }
    let (output, order) = (plan.produces(name, &[plan.fields(), added].concat()), plan.inputs()[0].order().to_vec());
    plan.sorted(output, &order);
    Ok((output, (0..plan.fields().len()).map(|position| plan.copies(0, position, output, position)).collect()))
}
