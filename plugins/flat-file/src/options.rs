//! Properties that the source and the destination share.

use penstock_sdk::columns::text::TextFormat;
use penstock_sdk::{Error, Result, properties};

/// How a line is divided into fields.
#[properties]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Layout {
    /// A delimiter stands between fields.
    #[default]
    Delimited,
    /// Every column has a `width`, and every line is as long as all of them.
    FixedWidth,
    /// Every column but the last has a `width`, and a line may end early.
    RaggedRight,
}

/// How a file is packed.
#[properties]
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Compression {
    None,
    Gzip,
    Zip,
}

impl Compression {
    /// What the name's extension stands for.
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
            Some("gz" | "gzip") => Self::Gzip,
            Some("zip") => Self::Zip,
            _ => Self::None,
        }
    }
}

/// A mistake in the property at `path`.
pub fn invalid<const N: usize>(path: [&str; N], message: impl Into<String>) -> Error {
    Error::new("property.invalid", message).property(path)
}

/// Reads the `quote` property: one character, `"` by default, or `none`.
pub fn quote(written: Option<&str>) -> Result<Option<u8>> {
    match written.unwrap_or("\"").as_bytes() {
        b"" | b"none" => Ok(None),
        [quote] if quote.is_ascii_punctuation() => Ok(Some(*quote)),
        _ => Err(invalid(["quote"], "`quote` is one ASCII punctuation mark, or `none`")),
    }
}

/// Reads the `delimiter` property. Outside double quotes YAML leaves `\t` as typed, so that is a tab too.
pub fn delimiter(written: &str, quote: Option<u8>) -> Result<String> {
    let delimiter = if matches!(written, "\\t" | "tab") { "\t" } else { written };
    if delimiter.is_empty() || delimiter.bytes().any(|byte| matches!(byte, b'\r' | b'\n') || Some(byte) == quote) {
        return Err(invalid(["delimiter"], "`delimiter` is one or more characters, without line ends or the quote"));
    }
    Ok(delimiter.into())
}

/// Reads the `decimal_mark` and `thousands_mark` properties.
pub fn marks(decimal_mark: Option<&str>, thousands_mark: Option<&str>) -> Result<TextFormat> {
    let mark = |name: &str, written: Option<&str>| {
        written.map(str::parse::<char>).transpose().map_err(|_| invalid([name], format!("`{name}` is one character")))
    };
    let blamed = if thousands_mark.is_some() { "thousands_mark" } else { "decimal_mark" };
    TextFormat::default()
        .with_marks(mark("decimal_mark", decimal_mark)?, mark("thousands_mark", thousands_mark)?)
        .map_err(|reason| invalid([blamed], reason))
}
