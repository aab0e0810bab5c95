//! How one input column is compared with one reference column.

use std::borrow::Cow;

use penstock_sdk::columns::calendar::TICKS_PER_DAY;
use penstock_sdk::columns::{Bitmap, Native, TextBuilder};
use penstock_sdk::prelude::*;

/// What is done to text before it is compared.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Folding {
    pub ignore_case: bool,
    pub trim: bool,
}

/// Brings one side's values into a form in which equal keys are equal bits.
#[derive(Clone, Copy)]
pub enum Rule {
    Stored,
    /// Into the units of the reference's type, `to`.
    Rescaled {
        multiply: i128,
        divide: i128,
        to: DataType,
    },
    Float,
    Text(Folding),
}

/// A column of keys in that form. The values of NULL rows are arbitrary.
pub enum Form<'a> {
    Words(Cow<'a, [u64]>),
    Wide(Cow<'a, [i128]>),
    Bytes(Column),
}

impl Rule {
    /// The rules for the input and for the reference, or `None` if their values cannot be compared exactly.
    pub fn pair(input: DataType, reference: DataType, folding: Folding) -> Option<(Self, Self)> {
        let is_float = |data_type| matches!(data_type, DataType::Float32 | DataType::Float64);
        let fits_float =
            |data_type: DataType| is_float(data_type) || (data_type.is_integer() && data_type.width() < Some(8));
        if input.is_string() && reference.is_string() {
            return Some((Self::Text(folding), Self::Text(folding)));
        }
        if is_float(input) || is_float(reference) {
            return (fits_float(input) && fits_float(reference)).then_some((Self::Float, Self::Float));
        }
        if input == reference {
            return Some((Self::Stored, Self::Stored));
        }
        let units = |unit: fn(DataType) -> Option<i128>| unit(input).zip(unit(reference));
        let (from, to) = units(number_unit).or(units(moment_unit))?;
        let is_plain_word = |data_type: DataType| data_type.width() <= Some(8) && data_type != DataType::UInt64;
        if from == to && is_plain_word(input) && is_plain_word(reference) {
            return Some((Self::Stored, Self::Stored));
        }
        Some((Self::Rescaled { multiply: (from / to).max(1), divide: (to / from).max(1), to: reference }, Self::Stored))
    }

    /// The keys and, unless all could, which of them the reference's type could hold.
    pub fn apply(self, column: &Column) -> (Form<'_>, Option<Bitmap>) {
        let form = match self {
            Self::Stored => stored(column),
            Self::Rescaled { multiply, divide, to } => return rescaled(column, multiply, divide, to),
            Self::Float => Form::Words(column.iter().map(float_word).collect()),
            Self::Text(folding) if folding == Folding::default() => Form::Bytes(column.clone()),
            Self::Text(folding) => Form::Bytes(folded(column, folding)),
        };
        (form, None)
    }
}

/// What a stored 1 is worth, in the smallest fraction of any decimal.
fn number_unit(data_type: DataType) -> Option<i128> {
    match data_type {
        DataType::Decimal { scale, .. } => Some(Decimal::power_of_ten(DataType::MAX_PRECISION - scale)),
        _ => data_type.is_integer().then(|| Decimal::power_of_ten(DataType::MAX_PRECISION)),
    }
}

/// What a stored 1 is worth in ticks, for the types that name no zone.
fn moment_unit(data_type: DataType) -> Option<i128> {
    match data_type {
        DataType::Date => Some(TICKS_PER_DAY.into()),
        DataType::Timestamp => Some(10),
        DataType::Timestamp7 => Some(1),
        _ => None,
    }
}

fn stored(column: &Column) -> Form<'_> {
    fn widened<T: Native + Into<i64>>(column: &Column) -> Form<'_> {
        Form::Words(column.values::<T>().iter().map(|value| (*value).into() as u64).collect())
    }
    match (column.data_type(), column.data_type().width()) {
        (DataType::Bool, _) => Form::Words((0..column.len()).map(|row| column.bits().get(row).into()).collect()),
        (DataType::Int8, _) => widened::<i8>(column),
        (DataType::Int16, _) => widened::<i16>(column),
        (DataType::Int32 | DataType::Date, _) => widened::<i32>(column),
        (DataType::UInt8, _) => widened::<u8>(column),
        (DataType::UInt16, _) => widened::<u16>(column),
        (DataType::UInt32, _) => widened::<u32>(column),
        (_, Some(8)) => Form::Words(column.values().into()),
        (_, Some(_)) => Form::Wide(column.values().into()),
        (_, None) => Form::Bytes(column.clone()),
    }
}

/// The stored values of numbers, moments or times.
pub fn integers(column: &Column) -> Vec<i128> {
    match stored(column) {
        Form::Words(words) if column.data_type() == DataType::UInt64 => {
            words.iter().map(|word| (*word).into()).collect()
        }
        Form::Words(words) => words.iter().map(|word| (*word as i64).into()).collect(),
        Form::Wide(values) => values.into_owned(),
        Form::Bytes(_) => unreachable!("text is not stored as integers"),
    }
}

fn rescaled(column: &Column, multiply: i128, divide: i128, to: DataType) -> (Form<'static>, Option<Bitmap>) {
    let mut values = integers(column);
    let range = to.stored_range().expect("numbers and moments are stored as integers");
    let possible = Bitmap::from_fn(values.len(), |row| {
        let value = values[row];
        let exact =
            if divide == 1 { value.checked_mul(multiply) } else { (value % divide == 0).then(|| value / divide) };
        values[row] = exact.unwrap_or(0);
        exact.is_some_and(|exact| range.contains(&exact))
    });
    let form = match to.width() {
        Some(16) => Form::Wide(values.into()),
        _ => Form::Words(values.iter().map(|value| *value as u64).collect()),
    };
    (form, Some(possible))
}

/// Every NaN is one key, and so are the two zeros.
pub fn float_word(value: Value<'_>) -> u64 {
    let float = match value {
        Value::Float32(float) => float.into(),
        Value::Float64(float) => float,
        Value::Int(integer) => integer as f64,
        _ => 0.0,
    };
    if float.is_nan() { f64::NAN.to_bits() } else { (float + 0.0).to_bits() }
}

pub fn folded(column: &Column, Folding { ignore_case, trim }: Folding) -> Column {
    let texts = column.texts();
    let mut keys = TextBuilder::with_capacity(column.len(), texts.text.len());
    let mut upper = String::new();
    for text in texts.iter() {
        let text = if trim { text.trim() } else { text };
        if !ignore_case {
            keys.push(text);
            continue;
        }
        upper.clear();
        if text.is_ascii() {
            upper.push_str(text);
            upper.make_ascii_uppercase();
        } else {
            // Through both cases, because some letters have two forms in one: σ and ς, ẞ and SS.
            upper.extend(text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase));
        }
        keys.push(&upper);
    }
    keys.finish()
}
