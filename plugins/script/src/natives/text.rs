//! Text to and from bytes, dates and times.

use encoding_rs::{Decoder, DecoderResult, Encoding};
use penstock_sdk::columns::nearest;
use penstock_sdk::columns::text::{TextFormat, format_column, parse_column};
use penstock_sdk::prelude::*;
use rquickjs::{TypedArray, Value as Js};
use sha2::{Digest, Sha256};

use super::{Call, Native};

pub(super) const NATIVES: &[(&str, Native)] = &[
    ("nearest", suggest),
    ("encode", |call| call.give(TypedArray::<u8>::new_copy(call.ctx.clone(), call.bytes(0)?)?)),
    ("decode", decode),
    ("sha256", |call| call.give(Value::Binary(&Sha256::digest(call.bytes(0)?)).to_string())),
    ("parseMoment", parse_moment),
    ("formatMoment", format_moment),
];

fn suggest<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.give(nearest(&call.text(0)?, call.get::<Vec<String>>(1)?.iter().map(String::as_str)))
}

pub(super) fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::new("script.encoding", format!("there is no encoding `{label}`"))
            .help("use a name such as utf-8, utf-16le, windows-1252 or shift_jis")
    })
}

pub(super) fn decode_piece(decoder: &mut Decoder, bytes: &[u8], is_last: bool) -> Result<String> {
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
    match decoder.decode_to_string_without_replacement(bytes, &mut text, is_last) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        _ => Err(Error::new("script.encoding", format!("the bytes are not {} text", decoder.encoding().name()))
            .help("name their encoding, such as windows-1252 or utf-16le")),
    }
}

fn decode<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.give(decode_piece(&mut encoding(&call.text(1)?)?.new_decoder_with_bom_removal(), &call.bytes(0)?, true)?)
}

/// From the first two arguments: the name of a type, and a pattern or nothing.
fn type_and_format(call: &Call<'_, '_>, reads: bool) -> Result<(DataType, TextFormat)> {
    let misused = |reason| Error::new("script.usage", reason);
    let data_type = call.text(0)?.parse().map_err(misused)?;
    let format = match call.get::<Option<String>>(1)? {
        Some(pattern) => TextFormat::default().with_format(data_type, &pattern).map_err(misused)?,
        None => TextFormat::default(),
    };
    if reads {
        format.check_reads(data_type).map_err(misused)?;
    }
    Ok((data_type, format))
}

fn parse_moment<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let ((data_type, format), text) = (type_and_format(call, true)?, call.text(2)?);
    let (column, mut misfits) = parse_column(&Column::from_values(DataType::STRING, [&text])?, data_type, &format);
    match misfits.pop() {
        Some((_, misfit)) => Err(Error::from(misfit).value(text)),
        None => Ok(call.bridge()?.js(column.value(0))?),
    }
}

/// Takes days from 1970 and nanoseconds from midnight.
fn format_moment<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (data_type, format) = type_and_format(call, false)?;
    let date = Date { days: call.get::<i32>(2)?.clamp(Date::MIN.days, Date::MAX.days) };
    let time = Time { nanos: call.get::<i64>(3)?.clamp(0, Time::MAX.nanos) };
    let (value, data_type) = match data_type {
        DataType::Date => (Value::Date(date), data_type),
        DataType::Time => (Value::Time(time), data_type),
        DataType::TimestampTz => (Timestamp::from_micros(Timestamp::new(date, time).micros()).into(), data_type),
        _ => (Timestamp::new(date, time).into(), DataType::Timestamp7),
    };
    call.give(format_column(&Column::from_values(data_type, [value])?, &format).texts().get(0))
}
