use std::collections::{BTreeMap, BTreeSet};

use penstock_contract::{Error, File, FileInfo, HostCall, HostReply, IfExists, Publish};
use penstock_sdk::columns::Wildcard;
use penstock_sdk::prelude::Bytes;
use penstock_sdk::split_path;

use super::NOON;
use crate::Checked;

#[derive(Default)]
pub struct Files {
    pub contents: BTreeMap<String, Vec<u8>>,
    folders: BTreeSet<String>,
    reading: BTreeMap<u32, Bytes>,
    writing: BTreeMap<u32, Writing>,
    handles: u32,
}

struct Writing {
    path: String,
    publish: Publish,
    /// What cannot be seen yet.
    content: Vec<u8>,
}

fn plain(path: &str) -> &str {
    let path = path.trim_start_matches("./");
    let path = if is_root(path) { path } else { path.trim_end_matches('/') };
    if path == "." { "" } else { path }
}

fn is_root(path: &str) -> bool {
    split_path(path).1.is_empty()
}

fn not_found(path: &str) -> Box<Error> {
    Error::new(Error::NOT_FOUND, format!("{path} does not exist"))
}

fn closed() -> Box<Error> {
    Error::contract("the plugin used a file that is not open")
}

impl Files {
    pub fn put(&mut self, path: &str, content: Vec<u8>) {
        self.make_folder(split_path(plain(path)).0);
        self.contents.insert(plain(path).into(), content);
    }

    pub fn take(&mut self, path: &str) -> Checked<Vec<u8>> {
        self.contents.remove(plain(path)).ok_or_else(|| not_found(path))
    }

    pub fn make_folder(&mut self, path: &str) {
        let path = plain(path);
        if !is_root(path) {
            self.folders.insert(path.into());
            self.make_folder(split_path(path).0);
        }
    }

    pub fn open_content(&mut self, content: Vec<u8>) -> File {
        self.handles += 1;
        let size = Some(content.len() as u64);
        self.reading.insert(self.handles, content.into());
        File { handle: self.handles, size }
    }

    pub fn create(&mut self, path: &str, if_exists: IfExists, publish: Publish) -> Checked<File> {
        let path = plain(path);
        if !self.is_folder(split_path(path).0) {
            return Err(not_found(split_path(path).0).help("make it first, or give the harness a `folder`"));
        }
        let mut content = match (self.contents.get(path), if_exists) {
            (Some(_), IfExists::Fail) => return Err(Error::new("file.exists", format!("{path} exists already"))),
            (Some(content), IfExists::Append) => content.clone(),
            _ => Vec::new(),
        };
        let size = Some(content.len() as u64);
        if publish == Publish::AtOnce {
            self.put(path, std::mem::take(&mut content));
        }
        self.handles += 1;
        self.writing.insert(self.handles, Writing { path: path.into(), publish, content });
        Ok(File { handle: self.handles, size })
    }

    /// The task has ended.
    pub fn publish(&mut self, succeeded: bool) {
        for file in std::mem::take(&mut self.writing).into_values() {
            if succeeded || file.publish == Publish::Always {
                self.finish(file);
            }
        }
    }

    fn finish(&mut self, Writing { path, publish, content }: Writing) {
        if publish != Publish::AtOnce {
            self.put(&path, content);
        }
    }

    fn write(&mut self, handle: u32, bytes: &[u8]) -> Checked<()> {
        let file = self.writing.get_mut(&handle).ok_or_else(closed)?;
        let is_seen = file.publish == Publish::AtOnce;
        if is_seen { self.contents.entry(file.path.clone()).or_default() } else { &mut file.content }.extend(bytes);
        Ok(())
    }

    fn content(&self, path: &str) -> Checked<Vec<u8>> {
        self.contents.get(plain(path)).cloned().ok_or_else(|| not_found(path))
    }

    fn is_folder(&self, path: &str) -> bool {
        is_root(plain(path)) || self.folders.contains(plain(path))
    }

    fn inspect(&self, path: &str) -> Option<FileInfo> {
        let (is_folder, name) = (self.is_folder(path), split_path(path).1.into());
        let size = self.contents.get(plain(path)).map(|content| content.len() as u64).or(is_folder.then_some(0))?;
        Some(FileInfo { name, is_folder, is_link: false, size, modified: Some(NOON) })
    }

