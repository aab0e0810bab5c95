//! The language's types, and the column types that store them.

use std::fmt;
use std::ops::RangeInclusive;

use encoding_rs::Encoding;
use penstock_columns::{DataType, Decimal, nearest};

use crate::error::{ExprError, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Guid,
    Int { signed: bool, bytes: u8 },
    R4,
    R8,
    Cy,
    Decimal { scale: u8 },
    Numeric { precision: u8, scale: u8 },
    Str { length: u32, encoding: &'static Encoding },
    // Only a cast's result has a length.
    WStr { length: Option<u32> },
    Text { encoding: &'static Encoding },
    NText,
    Bytes { length: Option<u32> },
    Image,
    Date,
    DbDate,
    DbTime,
    // A `time` column has 9 digits.
    DbTime2 { digits: u8 },
    // With 3 digits this is the SSIS type, from 1753. With 6 or 7 it holds all that a column does.
    DbTimestamp { digits: u8 },
    DbTimestamp2 { digits: u8 },
    Offset { digits: u8 },
    // A `timestamptz` column: DT_DBTIMESTAMPOFFSET with an offset of zero.
    Instant,
    FileTime,
}

const fn int(signed: bool, bytes: u8) -> Type {
    Type::Int { signed, bytes }
}

const PLAIN: [Type; 20] = [
    Type::Bool,
    Type::Guid,
    int(true, 1),
    int(true, 2),
    Type::I4,
    Type::I8,
    int(false, 1),
    Type::UI2,
    int(false, 4),
    int(false, 8),
    Type::R4,
    Type::R8,
    Type::Cy,
    Type::NText,
    Type::Image,
    Type::Date,
    Type::DbDate,
    Type::DbTime,
    Type::SSIS_TIMESTAMP,
    Type::FileTime,
];

/// The types that take parameters: what those are, and an example.
const WITH_PARAMETERS: [(&str, &str, &str); 9] = [
    ("DT_DECIMAL", "a scale from 0 to 28", "2"),
    ("DT_NUMERIC", "a precision from 1 to 38 and a scale from 0 to the precision", "15,2"),
    ("DT_STR", "a length from 1 to 8000 and a code page", "50,1252"),
    ("DT_WSTR", "a length from 1 to 4000", "50"),
    ("DT_TEXT", "a code page", "1252"),
    ("DT_BYTES", "a length from 1 to 8000", "16"),
    ("DT_DBTIME2", "a scale from 0 to 7", "7"),
    ("DT_DBTIMESTAMP2", "a scale from 0 to 7", "7"),
    ("DT_DBTIMESTAMPOFFSET", "a scale from 0 to 7", "7"),
];

fn names() -> impl Iterator<Item = &'static str> {
    PLAIN.iter().map(|plain| plain.name()).chain(WITH_PARAMETERS.iter().map(|(name, ..)| *name))
}

fn encoding(code_page: i128) -> Result<&'static Encoding> {
    let known = u16::try_from(code_page).ok().and_then(codepage::to_encoding_no_replacement);
    known.filter(|encoding| encoding.output_encoding() == *encoding).ok_or_else(|| {
        ExprError::new(format!("code page {code_page} is not supported")).help("use 1252, 65001 (UTF-8) or DT_WSTR")
    })
}

impl Type {
    pub const I4: Self = int(true, 4);
    pub const I8: Self = int(true, 8);
    pub const UI2: Self = int(false, 2);
    pub const WSTR: Self = Self::WStr { length: None };
    pub const SSIS_TIMESTAMP: Self = Self::DbTimestamp { digits: 3 };
    pub const TIMESTAMP: Self = Self::DbTimestamp { digits: 6 };

