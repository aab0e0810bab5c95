//! Columns to and from arrow-rs 60, without a copy where the layouts agree.
//!
//! What Arrow's types cannot say goes in a field's metadata: `string(n)` and `timestamp(7)` under
//! `penstock.type`, and `uuid` as the `arrow.uuid` extension. A `timestamp(7)` is an `Int64` of ticks,
//! because Arrow's nanoseconds reach only from 1677 to 2262.

mod scaling;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float16Type;
use arrow_array::{Array, ArrayRef, make_array, new_empty_array, new_null_array};
use arrow_buffer::{BooleanBuffer, Buffer as ArrowBuffer, NullBuffer};
use arrow_schema::{DataType as ArrowType, Field as ArrowField, TimeUnit};
use bytes::Bytes;

use self::scaling::{Scaling, TICKS, Unit};
use crate::check::aligned;
use crate::column::view;
use crate::{Bitmap, Column, ColumnBuilder, DataType, Field, Misfit, NO_ROW, Parts};

const TYPE_KEY: &str = "penstock.type";
const EXTENSION_KEY: &str = "ARROW:extension:name";
const UUID_EXTENSION: &str = "arrow.uuid";

/// A value that its column's type cannot hold. The row holds the cut value after a truncation, and
/// NULL otherwise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BadValue {
    pub row: u32,
    pub misfit: Misfit,
    /// The value as Arrow had it, for a message.
    pub text: String,
}

type Converted = Result<(Column, Vec<BadValue>), String>;

/// The Arrow field of the arrays that [`column_to_arrow`] makes for this one.
pub fn field_to_arrow(field: &Field) -> ArrowField {
    let mut arrow = ArrowField::new(&field.name, arrow_type(field.data_type), true);
    let (key, value) = match field.data_type {
        DataType::String { max_chars: Some(_) } | DataType::Timestamp7 => (TYPE_KEY, field.data_type.to_string()),
        DataType::Uuid => (EXTENSION_KEY, UUID_EXTENSION.to_owned()),
        _ => return arrow,
    };
    arrow.set_metadata([(key, value)]);
    arrow
}

/// The field whose type is nearest to an Arrow field's, or why there is none.
pub fn field_from_arrow(field: &ArrowField) -> Result<Field, String> {
    Ok(Field::new(field.name(), nearest_type(field.data_type(), field)?))
}

/// Shares the column's memory, except that decimals of up to 18 digits are widened to `Decimal128`,
/// which every reader knows. A pruned column becomes NULLs.
pub fn column_to_arrow(column: &Column) -> ArrayRef {
    let arrow = arrow_type(column.data_type());
    if column.is_pruned() || column.is_empty() {
        return new_null_array(&arrow, column.len());
    }
    let Parts { validity, offsets, values } = column.to_parts();
    let buffers = match column.data_type() {
        DataType::Decimal { precision: ..=DataType::MAX_PRECISION_64, .. } => {
            vec![ArrowBuffer::from_vec(column.values::<i64>().iter().map(|units| i128::from(*units)).collect())]
        }
        DataType::String { .. } | DataType::Binary => vec![offsets.into(), values.into()],
        _ => vec![values.into()],
    };
    let nulls = (!validity.is_empty()).then(|| NullBuffer::new(BooleanBuffer::new(validity.into(), 0, column.len())));
    let builder = new_empty_array(&arrow).to_data().into_builder().len(column.len()).buffers(buffers).nulls(nulls);
    make_array(builder.align_buffers(true).build().expect("a column is a well-formed array"))
}

