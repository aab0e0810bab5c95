//! How far an incremental source has read, kept in a database from one run to the next.

use std::cmp::Ordering;

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{self, Value as Json, json};
use penstock_sdk::sql::{Database, Fetched};

use super::outer::Filter;
use crate::property::{converted, invalid, position};
use crate::selection::Selection;

/// Of what is stored.
const VERSION: u64 = 1;

#[properties]
pub struct Properties {
    /// A column that is greater in each new or changed row.
    column: String,
    /// The connection that keeps the watermark. The destination's commits it together with the rows.
    store: ConnectionName,
    /// What it is kept under. Each source needs its own.
    name: String,
    /// Stands in until a value is stored. Without it, the first run reads all rows.
    start: Option<String>,
    /// Reads the rows at the watermark again, for a column whose values can repeat.
    #[serde(default)]
    inclusive: bool,
    /// A named parameter of the `sql` that gets the watermark. The SQL then does the filtering itself.
    parameter: Option<String>,
}

pub struct Watermark {
    written: Properties,
    store: Database,
    /// Its place among the statement's parameters, if it has one.
    parameter: Option<usize>,
    position: usize,
    data_type: DataType,
    stored: Option<String>,
    /// Where this run starts.
    from: Option<Column>,
    /// The greatest value read, once one is past `from`.
    reached: Option<Column>,
}

fn at(key: &str) -> impl Fn(Error) -> Error {
    move |error| error.property(["watermark", key])
}

impl Watermark {
    pub fn new(written: Properties, selection: &mut Selection, plan: &mut Plan) -> Result<Self> {
        let store = plan.host().database(&written.store).map_err(at("store"))?;
        plan.writes_to(&store);
        if written.name.is_empty() {
            return Err(at("name")(invalid("the watermark's name is empty")));
        }
        let parameter = written.parameter.as_ref().map(|name| match () {
            () if selection.is_table() => Err(invalid("a `table` takes no parameters")),
            () if written.inclusive => {
                Err(invalid("with a `parameter`, write `>=` in the SQL in place of `inclusive`"))
            }
            () if written.start.is_none() => Err(invalid("a `parameter` needs a `start` for the first run")),
            () => selection.parameters.add_named(name, Column::nulls(DataType::STRING, 1)),
        });
        let parameter = parameter.transpose().map_err(at("parameter"))?;
        let data_type = DataType::STRING;
        Ok(Self { written, store, parameter, position: 0, data_type, stored: None, from: None, reached: None })
    }

    pub fn find_column(&mut self, fields: &[Field], selection: &mut Selection) -> Result<()> {
        let names = fields.iter().map(|field| field.name.as_str());
        self.position = position(&self.written.column, names).map_err(at("column"))?;
        let field = &fields[self.position];
        self.written.column.clone_from(&field.name);
        self.data_type = match field.data_type {
            DataType::Bool | DataType::Uuid => {
                let message = format!("`{}` is {}, whose values do not grow", field.name, field.data_type);
                return Err(at("column")(invalid(message).help("use a number, a time or a row version")));
            }
            DataType::String { .. } => DataType::STRING,
            data_type => data_type,
        };
        if let Some(start) = &self.written.start {
            self.start_from(self.typed(start).map_err(at("start"))?, selection);
        }
        Ok(())
    }

    /// Whether a query around the package's own leaves out the older rows.
    pub fn filters(&self) -> bool {
        self.parameter.is_none()
    }

