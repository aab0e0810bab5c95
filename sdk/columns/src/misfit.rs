use std::borrow::Cow;
use std::fmt;

use crate::DataType;

/// How a value fails to fit a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MisfitKind {
    /// It is no value of the type at all.
    Invalid,
    /// It is out of the type's range.
    Overflow,
    /// It fits once its end is cut: characters of text, or digits of a fraction.
    Truncation,
}

/// Why a value does not fit a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    kind: MisfitKind,
    reason: Cow<'static, str>,
}

impl Misfit {
    /// `reason` is a lower-case clause such as "int16 holds -32768 to 32767".
    pub fn new(kind: MisfitKind, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { kind, reason: reason.into() }
    }

    /// An overflow that states the range of `data_type`.
    #[cold]
    pub fn overflow(data_type: DataType) -> Self {
        let reason = match (data_type, data_type.stored_range()) {
            (DataType::Decimal { precision, scale }, _) => {
                format!("{data_type} holds {} digits before the point", precision - scale)
            }
            (DataType::Time, _) => "a time runs from 00:00:00 to 23:59:59".into(),
            (_, Some(range)) if data_type.is_integer() => {
                format!("{data_type} holds {} to {}", range.start(), range.end())
            }
            (_, Some(_)) => "years run from 1 to 9999".into(),
            (_, None) => format!("the value is too large for {data_type}"),
        };
        Self::new(MisfitKind::Overflow, reason)
    }

    /// A truncation that states how much `data_type` keeps.
    #[cold]
    pub fn truncation(data_type: DataType) -> Self {
        let kept = match data_type {
            DataType::String { max_chars: Some(max) } => format!("at most {max} characters"),
            DataType::Decimal { scale, .. } => format!("{scale} decimal places"),
            DataType::Timestamp | DataType::TimestampTz => "6 digits of a second".into(),
            DataType::Timestamp7 => "7 digits of a second".into(),
            DataType::Time => "9 digits of a second".into(),
            DataType::Date => "no time of day".into(),
            DataType::Float32 => "about 7 digits".into(),
            DataType::Float64 => "about 15 digits".into(),
            _ => "no fraction".into(),
        };
        Self::new(MisfitKind::Truncation, format!("{data_type} holds {kept}"))
    }

    pub fn kind(&self) -> MisfitKind {
        self.kind
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Misfit {}
