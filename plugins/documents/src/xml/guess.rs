//! `penstock guess` for XML: the shape that a document shows, or that an XSD states.

use penstock_sdk::Guess;
use penstock_sdk::prelude::*;

use super::events::{Events, Listener, Name};
use super::shape::{self, Shape};
use super::xsd;
use crate::evidence::Evidence;
use crate::{MOST_GUESSED_BYTES, MOST_GUESSED_COLUMNS};

/// Longer texts are strings whatever they hold.
const MOST_TEXT_BYTES: usize = 1024;

pub fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
    let (mut events, mut survey, mut notes) = (Events::open(host, path)?, Survey::default(), Vec::new());
    survey.places.push(Seen::default());
    loop {
        match events.next(&mut survey) {
            Err(_) if survey.places.len() == 1 => return Ok(None),
            Ok(true) if events.position() <= MOST_GUESSED_BYTES as u64 => continue,
            Ok(true) => {
                notes.push(format!("The columns fit the first {} MiB; no more was read.", MOST_GUESSED_BYTES >> 20))
            }
            ended => drop(ended?),
        }
        break;
    }
    let (root, path) = match &survey.places[1] {
        Seen { namespace, .. } if namespace == xsd::NAMESPACE => {
            notes.push("This is the shape that the schema states. Set `path` to the documents.".into());
            (xsd::read(host, path)?, "*.xml")
        }
        _ => {
            notes.push(
                "An element that repeats in other files, and not in this one, needs an output of its own.".into(),
            );
            (survey.shape(1), path)
        }
    };
    let properties = match given.get("records") {
        Some(records) => shape::properties_at(path, &root, records)?,
        None => shape::properties(path, &root)?,
    };
    let others =
        properties["outputs"].as_object().into_iter().flatten().filter_map(|(_, other)| other["records"].as_str());
    notes.extend(
        others.map(|records| format!("`{records}` is an output of its own, and not among the main one's rows.")),
    );
    Ok(Some(notes.into_iter().fold(Guess::new(&properties, 90), Guess::note)))
}

#[derive(Default)]
struct Survey {
    /// The first is the document.
    places: Vec<Seen>,
    /// Each open element's place, and the start of its own text.
    open: Vec<(usize, String)>,
}

#[derive(Default)]
struct Seen {
    namespace: String,
    name: String,
    is_attribute: bool,
    members: Vec<usize>,
    count: u64,
    /// The parent's count when it was last seen.
    latest_parent: Option<u64>,
    repeats: bool,
    has_text: bool,
    values: Evidence,
}

impl Survey {
    fn meet(&mut self, name: Name<'_>, is_attribute: bool) -> Result<usize> {
        let parent = self.open.last().map_or(0, |(place, _)| *place);
        let is_it = |seen: &Seen| {
            seen.name == name.local && seen.namespace == name.namespace && seen.is_attribute == is_attribute
        };
        let place = self.places[parent]
            .members
            .iter()
            .copied()
            .find(|member| is_it(&self.places[*member]))
            .unwrap_or(self.places.len());
        if place > MOST_GUESSED_COLUMNS {
            let message = format!("the document has over {MOST_GUESSED_COLUMNS} different elements and attributes");
            return Err(Error::new("guess.too_wide", message).help("declare the columns that you need"));
        }
        if place == self.places.len() {
            self.places.push(Seen {
                namespace: name.namespace.into(),
                name: name.local.into(),
                is_attribute,
                ..Seen::default()
            });
            self.places[parent].members.push(place);
        }
        let (parents, seen) = (self.places[parent].count, &mut self.places[place]);
        seen.count += 1;
        seen.repeats |= seen.latest_parent.replace(parents) == Some(parents);
        Ok(place)
    }

    fn shape(&self, place: usize) -> Shape {
        let Seen { namespace, name, is_attribute, members, repeats, has_text, values, .. } = &self.places[place];
        let mut members: Vec<_> = members.iter().map(|member| self.shape(*member)).collect();
        // `<orders><order id="1"/></orders>` is a list that happens to have one item.
        let mut elements = members.iter_mut().filter(|member| !member.is_attribute);
        if let (Some(only), None) = (elements.next(), elements.next()) {
            let is_plural = name.len() > only.name.len() && name.to_lowercase().starts_with(&only.name.to_lowercase());
            only.repeats |= is_plural || place == 1 && !only.members.is_empty() && !has_repeats(only);
        }
        let text = (*has_text || members.is_empty()).then(|| values.choose());
        Shape {
            namespace: namespace.clone(),
            name: name.clone(),
            is_attribute: *is_attribute,
            repeats: *repeats,
            text,
            members,
        }
    }
}

fn has_repeats(shape: &Shape) -> bool {
    shape.members.iter().any(|member| member.repeats || has_repeats(member))
}

impl Listener for Survey {
    fn start(&mut self, name: Name<'_>, _: u64) -> Result<()> {
        let place = self.meet(name, false)?;
        self.open.push((place, String::new()));
        Ok(())
    }

    fn attribute(&mut self, name: Name<'_>, value: &str) -> Result<()> {
        let place = self.meet(name, true)?;
        self.places[place].values.add(value.trim());
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
        if let Some((_, own)) = self.open.last_mut().filter(|(_, own)| own.len() < MOST_TEXT_BYTES) {
            own.push_str(if own.is_empty() { text.trim_start() } else { text });
        }
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        if let Some((place, text)) = self.open.pop().filter(|(_, text)| !text.is_empty()) {
            self.places[place].has_text = true;
            self.places[place].values.add(text.trim());
        }
        Ok(())
    }
}
