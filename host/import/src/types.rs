//! The types of SSIS, in each of its ways to name them, and its locales.

use penstock_columns::DataType;

use crate::xml::Element;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    /// As a data flow names it.
    pub name: &'static str,
    length: u32,
    precision: u8,
    pub scale: u8,
}

/// The numbers are those of flat files and of OLE DB. Variables share those up to 21.
const NAMES: [(&str, i64); 29] = [
    ("i2", 2),
    ("i4", 3),
    ("r4", 4),
    ("r8", 5),
    ("cy", 6),
    ("date", 7),
    ("bool", 11),
    ("decimal", 14),
    ("i1", 16),
    ("ui1", 17),
    ("ui2", 18),
    ("ui4", 19),
    ("i8", 20),
    ("ui8", 21),
    ("filetime", 64),
    ("guid", 72),
    ("bytes", 128),
    ("str", 129),
    ("wstr", 130),
    ("numeric", 131),
    ("dbDate", 133),
    ("dbTime", 134),
    ("dbTimeStamp", 135),
    ("dbTime2", 145),
    ("dbTimeStampOffset", 146),
    ("image", 301),
    ("text", 302),
    ("nText", 303),
    ("dbTimeStamp2", 304),
];

impl Type {
    pub const TEXT: Self = Self { name: "nText", length: 0, precision: 0, scale: 0 };

    /// `i4`, `DT_I4` or `3`. What is unknown is text, which holds anything.
    fn named(written: &str) -> Self {
        let written = written.trim_start_matches("DT_");
        let is_it =
            |(name, number): &&(&str, i64)| name.eq_ignore_ascii_case(written) || written.parse() == Ok(*number);
        let otherwise = if written == "dateTime" { "date" } else { "nText" };
        Self { name: NAMES.iter().find(is_it).map_or(otherwise, |(name, _)| name), ..Self::TEXT }
    }

    /// That of a column in a data flow, a flat file or a lookup's reference.
    pub fn of(column: &Element) -> Self {
        let number = |names: &[&str]| names.iter().filter_map(|name| column.number(name)).find(|number| *number > 0);
        Self {
            length: number(&["length", "MaximumWidth"]).unwrap_or(0).min(u32::MAX.into()) as u32,
            precision: number(&["precision", "DataPrecision"]).unwrap_or(18).min(38) as u8,
            scale: number(&["scale", "DataScale"]).unwrap_or(0).min(38) as u8,
            ..Self::named(column.str("dataType"))
        }
    }

    /// That of a variable's value. `None` for an object.
    pub fn of_variable(number: &str) -> Option<Self> {
        (number.trim() != "13").then(|| match Self::named(number.trim()) {
            Self { name: "decimal", .. } => Self { name: "numeric", precision: 38, scale: 10, length: 0 },
            other => other,
        })
    }

    pub fn ours(self) -> DataType {
        match self.name {
            "i1" => DataType::Int8,
            "i2" => DataType::Int16,
            "i4" => DataType::Int32,
            "i8" => DataType::Int64,
            "ui1" => DataType::UInt8,
            "ui2" => DataType::UInt16,
            "ui4" => DataType::UInt32,
            "ui8" => DataType::UInt64,
            "r4" => DataType::Float32,
            "r8" => DataType::Float64,
            "cy" => DataType::decimal(19, 4),
            "decimal" => DataType::decimal(29, self.scale.min(28)),
            "numeric" => DataType::decimal(self.precision.max(self.scale).max(1), self.scale),
            "bool" => DataType::Bool,
            "guid" => DataType::Uuid,
            "bytes" | "image" => DataType::Binary,
            "dbDate" => DataType::Date,
            "dbTime" | "dbTime2" => DataType::Time,
            "dbTimeStamp2" if self.scale >= 7 => DataType::Timestamp7,
            "filetime" => DataType::Timestamp7,
            "date" | "dbTimeStamp" | "dbTimeStamp2" => DataType::Timestamp,
            "dbTimeStampOffset" => DataType::TimestampTz,
            "str" | "wstr" if self.length > 0 => DataType::String { max_chars: Some(self.length) },
            _ => DataType::STRING,
        }
    }

