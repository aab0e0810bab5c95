//! Changes to a package's text that touch nothing but what they are about.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::write::{after_key, inline, scalar};
use super::{Document, Entry, Kind, Node};

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Edit {
    /// It makes the maps on the way. The position after a list's last adds an item.
    Set {
        keys: Vec<String>,
        value: Json,
    },
    Remove {
        keys: Vec<String>,
    },
    Rename {
        keys: Vec<String>,
        name: String,
    },
}

/// What takes the place of some bytes.
type Splice = (Range<usize>, String);

const TOO_ODD: &str = "this part of the file is written in a way that cannot be changed safely here; use an editor";

/// The result is read again, and refused unless it means what the edit does.
pub fn apply(text: &str, edit: &Edit) -> Result<String, String> {
    let document = Document::parse(text)?;
    let mut expected = document.json();
    edit.on_json(&mut expected)?;
    let (bytes, new) = document.splice(edit).ok_or(TOO_ODD)?;
    let new = if text.contains("\r\n") { new.replace('\n', "\r\n") } else { new };
    let edited = [text.get(..bytes.start).ok_or(TOO_ODD)?, &new, text.get(bytes.end..).ok_or(TOO_ODD)?].concat();
    if Document::parse(&edited).is_ok_and(|own| own.json() == expected) { Ok(edited) } else { Err(TOO_ODD.into()) }
}

fn as_texts(value: &Json) -> Json {
    match value {
        Json::Bool(_) | Json::Number(_) => value.to_string().into(),
        Json::Array(items) => items.iter().map(as_texts).collect(),
        Json::Object(map) => map.iter().map(|(key, own)| (key.clone(), as_texts(own))).collect(),
        other => other.clone(),
    }
}

/// The value under a key, which is made if it is missing.
fn slot<'a>(parent: &'a mut Json, key: &str) -> Result<&'a mut Json, String> {
    if parent.is_null() || parent.is_object() {
        return Ok(&mut parent[key]);
    }
    let (items, position) = parent.as_array_mut().zip(key.parse::<usize>().ok()).ok_or(TOO_ODD)?;
    items.extend((position == items.len()).then_some(Json::Null));
    Ok(items.get_mut(position).ok_or(TOO_ODD)?)
}

impl Edit {
    fn keys(&self) -> &[String] {
        let (Self::Set { keys, .. } | Self::Remove { keys } | Self::Rename { keys, .. }) = self;
        keys
    }

    fn on_json(&self, root: &mut Json) -> Result<(), String> {
        let (key, above) =
            self.keys().split_last().filter(|(_, above)| above.len() < super::MAX_DEPTH).ok_or(TOO_ODD)?;
        let parent = above.iter().try_fold(root, |parent, key| slot(parent, key))?;
        match (self, parent, key.parse::<usize>()) {
            (Self::Set { value, .. }, parent, _) => *slot(parent, key)? = as_texts(value),
            (Self::Remove { .. }, Json::Array(items), Ok(at)) if at < items.len() => drop(items.remove(at)),
            (Self::Remove { .. }, Json::Object(map), _) => drop(map.shift_remove(key)),
            (Self::Rename { name, .. }, Json::Object(map), _) if map.contains_key(name) => {
                return Err(format!("there is a `{name}` already"));
            }
            (Self::Rename { name, .. }, Json::Object(map), _) => {
                let value = map.shift_remove(key).ok_or(TOO_ODD)?;
                map.insert(name.clone(), value);
            }
            _ => return Err(TOO_ODD.into()),
        }
        Ok(())
    }
}

/// An entry: its collection, and its position there.
type Place<'a> = (&'a Node, usize);

