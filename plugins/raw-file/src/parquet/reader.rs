//! An open Parquet file, giving columns of our own.

use std::fmt::Display;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_schema::{DataType as ArrowType, FieldRef, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{Compression, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;
use penstock_sdk::InputFile;
use penstock_sdk::columns::arrow_60::column_from_arrow;
use penstock_sdk::prelude::*;

use super::input::Input;
use super::{VERSION, VERSION_KEY};
use crate::format::{Converted, Format, Part, Selection, changed};

const MAGIC: &[u8] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8] = b"PARE";
/// Each start inside a row group reads its dictionaries again.
const PIECES_TOGETHER: u64 = 16;

pub struct Reader {
    input: Input,
    metadata: ArrowReaderMetadata,
    /// For each of the schema's fields, its first column chunk. Nested fields have several.
    leaves: Vec<usize>,
}

impl Format for Reader {
    fn source() -> ComponentInfo {
        ComponentInfo::new("parquet-source", "Reads Parquet files")
    }

    fn recognises(input: &InputFile) -> Result<bool> {
        // Text may start with the same letters, as in `PARENT`.
        let start = input.read_at(0, 8)?;
        let is_binary = start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
        Ok(is_binary && [MAGIC, ENCRYPTED_MAGIC].iter().any(|magic| start.starts_with(magic)))
    }

    fn from_file(file: InputFile) -> Result<Self> {
        check_ends(&file)?;
        let input = Input::new(file);
        let metadata = guarded(|| ArrowReaderMetadata::load(&input, ArrowReaderOptions::new()))?;
        check_contents(&metadata)?;
        let columns = metadata.parquet_schema();
        let roots: Vec<_> = (0..columns.num_columns()).map(|leaf| columns.get_column_root_idx(leaf)).collect();
        let leaves: Vec<_> =
            (0..metadata.schema().fields().len()).map(|root| roots.partition_point(|other| *other < root)).collect();
        let is_int96 = |root: usize| {
            roots.get(leaves[root]) == Some(&root) && columns.column(leaves[root]).physical_type() == Physical::INT96
        };
        let fields = metadata.schema().fields().iter().enumerate().map(|(root, field)| plain(field, is_int96(root)));
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields.collect::<Vec<_>>())));
        let metadata = guarded(|| ArrowReaderMetadata::try_new(Arc::clone(metadata.metadata()), options))?;
        Ok(Self { input, metadata, leaves })
    }

    fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    fn batch_count(&self) -> usize {
        self.metadata.metadata().num_row_groups()
    }

    fn rows_in(&mut self, batch: usize) -> Result<u64> {
        Ok(self.metadata.metadata().row_groups().get(batch).ok_or_else(changed)?.num_rows() as u64)
    }

    fn size_of(&mut self, batch: usize, columns: &[Selection]) -> Result<u64> {
        let rows = self.rows_in(batch)?;
        let size = |column: &Selection| {
            let chunk = self.chunk(batch, column)?;
            let texts = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()).unsigned_abs();
            Ok(column.data_type.width().map_or(texts, |width| rows.saturating_mul(width as u64)))
        };
        columns.iter().try_fold(0_u64, |sum, column| size(column).map(|size| sum.saturating_add(size)))
    }

    fn pieces_together(&mut self, _: usize) -> Result<u64> {
        Ok(PIECES_TOGETHER)
    }

    fn read_part(&mut self, part: &Part<'_>, mut visit: impl FnMut(Range<u64>, Vec<Converted>)) -> Result<()> {
        let mut roots: Vec<_> = part.columns.iter().map(|column| column.position).collect();
        roots.sort_unstable();
        roots.dedup();
        let mut batches = guarded(|| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.input.clone(), self.metadata.clone())
                .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), roots.iter().copied()))
                .with_row_groups(vec![part.batch])
                .with_offset(part.rows.start as usize)
                .with_limit((part.rows.end - part.rows.start) as usize)
                .with_batch_size(part.piece_rows as usize)
                .build()
        })?;
        for piece in part.pieces() {
            let batch = guarded(|| batches.next().transpose())?
                .filter(|batch| batch.num_rows() as u64 == piece.end - piece.start);
            let batch = batch.ok_or_else(|| damaged("a row group has fewer rows than it states"))?;
            let convert = |column: &Selection| {
                let (field, at) =
                    (self.schema().field(column.position), roots.partition_point(|root| *root < column.position));
                column_from_arrow(batch.column(at), field, column.data_type)
                    .map_err(|reason| damaged(reason).column(field.name()))
            };
            visit(piece, part.columns.iter().map(convert).collect::<Result<_>>()?);
        }
        Ok(())
    }
}

