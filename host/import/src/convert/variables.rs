//! Variables and parameters.

use std::collections::{HashMap, HashSet};

use penstock_columns::text::{TextFormat, parse_column};
use penstock_columns::{Column, DataType};

use super::{Converter, description, unique};
use crate::doc::{Doc, Map, map, when};
use crate::expression::bare;
use crate::paths::is_windows;
use crate::secrets;
use crate::types::Type;
use crate::xml::{Element, is_true};

/// The `System::` variables that Penstock lacks, with their types' numbers and their values where the package has none.
const STAND_INS: [(&str, &str, &str); 15] = [
    ("VersionMajor", "3", "1"),
    ("VersionMinor", "3", "0"),
    ("VersionBuild", "3", "0"),
    ("VersionComments", "8", ""),
    ("VersionGUID", "8", ""),
    ("CreationDate", "7", ""),
    ("CreatorName", "8", ""),
    ("CreatorComputerName", "8", ""),
    ("LocaleID", "3", "1033"),
    ("ProductVersion", "8", ""),
    ("FailedConfigurations", "8", ""),
    ("InteractiveMode", "11", "0"),
    ("OfflineMode", "11", "0"),
    ("ServerExecutionID", "20", "0"),
    // Windows' number for a failure of no particular kind.
    ("ErrorCode", "3", "-2147467259"),
];

/// Every variable and parameter of a package and its project.
#[derive(Default)]
pub struct Declared<'a> {
    by_name: HashMap<&'a str, Vec<&'a Element>>,
    by_id: HashMap<String, &'a Element>,
    /// The bare names of those that a task, a loop or a configuration may set.
    assigned: HashSet<String>,
    /// What Expression tasks assign, by the bare name of the variable.
    assignments: HashMap<String, Vec<&'a str>>,
}

fn namespace(declared: &Element) -> &str {
    declared.get("Namespace").unwrap_or(if declared.tag == "Variable" { "User" } else { "$Package" })
}

/// One that is only the variable itself gives the stored value.
fn has_expression(variable: &Element) -> bool {
    let own = format!("@[{}::{}]", namespace(variable), variable.name());
    variable.flag("EvaluateAsExpression") && !["", &*own].contains(&variable.str("Expression").trim())
}

impl<'a> Declared<'a> {
    pub fn of(roots: impl Iterator<Item = &'a Element>) -> Self {
        let mut all = Self::default();
        for declared in
            roots.flat_map(Element::descendants).filter(|own| ["Variable", "PackageParameter"].contains(&&*own.tag))
        {
            all.by_name.entry(declared.name()).or_default().push(declared);
            all.by_id.insert(declared.str("DTSID").to_uppercase(), declared);
        }
        all
    }

    pub fn note_assignments(&mut self, root: &'a Element) {
        let has_table = crate::configurations::enabled(root).any(|own| crate::configurations::table(own).is_some());
        for element in root.descendants() {
            let names = match &*element.tag {
                "ResultBinding" | "ParameterBinding" if element.str("ParameterDirection") != "Input" => {
                    element.str("DtsVariableName")
                }
                "ForEachVariableMapping" => element.str("VariableName"),
                "Configuration" => element.str("ConfigurationVariable"),
                "ExpressionTask" => {
                    let (target, value) = element.str("Expression").split_once('=').unwrap_or_default();
                    crate::expression::variables(target)
                        .into_iter()
                        .for_each(|name| self.assignments.entry(name).or_default().push(value));
                    target
                }
                "ScriptProject" | "component" => element.str("ReadWriteVariables"),
                "Variable" if has_table => element.name(),
                _ => continue,
            };
            self.assigned.extend(names.split(|c: char| ",:[]@".contains(c)).map(|name| name.trim().to_owned()));
        }
    }

    /// Whether every variable of this name is computed, so that in SSIS a value given to it is never seen.
    pub fn is_computed(&self, name: &str) -> bool {
        self.by_name.get(bare(name)).is_some_and(|all| all.iter().all(|variable| has_expression(variable)))
    }

    /// A variable's stored value if that counts, and the expressions that give it one.
    pub fn sources(&self, name: &str) -> (Option<&'a str>, Vec<&'a str>) {
        let assigned = self.assignments.get(name).cloned().unwrap_or_default();
        match self.named(name) {
            Some(own) if has_expression(own) => (None, vec![own.str("Expression")]),
            Some(own) if assigned.is_empty() => (own.get("VariableValue").or(own.get("ParameterValue")), assigned),
            _ => (None, assigned),
        }
    }

    /// `None` for one that is unknown or an object.
    pub fn kind(&self, name: &str) -> Option<Type> {
        let declared = self.named(bare(name))?;
        Type::of_variable(declared.child("VariableValue").unwrap_or(declared).str("DataType"))
    }

    pub fn named(&self, name: &str) -> Option<&'a Element> {
        self.by_name.get(name)?.first().copied()
    }
}

