use penstock_sdk::Sorter;
use penstock_sdk::columns::{Bitmap, NO_ROW, SortKey};
use penstock_sdk::prelude::*;

use crate::aggregate::numbers::{self, sum_type};
use crate::aggregate::totals::{Float, Total};
use crate::keys::{self, Changes, Folding};

#[properties]
pub struct Properties {
    /// The columns whose values each start the counting afresh.
    #[serde(default)]
    partition_by: Vec<String>,
    /// The order within a partition, as in a sort's `by`. By default, the order that the rows come in.
    #[serde(default)]
    order_by: Vec<String>,
    /// The columns to add.
    columns: Map<Function>,
}

#[properties]
#[serde(untagged)]
enum Function {
    Counted(Counting),
    Of(OfColumn),
}

#[properties]
#[derive(Clone, Copy)]
enum Counting {
    /// 1, 2, 3, 4.
    RowNumber,
    /// 1, 2, 2, 4, where two rows tie in `order_by`.
    Rank,
    /// 1, 2, 2, 3.
    DenseRank,
}

#[properties]
struct OfColumn {
    /// The sum of this column up to and including the row.
    running_total: Option<String>,
    /// This column's value in the row before.
    previous: Option<String>,
}

enum Running {
    Count { counting: Counting, rows: i64, last: i64 },
    ExactTotal { column: usize, total: Option<i128> },
    FloatTotal { column: usize, total: Option<Float> },
    Previous { column: usize, last: Column },
}

pub struct Window {
    output: OutputId,
    /// `None` if the rows come in order.
    sorter: Option<Sorter>,
    partitions: Changes,
    ties: Changes,
    partition_names: Vec<(String, usize)>,
    added: Vec<(Field, Running)>,
    has_ended: bool,
}

impl AsyncTransform for Window {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("window", "Adds row numbers, ranks, running totals and previous values")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let partition = Folding::default().keys(plan, &["partition_by"], &properties.partition_by);
        let keys = [partition.clone(), Folding::default().keys(plan, &["order_by"], &properties.order_by)].concat();
        let mut added = Vec::new();
        for (name, function) in &properties.columns {
            let running = Running::plan(name, function, &properties, plan);
            added.extend(plan.check(running.map_err(|error| error.property(["columns", name]))));
        }
        let fields: Vec<Field> = added.iter().map(|(field, _)| field.clone()).collect();
        let output = keys::copy_all(plan, "output", &fields);
        let read = keys.iter().map(|key| key.column).chain(added.iter().filter_map(|(_, running)| running.column()));
        read.into_iter().try_for_each(|column| keys::read(plan, 0, column).map(drop))?;
        let known: Vec<SortKey> = plan.inputs()[0].order().to_vec();
        let sorter = (!known.starts_with(&keys)).then(|| Sorter::new(plan, &keys));
        plan.sorted(output, if sorter.is_some() { &keys } else { &known });
        if sorter.is_some() {
            plan.blocking();
            plan.mergeable();
        }
        Ok(Self {
            output,
            sorter,
            partitions: Changes::new(&partition),
            ties: Changes::new(&keys),
            partition_names: partition.iter().map(|key| (plan.fields()[key.column].name.clone(), key.column)).collect(),
            added,
            has_ended: false,
        })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        match &mut self.sorter {
            Some(sorter) => sorter.push(rows.buffer().clone(), rows.sequence()),
            None => self.send(rows.buffer().clone(), output),
        }
    }

    fn partial(&mut self) -> Result<Vec<Column>> {
        self.sorter.as_mut().map_or(Ok(Vec::new()), Sorter::partial)
    }

    fn merge(&mut self, state: Vec<Column>) -> Result<()> {
        self.sorter.iter_mut().for_each(|sorter| sorter.merge(&state));
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(sorter) = self.sorter.as_mut().filter(|_| self.has_ended) else { return Ok(Next::AnyInput) };
        let Some(rows) = sorter.next_buffer()? else { return Ok(Next::AnyInput) };
        self.send(rows, output).map(|()| Next::More)
    }
}

