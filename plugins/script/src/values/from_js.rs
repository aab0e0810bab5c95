//! From JavaScript to columns.

use penstock_sdk::columns::ColumnBuilder;
use penstock_sdk::prelude::*;
use rquickjs::{Array, Atom, Coerced, Object, Value as Js};

use super::cell::{Cell, safe_integer};
use super::{Bridge, bytes_of};

/// The rows whose values do not fit.
pub type Misfits = Vec<(usize, Error)>;

const NO_VALUE: &str = "no column holds an object, an array or a function; JSON.stringify makes text of one";

impl<'js> Bridge<'_, 'js> {
    /// The first `rows` of `values`. Where they have `UNCHANGED` of `js/loops.js`, the value comes from `original`.
    pub fn column(
        &self,
        values: &Array<'js>,
        rows: usize,
        data_type: DataType,
        original: Option<&Column>,
    ) -> Result<(Column, Misfits)> {
        let unchanged: Js<'js> = self.exports.get("UNCHANGED")?;
        let (mut builder, mut misfits) = (ColumnBuilder::new(data_type, rows), Vec::new());
        for row in 0..rows {
            let value: Js<'js> = values.get(row)?;
            if let Some(original) = original.filter(|_| value.is_symbol() && value == unchanged) {
                builder.push(original.value(row))?;
                continue;
            }
            let cell = self.cell(value)?;
            if let Err(misfit) = cell.push(&mut builder, data_type) {
                misfits.push((row, cell.shown().into_iter().fold(Error::from(misfit), Error::value)));
            }
        }
        Ok((builder.finish(), misfits))
    }

    /// A column of values that must all fit: the type that is given, or else one that suits them.
    pub fn whole_column(&self, values: &Array<'js>, data_type: Option<DataType>) -> Result<Column> {
        let data_type = data_type.map_or_else(|| self.common_type(values), Ok)?;
        let (column, misfits) = self.column(values, values.len(), data_type, None)?;
        misfits.into_iter().next().map_or(Ok(column), |(_, error)| Err(error))
    }

    fn common_type(&self, values: &Array<'js>) -> Result<DataType> {
        use DataType::{Decimal, Float64, Int64, Timestamp, Timestamp7};
        let (mut common, room) = (None, self.room.get());
        for value in values.iter() {
            common = match (common, self.cell(value?)?.own_type()) {
                (one, None) | (None, one) => one,
                (Some(one), Some(other)) => Some(match (one, other) {
                    _ if one == other => one,
                    (Decimal { scale, .. }, Decimal { scale: more, .. }) if more > scale => other,
                    (Decimal { .. }, Decimal { .. } | Int64) | (Float64, Int64) | (Timestamp7, Timestamp) => one,
                    (Int64, Decimal { .. } | Float64) | (Timestamp, Timestamp7) => other,
                    _ => return Err(Error::new("convert.invalid", format!("the values mix {one} and {other}"))),
                }),
            };
        }
        self.room.set(room);
        Ok(common.unwrap_or(DataType::STRING))
    }

    #[inline]
    fn cell(&self, value: Js<'js>) -> Result<Cell<'js>> {
        if let Some(number) = value.as_number() {
            return Ok(Cell::Number(number));
        }
        let cell = if value.is_null() {
            return Ok(Cell::Exact(Value::Null));
        } else if let Some(decimal) = self.packed.decimal(&value) {
            return Ok(Cell::Exact(decimal.into()));
        } else if let Some(truth) = value.as_bool() {
            return Ok(Cell::Exact(Value::Bool(truth)));
        } else if value.is_string() {
            Cell::Text(rquickjs::String::from_value(value)?.to_cstring()?)
        } else if let Some(object) = value.as_object() {
            self.object(object)?
        } else if value.is_big_int() {
            let Coerced::<String>(digits) = value.get()?;
            digits.parse().map_or(Cell::Digits(digits), |whole| Cell::Exact(Value::Int(whole)))
        } else if value.is_undefined() {
            Cell::Unfit("the value is undefined; for NULL write null, or add `?? null`")
        } else {
            Cell::Unfit(NO_VALUE)
        };
        self.room.set(self.room.get().checked_sub(cell.size() as u64).ok_or_else(|| self.guard.out_of_memory())?);
        Ok(cell)
    }

    #[inline]
    fn object(&self, object: &Object<'js>) -> Result<Cell<'js>> {
        let prototype = if object.is_proxy() { None } else { object.get_prototype() };
        let is = |ours: &Object<'js>| prototype.as_ref() == Some(ours);
        let whole = |name: &Atom<'js>| object.get::<_, Js<'js>>(name.clone()).ok()?.as_number().and_then(safe_integer);
        let date = || Some(Date { days: whole(&self.days)?.try_into().ok()? });
        let time =
            || whole(&self.nanos).filter(|nanos| (0..=Time::MAX.nanos).contains(nanos)).map(|nanos| Time { nanos });
        let value = if is(&self.decimal) {
            return self.long_decimal(object, whole(&self.scale));
        } else if is(&self.date) {
            date().filter(in_range).map(Value::Date)
        } else if is(&self.time) {
            time().map(Value::Time)
        } else if is(&self.timestamp) {
            let kind = if object.get(self.utc.clone())? { Value::TimestampTz } else { Value::Timestamp };
            date().filter(in_range).zip(time()).map(|(date, time)| kind(Timestamp::new(date, time)))
        } else {
            return Ok(bytes_of(object).map_or(Cell::Unfit(NO_VALUE), Cell::Bytes));
        };
        Ok(value.map_or(Cell::Unfit("the date or time has been tampered with"), Cell::Exact))
    }

    fn long_decimal(&self, object: &Object<'js>, scale: Option<i64>) -> Result<Cell<'js>> {
        let units = object.get::<_, Coerced<String>>(self.units.clone())?.parse().ok();
        Ok(match (units, scale) {
            (Some(units), Some(scale @ 0..=38)) => Cell::Exact(Decimal { units, scale: scale as u8 }.into()),
            _ => Cell::Digits(object.as_value().get::<Coerced<String>>()?.0),
        })
    }
}

fn in_range(date: &Date) -> bool {
    (Date::MIN.days..=Date::MAX.days).contains(&date.days)
}
