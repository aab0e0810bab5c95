//! Parameters and variables: typed, named values in nested scopes.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use penstock_columns::{Column, DataType, Value, nearest, text};

use crate::diagnostic::{Problem, problem};
use crate::package::Declaration;

const USER: &str = "User::";
const PARAMETER: &str = "$Package::";

/// The values that one container declares. Each is a column of one row.
#[derive(Default)]
pub(crate) struct Scope {
    parent: Option<Arc<Scope>>,
    /// By full name, as in `User::total`.
    slots: IndexMap<String, Slot>,
}

struct Slot {
    value: Mutex<Column>,
    nature: Nature,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    Variable,
    Parameter,
    /// A parameter that validation was given no value for.
    Unset,
}

/// Reads a declared value, or one from the command line.
pub(crate) fn read_value(name: &str, data_type: DataType, written: &str) -> Result<Column, Problem> {
    let value =
        if data_type.is_string() { Column::from_values(data_type, [written]) } else { text::parse(data_type, written) };
    value.map_err(|misfit| {
        let mut invalid = problem("variable.value", format!("`{name}` is {data_type}: {misfit}"));
        invalid.value = Some(written.into());
        invalid
    })
}

/// What a variable holds until it is set: zero, false, empty text, or else NULL.
fn initial(data_type: DataType) -> Column {
    let zeros = [Value::Int(0), Value::Float32(0.0), Value::Bool(false), Value::Text("")];
    zeros
        .into_iter()
        .find_map(|zero| Column::from_values(data_type, [zero]).ok())
        .unwrap_or_else(|| Column::nulls(data_type, 1))
}

impl Scope {
    /// The outermost scope. `given` has a value for some of the parameters, by position.
    pub fn of_parameters(parameters: &[Declaration], given: Vec<Option<Column>>) -> Arc<Self> {
        let slot = |(parameter, given): (&Declaration, Option<Column>)| {
            let value = given.or_else(|| parameter.value.clone());
            let nature = if value.is_some() { Nature::Parameter } else { Nature::Unset };
            (
                format!("{PARAMETER}{}", parameter.name),
                Slot { value: value.unwrap_or_else(|| initial(parameter.data_type)).into(), nature },
            )
        };
        Arc::new(Self { parent: None, slots: parameters.iter().zip(given).map(slot).collect() })
    }

    pub fn with_variables(self: &Arc<Self>, variables: &[Declaration]) -> Arc<Self> {
        let slot = |variable: &Declaration| {
            let name =
                if variable.name.contains("::") { variable.name.clone() } else { format!("{USER}{}", variable.name) };
            let value = variable.value.clone().unwrap_or_else(|| initial(variable.data_type));
            (name, Slot { value: value.into(), nature: Nature::Variable })
        };
        Arc::new(Self { parent: Some(self.clone()), slots: variables.iter().map(slot).collect() })
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }

    /// The nearest scope wins. A bare name must belong to one namespace there.
    fn find(&self, name: &str) -> Result<&Slot, String> {
        for scope in self.outwards() {
            let mut matches = scope.slots.iter().filter(|(full, _)| *full == name || bare(full) == name);
            match (matches.next(), matches.next()) {
                (Some((_, slot)), None) => return Ok(slot),
                (Some((one, _)), Some((other, _))) => {
                    return Err(format!("`{name}` could be `{one}` or `{other}`; write its namespace"));
                }
                (None, _) => {}
            }
        }
        let names = || self.outwards().flat_map(|scope| scope.slots.keys());
        let near = nearest(bare(name), names().map(|full| bare(full)))
            .and_then(|near| names().find(|full| bare(full) == near));
        Err(match near {
            Some(near) => format!("there is no variable or parameter `{name}`; did you mean `{near}`?"),
            None => format!("there is no variable or parameter `{name}`; declare it under `variables` or `parameters`"),
        })
    }

    pub fn get(&self, name: &str) -> Result<(Column, Nature), String> {
        self.find(name).map(|slot| (slot.value.lock().clone(), slot.nature))
    }

    pub fn set(&self, name: &str, value: Value<'_>) -> Result<(), String> {
        let slot = self.find(name)?;
        if slot.nature != Nature::Variable {
            return Err(format!("`{name}` is a parameter, which cannot be set; declare a variable"));
        }
        let mut current = slot.value.lock();
        let data_type = current.data_type();
        *current = Column::from_values(data_type, [value])
            .map_err(|misfit| format!("`{name}` cannot hold {value}: {misfit}"))?;
        Ok(())
    }

    /// This scope's own values in canonical text, by the names they were declared with.
    pub fn texts(&self) -> IndexMap<String, Option<String>> {
        let text = |value: &Column| (!value.is_null(0)).then(|| value.value(0).to_string());
        self.slots
            .iter()
            .map(|(name, slot)| (name.strip_prefix(USER).unwrap_or(name).into(), text(&slot.value.lock())))
            .collect()
    }
}

fn bare(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, bare)| bare)
}
