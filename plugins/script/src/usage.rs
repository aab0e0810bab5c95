//! What a script does with its row, so that no more than that crosses into JavaScript and back.
//!
//! There is no parser here. Each guess is put to the compiler, as an edit that fails if the guess is wrong.

use std::ops::Range;

use penstock_sdk::columns::nearest;
use penstock_sdk::prelude::*;

use crate::code::Compiler;

pub const PROCESS_ROW: &str = "processRow";

/// Of a `processRow` that does nothing with its row but name columns.
pub struct Usage<'a> {
    compiler: &'a Compiler<'a>,
    /// Where the function's name is.
    hook: usize,
    /// Each `row.name`, in order.
    named: Vec<(Range<usize>, &'a str)>,
}

impl<'a> Usage<'a> {
    /// `None` if the script could reach any column.
    pub fn find(compiler: &'a Compiler<'a>) -> Option<Self> {
        let text = compiler.code.text.as_str();
        let (hook, parameter, row) = header(text)?;
        let mut named = Vec::new();
        let mut other_uses: Vec<_> =
            [PROCESS_ROW, "arguments", "eval"].iter().flat_map(|word| words(text, word)).collect();
        for start in words(text, row) {
            match member(&text[start + row.len()..]) {
                Some((name, rest)) => named.push((start..text.len() - rest.len(), name)),
                None => other_uses.push(start),
            }
        }
        other_uses.retain(|start| ![hook, parameter].contains(start));
        other_uses.sort_unstable();
        compiler.are_inert(&other_uses).then_some(Self { compiler, hook, named })
    }

    /// Fails if it names a column that is not one of these.
    pub fn check(&self, names: &[String]) -> Result<()> {
        let unknown: Vec<_> = self.named.iter().filter(|(_, name)| !names.iter().any(|known| known == name)).collect();
        let starts: Vec<_> = unknown.iter().map(|(place, _)| place.start).collect();
        let counts: Vec<_> = (1..=starts.len()).collect();
        let inert = counts.partition_point(|count| self.compiler.are_inert(&starts[..*count]));
        let Some((place, name)) = unknown.get(inert) else { return Ok(()) };
        let help = match nearest(name, names.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("its columns are {}", names[..names.len().min(40)].join(", ")),
        };
        let error = Error::new("script.unknown", format!("the row has no column `{name}`")).help(help);
        Err(self.compiler.code.blame(error, Some(place.start)))
    }

    pub fn names(&self, column: &str) -> bool {
        self.named.iter().any(|(_, name)| *name == column)
    }

    /// Nothing can be assigned to `null`, though it can be deleted.
    pub fn may_set(&self, column: &str) -> bool {
        let places = self.named.iter().filter(|(_, name)| *name == column);
        self.has_word("delete") || !self.compiler.accepts(places.map(|(place, _)| (place.clone(), " null ")))
    }

    /// Whether a function within `processRow` could use the row after the call. None may both yield and await.
    pub fn may_keep_row(&self) -> bool {
        let before = self.compiler.code.text[..self.hook].trim_end();
        let Some(start) = before.strip_suffix("function").map(str::len) else { return true };
        let uses = self.named.iter().map(|(place, _)| (place.clone(), "(yield await 0).x"));
        self.has_word("async")
            || !self.compiler.accepts([(start..self.hook, "async function* ")].into_iter().chain(uses))
    }

    fn has_word(&self, word: &str) -> bool {
        words(&self.compiler.code.text, word).next().is_some()
    }
}

/// Where the script gives a column its value, if it does so in one place.
pub fn assignment(text: &str, column: &str) -> Option<usize> {
    let assigns = |start: &usize| {
        let rest = text[start + column.len()..].trim_start_matches(['\'', '"', ']', ' ']);
        let rest = rest.trim_start_matches(['+', '-', '*', '/', '?']);
        text[..*start].ends_with(['.', '\'', '"']) && rest.starts_with('=') && !rest.starts_with("==")
    };
    let mut places = text.match_indices(column).map(|(start, _)| start).filter(assigns);
    places.next().filter(|_| places.next().is_none())
}

fn in_name(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character) || !(character.is_ascii() || character.is_whitespace())
}

fn leading_name(text: &str) -> &str {
    &text[..text.find(|character| !in_name(character)).unwrap_or(text.len())]
}

/// Where `word` stands alone, and not as the property of something.
fn words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(word).map(|(start, _)| start).filter(move |start| {
        let before = &text[..*start];
        let is_property = before.ends_with('.') && !before.ends_with("...");
        !is_property && !before.ends_with(in_name) && !text[start + word.len()..].starts_with(in_name)
    })
}

/// Where `processRow` is defined, where its one parameter is, and that one's name.
fn header(text: &str) -> Option<(usize, usize, &str)> {
    words(text, PROCESS_ROW).find_map(|start| {
        let rest = text[start + PROCESS_ROW.len()..].trim_start_matches([' ', '=', '(']);
        let name = leading_name(rest);
        let is_alone = rest[name.len()..].trim_start_matches([' ', ')']).starts_with(['{', '=']);
        (is_alone && !name.is_empty()).then_some((start, text.len() - rest.len(), name))
    })
}

/// The name in a leading `.name` or `["name"]` that is not called, and what follows it.
fn member(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = match text.strip_prefix('.').or(text.strip_prefix("?.")) {
        Some(rest) => rest.split_at(leading_name(rest).len()),
        None => {
            let quote = text.strip_prefix('[')?.chars().next().filter(|quote| ['\'', '"'].contains(quote))?;
            let (name, rest) = text[2..].split_once(quote)?;
            (name, rest.strip_prefix(']')?)
        }
    };
    (!name.is_empty() && !name.contains('\\') && !rest.starts_with(['(', '\\'])).then_some((name, rest))
}
