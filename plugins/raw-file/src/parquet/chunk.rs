//! The column chunks of text and of whole numbers, which are most. The library's general writer takes twice as long on them.

use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use penstock_sdk::columns::{Binaries, Bitmap};
use penstock_sdk::prelude::*;

use super::dictionary::{Dictionary, Values};
use super::runs;

/// A multiple of 64, so that a page starts at a word of the validity.
const PAGE_ROWS: usize = 16 << 10;
/// Longer ones would swell the file's footer.
const LONGEST_BOUND: usize = 256;

pub struct Chunk {
    pub bytes: Bytes,
    pub closed: ColumnCloseResult,
}

/// `None` for a type or a compression that is left to the library.
pub fn encode(column: &Column, described: &ColumnDescPtr, compression: Compression) -> Option<Result<Chunk>> {
    if !matches!(compression, Compression::SNAPPY | Compression::UNCOMPRESSED) {
        return None;
    }
    let validity = column.validity().cloned().unwrap_or_else(|| Bitmap::filled(column.len(), true));
    let writer = Writer { rows: validity.ones(), validity, described, compression };
    let nulls = Some((column.len() - writer.rows.len()) as u64);
    Some(match (column.data_type(), described.physical_type()) {
        (DataType::Int32 | DataType::Date, Type::INT32) => {
            let values = column.values::<i32>();
            writer.write(&values, |rows| number_statistics(values, rows, nulls).into())
        }
        (DataType::Int64 | DataType::Decimal { .. } | DataType::Timestamp | DataType::TimestampTz, Type::INT64) => {
            let values = column.values::<i64>();
            writer.write(&values, |rows| number_statistics(values, rows, nulls).into())
        }
        (DataType::String { .. }, Type::BYTE_ARRAY) => {
            let values = column.binaries();
            writer.write(&values, |rows| text_statistics(&values, rows, nulls).into())
        }
        _ => return None,
    })
}

fn number_statistics<T: Copy + Ord>(values: &[T], rows: &[u32], nulls: Option<u64>) -> ValueStatistics<T> {
    let values = rows.iter().map(|row| values[*row as usize]);
    ValueStatistics::new(values.clone().min(), values.max(), None, nulls, false).with_backwards_compatible_min_max(true)
}

fn text_statistics(values: &Binaries<'_>, rows: &[u32], nulls: Option<u64>) -> ValueStatistics<ByteArray> {
    // The first byte settles most comparisons without a call.
    let keyed = rows.iter().map(|row| values.get(*row as usize)).map(|text| (text.first().copied(), text));
    let bounds = keyed.map(|text| (text, text)).reduce(|(min, max), (text, _)| (min.min(text), max.max(text)));
    let bounds =
        bounds.map(|(min, max)| [min.1, max.1]).filter(|both| both.iter().all(|own| own.len() <= LONGEST_BOUND));
    let [min, max] = [0, 1].map(|end| bounds.map(|both| both[end].to_vec().into()));
    ValueStatistics::new(min, max, None, nulls, false)
}

struct Writer<'a> {
    validity: Bitmap,
    /// Those that are not NULL.
    rows: Vec<u32>,
    described: &'a ColumnDescPtr,
    compression: Compression,
}

