//! Bringing the values of two types into one.

use crate::{Column, ColumnBuilder, DataType, Misfit, Value};

impl DataType {
    /// The narrowest type that holds every value of both exactly.
    pub fn common(self, other: Self) -> Option<Self> {
        use DataType::*;
        match (self, other) {
            _ if self == other => Some(self),
            (String { max_chars: a }, String { max_chars: b }) => {
                Some(String { max_chars: a.zip(b).map(|(a, b)| a.max(b)) })
            }
            (Float32 | Float64, Float32 | Float64) => Some(Float64),
            (Float32, Int8 | UInt8 | Int16 | UInt16) | (Int8 | UInt8 | Int16 | UInt16, Float32) => Some(Float32),
            (Float32 | Float64, whole) | (whole, Float32 | Float64) => {
                (whole.is_integer() && whole.width() <= Some(4)).then_some(Float64)
            }
            (Date | Timestamp, Date | Timestamp) => Some(Timestamp),
            (Date | Timestamp | Timestamp7, Date | Timestamp | Timestamp7) => Some(Timestamp7),
            _ => {
                let holds = |wide: &Self, narrow: Self| match (wide.stored_range(), narrow.stored_range()) {
                    (Some(wide), Some(range)) if narrow.is_integer() => {
                        wide.contains(range.start()) && wide.contains(range.end())
                    }
                    _ => false,
                };
                let integers = [UInt16, Int16, UInt32, Int32, UInt64, Int64];
                integers.into_iter().find(|wide| holds(wide, self) && holds(wide, other)).or_else(|| {
                    let ((a_whole, a_scale), (b_whole, b_scale)) = (self.digits()?, other.digits()?);
                    let scale = a_scale.max(b_scale);
                    Decimal { precision: a_whole.max(b_whole) + scale, scale }.checked().ok()
                })
            }
        }
    }

    /// For an integer or a decimal: the most digits that it has before the point, and after it.
    pub fn digits(self) -> Option<(u8, u8)> {
        match self {
            Self::Decimal { precision, scale } => Some((precision - scale, scale)),
            _ if self.is_integer() => Some((self.stored_range()?.end().ilog10() as u8 + 1, 0)),
            _ => None,
        }
    }
}

impl Column {
    /// The same values in a type that [`DataType::common`] gave for this column's.
    pub fn widened(&self, data_type: DataType) -> Result<Self, Misfit> {
        if self.is_pruned() {
            return Ok(Self::pruned(data_type, self.len()));
        }
        if self.data_type() == data_type || (self.data_type().is_string() && data_type.is_string()) {
            return Ok(self.clone().with_type(data_type));
        }
        let mut builder = ColumnBuilder::new(data_type, self.len());
        let is_small = self.data_type().width() <= Some(4);
        self.iter().try_for_each(|value| match (value, data_type) {
            (Value::Int(whole), DataType::Float64) if is_small => builder.push(Value::Float64(whole as f64)),
            (Value::Int(whole), DataType::Float32) if whole.abs() < 1 << 24 => {
                builder.push(Value::Float32(whole as f32))
            }
            _ => builder.push(value),
        })?;
        Ok(builder.finish())
    }
}