/// The values of an array that `field` describes, as a column of `target`, and those that do not fit.
///
/// `target` is the type that [`field_from_arrow`] gives, or another of its kind: any integer or decimal
/// for one of those, any date or timestamp for one of those, any string for a string, `float64` for a
/// float, `uuid` or `binary` for 16 bytes. Another is an error, also for an empty array.
pub fn column_from_arrow(array: &dyn Array, field: &ArrowField, target: DataType) -> Converted {
    use ArrowType as Arrow;
    let (len, source) = (array.len(), nearest_type(array.data_type(), field)?);
    let fixed = |width: usize| {
        let data = array.to_data();
        let values = share(data.buffers()[0].slice_with_length(data.offset() * width, len * width));
        aligned(values, width.next_power_of_two().min(16))
    };
    let shared = |width| Column::from_parts(target, len, Parts { values: fixed(width), ..Parts::default() });
    let column = match (array.data_type(), target) {
        (Arrow::Null, _) => return Ok((Column::nulls(target, len), Vec::new())),
        (Arrow::Dictionary(..), _) => return from_dictionary(array, field, target),
        (Arrow::Boolean, DataType::Bool) => Column::from_bits(bitmap(array.as_boolean().values())),
        (Arrow::Float16, DataType::Float32 | DataType::Float64) => {
            let halves = array.as_primitive::<Float16Type>().values().iter();
            Column::from_values(target, halves.map(|half| half.to_f32())).map_err(|misfit| misfit.to_string())?
        }
        (Arrow::Float32, DataType::Float64) => {
            Column::from_vec(target, view::<f32>(&fixed(4)).iter().map(|float| f64::from(*float)).collect())
        }
        (Arrow::Float32, DataType::Float32) => shared(4)?,
        (Arrow::Float64, DataType::Float64) => shared(8)?,
        (Arrow::FixedSizeBinary(16), DataType::Uuid) => shared(16)?,
        (_, DataType::String { .. }) if source.is_string() => Column::from_parts(target, len, variable(array)?)?,
        (_, DataType::Binary) if matches!(source, DataType::Binary | DataType::Uuid) => {
            Column::from_parts(target, len, variable(array)?)?
        }
        (arrow, _) => {
            let from =
                if source == DataType::Timestamp7 && *arrow == Arrow::Int64 { Some(TICKS) } else { Unit::of(arrow) };
            let to = if target == DataType::Timestamp7 { Some(TICKS) } else { Unit::of(&arrow_type(target)) };
            let scaling = from.zip(to).and_then(|(from, to)| Scaling::new(from, to, target));
            let (scaling, width) =
                scaling.zip(arrow.primitive_width()).ok_or_else(|| format!("{source} cannot be read as {target}"))?;
            return scaling.convert(array, fixed(width), width);
        }
    };
    Ok(cut_long_texts(column.with_validity(validity(array))))
}

fn arrow_type(data_type: DataType) -> ArrowType {
    match data_type {
        DataType::Bool => ArrowType::Boolean,
        DataType::Int8 => ArrowType::Int8,
        DataType::Int16 => ArrowType::Int16,
        DataType::Int32 => ArrowType::Int32,
        DataType::Int64 | DataType::Timestamp7 => ArrowType::Int64,
        DataType::UInt8 => ArrowType::UInt8,
        DataType::UInt16 => ArrowType::UInt16,
        DataType::UInt32 => ArrowType::UInt32,
        DataType::UInt64 => ArrowType::UInt64,
        DataType::Float32 => ArrowType::Float32,
        DataType::Float64 => ArrowType::Float64,
        DataType::Decimal { precision, scale } => ArrowType::Decimal128(precision, scale as i8),
        DataType::String { .. } => ArrowType::Utf8,
        DataType::Binary => ArrowType::Binary,
        DataType::Date => ArrowType::Date32,
        DataType::Time => ArrowType::Time64(TimeUnit::Nanosecond),
        DataType::Timestamp => ArrowType::Timestamp(TimeUnit::Microsecond, None),
        DataType::TimestampTz => ArrowType::Timestamp(TimeUnit::Microsecond, Some(Arc::from("UTC"))),
        DataType::Uuid => ArrowType::FixedSizeBinary(16),
    }
}

fn nearest_type(arrow: &ArrowType, field: &ArrowField) -> Result<DataType, String> {
    use ArrowType as Arrow;
    // Programs that change a column's type may keep its metadata, so it counts only where it agrees.
    let noted = || field.metadata().get(TYPE_KEY).and_then(|name| name.parse::<DataType>().ok());
    let none = || format!("Arrow's {arrow} has no counterpart among Penstock's types");
    Ok(match arrow {
        Arrow::Boolean => DataType::Bool,
        Arrow::Int8 => DataType::Int8,
        Arrow::Int16 => DataType::Int16,
        Arrow::Int32 => DataType::Int32,
        Arrow::Int64 => noted().filter(|noted| *noted == DataType::Timestamp7).unwrap_or(DataType::Int64),
        Arrow::UInt8 => DataType::UInt8,
        Arrow::UInt16 => DataType::UInt16,
        Arrow::UInt32 => DataType::UInt32,
        Arrow::UInt64 => DataType::UInt64,
        Arrow::Float16 | Arrow::Float32 => DataType::Float32,
        Arrow::Float64 => DataType::Float64,
        Arrow::Decimal32(digits, scale)
        | Arrow::Decimal64(digits, scale)
        | Arrow::Decimal128(digits, scale)
        | Arrow::Decimal256(digits, scale) => {
            let (digits, scale, most) = (i16::from(*digits), i16::from(*scale), i16::from(DataType::MAX_PRECISION));
            let precision = digits.max(digits - scale).max(scale).clamp(1, most);
            DataType::decimal(precision as u8, scale.clamp(0, most) as u8)
        }
        Arrow::Null | Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => {
            noted().filter(|noted| noted.is_string()).unwrap_or(DataType::STRING)
        }
        Arrow::FixedSizeBinary(16) if field.extension_type_name() == Some(UUID_EXTENSION) => DataType::Uuid,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(0..) => DataType::Binary,
        Arrow::Date32 | Arrow::Date64 => DataType::Date,
        Arrow::Time32(TimeUnit::Second | TimeUnit::Millisecond)
        | Arrow::Time64(TimeUnit::Microsecond | TimeUnit::Nanosecond) => DataType::Time,
        Arrow::Timestamp(_, Some(zone)) if !zone.is_empty() => DataType::TimestampTz,
        Arrow::Timestamp(TimeUnit::Nanosecond, _) => DataType::Timestamp7,
        Arrow::Timestamp(..) => DataType::Timestamp,
        Arrow::Dictionary(_, values) => nearest_type(values, field)?,
        _ => return Err(none()),
    })
}

