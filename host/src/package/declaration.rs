//! Reading parameters and variables.

use std::sync::Arc;

use penstock_columns::{DataType, Value as Cell};

use super::Reader;
use super::keys::Keys;
use crate::diagnostic::{Problem, problem};
use crate::secrets::{MASK, Outside, UNAVAILABLE};
use crate::variables::{Declaration, EVENT, Held, Nature, Spelled, USER, convert};
use crate::yaml::{Entry, Value, Yaml};

impl Reader<'_> {
    /// `namespace` is `$Package::` or `$Project::`. One that is not needed may do without a value.
    pub(super) fn parameters(
        &mut self,
        map: Option<&Yaml>,
        namespace: &str,
        is_needed: impl Fn(&str) -> bool,
    ) -> Vec<Arc<Declaration>> {
        let parameter = |entry: &Entry, reader: &mut Self| {
            let keys = Keys::read(
                &entry.value,
                &["type", "default", "sensitive", "description", "todo"],
                &mut reader.problems,
            );
            let mut declared = reader.declaration(entry, &keys, "default", Nature::Fixed);
            if keys.get("default").is_none() && !is_needed(&entry.key) {
                declared.nature = Nature::Unset;
            } else if keys.get("default").is_none() {
                let unset = problem("parameter.unset", format!("the parameter `{}` has no value", entry.key));
                reader.unset.push(
                    unset.at(&entry.at).help(format!("give it one with --param {}=VALUE, or a `default`", entry.key)),
                );
                declared.nature = Nature::Unset;
                let todo = super::unfinished(&entry.value);
                reader.problems.0.extend(
                    todo.map(|todo| todo.help(format!("give it with --param {}=VALUE, or a `default`", entry.key))),
                );
            }
            Arc::new(Declaration { name: format!("{namespace}{}", entry.key), ..declared })
        };
        self.problems.entries(map).iter().map(|entry| parameter(entry, self)).collect()
    }

    pub(super) fn variables(&mut self, map: Option<&Yaml>) -> Vec<Arc<Declaration>> {
        self.problems.entries(map).iter().map(|entry| Arc::new(self.variable(entry))).collect()
    }

    fn variable(&mut self, entry: &Entry) -> Declaration {
        let known = ["type", "value", "expression", "sensitive", "raise_changed", "description"];
        let keys = Keys::read(&entry.value, &known, &mut self.problems);
        if let (Some(_), Some(value)) = (keys.get("expression"), keys.get("value")) {
            let both = problem(
                "package.value",
                format!("`{}` has an `expression`, and so cannot be given a value", entry.key),
            );
            self.problems.0.push(both.at(&value.at));
        }
        if ["System::", EVENT, "$"].iter().any(|reserved| entry.key.starts_with(reserved)) {
            let reserved = problem("package.name", format!("`{}` is in a namespace of the host's", entry.key));
            self.problems.0.push(reserved.at(&entry.at).help("rename it"));
        }
        Declaration {
            name: if entry.key.contains("::") { entry.key.clone() } else { format!("{USER}{}", entry.key) },
            expression: keys.get("expression").cloned(),
            raises_changed: keys.is_set("raise_changed", &mut self.problems),
            ..self.declaration(entry, &keys, "value", Nature::Variable)
        }
    }

    fn declaration(&mut self, entry: &Entry, keys: &Keys<'_>, value_key: &str, mut nature: Nature) -> Declaration {
        let mut sensitive = keys.is_set("sensitive", &mut self.problems);
        // A stand-in type keeps one mistake from being reported at every use.
        let data_type = keys.require("type", &mut self.problems).and_then(|name| self.problems.check(read_type(name)));
        let data_type = data_type.unwrap_or(Some(DataType::STRING));
        let value = keys.get(value_key).map(|written| match data_type {
            Some(data_type) => self.scalar(&entry.key, data_type, written, &mut sensitive),
            None => rowset(written),
        });
        let value = match value {
            Some(Err(missing)) if missing.code == UNAVAILABLE => {
                self.unset.push(missing);
                nature = Nature::Unset;
                None
            }
            value => value.and_then(|value| self.problems.check(value)),
        };
        let initial =
            value.unwrap_or_else(|| data_type.map_or_else(|| Held::Rowset(Default::default()), Held::initial));
        Declaration {
            name: entry.key.clone(),
            at: Some(entry.at.clone()),
            nature,
            initial,
            expression: None,
            sensitive,
            raises_changed: false,
        }
    }

    fn scalar(&self, name: &str, data_type: DataType, written: &Yaml, sensitive: &mut bool) -> Result<Held, Problem> {
        if let Some(scalar) = written.scalar().filter(|_| *sensitive) {
            self.secrets.add(&scalar.text);
        }
        let text = match Outside::of(written) {
            Some(outside) => Some(outside.read(self.secrets, *sensitive)?),
            None if written.is_null() && !written.is_blank() => None,
            None => Some(written.text()?.into()),
        };
        *sensitive |= text.as_ref().is_some_and(|text| self.secrets.are_in(text));
        convert(Cell::from(text.as_ref()), data_type).map(Held::Scalar).map_err(|misfit| {
            let mut invalid = problem("variable.value", format!("`{name}` is {data_type}: {misfit}"));
            invalid.value = if *sensitive { Some(MASK.into()) } else { text };
            invalid.at(&written.at)
        })
    }
}

/// `None` for a rowset.
fn read_type(name: &Yaml) -> Result<Option<DataType>, Problem> {
    match name.text()? {
        "rowset" => Ok(None),
        other => other.parse().map(Some).map_err(|reason: String| problem("package.type", reason).at(&name.at)),
    }
}

/// A list of texts, or `{columns: …, rows: …}`.
fn rowset(written: &Yaml) -> Result<Held, Problem> {
    let cell = |cell: &Yaml| if cell.is_null() { Ok(None) } else { cell.text().map(|text| Some(text.to_owned())) };
    let row = |row: &Yaml| row.items().iter().map(cell).collect::<Result<Vec<_>, _>>();
    let (columns, rows) = match (&written.value, written.get("columns"), written.get("rows")) {
        (Value::Map(entries), Some(columns), rows) if entries.len() == 1 + usize::from(rows.is_some()) => {
            let column = |entry: &Entry| Ok((entry.key.clone(), entry.value.text()?.to_owned()));
            (
                columns.entries()?.iter().map(column).collect::<Result<_, Problem>>()?,
                rows.map_or(&[][..], |rows| rows.items()),
            )
        }
        (Value::Map(_), ..) => {
            return Err(
                problem("package.value", "a rowset is a list, or a map of `columns` and `rows`").at(&written.at)
            );
        }
        _ => (vec![("value".into(), "string".into())], written.items()),
    };
    let spelled = Spelled::Rowset { columns, rows: rows.iter().map(row).collect::<Result<_, _>>()? };
    spelled.held().map_err(|reason| problem("variable.value", reason).at(&written.at))
}
