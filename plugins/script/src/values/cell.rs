//! One value of JavaScript's, and how it fits a type.

use penstock_sdk::columns::text::{ColumnParser, Span, TextFormat};
use penstock_sdk::columns::{ColumnBuilder, Misfit, MisfitKind};
use penstock_sdk::prelude::*;
use rquickjs::Value as Js;

use super::MAX_SAFE_INTEGER;

pub enum Cell<'js> {
    Exact(Value<'static>),
    Number(f64),
    /// A BigInt or a Decimal that is too long for `Exact`.
    Digits(String),
    /// UTF-8, but for lone surrogates.
    Text(rquickjs::CString<'js>),
    Bytes(Vec<u8>),
    /// No column holds it, for this reason.
    Unfit(&'static str),
}

const LONE_SURROGATE: &str = "the text holds half of a surrogate pair, which is no character";

pub fn text_of(value: &Js<'_>) -> Result<String> {
    let text = value.as_string().ok_or_else(|| Error::new("script.error", "a string is needed here"))?;
    text.to_string().map_err(|_| Error::new("convert.invalid", LONE_SURROGATE))
}

pub fn safe_integer(number: f64) -> Option<i64> {
    Some(number as i64).filter(|whole| *whole as f64 == number && i128::from(*whole).abs() <= MAX_SAFE_INTEGER)
}

impl Cell<'_> {
    /// Adds one row whatever happens, as [`ColumnBuilder::push`] does.
    #[inline]
    pub fn push(&self, builder: &mut ColumnBuilder, data_type: DataType) -> Result<(), Misfit> {
        match (self, data_type) {
            (Self::Exact(Value::Null), _) => builder.push(Value::Null),
            (Self::Unfit(reason), _) => refuse(builder, reason),
            (Self::Bytes(bytes), DataType::Binary) => builder.push(&bytes[..]),
            (Self::Bytes(_), _) => refuse(builder, "only binary takes bytes; use toHex(), toBase64() or a TextDecoder"),
            (_, DataType::Binary) => refuse(builder, "binary takes a Uint8Array; use fromHex() or a TextEncoder"),
            (Self::Exact(value), _) => push_value(builder, data_type, *value),
            (Self::Number(number), _) => push_number(builder, data_type, *number),
            (Self::Digits(digits), _) => push_text(builder, data_type, digits),
            (Self::Text(text), _) => match str::from_utf8(text.as_bytes()) {
                Ok(text) => push_text(builder, data_type, text),
                Err(_) => refuse(builder, LONE_SURROGATE),
            },
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Digits(digits) => digits.len(),
            Self::Text(text) => text.as_bytes().len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// For an error's message.
    pub fn shown(&self) -> Option<String> {
        match self {
            Self::Exact(value) => Some(value.to_string()),
            Self::Number(number) => Some(Value::Float64(*number).to_string()),
            Self::Digits(digits) => Some(digits.clone()),
            Self::Text(text) => Some(String::from_utf8_lossy(text.as_bytes()).into_owned()),
            Self::Bytes(_) | Self::Unfit(_) => None,
        }
    }

    /// The type that holds it, where none is declared. `None` for NULL.
    pub fn own_type(&self) -> Option<DataType> {
        let decimal = |scale: usize| DataType::decimal(DataType::MAX_PRECISION, scale.min(38) as u8);
        Some(match self {
            Self::Exact(Value::Bool(_)) => DataType::Bool,
            Self::Exact(Value::Int(value)) => i64::try_from(*value).map_or(decimal(0), |_| DataType::Int64),
            Self::Exact(Value::Decimal(value)) => decimal(value.scale.into()),
            Self::Exact(Value::Date(_)) => DataType::Date,
            Self::Exact(Value::Time(_)) => DataType::Time,
            Self::Exact(Value::Timestamp(at)) if at.ticks % 10 == 0 => DataType::Timestamp,
            Self::Exact(Value::Timestamp(_)) => DataType::Timestamp7,
            Self::Exact(Value::TimestampTz(_)) => DataType::TimestampTz,
            Self::Exact(_) | Self::Unfit(_) => return None,
            Self::Number(number) => safe_integer(*number).map_or(DataType::Float64, |_| DataType::Int64),
            Self::Digits(digits) => decimal(digits.split_once('.').map_or(0, |(_, fraction)| fraction.len())),
            Self::Text(_) => DataType::STRING,
            Self::Bytes(_) => DataType::Binary,
        })
    }
}

#[cold]
fn refuse(builder: &mut ColumnBuilder, reason: &'static str) -> Result<(), Misfit> {
    builder.push_null();
    Err(Misfit::new(MisfitKind::Invalid, reason))
}

/// A value of another kind than the type goes by way of its text.
#[inline]
fn push_value(builder: &mut ColumnBuilder, data_type: DataType, value: Value<'_>) -> Result<(), Misfit> {
    if data_type.is_string() {
        return builder.push(&value.to_string());
    }
    match builder.push(value) {
        Err(misfit) if misfit.kind() == MisfitKind::Invalid => {
            builder.truncate(builder.len() - 1);
            push_text(builder, data_type, &value.to_string())
        }
        pushed => pushed,
    }
}

#[inline]
fn push_number(builder: &mut ColumnBuilder, data_type: DataType, number: f64) -> Result<(), Misfit> {
    let is_exact = || data_type.is_integer() || matches!(data_type, DataType::Decimal { .. });
    match (data_type, safe_integer(number)) {
        (DataType::Float64, _) => builder.push(number),
        (DataType::Float32, _) if (number as f32).is_finite() || !number.is_finite() => builder.push(number as f32),
        (_, Some(whole)) => push_value(builder, data_type, whole.into()),
        _ if is_exact() && number.fract() == 0.0 => {
            refuse(builder, "a number of 2^53 or more may have been rounded; compute it as a BigInt or a Decimal")
        }
        _ => match shortest_decimal(number).filter(|_| is_exact()) {
            Some(decimal) => builder.push(decimal),
            None => push_text(builder, data_type, &Value::Float64(number).to_string()),
        },
    }
}

/// What a number with a fraction is written as: 0.1 for the float nearest to it.
fn shortest_decimal(number: f64) -> Option<Decimal> {
    let text = number.to_string();
    let (whole, fraction) = text.split_once('.').filter(|(_, fraction)| fraction.len() <= 38)?;
    Some(Decimal { units: [whole, fraction].concat().parse().ok()?, scale: fraction.len() as u8 })
}

#[inline]
fn push_text(builder: &mut ColumnBuilder, data_type: DataType, text: &str) -> Result<(), Misfit> {
    if data_type.is_string() {
        return builder.push(text);
    }
    let (mut parser, mut misfits) = (ColumnParser::new(data_type, &TextFormat::default()), Vec::new());
    parser.extend(text.as_bytes(), &[Span { start: 0, end: text.len() as u32 }], &mut misfits);
    builder.push(parser.finish().value(0))?;
    misfits.pop().map_or(Ok(()), |(_, misfit)| Err(misfit))
}
