//! The lock file of a project or a user, and the copies of its bundles beside it.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};

use super::manifest::check_name;
use super::stored::{failed, read_json, take_turn, to_json};
use super::trust::no_home;
use super::{Bundle, CAPACITY, Digest, EXTENSION, PublicKey, read_file, replace_file};
use crate::diagnostic::{Problem, problem};
use crate::{Grant, Package};

const COPIES: &str = ".penstock";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lock {
    #[serde(skip)]
    pub folder: PathBuf,
    /// It came in a deployment, and is changed only in the project of that.
    #[serde(skip)]
    pub is_deployed: bool,
    /// By name.
    pub bundles: BTreeMap<String, Locked>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    pub version: Version,
    /// A URL, or a path from the lock's folder.
    pub source: String,
    pub sha256: Digest,
    pub signer: Option<PublicKey>,
    /// With these here, a run opens only the bundles that it uses.
    pub components: Vec<String>,
    /// With these here, an upgrade does not ask again for what was refused.
    pub wants: Vec<Grant>,
    pub grants: Vec<Grant>,
}

impl Locked {
    pub fn new(bundle: &Bundle, source: String, grants: Vec<Grant>) -> Self {
        Self {
            version: bundle.manifest.version.clone(),
            source,
            sha256: bundle.digest(),
            signer: bundle.signer,
            components: bundle.manifest.component_names(),
            wants: bundle.manifest.permissions.clone(),
            grants,
        }
    }
}

impl Lock {
    pub const FILE: &str = "penstock.lock";

    /// It is empty if the folder has no lock file.
    pub fn read(folder: &Path) -> Result<Self, Problem> {
        let path = folder.join(Self::FILE);
        let lock: Self = read_json(&path, "lock.invalid")?;
        let named = lock.bundles.keys().try_for_each(|name| check_name(name));
        named.map_err(|reason| problem("lock.invalid", format!("{} cannot be read: {reason}", path.display())))?;
        Ok(Self { folder: folder.into(), ..lock })
    }

    pub fn user_folder() -> Result<PathBuf, Problem> {
        Ok(dirs::data_dir().ok_or_else(no_home)?.join("penstock"))
    }

    /// The nearest folder at or above `start` with a lock file or a `project.yaml`.
    fn nearest(start: &Path) -> Option<PathBuf> {
        let start = Path::new(".").join(start).canonicalize().ok()?;
        // Anyone may have left a lock file in a shared folder above, such as /tmp.
        let owners = [start.metadata().ok()?.uid(), rustix::process::geteuid().as_raw(), 0];
        let has = |folder: &Path, name: &str| {
            folder.join(name).symlink_metadata().is_ok_and(|file| folder == start || owners.contains(&file.uid()))
        };
        start
            .ancestors()
            .find(|folder| [Self::FILE, "project.yaml"].iter().any(|name| has(folder, name)))
            .map(Path::to_owned)
    }

    /// The project that the current folder is in, or else that folder.
    pub fn folder_here() -> PathBuf {
        let here = Path::new(".");
        Self::nearest(here).or_else(|| here.canonicalize().ok()).unwrap_or_else(|| here.into())
    }

    /// The folder of the lock file that a package goes by.
    pub fn folder_of(package: &Package) -> Option<PathBuf> {
        let own = package.path.parent()?;
        let project = package.root.get("project").and_then(|project| Some(own.join(project.text().ok()?)));
        let starts = project.as_deref().and_then(Path::parent).into_iter().chain([own]);
        starts.filter_map(Self::nearest).find(|folder| folder.join(Self::FILE).is_file())
    }

    pub fn is_the_users(&self) -> bool {
        Self::user_folder().is_ok_and(|folder| folder == self.folder)
    }

