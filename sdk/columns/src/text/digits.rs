//! Whole numbers to digits, eight at a time.

pub const ZEROS: u64 = 0x3030_3030_3030_3030;
pub const E4: u64 = 10_000;
pub const E8: u64 = 100_000_000;

/// The values of each number's four digits. Looking them up takes half the time of working them out.
static FOURS: [u32; E4 as usize] = {
    let mut fours = [0; E4 as usize];
    let mut number = 0;
    while number < E4 as u32 {
        fours[number as usize] =
            (number / 1000) | (number / 100 % 10) << 8 | (number / 10 % 10) << 16 | (number % 10) << 24;
        number += 1;
    }
    fours
};

/// The values of the eight digits of a number below [`E8`], the first in the lowest byte.
#[inline(always)]
pub fn spread(number: u64) -> u64 {
    let (high, low) = (number as u32 / E4 as u32, number as u32 % E4 as u32);
    u64::from(FOURS[high as usize]) | u64::from(FOURS[low as usize]) << 32
}

/// Appends the first `len` bytes of `block`. A copy of fixed size needs no call to `memcpy`.
#[inline(always)]
pub fn push_block<const N: usize>(block: &[u8; N], len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(block);
    out.truncate(end);
}

/// Appends a number below [`E8`] in at least `width` digits, 1 to 8.
#[inline(always)]
fn push_short(number: u64, width: usize, out: &mut Vec<u8>) {
    let values = spread(number);
    let skipped = (values.trailing_zeros() as usize / 8).min(8 - width);
    push_block(&((values | ZEROS) >> (8 * skipped)).to_le_bytes(), 8 - skipped, out);
}

/// Appends a number in at least `width` digits, 1 or more.
#[inline(always)]
pub fn push_padded(number: u64, width: usize, out: &mut Vec<u8>) {
    if number < E8 && width <= 8 { push_short(number, width, out) } else { push_long(number, width, out) }
}

fn push_long(number: u64, width: usize, out: &mut Vec<u8>) {
    push_padded(number / E8, width.saturating_sub(8).max(1), out);
    push_short(number % E8, 8, out);
}

/// As [`push_padded`], for any size.
pub fn push_wide(number: u128, width: usize, out: &mut Vec<u8>) {
    const E16: u128 = (E8 * E8) as u128;
    match u64::try_from(number) {
        Ok(number) => push_padded(number, width, out),
        Err(_) => {
            let high = number / E16;
            push_wide(high, width.saturating_sub(16).max(1), out);
            push_padded((number - high * E16) as u64, 16, out);
        }
    }
}

/// Where one short value is written. Whole words are stored, so what follows the value is overwritten.
pub type Room = [u8; 48];

#[inline(always)]
pub fn put_word(room: &mut Room, at: usize, word: u64) {
    room[at..at + 8].copy_from_slice(&word.to_le_bytes());
}

/// Writes `units` with `places` digits, 0 to 7, after `mark`, and returns the end. It has no branch that
/// depends on the value, which may have up to `DIGITS` digits (4, 8 or 16) and be negative only if `SIGNED`.
#[inline(always)]
pub fn put_number<const SIGNED: bool, const DIGITS: u32>(
    room: &mut Room,
    mut at: usize,
    units: i64,
    (places, mark): (usize, u8),
) -> usize {
    let places = places & 7;
    let mut magnitude = units as u64;
    if SIGNED {
        room[at] = b'-';
        (at, magnitude) = (at + usize::from(units < 0), units.unsigned_abs());
    }
    // Marks the first digit that is written even if it is zero.
    let mut kept = 1 << (8 * (7 - places));
    if DIGITS > 8 {
        let high = spread(magnitude / E8);
        let skipped = high.trailing_zeros() / 8;
        put_word(room, at, (high | ZEROS).wrapping_shr(8 * skipped));
        (at, magnitude, kept) = (at + 8 - skipped as usize, magnitude % E8, kept | u64::from(high != 0));
    }
    let values = if DIGITS > 4 { spread(magnitude) } else { u64::from(FOURS[magnitude as usize]) << 32 };
    let skipped = (values | kept).trailing_zeros() as usize / 8;
    put_word(room, at, (values | ZEROS) >> (8 * skipped));
    at += 8 - skipped;
    if places == 0 {
        return at;
    }
    put_word(room, at - places, (values | ZEROS) >> (8 * (8 - places)) << 8 | u64::from(mark));
    at + 1
}
