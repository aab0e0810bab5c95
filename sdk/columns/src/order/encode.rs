//! Keys as bytes that compare as the rows do.

use super::SortKey;
use super::ranks::ranks;
use crate::builder::offset;
use crate::column::{Data, share};
use crate::{Buffer, Column, DataType};

impl Buffer {
    /// A `binary` column without NULLs, whose values compare and are equal just as the rows' keys do. Those of two
    /// buffers can be compared if their key columns have the same types. The bytes may change between releases.
    pub fn keys(&self, keys: &[SortKey]) -> Column {
        let columns: Vec<_> = keys.iter().map(|key| Prepared::new(*key, key.prepared(self.columns()))).collect();
        let mut cursors = vec![0; self.rows()];
        columns.iter().for_each(|column| column.measure(&mut cursors));
        let (mut offsets, mut size) = (Vec::with_capacity(self.rows() + 1), 0);
        offsets.push(0);
        for cursor in &mut cursors {
            (*cursor, size) = (size, size + *cursor);
            offsets.push(offset(size));
        }
        let mut bytes = vec![0; size];
        columns.iter().for_each(|column| column.write(&mut cursors, &mut bytes));
        let data = Data::Variable { offsets: share(offsets), values: bytes.into() };
        Column { data_type: DataType::Binary, len: self.rows(), validity: None, data }
    }
}

/// A key starts with a byte that places NULL. Text ends with a 0, so its own 0 and 1 are written as a 1 and the next byte up.
struct Prepared {
    key: SortKey,
    column: Column,
    words: Vec<Vec<u64>>,
    has_escapes: bool,
}

impl Prepared {
    fn new(key: SortKey, column: Column) -> Self {
        let words = ranks(&column);
        let has_escapes = words.is_empty() && memchr::memchr2(0, 1, column.binaries().bytes).is_some();
        Self { key, column, words, has_escapes }
    }

    fn measure(&self, sizes: &mut [usize]) {
        if !self.words.is_empty() {
            return sizes.iter_mut().for_each(|size| *size += 1 + 8 * self.words.len());
        }
        for (row, (size, value)) in sizes.iter_mut().zip(self.column.binaries().iter()).enumerate() {
            let escapes = if self.has_escapes { value.iter().filter(|byte| **byte < 2).count() } else { 0 };
            *size += if self.column.is_null(row) { 1 } else { 2 + value.len() + escapes };
        }
    }

    fn write(&self, cursors: &mut [usize], bytes: &mut [u8]) {
        let flip = if self.key.descending { u64::MAX } else { 0 };
        for (row, cursor) in cursors.iter_mut().enumerate() {
            bytes[*cursor] = u8::from(self.column.is_null(row) == self.key.nulls_last);
            *cursor += 1;
        }
        for words in &self.words {
            for (row, (cursor, word)) in cursors.iter_mut().zip(words).enumerate() {
                let word = if self.column.is_null(row) { 0 } else { word ^ flip };
                bytes[*cursor..*cursor + 8].copy_from_slice(&word.to_be_bytes());
                *cursor += 8;
            }
        }
        if self.words.is_empty() {
            let values = cursors.iter_mut().zip(self.column.binaries().iter()).enumerate();
            for (_, (cursor, value)) in values.filter(|(row, _)| !self.column.is_null(*row)) {
                *cursor += self.write_value(value, &mut bytes[*cursor..]);
            }
        }
    }

    /// Gives how many of the zeros in `target` it has used.
    fn write_value(&self, value: &[u8], target: &mut [u8]) -> usize {
        let mut length = 0;
        if self.has_escapes {
            for byte in value {
                let escaped = if *byte < 2 { &[1, byte + 1][..] } else { std::slice::from_ref(byte) };
                target[length..length + escaped.len()].copy_from_slice(escaped);
                length += escaped.len();
            }
        } else {
            length = value.len();
            target[..length].copy_from_slice(value);
        }
        if self.key.descending {
            target[..=length].iter_mut().for_each(|byte| *byte = !*byte);
        }
        length + 1
    }
}
