//! The `files` and `directories` enumerators.

use std::time::Duration;

use penstock_sdk::columns::Wildcard;
use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, TimeSpan, join_path};

use crate::place::require_path;
use crate::walk::{Descend, Entry, walk};

#[properties]
pub struct Properties {
    /// The folder to look in.
    folder: FilePath,
    /// The names to take, with `*` and `?`, ignoring case: one pattern or a list. By default, all.
    pattern: Option<Patterns>,
    /// Also looks in the folders below, but not through links.
    #[serde(default)]
    recursive: bool,
    /// Passes over what was changed more recently than this, as it may still be being written.
    min_age: Option<TimeSpan>,
    /// Finding nothing is an error, not a warning.
    #[serde(default)]
    fail_if_none: bool,
}

// Were it only a list, the host would read an expression's `*.csv` as YAML.
#[properties]
#[serde(untagged)]
enum Patterns {
    One(String),
    Several(Vec<String>),
}

pub type Files = Listing<false>;
pub type Directories = Listing<true>;

pub struct Listing<const FOLDERS: bool> {
    properties: Properties,
    patterns: Vec<Wildcard>,
    /// The patterns, for messages.
    written: String,
    output: OutputId,
    unsent: std::vec::IntoIter<Entry>,
}

impl<const FOLDERS: bool> Enumerator for Listing<FOLDERS> {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        match FOLDERS {
            true => ComponentInfo::new("directories", "Yields the folders in a folder, in name order"),
            false => ComponentInfo::new("files", "Yields the files in a folder, in name order"),
        }
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let mut fields = ["path", "name", "stem"].map(|name| Field::new(name, DataType::STRING)).to_vec();
        if !FOLDERS {
            fields.extend([Field::new("size", DataType::Int64), Field::new("modified", DataType::TimestampTz)]);
        }
        fields.push(Field::new("relative_path", DataType::STRING));
        let output = plan.produces("output", &fields);
        let texts = match properties.pattern.take() {
            None => vec!["*".into()],
            Some(Patterns::One(text)) => vec![text],
            Some(Patterns::Several(texts)) => texts,
        };
        if texts.is_empty() {
            plan.report(Error::new("file.pattern", "the list of patterns is empty").property(["pattern"]));
        }
        let compiled = texts.iter().map(|text| crate::pattern::read(text).map_err(|error| error.property(["pattern"])));
        let patterns = compiled.filter_map(|pattern| plan.check(pattern)).collect();
        Ok(Self { properties, patterns, written: texts.join(" or "), output, unsent: Default::default() })
    }

    fn enumerate(&mut self, host: &Host, output: &mut Output) -> Result<Progress> {
        if self.unsent.as_slice().is_empty() {
            self.unsent = self.find(host)?.into_iter();
        }
        for Entry { relative, info } in self.unsent.by_ref() {
            let path = join_path(&self.properties.folder, &relative);
            let [path, name, stem, relative] = [&path, &info.name, stem(&info.name), &relative].map(Value::Text);
            if FOLDERS {
                output.add_row(self.output, &[path, name, stem, relative]);
            } else {
                let time =
                    info.modified.filter(|time| (Timestamp::MIN.ticks..=Timestamp::MAX.ticks).contains(&time.ticks));
                let time = time.map_or(Value::Null, |time| Value::TimestampTz(Timestamp::from_micros(time.micros())));
                output.add_row(self.output, &[path, name, stem, info.size.into(), time, relative]);
            }
            if output.is_full() {
                break;
            }
        }
        Ok(if self.unsent.as_slice().is_empty() { Progress::Done } else { Progress::More })
    }
}

impl<const FOLDERS: bool> Listing<FOLDERS> {
    fn find(&self, host: &Host) -> Result<Vec<Entry>> {
        let Properties { folder, recursive, min_age, fail_if_none, .. } = &self.properties;
        let wanted = |info: &FileInfo| {
            info.is_folder == FOLDERS && self.patterns.iter().any(|pattern| pattern.matches(&info.name))
        };
        let mut found = walk(host, require_path(folder, "folder")?, Descend::when(*recursive), wanted)?;
        let matched = found.len();
        if let Some(TimeSpan(age)) = min_age.filter(|age| !age.0.is_zero()) {
            keep_older(host, &mut found, age)?;
        }
        if found.is_empty() {
            let kind = if FOLDERS { "folder" } else { "file" };
            let mut message = format!("no {kind} in {folder} matches {}", self.written);
            if matched > 0 {
                message += &format!(", apart from {matched} younger than `min_age`");
            }
            if *fail_if_none {
                return Err(Error::new("file.none", message).help("check `folder` and `pattern`"));
            }
            host.warn(message);
        }
        Ok(found)
    }
}

fn keep_older(host: &Host, found: &mut Vec<Entry>, age: Duration) -> Result<()> {
    let latest = host.now()?.ticks.saturating_sub((age.as_nanos() / 100).try_into().unwrap_or(i64::MAX));
    if let Some(entry) = found.iter().find(|entry| entry.info.modified.is_none()) {
        host.warn(format!("`min_age` passes over whatever has no known time, such as {}", entry.relative));
    }
    found.retain(|entry| entry.info.modified.is_some_and(|time| time.ticks <= latest));
    Ok(())
}

/// The name without its last extension.
fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}