fn share(buffer: ArrowBuffer) -> Bytes {
    struct Owner(ArrowBuffer);
    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            self.0.as_slice()
        }
    }
    Bytes::from_owner(Owner(buffer))
}

fn bitmap(bits: &BooleanBuffer) -> Bitmap {
    Bitmap::from_words(bits.bit_chunks().iter_padded().collect(), bits.len())
}

fn validity(array: &dyn Array) -> Option<Bitmap> {
    array.nulls().map(|nulls| bitmap(nulls.inner()))
}

/// The offsets and bytes of any kind of string or binary array.
fn variable(array: &dyn Array) -> Result<Parts, String> {
    fn copied<'a>(values: impl Iterator<Item = Option<&'a [u8]>>) -> Option<Parts> {
        let values: Vec<&[u8]> = values.map(Option::unwrap_or_default).collect();
        let size = values.iter().try_fold(0i32, |size, value| size.checked_add(value.len().try_into().ok()?))?;
        let (mut offsets, mut bytes) = (vec![0], Vec::with_capacity(size as usize));
        offsets.extend(values.iter().map(|value| {
            bytes.extend_from_slice(value);
            bytes.len() as i32
        }));
        Some(Parts::variable(offsets, bytes))
    }
    let shared = |offsets: &ArrowBuffer, values: &ArrowBuffer| {
        Some(Parts { offsets: share(offsets.clone()), values: share(values.clone()), ..Parts::default() })
    };
    let narrowed = |offsets: &[i64], values: &ArrowBuffer| {
        let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
        let values = share(values.slice_with_length(first as usize, i32::try_from(last - first).ok()? as usize));
        Some(Parts { values, ..Parts::variable(offsets.iter().map(|end| (end - first) as i32).collect(), Vec::new()) })
    };
    let parts = match array.data_type() {
        ArrowType::Utf8 => {
            shared(array.as_string::<i32>().offsets().inner().inner(), array.as_string::<i32>().values())
        }
        ArrowType::Binary => {
            shared(array.as_binary::<i32>().offsets().inner().inner(), array.as_binary::<i32>().values())
        }
        ArrowType::LargeUtf8 => narrowed(array.as_string::<i64>().offsets(), array.as_string::<i64>().values()),
        ArrowType::LargeBinary => narrowed(array.as_binary::<i64>().offsets(), array.as_binary::<i64>().values()),
        ArrowType::Utf8View => copied(array.as_string_view().iter().map(|text| text.map(str::as_bytes))),
        ArrowType::BinaryView => copied(array.as_binary_view().iter()),
        _ => copied(array.as_fixed_size_binary().iter()),
    };
    parts.ok_or_else(|| format!("{} values take more than the 2 GiB that a column holds", array.len()))
}

fn cut_long_texts(column: Column) -> (Column, Vec<BadValue>) {
    if column.rows_out_of_range().is_empty() {
        return (column, Vec::new());
    }
    let mut builder = ColumnBuilder::new(column.data_type(), column.len());
    let bad = (0..).zip(column.iter()).filter_map(|(row, value)| {
        builder.push(value).err().map(|misfit| BadValue { row, misfit, text: value.to_string() })
    });
    let bad = bad.collect();
    (builder.finish(), bad)
}

fn from_dictionary(array: &dyn Array, field: &ArrowField, target: DataType) -> Converted {
    let dictionary = array.as_any_dictionary();
    let (values, bad) = column_from_arrow(dictionary.values(), field, target)?;
    if values.is_empty() {
        return Ok((Column::nulls(target, array.len()), Vec::new()));
    }
    let keys = dictionary.normalized_keys().into_iter().enumerate();
    let keys: Vec<u32> = keys.map(|(row, key)| if array.is_null(row) { NO_ROW } else { key as u32 }).collect();
    let used = (0..).zip(&keys).filter_map(|(row, key)| {
        Some(BadValue { row, ..bad[bad.binary_search_by_key(key, |bad| bad.row).ok()?].clone() })
    });
    Ok((values.take_or_null(&keys), used.collect()))
}
