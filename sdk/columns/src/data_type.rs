use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::{Date, Time, Timestamp, nearest};

/// The type of a column or variable. Each variant names the Rust type its values are stored as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// One bit a row.
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float32,
    Float64,
    /// Units of `10^-scale`: `i64` up to a precision of 18, `i128` above.
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// UTF-8, of at most `max_chars` characters.
    String {
        max_chars: Option<u32>,
    },
    Binary,
    /// `i32` days from 1970-01-01.
    Date,
    /// `i64` nanoseconds from midnight.
    Time,
    /// `i64` microseconds from 1970-01-01, in no particular zone.
    Timestamp,
    /// `i64` ticks of 100 ns from 1970-01-01, in no particular zone.
    Timestamp7,
    /// An instant: `i64` microseconds from 1970-01-01 UTC.
    TimestampTz,
    /// `[u8; 16]`, in the order they are printed.
    Uuid,
}

/// How a type's values lie in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Bits,
    Fixed(usize),
    Variable,
}

const PLAIN_NAMES: [(&str, DataType); 19] = [
    ("bool", DataType::Bool),
    ("int8", DataType::Int8),
    ("int16", DataType::Int16),
    ("int32", DataType::Int32),
    ("int64", DataType::Int64),
    ("uint8", DataType::UInt8),
    ("uint16", DataType::UInt16),
    ("uint32", DataType::UInt32),
    ("uint64", DataType::UInt64),
    ("float32", DataType::Float32),
    ("float64", DataType::Float64),
    ("string", DataType::STRING),
    ("binary", DataType::Binary),
    ("date", DataType::Date),
    ("time", DataType::Time),
    ("timestamp", DataType::Timestamp),
    ("timestamp(7)", DataType::Timestamp7),
    ("timestamptz", DataType::TimestampTz),
    ("uuid", DataType::Uuid),
];

/// What people who know SQL or Python write, and what they mean.
const FOREIGN_NAMES: [(&str, &str); 16] = [
    ("int", "int32"),
    ("integer", "int32"),
    ("bigint", "int64"),
    ("long", "int64"),
    ("smallint", "int16"),
    ("float", "float64"),
    ("double", "float64"),
    ("text", "string"),
    ("str", "string"),
    ("varchar", "string"),
    ("nvarchar", "string"),
    ("boolean", "bool"),
    ("datetime", "timestamp"),
    ("guid", "uuid"),
    ("numeric", "decimal(p,s)"),
    ("money", "decimal(19,4)"),
];

impl DataType {
    /// Text of any length.
    pub const STRING: Self = Self::String { max_chars: None };
    /// The most digits a decimal holds.
    pub const MAX_PRECISION: u8 = 38;
    /// The most digits of a decimal that is stored as `i64`.
    pub const MAX_PRECISION_64: u8 = 18;

    /// `decimal(precision, scale)`, for constants. Parse a name to check a user's figures.
    pub const fn decimal(precision: u8, scale: u8) -> Self {
        assert!(precision >= 1 && precision <= Self::MAX_PRECISION && scale <= precision);
        Self::Decimal { precision, scale }
    }

