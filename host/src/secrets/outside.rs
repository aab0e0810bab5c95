//! Values that a package does not hold in the clear: `{env: …}`, `{file: …}` and `{encrypted: …}`.

use std::io::Read;

use super::{Secrets, crypt};
use crate::diagnostic::{Problem, problem};
use crate::yaml::{Node, Value, Yaml};

/// The code of a value that cannot be had here. `validate` only warns of it.
pub(crate) const UNAVAILABLE: &str = "value.unavailable";
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Outside<'a> {
    Environment(&'a Yaml),
    File(&'a Yaml),
    Encrypted(&'a Yaml),
}

impl<'a> Outside<'a> {
    pub fn of(node: &'a Node) -> Option<Self> {
        let Value::Map(entries) = &node.value else { return None };
        let [only] = entries.as_slice() else { return None };
        match only.key.as_str() {
            "env" => Some(Self::Environment(&only.value)),
            "file" => Some(Self::File(&only.value)),
            "encrypted" => Some(Self::Encrypted(&only.value)),
            _ => None,
        }
    }

    /// Where the value comes from, in words.
    pub fn origin(self) -> String {
        match self {
            Self::Environment(name) => format!("environment variable {}", name.text().unwrap_or("")),
            Self::File(path) => format!("file {}", path.text().unwrap_or("")),
            Self::Encrypted(_) => "encrypted".into(),
        }
    }

    /// An encrypted value is a secret whether or not it is `sensitive`.
    pub fn read(self, secrets: &Secrets, sensitive: bool) -> Result<String, Problem> {
        let (Self::Environment(written) | Self::File(written) | Self::Encrypted(written)) = self;
        let text = written.text()?;
        let value = match self {
            Self::Environment(_) => {
                if sensitive {
                    secrets.note_environment_variable(text);
                }
                let unset = |_| problem(UNAVAILABLE, format!("the environment variable {text} is not set to any text"));
                std::env::var(text).map_err(unset)
            }
            Self::File(_) => read_file(&written.at.source.folder.join(text))
                .map_err(|error| problem(UNAVAILABLE, format!("cannot read {text}: {error}"))),
            Self::Encrypted(_) => {
                let mut decrypted = secrets.decrypted.lock();
                let plain = decrypted.get(text).cloned().map_or_else(|| crypt::decrypt(text), Ok);
                plain.inspect(|plain| drop(decrypted.insert(text.into(), plain.clone())))
            }
        }
        .map_err(|problem| problem.at(&written.at))?;
        if sensitive || matches!(self, Self::Encrypted(_)) {
            secrets.add(&value);
        }
        Ok(value)
    }
}

fn read_file(path: &std::path::Path) -> std::io::Result<String> {
    let text = std::io::read_to_string(std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(std::io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}
