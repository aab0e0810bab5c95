//! Finding what a package or a project needs, and checking it on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use parking_lot::Mutex;

use super::file::CAPACITY;
use super::{Contents, Deployment, EXTENSION, Packed, normal};
use crate::bundle::{Lock, failed, read_file};
use crate::diagnostic::{Diagnostic, Diagnostics, Problem, problem};
use crate::package::{Keys, Problems, fixed, flag, read_versioned};
use crate::yaml::{self, Yaml};
use crate::{Package, Plugins, Run};

const USUALLY_SETTABLE: [&str; 2] = ["parameters.*", "project.parameters.*"];
/// As a source matches, so that it finds the same files when deployed. Hidden ones stay out unless they are named.
const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };

struct Gatherer {
    root: PathBuf,
    files: BTreeMap<PathBuf, Vec<u8>>,
    bytes: u64,
}

impl Deployment {
    /// From a package or a project's file. `plugins` has no installed bundle, since only the project's go along.
    pub fn gather(path: &Path, mut plugins: Plugins) -> Result<Self, Diagnostics> {
        let given = Package::load(path)?;
        let project_path = project_of(&given)?;
        let project = project_path.as_deref().map(|path| read_versioned(path, "project", None)).transpose()?;
        let folder_of = |path: &Path| normal(path.parent().unwrap_or(path));
        let root = project_path.as_deref().map(folder_of).filter(|folder| normal(path).starts_with(folder));
        let mut gatherer = Gatherer { root: root.unwrap_or_else(|| folder_of(path)), files: BTreeMap::new(), bytes: 0 };
        if let Some(lock) = Lock::folder_of(&given).map(|folder| Lock::read(&folder)).transpose()? {
            gatherer.add_bundles(&lock)?;
            plugins.load_lock(lock, false);
        }

        let is_package = given.root.get("tasks").is_some();
        let packages = if is_package { vec![normal(path)] } else { gatherer.packages_of(path)? };
        for package in &packages {
            gatherer.add_checked(package, &plugins)?;
        }
        let written = given.root.get("deployment").or(project.as_ref().and_then(|project| project.get("deployment")));
        let settable = written.map(|written| gatherer.follow(written)).transpose()?.flatten();

        let name = |package: &PathBuf| Ok(gatherer.key(package)?.to_string_lossy().into_owned());
        let packages: Vec<String> = packages.iter().map(name).collect::<Result<_, Problem>>()?;
        let settable = settable.unwrap_or_else(|| USUALLY_SETTABLE.map(Into::into).into());
        let main = packages.first().filter(|_| packages.len() == 1).cloned();
        let packed = Arc::new(Packed::new(&gatherer.root, gatherer.files, settable.clone()));
        Ok(Self { signer: None, contents: Contents { packages, main, settable }, folder: gatherer.root, packed })
    }
}

fn project_of(package: &Package) -> Result<Option<PathBuf>, Problem> {
    package.root.get("project").map(|written| Ok(written.at.source.folder.join(written.text()?))).transpose()
}

impl Gatherer {
    fn key(&self, path: &Path) -> Result<PathBuf, Problem> {
        let key = normal(path).strip_prefix(&self.root).ok().filter(|key| key.to_str().is_some()).map(Path::to_owned);
        key.ok_or_else(|| {
            let message = format!("{} is outside {}, or its name is not Unicode", path.display(), self.root.display());
            problem("deployment.file", message).help("a deployment holds what is in its project's folder")
        })
    }

    fn put(&mut self, key: PathBuf, bytes: Vec<u8>) -> Result<(), Problem> {
        self.bytes += bytes.len() as u64;
        self.bytes -= self.files.insert(key, bytes).map_or(0, |same| same.len() as u64);
        if self.bytes > CAPACITY.bytes || self.files.len() > CAPACITY.entries.into() {
            let message = format!("a deployment may have {} files and {} MiB", CAPACITY.entries, CAPACITY.bytes >> 20);
            return Err(problem("file.limit", message).help("leave data out of `deployment.files`"));
        }
        Ok(())
    }

    fn add(&mut self, path: &Path) -> Result<(), Problem> {
        self.put(self.key(path)?, read_file(path, CAPACITY.bytes)?)
    }

    fn add_bundles(&mut self, lock: &Lock) -> Result<(), Problem> {
        let within = Lock::default();
        for (name, locked) in &lock.bundles {
            self.put(within.file_of(name, locked), lock.open(name)?.bytes().into())?;
        }
        self.put(Lock::FILE.into(), read_file(&lock.folder.join(Lock::FILE), CAPACITY.bytes)?)
    }

