use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// The columns to keep, in this order: a list, or a map from a new name to an existing column.
    columns: Option<ColumnList>,
    /// In place of `columns`: each new name and the column that takes it, which stays in its place.
    #[serde(default)]
    rename: Map<String>,
    /// In place of `columns`: the columns to leave out.
    #[serde(default)]
    drop: Vec<String>,
}

pub struct Select;

impl Transform for Select {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("select", "Keeps, orders, renames or drops columns")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let edits = !properties.rename.is_empty() || !properties.drop.is_empty();
        let kept = match &properties.columns {
            Some(_) if edits => {
                let both = Error::new("property.invalid", "`columns` cannot be combined with `rename` or `drop`");
                return Err(both.property(["columns"]).help("write `columns` as a map, new name: existing column"));
            }
            Some(columns) => listed(columns, plan),
            None if edits => edited(&properties, plan),
            None => return Err(Error::new("property.missing", "`select` needs `columns`, `rename` or `drop`")),
        };
        plan.output_of("output", kept.iter().map(|(new, existing)| (new.as_str(), existing.as_str())))?;
        Ok(Self)
    }

    fn process_input(&mut self, _rows: &mut Rows) -> Result<()> {
        Ok(())
    }
}

fn listed(columns: &ColumnList, plan: &mut Plan) -> Vec<(String, String)> {
    let known = columns.iter().filter(|(_, existing)| position(existing, plan).is_some());
    known.map(|(new, existing)| (new.into(), existing.into())).collect()
}

fn edited(properties: &Properties, plan: &mut Plan) -> Vec<(String, String)> {
    let mut names: Vec<_> = plan.fields().iter().map(|field| Some(field.name.clone())).collect();
    let mut changed = vec![false; names.len()];
    let renames = properties.rename.iter().map(|(new, existing)| (Some(new), existing));
    for (new, existing) in renames.chain(properties.drop.iter().map(|existing| (None, existing))) {
        let Some(position) = position(existing, plan) else { continue };
        if std::mem::replace(&mut changed[position], true) {
            let twice = Error::new("column.clash", format!("`{existing}` is renamed or dropped twice"));
            plan.report(twice.column(existing).help("to keep a column under two names, use `columns`"));
        }
        names[position] = new.cloned();
    }
    names.into_iter().zip(plan.fields()).filter_map(|(new, field)| Some((new?, field.name.clone()))).collect()
}

fn position(name: &str, plan: &mut Plan) -> Option<usize> {
    plan.check(plan.inputs()[0].position(name))
}
