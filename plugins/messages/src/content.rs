//! Files that are sent whole.

use penstock_sdk::prelude::*;

/// `None` if the file is larger than `limit`.
pub fn read_within(host: &Host, path: &str, limit: usize) -> Result<Option<Bytes>> {
    let file = host.open_file(path)?;
    let length = match file.size() {
        Some(size) if size > limit as u64 => return Ok(None),
        Some(size) => size as usize,
        None => limit + 1,
    };
    Ok(Some(file.read_at(0, length)?).filter(|bytes| bytes.len() <= limit))
}

/// By the file's extension.
pub fn media_type(path: &str) -> &'static str {
    // The composite types promise a structure, and may not be sent in Base64.
    let is_simple = |guess: &&str| !guess.starts_with("message/") && !guess.starts_with("multipart/");
    mime_guess::from_path(path).first_raw().filter(is_simple).unwrap_or("application/octet-stream")
}
