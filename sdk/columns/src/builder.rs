use std::ops::RangeInclusive;

use bytes::Bytes;

use crate::column::{Data, share};
use crate::data_type::Layout;
use crate::{Bitmap, Column, DataType, Decimal, Misfit, MisfitKind, Time, Timestamp, Value};

/// The position of a value's end, which Arrow keeps in 31 bits.
#[inline]
pub(crate) fn offset(end: usize) -> i32 {
    i32::try_from(end).expect("one column of a buffer passed 2 GiB; lower the flow's `max_rows`")
}

/// The NULL rows of a column being built, listed so that rows with a value cost nothing.
#[derive(Default)]
struct Nulls(Vec<u32>);

impl Nulls {
    fn validity(&self, len: usize) -> Option<Bitmap> {
        (!self.0.is_empty()).then(|| {
            let mut validity = Bitmap::filled(len, true);
            self.0.iter().for_each(|row| validity.set(*row as usize, false));
            validity
        })
    }
}

/// Builds a `string` column, a whole value or a piece at a time.
pub struct TextBuilder {
    offsets: Vec<i32>,
    text: String,
    nulls: Nulls,
}

impl TextBuilder {
    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, text: String::with_capacity(bytes), nulls: Nulls::default() }
    }

    #[inline]
    pub fn push(&mut self, value: &str) {
        self.append(value);
        self.end_value();
    }

    /// Adds a NULL, discarding any pieces appended since the last value.
    #[inline]
    pub fn push_null(&mut self) {
        let row = self.offsets.len() - 1;
        self.text.truncate(self.offsets[row] as usize);
        self.nulls.0.push(row as u32);
        self.end_value();
    }

    /// Adds a piece to the value that [`TextBuilder::end_value`] completes. `write!` works too.
    #[inline]
    pub fn append(&mut self, piece: &str) {
        self.text.push_str(piece);
    }

    #[inline]
    pub fn end_value(&mut self) {
        self.offsets.push(offset(self.text.len()));
    }

    /// Bytes of text so far.
    #[inline]
    pub fn size(&self) -> usize {
        self.text.len()
    }

    pub fn finish(mut self) -> Column {
        let len = self.offsets.len() - 1;
        self.text.truncate(self.offsets[len] as usize);
        let data = Data::Variable { offsets: share(self.offsets), values: self.text.into() };
        Column { data_type: DataType::STRING, len, validity: None, data }.with_validity(self.nulls.validity(len))
    }
}

impl std::fmt::Write for TextBuilder {
    #[inline]
    fn write_str(&mut self, piece: &str) -> std::fmt::Result {
        self.append(piece);
        Ok(())
    }
}

/// Builds a column of any type from [`Value`]s, checking that each fits.
pub struct ColumnBuilder {
    data_type: DataType,
    /// The type's width and stored range, which take too long to work out for each row.
    width: usize,
    range: Option<RangeInclusive<i128>>,
    len: usize,
    nulls: Nulls,
    bits: Bitmap,
    offsets: Vec<i32>,
    bytes: Vec<u8>,
}

impl ColumnBuilder {
    pub fn new(data_type: DataType, rows: usize) -> Self {
        let mut offsets = Vec::new();
        if data_type.layout() == Layout::Variable {
            offsets.reserve(rows + 1);
            offsets.push(0);
        }
        let (width, range) = (data_type.width().unwrap_or(0), data_type.stored_range());
        let bytes = Vec::with_capacity(rows * width);
        Self { data_type, width, range, len: 0, nulls: Nulls::default(), bits: Bitmap::default(), offsets, bytes }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.nulls.0.push(self.len as u32);
        match self.data_type.layout() {
            Layout::Bits => self.push_bit(false),
            Layout::Fixed(_) => self.push_stored(0),
            Layout::Variable => self.push_bytes(&[]),
        }
    }

