//! The reader against files that arrow-rs writes, whole and damaged.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{DictionaryHandling, FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::Schema;
use penstock_sdk::columns::arrow_60::{column_from_arrow, field_from_arrow};
use penstock_sdk::prelude::*;

use super::{ReadAt, Reader, VERSION_KEY};
use crate::columns::select;
use crate::format::{Format, Selection};

const CODECS: [Option<CompressionType>; 3] = [None, Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD)];

/// Counts the bytes read.
struct Memory(Bytes, Arc<AtomicUsize>);

impl ReadAt for Memory {
    fn size(&self) -> Option<u64> {
        Some(self.0.len() as u64)
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        self.1.fetch_add(length, Relaxed);
        let rest = self.0.slice(self.0.len().min(offset as usize)..);
        Ok(rest.slice(..length.min(rest.len())))
    }
}

fn sample(rows: i32) -> RecordBatch {
    let numbers = || (0..rows).map(|row| (row % 5 != 3).then_some(row));
    let texts = || numbers().map(|number| number.map(|number| "é-".repeat(number as usize % 9)));
    let words = numbers().map(|number| number.map(|number| ["red", "green", "blue"][number as usize / 20 % 3]));
    let lists = numbers().map(|number| Some([number, None]));
    let columns: [(&str, ArrayRef); 9] = [
        ("list", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
        ("number", Arc::new(numbers().collect::<Int32Array>())),
        ("null", Arc::new(NullArray::new(rows as usize))),
        ("view", Arc::new(texts().collect::<StringViewArray>())),
        ("flag", Arc::new(numbers().map(|number| number.map(|number| number % 3 == 0)).collect::<BooleanArray>())),
        ("word", Arc::new(words.collect::<DictionaryArray<Int8Type>>())),
        ("text", Arc::new(texts().collect::<StringArray>())),
        ("large", Arc::new(texts().collect::<LargeStringArray>())),
        ("money", Arc::new(numbers().map(|number| number.map(i128::from)).collect::<Decimal128Array>())),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn write(
    batches: &[RecordBatch],
    codec: Option<CompressionType>,
    has_footer: bool,
    handling: DictionaryHandling,
) -> Vec<u8> {
    let options = IpcWriteOptions::try_new(8, false, arrow_ipc::MetadataVersion::V5).unwrap();
    let options = options.try_with_compression(codec).unwrap().with_dictionary_handling(handling);
    if has_footer {
        let mut writer = FileWriter::try_new_with_options(Vec::new(), &batches[0].schema(), options).unwrap();
        batches.iter().for_each(|batch| writer.write(batch).unwrap());
        writer.into_inner().unwrap()
    } else {
        let mut writer = StreamWriter::try_new_with_options(Vec::new(), &batches[0].schema(), options).unwrap();
        batches.iter().for_each(|batch| writer.write(batch).unwrap());
        writer.into_inner().unwrap()
    }
}

/// The pieces of each column that has a type of ours.
fn read(bytes: &[u8], max_rows: usize) -> Result<Vec<Vec<Column>>> {
    let mut reader = Reader::open(Memory(Bytes::copy_from_slice(bytes), Arc::default()))?;
    let fields = reader.schema().fields().iter().filter_map(|field| field_from_arrow(field).ok());
    let selections: Vec<_> = fields.map(|field| select(reader.schema(), &field)).collect::<Result<_>>()?;
    let mut columns = vec![Vec::new(); selections.len()];
    for batch in 0..reader.batch_count() {
        let (rows, step) = (reader.rows_in(batch)?, reader.piece_rows(batch, &selections, max_rows, 1 << 20)?);
        for start in (0..rows).step_by(step as usize) {
            for (pieces, selection) in columns.iter_mut().zip(&selections) {
                pieces.push(reader.read(batch, start..rows.min(start + step), *selection)?.0);
            }
        }
    }
    Ok(columns)
}

fn expected(batches: &[RecordBatch]) -> Vec<Column> {
    let column = |(index, field): (usize, &Arc<arrow_schema::Field>)| {
        let data_type = field_from_arrow(field).ok()?.data_type;
        let piece = |batch: &RecordBatch| column_from_arrow(batch.column(index), field, data_type).unwrap().0;
        Some(Column::concat(&batches.iter().map(piece).collect::<Vec<_>>()))
    };
    batches[0].schema().fields().iter().enumerate().filter_map(column).collect()
}

#[test]
fn pieces_of_any_size_give_the_same_rows() {
    // The dictionary grows from batch to batch.
    let batches = [sample(7), sample(30), sample(150)];
    let forms =
        [(true, DictionaryHandling::Delta), (false, DictionaryHandling::Delta), (false, DictionaryHandling::Resend)];
    for (codec, (has_footer, handling)) in CODECS.into_iter().flat_map(|codec| forms.map(|form| (codec, form))) {
        let bytes = write(&batches, codec, has_footer, handling);
        for max_rows in [1, 3, 8, 65, 1000] {
            let columns: Vec<_> = read(&bytes, max_rows).unwrap().iter().map(|pieces| Column::concat(pieces)).collect();
            assert_eq!(columns, expected(&batches), "{codec:?}, footer {has_footer}, {max_rows} rows");
        }
    }
}

#[test]
fn only_the_wanted_bytes_are_read() {
    let (bytes, count) =
        (write(&[sample(20_000)], None, true, DictionaryHandling::Resend), Arc::<AtomicUsize>::default());
    let mut reader = Reader::open(Memory(bytes.into(), count.clone())).unwrap();
    reader.rows_in(0).unwrap();
    count.store(0, Relaxed);
    reader.read(0, 8_000..8_800, Selection { position: 1, data_type: DataType::Int32 }).unwrap();
    assert_eq!(count.load(Relaxed), 800 * 4 + 800 / 8);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for has_footer in [true, false] {
        let bytes = write(&[sample(9), sample(9)], None, has_footer, DictionaryHandling::Resend);
        for length in 0..bytes.len() {
            let error = read(&bytes[..length], 100).expect_err("a part of a file was read as a whole one");
            assert!(matches!(error.code(), "raw.damaged" | "raw.format"), "{error}");
        }
    }
}

/// Arrow has no checksums, so a changed value reads as another value. Nothing may panic or grow.
#[test]
fn any_changed_byte_gives_an_error_or_rows_of_a_modest_size() {
    for (codec, has_footer) in CODECS.into_iter().zip([true, false, true]) {
        let whole = write(&[sample(24)], codec, has_footer, DictionaryHandling::Resend);
        // Every byte of the metadata is tried once, in the plain file.
        for at in (0..whole.len()).step_by(if codec.is_some() { 7 } else { 1 }) {
            let mut bytes = whole.clone();
            bytes[at] ^= [0xFF, 0x01, 0x80, 0x7F, 0x04][at % 5];
            match read(&bytes, 12) {
                Ok(columns) => assert!(columns.iter().flatten().map(Column::size).sum::<usize>() < 1 << 16),
                Err(error) => {
                    assert!(error.code().starts_with("raw.") || error.code().starts_with("column."), "{error}")
                }
            }
        }
    }
}

#[test]
fn a_newer_format_is_refused() {
    let batch = sample(1);
    let schema = Schema::new_with_metadata(batch.schema().fields().clone(), [(VERSION_KEY, "2")]);
    let bytes = write(&[batch.with_schema(schema.into()).unwrap()], None, true, DictionaryHandling::Resend);
    let message = read(&bytes, 1).unwrap_err().to_string();
    assert_eq!(message, "the file has raw format version 2, and this Penstock reads up to version 1");
}
