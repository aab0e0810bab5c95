//! The events that handlers and logs can name, and what a log takes of them.

use super::keys::{Keys, Problems};
use crate::diagnostic::{Problem, problem};
use crate::yaml::Yaml;

macro_rules! events {
    ($($event:ident),*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Kind<'a> {
            $($event,)*
            /// A plugin's own, as `vendor/Name`.
            Custom(&'a str),
        }

        pub(crate) const STOCK_EVENTS: &[&str] = &[$(stringify!($event)),*];

        impl<'a> Kind<'a> {
            pub fn name(self) -> &'a str {
                match self {
                    $(Self::$event => stringify!($event),)*
                    Self::Custom(name) => name,
                }
            }
        }
    };
}

events!(
    PackageStart,
    PackageEnd,
    OnPreExecute,
    OnPostExecute,
    OnError,
    OnWarning,
    OnInformation,
    OnTaskFailed,
    OnProgress,
    OnQueryCancel,
    OnVariableValueChanged,
    OnPipelineRowsSent,
    BufferSizeTuning,
    PipelineInitialization,
    PipelineExecutionTrees,
    PipelineExecutionPlan,
    PipelineComponentTime
);

/// How many of the first events a log takes unless told otherwise.
const LOGGED_BY_DEFAULT: usize = 8;
const FIELDS: [&str; 6] = ["computer", "operator", "execution_id", "code", "message", "data"];

pub(crate) fn is_custom_event(name: &str) -> bool {
    name.contains('/') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
}

pub(super) fn check_event(name: &str, others: &[&'static str]) -> Result<(), Problem> {
    if is_custom_event(name) || STOCK_EVENTS.contains(&name) || others.contains(&name) {
        return Ok(());
    }
    Err(problem("package.event", format!("there is no event `{name}`"))
        .suggest(name, STOCK_EVENTS.iter().chain(others).copied()))
}

/// What a log takes. Where a container leaves a part out, the choice around it holds.
#[derive(Clone, Default)]
pub(crate) struct Filter {
    events: Option<Vec<String>>,
    fields: Option<Vec<String>>,
}

impl Filter {
    pub(super) fn read(keys: &Keys<'_>, problems: &mut Problems) -> Self {
        let field = |name: &str| match FIELDS.contains(&name) {
            true => Ok(()),
            false => {
                Err(problem("package.value", format!("a log has no optional field `{name}`")).suggest(name, FIELDS))
            }
        };
        Self {
            events: keys.get("events").map(|list| names(list, |name| check_event(name, &["all", "custom"]), problems)),
            fields: keys.get("fields").map(|list| names(list, field, problems)),
        }
    }

    pub fn over(&self, outer: &Self) -> Self {
        Self {
            events: self.events.clone().or(outer.events.clone()),
            fields: self.fields.clone().or(outer.fields.clone()),
        }
    }

    pub fn takes(&self, event: Kind<'_>) -> bool {
        let is_custom = matches!(event, Kind::Custom(_));
        match &self.events {
            Some(events) => {
                events.iter().any(|name| name == event.name() || name == "all" || (is_custom && name == "custom"))
            }
            None => is_custom || STOCK_EVENTS[..LOGGED_BY_DEFAULT].contains(&event.name()),
        }
    }

    pub fn has(&self, field: &str) -> bool {
        self.fields.as_ref().is_none_or(|fields| fields.iter().any(|name| name == field))
    }
}

fn names(list: &Yaml, check: impl Fn(&str) -> Result<(), Problem>, problems: &mut Problems) -> Vec<String> {
    let name = |item: &Yaml| {
        item.text().and_then(|name| check(name).map(|()| name.to_owned()).map_err(|problem| problem.at(&item.at)))
    };
    list.items().iter().filter_map(|item| problems.check(name(item))).collect()
}

/// A container's `logging`.
pub(crate) struct Logging {
    pub filter: Filter,
    /// The only providers to write to; `off` is none of them.
    pub logs: Option<Vec<String>>,
}

impl Logging {
    pub(super) fn read(value: &Yaml, declared: &[String], problems: &mut Problems) -> Self {
        if value.scalar().is_some() {
            let on = problems.check(super::setting::fixed(value, super::setting::flag)).unwrap_or(true);
            return Self { filter: Filter::default(), logs: (!on).then(Vec::new) };
        }
        let keys = Keys::read(value, &["events", "fields", "logs"], problems);
        let log = |name: &str| match declared.iter().any(|log| log == name) {
            true => Ok(()),
            false => Err(problem("package.unknown_name", format!("there is no log `{name}`"))
                .suggest(name, declared.iter().map(String::as_str))),
        };
        Self { filter: Filter::read(&keys, problems), logs: keys.get("logs").map(|list| names(list, log, problems)) }
    }
}
