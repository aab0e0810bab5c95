//! Which cell styles show a number as a date. Nothing else tells a date from a number.

use std::collections::HashMap;

use penstock_sdk::prelude::*;

use super::part::Part;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    Number,
    Moment,
    Duration,
}

/// For each style that a cell can have.
pub fn read(mut part: Part) -> Result<Vec<Shown>> {
    let (mut custom, mut formats, mut section) = (HashMap::new(), Vec::new(), String::new());
    let id = |part: &Part| Ok::<u32, Error>(part.get("numFmtId")?.and_then(|id| id.parse().ok()).unwrap_or(0));
    while part.next_within(0)? {
        match (part.depth(), section.as_str(), part.name()) {
            (2, _, name) => section = name.into(),
            (_, "numFmts", "numFmt") => {
                custom.insert(id(&part)?, Shown::by_code(&part.get("formatCode")?.unwrap_or_default()));
            }
            (_, "cellXfs", "xf") => formats.push(id(&part)?),
            _ => {}
        }
    }
    Ok(formats.into_iter().map(|id| custom.get(&id).copied().unwrap_or(Shown::built_in(id))).collect())
}

impl Shown {
    /// The ids from 27 on, but for 45 to 47, are East Asian and Thai.
    fn built_in(id: u32) -> Self {
        match id {
            46 | 79 => Self::Duration,
            14..=22 | 27..=36 | 45 | 47 | 50..=58 | 71..=81 => Self::Moment,
            _ => Self::Number,
        }
    }

    /// Goes by the first section of a format such as `[$-409]d\-mmm;@`, without its literal text.
    pub fn by_code(code: &str) -> Self {
        let code = code.to_ascii_lowercase();
        let mut characters = code.chars();
        while let Some(character) = characters.next() {
            match character {
                ';' => break,
                '"' => drop(characters.find(|other| *other == '"')),
                '\\' | '_' | '*' => drop(characters.next()),
                '[' => {
                    let inside: String = characters.by_ref().take_while(|other| *other != ']').collect();
                    if matches!(inside.as_str(), "h" | "hh" | "m" | "mm" | "s" | "ss") {
                        return Self::Duration;
                    }
                }
                // Some programs leave a unit unquoted, as in `0.0 km`.
                '0' | '#' | '?' => break,
                'y' | 'm' | 'd' | 'h' | 's' => return Self::Moment,
                _ => {}
            }
        }
        Self::Number
    }
}
