//! The folder that the workers have in common, with one within it for each job.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::job::{Job, Outcome, Remark};

const MOST_REMARKS: usize = 100_000;

#[derive(Clone)]
pub struct Shared(PathBuf);

/// A job's files.
pub struct Desk {
    folder: PathBuf,
    lock: File,
}

impl Shared {
    pub fn open(folder: &Path) -> Result<Self> {
        folder.read_dir().with_context(|| format!("cannot read the shared folder {}", folder.display()))?;
        Ok(Self(std::path::absolute(folder)?))
    }

    pub fn desk(&self, job: &Job) -> Result<Desk> {
        let folder = self.0.join(job.folder());
        let desk = fs::create_dir_all(&folder).and_then(|()| Desk::at(folder.clone()));
        desk.with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Removes the folders of the jobs that nobody has worked on for so long, now and each hour.
    pub fn keep_tidy(self, keep: Duration) {
        let is_spent = move |folder: &PathBuf| {
            let age = folder.join(Desk::LOCK).metadata().and_then(|lock| lock.modified());
            age.is_ok_and(|since| since.elapsed().is_ok_and(|age| age > keep))
        };
        std::thread::spawn(move || {
            loop {
                let folders = self.0.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
                for desk in folders.filter(is_spent).flat_map(Desk::at).filter(|desk| desk.lock.try_lock().is_ok()) {
                    fs::remove_dir_all(&desk.folder).ok();
                }
                std::thread::sleep(Duration::from_secs(60 * 60));
            }
        });
    }
}

impl Desk {
    /// Only a folder that has it is ever removed.
    const LOCK: &str = "penstock-job.lock";

    fn at(folder: PathBuf) -> io::Result<Self> {
        Ok(Self { lock: File::create(folder.join(Self::LOCK))?, folder })
    }

    /// False while a worker that was taken for lost is still at it, or the run of one that is gone is still ending.
    pub fn take(&self) -> io::Result<bool> {
        let lock = |file: &File| match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Ok(false),
            locked => io::Result::Ok(locked.map(|()| true)?),
        };
        // A run locks its checkpoint.
        Ok(lock(&self.lock)?
            && File::options().append(true).open(self.checkpoint()).map_or(Ok(true), |file| lock(&file))?)
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.folder.join("checkpoint")
    }

    pub fn report(&self) -> PathBuf {
        self.folder.join("report.json")
    }

    pub fn messages(&self) -> PathBuf {
        self.folder.join("messages.jsonl")
    }

    /// Those of all attempts since the last outcome. A kill may have cut one short.
    pub fn remarks(&self) -> Vec<Remark> {
        let lines = File::open(self.messages()).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        let mut all = lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok());
        let mut remarks: Vec<Remark> = all.by_ref().take(MOST_REMARKS).collect();
        if let more @ 1.. = all.count() {
            remarks.push(Remark { is_warning: true, text: format!("{more} more messages are in the worker's output") });
        }
        remarks
    }

    pub fn outcome(&self) -> Option<Outcome> {
        serde_json::from_slice(&fs::read(self.folder.join(Outcome::FILE)).ok()?).ok()
    }

    pub fn conclude(&self, outcome: &Outcome) -> Result<()> {
        fs::write(self.folder.join(Outcome::FILE), serde_json::to_vec(outcome)?)?;
        for spent in [self.report(), self.messages()] {
            fs::remove_file(spent).ok();
        }
        Ok(self.lock.set_modified(std::time::SystemTime::now())?)
    }
}
