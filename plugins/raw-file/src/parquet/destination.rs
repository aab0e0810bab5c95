//! `parquet-destination`. A worker makes each block of rows a small file of one row group, and the first instance
//! splices their column chunks together.

use std::num::NonZeroU32;
use std::sync::Arc;

use arrow_array::types::{Decimal64Type, TimestampNanosecondType};
use arrow_array::{ArrayRef, PrimitiveArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType as ArrowType, Field as ArrowField, Schema, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowWriterOptions, compute_leaves};
use parquet::basic::Compression as Codec;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use penstock_sdk::columns::Bitmap;
use penstock_sdk::columns::arrow_60::{column_to_arrow, field_to_arrow};
use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile, Publish};

use super::{VERSION, VERSION_KEY, chunk, dictionary};
use crate::columns::written;

const ROW_GROUP_ROWS: NonZeroU32 = NonZeroU32::new(128 << 10).unwrap();
const NANOS_PER_TICK: i64 = 100;

#[properties]
pub struct Properties {
    /// The file to write.
    path: FilePath,
    /// The columns to write: a list, or a map from a new name to the column. All of them by default.
    columns: Option<ColumnList>,
    /// Compresses each page.
    #[serde(default)]
    compression: Compression,
    /// How many rows a row group has, unless they take over 64 MiB. 131,072 by default.
    row_group_rows: Option<NonZeroU32>,
    /// What to do when the file exists.
    #[serde(default)]
    if_exists: IfParquetExists,
    /// Keeps the row groups written so far if the flow fails.
    #[serde(default)]
    keep_on_failure: bool,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Compression {
    None,
    #[default]
    Snappy,
    Gzip,
    Lz4,
    Zstd,
}

#[properties]
#[derive(Clone, Copy, Default)]
enum IfParquetExists {
    #[default]
    Replace,
    Fail,
}

pub struct ParquetDestination {
    properties: Properties,
    schema: Arc<Schema>,
    columns: Vec<InputColumn>,
    writing: Option<(SerializedFileWriter<Vec<u8>>, OutputFile)>,
}

impl Destination for ParquetDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("parquet-destination", "Writes a Parquet file")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        if cfg!(target_family = "wasm") && properties.compression == Compression::Zstd {
            let error = Error::new("property.invalid", "the WebAssembly build does not write zstd");
            plan.report(error.property(["compression"]).help("use snappy"));
        }
        plan.encodes_rows(properties.row_group_rows.unwrap_or(ROW_GROUP_ROWS));
        let (fields, columns) = written(properties.columns.as_ref(), plan);
        let schema = Arc::new(Schema::new(fields.iter().map(arrow_field).collect::<Vec<_>>()));
        Ok(Self { properties, schema, columns, writing: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, if_exists, keep_on_failure, .. } = &self.properties;
        let if_exists = match if_exists {
            IfParquetExists::Replace => IfExists::Replace,
            IfParquetExists::Fail => IfExists::Fail,
        };
        let file = host.create_file(path, if_exists, Publish::keeping(*keep_on_failure))?;
        // Parquet's own types say all but the length of a string.
        let needs_arrow_schema =
            self.columns.iter().any(|column| matches!(column.data_type(), DataType::String { max_chars: Some(_) }));
        let (mut writer, _) = self.writer(needs_arrow_schema)?.into_serialized_writer()?;
        writer.append_key_value_metadata(KeyValue::new(VERSION_KEY.into(), VERSION.to_string()));
        self.writing = Some((writer, file));
        Ok(())
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        let (count, mut kept) = (rows.count(), Bitmap::filled(rows.count(), true));
        let columns = self.columns.iter().zip(self.schema.fields());
        let columns = columns.map(|(column, field)| within_nanoseconds(rows, *column, field.name(), &mut kept));
        let mut buffer = Buffer::new(count, columns.collect());
        if kept.count_ones() < kept.len() {
            buffer = buffer.take(&kept.ones());
        }
        let (mut writer, general) = self.writer(false)?.into_serialized_writer()?;
        if buffer.rows() > 0 {
            let (described, mut group) = (writer.schema_descr().columns().to_vec(), writer.next_row_group()?);
            for (at, (column, mut general)) in
                buffer.columns().iter().zip(general.create_column_writers(0)?).enumerate()
            {
                if let Some(chunk) = chunk::encode(column, &described[at], self.codec()).transpose()? {
                    group.append_column(&chunk.bytes, chunk.closed)?;
                } else {
                    compute_leaves(self.schema.field(at), &array(column))?
                        .iter()
                        .try_for_each(|leaf| general.write(leaf))?;
                    general.close()?.append_to_row_group(&mut group)?;
                }
            }
            group.close()?;
        }
        Ok(writer.into_inner()?.into())
    }