impl Writer<'_> {
    fn write(&self, values: &impl Values, statistics: impl FnOnce(&[u32]) -> Statistics) -> Result<Chunk> {
        let (dictionary, mut sink, mut plain_size) =
            (Dictionary::of(values, &self.rows), TrackedWrite::new(Vec::new()), 0);
        let (mut pages, mut snappy, mut body) =
            (SerializedPageWriter::new(&mut sink), snap::raw::Encoder::new(), Vec::new());
        // Gives the page's size in the file, and empties the body.
        let mut add = |body: &mut Vec<u8>, page: &dyn Fn(Bytes) -> Page| {
            let stored =
                if self.compression == Compression::SNAPPY { snappy.compress_vec(body)? } else { body.clone() };
            let written = pages.write_page(CompressedPage::new(page(stored.into()), body.len()))?;
            plain_size += written.uncompressed_size as i64;
            body.clear();
            Ok::<_, Error>(written.bytes_written as i64)
        };
        let (mut data_start, mut encoding, mut done) = (0, Encoding::PLAIN, 0);
        if let Some(Dictionary { entries, .. }) = &dictionary {
            values.write_plain(entries, &mut body);
            let num_values = entries.len() as u32;
            data_start = add(&mut body, &|buf| Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })?;
            encoding = Encoding::RLE_DICTIONARY;
        }
        for start in (0..self.validity.len()).step_by(PAGE_ROWS) {
            let rows = PAGE_ROWS.min(self.validity.len() - start);
            let present = done..self.rows.partition_point(|row| (*row as usize) < start + rows);
            done = present.end;
            runs::write_levels(&self.validity.as_bytes()[start / 8..], rows, present.len(), &mut body);
            match &dictionary {
                Some(Dictionary { entries, indices }) => {
                    runs::write_indices(&indices[present], entries.len(), &mut body)
                }
                None => values.write_plain(&self.rows[present], &mut body),
            }
            add(&mut body, &|buf| Page::DataPage {
                buf,
                num_values: rows as u32,
                encoding,
                def_level_encoding: Encoding::RLE,
                rep_level_encoding: Encoding::RLE,
                statistics: None,
            })?;
        }
        let (bytes, rows) = (Bytes::from(sink.into_inner()?), self.validity.len());
        let metadata = ColumnChunkMetaData::builder(self.described.clone())
            .set_compression(self.compression)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(plain_size)
            .set_dictionary_page_offset(dictionary.as_ref().map(|_| 0))
            .set_data_page_offset(data_start)
            .set_statistics(statistics(dictionary.as_ref().map_or(&self.rows, |dictionary| &dictionary.entries)));
        Ok(Chunk { bytes, closed: closed(metadata.build()?, rows as u64) })
    }
}

/// What the file's writer takes to append a chunk that is whole.
pub fn closed(metadata: ColumnChunkMetaData, rows_written: u64) -> ColumnCloseResult {
    let bytes_written = metadata.compressed_size() as u64;
    ColumnCloseResult {
        bytes_written,
        rows_written,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}

macro_rules! whole_numbers {
    ($($number:ty),*) => {$(
        impl Values for &[$number] {
            #[inline]
            fn print(&self, row: usize) -> [u64; 2] {
                [self[row] as u64, 0]
            }

            fn are_equal(&self, _: usize, _: usize) -> bool {
                true
            }

            fn size(&self, _: usize) -> usize {
                size_of::<$number>()
            }

            fn write_plain(&self, rows: &[u32], out: &mut Vec<u8>) {
                out.extend(rows.iter().flat_map(|row| self[*row as usize].to_le_bytes()));
            }
        }
    )*};
}
whole_numbers!(i32, i64);

impl Values for Binaries<'_> {
    /// Up to 15 bytes are the text itself, with its length. That of a longer one is made of its ends and its middle.
    #[inline]
    fn print(&self, row: usize) -> [u64; 2] {
        let (text, onwards) = (self.get(row), &self.bytes[self.offsets[row] as usize..]);
        if let (16.., Some(first), Some(last)) = (text.len(), text.first_chunk(), text.last_chunk()) {
            let middle = text[text.len() / 2 - 4..].first_chunk().map_or(0, |middle| u64::from_le_bytes(*middle));
            let ends = u64::from_le_bytes(*first) ^ u64::from_le_bytes(*last).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            return [ends, (middle ^ middle >> 56) | 0xff << 56];
        }
        let bytes =
            onwards.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *text.get(at).unwrap_or(&0)));
        let word = u128::from_le_bytes(bytes) & !(u128::MAX << (8 * text.len())) | (text.len() as u128) << 120;
        [word as u64, (word >> 64) as u64]
    }

    #[inline]
    fn are_equal(&self, a: usize, b: usize) -> bool {
        self.get(b).len() < 16 || self.get(a) == self.get(b)
    }

    fn size(&self, row: usize) -> usize {
        4 + self.get(row).len()
    }

    fn write_plain(&self, rows: &[u32], out: &mut Vec<u8>) {
        for text in rows.iter().map(|row| self.get(*row as usize)) {
            out.extend_from_slice(&(text.len() as u32).to_le_bytes());
            out.extend_from_slice(text);
        }
    }
}
