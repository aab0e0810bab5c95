//! The rows of one section, made a column at a time.

use penstock_sdk::columns::text::{TextFormat, format_column, parse_column};
use penstock_sdk::columns::{NO_ROW, TextBuilder};
use penstock_sdk::prelude::*;

use crate::layout::{Item, Layout};
use crate::split::Properties;
use crate::{HEADER, field_name};

/// What every section needs to know of a buffer.
pub struct Records {
    /// The rows of each record type.
    pub of_type: Vec<Vec<u32>>,
    pub transactions: Column,
}

pub struct Section {
    kind: u8,
    output: OutputId,
    columns: Vec<Origin>,
    /// With `text_column`.
    delimiter: Option<char>,
}

enum Origin {
    Store(i32),
    Own(InputColumn),
    Latest(Box<Latest>),
}

/// A field of the transaction's latest record of some type, which may have been in an earlier buffer.
struct Latest {
    name: String,
    kind: u8,
    field: InputColumn<str>,
    /// For a date and time.
    format: Option<TextFormat>,
    /// The last such field of the buffers before, and its transaction.
    carried: (Column, Option<i64>),
}

impl Section {
    pub fn plan(
        layout: Layout,
        properties: &Properties,
        line: InputColumn,
        format: &TextFormat,
        plan: &mut Plan,
    ) -> Result<Self> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (name, item) in layout.items {
            let blame = |error: Error| {
                let help = "positions count from 0, and the source's template must reach this one";
                error.context(format!("for `{name}`")).line(layout.line).help(help)
            };
            let mut latest = |kind, position, format| -> Result<_> {
                let (field, none) =
                    (plan.reads(&field_name(position)).map_err(blame)?, Column::nulls(DataType::STRING, 1));
                let carried = (none.with_type(field.data_type()), None);
                Ok(Origin::Latest(Box::new(Latest { name: name.clone(), kind, field, format, carried })))
            };
            let origin = match item {
                Item::Store => Origin::Store(properties.store),
                Item::Line => Origin::Own(line),
                Item::DateTime { position } => latest(HEADER, position, Some(format.clone()))?,
                Item::Field { kind, position } if kind != layout.kind => latest(kind, position, None)?,
                Item::Field { position, .. } => Origin::Own(plan.reads(&field_name(position)).map_err(blame)?),
            };
            fields.push(Field::new(name, origin.data_type()));
            columns.push(origin);
        }
        fields.extend(properties.text_column.iter().map(|name| Field::new(name, DataType::STRING)));
        let delimiter = properties.text_column.as_ref().map(|_| layout.delimiter);
        Ok(Self { kind: layout.kind, output: plan.produces(&layout.name, &fields), columns, delimiter })
    }

    pub fn send(&mut self, records: &Records, rows: &mut Rows, output: &mut Output) {
        let own = &records.of_type[usize::from(self.kind)];
        let mut errors = Vec::new();
        let values = |origin: &mut Origin| match origin {
            Origin::Store(store) => Column::from_vec(DataType::Int32, vec![*store; own.len()]),
            Origin::Own(column) => rows.column(*column).take(own),
            Origin::Latest(latest) => latest.values(own, records, rows, &mut errors),
        };
        let mut columns: Vec<_> = self.columns.iter_mut().map(values).collect();
        if let Some(delimiter) = self.delimiter {
            columns.push(join(&columns, delimiter));
        }
        let mut buffer = Buffer::new(own.len(), columns);
        if !errors.is_empty() {
            // An asynchronous transform must itself leave out the rows whose errors are not ignored.
            let mut kept = vec![true; own.len()];
            for (at, error) in errors {
                kept[at] &= rows.ignores(&error);
                rows.reject(own[at] as usize, error);
            }
            buffer = buffer.take(&(0..own.len() as u32).filter(|at| kept[*at as usize]).collect::<Vec<_>>());
        }
        output.send(self.output, buffer);
    }
}

impl Origin {
    fn data_type(&self) -> DataType {
        match self {
            Self::Store(_) => DataType::Int32,
            Self::Own(column) => column.data_type(),
            Self::Latest(latest) if latest.format.is_some() => DataType::Timestamp,
            Self::Latest(latest) => latest.field.data_type(),
        }
    }
}

impl Latest {
    /// Its value for each of the rows `own`. An error is listed with its place among them.
    fn values(&mut self, own: &[u32], records: &Records, rows: &Rows, errors: &mut Vec<(usize, Error)>) -> Column {
        let (theirs, transactions) = (&records.of_type[usize::from(self.kind)], records.transactions.values::<i64>());
        let texts = Column::concat(&[self.carried.0.clone(), rows.column(self.field).take(theirs)]);
        // Both lists ascend, so one walk finds the latest for every row.
        let (mut latest, mut transaction) = (0, self.carried.1);
        let pick = |row: &u32| {
            while let Some(next) = theirs.get(latest).filter(|next| *next <= row) {
                (latest, transaction) = (latest + 1, Some(transactions[*next as usize]));
            }
            if transaction == Some(transactions[*row as usize]) { latest as u32 } else { NO_ROW }
        };
        let picks: Vec<u32> = own.iter().map(pick).collect();
        if let Some(last) = theirs.last() {
            self.carried = (texts.take(&[theirs.len() as u32]), Some(transactions[*last as usize]));
        }

        let (values, misfits) = match &self.format {
            Some(format) => parse_column(&texts, DataType::Timestamp, format),
            None => (texts.clone(), Vec::new()),
        };
        for (at, pick) in picks.iter().enumerate() {
            if *pick == NO_ROW && self.kind == HEADER {
                let error = Error::new("pos.no_header", "this record's transaction has no good header, of type 00");
                errors.push((at, error.column(&self.name)));
            } else if let Ok(bad) = misfits.binary_search_by_key(pick, |(row, _)| *row) {
                let error = Error::from(misfits[bad].1.clone()).context("in this record's header");
                errors.push((at, error.column(&self.name).value(texts.value(*pick as usize))));
            }
        }
        values.take_or_null(&picks)
    }
}

/// Each row as a line of a delimited file, quoted where it must be.
fn join(columns: &[Column], delimiter: char) -> Column {
    let columns: Vec<_> = columns.iter().map(|column| format_column(column, &TextFormat::default())).collect();
    let mut lines = TextBuilder::with_capacity(columns[0].len(), columns.iter().map(Column::size).sum());
    for row in 0..columns[0].len() {
        for (at, text) in columns.iter().map(|column| column.texts().get(row)).enumerate() {
            if at > 0 {
                lines.append(delimiter.encode_utf8(&mut [0; 4]));
            }
            match text.contains([delimiter, '"', '\r']) {
                true => lines.append(&format!("\"{}\"", text.replace('"', "\"\""))),
                false => lines.append(text),
            }
        }
        lines.end_value();
    }
    lines.finish()
}
