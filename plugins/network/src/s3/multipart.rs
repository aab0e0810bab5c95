//! Uploads a large file in parts, which the store joins in one step.

use penstock_sdk::Result;
use rusty_s3::actions::{CompleteMultipartUploadResponse, CreateMultipartUpload};

use super::S3;
use super::store::{document, refusal};
use crate::client::Body;
use crate::transfer::Part;

pub const SMALLEST_PART: u64 = 16 << 20;
const MOST_PARTS: u64 = 10_000;

impl S3 {
    pub(super) fn upload_in_parts(&mut self, whole: Part, path: &str) -> Result<()> {
        let key = self.key(path)?;
        let create = self.bucket.create_multipart_upload(self.credentials.as_ref(), &key);
        let (server, text) = document(self.store.demand(&create, Body::NONE, "store", path)?)?;
        let upload = CreateMultipartUpload::parse_response(&text).map_err(|cause| server.garbled(&cause))?;
        let sent = self.send_parts(whole, path, upload.upload_id());
        if sent.is_err() {
            // Parts cannot be seen, but are paid for until they are removed.
            let abort = self.bucket.abort_multipart_upload(self.credentials.as_ref(), &key, upload.upload_id());
            if let Err(error) = self.store.demand(&abort, Body::NONE, "drop the parts of", path) {
                self.store.host.warn(format!("the unfinished upload of {path} is left in the bucket: {error}"));
            }
        }
        sent
    }

    fn send_parts(&mut self, whole: Part, path: &str, upload: &str) -> Result<()> {
        let (key, credentials) = (self.key(path)?, self.credentials.as_ref());
        let (size, mut tags) = (SMALLEST_PART.max(whole.length.div_ceil(MOST_PARTS)), Vec::new());
        for (number, start) in (1..).zip((0..whole.length).step_by(size as usize)) {
            let part = Part { start, length: size.min(whole.length - start), ..whole };
            let action = self.bucket.upload_part(credentials, &key, number, upload);
            let response = self.store.demand(&action, Body::File(part), "store", path)?;
            let tag = response.header("etag").ok_or_else(|| response.server.garbled(&"it gave a part no ETag"))?;
            tags.push(tag.to_owned());
        }
        let complete =
            self.bucket.complete_multipart_upload(credentials, &key, upload, tags.iter().map(String::as_str));
        let parts = complete.clone().body();
        let (server, text) = document(self.store.demand(&complete, Body::Bytes(parts.as_bytes()), "store", path)?)?;
        // The status is sent before the parts are joined, so only the body tells of a failure.
        match CompleteMultipartUploadResponse::parse(text.trim_start()) {
            Ok(_) => Ok(()),
            Err(_) => Err(refusal(&server, &text, "it did not confirm the upload", "store", path)),
        }
    }
}
