use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use crate::data_type::Layout;
use crate::{Bitmap, ColumnBuilder, DataType, Date, Decimal, Misfit, Time, Timestamp, Uuid, Value};

/// A Rust type that fixed-width values are stored as; [`DataType`] says which goes with which.
pub trait Native: sealed::Sealed + Copy + Send + Sync + 'static {}

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}

macro_rules! native {
    ($($rust:ty),*) => { $(impl Native for $rust {} impl sealed::Sealed for $rust {})* };
}
native!(i8, i16, i32, i64, i128, u8, u16, u32, u64, f32, f64, [u8; 16]);

/// An immutable column in Arrow's layout. Cloning shares its memory.
#[derive(Clone)]
pub struct Column {
    pub(crate) data_type: DataType,
    pub(crate) len: usize,
    /// Absent when no row is NULL.
    pub(crate) validity: Option<Arc<Bitmap>>,
    pub(crate) data: Data,
}

#[derive(Clone)]
pub(crate) enum Data {
    Pruned,
    Bits(Arc<Bitmap>),
    /// Exactly `len` values, aligned to their width.
    Fixed(Bytes),
    /// `len + 1` ascending offsets from 0 to the end of `values`. For strings, `values` is UTF-8
    /// and every offset is a character boundary.
    Variable {
        offsets: Bytes,
        values: Bytes,
    },
}

/// Shares a vector's memory as bytes, keeping its alignment.
pub(crate) fn share<T: Native>(values: Vec<T>) -> Bytes {
    struct Owner<T>(Vec<T>);
    impl<T: Native> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Owner(values))
}

