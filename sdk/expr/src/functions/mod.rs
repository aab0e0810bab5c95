//! The functions that are computed from all of their arguments. Those that branch are in `check`.

mod dates;
mod math;
mod patterns;
mod text;

use std::hash::{Hash, Hasher};

use penstock_columns::{Column, DataType};

pub use dates::Part;
pub use patterns::Prepared;
pub use text::join;

use crate::kernels::Call;
use crate::types::Type;

/// What an argument must be, and what the kernel gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    Text,
    /// A string, bytes or a BLOB.
    Content,
    /// Any value that has a text, given as a string.
    Printed,
    /// Any integer, as it is.
    Integer,
    /// Any integer, given as DT_I8.
    Amount,
    /// As `Amount`, from 0.
    Count,
    /// As `Count`, for a length that the result grows to.
    Size,
    /// As `Amount`, from 1.
    Position,
    Number,
    /// Any number, given as DT_R8.
    Float,
    /// Any date or time, given with a date.
    Date,
    /// A constant date part.
    DatePart,
    Regex,
    /// A date pattern, and the type that it is to read.
    Format(Option<DataType>),
}

#[derive(Clone, Copy, Debug)]
pub enum Returns {
    Always(Type),
    First,
    /// The first argument's type, with room for a carry.
    Rounded,
    /// DT_DBTIMESTAMP, with every digit of the last argument.
    Shifted,
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub params: &'static [Param],
    /// How many arguments must be given.
    pub required: usize,
    /// Whether the last parameter may be repeated.
    pub repeats: bool,
    /// Whether the kernel also sees the rows with a NULL argument.
    pub takes_nulls: bool,
    pub returns: Returns,
    pub kernel: fn(&mut Call) -> Column,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Param {
    /// The smallest value allowed, and the reason for refusing a smaller one.
    pub fn least(self) -> Option<(i64, &'static str)> {
        match self {
            Self::Count | Self::Size => Some((0, "a length or count cannot be negative")),
            Self::Position => Some((1, "positions and occurrences count from 1")),
            _ => None,
        }
    }
}

impl<'a> Call<'a> {
    /// The values of a count or position, after failing the rows where it is too small.
    fn counts(&mut self, arg: usize, param: Param) -> impl Fn(usize) -> usize + use<'a> {
        let value = self.natives::<i64>(arg);
        if let Some((least, reason)) = param.least()
            && self.column(arg).values::<i64>().iter().any(|value| *value < least)
        {
            (0..self.rows).filter(|row| value(*row) < least).for_each(|row| self.fail(row, reason.into()));
        }
        move |row| usize::try_from(value(row)).unwrap_or(usize::MAX)
    }
}

const fn function(
    name: &'static str,
    params: &'static [Param],
    returns: Returns,
    kernel: fn(&mut Call) -> Column,
) -> Function {
    Function { name, params, required: params.len(), repeats: false, takes_nulls: false, returns, kernel }
}

const BOOL: Returns = Returns::Always(Type::Bool);
const I4: Returns = Returns::Always(Type::I4);
const R8: Returns = Returns::Always(Type::R8);
const WSTR: Returns = Returns::Always(Type::WSTR);

pub static FUNCTIONS: &[Function] = {
    use Param::*;
    use Returns::*;
    &[
        function("ABS", &[Number], First, math::abs),
        function("CEILING", &[Number], Rounded, |call| math::to_whole(call, true)),
        function("FLOOR", &[Number], Rounded, |call| math::to_whole(call, false)),
        function("ROUND", &[Number, Count], Rounded, math::round),
        function("SIGN", &[Number], I4, math::sign),
        function("SQUARE", &[Float], R8, |call| math::real(call, |value| Ok(value * value))),
        function("SQRT", &[Float], R8, math::square_root),
        function("EXP", &[Float], R8, |call| math::real(call, |value| Ok(value.exp()))),
        function("LN", &[Float], R8, |call| math::logarithm(call, f64::ln)),
        function("LOG", &[Float], R8, |call| math::logarithm(call, f64::log10)),
        function("POWER", &[Float, Float], R8, math::power),
        function("HEX", &[Integer], WSTR, math::hex),
        function("CODEPOINT", &[Text], Always(Type::UI2), text::code_point),
        function("FINDSTRING", &[Text, Text, Position], I4, text::find),
        function("LEN", &[Content], I4, text::len),
        function("LEFT", &[Text, Count], WSTR, text::left),
        function("RIGHT", &[Text, Count], WSTR, text::right),
        function("SUBSTRING", &[Text, Position, Count], WSTR, text::substring),
        function("LOWER", &[Text], WSTR, text::lower),
        function("UPPER", &[Text], WSTR, text::upper),
        function("REVERSE", &[Text], WSTR, text::reverse),
        function("LTRIM", &[Text], WSTR, |call| text::part(call, |text| text.trim_start_matches(' '))),
        function("RTRIM", &[Text], WSTR, |call| text::part(call, |text| text.trim_end_matches(' '))),
        function("TRIM", &[Text], WSTR, |call| text::part(call, |text| text.trim_matches(' '))),
        function("REPLACE", &[Text, Text, Text], WSTR, text::replace),
        function("REPLICATE", &[Text, Size], WSTR, text::replicate),
        function("TOKEN", &[Text, Text, Position], WSTR, text::token),
        Function { takes_nulls: true, ..function("TOKENCOUNT", &[Text, Text], I4, text::token_count) },
        function("YEAR", &[Date], I4, dates::year),
        function("MONTH", &[Date], I4, dates::month),
        function("DAY", &[Date], I4, dates::day),
        function("DATEPART", &[DatePart, Date], I4, dates::date_part),
        function("DATEADD", &[DatePart, Amount, Date], Shifted, dates::add),
        function("DATEDIFF", &[DatePart, Date, Date], I4, dates::difference),
        // SSIS has none of those below.
        Function { takes_nulls: true, repeats: true, ..function("CONCAT", &[Printed], WSTR, text::concat) },
        function("CONTAINS", &[Text, Text], BOOL, |call| text::test(call, |text, part| text.contains(part))),
        function("STARTSWITH", &[Text, Text], BOOL, |call| text::test(call, |text, part| text.starts_with(part))),
        function("ENDSWITH", &[Text, Text], BOOL, |call| text::test(call, |text, part| text.ends_with(part))),
        function("SPLITPART", &[Text, Text, Position], WSTR, text::split_part),
        Function { required: 2, ..function("LPAD", &[Text, Size, Text], WSTR, |call| text::pad(call, true)) },
        Function { required: 2, ..function("RPAD", &[Text, Size, Text], WSTR, |call| text::pad(call, false)) },
        function("MD5", &[Content], WSTR, text::hash::<md5::Md5>),
        function("SHA1", &[Content], WSTR, text::hash::<sha1::Sha1>),
        function("SHA256", &[Content], WSTR, text::hash::<sha2::Sha256>),
        function("REGEXMATCH", &[Text, Regex], BOOL, patterns::matches),
        Function { required: 2, ..function("REGEXEXTRACT", &[Text, Regex, Count], WSTR, patterns::extract) },
        function("REGEXREPLACE", &[Text, Regex, Text], WSTR, patterns::replace),
        function("FORMATDATE", &[Date, Format(None)], WSTR, patterns::format_date),
        function("PARSEDATE", &[Text, Format(Some(DataType::Date))], Always(Type::DbDate), patterns::parse_date),
        function(
            "PARSETIMESTAMP",
            &[Text, Format(Some(DataType::Timestamp))],
            Always(Type::TIMESTAMP),
            patterns::parse_timestamp,
        ),
    ]
};
