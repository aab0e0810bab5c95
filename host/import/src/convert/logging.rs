//! Log providers, and what each container logs.

use super::template::Scope;
use super::{Converter, Outcome, stop};
use crate::classes::Class;
use crate::doc::{Doc, Map, map};
use crate::xml::Element;

const USUAL_EVENTS: [&str; 6] =
    ["OnPreExecute", "OnPostExecute", "OnError", "OnWarning", "OnInformation", "OnTaskFailed"];
const OTHER_EVENTS: [&str; 9] = [
    "OnProgress",
    "OnQueryCancel",
    "OnVariableValueChanged",
    "OnPipelineRowsSent",
    "BufferSizeTuning",
    "PipelineInitialization",
    "PipelineExecutionTrees",
    "PipelineExecutionPlan",
    "PipelineComponentTime",
];
const FIELDS: [(&str, &str); 5] = [
    ("Computer", "computer"),
    ("Operator", "operator"),
    ("ExecutionID", "execution_id"),
    ("MessageText", "message"),
    ("DataBytes", "data"),
];

/// The providers that some container has chosen.
#[derive(Default)]
pub struct Logs<'a>(Vec<&'a Element>);

fn chooses(options: &Element, provider: &Element) -> bool {
    options
        .all("SelectedLogProvider")
        .any(|chosen| chosen.str("InstanceID").eq_ignore_ascii_case(provider.str("DTSID")))
}

impl<'a> Logs<'a> {
    pub fn of(root: &'a Element) -> Self {
        let enabled: Vec<_> = root
            .descendants()
            .filter(|own| own.tag == "LoggingOptions" && own.number("LoggingMode") == Some(1))
            .collect();
        Self(
            root.all("LogProvider")
                .filter(|provider| enabled.iter().any(|options| chooses(options, provider)))
                .collect(),
        )
    }
}

impl Converter<'_> {
    pub(super) fn logs(&mut self) -> Doc {
        let mut logs = Vec::new();
        for provider in self.root.all("LogProvider") {
            let class = Class::of(provider);
            let is_chosen = self.logs.0.iter().any(|chosen| std::ptr::eq(*chosen, provider));
            let (entry, remarks) =
                self.within(provider.name(), |own| match is_chosen.then(|| own.log(provider, &class)) {
                    Some(Ok(entry)) => {
                        own.leftovers(provider);
                        own.converted(&class.title(), entry.get("use").and_then(Doc::text).unwrap_or(""));
                        entry
                    }
                    Some(Err(stop)) => {
                        own.give_up(provider, &class.title(), &stop);
                        Map::default()
                    }
                    None => {
                        own.converted(&class.title(), "nothing, as no container logs to it");
                        Map::default()
                    }
                });
            self.remarks.comments.extend(remarks.comments.clone());
            logs.extend(is_chosen.then(|| map! {"name" => provider.name(), "todo" => remarks.todo()}.and(entry)));
        }
        (!logs.is_empty()).then_some(logs).into()
    }

    fn log(&mut self, provider: &Element, class: &Class) -> Outcome<Map> {
        if let Some(template) = self.mapping.of_class(class) {
            return self.fill(template, &Scope::of(provider));
        }
        let target = self.fixed(provider, "ConfigString", provider.str("ConfigString"));
        let (component, with) = match &*class.stock {
            "logprovidertextfile" => ("text-log", map! {"path" => self.file(target)?}),
            "logproviderxmlfile" => ("xml-log", map! {"path" => self.file(target)?}),
            "logprovidersqlprofiler" => ("trace-log", map! {"path" => self.file(target)?}),
            "logprovidersqlserver" => ("sql-log", map! {"connection" => self.database(target)?.name}),
            "logprovidereventlog" => ("syslog", Map::default()),
            _ => {
                return stop(
                    "no plugin claims this log provider; install one, or name one under `components` in the mapping file",
                );
            }
        };
        Ok(map! {"use" => component, "with" => with.unless_empty()})
    }

    /// A container's `logging`.
    pub(super) fn logging(&mut self, owner: &Element) -> Doc {
        let (is_root, options) = (std::ptr::eq(owner, self.root), owner.child("LoggingOptions"));
        let mode = self.fixed(owner, "LoggingMode", options.map_or("", |options| options.str("LoggingMode")));
        let options = match (mode, options) {
            _ if self.logs.0.is_empty() => return Doc::Null,
            ("1", Some(options)) => options,
            ("2", _) => return "off".into(),
            _ => return is_root.then_some("off").into(),
        };
        let listed: Vec<&str> = options.str("EventFilter").split(',').skip(2).step_by(2).collect();
        let known = USUAL_EVENTS.into_iter().chain(OTHER_EVENTS);
        let events: Vec<&str> = match options.number("FilterKind") {
            Some(0) => {
                let lacking: Vec<_> =
                    listed.iter().copied().filter(|event| !known.clone().any(|own| own == *event)).collect();
                if !lacking.is_empty() {
                    self.look("log event", format!("these events are never raised here: {}", lacking.join(", ")));
                }
                known.filter(|event| listed.contains(event)).collect()
            }
            _ => USUAL_EVENTS.into_iter().filter(|event| !listed.contains(event)).collect(),
        };
        let ends = if is_root { &["PackageStart", "PackageEnd"][..] } else { &[] };
        let filters: Vec<_> = options.all("Property").filter(|own| own.str("Name") == "ColumnFilter").collect();
        let fields =
            FIELDS.iter().filter(|(theirs, _)| filters.is_empty() || filters.iter().any(|filter| filter.flag(theirs)));
        let fields: Vec<&str> = fields.map(|(_, ours)| *ours).chain(["code"]).collect();
        let chosen: Vec<&str> =
            self.logs.0.iter().filter(|provider| chooses(options, provider)).map(|provider| provider.name()).collect();
        map! {
            "events" => [ends, &events].concat(),
            "fields" => (fields.len() <= FIELDS.len()).then_some(fields),
            "logs" => (!is_root || chosen.len() < self.logs.0.len()).then_some(chosen),
        }
        .into()
    }
}
