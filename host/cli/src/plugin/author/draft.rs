//! A plugin that is being made: its names, and the templates that fill its folder.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::exit::{Exit, Refusal};

/// The path and text of each file in `templates/`.
const TEMPLATES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));
/// Names without a vendor are the stock components'.
const NO_VENDOR: &str = "local";
const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// Makes rows
    Source,
    /// Changes, adds to or routes rows
    #[default]
    Transform,
    /// Writes rows
    Destination,
    /// Is one step of a package
    Task,
    /// Owns the way to a server
    Connection,
    /// Writes a package's events
    LogProvider,
    /// Yields a loop's items
    Enumerator,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

pub struct Draft {
    /// Absolute.
    pub folder: PathBuf,
    pub kind: Kind,
    /// What packages write after `use:`.
    pub component: String,
    /// The project's: lower-case words with hyphens between them, starting with a letter.
    pub name: String,
}

impl Draft {
    pub fn new(path: &Path, kind: Kind) -> Result<Self, Refusal> {
        let refuse = |why: &str| {
            let message = format!("`{}` cannot name a plugin: {why}", path.to_string_lossy().escape_debug());
            Refusal::new(Exit::Usage, "project.name", message, Some("write it as in trim-text or acme/trim-text"))
        };
        let folder = std::path::absolute(path).map_err(|_| refuse("it is empty"))?;
        let own = words(&folder.file_name().unwrap_or_default().to_string_lossy()).map_err(|why| refuse(&why))?;
        let vendor = path.parent().and_then(|parent| words(parent.to_str()?).ok());
        let component = format!("{}/{own}", vendor.as_deref().unwrap_or(NO_VENDOR));
        let name = vendor.map_or(own.clone(), |vendor| format!("{vendor}-{own}"));
        let name = if is_reserved(&name) { format!("{NO_VENDOR}-{name}") } else { name };
        Ok(Self { folder, kind, component, name })
    }

    /// Makes the folder and has it filled. After a failure it is as it was.
    pub fn create(&self, fill: impl FnOnce() -> Result<(), Refusal>) -> Result<(), Refusal> {
        let folder = &self.folder;
        let existed = folder.symlink_metadata().is_ok();
        if existed && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let message = format!("{} exists, and is not an empty folder", folder.display());
            return Err(Refusal::new(Exit::Failure, "project.exists", message, Some("choose another name")));
        }
        std::fs::create_dir_all(folder).map_err(|error| Refusal::of_file("make", folder, &error))?;
        fill().inspect_err(|_| {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                std::fs::remove_file(entry.path()).or_else(|_| std::fs::remove_dir_all(entry.path())).ok();
            }
            if !existed {
                std::fs::remove_dir(folder).ok();
            }
        })
    }

    /// Writes the templates in these folders of `templates/`, in which `@@key@@` stands for a value. Those of one
    /// name are joined in order. A name loses a final `.in`, which hides the template from cargo and git.
    pub fn write_templates(&self, folders: &[&str], values: &[(&str, &str)]) -> Result<(), Refusal> {
        let (kind, stem) = (self.kind.to_string(), self.name.replace('-', "_"));
        let own = [("component", &*self.component), ("name", &self.name), ("stem", &stem), ("kind", &kind)];
        let fill = |text: &str| {
            own.iter()
                .chain(values)
                .fold(text.to_owned(), |text, (key, value)| text.replace(&format!("@@{key}@@"), value))
        };
        let mut files = std::collections::BTreeMap::<String, String>::new();
        for folder in folders {
            for (path, text) in TEMPLATES {
                if let Some(path) = path.strip_prefix(folder).and_then(|path| path.strip_prefix('/')) {
                    *files.entry(fill(path.trim_end_matches(".in"))).or_default() += &fill(text);
                }
            }
        }
        files.iter().try_for_each(|(path, text)| write_file(&self.folder.join(path), text))
    }
}

/// Writes a file, and makes the folders above it.
pub fn write_file(path: &Path, text: &str) -> Result<(), Refusal> {
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, text));
    written.map_err(|error| Refusal::of_file("write", path, &error))
}

/// `My_Plugin` and `MyPlugin` as `my-plugin`.
fn words(text: &str) -> Result<String, String> {
    if !text.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Err("it must start with an ASCII letter or digit".into());
    }
    if let Some(odd) = text.chars().find(|c| !c.is_ascii_alphanumeric() && !"-_. ".contains(*c)) {
        return Err(format!("it has `{}`, and a name is made of ASCII letters, digits, - and _", odd.escape_debug()));
    }
    let name = heck::ToKebabCase::to_kebab_case(text);
    if name.len() > LONGEST_NAME { Err(format!("it has more than {LONGEST_NAME} characters")) } else { Ok(name) }
}

/// No crate or module can have this name, or it would hide one that the plugin needs.
fn is_reserved(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit())
        || name.starts_with("penstock")
        || ["alloc", "core", "crate", "proc-macro", "self", "std", "super", "test"].contains(&name)
}
