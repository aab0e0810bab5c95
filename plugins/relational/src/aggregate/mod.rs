mod dense;
mod grouping;
pub mod lane;
pub mod numbers;
pub mod reducer;
pub mod totals;

use penstock_sdk::prelude::*;

use self::grouping::Grouping;
use self::lane::Function;
use crate::keys::Folding;

#[properties]
pub struct Properties {
    /// The columns whose values make a group, as in a sort's `by`. Without any, all rows are one group.
    #[serde(default)]
    group_by: Vec<String>,
    /// The columns to calculate for each group.
    #[serde(default)]
    columns: Map<Calculation>,
    /// More outputs, each with its own groups, from the same pass over the rows.
    #[serde(default)]
    groupings: Map<Grouped>,
    /// Groups text, and counts distinct text, without regard to case.
    #[serde(default)]
    ignore_case: bool,
    /// The same for accents.
    #[serde(default)]
    ignore_accents: bool,
}

#[properties]
struct Grouped {
    /// The columns whose values make a group.
    #[serde(default)]
    group_by: Vec<String>,
    /// The columns to calculate for each group.
    #[serde(default)]
    columns: Map<Calculation>,
}

/// One of these, with the column that it is of. NULL is passed over.
#[properties]
struct Calculation {
    /// How many values there are or, for `"*"`, how many rows.
    count: Option<String>,
    /// How many different values there are.
    count_distinct: Option<String>,
    /// The total.
    sum: Option<String>,
    /// The mean.
    average: Option<String>,
    /// The least value.
    min: Option<String>,
    /// The greatest value.
    max: Option<String>,
    /// The value that came first.
    first: Option<String>,
    /// The value that came last.
    last: Option<String>,
}

impl Calculation {
    fn only(&self) -> Result<(Function, &str)> {
        let all = [
            (Function::Count, &self.count),
            (Function::Count, &self.count_distinct),
            (Function::Sum, &self.sum),
            (Function::Average, &self.average),
            (Function::Min, &self.min),
            (Function::Max, &self.max),
            (Function::First, &self.first),
            (Function::Last, &self.last),
        ];
        let mut given = all.into_iter().filter_map(|(function, column)| Some((function, column.as_deref()?)));
        given.next().filter(|_| given.next().is_none()).ok_or_else(|| {
            Error::invalid("columns", "a column needs exactly one function").help(
                "write one of count, count_distinct, sum, average, min, max, first and last, as in `{sum: amount}`",
            )
        })
    }
}

pub struct Aggregate {
    /// Those that have rows left to send.
    groupings: Vec<Grouping>,
    has_ended: bool,
}

impl AsyncTransform for Aggregate {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("aggregate", "Makes one row of each group of rows, with counts, sums, averages and extremes")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let Properties { group_by, columns, groupings: others, ignore_case, ignore_accents } = properties;
        let (folding, mut groupings) = (Folding { ignore_case, ignore_accents }, Vec::new());
        plan.blocking();
        plan.mergeable();
        if others.is_empty() || !group_by.is_empty() || !columns.is_empty() {
            groupings.push(Grouping::plan("output", &[], &Grouped { group_by, columns }, folding, plan)?);
        }
        for (name, grouped) in &others {
            groupings.push(Grouping::plan(name, &["groupings", name], grouped, folding, plan)?);
        }
        Ok(Self { groupings, has_ended: false })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        self.groupings.iter_mut().try_for_each(|grouping| grouping.update(rows))
    }

    /// Each reducer's columns, and last how many each has.
    fn partial(&mut self) -> Result<Vec<Column>> {
        let reducers = self.groupings.iter_mut().flat_map(Grouping::reducers);
        let states = reducers.map(|reducer| reducer.partial()).collect::<Result<Vec<_>>>()?;
        let lengths = Column::from_vec(DataType::UInt32, states.iter().map(|state| state.len() as u32).collect());
        Ok(states.into_iter().flatten().chain([lengths]).collect())
    }

    fn merge(&mut self, state: Vec<Column>) -> Result<()> {
        let Some((lengths, mut rest)) = state.split_last() else { return Ok(()) };
        for (reducer, length) in self.groupings.iter_mut().flat_map(Grouping::reducers).zip(lengths.values::<u32>()) {
            reducer.merge(rest.split_off(..*length as usize).unwrap_or_default());
        }
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(grouping) = self.groupings.first_mut().filter(|_| self.has_ended) else { return Ok(Next::AnyInput) };
        if !grouping.send_next(output)? {
            self.groupings.remove(0);
        }
        Ok(Next::More)
    }
}
