use std::io::{self, Read, Seek, SeekFrom, Write};

use penstock_columns::{Bytes, Timestamp};
use penstock_contract::{self as contract, HostCall, HostReply};

use crate::host::ask;
use crate::{Error, Host, Result, properties};

/// What to do when the file exists already.
#[properties]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    #[default]
    Replace,
    Append,
    Fail,
}

impl From<IfExists> for contract::IfExists {
    fn from(choice: IfExists) -> Self {
        match choice {
            IfExists::Replace => Self::Replace,
            IfExists::Append => Self::Append,
            IfExists::Fail => Self::Fail,
        }
    }
}

/// When a created file can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Publish {
    /// Whole, when the task succeeds.
    OnSuccess,
    /// Whole, when the task ends in any way.
    Always,
    /// With each write, as suits a log. In a connection's remote files, as `Always`.
    AtOnce,
}

impl Publish {
    /// For a destination's `keep_on_failure` property.
    pub fn keeping(on_failure: bool) -> Self {
        if on_failure { Self::Always } else { Self::OnSuccess }
    }
}

impl From<Publish> for contract::Publish {
    fn from(choice: Publish) -> Self {
        match choice {
            Publish::OnSuccess => Self::OnSuccess,
            Publish::Always => Self::Always,
            Publish::AtOnce => Self::AtOnce,
        }
    }
}

/// A file or a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileInfo {
    /// The last part of its path.
    pub name: String,
    pub is_folder: bool,
    /// A symbolic link. The other fields describe what it leads to.
    pub is_link: bool,
    pub size: u64,
    /// In UTC.
    pub modified: Option<Timestamp>,
}

impl FileInfo {
    pub fn file(name: impl Into<String>, size: u64, modified: Option<Timestamp>) -> Self {
        Self { name: name.into(), is_folder: false, is_link: false, size, modified }
    }

    pub fn folder(name: impl Into<String>, modified: Option<Timestamp>) -> Self {
        Self { is_folder: true, ..Self::file(name, 0, modified) }
    }
}

impl From<contract::FileInfo> for FileInfo {
    fn from(contract::FileInfo { name, is_folder, is_link, size, modified }: contract::FileInfo) -> Self {
        Self { name, is_folder, is_link, size, modified: modified.map(|ticks| Timestamp { ticks }) }
    }
}

impl From<FileInfo> for contract::FileInfo {
    fn from(FileInfo { name, is_folder, is_link, size, modified }: FileInfo) -> Self {
        Self { name, is_folder, is_link, size, modified: modified.map(|moment| moment.ticks) }
    }
}

/// Files. A relative path starts at the package's folder, and `NAME://path` is in the connection NAME.
///
/// During offline validation these give an error that, passed on with `?`, puts the check off until the
/// task starts. Those that change anything are refused in `validate`.
impl Host {
    /// The file of this name, or else those that match it as a pattern, in name order. A pattern may
    /// match none; a plain name that does not exist gives the error `file.not_found`.
    pub fn find_files(&self, pattern: &str) -> Result<Vec<String>> {
        ask!(self, HostCall::FindFiles(pattern.into()), HostReply::Paths(paths) => paths)
    }

    /// As [`Host::find_files`], and it is an error if there is none.
    pub fn require_files(&self, pattern: &str) -> Result<Vec<String>> {
        let paths = Some(self.find_files(pattern)?).filter(|paths| !paths.is_empty());
        paths.ok_or_else(|| Error::new("file.not_found", format!("no file matches `{pattern}`")))
    }

    /// Opens a file to read. `-` is standard input.
    pub fn open_file(&self, path: &str) -> Result<InputFile> {
        ask!(self, HostCall::OpenFile(path.into()), HostReply::File(file) => InputFile::new(self.clone(), file))
    }

    /// Starts a file in a folder that exists. `-` is standard output.
    pub fn create_file(&self, path: &str, if_exists: IfExists, publish: Publish) -> Result<OutputFile> {
        let call = HostCall::CreateFile { path: path.into(), if_exists: if_exists.into(), publish: publish.into() };
        ask!(self, call, HostReply::File(file) => OutputFile::new(self.clone(), file))
    }

    /// `None` if there is nothing at the path.
    pub fn inspect_file(&self, path: &str) -> Result<Option<FileInfo>> {
        ask!(self, HostCall::InspectFile(path.into()), HostReply::Inspected(info) => info.map(Into::into))
    }

