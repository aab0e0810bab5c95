//! The rows that a load leaves out: written down, counted, and at last too many.

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile, Publish};

const HEADER: &str = "error_file,error_line,error_raw,error_code,error_column,error_reason\n";
/// Without a file, so many are warnings of their own.
const MOST_WARNINGS: u64 = 10;

pub struct Rejects {
    host: Host,
    most: u64,
    count: u64,
    file: Option<(String, OutputFile)>,
}

impl Rejects {
    pub fn new(host: &Host, most: u64, path: Option<&str>) -> Result<Self> {
        let create = |path: &str| {
            let mut file = host.create_file(path, IfExists::Replace, Publish::Always)?;
            file.write_bytes(HEADER.into()).map(|()| (path.to_owned(), file))
        };
        let file = path.map(create).transpose().map_err(|error| error.property(["rejects"]))?;
        Ok(Self { host: host.clone(), most, count: 0, file })
    }

    /// How many more the load can bear.
    pub fn room(&self) -> usize {
        self.most.saturating_sub(self.count).try_into().unwrap_or(usize::MAX)
    }

    /// Takes each bad row's line, error and text, and fails with the one that is too many.
    pub fn add(&mut self, input: &str, rows: impl Iterator<Item = ((u64, Error), String)>) -> Result<()> {
        let (mut text, mut result) = (String::new(), Ok(()));
        for ((line, error), record) in rows {
            self.count += 1;
            let column = error.column_name();
            if self.file.is_some() {
                let fields =
                    [input, &line.to_string(), &record, error.code(), column.unwrap_or(""), &error.to_string()];
                text += &(fields.map(field).join(",") + "\n");
            } else if self.count <= self.most.min(MOST_WARNINGS) {
                let column = column.map(|name| format!(", column `{name}`")).unwrap_or_default();
                self.host.warn(format!("left out line {line} of {input}{column}: {error}"));
            }
            if self.count > self.most {
                let error = if column.is_none() { error.value(record) } else { error }.line(line);
                result = Err(match self.most {
                    0 => error,
                    most => error.help(format!("this is bad row {}, and `max_rejects` is {most}", self.count)),
                });
                break;
            }
        }
        if let Some((_, file)) = &mut self.file {
            file.write_bytes(text.into())?;
        }
        result
    }

    pub fn finish(self) {
        let left_out = if self.count == 1 { "1 bad row was".into() } else { format!("{} bad rows were", self.count) };
        match self.file {
            _ if self.count == 0 => {}
            Some((path, _)) => self.host.warn(format!("{left_out} left out; see {path}")),
            None => self.host.warn(format!("{left_out} left out; `rejects` would keep each with its reason")),
        }
    }
}

fn field(text: &str) -> String {
    if text.contains([',', '"', '\r', '\n']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.into() }
}
