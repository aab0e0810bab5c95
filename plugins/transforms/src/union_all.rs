use penstock_sdk::columns::ColumnBuilder;
use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// What to do about a column that some input lacks.
    #[serde(default)]
    missing_columns: MissingColumns,
}

#[properties]
#[derive(Default, PartialEq)]
enum MissingColumns {
    /// Refuse the package: the name may be misspelt.
    #[default]
    Fail,
    /// Give that input's rows NULL.
    Fill,
}

pub struct UnionAll {
    output: OutputId,
    types: Vec<DataType>,
    /// For each input, where each of the output's columns comes from.
    sources: Vec<Vec<Option<InputColumn>>>,
}

impl AsyncTransform for UnionAll {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("union-all", "Sends on the rows of all its inputs, matching columns by name").any_inputs()
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let (fields, positions) = match_columns(plan);
        let output = plan.produces("output", &fields);
        let mut sources = Vec::new();
        for (input, positions) in positions.iter().enumerate() {
            let mut columns = Vec::new();
            for (column, field) in fields.iter().enumerate() {
                let position = positions.get(column).copied().flatten();
                if position.is_none() && properties.missing_columns == MissingColumns::Fail {
                    let message = format!("`{}` has no column `{}`", plan.inputs()[input].name(), field.name);
                    let help = "give the inputs the same columns, or set `missing_columns: fill` for NULLs";
                    plan.report(Error::new("column.unknown", message).column(&field.name).help(help));
                }
                columns.push(position.map(|position| plan.copies(input, position, output, column)));
            }
            sources.push(columns);
        }
        Ok(Self { output, types: fields.iter().map(|field| field.data_type).collect(), sources })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let column = |(index, (source, data_type)): (usize, (&Option<InputColumn>, &DataType))| match source {
            _ if !output.wants(self.output, index) => Ok(Column::pruned(*data_type, rows.count())),
            Some(source) => widen(rows.column(*source), *data_type),
            None => Ok(Column::nulls(*data_type, rows.count())),
        };
        let columns = self.sources[rows.input()].iter().zip(&self.types).enumerate().map(column);
        let buffer = Buffer::new(rows.count(), columns.collect::<Result<_>>()?);
        output.send(self.output, buffer);
        Ok(())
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
            match common_type(field.data_type, other) {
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

/// The narrowest type that holds every value of both.
fn common_type(a: DataType, b: DataType) -> Option<DataType> {
    use DataType::*;
    match (a, b) {
        _ if a == b => Some(a),
        (String { max_chars: a }, String { max_chars: b }) => {
            Some(String { max_chars: a.zip(b).map(|(a, b)| a.max(b)) })
        }
        (Float32 | Float64, Float32 | Float64) => Some(Float64),
        (Date | Timestamp, Date | Timestamp) => Some(Timestamp),
        (Date | Timestamp | Timestamp7, Date | Timestamp | Timestamp7) => Some(Timestamp7),
        _ => {
            let holds = |wide: &DataType, narrow: DataType| match (wide.stored_range(), narrow.stored_range()) {
                (Some(wide), Some(range)) if narrow.is_integer() => {
                    wide.contains(range.start()) && wide.contains(range.end())
                }
                _ => false,
            };
            let integers = [UInt16, Int16, UInt32, Int32, UInt64, Int64];
            integers.into_iter().find(|wide| holds(wide, a) && holds(wide, b)).or_else(|| {
                let ((a_whole, a_scale), (b_whole, b_scale)) = (digits(a)?, digits(b)?);
                let scale = a_scale.max(b_scale);
                Decimal { precision: a_whole.max(b_whole) + scale, scale }.checked().ok()
            })
        }
    }
}

/// An exact number's digits before and after the point.
fn digits(data_type: DataType) -> Option<(u8, u8)> {
    match data_type {
        DataType::Decimal { precision, scale } => Some((precision - scale, scale)),
        _ if data_type.is_integer() => Some((data_type.stored_range()?.end().ilog10() as u8 + 1, 0)),
        _ => None,
    }
}

fn widen(column: &Column, data_type: DataType) -> Result<Column> {
    if column.data_type() == data_type || data_type.is_string() {
        return Ok(column.clone().with_type(data_type));
    }
    let mut builder = ColumnBuilder::new(data_type, column.len());
    column.iter().try_for_each(|value| builder.push(value))?;
    Ok(builder.finish())
}
