//! Records of columns in a file: each is a line of JSON, and then the bytes that the line describes.

use std::io::{self, BufRead, Read, Write};

use penstock_columns::{Column, DataType, Parts};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Shape {
    r#type: String,
    rows: usize,
    /// Of the validity, the offsets and the values. None if the column is pruned.
    bytes: Option<[u64; 3]>,
}

pub(crate) fn write(file: &mut impl Write, label: &impl Serialize, columns: &[Column]) -> io::Result<()> {
    let parts: Vec<_> =
        columns.iter().map(Column::to_parts).map(|all| [all.validity, all.offsets, all.values]).collect();
    let shapes = columns.iter().zip(&parts).map(|(column, parts)| Shape {
        r#type: column.data_type().to_string(),
        rows: column.len(),
        bytes: (!column.is_pruned()).then(|| parts.each_ref().map(|part| part.len() as u64)),
    });
    serde_json::to_writer(&mut *file, &(label, shapes.collect::<Vec<_>>()))?;
    file.write_all(b"\n")?;
    parts.iter().flatten().try_for_each(|part| file.write_all(part))
}

/// `None` at the end.
pub(crate) fn read<T: DeserializeOwned>(file: &mut impl BufRead) -> io::Result<Option<(T, Vec<Column>)>> {
    let mut line = Vec::new();
    if file.read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    let (label, shapes): (T, Vec<Shape>) = serde_json::from_slice(&line)?;
    let mut column = |Shape { r#type, rows, bytes }| {
        let data_type: DataType = r#type.parse().map_err(io::Error::other)?;
        let Some([validity, offsets, values]) = bytes else { return Ok(Column::pruned(data_type, rows)) };
        let mut part = |length: u64| {
            let mut bytes = Vec::with_capacity(length.min(1 << 24) as usize);
            match file.by_ref().take(length).read_to_end(&mut bytes)? as u64 == length {
                true => Ok(bytes.into()),
                false => Err(io::Error::from(io::ErrorKind::UnexpectedEof)),
            }
        };
        let parts = Parts { validity: part(validity)?, offsets: part(offsets)?, values: part(values)? };
        Column::from_parts(data_type, rows, parts).map_err(io::Error::other)
    };
    Ok(Some((label, shapes.into_iter().map(&mut column).collect::<io::Result<_>>()?)))
}
