//! Which files, connections, variables and servers a component may touch.

use std::path::{Component as Part, Path, PathBuf};
use std::sync::Arc;

use penstock_contract::Error;

use super::named::NamedPaths;
use super::{Checked, connection_of};
use crate::plugins::{Access, Limits, Permit, Right};
use crate::variables::bare;
use crate::yaml::Yaml;
use crate::{Component, Runtime};

pub(crate) struct Reach {
    /// Its properties, as written.
    with: Option<Yaml>,
    connections: Vec<String>,
    /// `None` for native code, which could reach anything itself.
    paths: Option<NamedPaths>,
    permit: Arc<Permit>,
    /// Where relative paths start.
    folder: PathBuf,
}

impl Reach {
    pub fn new(
        component: &Component,
        folder: &Path,
        with: Option<Yaml>,
        paths: &[String],
        connections: Vec<String>,
    ) -> Self {
        let paths = (component.runtime() == Runtime::Wasm).then(|| NamedPaths::new(paths));
        Self { with, connections, paths, permit: component.permit.clone(), folder: folder.into() }
    }

    pub(super) fn limits(&self) -> Limits {
        self.permit.limits
    }

    /// A guest's memory never shrinks, so it needs room to spare.
    pub(super) fn can_hold(&self, bytes: u64) -> bool {
        self.paths.is_none() || bytes <= self.limits().memory_bytes / 4
    }

    pub(super) fn allow(&self, path: &str, access: Access) -> Checked<()> {
        self.allow_path(path, access, |named| named.has(path))
    }

    pub(super) fn allow_search(&self, folder: &str) -> Checked<()> {
        self.allow_path(folder, Access::Read, |named| named.searches(folder))
    }

    /// As [`Self::allow`], and also the folders on the way to a named path, and those that a wildcard searches.
    pub(super) fn allow_way(&self, path: &str, access: Access) -> Checked<()> {
        self.allow_path(path, access, |named| named.searches(path) || named.leads_through(path))
    }

    /// What a named pattern finds counts as named. In a granted folder, a link could have led the search out.
    pub(super) fn allow_found(&self, pattern: &str, found: &[String]) -> Checked<()> {
        if self.paths.as_ref().is_some_and(|named| named.has(pattern)) {
            self.extend(found);
        }
        let denied = found.iter().any(|path| self.allow(path, Access::Read).is_err());
        if denied { Err(self.denied_path(pattern, Access::Read, false)) } else { Ok(()) }
    }

    pub(super) fn extend<'a>(&self, paths: impl IntoIterator<Item = &'a String>) {
        self.paths.iter().zip([paths]).for_each(|(named, paths)| named.extend(paths));
    }

    fn allow_path(&self, path: &str, access: Access, is_named: impl Fn(&NamedPaths) -> bool) -> Checked<()> {
        let Some(is_named) = self.paths.as_ref().map(is_named) else { return Ok(()) };
        match connection_of(path) {
            _ if is_named && self.permit.has(&Right::Files(access, None)) => Ok(()),
            Some((name, _)) if !is_named || self.allow_connection(name).is_ok() => self.allow_connection(name),
            None if self.is_in_a_granted_folder(path, access) => Ok(()),
            _ => Err(self.denied_path(path, access, is_named)),
        }
    }

    fn is_in_a_granted_folder(&self, path: &str, access: Access) -> bool {
        let real = |path: &str| real_path(&Path::new(".").join(&self.folder).join(path));
        let holds = |folder: &str| real(folder).zip(real(path)).is_some_and(|(folder, path)| path.starts_with(folder));
        path != "-" && self.permit.folders(access).any(holds)
    }

    fn denied_path(&self, path: &str, access: Access, is_named: bool) -> Box<Error> {
        let verb = if access == Access::Read { "read" } else { "change" };
        let why = if is_named { "" } else { ", which its properties do not name" };
        self.permit.denial(&format!("{verb} {path}{why}"), Right::Files(access, (!is_named).then(|| path.into())))
    }

    /// `right` makes the grant for one name, or for all that the properties have.
    fn allow_name(&self, what: &str, name: &str, is_named: bool, right: fn(Option<String>) -> Right) -> Checked<()> {
        let own = right(Some(name.into()));
        if self.paths.is_none() || (is_named && self.permit.has(&right(None))) || self.permit.has(&own) {
            return Ok(());
        }
        let why = if is_named { "" } else { ", which its properties do not name" };
        Err(self.permit.denial(&format!("use the {what} `{name}`{why}"), own))
    }

    pub(super) fn allow_connection(&self, name: &str) -> Checked<()> {
        self.allow_name("connection", name, self.connections.iter().any(|named| named == name), Right::Connection)
    }

    pub(super) fn allow_variable(&self, name: &str) -> Checked<()> {
        let is_named = self.paths.is_some() && (self.mentions(bare(name)) || self.has_as_key(bare(name)));
        self.allow_name("variable", name, is_named, Right::Variable)
    }

    /// As in `into: {total: amount}`. The names of the properties themselves are not the package's choice.
    fn has_as_key(&self, name: &str) -> bool {
        let properties = self.with.iter().flat_map(|with| with.entries().unwrap_or_default());
        properties
            .flat_map(|property| property.value.entries().unwrap_or_default())
            .any(|entry| bare(&entry.key) == name)
    }

    pub(super) fn allow_server(&self, host: &str, port: u16) -> Checked<()> {
        let needed = Right::Http(host.into(), Some(port).filter(|port| ![80, 443].contains(port)));
        if self.permit.has(&Right::Http(host.into(), Some(port))) {
            return Ok(());
        }
        self.require(&format!("reach {host}:{port}"), needed)
    }

    pub(super) fn allow_packages(&self) -> Checked<()> {
        self.require("run a package", Right::Packages)
    }

    pub(super) fn allow_system(&self) -> Checked<()> {
        self.paths.as_ref().map_or(Ok(()), |_| {
            Err(Error::new("sandbox.denied", "a sandboxed component may not reach the operating system")
                .help("only its native build can, with the grant `native`"))
        })
    }

    fn require(&self, what: &str, right: Right) -> Checked<()> {
        if self.paths.is_none() || self.permit.has(&right) { Ok(()) } else { Err(self.permit.denial(what, right)) }
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.with.as_ref().is_some_and(|with| with.mentions(text))
    }
}

/// With its links followed, as far as it exists. `None` if that cannot be told, as through a broken link.
fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok().filter(|rest| rest.components().all(|part| part != Part::ParentDir))?;
    Some(existing.canonicalize().ok()?.join(rest))
}
