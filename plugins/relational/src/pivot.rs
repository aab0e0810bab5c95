use penstock_sdk::columns::{Bitmap, NO_ROW, SortKey, text};
use penstock_sdk::prelude::*;

use crate::aggregate::lane::{Function, Measure};
use crate::aggregate::reducer::Reducer;
use crate::groups::Groups;
use crate::keys::{self, Folding};

#[properties]
pub struct Properties {
    /// The column whose value says which new column a row fills.
    names_from: String,
    /// The columns that hold the values. With several, each new column's name ends in `_` and the one that it is from.
    values_from: Vec<String>,
    /// The values of `names_from` that become columns: a list, or a map from a new column's name to its value.
    columns: ColumnList,
    /// The columns whose values make one row of the result. By default all the others.
    group_by: Option<Vec<String>>,
    /// What to do when several rows fill one cell.
    #[serde(default)]
    combine: Combine,
    /// Compares the text of `names_from` without regard to case.
    #[serde(default)]
    ignore_case: bool,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Combine {
    /// Fail the flow.
    #[default]
    Fail,
    First,
    Last,
    Sum,
    Average,
    Min,
    Max,
    Count,
}

pub struct Pivot {
    output: OutputId,
    keys: Vec<InputColumn>,
    names: (String, InputColumn),
    name_key: SortKey,
    values: Vec<InputColumn>,
    /// Numbers the values of `names_from` as they are listed.
    known: Groups,
    listed: Vec<String>,
    /// With `combine: fail`, the cells are followed by a count of the rows for each listed value.
    counts_rows: bool,
    reducer: Reducer,
    has_ended: bool,
}

impl AsyncTransform for Pivot {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("pivot", "Turns the values of one column into columns")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { names_from, values_from, columns, group_by, combine, ignore_case } = properties;
        if let Some(property) = [("columns", columns.iter().len()), ("values_from", values_from.len())]
            .iter()
            .find(|(_, count)| *count == 0)
        {
            return Err(Error::invalid(property.0, format!("`{}` is empty", property.0)));
        }
        let names: InputColumn = plan.reads(&names_from).map_err(|error| error.property(["names_from"]))?;
        let values = values_from.iter().map(|name| plan.reads(name).map_err(|error| error.property(["values_from"])));
        let values: Vec<InputColumn> = values.collect::<Result<_>>()?;
        let used = values_from.iter().chain([&names_from]).map(|name| plan.inputs()[0].position(name));
        let used = used.collect::<Result<Vec<_>>>()?;
        let order = match group_by {
            Some(texts) => Folding::default().keys(plan, &["group_by"], &texts),
            None => (0..plan.fields().len()).filter(|column| !used.contains(column)).map(SortKey::new).collect(),
        };
        let keys = order.iter().map(|key| keys::read(plan, 0, key.column)).collect::<Result<_>>()?;
        let order: Vec<(Field, SortKey)> = order.iter().map(|key| (plan.fields()[key.column].clone(), *key)).collect();

