//! Files that appear whole or not at all.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use penstock_contract::{Error, IfExists, Publish};

use super::addition::Added;
use super::claims::Claim;
use super::place::Place;
use super::remote::Upload;
use super::staged::{Staged, lock_folder_of};
use super::{Checked, World, exists_already, file_error};
use crate::execute::Witness;

/// A file that a component is writing.
pub(super) struct OutputFile {
    name: String,
    component: String,
    /// What two components must not both write.
    identity: Option<PathBuf>,
    if_exists: IfExists,
    publish: Publish,
    keeping: Keeping,
    existing_size: u64,
    /// For an addition that a checkpoint may have to find again.
    added: Option<Mutex<Added>>,
    is_prepared: AtomicBool,
    sink: Mutex<Sink>,
    /// Given up when the sink is done with.
    claim: Mutex<Option<Claim>>,
}

/// How lasting it is once published.
#[derive(Clone, Copy, PartialEq)]
enum Keeping {
    /// In a rehearsal, it is only written.
    Never,
    InCache,
    /// A checkpoint will say that it is done, which must then hold after a power cut.
    OnDisk,
}

enum Sink {
    Stdout,
    /// A log, a pipe or a device, which is not staged.
    Direct(File),
    Staged(Staged, PathBuf),
    Remote(Upload),
    /// A write failed, so the content must never be published.
    Spoiled,
}

impl OutputFile {
    pub fn direct(file: File, name: &str) -> Self {
        Self::new(Sink::Direct(file), name)
    }

    fn new(sink: Sink, name: &str) -> Self {
        let (component, identity, existing_size, is_prepared, claim) = Default::default();
        let (if_exists, publish) = (IfExists::Replace, Publish::OnSuccess);
        Self {
            name: name.into(),
            component,
            identity,
            if_exists,
            publish,
            keeping: Keeping::InCache,
            existing_size,
            added: None,
            is_prepared,
            sink: sink.into(),
            claim,
        }
    }

    pub fn create(world: &World, name: &str, if_exists: IfExists, publish: Publish, component: &str) -> Checked<Self> {
        let place = world.place_to_write(name)?;
        let (publish, keeping) = match world.frame.package.has_checkpoint() {
            _ if world.is_rehearsal => (Publish::OnSuccess, Keeping::Never),
            true => (publish, Keeping::OnDisk),
            false => (publish, Keeping::InCache),
        };
        let is_shared = if_exists == IfExists::Append && publish != Publish::AtOnce && name != "-";
        let claim = if is_shared { world.claim_for_append(&place, name)? } else { None };
        let old = if name == "-" || if_exists == IfExists::Replace { None } else { place.inspect(name)? };
        let (sink, identity) = match place {
            _ if name == "-" && world.is_rehearsal => {
                (Sink::Direct(File::create("/dev/null").map_err(|error| unwritable(name, &error))?), None)
            }
            _ if name == "-" => (Sink::Stdout, Some("-".into())),
            Place::Local(path) if path.metadata().is_ok_and(|other| !other.is_file()) => (
                Sink::Direct(OpenOptions::new().write(true).open(&path).map_err(|error| unwritable(name, &error))?),
                None,
            ),
            _ if if_exists == IfExists::Fail && old.is_some() => return Err(exists_already(name)),
            Place::Local(path) => {
                let target = resolve(&path).map_err(|error| unwritable(name, &error))?;
                (
                    local_sink(&target, if_exists, publish, keeping).map_err(|error| unwritable(name, &error))?,
                    Some(target),
                )
            }
            Place::Packed(..) => return Err(crate::deploy::Packed::unchangeable(name)),
            Place::Remote(remote) => (Sink::Remote(Upload::new(remote.clone())?), Some(remote.name().into())),
        };
        let existing_size = old.map_or(0, |old| old.size);
        Ok(Self {
            component: component.into(),
            identity,
            if_exists,
            publish,
            keeping,
            existing_size,
            added: (is_shared && keeping == Keeping::OnDisk).then(Mutex::default),
            claim: claim.into(),
            ..Self::new(sink, name)
        })
    }

    pub fn existing_size(&self) -> u64 {
        self.existing_size
    }

    pub fn appends_to(&self) -> Option<&str> {
        (self.if_exists == IfExists::Append && self.identity.is_some() && self.name != "-").then_some(&self.name)
    }

    pub fn component(&self) -> &str {
        &self.component
    }

    pub fn is_kept_on_failure(&self) -> bool {
        self.publish != Publish::OnSuccess
    }

    pub fn is_claimed(&self) -> bool {
        self.claim.lock().is_some()
    }