impl Window {
    fn send(&mut self, rows: Buffer, output: &mut Output) -> Result<()> {
        if rows.rows() == 0 {
            return Ok(());
        }
        let (starts, untied) = (self.partitions.firsts(&rows), self.ties.firsts(&rows));
        let partition = || self.partition_names.iter().map(|(name, column)| (name, &rows.columns()[*column]));
        let added = self.added.iter_mut().map(|(field, running)| {
            let values = running.next(field.data_type, &rows, &starts, &untied);
            values.map_err(|row| numbers::overflow(field, &keys::describe(partition(), row)))
        });
        let added = added.collect::<Result<Vec<_>>>()?;
        output.send(self.output, rows.with_columns(added));
        Ok(())
    }
}

impl Running {
    fn plan(name: &str, function: &Function, properties: &Properties, plan: &Plan) -> Result<(Field, Self)> {
        let find = |name: &str| plan.inputs()[0].position(name).map(|column| (column, &plan.fields()[column]));
        let (data_type, running) = match function {
            Function::Counted(Counting::Rank | Counting::DenseRank) if properties.order_by.is_empty() => {
                return Err(Error::invalid("order_by", "a rank needs `order_by`").help("add it, or use `row_number`"));
            }
            Function::Counted(counting) => (DataType::Int64, Self::Count { counting: *counting, rows: 0, last: 0 }),
            Function::Of(OfColumn { running_total: Some(name), previous: None }) => {
                let (column, field) = find(name)?;
                match sum_type(field)? {
                    DataType::Float64 => (DataType::Float64, Self::FloatTotal { column, total: None }),
                    exact => (exact, Self::ExactTotal { column, total: None }),
                }
            }
            Function::Of(OfColumn { running_total: None, previous: Some(name) }) => {
                let (column, field) = find(name)?;
                (field.data_type, Self::Previous { column, last: Column::nulls(field.data_type, 1) })
            }
            Function::Of(_) => return Err(Error::invalid("columns", "give one of `running_total` and `previous`")),
        };
        Ok((Field::new(name, data_type), running))
    }

    fn column(&self) -> Option<usize> {
        match self {
            Self::Count { .. } => None,
            Self::ExactTotal { column, .. } | Self::FloatTotal { column, .. } | Self::Previous { column, .. } => {
                Some(*column)
            }
        }
    }

    /// Its values for these rows, or the row where a total overflows.
    fn next(&mut self, data_type: DataType, rows: &Buffer, starts: &Bitmap, untied: &Bitmap) -> Result<Column, usize> {
        let all = 0..rows.rows();
        match self {
            Self::Count { counting, rows, last } => {
                let count = |row| {
                    (*rows, *last) = if starts.get(row) { (1, 0) } else { (*rows + 1, *last) };
                    *last = match (*counting, untied.get(row)) {
                        (Counting::RowNumber, _) | (Counting::Rank, true) => *rows,
                        (Counting::DenseRank, true) => *last + 1,
                        _ => *last,
                    };
                    *last
                };
                Ok(Column::from_vec(data_type, all.map(count).collect()))
            }
            Self::ExactTotal { column, total } => {
                let column = &rows.columns()[*column];
                let totals = numbers::exact(column).into_iter().enumerate().map(|(row, value)| {
                    *total = total.filter(|_| !starts.get(row));
                    if !column.is_null(row) {
                        *total = Some(total.unwrap_or(0).checked_add(value).ok_or(row)?);
                    }
                    Ok(*total)
                });
                numbers::from_exact(data_type, totals)
            }
            Self::FloatTotal { column, total } => {
                let column = &rows.columns()[*column];
                numbers::from_floats(numbers::floats(column).into_iter().enumerate().map(|(row, value)| {
                    *total = total.filter(|_| !starts.get(row));
                    if !column.is_null(row) {
                        total.get_or_insert_with(bytemuck::Zeroable::zeroed).merge(Float::of(value));
                    }
                    total.map(|total| total.divided(1.0).ok_or(row)).transpose()
                }))
            }
            Self::Previous { column, last } => {
                let column = &rows.columns()[*column];
                let shifted =
                    Column::concat(&[std::mem::replace(last, column.take(&[all.end as u32 - 1])), column.clone()]);
                Ok(shifted.take_or_null(
                    &all.map(|row| if starts.get(row) { NO_ROW } else { row as u32 }).collect::<Vec<_>>(),
                ))
            }
        }
    }
}
