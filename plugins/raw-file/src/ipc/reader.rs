//! An open file, giving columns of our own.

use std::collections::HashMap;
use std::ops::Range;

use arrow_schema::{DataType as ArrowType, Field as ArrowField, Schema};
use penstock_sdk::InputFile;
use penstock_sdk::columns::NO_ROW;
use penstock_sdk::columns::arrow_60::{BadValue, column_from_arrow};
use penstock_sdk::prelude::*;

use super::batch::BatchLayout;
use super::decode::{Decoder, too_much_text};
use super::file::{Envelope, Form, Index};
use super::{ReadAt, damaged, unsupported};
use crate::format::{Converted, Format, Part, Selection, changed};

pub struct Reader {
    input: Box<dyn ReadAt>,
    index: Index,
    /// The batch last read, by its number.
    current: Option<(usize, BatchLayout)>,
    dictionaries: HashMap<Selection, Dictionary>,
}

/// A dictionary as the file's first `messages` dictionary messages leave it.
struct Dictionary {
    messages: usize,
    values: Column,
    bad: Vec<BadValue>,
    longest: usize,
}

impl Format for Reader {
    fn source() -> ComponentInfo {
        ComponentInfo::new("raw-file-source", "Reads Arrow IPC files")
    }

    fn recognises(input: &InputFile) -> Result<bool> {
        Ok(Form::of(input)?.is_some())
    }

    fn from_file(input: InputFile) -> Result<Self> {
        Self::open(input)
    }

    fn schema(&self) -> &Schema {
        &self.index.schema
    }

    fn batch_count(&self) -> usize {
        self.index.batches.len()
    }

    fn rows_in(&mut self, batch: usize) -> Result<u64> {
        Ok(layout(&mut self.current, &*self.input, &self.index, batch)?.rows)
    }

    fn size_of(&mut self, batch: usize, columns: &[Selection]) -> Result<u64> {
        let layout = layout(&mut self.current, &*self.input, &self.index, batch)?;
        Ok(columns.iter().map(|column| layout.stored_size(column.position)).fold(0, u64::saturating_add))
    }

    /// Reading any of a compressed column's rows takes reading all of them.
    fn pieces_together(&mut self, batch: usize) -> Result<u64> {
        Ok(if layout(&mut self.current, &*self.input, &self.index, batch)?.is_compressed() { u64::MAX } else { 1 })
    }

    fn read_part(&mut self, part: &Part<'_>, mut visit: impl FnMut(Range<u64>, Vec<Converted>)) -> Result<()> {
        for piece in part.pieces() {
            let columns = part.columns.iter().map(|column| self.read(part.batch, piece.clone(), *column));
            visit(piece.clone(), columns.collect::<Result<_>>()?);
        }
        Ok(())
    }
}

impl Reader {
    pub fn open(input: impl ReadAt + 'static) -> Result<Self> {
        Ok(Self { index: Index::read(&input)?, input: Box::new(input), current: None, dictionaries: HashMap::new() })
    }

    pub fn read(&mut self, batch: usize, rows: Range<u64>, selection: Selection) -> Result<Converted> {
        let field = self.index.schema.fields()[selection.position].clone();
        self.read_field(batch, rows, selection, &field).map_err(|error| error.column(field.name()))
    }

    fn read_field(
        &mut self,
        batch: usize,
        rows: Range<u64>,
        selection: Selection,
        field: &ArrowField,
    ) -> Result<Converted> {
        let layout = layout(&mut self.current, &*self.input, &self.index, batch)?;
        if rows.end > layout.rows {
            return Err(changed());
        }
        let mut decoder = Decoder { input: &*self.input, batch: layout, rows };
        let ArrowType::Dictionary(key_type, value_type) = field.data_type() else {
            let array = decoder.decode(selection.position, field.data_type())?;
            return column_from_arrow(&array, field, selection.data_type).map_err(damaged);
        };
        let keys = decoder.decode(selection.position, key_type)?;
        let key_field = ArrowField::new("", keys.data_type().clone(), true);
        let (keys, bad_keys) = column_from_arrow(&keys, &key_field, DataType::UInt32).map_err(damaged)?;
        let dictionary = self.dictionary(batch, selection, field, value_type)?;
        let key = |(row, key): (usize, &u32)| match keys.is_null(row) {
            true => Some(NO_ROW),
            false => ((*key as usize) < dictionary.values.len()).then_some(*key),
        };
        let keys: Option<Vec<u32>> = keys.values().iter().enumerate().map(key).collect();
        dictionary
            .take(&keys.filter(|_| bad_keys.is_empty()).ok_or_else(|| damaged("a key lies outside its dictionary"))?)
    }

