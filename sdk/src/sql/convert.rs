//! Between the types of a flow and those of a database, with no value changed in silence.

use penstock_columns::text::{self, TextFormat, format_column, parse_column};
use penstock_columns::{Column, ColumnBuilder, DataType, Decimal, Misfit, MisfitKind, Time, Timestamp, Uuid, Value};

use super::SqlColumn;

type Converted = (Column, Vec<(u32, Misfit)>);

/// A decimal of fewer units is what its nearest `float64` prints as.
const FLOAT_UNITS: i128 = 1_000_000_000_000_000;
/// The powers of ten that a `float64` holds exactly end here.
const FLOAT_SCALE: u8 = 22;

/// The same values in another type, and the rows that have none there. Such a row holds the cut value after a
/// truncation and NULL otherwise.
///
/// Text is read as any type, and any type is written as text. Numbers convert to each other, and 0 and 1 to and
/// from `bool`; a float stands for the digits that it prints as. A timestamp without a zone is in UTC.
pub fn convert(column: &Column, to: DataType) -> (Column, Vec<(u32, Misfit)>) {
    let from = column.data_type();
    if from == to {
        return (column.clone(), Vec::new());
    }
    if column.is_pruned() {
        return (Column::pruned(to, column.len()), Vec::new());
    }
    if only_needs_a_new_name(column, to) {
        return (column.clone().with_type(to), Vec::new());
    }
    let plain = TextFormat::default();
    if from.is_string() && !to.is_string() {
        return parse_column(column, to, &plain);
    }
    if to == DataType::STRING && from != DataType::Binary {
        return (format_column(column, &plain), Vec::new());
    }
    by_value(column, to, push)
}

impl SqlColumn {
    /// [Converts](convert) values for this column. Those for a loose one are left for its database to judge.
    pub fn fit(&self, values: &Column) -> (Column, Vec<(u32, Misfit)>) {
        if self.loose {
            return (values.clone(), Vec::new());
        }
        let (values, mut misfits) = convert(values, self.data_type);
        let digits = self.fraction_digits.filter(|digits| *digits < 9 && !values.is_pruned());
        let Some(digits) = digits else { return (values, misfits) };
        let (values, cut) = by_value(&values, self.data_type, |builder, value, _| push_cut(builder, value, digits));
        let known = misfits.len();
        for (row, misfit) in cut {
            if misfits[..known].binary_search_by_key(&row, |(row, _)| *row).is_err() {
                misfits.push((row, misfit));
            }
        }
        misfits.sort_by_key(|(row, _)| *row);
        (values, misfits)
    }
}

fn only_needs_a_new_name(column: &Column, to: DataType) -> bool {
    match (column.data_type(), to) {
        (DataType::String { .. }, DataType::String { max_chars }) => max_chars.is_none_or(|max| {
            let offsets = column.binaries().offsets;
            offsets.iter().zip(&offsets[1..]).all(|(start, end)| (end - start) as u32 <= max)
        }),
        (from @ DataType::Decimal { precision, scale }, DataType::Decimal { precision: wider, scale: same }) => {
            scale == same && precision <= wider && from.width() == to.width()
        }
        (DataType::Timestamp, DataType::TimestampTz) | (DataType::TimestampTz, DataType::Timestamp) => true,
        _ => false,
    }
}