impl Converter<'_> {
    /// The name that a variable has here, as an expression writes it.
    pub(super) fn full_name(&mut self, name: &str) -> String {
        let own = name.strip_prefix("System::").unwrap_or(if self.declared.named(name).is_some() { "" } else { name });
        match STAND_INS.iter().find(|(stand_in, ..)| stand_in.eq_ignore_ascii_case(own)) {
            Some((stand_in, ..)) => {
                if *stand_in == "ErrorCode" {
                    self.look(
                        "error code",
                        "`SSIS::ErrorCode` is the same number for every error; `System::ErrorCode` has its name",
                    );
                }
                self.stand_ins.insert(stand_in);
                format!("SSIS::{stand_in}")
            }
            None if own == "EventHandlerStartTime" => "System::ContainerStartTime".into(),
            None => match name
                .strip_prefix("$Project::")
                .filter(|own| self.stem.is_some() && self.declared.named(own).is_none())
            {
                Some(own) => self.required(
                    own,
                    &format!("the project's parameter `{own}` is in no Project.params beside the package"),
                    false,
                ),
                None => name.into(),
            },
        }
    }

    /// The shortest name that a property can give a variable by, from its name or its id.
    pub fn variable_name(&mut self, written: &str) -> String {
        let name = match self.declared.by_id.get(&written.trim().to_uppercase()).filter(|_| !written.trim().is_empty())
        {
            Some(declared) => format!("{}::{}", namespace(declared), declared.name()),
            None => self.full_name(written.trim()),
        };
        let is_alone = |own: &&str| {
            self.declared.by_name.get(own).is_some_and(|all| all.iter().all(|other| namespace(other) == "User"))
        };
        name.strip_prefix("User::").filter(is_alone).unwrap_or(&name).into()
    }

    /// Null for no name.
    pub fn variable_or_null(&mut self, written: &str) -> Doc {
        (!written.trim().is_empty()).then(|| self.variable_name(written)).into()
    }

    /// Declares a sensitive parameter for a password, which is `None` if it is encrypted. Gives its full name.
    pub(super) fn secret(&mut self, wanted: &str, value: Option<&str>) -> String {
        let wanted: String = wanted.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
        let name = unique(&wanted, |name| {
            let name = name.replace(' ', "_");
            self.secrets.get(&name).is_some() || self.declared.named(&name).is_some()
        })
        .replace(' ', "_");
        let declaration = self.withheld(&name, value);
        self.secrets.set(&name, map! {"type" => "string"}.and(declaration));
        format!("{}::{name}", if self.stem.is_some() { "$Package" } else { "$Project" })
    }

    /// Declares a parameter without a value, for what the package expects its project to have. Gives its full name.
    pub(super) fn required(&mut self, name: &str, why: &str, is_sensitive: bool) -> String {
        if self.secrets.get(name).is_none() {
            self.look("missing project", format!("{why}; give its value to the parameter `{name}`"));
            self.secrets.set(name, map! {"type" => "string", "sensitive" => when(is_sensitive)});
        }
        format!("$Package::{name}")
    }

    /// Whether a value that is given to this variable would count. Notes it if not.
    pub(super) fn takes_values(&mut self, variable: &str) -> bool {
        let is_computed = self.declared.is_computed(variable);
        if is_computed {
            self.look(
                "computed variable",
                format!("`{variable}` is not set here, since in SSIS its expression overrides what it is given"),
            );
        }
        !is_computed
    }

    pub fn type_of_variable(&self, name: &str) -> Option<Type> {
        self.declared.kind(name)
    }

    fn withheld(&mut self, name: &str, value: Option<&str>) -> Map {
        let sensitive = map! {"sensitive" => true};
        match value {
            Some(value) if self.keeps_secrets || value.is_empty() => sensitive.with("default", value),
            Some(_) => {
                self.look("password", format!("a password is left out; give it to the sensitive parameter `{name}`"));
                sensitive
            }
            None => {
                // A project's blocks only the packages that use it, as their validation shows.
                let (reason, blocks) = (
                    format!("SSIS has encrypted the value of `{name}`, so it must be given again"),
                    self.stem.is_some(),
                );
                self.note("encrypted value", &reason, blocks);
                sensitive.with("todo", reason)
            }
        }
    }

    pub(super) fn parameters(&mut self) -> Map {
        let mut parameters = Map::default();
        for parameter in self.root.all("PackageParameter") {
            let (declaration, remarks) = self.within(parameter.name(), |own| own.parameter(parameter));
            parameters.push(
                parameter.name(),
                declaration,
                description(parameter, "").into_iter().chain(remarks.comments).collect(),
            );
        }
        parameters
    }

    fn parameter(&mut self, parameter: &Element) -> Map {
        let (name, kind) = (parameter.name(), Type::of_variable(parameter.str("DataType")).unwrap_or(Type::TEXT));
        let stored = parameter.str("ParameterValue");
        let value = self.fixed(parameter, "Value", stored);
        self.leftovers(parameter);
        let declaration = map! {"type" => kind.written()};
        let is_encrypted = std::ptr::eq(value, stored) && parameter.descendants().any(secrets::is_encrypted);
        if is_encrypted {
            return declaration.and(self.withheld(name, None));
        }
        let value = self.spelled(name, kind, value);
        match parameter.flag("Sensitive") || is_secret(name, kind, &value) {
            true => declaration.and(self.withheld(name, Some(&value))),
            false => declaration.with("default", value),
        }
    }

    pub(super) fn variables(&mut self, owner: &Element) -> Map {
        let mut variables = Map::default();
        for variable in owner.all("Variable").filter(|variable| namespace(variable) != "System") {
            let key = match namespace(variable) {
                "User" => variable.name().into(),
                other => format!("{other}::{}", variable.name()),
            };
            let (declaration, remarks) = self.within(&key, |own| own.variable(variable));
            if let Some(todo) = remarks.todo() {
                self.remarks.todos.push(format!("in the variable `{key}`, {todo}"));
            }
            variables.push(&key, declaration, description(variable, "").into_iter().chain(remarks.comments).collect());
        }
        variables
    }

    fn variable(&mut self, variable: &Element) -> Map {
        let (name, stored) = (variable.name(), variable.child("VariableValue"));
        let kind = Type::of_variable(stored.map_or("8", |value| value.str("DataType")));
        let value = self.fixed(variable, "Value", stored.map_or("", |value| &value.text));
        let is_computed = is_true(self.fixed(variable, "EvaluateAsExpression", variable.str("EvaluateAsExpression")));
        let expression = self.fixed(variable, "Expression", variable.str("Expression"));
        let raises = when(
            variable.flag("RaiseChangedEvent")
                && self
                    .root
                    .descendants()
                    .any(|own| own.attribute("EventName").or(own.get("EventName")) == Some("OnVariableValueChanged")),
        );
        self.leftovers(variable);
        let Some(kind) = kind else { return map! {"type" => "rowset"} };
        let mut declaration = map! {"type" => kind.written()};
        if is_computed
            && !expression.trim().is_empty()
            && (has_expression(variable) || expression != variable.str("Expression"))
        {
            let is_path = self.paths.within.contains(name);
            declaration.set("expression", self.expression(expression, is_path));
        } else {
            let value = self.spelled(name, kind, value);
            if is_secret(name, kind, &value) && self.declared.assigned.contains(name) {
                if !self.keeps_secrets {
                    self.look("password", "its first value holds a password and is left out; it is set from elsewhere");
                }
                declaration =
                    declaration.and(map! {"sensitive" => true, "value" => self.keeps_secrets.then_some(value)});
            } else if is_secret(name, kind, &value) {
                // Under the variable's own name, `@name` would be ambiguous.
                let parameter = self.secret(&format!("{name}_value"), Some(&value));
                declaration.set("expression", format!("@[{parameter}]"));
            } else {
                let is_default = if kind.is_text() { value.is_empty() } else { ["", "0", "false"].contains(&&*value) };
                declaration.set("value", (!is_default).then_some(value));
            }
        }
        declaration.with("raise_changed", raises)
    }

    /// A stored value as its type is written here.
    fn spelled(&mut self, name: &str, kind: Type, value: &str) -> String {
        match kind.ours() {
            DataType::String { .. } if is_windows(value) || self.paths.within.contains(bare(name)) => {
                self.redirect(value)
            }
            DataType::String { .. } if self.stem.is_none() && crate::paths::is_named_so(name) => self.redirect(value),
            DataType::String { .. } => self.replaced(value.replace("\r\n", "\n")),
            DataType::Bool if is_true(value) => "true".into(),
            DataType::Bool if ["", "0", "false"].contains(&&*value.trim().to_lowercase()) => "false".into(),
            _ if kind.is_number() && value.trim().is_empty() => "0".into(),
            DataType::Timestamp => moment(value).unwrap_or_else(|| value.into()),
            _ => value.trim().into(),
        }
    }

    pub(super) fn stand_ins(&mut self) -> Map {
        let mut variables = Map::default();
        for (name, kind, otherwise) in
            STAND_INS.iter().filter(|(name, ..)| self.stand_ins.contains(name)).collect::<Vec<_>>()
        {
            let kind = Type::of_variable(kind).unwrap_or(Type::TEXT);
            let value = self.spelled(name, kind, self.root.get(name).unwrap_or(otherwise));
            let declaration = map! {"type" => kind.written(), "value" => (!value.is_empty()).then_some(value)};
            variables.push(&format!("SSIS::{name}"), declaration, vec![format!("Stands in for System::{name}.")]);
        }
        variables
    }
}

fn is_secret(name: &str, kind: Type, value: &str) -> bool {
    kind.is_text() && !value.is_empty() && (secrets::is_named_so(name) || secrets::find(value).is_some())
}

/// Packages store dates with the month first, but one that was edited by hand may not.
fn moment(text: &str) -> Option<String> {
    let column = Column::from_values(DataType::STRING, [text]).ok()?;
    [false, true].into_iter().find_map(|day_first| {
        let (read, misfits) =
            parse_column(&column, DataType::Timestamp, &TextFormat::default().with_day_first(Some(day_first)));
        misfits.is_empty().then(|| read.value(0).to_string())
    })
}
