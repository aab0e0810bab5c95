//! Builds a column from the values that a driver gives.

use penstock_sdk::columns::{Bitmap, Parts};
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, SqlColumn};

use crate::ffi::Carrier;

pub struct Values {
    carrier: Carrier,
    validity: Bitmap,
    offsets: Vec<i32>,
    bytes: Vec<u8>,
    /// Some text is not Unicode.
    is_broken: bool,
}

pub fn units(bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    bytes.as_chunks().0.iter().copied().map(u16::from_ne_bytes)
}

impl Values {
    pub fn new(carrier: Carrier) -> Self {
        Self { carrier, validity: Bitmap::default(), offsets: vec![0], bytes: Vec::new(), is_broken: false }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn push(&mut self, value: Option<&[u8]>) {
        self.validity.push(value.is_some());
        if let Some(width) = self.carrier.fixed_width() {
            return self.bytes.extend_from_slice(value.unwrap_or(&[0; 8][..width]));
        }
        match value.unwrap_or_default() {
            text if self.carrier == Carrier::Utf16 => self.push_utf16(units(text)),
            bytes => {
                self.is_broken |= self.carrier == Carrier::Narrow && str::from_utf8(bytes).is_err();
                self.bytes.extend_from_slice(bytes);
            }
        }
        self.offsets.push(self.bytes.len() as i32);
    }

    fn push_utf16(&mut self, units: impl Iterator<Item = u16> + Clone) {
        if units.clone().fold(0, |all, unit| all | unit) < 0x80 {
            return self.bytes.extend(units.map(|unit| unit as u8));
        }
        for decoded in char::decode_utf16(units) {
            match decoded.map_err(|error| error.unpaired_surrogate()) {
                Ok(c) => self.bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                // These bytes are no UTF-8 either, so the row becomes an error.
                Err(half) => {
                    self.bytes.extend([0xed, 0x80 | (half >> 6 & 0x3f) as u8, 0x80 | (half & 0x3f) as u8]);
                    self.is_broken = true;
                }
            }
        }
    }

    /// The values as they crossed: numbers in their widest type, and text where they came as text.
    pub fn finish(self) -> Result<Column> {
        let (rows, bytes) = (self.validity.len(), self.bytes);
        let fixed = |bytes: Vec<u8>| Parts { values: bytes.into(), ..Parts::default() };
        let (data_type, parts) = match self.carrier {
            Carrier::Bit => {
                return Ok(
                    Column::from_bits(Bitmap::from_fn(rows, |row| bytes[row] != 0)).with_validity(Some(self.validity))
                );
            }
            Carrier::Int64 => (DataType::Int64, fixed(bytes)),
            Carrier::Float32 => (DataType::Float32, fixed(bytes)),
            Carrier::Float64 => (DataType::Float64, fixed(bytes)),
            Carrier::Narrow | Carrier::Utf16 if !self.is_broken => {
                (DataType::STRING, Parts::variable(self.offsets, bytes))
            }
            _ => (DataType::Binary, Parts::variable(self.offsets, bytes)),
        };
        let column = Column::from_parts(data_type, rows, parts).map_err(|why| Error::new(sql::FAILED, why))?;
        Ok(column.with_validity(Some(self.validity)))
    }

    /// In the column's own type if they all fit it, so that the driver's spelling does not show in text.
    pub fn finish_as(self, column: &SqlColumn, wanted: DataType) -> Result<Column> {
        let (is_spelled, values) = (self.carrier == Carrier::Narrow, self.finish()?);
        let is_loose_number = column.loose && matches!(column.data_type, DataType::Decimal { .. });
        if !is_spelled || is_loose_number || wanted == column.data_type {
            return Ok(values);
        }
        let (typed, misfits) = sql::convert(&values, column.data_type);
        Ok(if misfits.is_empty() { typed } else { values })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_an_error_of_its_row_alone() {
        let mut values = Values::new(Carrier::Utf16);
        for text in [&[0xe9u16, 0xd83d, 0xde00][..], &[0x61, 0xd83d], &[]] {
            values.push(Some(bytemuck::cast_slice(text)));
        }
        values.push(None);
        let (texts, misfits) = sql::convert(&values.finish().unwrap(), DataType::STRING);
        assert_eq!(texts, Column::from_values(DataType::STRING, [Some("é😀"), None, Some(""), None]).unwrap());
        assert_eq!(misfits.iter().map(|(row, _)| *row).collect::<Vec<_>>(), [1]);
    }

    #[test]
    fn sql_servers_spellings_are_read_exactly() {
        for (spelled, data_type, canonical) in [
            (".5000", DataType::decimal(19, 4), "0.5000"),
            ("-.0001", DataType::decimal(19, 4), "-0.0001"),
            ("9999-12-31 23:59:59.9999999", DataType::Timestamp7, "9999-12-31 23:59:59.9999999"),
            ("2024-02-29 13:05:00.000", DataType::Timestamp, "2024-02-29 13:05:00"),
            ("2024-02-29 13:05:00.1234560 -03:30", DataType::TimestampTz, "2024-02-29 16:35:00.123456+00:00"),
            ("23:59:59.9999999", DataType::Time, "23:59:59.9999999"),
            ("694215B7-08F7-4C0D-ACB1-D734BA44C0C8", DataType::Uuid, "694215b7-08f7-4c0d-acb1-d734ba44c0c8"),
        ] {
            let mut values = Values::new(Carrier::Narrow);
            values.push(Some(spelled.as_bytes()));
            let column = values.finish_as(&SqlColumn::new("a", data_type, ""), DataType::STRING).unwrap();
            assert_eq!((column.data_type(), column.value(0).to_string()), (data_type, canonical.into()));
        }
    }
}