    pub fn filter(&self) -> Option<Filter<'_>> {
        let Properties { column, inclusive, .. } = &self.written;
        let filter = Filter { column, after: self.from.as_ref(), is_inclusive: *inclusive, sorts: self.is_sorted() };
        self.filters().then_some(filter)
    }

    /// Only the database knows the order of its text, so it sorts, and the last value is the greatest.
    fn is_sorted(&self) -> bool {
        self.filters() && self.data_type.is_string()
    }

    fn typed(&self, text: &str) -> Result<Column> {
        converted(&Column::from_values(DataType::STRING, [text])?, self.data_type)
    }

    fn start_from(&mut self, value: Column, selection: &mut Selection) {
        if let Some(parameter) = self.parameter {
            selection.parameters.bound[parameter] = value.clone();
        }
        self.from = Some(value);
    }

    fn key(&self) -> String {
        format!("watermark:{}", self.written.name)
    }

    pub fn recall(&mut self, selection: &mut Selection) -> Result<()> {
        self.stored = self.store.recall(&self.key()).map_err(at("store"))?;
        let Some(stored) = &self.stored else { return Ok(()) };
        let value = self.decode(stored).map_err(|why| {
            let help = format!("use another `name`, or delete the row `{}` of the store's state table", self.key());
            let message = format!("the stored watermark `{}` cannot be used: {why}", self.written.name);
            at("name")(Error::new("sql.watermark", message).help(help))
        })?;
        self.start_from(value, selection);
        Ok(())
    }

    fn decode(&self, stored: &str) -> Result<Column, String> {
        let stored: Json = serde_json::from_str(stored).unwrap_or_default();
        match (stored["version"].as_u64(), stored["column"].as_str(), stored["value"].as_str()) {
            (Some(VERSION), Some(column), _) if column.to_lowercase() != self.written.column.to_lowercase() => {
                Err(format!("it is of the column `{column}`"))
            }
            (Some(VERSION), Some(_), Some(value)) => self.typed(value).map_err(|error| format!("{value}: {error}")),
            (Some(later), ..) if later > VERSION => Err("a later version of Penstock wrote it".into()),
            _ => Err("it is damaged".into()),
        }
    }

    /// Notes the greatest value of some rows, and rejects those that have none.
    pub fn observe(&mut self, fetched: Fetched) -> Result<Batch> {
        let name = self.written.column.as_str();
        if let Some((_, error)) = fetched.errors().find(|(_, error)| error.column_name() == Some(name)) {
            return Err(at("column")(error.context("a watermark must be read exactly")));
        }
        let rows = fetched.buffer().clone();
        let (values, mut batch) = (&rows.columns()[self.position], Batch::from(fetched));
        let from = self.from.as_ref().map(|from| from.value(0));
        let (mut greatest, mut greatest_row) = (self.reached.as_ref().map(|value| value.value(0)).or(from), None);
        let (is_sorted, floor) = (self.is_sorted(), from.filter(|_| self.filters() && !self.is_sorted()));
        for (row, value) in values.iter().enumerate() {
            if value == Value::Null {
                let raw: Vec<String> = rows.columns().iter().map(|column| column.value(row).to_string()).collect();
                batch.reject(row, self.null_error(), Some(raw.join(",")));
                continue;
            }
            if let Some(floor) = floor.filter(|floor| !self.is_past(value, *floor)) {
                return Err(self.disagreement(value, floor));
            }
            if is_sorted || greatest.is_none_or(|greatest| compare(value, greatest).is_gt()) {
                (greatest, greatest_row) = (Some(value), Some(row));
            }
        }
        if let Some(row) = greatest_row {
            self.reached = Some(values.take(&[row as u32]));
        }
        Ok(batch)
    }

    fn is_past(&self, value: Value<'_>, floor: Value<'_>) -> bool {
        let order = compare(value, floor);
        order.is_gt() || (order.is_eq() && self.written.inclusive)
    }

    fn null_error(&self) -> Error {
        Error::new("sql.watermark", "the watermark's column is NULL, so no run can tell whether this row is new")
            .column(&self.written.column)
            .help("give such rows a value with COALESCE, or leave them out with WHERE")
    }

    /// As in SQLite, where one time can be spelled in ways that sort apart.
    fn disagreement(&self, value: Value<'_>, floor: Value<'_>) -> Error {
        let message = format!("the database gave a row again, taking its value to be past the watermark {floor}");
        let help = "if the column holds text, declare it as `string` in `columns`, and use a new `name`";
        at("column")(Error::new("sql.watermark", message).column(&self.written.column).value(value).help(help))
    }

    pub fn remember(&self) -> Result<()> {
        let Some(reached) = &self.reached else { return Ok(()) };
        if self.store.recall(&self.key()).map_err(at("store"))? != self.stored {
            let message = format!("the watermark `{}` was moved while this flow ran", self.written.name);
            let help = "run one load at a time, and give each source a `name` of its own";
            return Err(at("name")(Error::new("sql.watermark", message).help(help)));
        }
        let stored = json!({"version": VERSION, "column": self.written.column, "value": reached.value(0).to_string()});
        self.store.remember(&self.key(), Some(&stored.to_string())).map_err(at("store"))
    }
}

/// Of two values of one type.
fn compare(a: Value<'_>, b: Value<'_>) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(&b),
        (Value::Decimal(a), Value::Decimal(b)) => a.units.cmp(&b.units),
        (Value::Float32(a), Value::Float32(b)) => a.total_cmp(&b),
        (Value::Float64(a), Value::Float64(b)) => a.total_cmp(&b),
        (Value::Text(a), Value::Text(b)) => a.cmp(b),
        (Value::Binary(a), Value::Binary(b)) => a.cmp(b),
        (Value::Date(a), Value::Date(b)) => a.cmp(&b),
        (Value::Time(a), Value::Time(b)) => a.cmp(&b),
        (Value::Timestamp(a), Value::Timestamp(b)) | (Value::TimestampTz(a), Value::TimestampTz(b)) => a.cmp(&b),
        _ => Ordering::Equal,
    }
}