    fn matches(&self, folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, Problem> {
        let whole = Path::new(&Pattern::escape(&normal(folder).to_string_lossy())).join(as_glob(pattern));
        let found = glob::glob_with(&whole.to_string_lossy(), MATCHING)
            .map_err(|error| problem("file.pattern", format!("`{pattern}` is not a pattern: {}", error.msg)))?;
        let mut files = Vec::new();
        for path in found {
            let path = path.map_err(|error| {
                let path = error.path().to_owned();
                failed("list", &path)(error.into())
            })?;
            files.extend((path.is_file() && path.extension().is_none_or(|end| end != EXTENSION)).then_some(path));
        }
        Ok(files)
    }

    /// The packages in the project's folder that name it.
    fn packages_of(&self, project: &Path) -> Result<Vec<PathBuf>, Problem> {
        let mut packages = Vec::new();
        for path in [self.matches(&self.root, "**/*.yaml")?, self.matches(&self.root, "**/*.yml")?].concat() {
            // One that cannot be read may be a package, which must not be left out in silence.
            let root = yaml::read_file(&path)?;
            let is_package = root.get("penstock").is_some() && root.get("tasks").is_some();
            if is_package
                && project_of(&Package::read(&path, None)?)?.is_some_and(|own| normal(&own) == normal(project))
            {
                packages.push(path);
            }
        }
        if packages.is_empty() {
            return Err(problem(
                "deployment.package",
                format!("no package has {} as its `project`", project.display()),
            ));
        }
        Ok(packages)
    }

    /// Validates a package, and adds it with the children that validation meets.
    fn add_checked(&mut self, path: &Path, plugins: &Plugins) -> Result<(), Diagnostics> {
        let met = Arc::new(Mutex::new(BTreeSet::from([path.to_owned()])));
        let (package, note) = (Package::load(path)?, met.clone());
        let finder = move |child: &Path| {
            note.lock().insert(normal(child));
            Ok(None)
        };
        Run::new(&package, plugins).child_packages(finder).validate(true)?;
        let met = std::mem::take(&mut *met.lock());
        let inside: Vec<_> =
            met.into_iter().filter(|package| package.starts_with(&self.root) && package.is_file()).collect();
        Ok(inside.iter().try_for_each(|package| self.add_package(package))?)
    }

    /// With its project, its snapshot and its configurations. An optional one is the installation's own.
    fn add_package(&mut self, path: &Path) -> Result<(), Problem> {
        let package = Package::read(path, None)?;
        let mut files = vec![path.to_owned()];
        files.extend(project_of(&package)?);
        files.extend(Some(path.with_extension("metadata.yaml")).filter(|snapshot| snapshot.is_file()));
        for entry in package.root.get("configurations").map_or(&[][..], |list| list.items()) {
            let is_optional = entry.get("optional").map_or(Ok(false), |optional| fixed(optional, flag))?;
            let file = entry
                .get("file")
                .and_then(|file| file.scalar())
                .filter(|file| !is_optional && !file.text.starts_with('/'));
            files.extend(file.map(|file| entry.at.source.folder.join(&file.text)));
        }
        files.iter().try_for_each(|file| self.add(file))
    }

    /// Adds the `files` of a `deployment`, and gives its `settable`.
    fn follow(&mut self, written: &Yaml) -> Result<Option<Vec<String>>, Diagnostics> {
        let mut problems = Problems::default();
        let keys = Keys::read(written, &["files", "settable"], &mut problems);
        for item in keys.get("files").map_or(&[][..], |list| list.items()) {
            problems.check(self.add_matches(item).map_err(|problem| Diagnostic::or_at(problem, &item.at)));
        }
        let texts =
            |list: &Yaml| list.items().iter().filter_map(|path| problems.check(path.text()).map(Into::into)).collect();
        let settable = keys.get("settable").map(texts);
        if problems.0.is_empty() { Ok(settable) } else { Err(Diagnostics::new(problems.0)) }
    }

    fn add_matches(&mut self, item: &Yaml) -> Result<(), Problem> {
        let (folder, pattern) = (&item.at.source.folder, item.text()?);
        let whole =
            if folder.join(pattern).is_dir() { format!("{}/**/*", Pattern::escape(pattern)) } else { pattern.into() };
        let files = self.matches(folder, &whole)?;
        if files.is_empty() {
            return Err(problem("deployment.file", format!("no file matches `{pattern}`")));
        }
        files.iter().try_for_each(|file| self.add(file))
    }
}

fn as_glob(pattern: &str) -> String {
    let part = |part: &str| if part == "*.*" { "*".into() } else { part.replace('[', "[[]") };
    pattern.split('/').map(part).collect::<Vec<_>>().join("/")
}
