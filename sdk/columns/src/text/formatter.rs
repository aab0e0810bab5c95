use super::digits::{E4, E8, Room, push_block, put_number};
use super::{TextFormat, print};
use crate::cpu::tuned;
use crate::{Binaries, Bitmap, Column, DataType, Date, Native, Timestamp, Value};

/// Writes the rows of one column as text, with the type looked at once.
pub struct ColumnFormatter<'a> {
    column: &'a Column,
    format: &'a TextFormat,
    validity: Option<&'a Bitmap>,
    values: Values<'a>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Decimal(&'a [i64], u8),
    WideDecimal(&'a [i128], u8),
    Text(Binaries<'a>),
    Date(&'a [i32]),
    Timestamp(&'a [i64]),
    /// Rarer types, and anything with a format.
    Other,
}

impl<'a> ColumnFormatter<'a> {
    /// The most lines that [`Self::write_across`] takes. So many stay in the nearest cache.
    #[doc(hidden)]
    pub const LINES: usize = 64;
    /// The bytes from a line's end on that [`Self::write_across`] may overwrite.
    #[doc(hidden)]
    pub const ROOM: usize = size_of::<Room>();

    pub fn new(column: &'a Column, format: &'a TextFormat) -> Self {
        let ungrouped = format.thousands_mark.is_none();
        let values = match column.data_type() {
            _ if column.is_pruned() => Values::Other,
            DataType::Int32 if ungrouped => Values::Int32(column.values()),
            DataType::Int64 if ungrouped => Values::Int64(column.values()),
            DataType::Decimal { precision, scale } if ungrouped && format.decimal_mark == '.' => match precision {
                ..=DataType::MAX_PRECISION_64 => Values::Decimal(column.values(), scale),
                _ => Values::WideDecimal(column.values(), scale),
            },
            DataType::String { .. } => Values::Text(column.binaries()),
            DataType::Date if format.pattern.is_none() => Values::Date(column.values()),
            DataType::Timestamp if format.pattern.is_none() => Values::Timestamp(column.values()),
            _ => Values::Other,
        };
        Self { column, format, validity: column.validity(), values }
    }

    /// Appends one row's text as UTF-8, and nothing for NULL.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.validity.is_some_and(|valid| !valid.get(row)) {
            return;
        }
        match self.values {
            Values::Int32(values) => print::integer(values[row].into(), out),
            Values::Int64(values) => print::integer(values[row], out),
            Values::Decimal(units, scale) => print::decimal(units[row], scale, out),
            Values::WideDecimal(units, scale) => print::wide_decimal(units[row], scale, out),
            Values::Text(texts) => {
                let (start, end) = (texts.offsets[row] as usize, texts.offsets[row + 1] as usize);
                match texts.bytes[start..].first_chunk::<48>() {
                    Some(block) if end - start <= 48 => push_block(block, end - start, out),
                    _ => out.extend_from_slice(&texts.bytes[start..end]),
                }
            }
            Values::Date(days) => print::date(Date { days: days[row] }, out),
            Values::Timestamp(micros) => print::timestamp(Timestamp::from_micros(micros[row]), out),
            Values::Other => self.write_other(row, out),
        }
    }

    /// The most bytes that a value takes, if [`Self::write_across`] can write the column: numbers with an
    /// ASCII mark and no groups, and canonical dates and timestamps.
    #[doc(hidden)]
    pub fn longest(&self) -> Option<usize> {
        let plain = self.format.thousands_mark.is_none() && self.format.decimal_mark.is_ascii();
        match (self.column.data_type(), self.values) {
            _ if self.column.is_pruned() => None,
            (_, Values::Date(_)) => Some(10),
            (_, Values::Timestamp(_)) => Some(26),
            (DataType::Decimal { .. }, _) if plain => Some(41),
            (data_type, _) if plain && data_type.is_integer() => Some(20),
            _ => None,
        }
    }

    /// Appends `lead` and a value to each of several lines in `text`, and moves their `ends`. The first line
    /// gets row `first`. This is several times as fast as [`Self::write`]. Panics unless the column has a
    /// [longest](Self::longest) value and each line has [room](Self::ROOM).
    #[doc(hidden)]
    pub fn write_across(&self, first: usize, lead: u8, text: &mut [u8], ends: &mut [usize]) {
        let rows = first..first + ends.len();
        let lines = Lines { text, ends, lead, first, validity: self.validity };
        if let Values::Date(days) = self.values {
            return lines.append(days[rows].iter(), |room, days| print::put_date(room, 1, Date { days: *days }));
        }
        let mut units = [0; Self::LINES];
        let units = &mut units[..rows.len()];
        let places = self.units(first, units).filter(|places| *places < 8);
        let (bits, magnitudes) =
            units.iter().fold((0, 0), |(bits, all), units| (bits | units, all | units.unsigned_abs()));
        let point = (places.unwrap_or(0), self.format.decimal_mark as u8);
        match (places, bits < 0) {
            (Some(_), false) if magnitudes < E4 => lines.append_numbers::<false, 4>(units, point),
            (Some(_), false) if magnitudes < E8 => lines.append_numbers::<false, 8>(units, point),
            (Some(_), true) if magnitudes < E8 => lines.append_numbers::<true, 8>(units, point),
            (Some(_), _) if magnitudes < E8 * E8 => lines.append_numbers::<true, 16>(units, point),
            _ => {
                let mut value = Vec::with_capacity(2 * Self::ROOM);
                lines.append(rows, |room, row| {
                    value.clear();
                    self.write(row, &mut value);
                    room[1..=value.len()].copy_from_slice(&value);
                    1 + value.len()
                });
            }
        }
    }

    /// Copies the stored numbers from row `first` on, and returns their scale. `None` if they are not numbers
    /// that fit.
    fn units(&self, first: usize, units: &mut [i64]) -> Option<usize> {
        fn copy<T: Native + TryInto<i64>>(column: &Column, first: usize, units: &mut [i64]) -> bool {
            units.iter_mut().zip(&column.values::<T>()[first..]).fold(true, |all_fit, (slot, value)| {
                let fitting = (*value).try_into().ok();
                *slot = fitting.unwrap_or(0);
                all_fit & fitting.is_some()
            })
        }
        let data_type = self.column.data_type();
        let copy = match data_type {
            DataType::Int8 => copy::<i8>,
            DataType::Int16 => copy::<i16>,
            DataType::Int32 => copy::<i32>,
            DataType::UInt8 => copy::<u8>,
            DataType::UInt16 => copy::<u16>,
            DataType::UInt32 => copy::<u32>,
            DataType::UInt64 => copy::<u64>,
            DataType::Int64 | DataType::Decimal { precision: ..=DataType::MAX_PRECISION_64, .. } => copy::<i64>,
            DataType::Decimal { .. } => copy::<i128>,
            _ => return None,
        };
        let scale = if let DataType::Decimal { scale, .. } = data_type { scale.into() } else { 0 };
        copy(self.column, first, units).then_some(scale)
    }

    fn write_other(&self, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        match (self.column.value(row), self.format) {
            (Value::Bool(bit), TextFormat { words: Some(words), .. }) => {
                out.extend_from_slice(words[usize::from(!bit)].as_bytes());
            }
            (value @ (Value::Int(_) | Value::Decimal(_) | Value::Float32(_) | Value::Float64(_)), format) => {
                print::value(value, out);
                if format.decimal_mark != '.' || format.thousands_mark.is_some() {
                    apply_marks(start, format, out);
                }
            }
            (value, TextFormat { pattern: Some(pattern), .. }) => pattern.format(value, out),
            (value, _) => print::value(value, out),
        }
    }
}

/// The lines that [`ColumnFormatter::write_across`] adds to.
struct Lines<'a> {
    text: &'a mut [u8],
    ends: &'a mut [usize],
    lead: u8,
    first: usize,
    validity: Option<&'a Bitmap>,
}

