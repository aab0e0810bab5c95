//! Penstock's types and values as those of XML Schema.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use penstock_sdk::prelude::*;

use crate::markup::escape;

pub fn schema_type(data_type: DataType) -> &'static str {
    match data_type {
        DataType::Bool => "boolean",
        DataType::Int8 => "byte",
        DataType::Int16 => "short",
        DataType::Int32 => "int",
        DataType::Int64 => "long",
        DataType::UInt8 => "unsignedByte",
        DataType::UInt16 => "unsignedShort",
        DataType::UInt32 => "unsignedInt",
        DataType::UInt64 => "unsignedLong",
        DataType::Float32 => "float",
        DataType::Float64 => "double",
        DataType::Decimal { .. } => "decimal",
        DataType::Binary => "base64Binary",
        DataType::Date | DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz => "dateTime",
        _ => "string",
    }
}

/// Appends a value that is not NULL.
pub fn write_value(value: Value, out: &mut String) -> Result<()> {
    match value {
        Value::Text(text) => escape(text, out)?,
        Value::Binary(bytes) => STANDARD.encode_string(bytes, out),
        Value::Float32(f32::INFINITY) | Value::Float64(f64::INFINITY) => out.push_str("INF"),
        Value::Float32(f32::NEG_INFINITY) | Value::Float64(f64::NEG_INFINITY) => out.push_str("-INF"),
        Value::Date(_) => write!(out, "{value}T00:00:00")?,
        // The server's times have no zone.
        Value::Timestamp(moment) | Value::TimestampTz(moment) => {
            let after_date = out.len() + "2024-02-29".len();
            write!(out, "{}", Value::Timestamp(moment))?;
            out.replace_range(after_date..=after_date, "T");
        }
        _ => write!(out, "{value}")?,
    }
    Ok(())
}