    pub fn is_integer(self) -> bool {
        use DataType::*;
        matches!(self, Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64)
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::String { .. })
    }

    /// Bytes a value takes, unless it is a bit or varies.
    pub fn width(self) -> Option<usize> {
        match self.layout() {
            Layout::Fixed(width) => Some(width),
            Layout::Bits | Layout::Variable => None,
        }
    }

    /// The stored numbers that are values of this type, for the types stored as integers.
    #[inline]
    pub fn stored_range(self) -> Option<RangeInclusive<i128>> {
        let (min, max) = match self {
            Self::Int8 => (i8::MIN.into(), i8::MAX.into()),
            Self::Int16 => (i16::MIN.into(), i16::MAX.into()),
            Self::Int32 => (i32::MIN.into(), i32::MAX.into()),
            Self::Int64 => (i64::MIN.into(), i64::MAX.into()),
            Self::UInt8 => (0, u8::MAX.into()),
            Self::UInt16 => (0, u16::MAX.into()),
            Self::UInt32 => (0, u32::MAX.into()),
            Self::UInt64 => (0, u64::MAX.into()),
            Self::Decimal { precision, .. } => {
                let max = crate::Decimal::power_of_ten(precision) - 1;
                (-max, max)
            }
            Self::Date => (Date::MIN.days.into(), Date::MAX.days.into()),
            Self::Time => (0, Time::MAX.nanos.into()),
            Self::Timestamp | Self::TimestampTz => (Timestamp::MIN.micros().into(), Timestamp::MAX.micros().into()),
            Self::Timestamp7 => (Timestamp::MIN.ticks.into(), Timestamp::MAX.ticks.into()),
            _ => return None,
        };
        Some(min..=max)
    }

    #[inline]
    pub(crate) fn layout(self) -> Layout {
        use DataType::*;
        match self {
            Bool => Layout::Bits,
            String { .. } | Binary => Layout::Variable,
            Int8 | UInt8 => Layout::Fixed(1),
            Int16 | UInt16 => Layout::Fixed(2),
            Int32 | UInt32 | Float32 | Date => Layout::Fixed(4),
            Decimal { precision, .. } if precision > Self::MAX_PRECISION_64 => Layout::Fixed(16),
            Uuid => Layout::Fixed(16),
            Int64 | UInt64 | Float64 | Decimal { .. } | Time | Timestamp | Timestamp7 | TimestampTz => Layout::Fixed(8),
        }
    }

    /// Refuses parameters that no name could have given.
    pub fn checked(self) -> Result<Self, String> {
        match self {
            Self::Decimal { precision, scale }
                if !(1..=Self::MAX_PRECISION).contains(&precision) || scale > precision =>
            {
                Err(DECIMAL_RULE.into())
            }
            Self::String { max_chars: Some(0) } => Err(STRING_RULE.into()),
            _ => Ok(self),
        }
    }
}

const DECIMAL_RULE: &str = "decimal(p,s) takes a precision p from 1 to 38 and a scale s from 0 to p";
const STRING_RULE: &str = "string(n) takes a length n of 1 or more";

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::String { max_chars: Some(length) } => write!(f, "string({length})"),
            _ => f.write_str(PLAIN_NAMES.iter().find(|(_, plain)| plain == self).map_or("", |(name, _)| name)),
        }
    }
}

impl FromStr for DataType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.split_whitespace().collect::<String>().to_ascii_lowercase();
        if let Some((_, data_type)) = PLAIN_NAMES.iter().find(|(plain, _)| *plain == name) {
            return Ok(*data_type);
        }
        let (stem, rest) = name.split_once('(').unwrap_or((&name, ")"));
        let Some(parameters) = rest.strip_suffix(')') else {
            return Err(format!(
                "`{text}` lacks its `)`; inside {{…}} a comma ends the value, so quote it: \"decimal(15,2)\""
            ));
        };
        match stem {
            "decimal" => {
                let (precision, scale) = parameters.split_once(',').unwrap_or((parameters, "0"));
                match (precision.parse(), scale.parse()) {
                    (Ok(precision), Ok(scale)) => Self::Decimal { precision, scale }.checked(),
                    _ => Err(DECIMAL_RULE.into()),
                }
            }
            "string" => Self::String { max_chars: Some(parameters.parse().map_err(|_| STRING_RULE)?) }.checked(),
            "timestamp" if parameters == "6" => Ok(Self::Timestamp),
            "timestamp" => Err("write `timestamp` for microseconds or `timestamp(7)` for 100 ns".into()),
            _ => Err(unknown_type(text, stem)),
        }
    }
}

fn unknown_type(text: &str, stem: &str) -> String {
    let names = || PLAIN_NAMES.iter().map(|(name, _)| *name).chain(["decimal"]);
    let foreign = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == stem).map(|(_, ours)| *ours);
    match foreign.or_else(|| nearest(stem, names())) {
        Some(near) => format!("there is no type `{text}`; did you mean `{near}`?"),
        None => format!("there is no type `{text}`; the types are {}", names().collect::<Vec<_>>().join(", ")),
    }
}

/// A column's name and type. Every column may hold NULL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    pub name: String,
    pub data_type: DataType,
}

impl Field {
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type }
    }
}
