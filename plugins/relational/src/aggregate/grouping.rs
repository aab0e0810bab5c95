//! One `group_by` with its columns, and the output that they make.

use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;

use super::lane::{Function, Measure};
use super::reducer::Reducer;
use super::{Calculation, Grouped};
use crate::keys::{self, Folding};

enum Feed {
    Rows,
    Values(InputColumn),
    /// Each value of a group is counted when it comes out of a finer grouping, by the keys and this column.
    Distinct(InputColumn, Box<Reducer>),
}

pub struct Grouping {
    output: OutputId,
    keys: Vec<InputColumn>,
    feeds: Vec<Feed>,
    reducer: Reducer,
}

impl Grouping {
    /// `place` leads to the properties.
    pub fn plan(output: &str, place: &[&str], grouped: &Grouped, folding: Folding, plan: &mut Plan) -> Result<Self> {
        if grouped.group_by.is_empty() && grouped.columns.is_empty() {
            return Err(Error::invalid("columns", "there is nothing to group by or to calculate").property(place));
        }
        let order = folding.keys(plan, &[place, &["group_by"]].concat(), &grouped.group_by);
        let keys = order.iter().map(|key| keys::read(plan, 0, key.column)).collect::<Result<_>>()?;
        let order: Vec<(Field, SortKey)> = order.iter().map(|key| (plan.fields()[key.column].clone(), *key)).collect();
        let (mut measures, mut feeds) = (Vec::new(), Vec::new());
        for (name, calculation) in &grouped.columns {
            let planned = measure(name, calculation, &order, folding, plan);
            if let Some((measure, feed)) =
                plan.check(planned.map_err(|error| error.property([place, &["columns", name]].concat())))
            {
                measures.push(measure);
                feeds.push(feed);
            }
        }
        let fields = order.iter().map(|(field, _)| field).chain(measures.iter().map(|measure| &measure.result));
        let output = plan.produces(output, &fields.cloned().collect::<Vec<_>>());
        let reducer = Reducer::new(plan, &order, measures);
        plan.sorted(output, reducer.keys());
        Ok(Self { output, keys, feeds, reducer })
    }

    pub fn update(&mut self, rows: &Rows) -> Result<()> {
        let keys = rows.gather(&self.keys);
        for feed in &mut self.feeds {
            if let Feed::Distinct(column, finer) = feed {
                finer.update(&keys.clone().with_columns([rows.column(*column).clone()]), std::iter::empty(), 0)?;
            }
        }
        let values = self.feeds.iter().enumerate().filter_map(|(at, feed)| match feed {
            Feed::Rows => Some((at, Column::pruned(DataType::Bool, rows.count()))),
            Feed::Values(column) => Some((at, rows.column(*column).clone())),
            Feed::Distinct(..) => None,
        });
        self.reducer.update(&keys, values, rows.sequence())
    }

    pub fn reducers(&mut self) -> impl Iterator<Item = &mut Reducer> {
        let finer = self.feeds.iter_mut().filter_map(|feed| match feed {
            Feed::Distinct(_, finer) => Some(&mut **finer),
            _ => None,
        });
        finer.chain([&mut self.reducer])
    }

    /// Does a buffer's worth of work. False when there is none left.
    pub fn send_next(&mut self, output: &mut Output) -> Result<bool> {
        for (at, feed) in self.feeds.iter_mut().enumerate() {
            if let Feed::Distinct(_, finer) = feed
                && let Some(rows) = finer.next_buffer()?
            {
                if let [keys @ .., values] = rows.columns() {
                    self.reducer.update(
                        &Buffer::new(rows.rows(), keys.to_vec()),
                        [(at, values.clone())].into_iter(),
                        0,
                    )?;
                }
                return Ok(true);
            }
        }
        let Some(rows) = self.reducer.next_buffer()? else { return Ok(false) };
        if rows.rows() > 0 {
            output.send(self.output, rows);
        }
        Ok(true)
    }
}

fn measure(
    name: &str,
    calculation: &Calculation,
    keys: &[(Field, SortKey)],
    folding: Folding,
    plan: &mut Plan,
) -> Result<(Measure, Feed)> {
    let (function, column) = calculation.only()?;
    if calculation.count.as_deref() == Some("*") {
        return Ok((
            Measure { function, input: DataType::Bool, result: Field::new(name, DataType::Int64) },
            Feed::Rows,
        ));
    }
    let values: InputColumn = plan.reads(column)?;
    let (input, field) = (values.data_type(), Field::new(column, values.data_type()));
    let measure = Measure { function, input, result: Field::new(name, function.result_type(&field)?) };
    if function != Function::Count || calculation.count.is_some() {
        return Ok((measure, Feed::Values(values)));
    }
    let finer = [keys, &[(field, folding.apply(SortKey::new(0), input))]].concat();
    Ok((measure, Feed::Distinct(values, Reducer::new(plan, &finer, Vec::new()).into())))
}
