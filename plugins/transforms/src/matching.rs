//! Bringing the columns of several inputs into one output, by name.

use penstock_sdk::prelude::*;

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum MissingColumns {
    /// Refuse the package: the name may be misspelt.
    #[default]
    Fail,
    /// Give that input's rows NULL.
    Fill,
}

pub struct Matching {
    pub output: OutputId,
    pub fields: Vec<Field>,
    /// For each input, the position there of each of the output's columns.
    pub positions: Vec<Vec<Option<usize>>>,
    sources: Vec<Vec<Option<InputColumn>>>,
}

impl Matching {
    pub fn plan(missing_columns: MissingColumns, plan: &mut Plan) -> Self {
        let (fields, positions) = match_columns(plan);
        let output = plan.produces("output", &fields);
        let mut sources = Vec::new();
        for (input, positions) in positions.iter().enumerate() {
            let mut columns = Vec::new();
            for (column, field) in fields.iter().enumerate() {
                let position = positions.get(column).copied().flatten();
                if position.is_none() && missing_columns == MissingColumns::Fail {
                    let message = format!("`{}` has no column `{}`", plan.inputs()[input].name(), field.name);
                    let help = "give the inputs the same columns, or set `missing_columns: fill` for NULLs";
                    plan.report(Error::new("column.unknown", message).column(&field.name).help(help));
                }
                columns.push(position.map(|position| plan.copies(input, position, output, column)));
            }
            sources.push(columns);
        }
        Self { output, fields, positions, sources }
    }

    /// An input's rows with the output's columns.
    pub fn convert(&self, rows: &Rows, is_wanted: impl Fn(usize) -> bool) -> Result<Buffer> {
        let column = |(index, (source, field)): (usize, (&Option<InputColumn>, &Field))| match source {
            _ if !is_wanted(index) => Ok(Column::pruned(field.data_type, rows.count())),
            Some(source) => rows.column(*source).widened(field.data_type),
            None => Ok(Column::nulls(field.data_type, rows.count())),
        };
        let columns = self.sources[rows.input()].iter().zip(&self.fields).enumerate().map(column);
        Ok(Buffer::new(rows.count(), columns.collect::<Result<_, _>>()?))
    }
}

/// The output's columns, and for each input the position there of each of them.
fn match_columns(plan: &mut Plan) -> (Vec<Field>, Vec<Vec<Option<usize>>>) {
    let mut fields: Vec<Field> = Vec::new();
    let (mut positions, mut problems) = (Vec::new(), Vec::new());
    for input in plan.inputs() {
        let mut taken = vec![false; input.fields().len()];
        let mut found = vec![None; fields.len()];
        // Exact names come first, so that `id` does not take the `ID` that another column needs.
        for exact in [true, false] {
            for (field, found) in fields.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
                let fits = |at: &usize| !taken[*at] && (!exact || input.fields()[*at].name == field.name);
                *found = input.position(&field.name).ok().filter(fits);
                found.inspect(|at| taken[*at] = true);
            }
        }
        for (field, position) in fields.iter_mut().zip(&found).filter_map(|(field, at)| Some((field, (*at)?))) {
            let other = input.fields()[position].data_type;
            match field.data_type.common(other) {
                Some(common) => field.data_type = common,
                None => problems.push(mismatch(field, input.name(), other)),
            }
        }
        for position in (0..taken.len()).filter(|position| !taken[*position]) {
            fields.push(input.fields()[position].clone());
            found.push(Some(position));
        }
        positions.push(found);
    }
    problems.into_iter().for_each(|problem| plan.report(problem));
    (fields, positions)
}

fn mismatch(field: &Field, input: &str, other: DataType) -> Error {
    let message = format!("`{}` is {other} in `{input}` and {} before it", field.name, field.data_type);
    Error::new("column.type", message).column(&field.name).help("no type holds both exactly, so convert one first")
}
