//! Decompresses one buffer.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::Array;
use arrow_ipc::reader::read_record_batch;
use arrow_ipc::{
    BodyCompression, BodyCompressionArgs, CompressionType, FieldNode, MetadataVersion, RecordBatch, RecordBatchArgs,
};
use arrow_schema::{DataType as ArrowType, Field as ArrowField, Schema};
use flatbuffers::FlatBufferBuilder;
use penstock_sdk::prelude::*;

use super::{damaged, unsupported};

const LEFT_UNCOMPRESSED: i64 = -1;
const MAX_INFLATED_BYTES: i64 = i32::MAX as i64;

/// `stored` is the length to expect and then the compressed bytes, or nothing at all.
pub fn inflate(stored: Bytes, codec: CompressionType) -> Result<Bytes> {
    let length = match stored.first_chunk().map(|length| i64::from_le_bytes(*length)) {
        None if stored.is_empty() => return Ok(stored),
        None => return Err(damaged("a compressed buffer has no length")),
        Some(LEFT_UNCOMPRESSED) => return Ok(stored.slice(8..)),
        Some(length) => length,
    };
    let best_ratio = match codec {
        CompressionType::LZ4_FRAME => 255,
        CompressionType::ZSTD if cfg!(target_family = "wasm") => {
            return Err(
                unsupported("the WebAssembly build does not read zstd").help("use the built-in component, or lz4")
            );
        }
        CompressionType::ZSTD => 32_768,
        _ => return Err(unsupported("the file is compressed with neither lz4 nor zstd")),
    };
    if !(0..=stored.len() as i64 * best_ratio).contains(&length) {
        return Err(damaged("a compressed buffer states an impossible length"));
    }
    if length > MAX_INFLATED_BYTES {
        return Err(
            unsupported("a compressed buffer holds more than 2 GiB").help("write the file in smaller record batches")
        );
    }

    // arrow-ipc opens its codecs only to record batches, so the buffer poses as a column of bytes.
    let mut builder = FlatBufferBuilder::new();
    let buffers = [arrow_ipc::Buffer::new(0, 0), arrow_ipc::Buffer::new(0, stored.len() as i64)];
    let arguments = RecordBatchArgs {
        length,
        nodes: Some(builder.create_vector(&[FieldNode::new(length, 0)])),
        buffers: Some(builder.create_vector(&buffers)),
        compression: Some(BodyCompression::create(&mut builder, &BodyCompressionArgs { codec, ..Default::default() })),
        ..Default::default()
    };
    let root = RecordBatch::create(&mut builder, &arguments);
    builder.finish_minimal(root);
    let batch = flatbuffers::root::<RecordBatch<'_>>(builder.finished_data())?;
    let schema = Arc::new(Schema::new(vec![ArrowField::new("", ArrowType::UInt8, false)]));
    let batch = read_record_batch(&stored.into(), batch, schema, &HashMap::new(), None, &MetadataVersion::V5)
        .map_err(|error| damaged(format!("a buffer does not decompress ({error})")))?;
    Ok(Bytes::from_owner(Inflated(batch.column(0).to_data().buffers()[0].clone())))
}

struct Inflated(arrow_buffer::Buffer);

impl AsRef<[u8]> for Inflated {
    fn as_ref(&self) -> &[u8] {
        self.0.as_slice()
    }
}
