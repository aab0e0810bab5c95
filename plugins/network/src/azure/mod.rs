//! The `azure-blob` connection. The first part of a path is its container.

mod account;
mod listing;

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, InputFile, OutputFile, split_path};
use ureq::http::Method;

use self::account::{Account, Properties};
use self::listing::Page;
use crate::client::{Body, Client, Response};
use crate::server::{quoted, time_limit};
use crate::transfer::Part;

const SMALLEST_BLOCK: u64 = 16 << 20;
const MOST_BLOCKS: u64 = 50_000;
/// The service answers 500 or 503 when it is busy, and asks clients to try again.
const PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1600)];

pub struct AzureBlob {
    account: Account,
    host: Host,
    client: Client,
}

impl AzureBlob {
    /// Gives a successful answer, or the error for the refusal.
    fn demand(&mut self, method: &Method, path: &str, query: &[(&str, &str)], body: Body) -> Result<Response> {
        let mut pauses = PAUSES.into_iter();
        let response = loop {
            let (url, headers) = self.account.request(method, path, query, body.length())?;
            let response = self.client.send(method, &url, headers, body)?;
            match (response.status.as_u16(), pauses.next()) {
                (500 | 503, Some(pause)) => self.host.sleep(pause)?,
                (200..300, _) => return Ok(response),
                _ => break response,
            }
        };
        let (code, help) = match response.status.as_u16() {
            404 => return Err(Error::not_found(path)),
            401 | 403 => ("network.denied", "check the account's key or signature, and this machine's clock"),
            _ => ("azure.refused", "check the container's name; if the service is only busy, `retry` can help"),
        };
        // The body would repeat what was signed.
        let reason = response.header("x-ms-error-code").map_or_else(|| response.status.to_string(), quoted);
        Err(Error::new(code, format!("{} refused {method} /{path}: {reason}", response.server)).help(help))
    }

    fn page(&mut self, path: &str, most: &str, marker: &str) -> Result<Page> {
        let (container, folder) =
            path.split_once('/').map_or((path, String::new()), |(own, rest)| (own, format!("{rest}/")));
        let mut query = vec![("comp", "list"), ("maxresults", most), ("marker", marker), ("prefix", &folder)];
        if !container.is_empty() {
            query.extend([("restype", "container"), ("delimiter", "/")]);
        }
        query.retain(|(_, value)| !value.is_empty());
        let response = self.demand(&Method::GET, container, &query, Body::NONE)?;
        let server = response.server.clone();
        let text = String::from_utf8(response.bytes()?).map_err(|cause| server.garbled(&cause))?;
        let page = listing::read(&text, &folder).map_err(|cause| server.garbled(&cause))?;
        if !marker.is_empty() && page.marker == marker {
            return Err(server.garbled(&"it gives the same page of a listing again"));
        }
        Ok(page)
    }
}

/// A request for a path without a container would be about the container itself.
fn blob(path: &str) -> Result<&str> {
    let outside = || Error::new("connection.unsupported", "a file's path must start with its container");
    if path.contains('/') { Ok(path) } else { Err(outside()) }
}

impl Connection for AzureBlob {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("azure-blob", "Files in the containers of an Azure storage account")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.offers_files(false);
        let client = Client::new(plan.host(), time_limit(properties.timeout)?, properties.ca_file.clone(), None);
        Ok(Self { account: Account::new(&properties)?, host: plan.host().clone(), client })
    }

    fn inspect_file(&mut self, path: &str) -> Result<Option<FileInfo>> {
        let name = split_path(path).1;
        let folder = Some(FileInfo::folder(name, None));
        if path.is_empty() {
            return Ok(folder);
        }
        if path.contains('/') {
            match self.demand(&Method::HEAD, path, &[], Body::NONE) {
                Ok(head) if head.header("x-ms-meta-hdi_isfolder").is_some() => return Ok(folder),
                Err(error) if error.is_not_found() => {}
                head => return Ok(Some(head?.file_info(name))),
            }
        }
        match self.page(path, "2", "") {
            Err(error) if error.is_not_found() => Ok(None),
            page => page.map(|page| folder.filter(|_| !page.files.is_empty() || !path.contains('/'))),
        }
    }

    fn list_folder(&mut self, path: &str) -> Result<Vec<FileInfo>> {
        let (mut all, mut marker) = (Vec::new(), String::new());
        loop {
            self.host.go_on()?;
            let page = self.page(path, "5000", &marker)?;
            all.extend(page.files);
            marker = page.marker;
            if marker.is_empty() {
                all.sort_by(|a, b| (&a.name, a.is_folder).cmp(&(&b.name, b.is_folder)));
                all.dedup_by(|a, b| a.name == b.name && a.is_folder == b.is_folder);
                return Ok(all);
            }
        }
    }

    fn download(&mut self, path: &str, target: &mut OutputFile) -> Result<()> {
        self.demand(&Method::GET, blob(path)?, &[], Body::NONE)?.save(target)
    }

    /// Blocks cannot be seen until their list is put, and the service drops them if it never is.
    fn upload(&mut self, source: &mut InputFile, path: &str) -> Result<()> {
        let (path, whole) = (blob(path)?, Part::whole(source)?);
        if whole.length <= SMALLEST_BLOCK {
            return self.demand(&Method::PUT, path, &[], Body::File(whole)).map(drop);
        }
        let (size, mut list) = (SMALLEST_BLOCK.max(whole.length.div_ceil(MOST_BLOCKS)), String::new());
        // Two uploads to one name must not take each other's blocks.
        let upload = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), path);
        for start in (0..whole.length).step_by(size as usize) {
            let id = STANDARD.encode(format!("{upload:016x}{start:020}"));
            let block = Part { start, length: size.min(whole.length - start), ..whole };
            self.demand(&Method::PUT, path, &[("comp", "block"), ("blockid", &id)], Body::File(block))?;
            list += &format!("<Latest>{id}</Latest>");
        }
        let list = format!(r#"<?xml version="1.0" encoding="utf-8"?><BlockList>{list}</BlockList>"#);
        self.demand(&Method::PUT, path, &[("comp", "blocklist")], Body::Bytes(list.as_bytes())).map(drop)
    }

    /// Within a container, a folder exists only while it has a file.
    fn make_folder(&mut self, path: &str) -> Result<()> {
        if path.contains('/') || self.inspect_file(path)?.is_some() {
            return Ok(());
        }
        self.demand(&Method::PUT, path, &[("restype", "container")], Body::NONE).map(drop)
    }

    fn remove(&mut self, path: &str, is_folder: bool) -> Result<()> {
        if !is_folder {
            return self.demand(&Method::DELETE, blob(path)?, &[], Body::NONE).map(drop);
        }
        if !self.page(path, "2", "")?.files.is_empty() {
            return Err(Error::new("azure.refused", format!("the folder {path} is not empty")));
        }
        let query: &[_] = if path.contains('/') { &[] } else { &[("restype", "container")] };
        match self.demand(&Method::DELETE, path, query, Body::NONE) {
            Err(error) if error.is_not_found() => Ok(()),
            answer => answer.map(drop),
        }
    }
}
