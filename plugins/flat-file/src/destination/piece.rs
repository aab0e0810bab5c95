//! A run of the file's bytes, as it travels from a worker to the instance that writes.

use penstock_sdk::prelude::*;

use super::gzip::{self, Checksum};
use super::properties::Settings;
use crate::options::Compression;

#[derive(Default)]
pub struct Piece<B = Vec<u8>> {
    /// In the file's encoding, and deflated if the file is gzip.
    pub bytes: B,
    /// Of the bytes before they were deflated.
    pub checksum: Checksum,
    pub blank_rows: u64,
    /// The first column with a value that a reader cannot tell from its padding.
    pub blending_column: Option<usize>,
}

/// The other fields follow the bytes, so that those need not move.
const FOOTER_WORDS: usize = 4;

impl Piece {
    pub fn new(settings: &Settings, utf8: Vec<u8>) -> Result<Self> {
        let bytes = settings.charset.encode(utf8)?;
        let (bytes, checksum) = match settings.compression {
            Compression::Gzip => (gzip::deflate(&bytes)?, Checksum::of(&bytes)),
            Compression::None | Compression::Zip => (bytes, Checksum::default()),
        };
        Ok(Self { bytes, checksum, ..Self::default() })
    }

    pub fn into_message(mut self) -> Bytes {
        let column = self.blending_column.map_or(0, |index| index as u64 + 1);
        let footer: [_; FOOTER_WORDS] = [self.checksum.crc.into(), self.checksum.length, self.blank_rows, column];
        self.bytes.reserve_exact(8 * FOOTER_WORDS);
        self.bytes.extend_from_slice(footer.map(u64::to_le_bytes).as_flattened());
        self.bytes.into()
    }
}

impl Piece<Bytes> {
    pub fn from_message(mut bytes: Bytes) -> Self {
        let footer = bytes.split_off(bytes.len() - 8 * FOOTER_WORDS);
        let [crc, length, blank_rows, column]: [_; FOOTER_WORDS] =
            std::array::from_fn(|word| u64::from_le_bytes(footer.as_chunks().0[word]));
        let checksum = Checksum { crc: crc as u32, length };
        Self { bytes, checksum, blank_rows, blending_column: (column as usize).checked_sub(1) }
    }
}