    fn write_encoded(&mut self, block: Bytes) -> Result<()> {
        let (writer, file) = self.writing.as_mut().expect("pre_execute has run");
        for group in ParquetMetaDataReader::new().parse_and_finish(&block)?.row_groups() {
            let mut spliced = writer.next_row_group()?;
            for column in group.columns() {
                spliced.append_column(&block, chunk::closed(column.clone(), group.num_rows() as u64))?;
            }
            spliced.close()?;
        }
        writer.flush()?;
        file.write_bytes(std::mem::take(writer.inner_mut()).into())
    }

    fn prepare(&mut self, _: &Host) -> Result<()> {
        let Some((writer, mut file)) = self.writing.take() else { return Ok(()) };
        file.write_bytes(writer.into_inner()?.into())
    }

    fn abort(&mut self, host: &Host) -> Result<()> {
        if self.properties.keep_on_failure { self.prepare(host) } else { Ok(()) }
    }
}

impl ParquetDestination {
    fn codec(&self) -> Codec {
        match self.properties.compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Gzip => Codec::GZIP(Default::default()),
            Compression::Lz4 => Codec::LZ4_RAW,
            Compression::Zstd => Codec::ZSTD(Default::default()),
        }
    }

    fn writer(&self, with_arrow_schema: bool) -> Result<ArrowWriter<Vec<u8>>> {
        let properties = WriterProperties::builder()
            .set_compression(self.codec())
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_max_row_group_row_count(None)
            .set_dictionary_page_size_limit(dictionary::MOST_BYTES);
        let options =
            ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(!with_arrow_schema);
        Ok(ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(&self.schema), options)?)
    }
}

fn arrow_field(field: &Field) -> ArrowField {
    match field.data_type {
        DataType::Timestamp7 => ArrowField::new(&field.name, ArrowType::Timestamp(TimeUnit::Nanosecond, None), true),
        DataType::Decimal { precision: precision @ ..=DataType::MAX_PRECISION_64, scale } => {
            ArrowField::new(&field.name, ArrowType::Decimal64(precision, scale as i8), true)
        }
        _ => field_to_arrow(field),
    }
}

fn array(column: &Column) -> ArrayRef {
    let nulls = || column.validity().map(|valid| (0..valid.len()).map(|row| valid.get(row)).collect::<NullBuffer>());
    match column.data_type() {
        DataType::Timestamp7 => {
            let nanos = column.values::<i64>().iter().map(|ticks| ticks.wrapping_mul(NANOS_PER_TICK));
            Arc::new(PrimitiveArray::<TimestampNanosecondType>::new(nanos.collect(), nulls()))
        }
        DataType::Decimal { precision: precision @ ..=DataType::MAX_PRECISION_64, scale } => {
            let units = PrimitiveArray::<Decimal64Type>::new(column.values::<i64>().to_vec().into(), nulls());
            Arc::new(units.with_data_type(ArrowType::Decimal64(precision, scale as i8)))
        }
        _ => column_to_arrow(column),
    }
}

/// Rejects the rows whose `timestamp(7)` Parquet cannot hold, and makes those values NULL.
fn within_nanoseconds(rows: &mut Rows, column: InputColumn, name: &str, kept: &mut Bitmap) -> Column {
    let values = rows.column(column).clone();
    if values.data_type() != DataType::Timestamp7 {
        return values;
    }
    let ticks = values.values::<i64>();
    let valid =
        Bitmap::from_fn(ticks.len(), |row| !values.is_null(row) && ticks[row].checked_mul(NANOS_PER_TICK).is_some());
    for row in (0..ticks.len()).filter(|row| !valid.get(*row) && !values.is_null(*row)) {
        let error = Error::new("parquet.range", "Parquet's nanoseconds reach only from 1677 to 2262")
            .column(name)
            .value(values.value(row))
            .help("convert the column to `timestamp`, which has microseconds and every year");
        kept.set(row, kept.get(row) && rows.ignores(&error));
        rows.reject(row, error);
    }
    values.with_validity(Some(valid))
}
