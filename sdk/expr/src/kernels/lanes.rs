//! Loops without branches, shaped so that the compiler vectorises them.
//! A slice of one value stands for that value in every row.

use penstock_columns::Bitmap;
use penstock_columns::cpu::tuned;

#[inline(always)]
pub fn map<A: Copy, R>(values: &[A], operation: impl Fn(A) -> R) -> Vec<R> {
    values.iter().map(|value| operation(*value)).collect()
}

/// As [`map`], with the processor's widest vectors. That doubles the code, so it is for the usual operations.
#[inline(always)]
pub fn map_tuned<A: Copy, R: Copy + Default>(values: &[A], operation: impl Fn(A) -> R) -> Vec<R> {
    let mut results = vec![R::default(); values.len()];
    tuned(
        #[inline(always)]
        |_| {
            for (result, value) in results.iter_mut().zip(values) {
                *result = operation(*value);
            }
        },
    );
    results
}

#[inline(always)]
pub fn map2<A: Copy, R>(left: &[A], right: &[A], operation: impl Fn(A, A) -> R) -> Vec<R> {
    match (left, right) {
        (_, &[right]) => map(left, move |left| operation(left, right)),
        (&[left], _) => map(right, move |right| operation(left, right)),
        _ => left.iter().zip(right).map(|(left, right)| operation(*left, *right)).collect(),
    }
}

#[inline(always)]
pub fn test<A: Copy>(values: &[A], holds: impl Fn(A) -> bool) -> Bitmap {
    tuned(
        #[inline(always)]
        |avx2| {
            let Some(avx2) = avx2 else { return pack(&map(values, &holds)) };
            let (blocks, rest) = values.as_chunks::<64>();
            let mut words = vec![0; blocks.len() + 1];
            for (word, block) in words.iter_mut().zip(blocks) {
                let mut flags = [0; 64];
                for (flag, value) in flags.iter_mut().zip(block) {
                    *flag = u8::from(holds(*value)).wrapping_neg();
                }
                *word = avx2.find(&flags, u8::MAX);
            }
            words[blocks.len()] = rest.iter().rev().fold(0, |word, value| word << 1 | u64::from(holds(*value)));
            Bitmap::from_words(words, values.len())
        },
    )
}

#[inline(always)]
pub fn test2<A: Copy>(left: &[A], right: &[A], holds: impl Fn(A, A) -> bool) -> Bitmap {
    match (left, right) {
        (_, &[right]) => test(left, move |left| holds(left, right)),
        _ => pack(&map2(left, right, holds)),
    }
}

fn pack(flags: &[bool]) -> Bitmap {
    // The product gathers the low bit of each of eight bytes in its top byte.
    let byte = |flags: &[bool; 8]| u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let word = |block: &[bool; 64]| block.as_chunks().0.iter().rev().fold(0, |word, flags| word << 8 | byte(flags));
    let (blocks, rest) = flags.as_chunks();
    let last = rest.iter().rev().fold(0, |word, flag| word << 1 | u64::from(*flag));
    Bitmap::from_words(blocks.iter().map(word).chain([last]).collect(), flags.len())
}

/// Visits the rows whose bit is set.
#[inline(always)]
pub fn each_one(bits: &Bitmap, mut visit: impl FnMut(usize)) {
    for (index, mut word) in bits.words().iter().copied().enumerate() {
        while word != 0 {
            visit(index * 64 + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}
