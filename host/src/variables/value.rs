//! What a variable holds, and its conversions.

use penstock_columns::{Buffer, Column, ColumnBuilder, DataType, Field, Misfit, MisfitKind, Value, text};
use penstock_contract::Rowset;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq)]
pub(crate) enum Held {
    /// A column of one row.
    Scalar(Column),
    Rowset(Rowset),
}

/// A value as canonical text, which is how a checkpoint keeps it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Spelled {
    Scalar(Option<String>),
    Rowset { columns: Vec<(String, String)>, rows: Vec<Vec<Option<String>>> },
}

pub(crate) fn text_of(value: Value<'_>) -> Option<String> {
    (value != Value::Null).then(|| value.to_string())
}

/// A column of one row. Text is read as the type, and any value has a text.
pub(crate) fn convert(value: Value<'_>, data_type: DataType) -> Result<Column, Misfit> {
    match (value, Column::from_values(data_type, [value])) {
        (Value::Text(written), Err(_)) if !data_type.is_string() => text::parse(data_type, written),
        (_, Err(misfit)) if misfit.kind() == MisfitKind::Invalid && data_type.is_string() => {
            Column::from_values(data_type, [&value.to_string()])
        }
        (_, Err(misfit)) if misfit.kind() == MisfitKind::Invalid => text::parse(data_type, &value.to_string()),
        (_, column) => column,
    }
}

impl Held {
    /// What a variable holds until it is set: zero, false, empty text, or else NULL.
    pub fn initial(data_type: DataType) -> Self {
        let zeros = [Value::Int(0), Value::Float32(0.0), Value::Bool(false), Value::Text("")];
        let zero = zeros.into_iter().find_map(|zero| Column::from_values(data_type, [zero]).ok());
        Self::Scalar(zero.unwrap_or_else(|| Column::nulls(data_type, 1)))
    }

    pub fn type_name(&self) -> String {
        if let Self::Scalar(column) = self { column.data_type().to_string() } else { "rowset".into() }
    }

    /// For the report and for messages; `None` for NULL.
    pub fn summary(&self) -> Option<String> {
        match self {
            Self::Scalar(column) => text_of(column.value(0)),
            Self::Rowset(rowset) if rowset.buffer.rows() == 1 => Some("1 row".into()),
            Self::Rowset(rowset) => Some(format!("{} rows", rowset.buffer.rows())),
        }
    }

    pub fn any_text(&self, test: impl Fn(&str) -> bool) -> bool {
        let columns = match self {
            Self::Scalar(column) => std::slice::from_ref(column),
            Self::Rowset(rowset) => rowset.buffer.columns(),
        };
        columns.iter().any(|column| column.data_type().is_string() && column.texts().iter().any(&test))
    }

    pub fn spelled(&self) -> Spelled {
        match self {
            Self::Scalar(column) => Spelled::Scalar(text_of(column.value(0))),
            Self::Rowset(Rowset { fields, buffer }) => Spelled::Rowset {
                columns: fields
                    .iter()
                    .map(|field| (field.name.clone(), DataType::from(field.data_type).to_string()))
                    .collect(),
                rows: (0..buffer.rows())
                    .map(|row| buffer.columns().iter().map(|column| text_of(column.value(row))).collect())
                    .collect(),
            },
        }
    }
}

impl Spelled {
    /// A scalar comes back as text, to be converted when it is stored.
    pub fn held(&self) -> Result<Held, String> {
        let (columns, rows) = match self {
            Self::Scalar(text) => {
                return Column::from_values(DataType::STRING, [text.as_ref()])
                    .map(Held::Scalar)
                    .map_err(|misfit| misfit.to_string());
            }
            Self::Rowset { columns, rows } => (columns, rows),
        };
        if let Some(row) = rows.iter().position(|row| row.len() != columns.len()) {
            return Err(format!("row {} has {} values for {} columns", row + 1, rows[row].len(), columns.len()));
        }
        let (mut fields, mut built) = (Vec::new(), Vec::new());
        for (position, (name, data_type)) in columns.iter().enumerate() {
            let field = Field::new(name, data_type.parse()?);
            let mut builder = ColumnBuilder::new(field.data_type, rows.len());
            for (number, row) in (1..).zip(rows) {
                let cell = convert(row[position].as_ref().into(), field.data_type)
                    .and_then(|cell| builder.push(cell.value(0)));
                cell.map_err(|misfit| format!("row {number}, column `{name}`: {misfit}"))?;
            }
            fields.push((&field).into());
            built.push(builder.finish());
        }
        Ok(Held::Rowset(Rowset { fields, buffer: Buffer::new(rows.len(), built) }))
    }
}