fn by_value(
    column: &Column,
    to: DataType,
    push: impl Fn(&mut ColumnBuilder, Value<'_>, DataType) -> Result<(), Misfit>,
) -> Converted {
    let (mut builder, mut misfits) = (ColumnBuilder::new(to, column.len()), Vec::new());
    for (row, value) in column.iter().enumerate() {
        if let Err(misfit) = push(&mut builder, value, to) {
            if misfit.kind() != MisfitKind::Truncation || builder.len() == row {
                builder.truncate(row);
                builder.push_null();
            }
            misfits.push((row as u32, misfit));
        }
    }
    (builder.finish(), misfits)
}

fn push(builder: &mut ColumnBuilder, value: Value<'_>, to: DataType) -> Result<(), Misfit> {
    use DataType as Type;
    let is_exact_number = to.is_integer() || matches!(to, Type::Decimal { .. });
    match (value, to) {
        (Value::Null, _) | (Value::Text(_), Type::String { .. }) | (Value::Binary(_), Type::Binary) => {
            builder.push(value)
        }
        (Value::Binary(bytes), _) => match (<[u8; 16]>::try_from(bytes), str::from_utf8(bytes)) {
            (Ok(bytes), _) if to == Type::Uuid => builder.push(Uuid(bytes)),
            (_, Ok(text)) if to.is_string() => builder.push(text),
            (_, Ok(text)) => builder.push(text::parse(to, text)?.value(0)),
            (_, Err(_)) => Err(Misfit::new(MisfitKind::Invalid, "its bytes are not UTF-8 text; read it as binary")),
        },
        // The start of a number or date is another value, so it cannot be cut as text can.
        (_, Type::String { .. }) => {
            builder.push(&value.to_string()).map_err(|cut| Misfit::new(MisfitKind::Overflow, cut.reason().to_owned()))
        }
        (Value::Bool(bit), _) if to != Type::Bool => push(builder, Value::Int(bit.into()), to),
        (Value::Int(number @ (0 | 1)), Type::Bool) => builder.push(number == 1),
        (Value::Int(number), Type::Float64) if number.abs() <= 1 << 53 => builder.push(number as f64),
        (Value::Int(number), Type::Float32) if number.abs() <= 1 << 24 => builder.push(number as f32),
        (Value::Decimal(Decimal { units, scale: scale @ ..=FLOAT_SCALE }), Type::Float64)
            if units.abs() < FLOAT_UNITS =>
        {
            builder.push(units as f64 / Decimal::power_of_ten(scale) as f64)
        }
        (Value::Float32(_), Type::Float64) => builder.push(value),
        (Value::Float64(wide), Type::Float32) if f64::from(wide as f32) == wide || wide.is_nan() => {
            builder.push(wide as f32)
        }
        (Value::Int(_) | Value::Decimal(_) | Value::Float64(_), Type::Float32 | Type::Float64) => {
            push_float(builder, value, to)
        }
        (Value::Float32(_) | Value::Float64(_), _) if is_exact_number => push_digits(builder, value, to),
        (Value::Int(_) | Value::Decimal(_) | Value::Float32(_) | Value::Float64(_), Type::Bool) => {
            builder.push(bit(value).ok_or_else(|| Misfit::new(MisfitKind::Overflow, "bool holds 0 and 1"))?)
        }
        (Value::Timestamp(at) | Value::TimestampTz(at), Type::Date) => {
            builder.push(at.date())?;
            if at.time().nanos == 0 { Ok(()) } else { Err(Misfit::truncation(to)) }
        }
        (Value::Uuid(uuid), Type::Binary) => builder.push(&uuid.0[..]),
        _ => builder.push(value),
    }
}

fn bit(number: Value<'_>) -> Option<bool> {
    let (is_zero, is_one) = match number {
        Value::Decimal(Decimal { units, scale }) => (units == 0, units == Decimal::power_of_ten(scale)),
        Value::Float32(number) => (number == 0.0, number == 1.0),
        Value::Float64(number) => (number == 0.0, number == 1.0),
        _ => (false, false),
    };
    (is_zero || is_one).then_some(is_one)
}

/// A float, as an integer or a decimal.
fn push_digits(builder: &mut ColumnBuilder, value: Value<'_>, to: DataType) -> Result<(), Misfit> {
    let scale = if let DataType::Decimal { scale, .. } = to { scale } else { 0 };
    if let (Value::Float64(number), ..=FLOAT_SCALE) = (value, scale) {
        let factor = Decimal::power_of_ten(scale) as f64;
        let units = (number * factor).round();
        if units.abs() < FLOAT_UNITS as f64 && units / factor == number {
            return builder.push(Decimal { units: i128::from(units as i64), scale });
        }
    }
    let digits = Column::from_values(DataType::STRING, [&value.to_string()])?;
    let wide = if to.is_integer() { DataType::decimal(DataType::MAX_PRECISION, 0) } else { to };
    let (number, mut misfits) = parse_column(&digits, wide, &TextFormat::default());
    builder.push(number.value(0))?;
    misfits.pop().map_or(Ok(()), |(_, misfit)| match misfit.kind() {
        MisfitKind::Truncation => Err(Misfit::truncation(to)),
        _ => Err(Misfit::overflow(to)),
    })
}

/// A number, as a float that prints with the same digits.
fn push_float(builder: &mut ColumnBuilder, value: Value<'_>, to: DataType) -> Result<(), Misfit> {
    let digits = value.to_string();
    let float = text::parse(to, &digits)?;
    builder.push(float.value(0))?;
    let significant = |number: &str| {
        let digits: String = number.chars().take_while(|c| *c != 'e').filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    };
    if significant(&digits) == significant(&float.value(0).to_string()) {
        return Ok(());
    }
    let kept = if to == DataType::Float32 { 7 } else { 15 };
    Err(Misfit::new(MisfitKind::Truncation, format!("{to} holds about {kept} digits")))
}

fn push_cut(builder: &mut ColumnBuilder, value: Value<'_>, digits: u8) -> Result<(), Misfit> {
    let step = 10i64.pow(9 - u32::from(digits));
    let cut = |at: Timestamp| Timestamp { ticks: at.ticks - at.ticks.rem_euclid((step / 100).max(1)) };
    let kept = match value {
        Value::Time(time) => Value::Time(Time { nanos: time.nanos - time.nanos % step }),
        Value::Timestamp(at) => Value::Timestamp(cut(at)),
        Value::TimestampTz(at) => Value::TimestampTz(cut(at)),
        other => return builder.push(other),
    };
    builder.push(kept)?;
    match kept == value {
        true => Ok(()),
        false => Err(Misfit::new(MisfitKind::Truncation, format!("the column holds {digits} digits of a second"))),
    }
}