    /// For [`Source::fingerprint`](crate::Source::fingerprint): a hash of the files' names, sizes and times. Where a
    /// server tells no time, the content stands in for it. A stream is an error.
    pub fn fingerprint_files(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Bytes> {
        // FNV-1a: it is the same in every build, and has to notice only accidents.
        let mut hash = 0x6c62272e07bb014262b821756295c58d_u128;
        let mut add = |bytes: &[u8]| {
            bytes.iter().for_each(|byte| hash = (hash ^ u128::from(*byte)).wrapping_mul(1 << 88 | 0x13b));
        };
        for path in paths {
            let path = path.as_ref();
            let FileInfo { size, modified, .. } = self.inspect_file(path)?.ok_or_else(|| Error::not_found(path))?;
            add(serde_json::json!([path, size, modified.map(|moment| moment.ticks)]).to_string().as_bytes());
            if size == 0 || modified.is_none() {
                let stream = || Error::new("file.unsupported", "a stream cannot be read again to resume a flow");
                let file = self.open_file(path)?;
                let size = file.size().ok_or_else(|| stream().file(path).help("save it to a file first"))?;
                for offset in (0..size).step_by(1 << 20) {
                    add(&file.read_at(offset, 1 << 20)?);
                }
            }
        }
        Ok(hash.to_be_bytes().to_vec().into())
    }

    /// In name order. No name is `.` or `..` or holds a slash, so each is safe to [`join`](join_path).
    pub fn list_folder(&self, path: &str) -> Result<Vec<FileInfo>> {
        ask!(self, HostCall::ListFolder(path.into()), HostReply::Listed(all) => all.into_iter().map(Into::into).collect())
    }

    /// Makes a folder and those above it. One that exists is no error.
    pub fn make_folder(&self, path: &str) -> Result<()> {
        self.tell(HostCall::MakeFolder(path.into()))
    }

    /// Removes a file, a link or an empty folder.
    pub fn remove_file(&self, path: &str) -> Result<()> {
        self.tell(HostCall::RemoveFile(path.into()))
    }

    /// Copies one file between any two places, now. It appears whole or not at all.
    pub fn copy_file(&self, source: &str, target: &str, if_exists: IfExists) -> Result<()> {
        self.tell(HostCall::CopyFile { source: source.into(), target: target.into(), if_exists: if_exists.into() })
    }

    /// As [`Host::copy_file`], and then the source is gone. It is a rename where it can be.
    pub fn move_file(&self, source: &str, target: &str, if_exists: IfExists) -> Result<()> {
        self.tell(HostCall::MoveFile { source: source.into(), target: target.into(), if_exists: if_exists.into() })
    }
}

/// The path of `name` in `folder`.
pub fn join_path(folder: &str, name: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

/// A path's folder, which may be empty, and its last part.
pub fn split_path(path: &str) -> (&str, &str) {
    let root = path.find("://").map_or(usize::from(path.starts_with('/')), |scheme| scheme + "://".len());
    let trimmed = &path[..root + path[root..].trim_end_matches('/').len()];
    match trimmed[root..].rfind('/') {
        Some(slash) => (&trimmed[..root + slash], &trimmed[root + slash + 1..]),
        None => trimmed.split_at(root),
    }
}

/// The most that one call to the host moves, well under the sandbox's limit for a call.
const LARGEST_TRANSFER: usize = 32 << 20;

/// A file open for reading. Each `read` is a call to the host, so buffer small ones.
pub struct InputFile {
    host: Host,
    file: contract::File,
    position: u64,
}

impl InputFile {
    pub(crate) fn new(host: Host, file: contract::File) -> Self {
        Self { host, file, position: 0 }
    }

    /// `None` for a stream, which can be read only once and in order.
    pub fn size(&self) -> Option<u64> {
        self.file.size
    }

    /// Reads without a copy. Fewer bytes than asked for means the end. A stream ignores `offset`.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        let read = |done: usize| {
            let length = (length - done).min(LARGEST_TRANSFER) as u32;
            let call =
                HostCall::ReadFile { handle: self.file.handle, offset: offset.saturating_add(done as u64), length };
            ask!(self.host, call, HostReply::Bytes(bytes) => bytes)
        };
        let mut piece = read(0)?;
        if length <= LARGEST_TRANSFER {
            return Ok(piece);
        }
        let mut whole = piece.to_vec();
        while piece.len() == LARGEST_TRANSFER && whole.len() < length {
            piece = read(whole.len())?;
            whole.extend_from_slice(&piece);
        }
        Ok(whole.into())
    }
}

impl Read for InputFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.read_at(self.position, into.len()).map_err(Error::into_io)?;
        into[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for InputFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let size = self.size().ok_or_else(|| io::Error::other("a stream can be read only in order"))?;
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or_else(|| io::Error::other("the file is too short"))?;
        Ok(self.position)
    }
}

impl Drop for InputFile {
    fn drop(&mut self) {
        self.host.0.call(HostCall::CloseFile(self.file.handle)).ok();
    }
}

/// A file being written. Each `write` is a call to the host, so buffer small ones.
pub struct OutputFile {
    host: Host,
    file: contract::File,
}

impl OutputFile {
    pub(crate) fn new(host: Host, file: contract::File) -> Self {
        Self { host, file }
    }

    /// The size of the file that this one is appended to, or 0.
    pub fn existing_size(&self) -> u64 {
        self.file.size.unwrap_or(0)
    }

    /// Puts the file in its place now, without waiting for the task to end.
    pub fn finish(self) -> Result<()> {
        self.host.tell(HostCall::FinishFile(self.file.handle))
    }

    /// Writes without a copy.
    pub fn write_bytes(&mut self, mut bytes: Bytes) -> Result<()> {
        while !bytes.is_empty() {
            let piece = bytes.split_to(bytes.len().min(LARGEST_TRANSFER));
            self.host.tell(HostCall::WriteFile(self.file.handle, piece))?;
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_bytes(Bytes::copy_from_slice(bytes)).map_err(Error::into_io)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
