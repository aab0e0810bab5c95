//! Copying and moving, for both `file-system` and `file-transfer`.

use std::collections::HashMap;
use std::io::Write;

use penstock_sdk::columns::Wildcard;
use penstock_sdk::prelude::*;
use penstock_sdk::{Publish, join_path, split_path};

use crate::line_ends::{Converter, LineEnds};
use crate::place::{Place, require_path};
use crate::remove::refuse_root;
use crate::selection::{Picked, Search, Selection, here};
use crate::stream::{each_piece, open_text};
use crate::target::{Folders, IfExists};

pub struct Transfer<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub recursive: bool,
    pub remove_source: bool,
    pub if_exists: IfExists,
    pub fail_if_none: Option<bool>,
    pub line_ends: Option<LineEnds>,
}

impl Transfer<'_> {
    /// Returns the number of files written. Every target is checked before the first one is.
    pub fn run(&self, host: &Host) -> Result<usize> {
        let (from, to) = (require_path(self.from, "from")?, require_path(self.to, "to")?);
        let (folder, name) = split_path(from);
        let top = if Wildcard::is_in(name) { here(folder) } else { from };
        if let Some(root) = [top, to].into_iter().find(|path| Place::written(path).is_machine_root()) {
            return Err(Error::new(
                "file.root",
                format!("will not take files from or to {root}: that is the machine's root"),
            )
            .help("name a folder further down; if an expression gives the path, check that its variables are set"));
        }
        let search = Search { from, recursive: self.recursive, except: Some(to) };
        let Some(selection) = search.expect(host, self.fail_if_none)? else { return Ok(0) };
        let target = self.target_of(host, &selection)?;
        let one_file = matches!(selection, Selection::File { .. });
        let whole_folder = if let Selection::Folder { path, .. } = &selection { Some(path.clone()) } else { None };
        let inner = match &selection {
            Selection::Matches { folder, .. } => Place::of(host, &target).way_to(&Place::of(host, here(folder))),
            _ => None,
        };
        let (files, inner_folders) = selection.contents(host)?;
        inner.map_or(Ok(()), |inner| refuse_own_sources(&files, &inner))?;

        let mut steps = Vec::new();
        for file in files {
            host.go_on()?;
            let target = if one_file { target.clone() } else { join_path(&target, &file.relative) };
            if self.if_exists.permits(host, &target)? {
                steps.push((file.path, target));
            }
        }
        let mut folders = Folders::default();
        if whole_folder.is_some() {
            folders.make(host, &target)?;
            inner_folders.iter().try_for_each(|inner| folders.make(host, &join_path(&target, inner)))?;
        }
        for (done, (source, target)) in steps.iter().enumerate() {
            host.progress(source, done as u64, Some(steps.len() as u64));
            host.go_on()?;
            folders.make_for(host, target)?;
            self.carry(host, source, target)?;
        }
        if let Some(source) = whole_folder.filter(|_| self.remove_source) {
            for folder in inner_folders.iter().rev().map(|inner| join_path(&source, inner)).chain([source.clone()]) {
                // One with a file that was skipped, or that has arrived meanwhile, stays.
                if host.list_folder(&folder)?.is_empty() {
                    host.remove_file(&folder)?;
                }
            }
        }
        Ok(steps.len())
    }

    /// The new path of a file or a folder, or the folder for a wildcard's files.
    fn target_of(&self, host: &Host, selection: &Selection) -> Result<String> {
        let (source, target) = match selection {
            Selection::Matches { folder, .. } => (here(folder), self.to.to_owned()),
            Selection::File { path, info } | Selection::Folder { path, info } => {
                // `NAME://` may be a connection's one file.
                let says_folder = self.to.ends_with('/');
                let is_folder = (says_folder && !self.to.ends_with("://"))
                    || host.inspect_file(self.to)?.map_or(says_folder, |to| to.is_folder);
                let name = match split_path(path).1 {
                    _ if info.is_folder && self.from.ends_with("/.") => "",
                    "" if !info.is_folder => &info.name,
                    "." | ".." => "",
                    name => name,
                };
                (path.as_str(), if is_folder { join_path(self.to, name) } else { self.to.to_owned() })
            }
        };
        let verb = if self.remove_source { "move" } else { "copy" };
        let refuse = |why: &str| Error::new("file.same", format!("cannot {verb} {} to {}: {why}", self.from, self.to));
        match (Place::of(host, source).way_to(&Place::of(host, &target)).as_deref(), selection) {
            (Some(""), _) => return Err(refuse("it is there already").help("give `to` another folder or name")),
            (Some(_), Selection::Folder { .. }) => {
                return Err(refuse("that is inside the folder itself").help("give `to` a place outside it"));
            }
            (_, Selection::Folder { path, info }) if self.remove_source && info.is_link => {
                let help = format!("to move the files that it leads to, write {}", join_path(path, "*"));
                return Err(Error::new("file.link", format!("cannot move {path}: it is a link to a folder")).help(help));
            }
            (_, Selection::Folder { path, .. }) if self.remove_source => refuse_root(host, path, verb)?,
            _ => {}
        }
        Ok(target)
    }

    fn carry(&self, host: &Host, source: &str, target: &str) -> Result<()> {
        match (self.line_ends, self.remove_source) {
            (Some(line_ends), _) => self.convert(host, source, target, line_ends),
            (None, true) => host.move_file(source, target, self.if_exists.for_host()),
            (None, false) => host.copy_file(source, target, self.if_exists.for_host()),
        }
    }

    fn convert(&self, host: &Host, source: &str, target: &str, line_ends: LineEnds) -> Result<()> {
        let before = host.inspect_file(source)?;
        let mut input = open_text(host, source)?;
        let mut output = host.create_file(target, self.if_exists.for_host(), Publish::OnSuccess)?;
        let mut converter = Converter::new(line_ends);
        each_piece(&mut input, |piece| {
            host.go_on()?;
            output.write_bytes(converter.convert(piece).into())
        })?;
        output.write_all(converter.finish())?;
        output.finish()?;
        if self.remove_source {
            if host.inspect_file(source)? != before {
                return Err(Error::new("file.changed", format!("{source} changed while it was copied, so it is kept"))
                    .help("wait until it is complete, and check that `to` does not lead to the same file"));
            }
            host.remove_file(source)?;
        }
        Ok(())
    }
}

/// `inner` leads from the target folder down to that of the files.
fn refuse_own_sources(files: &[Picked], inner: &str) -> Result<()> {
    let sources: HashMap<String, &Picked> = files.iter().map(|file| (join_path(inner, &file.relative), file)).collect();
    let Some((file, other)) = files.iter().find_map(|file| Some((file, sources.get(&file.relative)?))) else {
        return Ok(());
    };
    let message = format!("{} would take the place of {}, which is itself among the files", file.path, other.path);
    Err(Error::new("file.same", message).help("give `to` a folder that does not hold `from`"))
}