    pub fn written(self) -> String {
        self.ours().to_string()
    }

    pub fn is_text(self) -> bool {
        self.ours().is_string()
    }

    pub fn has_day(self) -> bool {
        matches!(self.ours(), DataType::Date | DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz)
    }

    pub fn is_float(self) -> bool {
        matches!(self.ours(), DataType::Float32 | DataType::Float64)
    }

    pub fn has_fraction(self) -> bool {
        self.is_float() || matches!(self.ours(), DataType::Decimal { .. })
    }

    pub fn is_number(self) -> bool {
        self.has_fraction() || self.ours().is_integer()
    }

    /// SSIS drops the digits that these have no room for, and calls it no truncation.
    pub fn drops_digits(self) -> bool {
        matches!(self.ours(), DataType::Decimal { .. } | DataType::Time) || self.has_day() && self.name != "dbDate"
    }

    /// As in a cast or in `NULL(…)`.
    pub fn cast(self) -> String {
        match (self.name, self.ours()) {
            (_, DataType::String { max_chars: Some(length @ ..=4000) }) => format!("DT_WSTR,{length}"),
            (_, DataType::String { .. }) => "DT_NTEXT".into(),
            (_, DataType::Binary) => "DT_IMAGE".into(),
            ("numeric", DataType::Decimal { precision, scale }) => format!("DT_NUMERIC,{precision},{scale}"),
            ("decimal" | "dbTime2" | "dbTimeStamp2" | "dbTimeStampOffset", _) => {
                format!("DT_{},{}", self.name.to_uppercase(), self.scale)
            }
            (name, _) => format!("DT_{}", name.to_uppercase()),
        }
    }
}

/// The name of a Windows code page, or else its number.
pub fn code_page(number: &str) -> String {
    match number.trim() {
        "" | "0" => "windows-1252".into(),
        "65001" => "utf-8".into(),
        "932" => "shift_jis".into(),
        "936" => "gbk".into(),
        "949" => "euc-kr".into(),
        "950" => "big5".into(),
        page if page.starts_with("125") || page == "874" => format!("windows-{page}"),
        page => page.into(),
    }
}

/// How a Windows locale writes numbers and dates.
#[derive(Clone, Copy, PartialEq)]
pub struct Locale {
    pub decimal_mark: &'static str,
    pub thousands_mark: &'static str,
    /// `None` where the year comes first.
    pub day_first: Option<bool>,
}

impl Locale {
    pub const UNITED_STATES: Self = Self { decimal_mark: ".", thousands_mark: ",", day_first: Some(false) };

    /// `None` for an id that leaves the choice to the container.
    pub fn of(id: Option<i64>) -> Option<Self> {
        let id = id.filter(|id| *id > 0 && id & 0x3ff != 0)?;
        let (decimal_mark, thousands_mark) = match (id & 0x3ff, id) {
            (_, 0x807 | 0x810 | 0x1407) => (".", "'"),
            (_, 0x80a | 0x100a | 0x180a | 0x1c0a | 0x280a | 0x440a | 0x480a | 0x4c0a | 0x500a | 0x540a) => (".", ","),
            (_, 0x816)
            | (
                0x02
                | 0x05
                | 0x0b
                | 0x0c
                | 0x0e
                | 0x14
                | 0x15
                | 0x19
                | 0x1b..=0x1d
                | 0x22
                | 0x23
                | 0x25..=0x27
                | 0x36
                | 0x3f,
                _,
            ) => (",", " "),
            (
                0x03
                | 0x06..=0x08
                | 0x0a
                | 0x0f
                | 0x10
                | 0x13
                | 0x16
                | 0x18
                | 0x1a
                | 0x1f
                | 0x21
                | 0x24
                | 0x2a
                | 0x2d
                | 0x2f
                | 0x56,
                _,
            ) => (",", "."),
            _ => (".", ","),
        };
        let day_first = match (id & 0x3ff, id) {
            (_, 0x409 | 0x3409 | 0x540a | 0x7f) => Some(false),
            (0x04 | 0x0e | 0x11 | 0x12 | 0x1d | 0x27, _) => None,
            _ => Some(true),
        };
        Some(Self { decimal_mark, thousands_mark, day_first })
    }
}
