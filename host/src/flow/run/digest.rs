//! A digest of rows that does not depend on their order or on how they are cut into buffers.
//!
//! Databases keep it from one run to the next, so it must never change.

use penstock_columns::{Buffer, Column, DataType};

fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn mix_bytes(state: u64, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    let state = words.iter().fold(state, |state, word| mix(state, u64::from_le_bytes(*word)));
    mix(state, rest.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)))
}

fn mix_column<'a>(states: &mut [u64], column: &Column, values: impl Iterator<Item = &'a [u8]>) {
    for (row, (state, value)) in states.iter_mut().zip(values).enumerate() {
        *state = if column.is_null(row) { mix(*state, 0) } else { mix_bytes(*state, value) };
    }
}

pub(super) fn digest(buffer: &Buffer) -> u64 {
    if buffer.columns().iter().all(Column::is_pruned) {
        return 0;
    }
    let mut states = vec![0; buffer.rows()];
    for column in buffer.columns().iter().filter(|column| !column.is_pruned()) {
        match (column.data_type(), column.data_type().width()) {
            (DataType::Bool, _) => {
                let bits = (0..column.len()).map(|row| if column.bits().get(row) { &[1][..] } else { &[0] });
                mix_column(&mut states, column, bits);
            }
            (_, Some(width)) => mix_column(&mut states, column, column.to_parts().values.chunks_exact(width)),
            (_, None) => mix_column(&mut states, column, column.binaries().iter()),
        }
    }
    states.into_iter().fold(0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(rows: &[(Option<i32>, Option<&str>)]) -> Buffer {
        let numbers = Column::from_values(DataType::Int32, rows.iter().map(|row| row.0)).unwrap();
        Buffer::new(
            rows.len(),
            vec![numbers, Column::from_values(DataType::STRING, rows.iter().map(|row| row.1)).unwrap()],
        )
    }

    #[test]
    fn order_and_cuts_do_not_count_but_every_value_does() {
        let all = rows(&[(Some(1), Some("a long piece of text")), (None, Some("")), (Some(0), None)]);
        assert_eq!(digest(&all), digest(&all.take(&[2, 0, 1])));
        assert_eq!(digest(&all), digest(&all.slice(0..1)).wrapping_add(digest(&all.slice(1..3))));
        assert_ne!(
            digest(&all),
            digest(&rows(&[(Some(1), Some("a long piece of text")), (Some(0), Some("")), (None, None)]))
        );
        assert_ne!(digest(&rows(&[(None, Some(""))])), digest(&rows(&[(None, None)])));
        assert_eq!(digest(&all), 13_735_560_144_804_380_947, "stored positions depend on this value");
    }
}
