//! The file of a capture: a line with its version, the records of a [`spool`], and a SHA-256 of all that.

use std::fs::{DirBuilder, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use penstock_contract::{Call, HostReply, InputPlan, Reply};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::mask::Masker;
use super::message::Message;
use super::tape::{Excerpt, Turn};
use crate::diagnostic::{Diagnostic, Diagnostics, problem};
use crate::secrets::Secrets;
use crate::services::file_error;
use crate::spool;
use crate::trial::Checked;

const MAGIC: &str = "penstock capture ";
const VERSION: &str = "1";
const CHECKSUM_BYTES: u64 = 32;

/// A call into a plugin that failed, with what it takes to make it again. It holds rows, and no secret.
pub struct Capture {
    pub(super) heading: Heading,
    /// The last is the one that failed.
    pub(super) calls: Vec<Saved>,
}

/// How the failure showed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sign {
    Error,
    RowError,
    /// The host refused the reply.
    Reply,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Heading {
    pub component: String,
    pub label: String,
    pub sign: Sign,
    pub code: String,
    pub message: String,
    /// The digest of the reply that the host refused.
    pub reply: Option<String>,
    /// The columns that the plugin asked for, which the buffers have.
    pub inputs: Option<Vec<InputPlan>>,
    pub calls_left_out: u64,
    pub lacks_answers: bool,
    pub has_masks: bool,
}

pub(super) struct Saved {
    pub call: Message,
    pub has_failed: bool,
    pub answers: Vec<(String, Message)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Call { json: String, has_failed: bool },
    Answer { question: String, json: String },
}

impl Capture {
    pub(super) fn of(excerpt: &Excerpt, sign: Sign, told: &Diagnostic, secrets: &Secrets) -> Self {
        let (subject, turns) = (&excerpt.subject, &excerpt.turns);
        let masker = Masker::new(secrets, &subject.component.info.properties_schema);
        let answer = |(question, answer): &(String, Message)| {
            (secrets.mask(question).into(), masker.message::<Checked<HostReply>>(answer))
        };
        let saved = |turn: &Turn| Saved {
            call: masker.message::<Call>(&turn.call),
            has_failed: turn.reply.is_none(),
            answers: turn.answers.iter().map(answer).collect(),
        };
        let calls = turns.iter().map(|turn| saved(turn)).collect();
        let refused = turns.last().and_then(|turn| turn.reply.as_ref()).filter(|_| sign == Sign::Reply);
        let heading = Heading {
            component: subject.component.name().into(),
            label: subject.label.clone(),
            sign,
            code: told.code.clone(),
            message: told.message.clone(),
            reply: refused.map(|reply| masker.message::<Reply>(reply).digest()),
            inputs: match turns.first().and_then(|turn| turn.reply.as_ref()?.open().ok()) {
                Some(Reply::Planned(Ok(plan))) if turns.len() > 1 => Some(plan.inputs),
                _ => None,
            },
            calls_left_out: excerpt.left_out,
            lacks_answers: turns.iter().any(|turn| turn.is_cut),
            has_masks: masker.has_masked.get() || excerpt.has_withheld,
        };
        Self { heading, calls }
    }

    /// It appears whole, and only its owner may read it.
    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        let mut out = BufWriter::new(temporary.as_file_mut());
        writeln!(out, "{MAGIC}{VERSION}")?;
        spool::write(&mut out, &self.heading, &[])?;
        for Saved { call, has_failed, answers } in &self.calls {
            spool::write(&mut out, &Record::Call { json: call.json.clone(), has_failed: *has_failed }, &call.columns)?;
            for (question, Message { json, columns }) in answers {
                spool::write(&mut out, &Record::Answer { question: question.clone(), json: json.clone() }, columns)?;
            }
        }
        let file = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        let checksum = checksum(file, u64::MAX)?;
        file.write_all(&checksum)?;
        Ok(temporary.persist(path).map(drop)?)
    }

    /// Runs none of the plugin's code.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let name = path.display().to_string();
        let unreadable = |error| Diagnostic::from_plugin(*file_error("read", &name, &error));
        let file = File::open(path).map_err(unreadable)?;
        let mut line = Vec::new();
        BufReader::new((&file).take(64)).read_until(b'\n', &mut line).map_err(unreadable)?;
        let refusal = match String::from_utf8_lossy(&line).strip_prefix(MAGIC).map(str::trim_end) {
            None => problem("capture.format", format!("{name} is not a saved call"))
                .help("`penstock run --save-failures FOLDER` writes them"),
            Some(version) if version != VERSION && version.parse::<u32>().is_ok() => {
                problem("capture.format", format!("{name} has format {version}, and this release reads {VERSION} only"))
                    .help("a later format needs a later Penstock")
            }
            Some(_) => match Self::read_records(&file, line.len() as u64) {
                Ok(capture) => return Ok(capture),
                Err(error) => problem("capture.damaged", format!("{name} is damaged: {error}"))
                    .help("copy it again, or run the package again to save another"),
            },
        };
        Err(refusal.into())
    }

    fn read_records(mut file: &File, start: u64) -> io::Result<Self> {
        let end = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
        let (checksum, mut stored) = (checksum(file, end)?, Vec::new());
        file.take(CHECKSUM_BYTES).read_to_end(&mut stored)?;
        if stored != checksum {
            return Err(io::Error::other("it is cut short, or has been changed"));
        }
        file.seek(io::SeekFrom::Start(start))?;
        let mut records = BufReader::new(file.take(end.saturating_sub(start)));
        let empty = || io::Error::other("it holds no call");
        let (heading, _) = spool::read(&mut records)?.ok_or_else(empty)?;
        let mut calls: Vec<Saved> = Vec::new();
        while let Some((record, columns)) = spool::read(&mut records)? {
            match record {
                Record::Call { json, has_failed } => {
                    let call = Message { json, columns };
                    call.open::<Call>()?;
                    calls.push(Saved { call, has_failed, answers: Vec::new() });
                }
                Record::Answer { question, json } => {
                    let answer = Message { json, columns };
                    answer.open::<Checked<HostReply>>().map(drop)?;
                    calls.last_mut().ok_or_else(empty)?.answers.push((question, answer));
                }
            }
        }
        if calls.is_empty() { Err(empty()) } else { Ok(Self { heading, calls }) }
    }
}

/// Of the file's start. The file is left at the end of that.
fn checksum(mut file: &File, length: u64) -> io::Result<Vec<u8>> {
    let mut digest = Sha256::new();
    file.rewind()?;
    io::copy(&mut file.take(length), &mut digest)?;
    Ok(digest.finalize().to_vec())
}
