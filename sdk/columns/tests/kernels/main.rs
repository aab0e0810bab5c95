//! The column kernels and the Arrow conversions, against a cell at a time.

#[cfg(feature = "arrow-60")]
mod arrow;
mod gather;

use penstock_columns::{Bitmap, Column, DataType};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TYPES: &str = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 decimal(9,2) decimal(38,7) \
                     string string(40) binary date time timestamp timestamp(7) timestamptz uuid";

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Of any type, with values from all over its range, and with or without NULLs.
fn any_column() -> impl Strategy<Value = Column> {
    let types: Vec<DataType> = TYPES.split_whitespace().map(|name| name.parse().unwrap()).collect();
    let cells = prop::collection::vec((any::<u128>(), prop::bool::weighted(0.8)), 0..200);
    (prop::sample::select(types), cells, any::<bool>()).prop_map(|(data_type, cells, has_nulls)| {
        let validity: Bitmap = cells.iter().map(|(_, is_valid)| *is_valid).collect();
        let seeds: Vec<u128> = cells.iter().map(|(seed, _)| *seed).collect();
        column_of(data_type, &seeds).with_validity(has_nulls.then_some(validity))
    })
}

fn column_of(data_type: DataType, seeds: &[u128]) -> Column {
    let stored = seeds.iter().map(|seed| match data_type.stored_range() {
        Some(range) => range.start().wrapping_add_unsigned(seed % (range.end().abs_diff(*range.start()) + 1)),
        None => *seed as i128,
    });
    match (data_type, data_type.width()) {
        (DataType::Bool, _) => Column::from_bits(stored.map(|value| value % 2 == 0).collect()),
        (DataType::Float32, _) => Column::from_vec(data_type, stored.map(|value| value as f32).collect()),
        (DataType::Float64, _) => Column::from_vec(data_type, stored.map(|value| value as f64).collect()),
        (_, Some(1)) => Column::from_vec(data_type, stored.map(|value| value as u8).collect()),
        (_, Some(2)) => Column::from_vec(data_type, stored.map(|value| value as u16).collect()),
        (_, Some(4)) => Column::from_vec(data_type, stored.map(|value| value as u32).collect()),
        (_, Some(8)) => Column::from_vec(data_type, stored.map(|value| value as u64).collect()),
        (_, Some(_)) => Column::from_vec(data_type, stored.collect()),
        (_, None) => {
            let text = |seed: &u128| format!("é{seed}").chars().take((seed % 30) as usize).collect::<String>();
            let texts: Vec<_> = seeds.iter().map(text).collect();
            Column::from_values(DataType::STRING, &texts).unwrap().with_type(data_type)
        }
    }
}
