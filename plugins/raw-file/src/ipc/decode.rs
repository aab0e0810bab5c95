//! Some rows of one column of a record batch, as an Arrow array.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::{ArrayRef, make_array, new_empty_array, new_null_array};
use arrow_buffer::{BooleanBuffer, Buffer as ArrowBuffer, NullBuffer};
use arrow_schema::DataType as ArrowType;
use penstock_sdk::prelude::*;

use super::batch::BatchLayout;
use super::{ReadAt, damaged, unsigned, unsupported};

const MAX_TEXT_BYTES: u64 = i32::MAX as u64;
const VIEW_BYTES: usize = 16;
const MAX_INLINE_BYTES: u64 = 12;

pub struct Decoder<'a> {
    pub input: &'a dyn ReadAt,
    pub batch: &'a mut BatchLayout,
    pub rows: Range<u64>,
}

impl Decoder<'_> {
    /// `data_type` is the column's, or that of its keys if it has a dictionary. Every kind of string or
    /// binary comes back as the plain kind.
    pub fn decode(&mut self, column: usize, data_type: &ArrowType) -> Result<ArrayRef> {
        use ArrowType::*;
        let (layout, len) = (self.batch.columns[column].clone(), (self.rows.end - self.rows.start) as usize);
        if *data_type == Null || len == 0 {
            return Ok(new_null_array(data_type, len));
        }
        let (validity, values) = (layout.buffers.start, layout.buffers.start + 1);
        let nulls = layout.has_nulls.then(|| self.bits(validity).map(NullBuffer::new)).transpose()?;
        let buffers = match data_type {
            Boolean => vec![self.bits(values)?.sliced()],
            Utf8 | Binary => self.variable(values, |end| i32::from_le_bytes(end).into())?,
            LargeUtf8 | LargeBinary => self.variable(values, i64::from_le_bytes)?,
            Utf8View | BinaryView => self.views(values..layout.buffers.end, nulls.as_ref())?,
            FixedSizeBinary(width) => vec![self.fixed(values, unsigned((*width).into())?, 0)?.into()],
            _ => {
                let width =
                    data_type.primitive_width().ok_or_else(|| unsupported(format!("{data_type} cannot be read")))?;
                vec![self.fixed(values, width as u64, 0)?.into()]
            }
        };
        let plain = match data_type {
            LargeUtf8 | Utf8View => &Utf8,
            LargeBinary | BinaryView => &Binary,
            other => other,
        };
        let builder = new_empty_array(plain).to_data().into_builder().len(len).buffers(buffers).nulls(nulls);
        builder.align_buffers(true).build().map(make_array).map_err(damaged)
    }

    fn fixed(&mut self, buffer: usize, width: u64, extra_rows: u64) -> Result<Bytes> {
        self.batch.read(self.input, buffer, self.rows.start * width..(self.rows.end + extra_rows) * width)
    }

    fn bits(&mut self, buffer: usize) -> Result<BooleanBuffer> {
        let Range { start, end } = self.rows;
        let bytes = self.batch.read(self.input, buffer, start / 8..end.div_ceil(8))?;
        Ok(BooleanBuffer::new(bytes.into(), (start % 8) as usize, (end - start) as usize))
    }

    fn variable<const WIDTH: usize>(
        &mut self,
        buffer: usize,
        parse: impl Fn([u8; WIDTH]) -> i64,
    ) -> Result<Vec<ArrowBuffer>> {
        let stored = self.fixed(buffer, WIDTH as u64, 1)?;
        let ends = stored.as_chunks().0;
        let (first, last) = (parse(ends[0]), parse(ends[ends.len() - 1]));
        if unsigned(last)?.saturating_sub(unsigned(first)?) > MAX_TEXT_BYTES {
            return Err(too_much_text());
        }
        let bytes = self.batch.read(self.input, buffer + 1, first as u64..last as u64)?;
        let offsets = ends.iter().map(|end| i32::try_from(parse(*end).saturating_sub(first)).unwrap_or(-1)).collect();
        Ok(vec![ArrowBuffer::from_vec::<i32>(offsets), bytes.into()])
    }

    /// `buffers` are the views and then the bytes that they point into.
    fn views(&mut self, buffers: Range<usize>, nulls: Option<&NullBuffer>) -> Result<Vec<ArrowBuffer>> {
        let stored = self.fixed(buffers.start, VIEW_BYTES as u64, 0)?;
        let views =
            || {
                let views = stored.as_chunks().0.iter().enumerate();
                views.map(|(row, view)| {
                    if nulls.is_some_and(|nulls| nulls.is_null(row)) { View::Inline(&[]) } else { View::new(view) }
                })
            };
        let (mut size, mut spans) = (0, BTreeMap::<usize, Range<u64>>::new());
        for view in views() {
            match view {
                View::Inline(value) => size += value.len() as u64,
                View::Stored(buffer, part) => {
                    size += part.end - part.start;
                    let span = spans.entry(buffer).or_insert(part.clone());
                    *span = span.start.min(part.start)..span.end.max(part.end);
                }
            }
        }
        let spread: u64 = spans.values().map(|span| span.end - span.start).sum();
        let mut pieces = vec![(0, Bytes::new()); buffers.len() - 1];
        for (index, span) in spans {
            let piece = pieces.get_mut(index).ok_or_else(|| damaged("a value lies in a buffer that is not there"))?;
            // After a sort the values lie anywhere, and each run of rows would read them all again.
            if spread > 4 * size {
                self.batch.load(self.input, buffers.start + 1 + index)?;
            }
            *piece = (span.start, self.batch.read(self.input, buffers.start + 1 + index, span)?);
        }
        if size > MAX_TEXT_BYTES {
            return Err(too_much_text());
        }
        let (mut offsets, mut bytes) = (vec![0], Vec::with_capacity(size as usize));
        offsets.extend(views().map(|view| {
            bytes.extend_from_slice(match view {
                View::Inline(value) => value,
                View::Stored(buffer, part) => {
                    let (start, piece) = &pieces[buffer];
                    &piece[(part.start - start) as usize..(part.end - start) as usize]
                }
            });
            bytes.len() as i32
        }));
        Ok(vec![ArrowBuffer::from_vec(offsets), ArrowBuffer::from_vec(bytes)])
    }
}

enum View<'a> {
    Inline(&'a [u8]),
    Stored(usize, Range<u64>),
}

impl<'a> View<'a> {
    #[inline]
    fn new(view: &'a [u8; VIEW_BYTES]) -> Self {
        let word = |index: usize| u64::from(u32::from_le_bytes(view.as_chunks().0[index]));
        match word(0) {
            length @ ..=MAX_INLINE_BYTES => Self::Inline(&view[4..][..length as usize]),
            length => Self::Stored(word(2) as usize, word(3)..word(3) + length),
        }
    }
}

pub fn too_much_text() -> Error {
    unsupported("the values of one buffer of rows take more than 2 GiB, or the file is damaged")
        .help("lower the flow's `max_rows`")
}