    pub fn is_name(name: &str) -> bool {
        names().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// The type written in a cast or in `NULL(…)`.
    pub fn named(written: &str, parameters: &[i128]) -> Result<Self> {
        let name = written.to_ascii_uppercase();
        if let Some(plain) = PLAIN.iter().find(|plain| plain.name() == name) {
            return parameters
                .is_empty()
                .then_some(*plain)
                .ok_or(ExprError::new(format!("{name} takes no parameters")));
        }
        Ok(match (name.as_str(), parameters) {
            ("DT_DECIMAL", &[scale @ 0..=28]) => Self::Decimal { scale: scale as u8 },
            ("DT_NUMERIC", &[precision @ 1..=38, scale @ 0..=38]) if scale <= precision => {
                Self::Numeric { precision: precision as u8, scale: scale as u8 }
            }
            ("DT_STR", &[length @ 1..=8000, page]) => Self::Str { length: length as u32, encoding: encoding(page)? },
            ("DT_WSTR", &[length @ 1..=4000]) => Self::WStr { length: Some(length as u32) },
            ("DT_TEXT", &[page]) => Self::Text { encoding: encoding(page)? },
            ("DT_BYTES", &[length @ 1..=8000]) => Self::Bytes { length: Some(length as u32) },
            ("DT_DBTIME2", &[digits @ 0..=7]) => Self::DbTime2 { digits: digits as u8 },
            ("DT_DBTIMESTAMP2", &[digits @ 0..=7]) => Self::DbTimestamp2 { digits: digits as u8 },
            ("DT_DBTIMESTAMPOFFSET", &[digits @ 0..=7]) => Self::Offset { digits: digits as u8 },
            _ => {
                return Err(match WITH_PARAMETERS.iter().find(|(known, ..)| *known == name) {
                    Some((_, rule, example)) => {
                        ExprError::new(format!("{name} takes {rule}")).help(format!("for example ({name},{example})"))
                    }
                    None => ExprError::new(format!("there is no type `{written}`")).suggest(nearest(&name, names())),
                });
            }
        })
    }

    /// The type that a column or variable has inside an expression.
    pub fn of(data_type: DataType) -> Result<Self> {
        Ok(match data_type {
            DataType::Decimal { precision, scale } => Self::Numeric { precision, scale },
            DataType::String { .. } => Self::WSTR,
            DataType::Binary => Self::Bytes { length: None },
            DataType::Time => Self::DbTime2 { digits: 9 },
            DataType::Timestamp => Self::TIMESTAMP,
            DataType::Timestamp7 => Self::DbTimestamp2 { digits: 7 },
            DataType::TimestampTz => Self::Instant,
            _ => PLAIN
                .into_iter()
                .find(|plain| plain.storage() == data_type)
                .ok_or_else(|| ExprError::new(format!("expressions cannot read {data_type}")))?,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "DT_BOOL",
            Self::Guid => "DT_GUID",
            Self::Int { signed: true, bytes } => ["DT_I1", "DT_I2", "DT_I4", "DT_I8"][bytes.ilog2() as usize],
            Self::Int { signed: false, bytes } => ["DT_UI1", "DT_UI2", "DT_UI4", "DT_UI8"][bytes.ilog2() as usize],
            Self::R4 => "DT_R4",
            Self::R8 => "DT_R8",
            Self::Cy => "DT_CY",
            Self::Decimal { .. } => "DT_DECIMAL",
            Self::Numeric { .. } => "DT_NUMERIC",
            Self::Str { .. } => "DT_STR",
            Self::WStr { .. } => "DT_WSTR",
            Self::Text { .. } => "DT_TEXT",
            Self::NText => "DT_NTEXT",
            Self::Bytes { .. } => "DT_BYTES",
            Self::Image => "DT_IMAGE",
            Self::Date => "DT_DATE",
            Self::DbDate => "DT_DBDATE",
            Self::DbTime => "DT_DBTIME",
            Self::DbTime2 { .. } => "DT_DBTIME2",
            Self::DbTimestamp { .. } => "DT_DBTIMESTAMP",
            Self::DbTimestamp2 { .. } => "DT_DBTIMESTAMP2",
            Self::Offset { .. } | Self::Instant => "DT_DBTIMESTAMPOFFSET",
            Self::FileTime => "DT_FILETIME",
        }
    }

    /// The column type that holds this type's values during evaluation.
    pub fn storage(self) -> DataType {
        use DataType::*;
        match self {
            Self::Bool => Bool,
            Self::Guid => Uuid,
            Self::Int { signed: true, bytes } => [Int8, Int16, Int32, Int64][bytes.ilog2() as usize],
            Self::Int { signed: false, bytes } => [UInt8, UInt16, UInt32, UInt64][bytes.ilog2() as usize],
            Self::R4 => Float32,
            Self::R8 => Float64,
            Self::Cy | Self::Decimal { .. } | Self::Numeric { .. } => DataType::decimal(self.precision(), self.scale()),
            Self::Str { .. } | Self::WStr { .. } | Self::Text { .. } | Self::NText => DataType::STRING,
            Self::Bytes { .. } | Self::Image => Binary,
            Self::DbDate => Date,
            Self::DbTime | Self::DbTime2 { .. } => Time,
            // Ticks and offset packed in 128 bits; see `Moment`.
            Self::Offset { .. } => DataType::decimal(38, 0),
            Self::Instant => TimestampTz,
            _ if self.digits() == 7 => Timestamp7,
            _ => Timestamp,
        }
    }

    /// The column type of a result.
    pub fn output(self) -> DataType {
        match self {
            Self::Str { length, .. } | Self::WStr { length: Some(length) } => {
                DataType::String { max_chars: Some(length) }
            }
            Self::Offset { .. } => DataType::TimestampTz,
            _ => self.storage(),
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int { .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::R4 | Self::R8)
    }

    /// A number that is stored as a count of units.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Int { .. } | Self::Cy | Self::Decimal { .. } | Self::Numeric { .. })
    }

    pub fn is_number(self) -> bool {
        self.is_exact() || self.is_float()
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::Str { .. } | Self::WStr { .. })
    }

    /// A string, or a BLOB of text.
    pub fn is_textual(self) -> bool {
        self.storage().is_string()
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Bytes { .. } | Self::Image)
    }

