//! The groups of whole numbers that lie close together, as keys of tables and dates do, in a plain list. That is a sixth of
//! the size of their hash table, and so stays in the cache.

use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;

const MOST_KEYS: usize = 1 << 22;
/// How much longer than the number of groups the list may be, once it is past a size that costs nothing.
const SLACK: usize = 16;
const SMALL: usize = 1 << 16;

#[derive(Default)]
pub struct Dense {
    first: i64,
    /// By key, from `first` on. [`NO_ROW`] if it is not known here.
    groups: Vec<u32>,
}

impl Dense {
    pub fn size(&self) -> usize {
        self.groups.capacity() * size_of::<u32>()
    }

    /// Each row's group. `find` gives those of the keys that are new here. `None` if the keys do not suit.
    pub fn look_up(&mut self, keys: &Buffer, known: usize, find: impl FnOnce(&Buffer) -> Vec<u32>) -> Option<Vec<u32>> {
        let [column] = keys.columns() else { return None };
        let numbers: Vec<i64> = match column.data_type() {
            _ if column.validity().is_some() => return None,
            DataType::Int32 | DataType::Date => column.values::<i32>().iter().map(|key| i64::from(*key)).collect(),
            DataType::Int64 => column.values().to_vec(),
            _ => return None,
        };
        let place = |first: i64, key: i64| usize::try_from(key.wrapping_sub(first) as u64).unwrap_or(usize::MAX);
        let group = |key: &i64| self.groups.get(place(self.first, *key)).copied().unwrap_or(NO_ROW);
        let mut groups: Vec<u32> = numbers.iter().map(group).collect();
        let missed: Vec<u32> = (0..).zip(&groups).filter(|(_, group)| **group == NO_ROW).map(|(row, _)| row).collect();
        if missed.is_empty() {
            return Some(groups);
        }
        self.cover(missed.iter().map(|row| numbers[*row as usize]), known);
        let found = if missed.len() == keys.rows() { find(keys) } else { find(&keys.take(&missed)) };
        for (row, group) in missed.into_iter().map(|row| row as usize).zip(found) {
            groups[row] = group;
            self.groups.get_mut(place(self.first, numbers[row])).into_iter().for_each(|slot| *slot = group);
        }
        Some(groups)
    }

    /// Makes room for these keys too, unless they lie too far apart.
    fn cover(&mut self, keys: impl Iterator<Item = i64>, known: usize) {
        let (first, end) = (i128::from(self.first), i128::from(self.first) + self.groups.len() as i128);
        let held = if self.groups.is_empty() { (i128::MAX, i128::MIN) } else { (first, end) };
        let (low, high) = keys.map(i128::from).fold(held, |(low, high), key| (low.min(key), high.max(key + 1)));
        if high - low > (known * SLACK).clamp(SMALL, MOST_KEYS) as i128 {
            return;
        }
        if low < held.0 {
            // With room below, keys that descend do not move the list each time.
            let low = (low - (high - low) / 8).max(i64::MIN.into());
            let before = if self.groups.is_empty() { 0 } else { (first - low) as usize };
            self.groups.splice(..0, std::iter::repeat_n(NO_ROW, before));
            self.first = low as i64;
        }
        self.groups.resize((high - i128::from(self.first)) as usize, NO_ROW);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn it_gives_what_the_hash_table_would_wherever_the_keys_lie() {
        let rounds: [&[i64]; 3] =
            [&[500, 510, 500, 20, -30, 70_000, 20], &[i64::MIN, i64::MIN + 9, 0], &[i64::MAX, -1]];
        for keys in rounds {
            let (mut dense, mut table, mut asked) = (Dense::default(), HashMap::new(), 0);
            for keys in keys.iter().chain(keys).chain([&i64::MIN, &i64::MAX]).map(|key| vec![*key; 2]) {
                let find = |keys: &Buffer| {
                    asked += 1;
                    let group = |key: &i64| {
                        let next = table.len() as u32;
                        *table.entry(*key).or_insert(next)
                    };
                    keys.columns()[0].values().iter().map(group).collect()
                };
                let buffer = Buffer::new(2, vec![Column::from_vec(DataType::Int64, keys.clone())]);
                assert_eq!(dense.look_up(&buffer, 0, find), Some(vec![table[&keys[0]]; 2]));
            }
            assert!(asked < 2 * keys.len() + 2);
        }
    }
}