impl Document<'_> {
    fn splice(&self, edit: &Edit) -> Option<Splice> {
        let (mut places, mut node) = (Vec::<Place<'_>>::new(), &self.root);
        for key in edit.keys() {
            let Some(position) = node.entries().iter().position(|entry| entry.key == *key) else { break };
            places.push((node, position));
            node = &node.entries()[position].value;
        }
        let nested = |keys: &[String], value: &Json| keys.iter().rfold(value.clone(), |inner, key| json!({key: inner}));
        match (edit, &edit.keys()[places.len()..], &places[..]) {
            (Edit::Set { value, .. }, [key, below @ ..], _) if !node.entries().is_empty() => {
                self.append(node, key, &nested(below, value))
            }
            (Edit::Set { value, .. }, [_, below @ ..], [.., place]) if matches!(node.kind, Kind::List(_)) => {
                Some(self.replace(*place, &json!([nested(below, value)])))
            }
            (Edit::Set { value, .. }, missing, [.., place]) => Some(self.replace(*place, &nested(missing, value))),
            (Edit::Rename { name, .. }, [], [.., (map, at)]) => {
                Some((map.entries()[*at].key_bytes.clone(), scalar(name)))
            }
            (Edit::Remove { .. }, [], [.., outer, (parent, _)]) if parent.entries().len() == 1 => {
                Some(self.replace(*outer, &if matches!(parent.kind, Kind::Map(_)) { json!({}) } else { json!([]) }))
            }
            (Edit::Remove { .. }, [], [.., place]) => self.remove(*place),
            (Edit::Remove { .. }, [_], _) => Some((0..0, String::new())),
            _ => None,
        }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at]
            .rfind('\n')
            .map_or(self.text.len() - self.text.trim_start_matches('\u{feff}').len(), |end| end + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find(['\r', '\n']).map_or(self.text.len(), |end| at + end)
    }

    /// Where an entry of a block starts, with its dash if it is an item.
    fn start(&self, parent: &Node, entry: &Entry) -> Option<usize> {
        let key = entry.key_bytes.start;
        if matches!(parent.kind, Kind::Map(_)) { Some(key) } else { self.text[..key].rfind('-') }
    }

    fn replace(&self, (parent, position): Place<'_>, value: &Json) -> Splice {
        let (entry, is_flow) = (&parent.entries()[position], parent.collection().is_some_and(|own| own.is_flow));
        let whole = entry.key_bytes.end..entry.value.bytes.end;
        match parent.kind {
            Kind::List(_) => (whole, inline(value)),
            _ if is_flow => (whole, format!(": {}", inline(value))),
            _ => {
                let new = after_key(value, entry.key_bytes.start - self.line_start(entry.key_bytes.start));
                // A comment after the old value stays on the key's line.
                let end = self.line_end(whole.end);
                let (first, others) = new.split_at(new.find('\n').unwrap_or(new.len()));
                (whole.start..end, [first, &self.text[whole.end..end], others].concat())
            }
        }
    }

    fn append(&self, parent: &Node, key: &str, value: &Json) -> Option<Splice> {
        let (collection, is_map) = (parent.collection()?, matches!(parent.kind, Kind::Map(_)));
        let last = collection.entries.last()?;
        if collection.is_flow {
            let key = if is_map { format!("{}: ", scalar(key)) } else { String::new() };
            return Some((last.value.bytes.end..last.value.bytes.end, format!(", {key}{}", inline(value))));
        }
        let (start, end) = (self.start(parent, last)?, self.line_end(last.value.bytes.end));
        let indent = start - self.line_start(start);
        let entry = if is_map { scalar(key) + &after_key(value, indent) } else { format!("- {}", inline(value)) };
        Some((end..end, format!("\n{}{entry}", " ".repeat(indent))))
    }

    /// Comments above the entry stay.
    fn remove(&self, (parent, position): Place<'_>) -> Option<Splice> {
        let (entries, is_flow) = (parent.entries(), parent.collection()?.is_flow);
        let entry = &entries[position];
        let start = if is_flow { entry.key_bytes.start } else { self.start(parent, entry)? };
        let has_own_line = !is_flow && self.text[self.line_start(start)..start].trim().is_empty();
        let bytes = match entries.get(position + 1) {
            _ if has_own_line => {
                let rest = &self.text[self.line_end(entry.value.bytes.end)..];
                self.line_start(start)..self.text.len() - rest.split_once('\n').map_or(0, |(_, after)| after.len())
            }
            Some(next) if is_flow => start..next.key_bytes.start,
            Some(next) => start..self.start(parent, next)?,
            None => entries[position.checked_sub(1)?].value.bytes.end..entry.value.bytes.end,
        };
        Some((bytes, String::new()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PACKAGE: &str = "\
# Top
penstock: 1  # format
tasks:
  # First é
  a: {use: x, with: {n: 1, list: [p, 'it''s']}}  # short
  b:
    after:
      - a  # waits
      - task: c
        result: failure
    sql: |
      select 1 # no comment

    # Between
    quoted: \"q\\\"\"  # said
    blank:
    flow: {}  # later
last: x";

    fn keys(path: &str) -> Vec<String> {
        path.split('.').map(Into::into).collect()
    }

    #[test]
    fn an_edit_changes_only_its_own_text() {
        let set = |path, value| Edit::Set { keys: keys(path), value };
        let remove = |path| Edit::Remove { keys: keys(path) };
        for (edit, old, new) in [
            (set("tasks.a.with.n", json!("a, b")), "n: 1", "n: 'a, b'"),
            (set("tasks.a.with.list.2", json!(true)), "s']", "s', true]"),
            (set("tasks.b.quoted", json!("x")), "\"q\\\"\"", "x"),
            (set("tasks.b.blank", json!("null")), "blank:", "blank: 'null'"),
            (set("tasks.b.sql", json!("a\nb")), "|\n      select 1 # no comment", "|-\n      a\n      b"),
            (set("tasks.b.flow.r.use", json!("y")), " {}  # later", "  # later\n      r:\n        use: y"),
            (set("tasks.b.after.2", json!("d")), "failure", "failure\n      - d"),
            (set("tasks.c", json!({})), "# later", "# later\n  c: {}"),
            (remove("tasks.a.use"), "use: x, ", ""),
            (remove("tasks.a.with.list.1"), ", 'it''s'", ""),
            (remove("tasks.b.after.0"), "      - a  # waits\n", ""),
            (remove("tasks.b.after.1.task"), "task: c\n        ", ""),
            (Edit::Rename { keys: keys("tasks.a"), name: "x: y".into() }, "  a: {", "  'x: y': {"),
        ] {
            for end in ["\n", "\r\n"] {
                let edited = apply(&PACKAGE.replace('\n', end), &edit);
                assert_eq!(edited, Ok(PACKAGE.replacen(old, new, 1).replace('\n', end)), "{edit:?}");
            }
        }
    }

    #[test]
    fn what_would_change_more_is_refused() {
        let text = "a: &shared {n: 1}\nb: *shared\n";
        assert_eq!(apply(text, &Edit::Remove { keys: keys("a") }), Err(TOO_ODD.into()));
        assert_eq!(apply(text, &Edit::Set { keys: keys("b.n"), value: json!(2) }), Err(TOO_ODD.into()));
        assert!(apply(text, &Edit::Rename { keys: keys("a"), name: "b".into() }).unwrap_err().contains("already"));
    }

    #[test]
    fn a_place_has_its_keys() {
        assert_eq!(Document::parse(PACKAGE).unwrap().keys_at(5, 25), keys("tasks.a.with.n"));
    }

    fn paths(value: &Json, above: &[String]) -> Vec<Vec<String>> {
        let inner: Vec<(String, &Json)> = match value {
            Json::Object(map) => map.iter().map(|(key, own)| (key.clone(), own)).collect(),
            Json::Array(items) => (0..).map(|position: usize| position.to_string()).zip(items).collect(),
            _ => Vec::new(),
        };
        let below = |(key, own)| [vec![[above, &[key][..]].concat()], paths(own, &[])];
        let whole = |[first, others]: [Vec<Vec<String>>; 2]| {
            others.into_iter().map(|rest| [&first[0][..], &rest].concat()).chain(first.clone()).collect::<Vec<_>>()
        };
        inner.into_iter().map(below).flat_map(whole).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn any_series_of_edits_is_carried_out(steps in prop::collection::vec((0..999_usize, 0..4, "[a é:#'\"\\\\,{\n-]{0,6}"), 1..8)) {
            let mut text = PACKAGE.to_owned();
            for (place, action, word) in steps {
                let all: Vec<_> = paths(&Document::parse(&text).unwrap().json(), &[]).into_iter().filter(|keys| keys.len() > 1).collect();
                let Some(keys) = all.get(place % all.len().max(1)).cloned() else { break };
                let edit = match action {
                    0 => Edit::Remove { keys },
                    1 => Edit::Set { keys, value: json!(word) },
                    2 => Edit::Set { keys, value: json!([word, {"k": word}]) },
                    _ => Edit::Set { keys, value: json!({&word: {"k": word}}) },
                };
                text = apply(&text, &edit).unwrap_or_else(|why| panic!("{why}: {edit:?} in\n{text}"));
                prop_assert!(text.starts_with("# Top\npenstock: 1  # format\n") && text.ends_with("\nlast: x"));
            }
        }
    }
}
