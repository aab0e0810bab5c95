use std::ops::Range;

use super::swar;
use super::{TextFormat, invalid, spelling};
use crate::builder::offset;
use crate::column::{Data, share};
use crate::cpu::tuned;
use crate::data_type::Layout;
use crate::{Bitmap, Column, DataType, Misfit};

/// Where one field lies in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// A field that has no text and is read as NULL.
    pub const NULL: Self = Self { start: u32::MAX, end: u32::MAX };

    #[inline]
    pub fn is_null(self) -> bool {
        self.start == u32::MAX
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Builds a column from fields of text, many at a time.
pub struct ColumnParser {
    rules: Rules,
    values: Values,
}

/// All that is needed for a field that is not a canonical value.
struct Rules {
    data_type: DataType,
    format: TextFormat,
    nulls: Vec<u32>,
    scratch: String,
}

enum Values {
    /// Also `bool`, a byte a row.
    Bytes1(Vec<i8>),
    Bytes2(Vec<i16>),
    Bytes4(Vec<i32>),
    Bytes8(Vec<i64>),
    Bytes16(Vec<i128>),
    Variable {
        offsets: Vec<i32>,
        bytes: Vec<u8>,
    },
}

type Misfits = Vec<(u32, Misfit)>;

impl ColumnParser {
    pub fn new(data_type: DataType, format: &TextFormat) -> Self {
        let values = match data_type.layout() {
            Layout::Bits | Layout::Fixed(1) => Values::Bytes1(Vec::new()),
            Layout::Fixed(2) => Values::Bytes2(Vec::new()),
            Layout::Fixed(4) => Values::Bytes4(Vec::new()),
            Layout::Fixed(8) => Values::Bytes8(Vec::new()),
            Layout::Fixed(_) => Values::Bytes16(Vec::new()),
            Layout::Variable => Values::Variable { offsets: vec![0], bytes: Vec::new() },
        };
        Self { rules: Rules { data_type, format: format.clone(), nulls: Vec::new(), scratch: String::new() }, values }
    }

    /// Makes room for `rows` more rows. Text is expected to run as long as it has so far.
    pub fn reserve(&mut self, rows: usize) {
        match &mut self.values {
            Values::Bytes1(values) => values.reserve(rows),
            Values::Bytes2(values) => values.reserve(rows),
            Values::Bytes4(values) => values.reserve(rows),
            Values::Bytes8(values) => values.reserve(rows),
            Values::Bytes16(values) => values.reserve(rows),
            Values::Variable { offsets, bytes } => {
                bytes.reserve((bytes.len() as u64 * rows as u64 / (offsets.len() as u64 - 1).max(1)) as usize);
                offsets.reserve(rows);
            }
        }
    }

    /// Adds one row for each field of `text`. A field that does not fit is added to `misfits` with
    /// its row in the whole column, which then holds the cut value after a truncation and NULL otherwise.
    ///
    /// Panics if a field is outside `text`.
    pub fn extend(&mut self, text: &[u8], fields: &[Span], misfits: &mut Vec<(u32, Misfit)>) {
        let rules = &mut self.rules;
        let (data_type, plain) = (rules.data_type, rules.format.pattern.is_none());
        // No canonical number holds this byte, so a wider mark takes the general path.
        let mark = u8::try_from(rules.format.decimal_mark).ok().filter(u8::is_ascii).unwrap_or(b'0');
        let ascii_mark = mark != b'0';
        let (min, max) = data_type.stored_range().map_or((0, 0), |range| {
            ((*range.start()).max(i64::MIN.into()) as i64, (*range.end()).min(i64::MAX.into()) as i64)
        });
        // Each use is a loop of its own, with the canonical parser inlined.
        macro_rules! fill {
            ($values:ident, |$at:pat_param, $len:pat_param| $canonical:expr) => {
                rules.fill(
                    $values,
                    text,
                    fields,
                    misfits,
                    #[inline(always)]
                    move |$at, $len| $canonical,
                )
            };
        }
        match (&mut self.values, data_type) {
            (Values::Variable { offsets, bytes }, DataType::String { max_chars }) => {
                tuned(
                    #[inline(always)]
                    |_| rules.fill_text(offsets, bytes, max_chars, text, fields, misfits),
                );
            }
            (Values::Variable { offsets, bytes }, _) => rules.fill_checked(offsets, bytes, text, fields, misfits),
            (Values::Bytes1(values), DataType::Bool) => fill!(values, |_, _| None),
            (Values::Bytes1(values), _) => fill!(values, |at, len| swar::integer(text, at, len, min, max)),
            (Values::Bytes2(values), _) => fill!(values, |at, len| swar::integer(text, at, len, min, max)),
            (Values::Bytes4(values), DataType::Int32 | DataType::UInt32) => {
                fill!(values, |at, len| swar::integer(text, at, len, min, max))
            }
            (Values::Bytes8(values), DataType::Int64 | DataType::UInt64) => {
                fill!(values, |at, len| swar::integer(text, at, len, min, max))
            }
            (Values::Bytes8(values), DataType::Decimal { scale, .. }) if ascii_mark => {
                fill!(values, |at, len| swar::decimal(text, at, len, mark, scale, max));
            }
            (Values::Bytes16(values), DataType::Decimal { scale, .. }) if ascii_mark => {
                fill!(values, |at, len| swar::decimal(text, at, len, mark, scale, max));
            }
            (Values::Bytes4(values), DataType::Float32) => {
                fill!(values, |at, len| float32(&text[at..at + len], mark));
            }
            (Values::Bytes8(values), DataType::Float64) if ascii_mark => {
                fill!(values, |at, len| float64(text, at, len, mark));
            }
            (Values::Bytes4(values), DataType::Date) if plain => fill!(values, |at, len| swar::date(text, at, len)),
            (Values::Bytes8(values), DataType::Time) if plain => fill!(values, |at, len| swar::time(text, at, len, 9)),
            (Values::Bytes8(values), DataType::Timestamp) if plain => {
                fill!(values, |at, len| swar::timestamp(text, at, len, 6));
            }
            (Values::Bytes8(values), DataType::Timestamp7) if plain => {
                fill!(values, |at, len| swar::timestamp(text, at, len, 7));
            }
            (Values::Bytes8(values), DataType::TimestampTz) if plain => {
                fill!(values, |at, len| swar::instant(text, at, len));
            }
            (Values::Bytes4(values), _) => fill!(values, |_, _| None),
            (Values::Bytes8(values), _) => fill!(values, |_, _| None),
            (Values::Bytes16(values), _) => fill!(values, |_, _| None),
        }
    }

    pub fn finish(self) -> Column {
        let data_type = self.rules.data_type;
        let column = match self.values {
            Values::Bytes1(values) if data_type == DataType::Bool => {
                Column::from_bits(Bitmap::from_fn(values.len(), |row| values[row] != 0))
            }
            Values::Bytes1(values) => Column::from_vec(data_type, values),
            Values::Bytes2(values) => Column::from_vec(data_type, values),
            Values::Bytes4(values) => Column::from_vec(data_type, values),
            Values::Bytes8(values) => Column::from_vec(data_type, values),
            Values::Bytes16(values) => Column::from_vec(data_type, values),
            Values::Variable { offsets, bytes } => {
                let len = offsets.len() - 1;
                let data = Data::Variable { offsets: share(offsets), values: bytes.into() };
                Column { data_type, len, validity: None, data }
            }
        };
        let validity = (!self.rules.nulls.is_empty()).then(|| {
            let mut validity = Bitmap::filled(column.len(), true);
            self.rules.nulls.iter().for_each(|row| validity.set(*row as usize, false));
            validity
        });
        column.with_validity(validity)
    }
}

#[inline(always)]
fn float32(field: &[u8], mark: u8) -> Option<i64> {
    plain_float(field, mark, f32::is_normal).map(|value| value.to_bits().into())
}

#[inline(always)]
fn float64(text: &[u8], at: usize, len: usize, mark: u8) -> Option<i64> {
    let value = swar::float(text, at, len, mark).or_else(|| plain_float(&text[at..at + len], mark, f64::is_normal))?;
    Some(value.to_bits() as i64)
}

/// A float in Rust's own syntax. Zero and infinity may stand for a value out of range, so they are left out.
#[inline]
fn plain_float<F: std::str::FromStr + Copy>(field: &[u8], mark: u8, is_normal: fn(F) -> bool) -> Option<F> {
    let text = std::str::from_utf8(field).ok().filter(|_| mark == b'.')?;
    text.parse().ok().filter(|value| is_normal(*value))
}

/// An integer that keeps the low bits of a wider one.
trait Narrow: Copy + Default {
    fn narrow(bits: i128) -> Self;
}

macro_rules! narrow {
    ($($integer:ty),*) => {$(
        impl Narrow for $integer {
            #[inline(always)]
            fn narrow(bits: i128) -> Self {
                bits as Self
            }
        }
    )*};
}
narrow!(i8, i16, i32, i64, i128);

const NOT_UTF8: &str = "it is not UTF-8";

impl Rules {
    #[inline(never)]
    fn fill<T: Narrow>(
        &mut self,
        values: &mut Vec<T>,
        text: &[u8],
        fields: &[Span],
        misfits: &mut Misfits,
        canonical: impl Fn(usize, usize) -> Option<i64>,
    ) {
        let first = values.len();
        values.resize(first + fields.len(), T::default());
        tuned(
            #[inline(always)]
            move |_| {
                for (index, (value, field)) in values[first..].iter_mut().zip(fields).enumerate() {
                    if field.is_null() {
                        self.nulls.push((first + index) as u32);
                    } else if let Some(bits) = canonical(field.start as usize, (field.end - field.start) as usize) {
                        *value = T::narrow(bits.into());
                    } else {
                        *value = T::narrow(self.read(&text[field.range()], (first + index) as u32, misfits));
                    }
                }
            },
        );
    }

    #[cold]
    fn read(&mut self, field: &[u8], row: u32, misfits: &mut Misfits) -> i128 {
        match std::str::from_utf8(field).map(str::trim) {
            Ok("") if self.format.blank_is_null => {}
            Ok(text) => match spelling::read(text, self.data_type, &self.format, &mut self.scratch) {
                Ok(stored) => {
                    misfits.extend(stored.cut.then(|| (row, Misfit::truncation(self.data_type))));
                    return stored.bits;
                }
                Err(misfit) => misfits.push((row, misfit)),
            },
            Err(_) => misfits.push((row, invalid(NOT_UTF8))),
        }
        self.nulls.push(row);
        0
    }

    /// Copies first and checks afterwards, since nearly all text is valid and short enough.
    #[inline(always)]
    fn fill_text(
        &mut self,
        offsets: &mut Vec<i32>,
        bytes: &mut Vec<u8>,
        max_chars: Option<u32>,
        text: &[u8],
        fields: &[Span],
        misfits: &mut Misfits,
    ) {
        let (first, start, nulls) = (offsets.len(), bytes.len(), self.nulls.len());
        let longest = fields.iter().fold(0, |longest, field| longest.max(field.end - field.start));
        if max_chars.is_some_and(|max| longest > max) {
            return self.fill_checked(offsets, bytes, text, fields, misfits);
        }
        if fields.iter().fold(false, |any, field| any | field.is_null()) {
            let rows = (first as u32 - 1..).zip(fields);
            self.nulls.extend(rows.filter(|(_, field)| field.is_null()).map(|(row, _)| row));
        }
        match longest {
            ..=16 => copy_fields::<16>(offsets, bytes, text, fields),
            17..=32 => copy_fields::<32>(offsets, bytes, text, fields),
            33..=48 => copy_fields::<48>(offsets, bytes, text, fields),
            _ => copy_fields::<64>(offsets, bytes, text, fields),
        }
        let added = &bytes[start..];
        let on_boundaries =
            |added: &str| offsets[first..].iter().all(|end| added.is_char_boundary(*end as usize - start));
        if !added.is_ascii() && !simdutf8::basic::from_utf8(added).is_ok_and(on_boundaries) {
            offsets.truncate(first);
            bytes.truncate(start);
            self.nulls.truncate(nulls);
            self.fill_checked(offsets, bytes, text, fields, misfits);
        }
    }

    fn fill_checked(
        &mut self,
        offsets: &mut Vec<i32>,
        bytes: &mut Vec<u8>,
        text: &[u8],
        fields: &[Span],
        misfits: &mut Misfits,
    ) {
        for field in fields {
            let (row, start) = (offsets.len() as u32 - 1, bytes.len());
            let value = (!field.is_null()).then(|| std::str::from_utf8(&text[field.range()]));
            let added = match (value, self.data_type) {
                (None, _) => Ok(false),
                (Some(Err(_)), _) => Err(invalid(NOT_UTF8)),
                (Some(Ok(value)), DataType::String { max_chars }) => {
                    let limit = max_chars.map(|max| max as usize).filter(|max| value.len() > *max);
                    let cut = limit.and_then(|max| value.char_indices().nth(max)).map(|(end, _)| end);
                    bytes.extend_from_slice(&value.as_bytes()[..cut.unwrap_or(value.len())]);
                    misfits.extend(cut.map(|_| (row, Misfit::truncation(self.data_type))));
                    Ok(true)
                }
                // Empty text is a binary value, so only spaces count as blank.
                (Some(Ok(value)), _) if self.format.blank_is_null && !value.is_empty() && value.trim().is_empty() => {
                    Ok(false)
                }
                (Some(Ok(value)), _) => spelling::hex(value.trim(), bytes).map(|()| true),
            };
            if added != Ok(true) {
                bytes.truncate(start);
                self.nulls.push(row);
                misfits.extend(added.err().map(|misfit| (row, misfit)));
            }
            offsets.push(offset(bytes.len()));
        }
    }
}

/// Appends the fields, those of up to `N` bytes as one block each.
#[inline(always)]
fn copy_fields<const N: usize>(offsets: &mut Vec<i32>, bytes: &mut Vec<u8>, text: &[u8], fields: &[Span]) {
    let mut end = bytes.len();
    let total: usize = fields.iter().map(|field| (field.end - field.start) as usize).sum();
    bytes.resize(offset(end + total) as usize + N, 0);
    let first = offsets.len();
    offsets.resize(first + fields.len(), 0);
    let copied = &mut bytes[..];
    for (offset, field) in offsets[first..].iter_mut().zip(fields) {
        let len = (field.end - field.start) as usize;
        match text.get(field.start as usize..(field.start as usize).saturating_add(N)) {
            Some(block) if len <= N => copied[end..end + N].copy_from_slice(block),
            _ if field.is_null() => {}
            _ => copied[end..end + len].copy_from_slice(&text[field.range()]),
        }
        end += len;
        *offset = end as i32;
    }
    bytes.truncate(end);
}
