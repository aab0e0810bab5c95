//! Uploads a large file in parts, which the store joins in one step.

use std::time::Duration;

use penstock_sdk::Result;
use rusty_s3::actions::{CompleteMultipartUploadResponse, CreateMultipartUpload};
use rusty_s3::{Bucket, Credentials, Map, Method, S3Action};
use url::Url;

use super::S3;
use super::store::{document, refusal};
use crate::client::Body;
use crate::transfer::Part;

pub const SMALLEST_PART: u64 = 16 << 20;
const MOST_PARTS: u64 = 10_000;

impl S3 {
    pub(super) fn upload_in_parts(&mut self, whole: Part, path: &str) -> Result<()> {
        let key = self.key(path)?;
        let create = Begin::new(&self.bucket, self.credentials.as_ref(), &key);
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

/// CreateMultipartUpload. The library's own asks for `uploads=1`, where some stores take only an empty value.
struct Begin<'a> {
    bucket: &'a Bucket,
    credentials: Option<&'a Credentials>,
    key: &'a str,
    query: Map<'a>,
    headers: Map<'a>,
}

impl<'a> Begin<'a> {
    fn new(bucket: &'a Bucket, credentials: Option<&'a Credentials>, key: &'a str) -> Self {
        let mut query = Map::new();
        query.insert("uploads", "");
        Self { bucket, credentials, key, query, headers: Map::new() }
    }
}

impl<'a> S3Action<'a> for Begin<'a> {
    const METHOD: Method = Method::Post;

    fn query_mut(&mut self) -> &mut Map<'a> {
        &mut self.query
    }

    fn headers_mut(&mut self) -> &mut Map<'a> {
        &mut self.headers
    }

    fn sign_with_time(&self, lasting: Duration, now: &jiff::Timestamp) -> Url {
        let mut url = self.bucket.object_url(self.key);
        let Some(keys) = self.credentials else {
            url.query_pairs_mut().extend_pairs(self.query.iter());
            return url;
        };
        let (region, seconds) = (self.bucket.region(), lasting.as_secs());
        let (query, headers) = (self.query.iter(), self.headers.iter());
        let (key, secret, token) = (keys.key(), keys.secret(), keys.token());
        rusty_s3::signing::sign(now, Self::METHOD, url, key, secret, token, region, seconds, query, headers)
    }
}