        let name_key = Folding { ignore_case, ignore_accents: false }.apply(SortKey::new(0), names.data_type());
        let (function, mut known, mut measures) = (combine.function(), Groups::default(), Vec::new());
        for (new, value) in columns.iter() {
            let wrong = |reason: &dyn std::fmt::Display| {
                Error::invalid("columns", format!("`{value}` cannot be listed: {reason}"))
            };
            let parsed = text::parse(names.data_type(), value).map_err(|misfit| wrong(&misfit))?;
            if known.insert(&Buffer::new(1, vec![parsed]).keys(&[name_key])).1.is_empty() {
                return Err(wrong(&"it is there already"));
            }
            for (from, column) in values_from.iter().zip(&values) {
                let name = if values.len() == 1 { new.to_owned() } else { format!("{new}_{from}") };
                let result = Field::new(name, function.result_type(&Field::new(from, column.data_type()))?);
                measures.push(Measure { function, input: column.data_type(), result });
            }
        }
        let fields = order.iter().map(|(field, _)| field).chain(measures.iter().map(|measure| &measure.result));
        let output = plan.produces("output", &fields.cloned().collect::<Vec<_>>());
        let (listed, counts_rows): (Vec<String>, _) =
            (columns.iter().map(|(_, value)| value.into()).collect(), combine == Combine::Fail);
        let count = |value| Measure {
            function: Function::Count,
            input: DataType::Bool,
            result: Field::new(value, DataType::Int64),
        };
        measures.extend(listed.iter().filter(|_| counts_rows).map(count));
        let reducer = Reducer::new(plan, &order, measures);
        plan.sorted(output, reducer.keys());
        plan.blocking();
        plan.mergeable();
        let names = (names_from, names);
        Ok(Self { output, keys, names, name_key, values, known, listed, counts_rows, reducer, has_ended: false })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        let names = rows.column(self.names.1).clone();
        let mut places = self.known.find(&Buffer::new(rows.count(), vec![names.clone()]).keys(&[self.name_key]));
        let (mut keys, mut values) = (rows.gather(&self.keys), rows.gather(&self.values));
        if places.contains(&NO_ROW) {
            let mut kept = Vec::new();
            for (row, place) in places.iter().enumerate() {
                let error = (*place == NO_ROW).then(|| self.unlisted(&names, row));
                kept.extend(error.as_ref().is_none_or(|error| rows.ignores(error)).then_some(row as u32));
                error.into_iter().for_each(|error| rows.reject(row, error));
            }
            (keys, values) = (keys.take(&kept), values.take(&kept));
            places = kept.iter().map(|row| places[*row as usize]).collect();
        }
        let mut rows_of = vec![Vec::new(); self.listed.len()];
        let listed = (0..).zip(&places).filter(|(_, place)| **place != NO_ROW);
        listed.for_each(|(row, place)| rows_of[*place as usize].push(row));
        let (width, counts_rows) = (values.columns().len(), self.counts_rows);
        let first_count = rows_of.len() * width;
        let cells = rows_of.iter().enumerate().filter(|(_, rows)| !rows.is_empty()).flat_map(|(place, rows)| {
            let own = (place * width..).zip(values.columns()).map(|(at, column)| (at, column.take(rows)));
            let count = counts_rows.then(|| (first_count + place, Column::from_bits(Bitmap::filled(rows.len(), true))));
            own.chain(count).map(|(at, values)| (at, Some(&rows[..]), values))
        });
        self.reducer.update_some(&keys, cells, rows.sequence())
    }

    fn partial(&mut self) -> Result<Vec<Column>> {
        self.reducer.partial()
    }

    fn merge(&mut self, state: Vec<Column>) -> Result<()> {
        self.reducer.merge(&state);
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(rows) = self.has_ended.then(|| self.reducer.next_buffer()).transpose()?.flatten() else {
            return Ok(Next::AnyInput);
        };
        if rows.rows() > 0 {
            let width = self.keys.len() + self.listed.len() * self.values.len();
            let crowded = rows.columns()[width..].iter().zip(&self.listed).filter_map(|(counts, name)| {
                counts.values::<i64>().iter().enumerate().find(|(_, count)| **count > 1).map(|found| (found, name))
            });
            if let Some(((row, count), name)) = crowded.min_by_key(|((row, _), _)| *row) {
                let group = self.reducer.describe(rows.columns(), row);
                return Err(Error::new("pivot.duplicate", format!("{count} rows have `{name}`{group}"))
                    .column(&self.names.0)
                    .help("set `combine`, to `sum` or `first` for example, or add a column to `group_by`"));
            }
            output.send(self.output, keys::columns_of(&rows, 0..width));
        }
        Ok(Next::More)
    }
}

impl Pivot {
    fn unlisted(&self, names: &Column, row: usize) -> Error {
        let error = match names.is_null(row) {
            true => Error::new("pivot.unlisted", "NULL names no column"),
            false => Error::new("pivot.unlisted", "the value is not among `columns`").value(names.value(row)),
        };
        error.column(&self.names.0).help("list it, or set `on_error` to `redirect` or `ignore`")
    }
}

impl Combine {
    fn function(self) -> Function {
        match self {
            Self::Fail | Self::First => Function::First,
            Self::Last => Function::Last,
            Self::Sum => Function::Sum,
            Self::Average => Function::Average,
            Self::Min => Function::Min,
            Self::Max => Function::Max,
            Self::Count => Function::Count,
        }
    }
}