    pub fn release_claim(&self) {
        self.claim.lock().take();
    }

    pub fn is_remote(&self) -> bool {
        matches!(*self.sink.lock(), Sink::Remote(_))
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        self.identity.is_some() && self.identity == other.identity
    }

    fn failed(&self, error: io::Error) -> Box<Error> {
        file_error("write", if self.name == "-" { "standard output" } else { &self.name }, &error)
    }

    fn with_sink<T>(&self, work: impl FnOnce(&mut Sink) -> Checked<T>) -> Checked<T> {
        let mut sink = self.sink.lock();
        match *sink {
            Sink::Spoiled => Err(self.failed(io::Error::other("an earlier write to it failed"))),
            _ => work(&mut sink).inspect_err(|_| *sink = Sink::Spoiled),
        }
    }

    /// `to_file` gets the file itself, which lets the system copy from another without a detour.
    fn put<T>(
        &self,
        to_file: impl FnOnce(&mut File) -> io::Result<T>,
        to_stdout: impl FnOnce(&mut io::Stdout) -> io::Result<T>,
    ) -> Checked<T> {
        self.with_sink(|sink| {
            match sink {
                Sink::Direct(file) | Sink::Staged(Staged { file, .. }, _) | Sink::Remote(Upload { file, .. }) => {
                    to_file(file)
                }
                Sink::Stdout | Sink::Spoiled => {
                    to_stdout(&mut io::stdout()).and_then(|done| io::stdout().flush().map(|()| done))
                }
            }
            .map_err(|error| self.failed(error))
        })
    }

    pub fn write(&self, bytes: &[u8]) -> Checked<()> {
        self.added.iter().for_each(|added| added.lock().push(bytes));
        self.put(|file| file.write_all(bytes), |stdout| stdout.write_all(bytes))
    }

    /// Adds up to `most` bytes from where `source` stands, and says how many there were.
    pub fn copy_from(&self, source: &File, most: u64) -> Checked<u64> {
        self.put(|file| io::copy(&mut source.take(most), file), |stdout| io::copy(&mut source.take(most), stdout))
    }

    /// Does all that takes time or space, leaving the target untouched.
    pub fn prepare(&self) -> Checked<()> {
        self.with_sink(|sink| match sink {
            _ if self.keeping == Keeping::Never || self.is_prepared.swap(true, Relaxed) => Ok(()),
            Sink::Staged(staged, target) => staged.prepare(target, self.if_exists).map_err(|error| self.failed(error)),
            Sink::Remote(upload) => upload.prepare(self.if_exists),
            _ => Ok(()),
        })
    }

    /// Puts a prepared file in its place.
    pub fn publish(&self, witness: Option<&Witness>) -> Checked<()> {
        let _claim = self.claim.lock().take();
        let announce = |offset: u64| {
            let addition = self.added.as_ref().and_then(|added| added.lock().clone().at(&self.name, offset));
            witness.zip(addition).map_or(Ok(()), |(witness, addition)| witness.before_append(addition))
        };
        self.with_sink(|sink| match std::mem::replace(sink, Sink::Spoiled) {
            _ if self.keeping == Keeping::Never => Ok(()),
            Sink::Staged(staged, target) => {
                let _alone = (self.if_exists == IfExists::Append).then(|| lock_folder_of(&target));
                announce(target.metadata().map_or(0, |now| now.len()))?;
                staged.publish(&target, self.if_exists, self.existing_size == 0).map_err(|error| self.failed(error))
            }
            Sink::Remote(upload) => announce(self.existing_size).and_then(|()| upload.publish()),
            _ => Ok(()),
        })
    }

    pub fn finish(&self) -> Checked<()> {
        self.prepare().and_then(|()| self.publish(None))
    }
}

fn local_sink(target: &Path, if_exists: IfExists, publish: Publish, keeping: Keeping) -> io::Result<Sink> {
    if publish != Publish::AtOnce {
        return Ok(Sink::Staged(Staged::beside(target, keeping == Keeping::OnDisk)?, target.into()));
    }
    let file = OpenOptions::new().append(true).create(true).open(target)?;
    if if_exists == IfExists::Replace {
        file.set_len(0)?;
    }
    Ok(Sink::Direct(file))
}

fn unwritable(name: &str, error: &io::Error) -> Box<Error> {
    match error.kind() {
        io::ErrorKind::NotFound => {
            Error::new("file.no_folder", format!("cannot write {name}: its folder does not exist"))
                .help("create the folder, or correct the path")
        }
        _ => file_error("write", name, error),
    }
}

/// The real path, so that a symbolic link is written through and not replaced.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(_), Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        (real, ..) => real,
    }
}
