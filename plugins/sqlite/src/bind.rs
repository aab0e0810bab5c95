//! Gives values to SQLite in a form that it keeps exactly, or refuses them.

use std::sync::LazyLock;

use penstock_sdk::columns::text::{ColumnFormatter, TextFormat};
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{REFUSED, SqlColumn};
use rusqlite::types::ValueRef;

use crate::link::Link;
use crate::prepared::Prepared;
use crate::types::Affinity;

/// A number of fewer units than this is told from all others by its nearest float.
pub const FLOAT_UNITS: i128 = 10i128.pow(15);
/// The powers of ten that a float holds exactly end here.
pub const FLOAT_SCALE: u8 = 22;

static CANONICAL: LazyLock<TextFormat> = LazyLock::new(TextFormat::default);

/// Where a value goes.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    column: Option<&'a SqlColumn>,
    affinity: Affinity,
}

/// Why SQLite would change a value, and what to do about it.
#[derive(Debug, PartialEq)]
struct Change(&'static str, &'static str);

const NAN: Change = Change("SQLite would store NULL for NaN", "replace it, or store it in a text column");
const MINUS_ZERO: Change = Change("SQLite would drop the sign of -0", "add 0.0 to the value to make it 0");
const ROUNDED: Change = Change(
    "SQLite would round this number to a float, of about 15 digits",
    "declare the column as decimal_text(p,s), which keeps every digit",
);
const NOT_TEXT: Change =
    Change("SQLite would turn this text into a number that is written differently", "declare the column as text");

impl<'a> Target<'a> {
    /// What a statement does with a parameter is not known.
    pub const PARAMETER: Self = Self { column: None, affinity: Affinity::None };

    pub fn column(column: &'a SqlColumn, affinity: Affinity) -> Self {
        Self { column: Some(column), affinity }
    }

    /// `None` asks for its canonical text.
    #[inline]
    fn stored(self, value: Value<'_>) -> Result<Option<ValueRef<'_>>, Change> {
        let makes_numbers = matches!(self.affinity, Affinity::Numeric | Affinity::Real);
        Ok(match value {
            Value::Null => Some(ValueRef::Null),
            Value::Bool(bit) => Some(ValueRef::Integer(bit.into())),
            Value::Binary(bytes) => Some(ValueRef::Blob(bytes)),
            Value::Text(text) if makes_numbers => Some(self.text_or_number(text)?),
            Value::Text(text) => Some(ValueRef::Text(text.as_bytes())),
            Value::Float32(number) => self.float(number.into())?,
            Value::Float64(number) => self.float(number)?,
            Value::Int(units) => self.exact(Decimal { units, scale: 0 })?,
            Value::Decimal(number) => self.exact(number)?,
            _ => None,
        })
    }

    #[inline]
    fn float(self, number: f64) -> Result<Option<ValueRef<'static>>, Change> {
        match self.affinity {
            Affinity::Text => Ok(None),
            _ if number.is_nan() => Err(NAN),
            Affinity::Numeric | Affinity::Real if number == 0.0 && number.is_sign_negative() => Err(MINUS_ZERO),
            _ => Ok(Some(ValueRef::Real(number))),
        }
    }