    /// The start of a command that works on this lock from the current folder.
    pub fn command(&self, verb: &str) -> String {
        let scope = match self.folder.display().to_string() {
            _ if self.is_deployed => " --project ITS_PROJECT".into(),
            _ if self.is_the_users() => " --user".into(),
            _ if self.folder.canonicalize().is_ok_and(|folder| folder == Self::folder_here()) => String::new(),
            plain if plain.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) => format!(" --project {plain}"),
            other => format!(" --project '{}'", other.replace('\'', "'\\''")),
        };
        format!("penstock plugin {verb}{scope}")
    }

    pub fn get(&self, name: &str) -> Result<&Locked, Problem> {
        self.bundles.get(name).ok_or_else(|| {
            let message = format!("{} has no bundle `{name}`", self.folder.join(Self::FILE).display());
            problem("bundle.unknown", message).suggest(name, self.bundles.keys().map(String::as_str))
        })
    }

    /// Where the copy of a bundle is kept.
    pub fn file_of(&self, name: &str, locked: &Locked) -> PathBuf {
        self.folder.join(COPIES).join(format!("{name}-{:.16}.{EXTENSION}", locked.sha256))
    }

    /// The copy of a bundle, if it is the very one that is pinned.
    pub fn open(&self, name: &str) -> Result<Bundle, Problem> {
        let locked = self.get(name)?;
        let path = self.file_of(name, locked);
        let restorable = |code, what: &str| {
            problem(code, format!("the bundle `{name}` {what}"))
                .help(format!("restore it with `{}`", self.command("install")))
        };
        if !path.is_file() {
            return Err(restorable("bundle.missing", "is in the lock file, and not yet on this machine"));
        }
        let bytes = read_file(&path, CAPACITY.bytes)?;
        if Digest::of(&bytes) != locked.sha256 {
            let what = format!("has been changed: {} does not have the hash in the lock file", path.display());
            return Err(restorable("bundle.hash", &what));
        }
        let bundle = Bundle::parse(&path.display().to_string(), bytes)?;
        self.check(name, &bundle).map(|()| bundle)
    }

    /// Whoever reviews a lock file goes by what it says, so that must be true of the bundle with its hash.
    pub fn check(&self, name: &str, bundle: &Bundle) -> Result<(), Problem> {
        let (locked, manifest) = (self.get(name)?, &bundle.manifest);
        let facts = [
            ("name", manifest.name == name),
            ("version", manifest.version == locked.version),
            ("signer", bundle.signer == locked.signer),
            ("components", manifest.component_names() == locked.components),
        ];
        let Some((fact, _)) = facts.iter().find(|(_, agrees)| !agrees) else { return Ok(()) };
        let message = format!("{} is wrong about the {fact} of `{name}`", self.folder.join(Self::FILE).display());
        Err(problem("lock.invalid", message).help("remove the bundle, and install it again"))
    }

    /// Keeps a copy of a bundle that this lock pins.
    pub fn keep(&self, bundle: &Bundle) -> Result<(), Problem> {
        let name = &bundle.manifest.name;
        make_room(&self.folder)?;
        replace_file(&self.file_of(name, self.get(name)?), &bundle.bytes)
    }

    /// Changes the lock file while other processes wait, and removes the copies that it then no longer pins.
    pub fn update<T>(folder: &Path, change: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        let _turn = take_turn(&make_room(folder)?.join("turn"))?;
        let mut lock = Self::read(folder)?;
        let files =
            |lock: &Self| lock.bundles.iter().map(|(name, locked)| lock.file_of(name, locked)).collect::<Vec<_>>();
        let before = files(&lock);
        let result = change(&mut lock)?;
        replace_file(&folder.join(Self::FILE), &to_json(&lock))?;
        let after = files(&lock);
        for file in before.iter().filter(|file| !after.contains(file)) {
            std::fs::remove_file(file).ok();
        }
        Ok(result)
    }
}

/// Makes the folder for the copies, which version control then passes over.
fn make_room(folder: &Path) -> Result<PathBuf, Problem> {
    let copies = folder.join(COPIES);
    if !copies.exists() {
        std::fs::create_dir_all(&copies).map_err(failed("create", &copies))?;
        replace_file(&copies.join(".gitignore"), b"*\n")?;
    }
    Ok(copies)
}
