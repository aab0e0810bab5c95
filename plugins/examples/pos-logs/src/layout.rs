//! What the sections of the .ini file ask for.

use penstock_sdk::columns::nearest;
use penstock_sdk::prelude::*;

use crate::ini::{self, Entry, Section, invalid};
use crate::{HEADER, record_type};

const MAX_INI_BYTES: usize = 1 << 20;
const KEYS: [&str; 3] = ["Filename", "DelimiterCharacter", "OutputFields"];
/// The outputs that are there whatever the file says.
const TAKEN: [&str; 2] = ["default", "error"];

/// One section: an output for the records of one type.
pub struct Layout {
    pub kind: u8,
    pub name: String,
    pub delimiter: char,
    /// Each with its column's name.
    pub items: Vec<(String, Item)>,
    /// Where `OutputFields` is.
    pub line: u64,
}

#[derive(Clone, Copy)]
pub enum Item {
    Store,
    Line,
    /// A field of the transaction's latest record of this type.
    Field {
        kind: u8,
        position: usize,
    },
    /// A field of the header, as a timestamp.
    DateTime {
        position: usize,
    },
}

impl Item {
    fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "%store" => Self::Store,
            "%line" => Self::Line,
            "%term" => Self::Field { kind: HEADER, position: 1 },
            "%tran" => Self::Field { kind: HEADER, position: 2 },
            "%datetime" => Self::DateTime { position: 3 },
            _ => {
                let (kind, position) = name.split_once('-')?;
                Self::Field { kind: record_type(kind)?, position: position.parse().ok()? }
            }
        })
    }
}

pub fn read(host: &Host, path: &str) -> Result<Vec<Layout>> {
    let bytes = host.open_file(path)?.read_at(0, MAX_INI_BYTES + 1)?;
    if bytes.len() > MAX_INI_BYTES {
        return Err(Error::new("pos.ini", "the .ini file is larger than 1 MiB"));
    }
    parse(&bytes)
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Layout>> {
    let mut layouts: Vec<Layout> = Vec::new();
    for section in ini::parse(bytes)? {
        let layout = Layout::new(&section)?;
        if layouts.iter().map(|other| &*other.name).chain(TAKEN).any(|name| name.eq_ignore_ascii_case(&layout.name)) {
            let clash = invalid(section.line, format!("there is an output `{}` already", layout.name));
            return Err(clash.help("give this section another Filename"));
        }
        layouts.push(layout);
    }
    if layouts.is_empty() { Err(Error::new("pos.ini", "the .ini file has no section")) } else { Ok(layouts) }
}

impl Layout {
    fn new(section: &Section) -> Result<Self> {
        let Section { name, line, .. } = section;
        let kind = record_type(name.split_once('-').map_or(name, |(kind, _)| kind)).ok_or_else(|| {
            invalid(*line, format!("`[{name}]` is not a record type")).help("write it as in `[01]` or `[99-Data]`")
        })?;
        let [filename, delimiter, fields] = entries(section)?;
        let lacks = |key| invalid(*line, format!("`[{name}]` has no {key}"));
        let filename = filename.filter(|entry| !entry.value.is_empty()).ok_or_else(|| lacks(KEYS[0]))?;
        let fields = fields.ok_or_else(|| lacks(KEYS[2]))?;
        let delimiter = delimiter.map_or(Ok(','), |Entry { value, line, .. }| {
            let one = if value == "\\t" { Some('\t') } else { value.parse().ok() };
            one.ok_or_else(|| invalid(*line, "DelimiterCharacter is one character, or `\\t`").value(value))
        })?;
        Ok(Self { kind, name: filename.value.clone(), delimiter, items: items(fields)?, line: fields.line })
    }
}

/// In the order of [`KEYS`].
fn entries(section: &Section) -> Result<[Option<&Entry>; 3]> {
    let mut entries = [None; 3];
    for entry @ Entry { key, line, .. } in &section.entries {
        let Some(at) = KEYS.iter().position(|known| known.eq_ignore_ascii_case(key)) else {
            let help = nearest(key, KEYS).map(|near| format!("did you mean `{near}`?"));
            let help = help.unwrap_or_else(|| format!("the keys are {}", KEYS.join(", ")));
            return Err(invalid(*line, format!("a section has no key `{key}`")).help(help));
        };
        if entries[at].replace(entry).is_some() {
            return Err(invalid(*line, format!("`[{}]` has {key} twice", section.name)));
        }
    }
    Ok(entries)
}

fn items(fields: &Entry) -> Result<Vec<(String, Item)>> {
    let mut items: Vec<(String, Item)> = Vec::new();
    for written in fields.value.split(',').map(str::trim) {
        let lower = written.to_lowercase();
        let item = Item::parse(&lower).ok_or_else(|| {
            invalid(fields.line, format!("`{written}` is not an output field"))
                .help("write TYPE-POSITION as in 1-0, or %store, %line, %term, %tran or %datetime")
        })?;
        let name = lower.trim_start_matches('%');
        if items.iter().any(|(other, _)| other == name) {
            return Err(invalid(fields.line, format!("OutputFields has `{written}` twice")));
        }
        items.push((name.into(), item));
    }
    Ok(items)
}
