//! One gzip member out of pieces that were deflated apart. A member for each piece would be simpler, but some
//! readers stop after the first without a word.

use flate2::{Compress, Compression, Crc, FlushCompress};
use penstock_sdk::Result;

/// Deflate, with no name, time or system.
pub const HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];
pub const LEVEL: u32 = 4;

/// Blocks that end on a byte boundary, none of them marked as the last.
pub fn deflate(bytes: &[u8]) -> Result<Vec<u8>> {
    let (mut compressor, mut blocks) = (Compress::new(Compression::new(LEVEL), false), Vec::new());
    // The flush is complete once it leaves room unused.
    while blocks.len() == blocks.capacity() || (compressor.total_in() as usize) < bytes.len() {
        blocks.reserve(bytes.len() / 2 + 1024);
        compressor.compress_vec(&bytes[compressor.total_in() as usize..], &mut blocks, FlushCompress::Sync)?;
    }
    Ok(blocks)
}

/// What ends a member whose content has this checksum.
pub fn trailer(content: Checksum) -> Vec<u8> {
    [&EMPTY_LAST_BLOCK[..], &content.crc.to_le_bytes(), &(content.length as u32).to_le_bytes()].concat()
}

/// A CRC-32. Unlike flate2's, it can be rebuilt from its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checksum {
    pub crc: u32,
    pub length: u64,
}

impl Checksum {
    pub fn of(bytes: &[u8]) -> Self {
        let mut crc = Crc::new();
        crc.update(bytes);
        Self { crc: crc.sum(), length: bytes.len() as u64 }
    }

    /// The checksum of these bytes followed by `next`'s. Each byte that follows multiplies a CRC by x⁸.
    pub fn then(self, next: Self) -> Self {
        const X_TO_THE_8: u32 = 1 << (31 - 8);
        let (mut crc, mut power) = (self.crc, X_TO_THE_8);
        for bit in 0..u64::BITS - next.length.leading_zeros() {
            if next.length >> bit & 1 == 1 {
                crc = multiply(crc, power);
            }
            power = multiply(power, power);
        }
        Self { crc: crc ^ next.crc, length: self.length + next.length }
    }
}

/// The product of two polynomials modulo CRC-32's. The highest bit is x⁰.
fn multiply(a: u32, b: u32) -> u32 {
    const POLYNOMIAL: u32 = 0xEDB8_8320;
    (0..32).fold(0, |product, bit| ((product >> 1) ^ ((product & 1) * POLYNOMIAL)) ^ ((a >> bit & 1) * b))
}
