//! Where documents come from: a file, a property's text, or a reference to a file that the package names.

use std::io::Read;

use penstock_sdk::prelude::*;
use penstock_sdk::{ShortForm, Shortened, join_path, split_path};

use crate::tree::{self, MAX_DOCUMENT_BYTES, Node, past_limit};

/// A path, or one of these.
#[properties]
pub struct Document {
    /// The file that holds it.
    file: Option<FilePath>,
    /// The document itself.
    text: Option<String>,
}

impl ShortForm for Document {
    type Text = FilePath;

    fn from_text(file: FilePath) -> Self {
        Self { file: Some(file), text: None }
    }
}

pub type DocumentProperty = Shortened<Document>;

/// A document that is not yet parsed.
#[derive(Clone)]
pub struct Text {
    pub text: String,
    pub origin: String,
}

impl Text {
    pub fn parse(&self) -> Result<Node> {
        tree::parse(&self.text, &self.origin, &|_| false)
    }
}

impl Document {
    pub fn check(&self, property: &str) -> Result<()> {
        if self.file.is_some() == self.text.is_some() {
            return Err(Error::new("property.invalid", "give either `file` or `text`").property([property]));
        }
        Ok(())
    }

    /// How messages refer to it.
    pub fn origin(&self, property: &str) -> String {
        self.file.as_ref().map_or_else(|| format!("({property})"), FilePath::to_string)
    }

    pub fn read(&self, host: &Host, property: &str) -> Result<Text> {
        let Some(path) = &self.file else {
            let (text, origin) = (self.text.as_deref().unwrap_or(""), self.origin(property));
            check_size(text.len() as u64, &origin)?;
            return Ok(Text { text: text.into(), origin });
        };
        if path.trim_start().starts_with('<') {
            let error = Error::new("property.invalid", format!("`{property}` is XML, not a path"));
            return Err(error.property([property]).help(format!("write `{property}: {{text: …}}`")));
        }
        read_file(host, path)
    }
}

fn check_size(bytes: u64, origin: &str) -> Result<()> {
    if bytes > MAX_DOCUMENT_BYTES as u64 {
        return Err(past_limit(format!("the document is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20)).file(origin));
    }
    Ok(())
}

fn read_file(host: &Host, path: &str) -> Result<Text> {
    host.progress(path, 0, None);
    let (file, mut bytes) = (host.open_file(path)?, Vec::new());
    check_size(file.size().unwrap_or(0), path)?;
    file.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, path)?;
    let text = xmloxide::encoding::decode_to_utf8(&bytes).map_err(|error| {
        Error::new("xml.encoding", format!("the file is not in the encoding that it claims: {error}"))
            .file(path)
            .help("XML is UTF-8 unless a byte order mark, or a line like <?xml version=\"1.0\" encoding=\"windows-1252\"?>, says otherwise")
    })?;
    Ok(Text { text, origin: path.into() })
}

/// Reads the file that a document refers to, given the reference and that document's origin.
pub type Follow<'a> = &'a dyn Fn(&str, &str) -> Result<Text>;

/// Follows a reference only to one of the `named` files.
pub fn follow(host: &Host, named: &[FilePath], reference: &str, base: &str) -> Result<Text> {
    let reference = reference.replace('\\', "/").replace("%20", " ");
    let is_absolute = reference.starts_with('/') || reference.contains("://");
    let path = if is_absolute { reference.clone() } else { join_path(split_path(base).0, &reference) };
    match named.iter().find(|file| parts(file) == parts(&path)) {
        Some(file) => read_file(host, file),
        None => Err(Error::new("xml.reference", format!("it refers to `{reference}`, which is not in `references`"))
            .help("only the files listed there are read, and never a URL")),
    }
}

fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| *part != ".") {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts
}