    /// A number where one is exact, so that it compares as one. SQLite's own text for a float is not, so a text column
    /// gets none.
    #[inline]
    fn exact(self, number: Decimal) -> Result<Option<ValueRef<'static>>, Change> {
        let Decimal { units, scale } = trimmed(number);
        let is_short = units.abs() < FLOAT_UNITS;
        match i64::try_from(units) {
            Ok(whole) if scale == 0 && (is_short || self.affinity != Affinity::Real) => {
                Ok(Some(ValueRef::Integer(whole)))
            }
            Ok(units) if is_short && scale <= FLOAT_SCALE && self.affinity != Affinity::Text => {
                Ok(Some(ValueRef::Real(units as f64 / Decimal::power_of_ten(scale) as f64)))
            }
            _ if matches!(self.affinity, Affinity::Text | Affinity::None) => Ok(None),
            _ => {
                same_float(&Value::Decimal(number).to_string()).map(|float| Some(ValueRef::Real(float))).ok_or(ROUNDED)
            }
        }
    }

    /// A column that is meant for numbers keeps the number that the text stands for; any other keeps the text.
    fn text_or_number(self, text: &str) -> Result<ValueRef<'_>, Change> {
        // SQLite's reading of a number ends at a NUL.
        let start = text.split('\0').next().unwrap_or_default();
        let digits = start.trim_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
        let has_only_figures = digits.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        if !has_only_figures || digits.parse::<f64>().is_err() {
            return Ok(ValueRef::Text(text.as_bytes()));
        }
        let (stored, value) = match digits.parse::<i64>() {
            Ok(whole) => (self.exact(Decimal { units: whole.into(), scale: 0 }), Value::Int(whole.into())),
            Err(_) => same_float(digits)
                .map_or((Err(ROUNDED), Value::Null), |float| (Ok(Some(ValueRef::Real(float))), Value::Float64(float))),
        };
        let keeps_text = start.len() < text.len() || self.column.is_some_and(|column| column.data_type.is_string());
        // A whole float is stored as an integer, which is written without an exponent or a sign for zero.
        let is_rewritten = |float: f64| float.fract() == 0.0 && float.abs() <= i64::MAX as f64;
        if keeps_text && (value.to_string() != text || matches!(value, Value::Float64(float) if is_rewritten(float))) {
            return Err(NOT_TEXT);
        }
        stored?.ok_or(ROUNDED)
    }
}

/// Without the zeros at the end of its fraction, so that equal numbers of any scale have one text.
fn trimmed(Decimal { mut units, mut scale }: Decimal) -> Decimal {
    while scale > 0 && units % 10 == 0 {
        (units, scale) = (units / 10, scale - 1);
    }
    Decimal { units, scale }
}

/// The float that SQLite gives back with the same digits as this number, if there is one.
fn same_float(number: &str) -> Option<f64> {
    let float = number.parse().ok().filter(|float: &f64| float.is_finite())?;
    let significant = |number: &str| {
        let digits: String = number.chars().take_while(|c| !"eE".contains(*c)).filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    };
    let may_become_integer = float.fract() == 0.0 && float.abs() <= i64::MAX as f64;
    let digits = significant(number);
    let is_same_integer = !may_become_integer || significant(&(float as i64).to_string()) == digits;
    (is_same_integer && significant(&format!("{float:e}")) == digits).then_some(float)
}

/// Binds rows, with one buffer for the values that go as text.
pub struct Binder<'a> {
    targets: Vec<Target<'a>>,
    rows: &'a Buffer,
    formatters: Vec<ColumnFormatter<'a>>,
    text: Vec<u8>,
}

impl<'a> Binder<'a> {
    pub fn new(targets: Vec<Target<'a>>, rows: &'a Buffer) -> Self {
        let formatters = rows.columns().iter().map(|values| ColumnFormatter::new(values, &CANONICAL)).collect();
        Self { targets, rows, formatters, text: Vec::new() }
    }

    pub fn of_parameters(rows: &'a Buffer) -> Self {
        Self::new(vec![Target::PARAMETER; rows.columns().len()], rows)
    }

    pub fn rows(&self) -> usize {
        self.rows.rows()
    }

    pub fn bind(&mut self, link: &Link, prepared: &mut Prepared, row: usize) -> Result<()> {
        for (index, (target, values)) in self.targets.iter().zip(self.rows.columns()).enumerate() {
            let value = values.value(row);
            let bound = match target.stored(value) {
                Ok(None) => {
                    self.text.clear();
                    self.formatters[index].write(row, &mut self.text);
                    if let Value::Decimal(number) = value {
                        let kept = trimmed(number).scale;
                        let dropped = number.scale - kept + u8::from(kept == 0 && number.scale > 0);
                        self.text.truncate(self.text.len() - usize::from(dropped));
                    }
                    prepared.bind(index, ValueRef::Text(&self.text)).map_err(|error| link.explain(error))
                }
                Ok(Some(stored)) => prepared.bind(index, stored).map_err(|error| link.explain(error)),
                Err(Change(why, help)) => Err(Error::new(REFUSED, why).value(value).help(help)),
            };
            bound.map_err(|error| match target.column {
                Some(column) => error.column(&column.name),
                None => error,
            })?;
        }
        Ok(())
    }
}
