//! What is appended to a file, known well enough to find it there again although others append too.

use std::io::{self, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Checked, World, file_error};

#[derive(Serialize, Deserialize)]
pub(crate) struct Addition {
    /// As the package writes it.
    pub file: String,
    offset: u64,
    length: u64,
    sha256: String,
}

/// The bytes of one so far.
#[derive(Clone, Default)]
pub(super) struct Added {
    length: u64,
    hasher: Sha256,
}

impl Added {
    pub fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.hasher.update(bytes);
    }

    /// `None` if there are none.
    pub fn at(self, file: &str, offset: u64) -> Option<Addition> {
        let Self { length, hasher } = self;
        (length > 0).then(|| Addition { file: file.into(), offset, length, sha256: format!("{:x}", hasher.finalize()) })
    }
}

impl Addition {
    pub fn took_place(&self, world: &World) -> Checked<bool> {
        let place = world.place(&self.file)?;
        if place.inspect(&self.file)?.is_none() {
            return Ok(false);
        }
        let (mut file, mut hasher) = (place.fetch(&self.file)?, Sha256::new());
        let read =
            file.seek(SeekFrom::Start(self.offset)).and_then(|_| io::copy(&mut file.take(self.length), &mut hasher));
        read.map_err(|error| file_error("read", &self.file, &error))?;
        Ok(format!("{:x}", hasher.finalize()) == self.sha256)
    }
}
