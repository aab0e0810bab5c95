//! The columns that a package declares for a source, and those that it gives a destination.

use penstock_sdk::columns::text::TextFormat;
use penstock_sdk::prelude::*;
use penstock_sdk::{ShortForm, Shortened};

pub type Columns = Map<Shortened<ColumnDetails>>;

#[properties]
pub struct ColumnDetails {
    /// The column's type.
    #[serde(rename = "type")]
    data_type: TypeName,
    /// Where its value is, from the record: `customer/name`. By default, under the column's name.
    path: Option<String>,
    /// A pattern such as `%d/%m/%Y` for dates and times, or the two words for `bool`, as in `Y/N`.
    format: Option<String>,
}

impl ShortForm for ColumnDetails {
    type Text = TypeName;

    fn from_text(data_type: TypeName) -> Self {
        Self { data_type, path: None, format: None }
    }
}

pub struct Declared {
    pub field: Field,
    pub path: Option<String>,
    pub format: TextFormat,
}

pub fn declared(columns: &Columns) -> Result<Vec<Declared>> {
    if columns.is_empty() {
        return Err(Error::invalid("columns", "`columns` needs at least one column; `penstock guess FILE` lists them"));
    }
    let declared = |(name, Shortened(column)): (&String, &Shortened<ColumnDetails>)| {
        let (TypeName(data_type), plain) = (column.data_type, TextFormat::default().with_blank_as_null());
        let format = (column.format.as_ref())
            .map_or_else(|| Ok(plain.clone()), |format| plain.clone().with_format(data_type, format))
            .and_then(|format| format.check_reads(data_type).map(|()| format))
            .map_err(|reason| Error::invalid("columns", reason).property(["columns", name, "format"]))?;
        Ok(Declared { field: Field::new(name, data_type), path: column.path.clone(), format })
    };
    columns.iter().map(declared).collect()
}

pub fn fields(declared: &[Declared]) -> Vec<Field> {
    declared.iter().map(|declared| declared.field.clone()).collect()
}

/// Each with the name that it is written under.
pub fn written(listed: Option<&ColumnList>, plan: &mut Plan) -> Result<Vec<(String, InputColumn)>> {
    let names: Vec<(String, String)> = match listed {
        Some(columns) => columns.iter().map(|(name, existing)| (name.into(), existing.into())).collect(),
        None => plan.fields().iter().map(|field| (field.name.clone(), field.name.clone())).collect(),
    };
    if names.is_empty() {
        return Err(
            Error::invalid("columns", "there are no columns to write").help("name some, or leave `columns` out")
        );
    }
    let mut columns: Vec<(String, InputColumn)> = Vec::new();
    for (name, existing) in names {
        if columns.iter().any(|(other, _)| *other == name) {
            return Err(Error::new("column.clash", format!("`{name}` is listed twice")).property(["columns"]));
        }
        let column = plan.reads(&existing).map_err(|error| error.property(["columns", &name]))?;
        columns.push((name, column));
    }
    Ok(columns)
}