#[inline]
pub(crate) fn view<T: Native>(bytes: &[u8]) -> &[T] {
    // An empty allocation may have any address.
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

impl Column {
    /// A fixed-width column without NULLs. Panics unless `T` is as wide as `data_type`.
    pub fn from_vec<T: Native>(data_type: DataType, values: Vec<T>) -> Self {
        assert_eq!(
            data_type.width(),
            Some(size_of::<T>()),
            "{data_type} is not stored as {}",
            std::any::type_name::<T>()
        );
        let len = values.len();
        Self { data_type, len, validity: None, data: Data::Fixed(crate::check::aligned(share(values), size_of::<T>())) }
    }

    /// A boolean column without NULLs.
    pub fn from_bits(bits: Bitmap) -> Self {
        Self { data_type: DataType::Bool, len: bits.len(), validity: None, data: Data::Bits(Arc::new(bits)) }
    }

    /// A column from values, or the first reason that one does not fit.
    pub fn from_values<'a, V: Into<Value<'a>>>(
        data_type: DataType,
        values: impl IntoIterator<Item = V>,
    ) -> Result<Self, Misfit> {
        let mut builder = ColumnBuilder::new(data_type, 0);
        values.into_iter().try_for_each(|value| builder.push(value))?;
        Ok(builder.finish())
    }

    pub fn nulls(data_type: DataType, len: usize) -> Self {
        let data = match data_type.layout() {
            Layout::Bits => Data::Bits(Arc::new(Bitmap::filled(len, false))),
            Layout::Fixed(width) => Data::Fixed(share(vec![0i128; (len * width).div_ceil(16)]).slice(..len * width)),
            Layout::Variable => Data::Variable { offsets: share(vec![0i32; len + 1]), values: Bytes::new() },
        };
        Self { data_type, len, validity: None, data }.with_validity(Some(Bitmap::filled(len, false)))
    }

    /// A stand-in that holds no memory, for a column that nothing downstream reads.
    pub fn pruned(data_type: DataType, len: usize) -> Self {
        Self { data_type, len, validity: None, data: Data::Pruned }
    }

    /// Replaces which rows hold a value: a clear bit is a NULL, and `None` means no NULLs.
    #[must_use]
    pub fn with_validity(mut self, validity: Option<Bitmap>) -> Self {
        assert!(validity.as_ref().is_none_or(|bits| bits.len() == self.len), "validity of another length");
        self.validity = validity.filter(|bits| bits.count_ones() < bits.len()).map(Arc::new);
        self
    }

    /// Also makes NULL the rows that are NULL in `other`, a column of the same length.
    #[must_use]
    pub fn with_nulls_of(self, other: &Self) -> Self {
        let Some(theirs) = other.validity() else { return self };
        let both = self.validity().map_or_else(|| theirs.clone(), |ours| ours.and(theirs));
        self.with_validity(Some(both))
    }

    /// The same memory under another type, whose range the caller knows the values to be in.
    /// Panics if the layout differs, or from binary to string.
    #[must_use]
    pub fn with_type(mut self, data_type: DataType) -> Self {
        let same_layout = self.data_type.layout() == data_type.layout();
        assert!(
            same_layout && (self.data_type.is_string() || !data_type.is_string()),
            "{} is not laid out as {data_type}",
            self.data_type
        );
        self.data_type = data_type;
        self
    }

    #[inline]
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn is_pruned(&self) -> bool {
        matches!(self.data, Data::Pruned)
    }

    /// Which rows hold a value; `None` when all do.
    #[inline]
    pub fn validity(&self) -> Option<&Bitmap> {
        self.validity.as_deref()
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.validity().is_some_and(|valid| !valid.get(row))
    }

    /// Bytes of memory that the values take.
    pub fn size(&self) -> usize {
        match &self.data {
            Data::Pruned => 0,
            Data::Bits(_) => self.len.div_ceil(8),
            Data::Fixed(values) => values.len(),
            Data::Variable { offsets, values } => offsets.len() + values.len(),
        }
    }

    /// A fixed-width column's stored values; those of NULL rows are arbitrary.
    /// Panics unless `T` is as wide as the column's type.
    #[inline]
    pub fn values<T: Native>(&self) -> &[T] {
        match &self.data {
            Data::Fixed(values) if values.len() == self.len * size_of::<T>() => view(values),
            _ => self.not_stored_as(std::any::type_name::<T>()),
        }
    }

    /// A boolean column's values. Panics for another type.
    #[inline]
    pub fn bits(&self) -> &Bitmap {
        match &self.data {
            Data::Bits(bits) => bits,
            _ => self.not_stored_as("bits"),
        }
    }

    /// A string or binary column's values. Panics for another type.
    #[inline]
    pub fn binaries(&self) -> Binaries<'_> {
        match &self.data {
            Data::Variable { offsets, values } => Binaries { offsets: view(offsets), bytes: values },
            _ => self.not_stored_as("bytes"),
        }
    }

    /// A string column's values. Panics for another type.
    #[inline]
    pub fn texts(&self) -> Texts<'_> {
        if !self.data_type.is_string() {
            self.not_stored_as("text");
        }
        let Binaries { offsets, bytes } = self.binaries();
        #[allow(unsafe_code)]
        // SAFETY: every way to make a string column checks or keeps UTF-8 (see `Data::Variable`).
        // Checking again on each access would make reading one row cost the whole column.
        let text = unsafe { std::str::from_utf8_unchecked(bytes) };
        Texts { offsets, text }
    }

    #[cold]
    fn not_stored_as(&self, what: &str) -> ! {
        let pruned = if self.is_pruned() { "pruned " } else { "" };
        panic!("a {pruned}{} column was read as {what}", self.data_type)
    }

    /// One cell, whatever the type. Loops over many rows are faster on the typed views.
    #[inline]
    pub fn value(&self, row: usize) -> Value<'_> {
        if self.is_null(row) || self.is_pruned() {
            return Value::Null;
        }
        match self.data_type {
            DataType::Bool => self.bits().get(row).into(),
            DataType::Int8 => self.values::<i8>()[row].into(),
            DataType::Int16 => self.values::<i16>()[row].into(),
            DataType::Int32 => self.values::<i32>()[row].into(),
            DataType::Int64 => self.values::<i64>()[row].into(),
            DataType::UInt8 => self.values::<u8>()[row].into(),
            DataType::UInt16 => self.values::<u16>()[row].into(),
            DataType::UInt32 => self.values::<u32>()[row].into(),
            DataType::UInt64 => self.values::<u64>()[row].into(),
            DataType::Float32 => self.values::<f32>()[row].into(),
            DataType::Float64 => self.values::<f64>()[row].into(),
            DataType::Decimal { precision: ..=DataType::MAX_PRECISION_64, scale } => {
                Decimal { units: self.values::<i64>()[row].into(), scale }.into()
            }
            DataType::Decimal { scale, .. } => Decimal { units: self.values::<i128>()[row], scale }.into(),
            DataType::String { .. } => self.texts().get(row).into(),
            DataType::Binary => self.binaries().get(row).into(),
            DataType::Date => Date { days: self.values::<i32>()[row] }.into(),
            DataType::Time => Time { nanos: self.values::<i64>()[row] }.into(),
            DataType::Timestamp => Timestamp::from_micros(self.values::<i64>()[row]).into(),
            DataType::Timestamp7 => Timestamp { ticks: self.values::<i64>()[row] }.into(),
            DataType::TimestampTz => Value::TimestampTz(Timestamp::from_micros(self.values::<i64>()[row])),
            DataType::Uuid => Uuid(self.values::<[u8; 16]>()[row]).into(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len).map(|row| self.value(row))
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.data_type == other.data_type && self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.data_type)?;
        f.debug_list().entries(self.iter()).finish()
    }
}

/// The values of a string or binary column, as bytes. Those of NULL rows are arbitrary.
#[derive(Clone, Copy)]
pub struct Binaries<'a> {
    /// Row `i` is `bytes[offsets[i]..offsets[i + 1]]`.
    pub offsets: &'a [i32],
    pub bytes: &'a [u8],
}

impl<'a> Binaries<'a> {
    #[inline]
    pub fn get(self, row: usize) -> &'a [u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        self.offsets.windows(2).map(|ends| &self.bytes[ends[0] as usize..ends[1] as usize])
    }
}

/// The values of a string column. Those of NULL rows are arbitrary.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    /// Row `i` is `text[offsets[i]..offsets[i + 1]]`.
    pub offsets: &'a [i32],
    pub text: &'a str,
}

impl<'a> Texts<'a> {
    #[inline]
    pub fn get(self, row: usize) -> &'a str {
        &self.text[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a str> {
        self.offsets.windows(2).map(|ends| &self.text[ends[0] as usize..ends[1] as usize])
    }
}