    /// A stream may replace a dictionary between batches, and a file may put it after them.
    fn dictionary(
        &mut self,
        batch: usize,
        selection: Selection,
        field: &ArrowField,
        value_type: &ArrowType,
    ) -> Result<&Dictionary> {
        let Index { dictionaries: positions, batches, dictionary_ids, has_footer, .. } = &self.index;
        let messages = if *has_footer {
            positions.len()
        } else {
            positions.partition_point(|position| *position < batches[batch])
        };
        let mut dictionary = (self.dictionaries.remove(&selection).filter(|known| known.messages <= messages))
            .unwrap_or_else(|| Dictionary::empty(selection.data_type));
        for position in &positions[dictionary.messages..messages] {
            let missing = || damaged("a dictionary is not where the footer says");
            let envelope = Envelope::read(&*self.input, *position)?.ok_or_else(missing)?;
            let message = envelope.message()?.header_as_dictionary_batch().ok_or_else(missing)?;
            if Some(message.id()) != dictionary_ids[selection.position] {
                continue;
            }
            let data = message.data().ok_or_else(missing)?;
            let mut layout = BatchLayout::new(&*self.input, &envelope, data, [value_type].into_iter())?;
            let array =
                Decoder { input: &*self.input, rows: 0..layout.rows, batch: &mut layout }.decode(0, value_type)?;
            if !message.isDelta() {
                dictionary = Dictionary::empty(selection.data_type);
            }
            dictionary.extend(column_from_arrow(&array, field, selection.data_type).map_err(damaged)?)?;
        }
        dictionary.messages = messages;
        Ok(self.dictionaries.entry(selection).or_insert(dictionary))
    }
}

fn layout<'a>(
    current: &'a mut Option<(usize, BatchLayout)>,
    input: &dyn ReadAt,
    index: &Index,
    batch: usize,
) -> Result<&'a mut BatchLayout> {
    let layout = match current.take() {
        Some((known, layout)) if known == batch => layout,
        _ => {
            let missing = || damaged("a record batch is not where the footer says");
            let envelope =
                Envelope::read(input, *index.batches.get(batch).ok_or_else(changed)?)?.ok_or_else(missing)?;
            let message = envelope.message()?.header_as_record_batch().ok_or_else(missing)?;
            BatchLayout::new(input, &envelope, message, index.schema.fields().iter().map(|field| field.data_type()))?
        }
    };
    Ok(&mut current.insert((batch, layout)).1)
}

impl Dictionary {
    fn empty(data_type: DataType) -> Self {
        Self { messages: 0, values: Column::nulls(data_type, 0), bad: Vec::new(), longest: 0 }
    }

    fn extend(&mut self, (values, mut bad): Converted) -> Result<()> {
        if self.values.size().saturating_add(values.size()) > i32::MAX as usize {
            return Err(unsupported("a dictionary takes more than 2 GiB").help("write the column without a dictionary"));
        }
        if values.data_type().is_string() || values.data_type() == DataType::Binary {
            self.longest = values.binaries().iter().map(<[u8]>::len).fold(self.longest, usize::max);
        }
        bad.iter_mut().for_each(|bad| bad.row += self.values.len() as u32);
        self.bad.extend(bad);
        self.values = Column::concat(&[self.values.clone(), values]);
        Ok(())
    }

    fn take(&self, keys: &[u32]) -> Result<Converted> {
        let most = i32::MAX as u64;
        let lengths =
            keys.iter().filter(|key| **key != NO_ROW).map(|key| self.values.binaries().get(*key as usize).len() as u64);
        if self.longest as u64 * keys.len() as u64 > most && lengths.sum::<u64>() > most {
            return Err(too_much_text());
        }
        let used = (0..).zip(keys).filter_map(|(row, key)| {
            let mut bad = self.bad[self.bad.binary_search_by_key(key, |bad| bad.row).ok()?].clone();
            bad.row = row;
            Some(bad)
        });
        Ok((self.values.take_or_null(keys), used.collect()))
    }
}
