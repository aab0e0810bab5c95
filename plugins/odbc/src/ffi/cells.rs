//! The memory that a column of values crosses to or from a driver in.

use super::api::Pointer;

/// A C type. Decimals, times and UUIDs cross as text, which every driver converts with no loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i16)]
pub enum Carrier {
    Bit = -7,
    Int64 = -25,
    Float32 = 7,
    Float64 = 8,
    /// A byte a character, or UTF-8.
    Narrow = 1,
    Utf16 = -8,
    Binary = -2,
}

impl Carrier {
    /// A driver steps through an array of these by their size, whatever it is told.
    pub fn fixed_width(self) -> Option<usize> {
        match self {
            Self::Bit => Some(1),
            Self::Float32 => Some(4),
            Self::Int64 | Self::Float64 => Some(8),
            Self::Narrow | Self::Utf16 | Self::Binary => None,
        }
    }

    /// The bytes of the NUL that a driver ends a value with.
    fn terminator(self) -> usize {
        match self {
            Self::Narrow => 1,
            Self::Utf16 => 2,
            _ => 0,
        }
    }
}

/// What a driver has put in a cell.
#[derive(Debug, PartialEq)]
pub enum Cell<'a> {
    Null,
    Whole(&'a [u8]),
    /// The start of a value that is longer than the cell.
    Cut(&'a [u8]),
}

const NULL_DATA: isize = -1;

/// Cells of one width, each with a length.
pub struct Cells {
    carrier: Carrier,
    width: usize,
    /// Words, so that every carrier is aligned.
    data: Vec<u64>,
    lengths: Vec<isize>,
}

impl Cells {
    /// NULLs, each with room for a value of so many bytes.
    pub fn new(carrier: Carrier, rows: usize, bytes: usize) -> Self {
        let width = Self::width_for(carrier, bytes);
        Self { carrier, width, data: vec![0; (rows * width).div_ceil(8) + 1], lengths: vec![NULL_DATA; rows] }
    }

    pub fn width_for(carrier: Carrier, bytes: usize) -> usize {
        carrier.fixed_width().unwrap_or((bytes.max(1) + carrier.terminator()).next_multiple_of(2))
    }

    pub fn carrier(&self) -> Carrier {
        self.carrier
    }

    pub fn rows(&self) -> usize {
        self.lengths.len()
    }

    fn room(&self) -> usize {
        self.width - self.carrier.terminator()
    }

    fn cell(&mut self, row: usize) -> &mut [u8] {
        let room = self.room();
        &mut bytemuck::cast_slice_mut(&mut self.data)[row * self.width..][..room]
    }

    /// Panics if there is no room.
    pub fn set(&mut self, row: usize, bytes: &[u8]) {
        self.cell(row)[..bytes.len()].copy_from_slice(bytes);
        self.lengths[row] = bytes.len() as isize;
    }

    /// As UTF-16, which takes at most twice the bytes of UTF-8. Panics if there is no room.
    pub fn set_text(&mut self, row: usize, text: &str) {
        let units: &mut [u16] = bytemuck::cast_slice_mut(self.cell(row));
        let count = text.encode_utf16().enumerate().map(|(index, unit)| units[index] = unit).count();
        self.lengths[row] = 2 * count as isize;
    }

    /// The bytes of the longest value that was set.
    pub fn longest(&self) -> usize {
        self.lengths.iter().fold(0, |longest, length| longest.max(*length)) as usize
    }

    pub fn get(&self, row: usize) -> Cell<'_> {
        let cell = &bytemuck::cast_slice(&self.data)[row * self.width..][..self.room()];
        match self.lengths[row] {
            NULL_DATA => Cell::Null,
            _ if self.carrier.fixed_width().is_some() => Cell::Whole(cell),
            // Another negative length says that the driver does not know how much is left.
            length => cell.get(..length as usize).map_or(Cell::Cut(cell), Cell::Whole),
        }
    }

    /// The values, the width of each, and their lengths.
    pub(super) fn expose(&mut self) -> (Pointer, isize, *mut isize) {
        (self.data.as_mut_ptr().cast(), self.width as isize, self.lengths.as_mut_ptr())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_empty_and_cut_values_differ() {
        let mut cells = Cells::new(Carrier::Utf16, 5, 4);
        cells.set_text(1, "");
        cells.set_text(2, "😀");
        cells.lengths[3..].copy_from_slice(&[6, -4]);
        assert_eq!(cells.get(0), Cell::Null);
        assert_eq!(cells.get(1), Cell::Whole(&[]));
        assert_eq!(cells.get(2), Cell::Whole(bytemuck::cast_slice(&[0xd83du16, 0xde00])));
        assert_eq!((cells.get(3), cells.get(4)), (Cell::Cut(&[0; 4]), Cell::Cut(&[0; 4])));
    }
}
