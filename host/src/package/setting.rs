//! The host's own settings: flags, counts and times, some of which may be expressions.

use std::time::Duration;

use super::keys::{Keys, Problems};
use crate::diagnostic::{Problem, problem};
use crate::eval::Environment;
use crate::yaml::{Value, Yaml};

/// Reads a text, or says what was wanted.
type Parse<T> = fn(&str) -> Result<T, String>;

pub(crate) fn flag(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(format!("`{text}` is neither true nor false")),
    }
}

pub(super) fn count(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number of 0 or more"))
}

/// How many things run at once, each on a thread.
pub(super) fn width(text: &str) -> Result<usize, String> {
    const MOST: usize = 256;
    text.parse()
        .ok()
        .filter(|width| (1..=MOST).contains(width))
        .ok_or_else(|| format!("`{text}` is not a number from 1 to {MOST}"))
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(100 * 366 * 24 * 60 * 60);
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(&text.to_lowercase()).ok()).filter(|time| *time <= LONGEST);
    time.ok_or_else(|| format!("`{text}` is not a length of time, such as 30s, 5m or 1h 30m"))
}

pub(crate) fn fixed<T>(value: &Yaml, parse: Parse<T>) -> Result<T, Problem> {
    parse(value.text()?).map_err(|reason| problem("package.value", reason).at(&value.at))
}

/// A value, or `{expr: …}` for one.
pub(crate) enum Setting<T> {
    Fixed(T),
    Computed(Yaml, Parse<T>),
}

impl<T: Clone> Setting<T> {
    pub(super) fn read(value: &Yaml, parse: Parse<T>) -> Result<Self, Problem> {
        match &value.value {
            Value::Map(entries) if entries.len() == 1 && entries[0].key == "expr" => {
                Ok(Self::Computed(entries[0].value.clone(), parse))
            }
            _ => fixed(value, parse).map(Self::Fixed),
        }
    }

    /// `None` if it depends on variables that do not have their values yet.
    pub fn get(&self, environment: &Environment<'_>) -> Result<Option<T>, Problem> {
        let (expression, parse) = match self {
            Self::Fixed(value) => return Ok(Some(value.clone())),
            Self::Computed(expression, parse) => (expression, parse),
        };
        environment.saw_unsettled.set(false);
        let Some(value) = environment.evaluate(expression)?.filter(|_| !environment.saw_unsettled.get()) else {
            return Ok(None);
        };
        let value = value.text().map_or_else(|| Err("the expression gives NULL".into()), |text| parse(&text));
        value.map(Some).map_err(|reason| problem("package.value", reason).at(&expression.at))
    }
}

impl Keys<'_> {
    pub(super) fn fixed<T>(&self, key: &str, parse: Parse<T>, problems: &mut Problems) -> Option<T> {
        problems.check(fixed(self.get(key)?, parse))
    }

    pub(super) fn is_set(&self, key: &str, problems: &mut Problems) -> bool {
        self.fixed(key, flag, problems).unwrap_or(false)
    }

    pub(super) fn setting<T: Clone>(&self, key: &str, parse: Parse<T>, problems: &mut Problems) -> Option<Setting<T>> {
        problems.check(Setting::read(self.get(key)?, parse))
    }

    /// One of a few words.
    pub(super) fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)], problems: &mut Problems) -> Option<T> {
        let value = self.get(key)?;
        let word = problems.check(value.text())?;
        let chosen = choices.iter().find(|(name, _)| *name == word.replace('-', "_")).map(|(_, choice)| *choice);
        let unknown = || problem("package.value", format!("`{word}` is not a choice for `{key}`")).at(&value.at);
        problems.check(chosen.ok_or_else(|| unknown().suggest(word, choices.iter().map(|(name, _)| *name))))
    }
}
