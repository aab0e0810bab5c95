//! Saving a plugin's failed call, and making it again with nothing else at hand.
//!
//! Many errors never reach the user: a range is read again, a refused batch is sifted, a row is redirected. So an
//! error only gets the name of a file, and the file is written when the user is told of it.

mod echo;
mod file;
mod mask;
mod message;
mod recorder;
mod replay;
mod tape;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_contract::{Error, Instance, Services};

pub use self::file::Capture;
use self::file::Sign;
use self::recorder::Recorder;
pub use self::replay::Replayed;
use self::tape::{Excerpt, Tape};
use super::{Checked, Interposer};
use crate::Run;
use crate::diagnostic::{Diagnostic, Problem, problem};
use crate::plugged::Plugged;

/// A loop may fail for each of a million items.
const MOST_SAVED: usize = 20;
const MOST_WAITING: usize = 256;
/// An error that the user has not heard of by then, and whose instance has gone, was dealt with.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const ADVICE: &str = "the call is saved, and this makes it again: `penstock plugin replay";

impl Run<'_> {
    /// Saves each call into a plugin that fails, up to 20, as a [`Capture`] in this folder. The error names the file.
    #[must_use]
    pub fn save_failures(mut self, folder: &Path) -> Self {
        self.interposer = Some(Arc::new(Saver { folder: folder.into(), ..Saver::default() }));
        self
    }
}

#[derive(Default)]
struct Saver {
    folder: PathBuf,
    tapes: Mutex<Vec<Weak<Mutex<Tape>>>>,
    waiting: Mutex<Vec<Waiting>>,
    saved: AtomicUsize,
}

/// A failure that the user has not been told of.
struct Waiting {
    /// The part of the file's name that no other has.
    mark: String,
    path: PathBuf,
    excerpt: Excerpt,
    sign: Sign,
    offered: Instant,
}

impl Saver {
    /// Tells `error` where the excerpt will be.
    fn offer(&self, excerpt: Excerpt, sign: Sign, error: &mut Error) {
        if self.saved.load(Relaxed) >= MOST_SAVED || is_offered(error) {
            return;
        }
        let subject = &excerpt.subject;
        let words = subject.label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mark = format!("{:08x}.capture", uuid::Uuid::new_v4().as_fields().0);
        let path = self.folder.join(format!("{:.80}-{mark}", words.collect::<Vec<_>>().join("-")));
        let plugin = subject.plugin.as_deref().map(|file| format!(" --plugins {}", typed(file))).unwrap_or_default();
        let earlier = error.help.take().map(|help| help + "; ").unwrap_or_default();
        error.help = Some(format!("{earlier}{ADVICE} {}{plugin}`", typed(&path)));
        let mut waiting = self.waiting.lock();
        waiting.retain(|old| Arc::strong_count(&old.excerpt.subject) > 1 || old.offered.elapsed() < LONGEST_WAIT);
        if waiting.len() >= MOST_WAITING {
            waiting.remove(0);
        }
        waiting.push(Waiting { mark, path, excerpt, sign, offered: Instant::now() });
    }
}

fn is_offered(error: &Error) -> bool {
    error.help.as_ref().is_some_and(|help| help.contains(ADVICE))
}

/// As a shell needs it.
fn typed(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', "'\\''")) }
}

impl Interposer for Saver {
    fn create(self: Arc<Self>, plugged: &Plugged, services: Arc<dyn Services>) -> Checked<Box<dyn Instance>> {
        let tape = Arc::new(Mutex::new(Tape::new(plugged)));
        {
            let mut tapes = self.tapes.lock();
            tapes.retain(|tape| tape.strong_count() > 0);
            tapes.push(Arc::downgrade(&tape));
        }
        Ok(Box::new(Recorder::new(self, tape, plugged, services)?))
    }

    /// For what the host finds in a reply: a breach of the contract, or a row's error that fails the flow. It looks
    /// at a reply on the thread that made the call.
    fn blame(&self, plugged: &Plugged, error: &mut Error) {
        if is_offered(error) {
            return;
        }
        let of_a_row = (!super::is_fault(&error.code)).then(|| serde_json::to_string(error).unwrap_or_default());
        let tapes: Vec<_> = self.tapes.lock().iter().filter_map(Weak::upgrade).collect();
        let last = |tape: &Arc<Mutex<Tape>>| {
            let tape = tape.lock();
            (tape.subject.label == plugged.services.component).then(|| tape.up_to_reply(of_a_row.as_deref()))?
        };
        if let Some(excerpt) = tapes.iter().filter_map(last).max_by_key(Excerpt::ended) {
            self.offer(excerpt, if of_a_row.is_some() { Sign::RowError } else { Sign::Reply }, error);
        }
    }

    fn hear(&self, told: &Diagnostic) -> Option<Problem> {
        let help = told.help.as_ref()?;
        let is_named = |waiting: &mut Waiting| {
            let shared = waiting.excerpt.subject.shared.upgrade();
            shared.is_some_and(|shared| help.contains(&*shared.secrets.mask(&waiting.mark)))
        };
        let Waiting { path, excerpt, sign, .. } = self.waiting.lock().extract_if(.., is_named).next()?;
        self.saved.fetch_add(1, Relaxed);
        let shared = excerpt.subject.shared.upgrade()?;
        let error = Capture::of(&excerpt, sign, told, &shared.secrets).write(&path).err()?;
        let message = format!("the failed call could not be saved to {}: {error}", path.display());
        Some(shared.secrets.mask_problem(problem("capture.io", message).warning()))
    }
}