    pub fn is_blob(self) -> bool {
        matches!(self, Self::Text { .. } | Self::NText | Self::Image)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::DbTime | Self::DbTime2 { .. })
    }

    /// A date, a time or both.
    pub fn is_temporal(self) -> bool {
        use Type::*;
        self.is_time()
            || matches!(
                self,
                Date | DbDate | DbTimestamp { .. } | DbTimestamp2 { .. } | Offset { .. } | Instant | FileTime
            )
    }

    /// The decimal digits of an exact number.
    pub fn precision(self) -> u8 {
        match self {
            Self::Int { signed, bytes } => [3, 5, 10, 20 - u8::from(signed)][bytes.ilog2() as usize],
            Self::Cy => 19,
            Self::Decimal { .. } => 29,
            Self::Numeric { precision, .. } => precision,
            _ => 0,
        }
    }

    pub fn scale(self) -> u8 {
        match self {
            Self::Cy => 4,
            Self::Decimal { scale } | Self::Numeric { scale, .. } => scale,
            _ => 0,
        }
    }

    /// The digits before the point.
    pub fn whole_digits(self) -> u8 {
        self.precision() - self.scale()
    }

    /// The units that an exact number may have.
    pub fn range(self) -> RangeInclusive<i128> {
        match self {
            Self::Cy => i64::MIN.into()..=i64::MAX.into(),
            Self::Decimal { .. } => 1 - (1 << 96)..=(1 << 96) - 1,
            _ => self.storage().stored_range().unwrap_or(0..=0),
        }
    }

    /// Whether every value of one exact type is a value of another.
    pub fn fits_in(self, wider: Self) -> bool {
        let (range, room) = (self.range(), wider.range());
        let fits = |units| Decimal { units, scale: self.scale() }.rescale(wider.scale());
        self.scale() <= wider.scale()
            && [*range.start(), *range.end()]
                .into_iter()
                .all(|end| fits(end).is_some_and(|(end, _)| room.contains(&end)))
    }

    /// The digits of a second.
    pub fn digits(self) -> u8 {
        match self {
            Self::DbTime2 { digits }
            | Self::DbTimestamp { digits }
            | Self::DbTimestamp2 { digits }
            | Self::Offset { digits } => digits,
            Self::Date | Self::Instant => 6,
            Self::FileTime => 7,
            _ => 0,
        }
    }

    pub fn first_year(self) -> i32 {
        match self {
            Self::Date => 100,
            Self::FileTime => 1601,
            Self::SSIS_TIMESTAMP => 1753,
            _ => 1,
        }
    }

    /// What this type holds, as the reason for an overflow.
    pub fn capacity(self) -> String {
        let value = |units| penstock_columns::Value::Decimal(Decimal { units, scale: self.scale() });
        match self {
            Self::Numeric { .. } => format!("{self} holds {} digits before the point", self.whole_digits()),
            Self::Str { length, .. } | Self::Bytes { length: Some(length) } => format!("{self} holds {length} bytes"),
            Self::WStr { length: Some(length) } => format!("{self} holds {length} characters"),
            _ if self.is_exact() => {
                format!("{self} holds {} to {}", value(*self.range().start()), value(*self.range().end()))
            }
            _ if self.is_temporal() => format!("{self} holds the years {} to 9999", self.first_year()),
            _ => format!("the value is too large for {self}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Decimal { scale } => write!(f, "({scale})"),
            Self::Numeric { precision, scale } => write!(f, "({precision},{scale})"),
            Self::Str { length, .. } | Self::WStr { length: Some(length) } => write!(f, "({length})"),
            _ => Ok(()),
        }
    }
}
