//! What passes between a package and a worker. Temporal stores it, so it has a version and holds no secret.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const FORMAT: u32 = 1;
/// Temporal warns of a payload of 512 KiB, and refuses one of 2 MB.
pub const MOST_PAYLOAD_BYTES: usize = 256 << 10;

/// One run of a deployed package.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub penstock_job: u32,
    /// Whatever has been done under it is not done again.
    pub id: String,
    /// The SHA-256 of its file.
    pub deployment: String,
    pub package: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub attempts: u32,
    pub lost_after: Duration,
}

impl Job {
    /// Its own folder within the shared one.
    pub fn folder(&self) -> String {
        format!("{:.32x}", Sha256::digest(&self.id))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Inline(Outcome),
    /// It is too large, and lies in [`Outcome::FILE`] in the job's folder.
    Stored,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub penstock_outcome: u32,
    /// As `penstock run --report` writes it.
    pub report: serde_json::Value,
    pub messages: Vec<Remark>,
}

impl Outcome {
    pub const FILE: &str = "outcome.json";

    pub fn is_success(&self) -> bool {
        self.report["status"] == "success"
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Remark {
    pub is_warning: bool,
    pub text: String,
}

pub fn sha256_of(mut file: impl Read) -> io::Result<String> {
    let mut digest = Sha256::new();
    io::copy(&mut file, &mut digest)?;
    Ok(format!("{:x}", digest.finalize()))
}
