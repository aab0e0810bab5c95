//! A component's calls about files.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use penstock_contract::{Error, File, HostReply, IfExists, Publish, Reply};

use super::input::InputFile;
use super::place::Place;
use super::{Checked, NodeServices, OutputFile, file_error, not_opened, search, stopped};
use crate::plugins::Access;

/// Keeps a guest from using up the process's file descriptors.
const MAX_OPEN_FILES: usize = 512;
/// More than the files that a flow's workers can be reading at once, in all but the largest.
const DOWNLOADS_KEPT: usize = 16;

pub(super) type Handles<T> = Mutex<HashMap<u32, Arc<T>>>;

pub(super) fn by_handle<T>(table: &Handles<T>, handle: u32) -> Checked<Arc<T>> {
    table.lock().get(&handle).cloned().ok_or_else(|| Error::contract("the plugin used a file that is not open"))
}

impl NodeServices {
    fn require_online(&self, path: &str) -> Checked<()> {
        if self.is_offline() { Err(not_opened(path)) } else { Ok(()) }
    }

    pub(super) fn place(&self, path: &str) -> Checked<Place> {
        self.require_online(path)
            .and_then(|()| self.reach.allow(path, Access::Read))
            .and_then(|()| self.world.place(path))
    }

    /// As [`Self::place`], for what may also be done to the folders that lead to a guest's files.
    pub(super) fn place_or_way(&self, path: &str, access: Access) -> Checked<Place> {
        self.require_online(path)
            .and_then(|()| self.reach.allow_way(path, access))
            .and_then(|()| self.world.place(path))
    }

    /// Before any change to files.
    pub(super) fn may_change(&self, paths: &[&str]) -> Checked<()> {
        self.world.require_running("change a file")?;
        self.world.downloads.lock().retain(|(name, _)| !paths.contains(&name.as_str()));
        paths.iter().try_for_each(|path| self.reach.allow(path, Access::Write))
    }

    fn register<T>(&self, table: &Handles<T>, file: Arc<T>, size: Option<u64>) -> Checked<File> {
        let (mut table, handle) = (table.lock(), self.next_handle.fetch_add(1, Relaxed));
        if table.len() >= MAX_OPEN_FILES {
            return Err(Error::new("file.limit", format!("a component may have {MAX_OPEN_FILES} files open")));
        }
        table.insert(handle, file);
        Ok(File { handle, size })
    }

    pub(super) fn find_files(&self, pattern: &str) -> Checked<HostReply> {
        self.place(pattern)?;
        let paths = search::find(&self.world, pattern)?;
        self.reach.allow_found(pattern, &paths)?;
        Ok(HostReply::Paths(paths))
    }

    pub(super) fn open_file(&self, path: &str) -> Checked<HostReply> {
        let file = match self.place(path)? {
            Place::Local(local) => Arc::new(InputFile::open(local, path)?),
            Place::Packed(packed, local) => Arc::new(InputFile::open(packed.copy_of(&local)?, path)?),
            Place::Remote(remote) => {
                let mut downloads = self.world.downloads.lock();
                let known =
                    downloads.iter().position(|(name, _)| name == path).and_then(|position| downloads.remove(position));
                let file = known
                    .map_or_else(|| InputFile::of(remote.download()?, path).map(Arc::new), |(_, file)| Ok(file))?;
                downloads.truncate(DOWNLOADS_KEPT - 1);
                downloads.push_front((path.into(), file.clone()));
                file
            }
        };
        self.register(&self.inputs, file.clone(), file.size()).map(HostReply::File)
    }

    pub(super) fn create_file(&self, path: &str, if_exists: IfExists, publish: Publish) -> Checked<HostReply> {
        self.may_change(&[path])?;
        let file = Arc::new(OutputFile::create(&self.world, path, if_exists, publish, &self.component)?);
        let mut outputs = self.world.outputs.lock();
        if let Some(other) = outputs.iter().find(|other| other.clashes_with(&file)) {
            let message = format!("{path} is also written by `{}`, and one would replace the other", other.component());
            return Err(
                Error::new("file.clash", message).help("give each its own file, or send both paths to one destination")
            );
        }
        let created = self.register(&self.outputs, file.clone(), Some(file.existing_size()))?;
        outputs.push(file);
        Ok(HostReply::File(created))
    }

    pub(super) fn write_file(&self, handle: u32, bytes: &[u8]) -> Checked<()> {
        // A destination still writes while it aborts, to complete a file that is kept.
        if self.world.is_session && self.world.stop.is_asked() {
            return Err(stopped());
        }
        by_handle(&self.outputs, handle)?.write(bytes)
    }

    pub(super) fn finish_file(&self, handle: u32) -> Checked<()> {
        let file = by_handle(&self.outputs, handle)?;
        self.outputs.lock().remove(&handle);
        self.world.outputs.lock().retain(|other| !Arc::ptr_eq(other, &file));
        file.finish()
    }

    /// Lets a connection read a local file for the length of one call.
    pub(super) fn lend_input(&self, file: &std::fs::File, call: impl FnOnce(File) -> Checked<Reply>) -> Checked<Reply> {
        let input = Arc::new(InputFile::of(duplicate(file)?, LENT)?);
        let lent = self.register(&self.inputs, input.clone(), input.size())?;
        let (handle, reply) = (lent.handle, call(lent));
        self.inputs.lock().remove(&handle);
        reply
    }

    pub(super) fn lend_output(
        &self,
        file: &std::fs::File,
        call: impl FnOnce(File) -> Checked<Reply>,
    ) -> Checked<Reply> {
        let lent = self.register(&self.outputs, Arc::new(OutputFile::direct(duplicate(file)?, LENT)), None)?;
        let (handle, reply) = (lent.handle, call(lent));
        self.outputs.lock().remove(&handle);
        reply
    }
}

const LENT: &str = "the local copy, in the temporary folder";

fn duplicate(file: &std::fs::File) -> Checked<std::fs::File> {
    file.try_clone().map_err(|error| file_error("open", LENT, &error))
}
