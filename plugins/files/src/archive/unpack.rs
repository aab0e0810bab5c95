//! The `unzip` task.

use std::collections::HashMap;
use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, Publish, Secret, join_path};

use super::reader::{Archive, Member, NameEncoding};
use crate::count::Count;
use crate::place::require_path;
use crate::selection::Search;
use crate::stream::PIECE_BYTES;
use crate::target::{Folders, IfExists};

/// Any archive may expand to this much.
const ALWAYS_ALLOWED_BYTES: u64 = 1 << 30;
/// Tables shrink 5 to 50 times; Deflate manages 1,030 on nothing but zeros.
const MAX_EXPANSION: u64 = 500;

#[properties]
pub struct Unzip {
    /// A zip or gzip file, or a wildcard such as `in/*.zip`.
    from: FilePath,
    /// The folder to unpack into.
    to: FilePath,
    /// For a zip file with the traditional encryption.
    password: Option<Secret>,
    /// The encoding of names that a zip file does not mark as UTF-8. By default, `utf-8`.
    name_encoding: Option<NameEncoding>,
    /// What to do when a file exists. By default, fail.
    if_exists: Option<IfExists>,
    /// Whether finding no archive is a failure. By default it is for a plain name, and not for a wildcard.
    fail_if_none: Option<bool>,
    /// The most that one archive may expand to. By default 500 times its size, or 1 GiB if that is more.
    max_bytes: Option<u64>,
    /// A variable for the number of files unpacked.
    #[serde(default)]
    count: Count,
}

impl Task for Unzip {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("unzip", "Unpacks zip and gzip files")
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        task.count.check(plan);
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        require_path(&self.to, "to")?;
        let search = Search { from: require_path(&self.from, "from")?, recursive: false, except: None };
        let archives = search.expect(host, self.fail_if_none)?.map(|found| found.files(host)).transpose()?;
        let (mut unpacked, mut buffer) = (0, vec![0; PIECE_BYTES]);
        let mut origins: HashMap<String, &str> = HashMap::new();
        for file in archives.iter().flatten() {
            let mut archive = Archive::open(host, file, self.name_encoding.unwrap_or_default())?;
            let members = self.members_to_write(host, &archive)?;
            if let Some((member, other)) = members.iter().find_map(|member| Some((member, origins.get(&member.name)?)))
            {
                let message =
                    format!("both {other} and {} hold {}, and one would replace the other", file.path, member.name);
                return Err(Error::new("file.clash", message).help("unpack each into a folder of its own, in a loop"));
            }
            origins.extend(members.iter().map(|member| (member.name.clone(), file.path.as_str())));
            self.rehearse(host, &mut archive, &members, &mut buffer)?;
            self.write(host, &mut archive, &members, &mut buffer)?;
            unpacked += members.len();
        }
        self.count.set(host, unpacked)
    }
}

impl Unzip {
    fn password(&self) -> Option<&str> {
        self.password.as_ref().map(Secret::reveal)
    }

    fn members_to_write(&self, host: &Host, archive: &Archive) -> Result<Vec<Member>> {
        for folder in &archive.folders {
            let path = join_path(&self.to, folder);
            if inspect_unlinked(host, &path)?.is_some_and(|existing| !existing.is_folder) {
                let message = format!("{} has a folder that would take the place of the file {path}", archive.path);
                return Err(Error::new("file.exists", message).help("move the file away"));
            }
        }
        let mut members = Vec::new();
        for member in &archive.files {
            let path = join_path(&self.to, &member.name);
            if self.if_exists.unwrap_or_default().permits_over(host, &path, inspect_unlinked(host, &path)?)? {
                members.push(member.clone());
            }
        }
        Ok(members)
    }

    /// Expands everything and keeps nothing, since damage and a gzip file's size show only at the end.
    fn rehearse(&self, host: &Host, archive: &mut Archive, members: &[Member], buffer: &mut [u8]) -> Result<()> {
        let limit = self.max_bytes.unwrap_or(archive.size.saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED_BYTES));
        let message = format!("{} ({} bytes) would expand to more than {limit} bytes", archive.path, archive.size);
        let too_large = Error::new("archive.limit", message).help("if that is as it should be, raise `max_bytes`");
        if members.iter().filter_map(|member| member.declared_size).fold(0, u64::saturating_add) > limit {
            return Err(too_large);
        }
        host.progress(&archive.path, 0, None);
        let mut expanded = 0;
        for member in members {
            archive.read(member, self.password(), buffer, |piece| {
                expanded += piece.len() as u64;
                if expanded > limit { Err(too_large.clone()) } else { host.go_on() }
            })?;
        }
        Ok(())
    }

    fn write(&self, host: &Host, archive: &mut Archive, members: &[Member], buffer: &mut [u8]) -> Result<()> {
        let mut folders = Folders::default();
        folders.make(host, &self.to)?;
        for folder in &archive.folders {
            host.go_on()?;
            folders.make(host, &join_path(&self.to, folder))?;
        }
        for (done, member) in members.iter().enumerate() {
            let path = join_path(&self.to, &member.name);
            host.progress(&path, done as u64, Some(members.len() as u64));
            host.go_on()?;
            let mut output =
                host.create_file(&path, self.if_exists.unwrap_or_default().for_host(), Publish::OnSuccess)?;
            archive.read(member, self.password(), buffer, |piece| {
                output.write_all(piece)?;
                host.go_on()
            })?;
            output.finish()?;
        }
        Ok(())
    }
}

/// A link that is in the target folder already could lead an entry out of it.
fn inspect_unlinked(host: &Host, path: &str) -> Result<Option<FileInfo>> {
    host.go_on()?;
    match host.inspect_file(path)? {
        Some(info) if info.is_link => {
            Err(Error::new("archive.unsafe", format!("will not unpack through the link {path}"))
                .help("remove the link, or unpack into another folder"))
        }
        existing => Ok(existing),
    }
}