impl Lines<'_> {
    /// `put` writes a value after the lead, and returns its end.
    #[inline(always)]
    fn append<T>(self, values: impl Iterator<Item = T>, mut put: impl FnMut(&mut Room, T) -> usize) {
        let Self { text, ends, lead, first, validity } = self;
        for (row, (end, value)) in (first..).zip(ends.iter_mut().zip(values)) {
            let room: &mut Room = text[*end..].first_chunk_mut().expect("each line has room");
            room[0] = lead;
            let length = put(room, value);
            *end += validity.map_or(length, |valid| std::hint::select_unpredictable(valid.get(row), length, 1));
        }
    }

    #[inline(never)]
    fn append_numbers<const SIGNED: bool, const DIGITS: u32>(self, units: &[i64], (places, mark): (usize, u8)) {
        let put = put_number::<SIGNED, DIGITS>;
        // The usual scales get code of their own, with constant shifts.
        tuned(
            #[inline(always)]
            move |_| match places {
                0 => self.append(units.iter(), |room, units| put(room, 1, *units, (0, mark))),
                2 => self.append(units.iter(), |room, units| put(room, 1, *units, (2, mark))),
                _ => self.append(units.iter(), |room, units| put(room, 1, *units, (places, mark))),
            },
        );
    }
}

/// Rewrites the canonical number at `out[start..]`.
fn apply_marks(start: usize, format: &TextFormat, out: &mut Vec<u8>) {
    let end = out.len();
    let first = start + usize::from(out[start] == b'-');
    let point = first + out[first..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    for at in start..end {
        if let Some(mark) = format.thousands_mark.filter(|_| first < at && at < point && (point - at).is_multiple_of(3))
        {
            print::character(mark, out);
        }
        match out[at] {
            b'.' => print::character(format.decimal_mark, out),
            byte => out.push(byte),
        }
    }
    out.drain(start..end);
}
