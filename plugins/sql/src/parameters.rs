//! The values that are bound to SQL: constants, variables and, in a transform, columns.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, Direction, Parsed, Script};
use penstock_sdk::{ShortForm, Shortened};

use crate::property::{ListOrMap, converted, invalid};

pub type Written<T = Parameter> = Option<ListOrMap<Shortened<T>>>;

#[properties]
#[derive(Default)]
pub struct Parameter {
    /// The variable or package parameter that gives the value, or gets an output's.
    pub variable: Option<String>,
    /// In place of `variable`: a constant or an `{expr: …}`. With neither, the value is NULL.
    pub value: Option<String>,
    /// The type to bind. By default the variable's, or `string`.
    #[serde(rename = "type")]
    pub data_type: Option<TypeName>,
    #[serde(default)]
    pub direction: Way,
}

impl ShortForm for Parameter {
    type Text = String;

    fn from_text(variable: String) -> Self {
        Self { variable: Some(variable), ..Self::default() }
    }
}

/// Which way the value goes.
#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Way {
    #[default]
    Input,
    Output,
    InputOutput,
    ReturnValue,
}

impl Way {
    pub fn comes_back(self) -> bool {
        self != Self::Input
    }

    pub fn goes_in(self) -> bool {
        matches!(self, Self::Input | Self::InputOutput)
    }

    fn direction(self) -> Direction {
        match self {
            Self::Input => Direction::Input,
            Self::Output => Direction::Output,
            Self::InputOutput => Direction::InputOutput,
            Self::ReturnValue => Direction::ReturnValue,
        }
    }
}

impl Parameter {
    /// As a column of one row. An output's is NULL, and only gives the type.
    pub fn value(&self, host: &Host, unfit: &mut Unfit) -> Result<Column> {
        let given = match (&self.variable, &self.value) {
            (Some(_), Some(_)) => return Err(invalid("give `variable` or `value`, not both")),
            (Some(name), None) => host.variable(name).map_err(|error| match error.code() {
                "variable.unknown" => error.help("name a variable here, or write `{value: …, type: …}` for a value"),
                _ => error,
            })?,
            (None, _) if self.direction.comes_back() => return Err(invalid("an output needs a `variable` to go to")),
            (None, text) => Column::from_values(DataType::STRING, [text.as_ref()])?,
        };
        let data_type = self.data_type.map_or(given.data_type(), |TypeName(data_type)| data_type);
        match (converted(&given, data_type), &self.variable) {
            _ if !self.direction.goes_in() => {}
            (Err(error), Some(name)) => unfit.0 = Some(error.context(format!("the variable `{name}`"))),
            (value, _) => return value,
        }
        Ok(Column::nulls(data_type, 1))
    }
}

/// The error of a variable that does not fit its parameter's `type`. It waits until the component runs, since an
/// earlier task may yet set the variable.
#[derive(Default)]
pub struct Unfit(Option<Error>);

/// A component's parameters, in the order they were written.
pub struct Parameters<T> {
    /// What each has for a key in the package: its name, or its position.
    keys: Vec<String>,
    are_named: bool,
    ways: Vec<Way>,
    pub bound: Vec<T>,
    unfit: Unfit,
}

impl<T> Parameters<T> {
    /// Binds each one in turn, and points an error at it.
    pub fn new<W>(written: Written<W>, mut bind: impl FnMut(W, &mut Unfit) -> Result<(Way, T)>) -> Result<Self> {
        let are_named = matches!(written, Some(ListOrMap::Map(_)));
        let entries: Vec<(String, Shortened<W>)> = match written {
            None => Vec::new(),
            Some(ListOrMap::List(list)) => (0..).map(|position: usize| position.to_string()).zip(list).collect(),
            Some(ListOrMap::Map(map)) => map.into_iter().collect(),
        };
        let mut parameters =
            Self { keys: Vec::new(), are_named, ways: Vec::new(), bound: Vec::new(), unfit: Unfit::default() };
        for (key, Shortened(entry)) in entries {
            let (way, bound) =
                bind(entry, &mut parameters.unfit).map_err(|error| error.property(["parameters", &key]))?;
            parameters.push(key, way, bound);
        }
        Ok(parameters)
    }

    /// To be asked before any SQL runs.
    pub fn check_values(&self) -> Result<()> {
        self.unfit.0.clone().map_or(Ok(()), |error| Err(error.property(["parameters"])))
    }

    fn push(&mut self, key: String, way: Way, bound: T) {
        self.keys.push(key);
        self.ways.push(way);
        self.bound.push(bound);
    }

    /// Adds an input that the component fills itself, and gives its position.
    pub fn add_named(&mut self, name: &str, bound: T) -> Result<usize> {
        if !self.are_named && !self.keys.is_empty() {
            return Err(invalid("a named parameter cannot stand beside `?`").help("write `parameters` as a map"));
        }
        if self.keys.iter().any(|key| key.eq_ignore_ascii_case(name)) {
            return Err(invalid(format!("`parameters` has a `{name}` already")));
        }
        self.are_named = true;
        self.push(name.into(), Way::Input, bound);
        Ok(self.keys.len() - 1)
    }

    /// The statements of some SQL, with the directions of their parameters.
    pub fn parse(&self, text: &str, dialect: Dialect) -> Result<Script> {
        let names: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        let given = match names.len() {
            0 => sql::Parameters::None,
            _ if self.are_named => sql::Parameters::Named(&names),
            count => sql::Parameters::Positional(count),
        };
        let mut script = Script::parse(text, dialect, given)?;
        let mut has_a_place = vec![false; names.len()];
        for parsed in &mut script.statements {
            let outputs: Vec<usize> = self.outputs_of(parsed).collect();
            if let Some(twice) = outputs.iter().find(|index| std::mem::replace(&mut has_a_place[**index], true)) {
                let message = format!("the output parameter `{}` stands in more than one place", names[*twice]);
                return Err(Error::new("sql.parameters", message).help("give each place a parameter of its own"));
            }
            if !outputs.is_empty() {
                let directions: Vec<_> = parsed.parameters.iter().map(|index| self.ways[*index].direction()).collect();
                parsed.statement = parsed.statement.clone().with_directions(&directions);
            }
        }
        Ok(script)
    }

    /// The parameters that a statement gives back, in the order it does.
    pub fn outputs_of(&self, parsed: &Parsed) -> impl Iterator<Item = usize> {
        parsed.parameters.iter().copied().filter(|index| self.ways[*index].comes_back())
    }

    /// Each of those with the value that the database gave it.
    pub fn returned<'a>(&self, parsed: &Parsed, outputs: &'a [Column]) -> Result<Vec<(&T, &'a Column)>> {
        let expected: Vec<&T> = self.outputs_of(parsed).map(|index| &self.bound[index]).collect();
        if !expected.is_empty() && (expected.len() != outputs.len() || outputs.iter().any(|value| value.len() != 1)) {
            let message = format!("the statement gave {} values for {} outputs", outputs.len(), expected.len());
            return Err(Error::new("sql.parameters", message).help("only a call of a procedure has output parameters"));
        }
        Ok(expected.into_iter().zip(outputs).collect())
    }
}
