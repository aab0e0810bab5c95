//! Reading in pieces, so that a task on a large file can be stopped.

use std::io::{BufRead, BufReader};

use penstock_sdk::InputFile;
use penstock_sdk::prelude::*;

pub const PIECE_BYTES: usize = 256 << 10;

pub fn open(host: &Host, path: &str) -> Result<BufReader<InputFile>> {
    Ok(BufReader::with_capacity(PIECE_BYTES, host.open_file(path)?))
}

/// Gives all that is left to `take`, in pieces that are never empty.
pub fn each_piece(reader: &mut impl BufRead, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    loop {
        let piece = reader.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(());
        }
        take(piece)?;
        reader.consume(length);
    }
}

/// Opens a file whose line ends are to be touched, unless that would plainly ruin it.
pub fn open_text(host: &Host, path: &str) -> Result<BufReader<InputFile>> {
    let mut reader = open(host, path)?;
    let (what, help) = match reader.fill_buf()? {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            ("UTF-16 text", "use a flat file source and destination, which read UTF-16")
        }
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => ("compressed", "leave it out, or unzip it first"),
        _ => return Ok(reader),
    };
    Err(Error::new("file.not_text", format!("{path} is {what}, and working on its line ends would ruin it")).help(help))
}
