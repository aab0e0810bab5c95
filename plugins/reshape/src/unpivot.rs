use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

use crate::produces_copies;

#[properties]
pub struct Properties {
    /// The columns that each become a row, labelled with their names.
    #[serde(default)]
    columns: Vec<String>,
    /// In place of `columns`: each label, and the columns whose values its row has, one for each of `values_to`.
    #[serde(default)]
    rows: Map<Vec<String>>,
    /// The new column that holds the labels.
    names_to: String,
    /// The new columns that hold the values.
    values_to: Vec<String>,
    /// Also makes the rows whose values are all NULL.
    #[serde(default)]
    keep_nulls: bool,
}

pub struct Unpivot {
    output: OutputId,
    passed: Vec<InputColumn>,
    labels: Column,
    /// For each new column of values: its type, and its column for each label.
    values: Vec<(DataType, Vec<InputColumn>)>,
    keep_nulls: bool,
    max_rows: usize,
    max_bytes: usize,
    waiting: Option<Waiting>,
}

/// A buffer becomes many, which are made one at a time.
struct Waiting {
    passed: Buffer,
    /// Each label's rows after those of the label before.
    values: Buffer,
    next_row: usize,
}

impl AsyncTransform for Unpivot {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("unpivot", "Turns columns into rows")
    }

    fn validate(
        Properties { columns, mut rows, names_to, values_to, keep_nulls }: Properties,
        plan: &mut Plan,
    ) -> Result<Self> {
        let property = if rows.is_empty() { "columns" } else { "rows" };
        if columns.is_empty() == rows.is_empty() || values_to.is_empty() {
            return Err(Error::invalid(property, "an unpivot needs `values_to`, and either `columns` or `rows`"));
        }
        rows.extend(columns.into_iter().map(|name| (name.clone(), vec![name])));
        if let Some((label, names)) = rows.iter().find(|(_, names)| names.len() != values_to.len()) {
            return Err(Error::invalid(
                property,
                format!("`values_to` has {} columns, and `{label}` has {}", values_to.len(), names.len()),
            ));
        }
        let (mut values, mut added) = (Vec::new(), vec![Field::new(names_to, DataType::STRING)]);
        for (index, name) in values_to.iter().enumerate() {
            let columns =
                rows.values().map(|names| plan.reads(&names[index]).map_err(|error| error.property([property])));
            let columns: Vec<InputColumn> = columns.collect::<Result<_>>()?;
            let data_type =
                columns.iter().zip(rows.values()).try_fold(columns[0].data_type(), |so_far, (column, names)| {
                    so_far.common(column.data_type()).ok_or_else(|| {
                        let message = format!(
                            "`{}` is {}, and the other values of `{name}` are {so_far}",
                            names[index],
                            column.data_type()
                        );
                        Error::new("column.type", message).property([property]).help("convert them to one type first")
                    })
                })?;
            added.push(Field::new(name, data_type));
            values.push((data_type, columns));
        }
        let used = rows.values().flatten().map(|name| plan.inputs()[0].position(name)).collect::<Result<Vec<_>>>()?;
        let others: Vec<_> = (0..plan.fields().len()).filter(|position| !used.contains(position)).collect();
        let (output, passed) = produces_copies(plan, "output", &others, &added)?;
        let order =
            plan.inputs()[0].order().iter().map_while(|key| Some(key.at(others.binary_search(&key.column).ok()?)));
        plan.sorted(output, &order.collect::<Vec<_>>());
        let labels = Column::from_values(DataType::STRING, rows.keys().map(String::as_str))?;
        Ok(Self {
            output,
            passed,
            labels,
            values,
            keep_nulls,
            max_rows: plan.max_rows(),
            max_bytes: plan.max_bytes(),
            waiting: None,
        })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        let stacked = |(data_type, columns): &(DataType, Vec<InputColumn>)| {
            let columns = columns.iter().map(|column| rows.column(*column).widened(*data_type));
            Ok(Column::concat(&columns.collect::<Result<Vec<_>, _>>()?))
        };
        let values =
            Buffer::new(rows.count() * self.labels.len(), self.values.iter().map(stacked).collect::<Result<_>>()?);
        self.waiting = Some(Waiting { passed: rows.gather(&self.passed), values, next_row: 0 });
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(Waiting { passed, values, next_row }) =
            self.waiting.as_mut().filter(|waiting| waiting.next_row < waiting.passed.rows())
        else {
            return Ok(Next::AnyInput);
        };
        let (count, mut picks) = (passed.rows() as u32, [const { Vec::new() }; 3]);
        let most = self.max_rows.min(self.max_bytes / (passed.size() / passed.rows()).max(1)).max(1);
        let mut pick = |row: u32, label: u32, value: u32| {
            picks.iter_mut().zip([row, label, value]).for_each(|(picks, picked)| picks.push(picked));
        };
        let mut made = 0;
        while *next_row < passed.rows() && made < most {
            let (row, before) = (*next_row as u32, made);
            for (label, value) in (0..self.labels.len() as u32).map(|label| (label, label * count + row)) {
                if self.keep_nulls || values.columns().iter().any(|column| !column.is_null(value as usize)) {
                    pick(row, label, value);
                    made += 1;
                }
            }
            if made == before {
                pick(row, NO_ROW, row);
                made += 1;
            }
            *next_row += 1;
        }
        let added = [self.labels.take_or_null(&picks[1])].into_iter().chain(values.take(&picks[2]).into_columns());
        output.send(self.output, passed.take(&picks[0]).with_columns(added));
        Ok(Next::More)
    }
}
