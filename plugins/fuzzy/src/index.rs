//! For each trigram, the rows that have it. It is kept as columns, so that workers share one.

use penstock_sdk::prelude::*;

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Index {
    /// Each row's [normalised](crate::text::normalised) text, and the key that must match exactly.
    pub texts: Column,
    pub keys: Column,
    /// Trigrams are hashed to buckets. Where each bucket's rows start among `rows`.
    starts: Column,
    rows: Column,
}

impl Index {
    pub const COLUMNS: usize = 4;

    pub fn new(texts: Column, keys: Column, host: &Host) -> Result<Self> {
        let count = (texts.len() * 4).clamp(1 << 10, 1 << 22).next_power_of_two();
        let (mut starts, mut found) = (vec![0_u32; count + 1], Vec::new());
        let mut each_bucket = |visit: &mut dyn FnMut(usize, u32)| {
            (0..texts.len()).try_for_each(|row| {
                buckets(texts.texts().get(row), keys.binaries().get(row), count, &mut found);
                found.iter().for_each(|bucket| visit(*bucket, row as u32));
                if row % 100_000 == 0 { host.go_on() } else { Ok(()) }
            })
        };
        each_bucket(&mut |bucket, _| starts[bucket + 1] += 1)?;
        (0..count).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        let (mut rows, mut ends) = (vec![0_u32; starts[count] as usize], starts.clone());
        each_bucket(&mut |bucket, row| {
            rows[ends[bucket] as usize] = row;
            ends[bucket] += 1;
        })?;
        Ok(Self {
            texts,
            keys,
            starts: Column::from_vec(DataType::UInt32, starts),
            rows: Column::from_vec(DataType::UInt32, rows),
        })
    }

    pub fn to_columns(&self) -> Vec<Column> {
        [&self.texts, &self.keys, &self.starts, &self.rows].map(Column::clone).into()
    }

    pub fn from_columns(columns: &[Column]) -> Self {
        let [texts, keys, starts, rows] = std::array::from_fn(|index| columns[index].clone());
        Self { texts, keys, starts, rows }
    }

    /// The buckets of a text's trigrams, those with the fewest rows first.
    pub fn rarest(&self, text: &str, key: &[u8], found: &mut Vec<usize>) {
        buckets(text, key, self.starts.len() - 1, found);
        found.sort_by_key(|bucket| self.rows_of(*bucket).len());
    }

    pub fn rows_of(&self, bucket: usize) -> &[u32] {
        let starts = self.starts.values::<u32>();
        &self.rows.values()[starts[bucket] as usize..starts[bucket + 1] as usize]
    }
}

/// The rows that are to be indexed, as one buffer. Its size also bounds the index's 32-bit positions.
pub fn whole(pieces: &[Buffer]) -> Result<Buffer> {
    if pieces.iter().map(|piece| piece.size() as u64).sum::<u64>() > i32::MAX as u64 {
        let error = Error::new("fuzzy.too_large", "the texts to be matched take over 2 GiB");
        return Err(error.help("split the rows by a column that must match exactly"));
    }
    Ok(Buffer::concat(pieces))
}

/// Each word is padded, so its ends count and its place among the words does not.
fn buckets(text: &str, key: &[u8], count: usize, found: &mut Vec<usize>) {
    let salt = key.iter().fold(0, |hash: u64, byte| (hash.rotate_left(5) ^ u64::from(*byte)).wrapping_mul(MULTIPLIER));
    found.clear();
    for word in text.split_ascii_whitespace() {
        let mut trigram = 0;
        for letter in word.chars().chain([' ']) {
            trigram = (trigram << 21 | letter as u64) & (u64::MAX >> 1);
            let hash = (trigram ^ salt).wrapping_mul(MULTIPLIER);
            found.push(((hash ^ hash >> 32).wrapping_mul(MULTIPLIER) >> (64 - count.ilog2())) as usize);
        }
    }
    found.sort_unstable();
    found.dedup();
}
