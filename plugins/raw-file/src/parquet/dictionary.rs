//! Numbering a column's distinct values.

/// A column whose distinct values take more than this in one row group gains little from a dictionary.
pub const MOST_BYTES: usize = 128 << 10;
/// Twice the most values that fit.
const SLOTS: usize = 1 << 16;
const MOST_PROBES: usize = 32;
/// If nearly all of the first so many values differ, the rest will too.
const TRIAL: usize = 4096;

/// The values of a column, by row.
pub trait Values {
    /// Equal for equal values, and quick to make.
    fn print(&self, row: usize) -> [u64; 2];

    /// For rows of one print.
    fn are_equal(&self, a: usize, b: usize) -> bool;

    /// As Parquet's plain encoding has it.
    fn size(&self, row: usize) -> usize;

    fn write_plain(&self, rows: &[u32], out: &mut Vec<u8>);
}

pub struct Dictionary {
    /// A row of each distinct value.
    pub entries: Vec<u32>,
    /// For each of the rows, its entry.
    pub indices: Vec<u16>,
}

impl Dictionary {
    /// `None` if it would not pay.
    pub fn of(values: &impl Values, rows: &[u32]) -> Option<Self> {
        const EMPTY: u16 = u16::MAX;
        let (mut slots, mut prints, mut bytes) = (vec![EMPTY; SLOTS], Vec::<[u64; 2]>::new(), 0);
        let (mut entries, mut indices) = (Vec::new(), vec![0; rows.len()]);
        'rows: for (done, (index, row)) in indices.iter_mut().zip(rows).enumerate() {
            let print = values.print(*row as usize);
            let mixed = print[0] ^ print[1].wrapping_mul(0xff51_afd7_ed55_8ccd).rotate_left(29);
            let home = (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
            for slot in home..home + MOST_PROBES {
                let slot = &mut slots[slot % SLOTS];
                if *slot == EMPTY {
                    bytes += values.size(*row as usize);
                    if bytes > MOST_BYTES || (done >= TRIAL && entries.len() > done / 20 * 19) {
                        return None;
                    }
                    *slot = entries.len() as u16;
                    entries.push(*row);
                    prints.push(print);
                }
                let entry = usize::from(*slot);
                if prints[entry] == print && values.are_equal(entries[entry] as usize, *row as usize) {
                    *index = *slot;
                    continue 'rows;
                }
            }
            return None;
        }
        Some(Self { entries, indices }).filter(|dictionary| !dictionary.entries.is_empty())
    }
}
