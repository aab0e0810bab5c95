//! The checkpoint file: JSON Lines, locked, and only ever appended to.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Owed;
use crate::TaskReport;
use crate::services::Addition;
use crate::variables::Spelled;

pub(super) const FORMAT: u32 = 1;
const MAGIC: &str = "{\"penstock_checkpoint\":";

/// The first line.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub penstock_checkpoint: u32,
    pub package: String,
    /// Tells what this checkpoint's runs store in databases from what others do.
    pub id: String,
    /// RFC 3339.
    pub started: String,
    /// Without their secrets.
    pub parameters: BTreeMap<String, Spelled>,
}

/// A key is a task's path with each loop's item in it: `each-file//ID/load`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    /// Comes before the first `Finished` of the task at this path.
    Defined {
        task: String,
        digest: String,
    },
    /// A Foreach's item, with the values of its `into`.
    Started {
        key: String,
        values: Vec<Option<String>>,
    },
    /// A task or an item, with the outer variables that it set. A failure is one that was forgiven.
    Finished {
        key: String,
        failed: bool,
        #[serde(flatten)]
        written: Written,
    },
    /// A flow that has committed some of its rows. The database says how many.
    Advanced {
        key: String,
    },
    /// A task that has been told its work id.
    Claimed {
        key: String,
    },
    /// The row counts of a task's flows, by their paths in the report.
    Counted {
        key: String,
        tasks: BTreeMap<String, TaskReport>,
    },
    Committing(Commit),
    /// A flow that has committed is about to add what it owes to a file.
    Appending {
        key: String,
        #[serde(flatten)]
        addition: Addition,
    },
}

/// A task or container is about to commit.
#[derive(Serialize, Deserialize)]
pub(super) struct Commit {
    pub key: String,
    /// What the commit stores in each database.
    pub token: String,
    /// Each connection's name, and a digest of where it led.
    pub databases: Vec<(String, String)>,
    #[serde(flatten)]
    pub written: Written,
    pub owed: Option<Owed>,
}

/// The outer variables that a task or an item has set.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Written {
    pub variables: BTreeMap<String, Spelled>,
    /// The names of those that hold secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
}

pub(super) enum Unusable {
    Locked,
    Foreign,
    Later,
    /// At this line.
    Damaged(usize),
    Io(io::Error),
}

impl From<io::Error> for Unusable {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub(super) struct Journal(File);

impl Journal {
    /// Opens the file, which may be new, and holds it against other runs until the journal is dropped.
    pub fn lock(path: &Path) -> Result<Self, Unusable> {
        loop {
            let file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
            file.try_lock().map_err(|error| {
                if let TryLockError::Error(error) = error { error.into() } else { Unusable::Locked }
            })?;
            let opened = file.metadata()?;
            if !opened.is_file() {
                return Err(Unusable::Foreign);
            }
            // The run that held it may have succeeded, and removed it, just before it let go.
            if path.metadata().is_ok_and(|named| named.ino() == opened.ino()) {
                return Ok(Self(file));
            }
        }
    }

    /// Gives each record, with its line, and cuts off one that a kill left unfinished. `None` if there is no header.
    pub fn read(&self, mut take: impl FnMut(usize, Record)) -> Result<Option<Header>, Unusable> {
        let (mut reader, mut line, mut whole, mut header) = (BufReader::new(&self.0), Vec::new(), 0, None);
        let start = reader.fill_buf()?;
        if !start.starts_with(MAGIC.as_bytes()) && !MAGIC.as_bytes().starts_with(start) {
            return Err(Unusable::Foreign);
        }
        for number in 1.. {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            match line.last() {
                Some(b'\n') if number > 1 => {
                    take(number, serde_json::from_slice(&line).map_err(|_| Unusable::Damaged(number))?)
                }
                Some(b'\n') if !line.starts_with(format!("{MAGIC}{FORMAT},").as_bytes()) => {
                    return Err(Unusable::Later);
                }
                Some(b'\n') => header = Some(serde_json::from_slice(&line).map_err(|_| Unusable::Damaged(number))?),
                _ => break,
            }
            whole += line.len() as u64;
        }
        self.0.set_len(whole)?;
        Ok(header)
    }

    pub fn start_afresh(&mut self, header: &Header) -> io::Result<()> {
        self.0.set_len(0)?;
        self.append(header)
    }

    pub fn append(&mut self, record: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.0.write_all(&line)
    }

    pub fn flush(&self) -> io::Result<()> {
        self.0.sync_data()
    }

    /// Lets other runs in. Dropping it may come too late, as the package's frames can outlive its run.
    pub fn unlock(&self) {
        self.0.unlock().ok();
    }
}
