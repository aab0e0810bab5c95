//! Columns to and from plain Arrow buffers, checked so that no input can make a malformed column.

use std::sync::Arc;

use bytes::Bytes;

use crate::column::{Data, share, view};
use crate::data_type::Layout;
use crate::{Bitmap, Column, DataType, Native};

/// A column's Arrow buffers. A buffer that the type does not use is empty.
#[derive(Clone, Default)]
pub struct Parts {
    /// One bit a row, clear for NULL; empty when no row is NULL.
    pub validity: Bytes,
    /// For strings and binary: `rows + 1` ascending `i32` positions in `values`.
    pub offsets: Bytes,
    pub values: Bytes,
}

impl Parts {
    /// The buffers of a string or binary column without NULLs, taken over without a copy.
    pub fn variable(offsets: Vec<i32>, values: Vec<u8>) -> Self {
        Self { validity: Bytes::new(), offsets: share(offsets), values: values.into() }
    }
}

/// Copies `bytes` only if their address is no multiple of `alignment`.
pub(crate) fn aligned(bytes: Bytes, alignment: usize) -> Bytes {
    if bytes.as_ptr().addr().is_multiple_of(alignment) {
        return bytes;
    }
    let mut copy = vec![0i128; bytes.len().div_ceil(16)];
    bytemuck::cast_slice_mut(&mut copy)[..bytes.len()].copy_from_slice(&bytes);
    share(copy).slice(..bytes.len())
}

fn share_bits(bits: &Arc<Bitmap>) -> Bytes {
    struct Owner(Arc<Bitmap>);
    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            self.0.as_bytes()
        }
    }
    Bytes::from_owner(Owner(bits.clone()))
}

fn exactly(bytes: &Bytes, count: usize, width: usize, what: &str) -> Result<Bytes, String> {
    match count.checked_mul(width).filter(|size| *size <= bytes.len()) {
        Some(size) => Ok(aligned(bytes.slice(..size), width)),
        None => Err(format!("{} bytes are too few for {count} {what}", bytes.len())),
    }
}

impl Column {
    /// The column's buffers, shared. All are empty for a pruned column.
    pub fn to_parts(&self) -> Parts {
        let (offsets, values) = match &self.data {
            Data::Pruned => Default::default(),
            Data::Bits(bits) => (Bytes::new(), share_bits(bits)),
            Data::Fixed(values) => (Bytes::new(), values.clone()),
            Data::Variable { offsets, values } => (offsets.clone(), values.clone()),
        };
        Parts { validity: self.validity.as_ref().map(share_bits).unwrap_or_default(), offsets, values }
    }

    /// Makes a column of buffers from anywhere, checking sizes, offsets and UTF-8.
    /// [`Column::check_values`] checks the ranges.
    pub fn from_parts(data_type: DataType, len: usize, parts: Parts) -> Result<Self, String> {
        let column = Self::assemble(data_type, len, parts)?;
        if let Data::Variable { offsets, values } = &column.data {
            let offsets = view::<i32>(offsets);
            if !offsets.iter().zip(&offsets[1..]).fold(true, |ascending, (a, b)| ascending & (a <= b)) {
                return Err("offsets go backwards".into());
            }
            if data_type.is_string() && !values.is_ascii() {
                let text = simdutf8::basic::from_utf8(values).map_err(|_| "text is not UTF-8")?;
                if !offsets.iter().all(|offset| text.is_char_boundary(*offset as usize)) {
                    return Err("an offset splits a character".into());
                }
            }
        }
        Ok(column)
    }

    /// As [`Column::from_parts`], without reading the values.
    ///
    /// # Safety
    /// Offsets must ascend, and each value of a string column must be UTF-8.
    #[allow(unsafe_code)]
    #[doc(hidden)]
    pub unsafe fn from_trusted_parts(data_type: DataType, len: usize, parts: Parts) -> Result<Self, String> {
        Self::assemble(data_type, len, parts)
    }

    fn assemble(data_type: DataType, len: usize, parts: Parts) -> Result<Self, String> {
        let bits = |bytes: &Bytes| {
            Bitmap::from_bytes(bytes, len).ok_or_else(|| format!("{} bytes are too few for {len} bits", bytes.len()))
        };
        let data = match data_type.checked()?.layout() {
            Layout::Bits => Data::Bits(Arc::new(bits(&parts.values)?)),
            Layout::Fixed(width) => Data::Fixed(exactly(&parts.values, len, width, "values")?),
            Layout::Variable => {
                let offsets = exactly(&parts.offsets, len.saturating_add(1), 4, "offsets")?;
                let ends = view::<i32>(&offsets);
                let (first, last) = (ends[0], ends[len]);
                if first < 0 || last < first || last as usize > parts.values.len() {
                    return Err(format!(
                        "offsets {first} to {last} are outside {} bytes of values",
                        parts.values.len()
                    ));
                }
                let values = parts.values.slice(first as usize..last as usize);
                let offsets = if first == 0 {
                    offsets
                } else {
                    share(ends.iter().map(|end| end.saturating_sub(first)).collect())
                };
                Data::Variable { offsets, values }
            }
        };
        let validity = if parts.validity.is_empty() { None } else { Some(bits(&parts.validity)?) };
        Ok(Self { data_type, len, validity: None, data }.with_validity(validity))
    }

    /// The rows whose value is outside the type: a year past 9999, too many digits or characters.
    pub fn rows_out_of_range(&self) -> Vec<u32> {
        let range = self.data_type.stored_range().filter(|_| !self.data_type.is_integer());
        let mut rows = match (self.data_type, range) {
            _ if self.is_pruned() => Vec::new(),
            (DataType::String { max_chars: Some(max) }, _) => {
                let too_long = |text: &str| text.len() > max as usize && text.chars().count() > max as usize;
                (0..).zip(self.texts().iter()).filter(|(_, text)| too_long(text)).map(|(row, _)| row).collect()
            }
            (data_type, Some(range)) => match (data_type.width(), *range.start(), *range.end()) {
                (Some(4), min, max) => self.outside(min as i32, max as i32),
                (Some(8), min, max) => self.outside(min as i64, max as i64),
                (_, min, max) => self.outside(min, max),
            },
            _ => Vec::new(),
        };
        rows.retain(|row| !self.is_null(*row as usize));
        rows
    }

    /// Refuses a column that has [rows out of range](Column::rows_out_of_range).
    pub fn check_values(&self) -> Result<(), String> {
        match self.rows_out_of_range().first() {
            Some(row) => Err(format!("row {row} holds a value that {} cannot hold", self.data_type)),
            None => Ok(()),
        }
    }

    fn outside<T: Native + Ord>(&self, min: T, max: T) -> Vec<u32> {
        let outside = |value: &T| (*value < min) | (*value > max);
        let values = self.values::<T>();
        // The first pass has no branch, so the common case vectorises.
        if !values.iter().fold(false, |any, value| any | outside(value)) {
            return Vec::new();
        }
        (0..).zip(values).filter(|(_, value)| outside(value)).map(|(row, _)| row).collect()
    }
}
