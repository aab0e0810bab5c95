//! From columns to JavaScript.

use penstock_sdk::prelude::*;
use rquickjs::{Array, Atom, Function, IntoJs, Object, TypedArray, Value as Js};

use super::{Bridge, MAX_SAFE_INTEGER};

impl<'js> Bridge<'_, 'js> {
    /// An array with an array of values for each column.
    pub fn arrays<'c>(&self, columns: impl IntoIterator<Item = &'c Column>) -> Result<Js<'js>> {
        Ok(columns.into_iter().map(|column| self.array(column)).collect::<Result<Vec<_>>>()?.into_js(&self.ctx)?)
    }

    fn array(&self, column: &Column) -> Result<Js<'js>> {
        let ctx = || self.ctx.clone();
        let fits_int32 = |values: &[i64]| values.iter().all(|value| i32::try_from(*value).is_ok());
        Ok(match column.data_type() {
            _ if column.validity().is_some() => self.each(column)?,
            DataType::Int32 => TypedArray::<i32>::new_copy(ctx(), column.values())?.into_value(),
            DataType::Float64 => TypedArray::<f64>::new_copy(ctx(), column.values())?.into_value(),
            DataType::Int64 if fits_int32(column.values()) => {
                let narrow: Vec<_> = column.values::<i64>().iter().map(|value| *value as i32).collect();
                TypedArray::<i32>::new_copy(ctx(), narrow)?.into_value()
            }
            _ => self.each(column)?,
        })
    }

    fn each(&self, column: &Column) -> Result<Js<'js>> {
        let array = Array::new(self.ctx.clone())?;
        for (row, value) in column.iter().enumerate() {
            array.set(row, self.js(value)?)?;
        }
        Ok(array.into_value())
    }

    #[inline]
    pub fn js(&self, value: Value<'_>) -> rquickjs::Result<Js<'js>> {
        let ctx = || self.ctx.clone();
        let moment = |at: Timestamp, is_utc: bool| {
            let (days, nanos) = (Js::new_int(ctx(), at.date().days), self.integer(at.time().nanos.into())?);
            let utc = Js::new_bool(ctx(), is_utc);
            self.instance(&self.timestamp, [(&self.days, days), (&self.nanos, nanos), (&self.utc, utc)])
        };
        match value {
            Value::Null => Ok(Js::new_null(ctx())),
            Value::Bool(value) => Ok(Js::new_bool(ctx(), value)),
            Value::Int(value) => self.integer(value),
            Value::Float32(value) => Ok(Js::new_float(ctx(), value.into())),
            Value::Float64(value) => Ok(Js::new_float(ctx(), value)),
            Value::Decimal(decimal) => self.packed.object(&self.ctx, decimal).unwrap_or_else(|| {
                self.exports.get::<_, Function<'js>>("longDecimal")?.call((self.integer(decimal.units)?, decimal.scale))
            }),
            Value::Text(text) => text.into_js(&self.ctx),
            Value::Binary(bytes) => TypedArray::<u8>::new_copy(ctx(), bytes).map(TypedArray::into_value),
            Value::Date(Date { days }) => self.instance(&self.date, [(&self.days, Js::new_int(ctx(), days))]),
            Value::Time(Time { nanos }) => self.instance(&self.time, [(&self.nanos, self.integer(nanos.into())?)]),
            Value::Timestamp(at) => moment(at, false),
            Value::TimestampTz(at) => moment(at, true),
            other => other.to_string().into_js(&self.ctx),
        }
    }

    /// A number where that is exact, and otherwise a BigInt.
    #[inline]
    fn integer(&self, value: i128) -> rquickjs::Result<Js<'js>> {
        match (i32::try_from(value), i64::try_from(value)) {
            (Ok(small), _) => Ok(Js::new_int(self.ctx.clone(), small)),
            (_, Ok(safe)) if value.abs() <= MAX_SAFE_INTEGER => Ok(Js::new_float(self.ctx.clone(), safe as f64)),
            (_, Ok(large)) => Js::new_big_int(self.ctx.clone(), large),
            _ => self.exports.get::<_, Function<'js>>("toBigInt")?.call((value.to_string(),)),
        }
    }

    #[inline]
    fn instance<const N: usize>(
        &self,
        prototype: &Object<'js>,
        fields: [(&Atom<'js>, Js<'js>); N],
    ) -> rquickjs::Result<Js<'js>> {
        let object = Object::new_proto(self.ctx.clone(), Some(prototype))?;
        fields.into_iter().try_for_each(|(name, value)| object.set(name.clone(), value))?;
        Ok(object.into_value())
    }
}
