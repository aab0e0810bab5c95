//! The `sql` property and its `parameters`.

use penstock_sdk::Shortened;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect, Effect, Script, Statement, convert};

use crate::properties::{Parameter, Parameters, Properties};

/// The statement, and a value for each of its places.
pub fn plan(text: &str, properties: &Properties, dialect: Dialect, host: &Host) -> Result<(Statement, Vec<Column>)> {
    let written: Vec<(String, &Shortened<Parameter>)> = match &properties.parameters {
        None => Vec::new(),
        Some(Parameters::List(list)) => list.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        Some(Parameters::Map(map)) => map.iter().map(|(name, item)| (name.clone(), item)).collect(),
    };
    let names: Vec<&str> = written.iter().map(|(name, _)| name.as_str()).collect();
    let given = match &properties.parameters {
        _ if names.is_empty() => sql::Parameters::None,
        Some(Parameters::Map(_)) => sql::Parameters::Named(&names),
        _ => sql::Parameters::Positional(names.len()),
    };
    let parsed = Script::parse(text, dialect, given).and_then(Script::into_single);
    let parsed = parsed.map_err(|error| error.property(["sql"]))?;
    let place = |index: &usize| {
        let (name, Shortened(parameter)) = &written[*index];
        value(parameter, host).map_err(|error| error.property(["parameters", name]))
    };
    let values = parsed.parameters.iter().map(place).collect::<Result<_>>()?;
    Ok((if parsed.is_query { parsed.statement.with_effect(Effect::Reads) } else { parsed.statement }, values))
}

fn value(parameter: &Parameter, host: &Host) -> Result<Column> {
    let given = match (&parameter.variable, &parameter.value) {
        (Some(_), Some(_)) => return Err(Error::invalid("parameters", "give `variable` or `value`, not both")),
        (Some(name), None) => host.variable(name)?,
        (None, text) => Column::from_values(DataType::STRING, [text.as_ref()])?,
    };
    let (value, mut misfits) = convert(&given, parameter.data_type.map_or(given.data_type(), |name| name.0));
    misfits.pop().map_or(Ok(value), |(_, misfit)| Err(Error::from(misfit).value(given.value(0))))
}

/// It has an `ORDER BY` outside all brackets and strings.
pub fn is_ordered(sql: &str) -> bool {
    let mut depth = 0;
    let outer = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        if depth == 0 && c != ')' { c.to_ascii_lowercase() } else { ' ' }
    };
    let outer: String = sql.split('\'').step_by(2).flat_map(|code| code.chars().chain([' '])).map(outer).collect();
    outer.split_whitespace().collect::<Vec<_>>().windows(2).any(|pair| pair == ["order", "by"])
}
