//! Components with their properties, as YAML.

use penstock_host::Plugins;

use super::IfExists;
use super::paths::STANDARD_STREAM;
use crate::address::extension;
use crate::exit::{Exit, Refusal};
use crate::written::text;

/// Extensions that would be a lie on delimited text.
const UNWRITTEN: [&str; 21] = [
    "7z", "avro", "br", "bz2", "dbf", "gz", "lz4", "ods", "orc", "parq", "pq", "rar", "snappy", "tar", "tgz", "xlsb",
    "xlsm", "xz", "zip", "zst", "zstd",
];

pub struct Node {
    pub notes: Vec<String>,
    component: String,
    /// Each key, with all that follows its colon.
    with: Vec<(String, String)>,
}

impl Node {
    pub fn new(component: &str) -> Self {
        Self { notes: Vec::new(), component: component.into(), with: Vec::new() }
    }

    /// The source that `penstock guess` prints.
    pub fn guessed(plugins: &Plugins, path: &str, given: &[(String, String)]) -> Result<Self, Refusal> {
        let guessed =
            penstock_host::guess(plugins, path, given).map_err(|problems| Refusal::of(problems, Exit::Failure))?;
        let mut node = Self::new("");
        for line in guessed.lines() {
            match (line.strip_prefix("# "), line.strip_prefix("use: "), line.strip_prefix("  "), node.with.last_mut()) {
                (Some(note), ..) => node.notes.push(note.into()),
                (_, Some(component), ..) => node.component = component.into(),
                (.., Some(inner), Some((_, value))) if inner.starts_with(' ') => *value += &format!("\n{inner}"),
                (.., Some(entry), _) => node.with.extend(entry.split_once(':').map(|(k, v)| (k.into(), v.into()))),
                _ => {}
            }
        }
        Ok(node)
    }

    /// The destination that the file's extension calls for.
    pub(super) fn writing(path: &str, if_exists: IfExists) -> Result<Self, Refusal> {
        let packing = Some(extension(path)).filter(|packing| ["gz", "zip"].contains(&&**packing));
        let unpacked = &path[..path.len() - packing.as_ref().map_or(0, |packing| packing.len() + 1)];
        let is_zip = packing.as_deref() == Some("zip");
        let node = match extension(unpacked).as_str() {
            "arrow" | "feather" | "ipc" if unpacked == path => Self::new("raw-file-destination").text("path", path),
            "tsv" | "tab" => Self::new("flat-file-destination").text("path", path).text("delimiter", "tab"),
            "parquet" if unpacked == path => Self::new("parquet-destination").text("path", path),
            "xlsx" | "xls" if unpacked == path => Self::new("excel-destination").text("path", path),
            "json" | "jsonl" | "ndjson" if !is_zip => Self::new("json-destination").text("path", path),
            "xml" if !is_zip => Self::new("xml-destination").text("path", path),
            format @ ("arrow" | "feather" | "ipc" | "parquet" | "json" | "jsonl" | "ndjson" | "xml" | "xlsx"
            | "xls") => {
                return Err(Refusal::usage(format!("{format} cannot be packed as `{path}` is named")));
            }
            other if UNWRITTEN.contains(&other) => {
                return Err(Refusal::usage(format!(
                    "`.{other}` files cannot be written; name it .csv, .csv.gz, .json, .xml, .xlsx, .parquet or .arrow"
                )));
            }
            _ => Self::new("flat-file-destination").text("path", path),
        };
        Ok(match if_exists {
            IfExists::Upsert => {
                return Err(Refusal::usage("an upsert needs a table, and TO is a file"));
            }
            _ if path == STANDARD_STREAM => node,
            IfExists::Fail => node.text("if_exists", "fail"),
            IfExists::Append => node.text("if_exists", "append"),
            IfExists::Truncate => node.text("if_exists", "replace"),
        })
    }

    pub fn text(self, key: &str, value: &str) -> Self {
        self.yaml(key, &text(value))
    }

    pub fn yaml(mut self, key: &str, value: &str) -> Self {
        let (key, value) = (text(key), format!(" {value}"));
        match self.with.iter_mut().find(|(known, _)| *known == key) {
            Some((_, old)) => *old = value,
            None => self.with.push((key, value)),
        }
        self
    }

    /// Properties from the command line. A value is text, unless it is spelled as a list or a map.
    pub fn given(self, properties: &[(String, String)]) -> Self {
        properties.iter().fold(self, |node, (key, value)| match value.as_bytes() {
            [b'[', .., b']'] | [b'{', .., b'}'] => node.yaml(key, value),
            _ => node.text(key, value),
        })
    }

    /// `settings` are its other keys, as lines.
    fn keys(&self, settings: &[&str]) -> Vec<String> {
        let mut lines = vec![format!("use: {}", self.component)];
        lines.extend(settings.iter().map(|line| (*line).to_owned()));
        lines.extend((!self.with.is_empty()).then(|| "with:".into()));
        for (key, value) in &self.with {
            lines.extend(format!("{key}:{value}").split('\n').map(|line| format!("  {line}")));
        }
        lines
    }

    fn comments(&self) -> impl Iterator<Item = String> {
        self.notes.iter().map(|note| format!("# {note}"))
    }

    /// To paste under a name.
    pub fn unnamed(&self) -> String {
        self.comments().chain(self.keys(&[])).map(|line| line + "\n").collect()
    }

    /// As an entry of a map whose keys have this indent.
    pub fn entry(&self, indent: usize, name: &str, settings: &[&str]) -> String {
        let keys = self.keys(settings).into_iter().map(|line| format!("  {line}"));
        let lines = self.comments().chain([format!("{name}:")]).chain(keys);
        lines.map(|line| format!("{:indent$}{line}\n", "")).collect()
    }
}
