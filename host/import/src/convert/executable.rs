//! Containers, tasks and event handlers, and the settings that they share.

use super::template::Scope;
use super::{Converter, Outcome, Stop, constraints, description, in_order, plain_name, unique};
use crate::classes::Class;
use crate::doc::{Doc, Map, map, when};
use crate::script::Script;
use crate::types::Locale;
use crate::xml::{Element, is_true};

const EVENTS: [&str; 9] = [
    "OnPreExecute",
    "OnPostExecute",
    "OnError",
    "OnWarning",
    "OnInformation",
    "OnTaskFailed",
    "OnProgress",
    "OnQueryCancel",
    "OnVariableValueChanged",
];

impl<'a> Converter<'a> {
    /// A container's `tasks`, each after those that it waits for.
    pub(super) fn tasks(&mut self, container: &'a Element) -> Map {
        let tasks: Vec<&Element> = container.executables().collect();
        let mut taken = std::collections::HashSet::new();
        let mut name = |task: &&Element| {
            let name = unique(&plain_name(task.name(), &['/']), |name| taken.contains(name));
            taken.insert(name.clone());
            name
        };
        let names: Vec<String> = tasks.iter().map(&mut name).collect();
        let incoming = constraints::incoming(container, &tasks);
        if incoming.iter().map(Vec::len).sum::<usize>() < container.all("PrecedenceConstraint").count() {
            self.block(
                "constraint",
                "a precedence constraint here has an end that is no task of this container; put its tasks in order",
            );
        }
        let needs: Vec<Vec<usize>> =
            incoming.iter().map(|own| own.iter().map(|(source, _)| *source).collect()).collect();
        let mut written = Map::default();
        for position in in_order(&needs) {
            let (task, name) = (tasks[position], &names[position]);
            let class = Class::of(task);
            let (entry, remarks) =
                self.within(name, |own| own.precedence(&incoming[position], &names).and(own.task(task, &class)));
            let comments = self.said_of(task, &class.title()).into_iter().chain(remarks.comments.clone()).collect();
            written.push(name, map! {"todo" => remarks.todo()}.and(entry), comments);
        }
        written
    }

    /// Its description, and the annotations within it.
    pub(super) fn said_of(&mut self, element: &Element, title: &str) -> Vec<String> {
        let ids = ["refId", "DTSID"].map(|key| element.str(key).to_lowercase());
        description(element, title)
            .into_iter()
            .chain(ids.iter().filter_map(|id| self.annotations.remove(id)).flatten())
            .collect()
    }

    fn task(&mut self, task: &'a Element, class: &Class) -> Map {
        let disabled = self.value(task, "Disable", task.str("Disabled"));
        let disabled = self.flag(&disabled);
        let outer = (self.is_disabled, self.locale, self.notes.len(), self.needed.len());
        self.is_disabled |= disabled == true.into();
        self.locale = Locale::of(task.number("LocaleID")).unwrap_or(self.locale);

        let variables = self.variables(task);
        let title = class.title();
        let body = self.body(task, class).unwrap_or_else(|stop| {
            self.needed.truncate(outer.3);
            self.forget(task, "");
            self.give_up(task, &title, &stop);
            Map::default()
        });
        let into = ["flow", "foreach", "for", "tasks"].into_iter().find(|key| body.get(key).is_some());
        if let Some(into) = into.or(body.get("use").and_then(Doc::text)) {
            self.converted(&title, into);
        }
        let mut is_set = |name| is_true(self.fixed(task, name, task.str(name)));
        let flags = map! {"fail_parent" => when(is_set("FailParentOnFailure")), "fail_package" => when(is_set("FailPackageOnFailure"))};
        let is_delayed = is_set("DelayValidation");
        let forced = self.forced_result(task);
        if task.get("ExecValueVariable").is_some_and(|variable| !variable.is_empty()) {
            self.look("execution value", "no task has an execution value here, so its variable is not set; `changed_rows` and `exit_code` do the like");
        }
        let (shared, handlers) =
            (self.shared_settings(task, body.get("tasks").is_some(), outer.3), self.handlers(task));
        self.leftovers(task);
        // Validation must reach whatever is unfinished.
        let is_delayed = is_delayed && !self.notes[outer.2..].iter().any(|note| note.blocks);
        (self.is_disabled, self.locale) = (outer.0, outer.1);
        map! {"disabled" => disabled, "delay_validation" => when(is_delayed), "force_result" => forced}
            .and(flags)
            .and(shared)
            .with("variables", variables.unless_empty())
            .and(body)
            .with("handlers", handlers.unless_empty())
    }

