//! The row that is inserted for a missing key.

use std::collections::HashMap;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{SqlColumn, Table, TableName, convert};

use crate::criteria::Criteria;
use crate::database::{Reference, Source};
use crate::properties::Infer;
use crate::rule::{Folding, folded};

pub struct Members {
    pub table: TableName,
    pub names: Vec<String>,
    /// The keys come first.
    columns: Vec<(SqlColumn, Filling)>,
}

enum Filling {
    /// A column of the probe, which must fit the type that it is read back as.
    Key(usize, DataType),
    Copied(usize),
    Constant(Column),
}

impl Members {
    pub fn plan(infer: &Infer, reference: &Reference, criteria: &mut Criteria, plan: &mut Plan) -> Result<Self> {
        let name = match (&infer.table, &reference.rows) {
            (Some(name), _) | (None, Source::Table(name)) => name,
            (None, Source::Statement(..)) => {
                let message = "the reference is `sql`, so `infer` must say which table to insert into";
                return Err(Error::invalid("infer", message).help("write `infer: {table: NAME}`"));
            }
        };
        let table = reference.database.table(name).map_err(|error| error.property(["infer", "table"]))?;
        let mut members = Self { table: table.name.clone(), names: Vec::new(), columns: Vec::new() };
        for (at, key) in criteria.keys.iter().enumerate() {
            let field = &criteria.fields[key.reference];
            let added = members.add(&table, &field.name, |_| Ok(Filling::Key(at, field.data_type)));
            added.map_err(|error| error.property(["infer"]))?;
        }
        for (name, input) in &infer.columns {
            let copied =
                |_: &SqlColumn| criteria.probe(plan, input).map(|_| Filling::Copied(criteria.probed.len() - 1));
            members.add(&table, name, copied).map_err(|error| error.property(["infer", "columns", name]))?;
        }
        for (name, text) in &infer.values {
            let constant = |column: &SqlColumn| {
                let text = Column::from_values(DataType::STRING, [text.as_ref()])?;
                let (value, mut misfits) = column.fit(&text);
                let misfit = misfits.pop().map(|(_, misfit)| Error::from(misfit).column(name).value(text.value(0)));
                misfit.map_or(Ok(Filling::Constant(value)), Err)
            };
            members.add(&table, name, constant).map_err(|error| error.property(["infer", "values", name]))?;
        }
        let needs_value = |column: &&SqlColumn| !column.nullable && !column.has_default && !column.generated;
        if let Some(unset) = table.columns.iter().filter(needs_value).find(|it| !members.names.contains(&it.name)) {
            let message =
                format!("`{}` of `{}` needs a value, and an inferred member has none", unset.name, table.name);
            return Err(Error::invalid("infer", message)
                .help("add it to `values` or `columns`; a surrogate key must be one that the database generates"));
        }
        Ok(members)
    }

    fn add(&mut self, table: &Table, name: &str, filling: impl FnOnce(&SqlColumn) -> Result<Filling>) -> Result<()> {
        let column = table.column(name)?;
        if column.generated {
            return Err(Error::invalid("infer", format!("the database computes `{name}`, so it cannot be inserted")));
        }
        if self.names.contains(&column.name) {
            return Err(Error::invalid("infer", format!("an inferred member's `{name}` is given more than one value")));
        }
        self.columns.push((column.clone(), filling(column)?));
        self.names.push(column.name.clone());
        Ok(())
    }

    /// A row for each of the probe's, and the first error of each whose values do not fit.
    pub fn make(&self, criteria: &Criteria, probe: &Buffer) -> (Buffer, HashMap<u32, Error>) {
        let mut errors = HashMap::new();
        let mut fill = |(column, filling): &(SqlColumn, Filling)| {
            let (at, (values, mut misfits)) = match filling {
                Filling::Constant(value) => return value.take(&vec![0; probe.rows()]),
                Filling::Copied(at) => (*at, (probe.columns()[*at].clone(), Vec::new())),
                Filling::Key(at, read) if read.is_string() && criteria.folding.trim => {
                    (*at, convert(&folded(&probe.columns()[*at], Folding { ignore_case: false, trim: true }), *read))
                }
                Filling::Key(at, read) => (*at, convert(&probe.columns()[*at], *read)),
            };
            let (values, more) = column.fit(&values);
            misfits.extend(more);
            for (row, misfit) in misfits {
                errors.entry(row).or_insert_with(|| {
                    let help = format!("the value must fit `{}` of `{}` to be inferred", column.name, self.table);
                    let value = probe.columns()[at].value(row as usize);
                    Error::from(misfit).column(&criteria.probed[at].0).value(value).help(help)
                });
            }
            values
        };
        let columns = self.columns.iter().map(&mut fill).collect();
        (Buffer::new(probe.rows(), columns), errors)
    }
}