impl Reader {
    fn chunk(&self, batch: usize, column: &Selection) -> Result<&ColumnChunkMetaData> {
        let chunk = self.metadata.metadata().row_group(batch).columns().get(self.leaves[column.position]);
        let chunk = chunk.ok_or_else(|| damaged("a row group lacks a column"))?;
        match chunk.compression() {
            Compression::BROTLI(_) | Compression::ZSTD(_) if cfg!(target_family = "wasm") => {
                Err(unsupported("the WebAssembly build reads neither zstd nor brotli"))
            }
            Compression::LZO => {
                Err(unsupported("the file is compressed with LZO").help("write it with snappy or zstd"))
            }
            _ => Ok(chunk),
        }
    }
}

/// The field as it is cheapest and safest to read. In nanoseconds, Spark's 9999-12-31 would wrap round.
fn plain(field: &FieldRef, is_int96: bool) -> FieldRef {
    let data_type = match field.data_type() {
        ArrowType::Timestamp(_, zone) if is_int96 => ArrowType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        ArrowType::Dictionary(_, values) => (**values).clone(),
        ArrowType::LargeUtf8 | ArrowType::Utf8View => ArrowType::Utf8,
        other => other.clone(),
    };
    Arc::new((**field).clone().with_data_type(data_type))
}

fn check_ends(file: &InputFile) -> Result<()> {
    let Some(size) = file.size() else {
        return Err(
            unsupported("Parquet is read out of order, so it cannot come from a pipe").help("save it to a file first")
        );
    };
    if !Reader::recognises(file)? {
        let what = if size == 0 { "empty" } else { "not a Parquet file" };
        return Err(Error::new("parquet.format", format!("the file is {what}"))
            .help("`penstock guess` finds the source for a file"));
    }
    match &*file.read_at(size - MAGIC.len() as u64, MAGIC.len())? {
        MAGIC => Ok(()),
        ENCRYPTED_MAGIC => Err(unsupported("the file is encrypted").help("write it without Parquet's own encryption")),
        _ => Err(damaged("it has no footer, so it was cut short or is still being written")),
    }
}

fn check_contents(metadata: &ArrowReaderMetadata) -> Result<()> {
    let (file, groups) = (metadata.metadata().file_metadata(), metadata.metadata().row_groups());
    if let Some(version) = file.key_value_metadata().into_iter().flatten().find(|pair| pair.key == VERSION_KEY)
        && let Some(version) =
            version.value.as_ref().filter(|version| !version.parse().is_ok_and(|version: u32| version <= VERSION))
    {
        let message = format!("the file has format version {version}, and this Penstock reads up to version {VERSION}");
        return Err(Error::new("parquet.version", message).help("read it with a newer Penstock"));
    }
    let rows =
        groups.iter().try_fold(0_i64, |sum, group| sum.checked_add(group.num_rows()).filter(|_| group.num_rows() >= 0));
    if rows != Some(file.num_rows()) {
        return Err(damaged("its row groups do not add up to the rows that it states"));
    }
    let mut chunks = groups.iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| {
        chunk.compressed_size().min(chunk.data_page_offset()).min(chunk.dictionary_page_offset().unwrap_or(0)) < 0
    }) {
        return Err(damaged("it states a negative size"));
    }
    Ok(())
}

/// The library's decoders index by what a page states, so some damage makes them panic.
fn guarded<T, E: Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| damaged("a page contradicts itself"))?.map_err(damaged)
}

fn damaged(reason: impl Display) -> Error {
    let reason = reason.to_string();
    let reason = ["Parquet argument error: ", "Parquet error: ", "Arrow: ", "External: ", "EOF: "]
        .iter()
        .fold(reason, |reason, lead| reason.replace(lead, ""));
    Error::new("parquet.damaged", format!("the file is damaged: {reason:.200}")).help("write or copy it again")
}

fn unsupported(reason: &str) -> Error {
    Error::new("parquet.unsupported", reason)
}