    fn list(&self, folder: &str) -> Checked<Vec<FileInfo>> {
        let all: BTreeSet<_> = self.folders.iter().chain(self.contents.keys()).collect();
        let within = all.into_iter().filter(|path| split_path(path).0 == plain(folder));
        let listed = within.filter_map(|path| self.inspect(path)).collect();
        if self.is_folder(folder) { Ok(listed) } else { Err(not_found(folder)) }
    }

    fn find(&self, pattern: &str) -> Checked<Vec<String>> {
        if self.contents.contains_key(plain(pattern)) || !Wildcard::is_in(pattern) {
            return self.content(pattern).map(|_| vec![pattern.into()]);
        }
        let parts: Vec<&str> = plain(pattern).split('/').collect();
        Ok(self.contents.keys().filter(|path| matches(&parts, &path.split('/').collect::<Vec<_>>())).cloned().collect())
    }

    fn remove(&mut self, path: &str) -> Checked<()> {
        match self.list(path) {
            Ok(entries) if entries.is_empty() => drop(self.folders.remove(plain(path))),
            Ok(_) => return Err(Error::new("file.io", format!("cannot remove {path}: it is not empty"))),
            Err(_) => drop(self.take(path)?),
        }
        Ok(())
    }

    fn copy(&mut self, source: &str, target: &str, if_exists: IfExists) -> Checked<()> {
        let content = self.content(source)?;
        let File { handle, .. } = self.create(target, if_exists, Publish::AtOnce)?;
        self.write(handle, &content)
    }

    pub fn answer(&mut self, call: HostCall) -> Checked<HostReply> {
        match call {
            HostCall::FindFiles(pattern) => return self.find(&pattern).map(HostReply::Paths),
            HostCall::InspectFile(path) => return Ok(HostReply::Inspected(self.inspect(&path))),
            HostCall::ListFolder(path) => return self.list(&path).map(HostReply::Listed),
            HostCall::OpenFile(path) => return self.content(&path).map(|all| HostReply::File(self.open_content(all))),
            HostCall::ReadFile { handle, offset, length } => {
                let content = self.reading.get(&handle).ok_or_else(closed)?;
                let rest = content.slice(offset.min(content.len() as u64) as usize..);
                return Ok(HostReply::Bytes(rest.slice(..rest.len().min(length as usize))));
            }
            HostCall::CloseFile(handle) => drop(self.reading.remove(&handle)),
            HostCall::CreateFile { path, if_exists, publish } => {
                return self.create(&path, if_exists, publish).map(HostReply::File);
            }
            HostCall::WriteFile(handle, bytes) => self.write(handle, &bytes)?,
            HostCall::FinishFile(handle) => {
                let file = self.writing.remove(&handle).ok_or_else(closed)?;
                self.finish(file);
            }
            HostCall::MakeFolder(path) => self.make_folder(&path),
            HostCall::RemoveFile(path) => self.remove(&path)?,
            HostCall::CopyFile { source, target, if_exists } => self.copy(&source, &target, if_exists)?,
            HostCall::MoveFile { source, target, .. } if plain(&source) == plain(&target) => {
                drop(self.content(&source)?)
            }
            HostCall::MoveFile { source, target, if_exists } => {
                self.copy(&source, &target, if_exists).and_then(|()| self.remove(&source))?;
            }
            _ => return Err(super::unsupported("answer this call")),
        }
        Ok(HostReply::Done)
    }
}

fn matches(pattern: &[&str], path: &[&str]) -> bool {
    match (pattern, path) {
        (["**"], [_, ..]) => !path.iter().any(|name| name.starts_with('.')),
        (["**", rest @ ..], [name, below @ ..]) => {
            matches(rest, path) || !name.starts_with('.') && matches(pattern, below)
        }
        ([part, rest @ ..], [name, below @ ..]) => {
            (part == name || Wildcard::is_in(part) && Wildcard::new(part).matches(name)) && matches(rest, below)
        }
        _ => pattern.is_empty() && path.is_empty(),
    }
}