    /// Adds one row whatever happens. A value that does not fit gives an error, and the row then
    /// holds the cut value after a truncation and NULL otherwise.
    ///
    /// Integers and decimals fit each other's types, `float32` fits `float64`, a date fits a
    /// timestamp, and a timestamp fits `timestamptz` as UTC. Nothing else converts.
    #[inline]
    pub fn push<'a>(&mut self, value: impl Into<Value<'a>>) -> Result<(), Misfit> {
        use DataType as Type;
        match (value.into(), self.data_type) {
            (Value::Null, _) => self.push_null(),
            (Value::Bool(value), Type::Bool) => self.push_bit(value),
            (Value::Int(units), _) => return self.push_exact(Decimal { units, scale: 0 }),
            (Value::Decimal(value), _) => return self.push_exact(value),
            (Value::Float32(value), Type::Float32) => self.push_stored(value.to_bits().into()),
            (Value::Float32(value), Type::Float64) => self.push_stored(f64::from(value).to_bits().into()),
            (Value::Float64(value), Type::Float64) => self.push_stored(value.to_bits().into()),
            (Value::Text(text), Type::String { max_chars }) => return self.push_text(text, max_chars),
            (Value::Binary(bytes), Type::Binary) => self.push_bytes(bytes),
            (Value::Date(date), Type::Date) => return self.push_in_range(date.days.into()),
            (Value::Time(time), Type::Time) => return self.push_in_range(time.nanos.into()),
            (Value::Date(date), Type::Timestamp | Type::Timestamp7 | Type::TimestampTz) => {
                return self.push_timestamp(Timestamp::new(date, Time { nanos: 0 }));
            }
            (Value::Timestamp(at) | Value::TimestampTz(at), Type::Timestamp | Type::Timestamp7 | Type::TimestampTz) => {
                return self.push_timestamp(at);
            }
            (Value::Uuid(uuid), Type::Uuid) => self.push_stored(i128::from_le_bytes(uuid.0)),
            _ => return self.push_other_kind(),
        }
        Ok(())
    }

    /// Forgets the rows from `len` on.
    pub fn truncate(&mut self, len: usize) {
        if len >= self.len {
            return;
        }
        self.len = len;
        self.nulls.0.truncate(self.nulls.0.partition_point(|row| (*row as usize) < len));
        match self.data_type.layout() {
            Layout::Bits => self.bits.truncate(len),
            Layout::Fixed(width) => self.bytes.truncate(len * width),
            Layout::Variable => {
                self.offsets.truncate(len + 1);
                self.bytes.truncate(self.offsets[len] as usize);
            }
        }
    }

    pub fn finish(self) -> Column {
        let data = match self.data_type.layout() {
            Layout::Bits => Data::Bits(self.bits.into()),
            Layout::Fixed(width) => Data::Fixed(crate::check::aligned(self.bytes.into(), width)),
            Layout::Variable => Data::Variable { offsets: share(self.offsets), values: Bytes::from(self.bytes) },
        };
        Column { data_type: self.data_type, len: self.len, validity: None, data }
            .with_validity(self.nulls.validity(self.len))
    }

    #[inline]
    fn push_bit(&mut self, bit: bool) {
        self.bits.push(bit);
        self.len += 1;
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.offsets.push(offset(self.bytes.len()));
        self.len += 1;
    }

    /// Stores the low bytes of `value`, as many as the type is wide.
    #[inline]
    fn push_stored(&mut self, value: i128) {
        let bytes = value.to_le_bytes();
        // A copy of a known size is a move, and any other a call.
        match self.width {
            4 => self.bytes.extend_from_slice(&bytes[..4]),
            8 => self.bytes.extend_from_slice(&bytes[..8]),
            16 => self.bytes.extend_from_slice(&bytes),
            _ => bytes[..self.width].iter().for_each(|byte| self.bytes.push(*byte)),
        }
        self.len += 1;
    }

    #[inline]
    fn push_in_range(&mut self, stored: i128) -> Result<(), Misfit> {
        if !self.range.as_ref().is_some_and(|range| range.contains(&stored)) {
            return self.push_overflow();
        }
        self.push_stored(stored);
        Ok(())
    }

    #[inline]
    fn push_exact(&mut self, value: Decimal) -> Result<(), Misfit> {
        let scale = match self.data_type {
            DataType::Decimal { scale, .. } => scale,
            data_type if data_type.is_integer() => 0,
            _ => return self.push_other_kind(),
        };
        let Some((units, cut)) = value.rescale(scale) else {
            return self.push_overflow();
        };
        self.push_in_range(units)?;
        if cut { Err(Misfit::truncation(self.data_type)) } else { Ok(()) }
    }

    #[inline]
    fn push_timestamp(&mut self, at: Timestamp) -> Result<(), Misfit> {
        if self.data_type == DataType::Timestamp7 {
            return self.push_in_range(at.ticks.into());
        }
        self.push_in_range(at.micros().into())?;
        if at.ticks % 10 != 0 { Err(Misfit::truncation(self.data_type)) } else { Ok(()) }
    }

    #[inline]
    fn push_text(&mut self, text: &str, max_chars: Option<u32>) -> Result<(), Misfit> {
        let limit = max_chars.map(|max| max as usize).filter(|max| text.len() > *max);
        let cut = limit.and_then(|max| text.char_indices().nth(max)).map(|(end, _)| end);
        self.push_bytes(&text.as_bytes()[..cut.unwrap_or(text.len())]);
        if cut.is_some() { Err(Misfit::truncation(self.data_type)) } else { Ok(()) }
    }

    #[cold]
    fn push_overflow(&mut self) -> Result<(), Misfit> {
        self.push_null();
        Err(Misfit::overflow(self.data_type))
    }

    #[cold]
    fn push_other_kind(&mut self) -> Result<(), Misfit> {
        self.push_null();
        Err(Misfit::new(MisfitKind::Invalid, format!("the value is of another kind than {}", self.data_type)))
    }
}