    pub(super) fn forced_result(&mut self, owner: &Element) -> Option<&'static str> {
        match self.fixed(owner, "ForceExecutionResult", owner.str("ForceExecutionResult")) {
            "0" | "2" => Some("success"),
            "1" => Some("failure"),
            _ => None,
        }
    }

    /// What the package has too. `first_use` is where the connections of the owner's work start among those needed.
    pub(super) fn shared_settings(&mut self, owner: &Element, is_container: bool, first_use: usize) -> Map {
        let transaction = match self.fixed(owner, "TransactionOption", owner.str("TransactionOption")) {
            "0" | "NotSupported" if !std::ptr::eq(owner, self.root) => Some("not_supported"),
            "2" | "Required" if self.databases_since(first_use) > 1 => {
                self.look(
                    "distributed transaction",
                    "there is no two-phase commit; the databases commit one after the other",
                );
                Some("spanning")
            }
            "2" | "Required" => Some("required"),
            _ => None,
        };
        let max_errors = Some(self.fixed(owner, "MaximumErrorCount", owner.str("MaxErrorCount")))
            .filter(|count| is_container && !["", "1"].contains(count));
        map! {"max_errors" => max_errors, "transaction" => transaction, "logging" => self.logging(owner)}
    }

    fn body(&mut self, task: &'a Element, class: &Class) -> Outcome<Map> {
        if let Some(template) = self.mapping.of_class(class) {
            return self.fill(template, &Scope::of(task));
        }
        match &*class.stock {
            "sequence" => Ok(map! {"tasks" => self.tasks(task)}),
            "forloop" => {
                let mut part = |name| {
                    Some(task.str(name)).filter(|text| !text.trim().is_empty()).map(|text| self.assignment(text))
                };
                let parts = map! {"init" => part("InitExpression"), "while" => part("EvalExpression"), "step" => part("AssignExpression")};
                if parts.get("while").is_none() {
                    self.block("unfinished in SSIS", "the loop has no condition; give it `for: {while: …}`");
                }
                Ok(map! {"for" => parts.get("while").is_some().then_some(parts), "tasks" => self.tasks(task)})
            }
            "foreachloop" => Ok(map! {"foreach" => self.foreach(task), "tasks" => self.tasks(task)}),
            "pipeline" => Ok(crate::flow::convert(self, task)),
            "scripttask" | "activexscripttask" => {
                let script = Script::of(task);
                let Some(template) = self.mapping.scripts.get(&script.id) else {
                    self.forget(task, "");
                    self.give_up_script(&script, &class.title());
                    return Ok(Map::default());
                };
                self.fill_script(template, &script, &Scope::of(task))
            }
            _ => self.stock_task(task, class),
        }
    }

    pub(super) fn handlers(&mut self, owner: &'a Element) -> Map {
        let mut written = Map::default();
        for handler in owner.all("EventHandler") {
            let event = handler.str("EventName");
            let switch = handler.all("Variable").find(|variable| variable.name() == "Propagate");
            let propagates =
                switch.is_none_or(|switch| is_true(self.fixed(switch, "Value", switch.str("VariableValue"))));
            if handler.executables().next().is_none() && (propagates || !EVENTS.contains(&event)) {
                continue;
            }
            if !EVENTS.contains(&event) {
                let stop = Stop::new(format!(
                    "`{event}` is never raised here; move its handler's tasks to OnPreExecute or OnPostExecute"
                ));
                let ((), remarks) = self.within(event, |own| own.give_up(handler, &format!("{event} handler"), &stop));
                self.remarks.todos.extend(remarks.todos);
                continue;
            }
            let is_muted = owner.flag("DisableEventHandlers");
            let was_disabled = self.is_disabled;
            self.is_disabled |= is_muted;
            let (entry, remarks) = self.within(event, |own| own.task(handler, &Class::named("STOCK:SEQUENCE")));
            self.is_disabled = was_disabled;
            let comments = self.said_of(handler, "").into_iter().chain(remarks.comments.clone()).collect();
            let start = map! {"todo" => remarks.todo(), "propagate" => (!propagates).then_some(false), "disabled" => when(is_muted)};
            written.push(event, start.and(entry), comments);
        }
        written
    }
}
