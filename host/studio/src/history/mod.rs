//! The runs that are kept: a folder for each package, and in it a JSON file for each run.

mod compare;
mod record;

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

pub use self::compare::{Comparison, Measure};
pub use self::record::{Record, Recorder, Summary};

/// Names the folder, or is `off`.
const VARIABLE: &str = "PENSTOCK_HISTORY";
const KEPT_RUNS: usize = 200;
const KEPT_TIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

pub struct History {
    folder: PathBuf,
    /// Its user chose the folder, and so wants to hear if it cannot be written.
    is_chosen: bool,
}

impl History {
    /// `None` if it is turned off, or the user has no home.
    pub fn of_user() -> Option<Self> {
        match std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
            Some(value) => (value != "off").then(|| Self { folder: value.into(), is_chosen: true }),
            None => Some(Self { folder: dirs::state_dir()?.join("penstock/runs"), is_chosen: false }),
        }
    }

    fn folder_of(&self, package: &Path) -> PathBuf {
        let path = package.canonicalize().or_else(|_| std::path::absolute(package)).unwrap_or(package.into());
        self.folder.join(hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..12]))
    }

    /// An error says what its user should hear.
    pub fn keep(&self, record: &Record) -> Result<(), String> {
        let folder = self.folder_of(&record.file);
        let write = || -> io::Result<()> {
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            io::Write::write_all(&mut file, &serde_json::to_vec(record)?)?;
            Ok(file.persist(folder.join(format!("{}.json", record.id))).map(drop)?)
        };
        let written = write();
        kept_in(&folder);
        match written {
            Err(error) if self.is_chosen => Err(format!("the run is not kept in {}: {error}", self.folder.display())),
            _ => Ok(()),
        }
    }

    /// Those of one package or of all, the latest first. A file that is damaged, or of a later format, is an `Err`.
    pub fn runs(&self, package: Option<&Path>) -> impl Iterator<Item = Result<Record, String>> + use<> {
        let folders = package.map_or_else(|| entries(&self.folder), |package| vec![self.folder_of(package)]);
        let mut files: Vec<PathBuf> = folders.iter().flat_map(|folder| kept_in(folder)).collect();
        files.sort_by(|a, b| b.file_name().cmp(&a.file_name()));
        files
            .into_iter()
            .map(|file| Record::read(&file).map_err(|why| format!("{} is left out: {why}", file.display())))
    }

    /// The run of this id, or the `last`, beside those of its package before it.
    pub fn compare(&self, package: Option<&Path>, id: &str) -> Option<Comparison> {
        let run = self.runs(package).flatten().find(|run| run.id == id || id == "last")?;
        let earlier = self.runs(Some(&run.file)).flatten();
        Some(Comparison::new(run, earlier))
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// A package's files, once those past the retention are removed.
fn kept_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries(folder);
    files.retain(|file| {
        file.file_name().and_then(|name| name.to_str()?.strip_suffix(".json")).is_some_and(record::is_id)
    });
    files.sort_by(|a, b| b.cmp(a));
    let oldest = folder.join(record::id(SystemTime::now() - KEPT_TIME));
    for file in files.split_off(files.partition_point(|file| *file >= oldest).min(KEPT_RUNS)) {
        std::fs::remove_file(file).ok();
    }
    files
}
