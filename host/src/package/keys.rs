//! Reading a map's known keys while collecting what is wrong.

use crate::diagnostic::{Problem, problem};
use crate::yaml::{Entry, Yaml};

#[derive(Default)]
pub(crate) struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn check<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.0.push(problem)).ok()
    }

    pub fn entries<'a>(&mut self, map: Option<&'a Yaml>) -> &'a [Entry] {
        map.and_then(|map| self.check(map.entries())).unwrap_or_default()
    }
}

pub(crate) struct Keys<'a> {
    pub map: &'a Yaml,
    /// A key that is missing was then probably misspelt, and has been reported.
    flawed: bool,
}

impl<'a> Keys<'a> {
    pub fn read(map: &'a Yaml, known: &[&str], problems: &mut Problems) -> Self {
        let before = problems.0.len();
        for entry in problems.entries(Some(map)).iter().filter(|entry| !known.contains(&entry.key.as_str())) {
            let unknown = problem("package.unknown_key", format!("`{}` is not a key here", entry.key));
            problems.0.push(unknown.at(&entry.at).suggest(&entry.key, known.iter().copied()));
        }
        Self { map, flawed: problems.0.len() > before }
    }

    pub fn get(&self, key: &str) -> Option<&'a Yaml> {
        self.map.get(key)
    }

    pub fn require(&self, key: &str, problems: &mut Problems) -> Option<&'a Yaml> {
        if self.get(key).is_none() && !self.flawed {
            problems.0.push(problem("package.missing_key", format!("`{key}` is missing")).at(&self.map.at));
        }
        self.get(key)
    }
}
