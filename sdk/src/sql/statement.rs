use penstock_contract as contract;

/// What a statement does, which decides the transaction it runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    Reads,
    /// It joins the task's transaction.
    Writes,
    /// It cannot run in a transaction, or starts or ends one.
    CommitsItself,
}

/// Which way a parameter's value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    Input,
    Output,
    InputOutput,
    ReturnValue,
}

/// SQL text with places for parameters. Values are always bound, never written into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement(pub(super) contract::Statement);

impl Statement {
    /// The text goes to the database as it is: a `?` in it is no parameter.
    pub fn new(effect: Effect, text: impl Into<String>) -> Self {
        let statement =
            contract::Statement { parts: vec![text.into()], effect: contract::Effect::Reads, directions: Vec::new() };
        Self(statement).with_effect(effect)
    }

    /// Adds text.
    #[must_use]
    pub fn text(mut self, text: &str) -> Self {
        self.0.parts.last_mut().into_iter().for_each(|part| part.push_str(text));
        self
    }

    /// Adds a place for the next column of the parameters.
    #[must_use]
    pub fn parameter(mut self) -> Self {
        self.0.parts.push(String::new());
        self
    }

    /// Adds so many places, with commas between them.
    #[must_use]
    pub fn parameter_list(self, count: usize) -> Self {
        (0..count).fold(self, |statement, index| statement.text(if index == 0 { "" } else { ", " }).parameter())
    }

    /// Adds the text and places of another statement, as for a subquery.
    #[must_use]
    pub fn append(self, other: &Self) -> Self {
        let add = |statement: Self, (index, part): (usize, &String)| {
            if index == 0 { statement } else { statement.parameter() }.text(part)
        };
        other.0.parts.iter().enumerate().fold(self, add)
    }

    #[must_use]
    pub fn with_effect(mut self, effect: Effect) -> Self {
        self.0.effect = match effect {
            Effect::Reads => contract::Effect::Reads,
            Effect::Writes => contract::Effect::Writes,
            Effect::CommitsItself => contract::Effect::CommitsItself,
        };
        self
    }

    /// One for each parameter. Run it as a [query](super::Database::query) to get the
    /// [outputs](super::Cursor::outputs); an output's column of parameters gives its type.
    #[must_use]
    pub fn with_directions(mut self, directions: &[Direction]) -> Self {
        let wire = |direction: &Direction| match direction {
            Direction::Input => contract::Direction::Input,
            Direction::Output => contract::Direction::Output,
            Direction::InputOutput => contract::Direction::InputOutput,
            Direction::ReturnValue => contract::Direction::ReturnValue,
        };
        self.0.directions = directions.iter().map(wire).collect();
        self
    }

    pub fn effect(&self) -> Effect {
        match self.0.effect {
            contract::Effect::Reads => Effect::Reads,
            contract::Effect::Writes => Effect::Writes,
            contract::Effect::CommitsItself => Effect::CommitsItself,
        }
    }

    pub fn direction(&self, parameter: usize) -> Direction {
        match self.0.directions.get(parameter) {
            None | Some(contract::Direction::Input) => Direction::Input,
            Some(contract::Direction::Output) => Direction::Output,
            Some(contract::Direction::InputOutput) => Direction::InputOutput,
            Some(contract::Direction::ReturnValue) => Direction::ReturnValue,
        }
    }

    /// How many places it has.
    pub fn parameters(&self) -> usize {
        self.0.parts.len().saturating_sub(1)
    }

    /// The whole text, with what `marker` gives for each place, counted from 0.
    pub fn render(&self, mut marker: impl FnMut(usize) -> String) -> String {
        let mut text = String::new();
        for (index, part) in self.0.parts.iter().enumerate() {
            if index > 0 {
                text += &marker(index - 1);
            }
            text += part;
        }
        text
    }
}
