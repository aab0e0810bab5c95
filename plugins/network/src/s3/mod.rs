//! The `s3` connection.

mod multipart;
mod properties;
mod store;

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, InputFile, OutputFile, split_path};
use rusty_s3::actions::{ListObjectsV2, ListObjectsV2Response};
use rusty_s3::{Bucket, Credentials};

use self::properties::Properties;
use self::store::{Store, document};
use crate::client::{Body, Client};
use crate::server::time_limit;
use crate::transfer::Part;

pub struct S3 {
    bucket: Bucket,
    prefix: String,
    credentials: Option<Credentials>,
    store: Store,
}

impl S3 {
    /// A file's key. The root has none: a request for an empty key would list, make or remove the bucket.
    fn key(&self, path: &str) -> Result<String> {
        if path.is_empty() {
            return Err(Error::new("connection.unsupported", "the path is the connection's root, and names no file"));
        }
        Ok(format!("{}{path}", self.prefix))
    }

    /// What the keys in a folder start with. An object of just this name marks an empty folder.
    fn folder_key(&self, path: &str) -> String {
        if path.is_empty() { self.prefix.clone() } else { format!("{}{path}/", self.prefix) }
    }

    fn page(&mut self, path: &str, most: usize, token: Option<&str>) -> Result<ListObjectsV2Response> {
        let mut action = self.bucket.list_objects_v2(self.credentials.as_ref());
        action.with_prefix(self.folder_key(path));
        action.with_delimiter("/");
        action.with_max_keys(most);
        if let Some(token) = token {
            action.with_continuation_token(token);
        }
        let (server, text) = document(self.store.demand(&action, Body::NONE, "list", path)?)?;
        let page = ListObjectsV2::parse_response(&text).map_err(|cause| server.garbled(&cause))?;
        if token.is_some() && page.next_continuation_token.as_deref() == token {
            return Err(server.garbled(&"it gives the same page of a listing again"));
        }
        Ok(page)
    }
}

impl Connection for S3 {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("s3", "Files in a bucket of Amazon S3, or of a store that speaks its protocol")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.offers_files(false);
        let client = Client::new(plan.host(), time_limit(properties.timeout)?, properties.ca_file.clone(), None);
        Ok(Self {
            bucket: properties.bucket()?,
            prefix: properties.prefix()?,
            credentials: properties.credentials()?,
            store: Store { host: plan.host().clone(), client },
        })
    }

    fn inspect_file(&mut self, path: &str) -> Result<Option<FileInfo>> {
        if path.is_empty() {
            return Ok(Some(FileInfo::folder("", None)));
        }
        let (key, name) = (self.key(path)?, split_path(path).1);
        let head = self.store.ask(&self.bucket.head_object(self.credentials.as_ref(), &key), Body::NONE)?;
        if head.status.is_success() {
            return Ok(Some(head.file_info(name)));
        }
        let listed = self.page(path, 1, None);
        if listed.as_ref().is_ok_and(|page| !page.contents.is_empty() || !page.common_prefixes.is_empty()) {
            return Ok(Some(FileInfo::folder(name, None)));
        }
        match listed {
            Err(error) if head.status == 404 && error.code() != "network.denied" => Err(error),
            _ if head.status == 404 => Ok(None),
            // The answer to HEAD has no body to give the reason in.
            _ => {
                let action = self.bucket.get_object(self.credentials.as_ref(), &key);
                match self.store.demand(&action, Body::NONE, "look at", path) {
                    Err(error) if error.is_not_found() => Ok(None),
                    answer => Ok(Some(answer?.file_info(name))),
                }
            }
        }
    }

    /// A folder with nothing in it lists as empty, since it vanishes with its last file.
    fn list_folder(&mut self, path: &str) -> Result<Vec<FileInfo>> {
        const LARGEST_PAGE: usize = 1000;
        let (folder, mut all, mut token) = (self.folder_key(path), Vec::new(), None);
        let name = |key: &str| key.strip_prefix(&folder).unwrap_or(key).to_owned();
        loop {
            self.store.host.go_on()?;
            let page = self.page(path, LARGEST_PAGE, token.as_deref())?;
            for object in page.contents.iter().filter(|object| object.key != folder) {
                let modified = object.last_modified.as_ref().and_then(|text| text.parse::<jiff::Timestamp>().ok());
                let modified = modified.map(|moment| Timestamp::from_micros(moment.as_microsecond()));
                all.push(match name(&object.key).strip_suffix('/') {
                    Some(marked) => FileInfo::folder(marked, modified),
                    None => FileInfo::file(name(&object.key), object.size.unwrap_or(0), modified),
                });
            }
            for common in &page.common_prefixes {
                match name(&common.prefix).trim_end_matches('/') {
                    "" => self.store.host.warn(format!("no path reaches the keys that start with {}", common.prefix)),
                    inner => all.push(FileInfo::folder(inner, None)),
                }
            }
            token = page.next_continuation_token;
            if token.is_none() {
                // Some stores name a folder on each page that holds one of its keys.
                all.sort_by(|a, b| (&a.name, a.is_folder).cmp(&(&b.name, b.is_folder)));
                all.dedup_by(|a, b| a.name == b.name && a.is_folder == b.is_folder);
                return Ok(all);
            }
        }
    }

    fn download(&mut self, path: &str, target: &mut OutputFile) -> Result<()> {
        let key = self.key(path)?;
        let action = self.bucket.get_object(self.credentials.as_ref(), &key);
        self.store.demand(&action, Body::NONE, "send", path)?.save(target)
    }

    fn upload(&mut self, source: &mut InputFile, path: &str) -> Result<()> {
        let (key, whole) = (self.key(path)?, Part::whole(source)?);
        if whole.length > multipart::SMALLEST_PART {
            return self.upload_in_parts(whole, path);
        }
        let action = self.bucket.put_object(self.credentials.as_ref(), &key);
        self.store.demand(&action, Body::File(whole), "store", path).map(drop)
    }

    fn make_folder(&mut self, path: &str) -> Result<()> {
        let key = self.key(path)? + "/";
        let action = self.bucket.put_object(self.credentials.as_ref(), &key);
        self.store.demand(&action, Body::NONE, "make the folder", path).map(drop)
    }

    fn remove(&mut self, path: &str, is_folder: bool) -> Result<()> {
        let key = self.key(path)? + if is_folder { "/" } else { "" };
        if is_folder {
            let page = self.page(path, 2, None)?;
            if !page.common_prefixes.is_empty() || page.contents.iter().any(|object| object.key != key) {
                return Err(Error::new("s3.refused", format!("the folder {path} is not empty")));
            }
        }
        let action = self.bucket.delete_object(self.credentials.as_ref(), &key);
        self.store.demand(&action, Body::NONE, "remove", path).map(drop)
    }
}
