//! The text that a driver is given for a statement, which differs most where it calls a procedure.

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, Direction, Parameters, Script, Statement};

use crate::parameters;

/// The name of the first column of the result that carries a batch's outputs.
pub const OUTPUTS: &str = "penstock_outputs";

/// Where a statement's outputs are found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outputs {
    /// In its parameters, if it has any.
    Bound,
    /// In its only row, as PostgreSQL's `CALL` gives them.
    FirstRow,
    /// In a result of their own, after the statement's.
    LastResult,
}

pub struct Call {
    pub sql: String,
    /// The columns of parameters, in the order of the markers, and the way that each is bound.
    pub places: Vec<(usize, Direction)>,
    pub outputs: Outputs,
}

impl Call {
    pub fn new(statement: &Statement, values: &Buffer, dialect: Dialect) -> Self {
        let places: Vec<_> = (0..statement.parameters()).map(|index| (index, statement.direction(index))).collect();
        let has_outputs = places.iter().any(|(_, direction)| *direction != Direction::Input);
        let sql = parameters::render(statement, values, dialect);
        if sql.trim_start().starts_with('{') {
            return Self { sql, places, outputs: Outputs::Bound };
        }
        match (dialect, escaped(&sql)) {
            (Dialect::SqlServer, _) if has_outputs => with_variables(statement, values),
            (Dialect::SqlServer, _) => Self { sql, places, outputs: Outputs::Bound },
            // There, EXECUTE runs a prepared statement.
            (_, Some(sql)) if has_outputs || !matches!(dialect, Dialect::Postgres | Dialect::MySql) => {
                Self { sql, places, outputs: Outputs::Bound }
            }
            (Dialect::Postgres, _) if has_outputs => {
                let places = places.into_iter().map(|(index, _)| (index, Direction::Input)).collect();
                Self { sql, places, outputs: Outputs::FirstRow }
            }
            _ => Self { sql, places, outputs: Outputs::Bound },
        }
    }
}

/// In lower case, after any brackets and comments.
pub fn words(sql: &str) -> impl Iterator<Item = String> {
    let mut rest = sql;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
            let Some((_, end)) = [("--", "\n"), ("/*", "*/")].into_iter().find(|(start, _)| rest.starts_with(start))
            else {
                break;
            };
            rest = rest.split_once(end)?.1;
        }
        let word;
        (word, rest) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        (!word.is_empty()).then(|| word.to_lowercase())
    })
}

pub fn starts_with(sql: &str, verbs: &[&str]) -> bool {
    words(sql).next().is_some_and(|word| verbs.contains(&&*word))
}

/// It is one statement, which reads and has no word that changes a table.
pub fn is_query(sql: &str, dialect: Dialect) -> bool {
    Script::parse(sql, dialect, Parameters::None).and_then(Script::into_single).is_ok_and(|parsed| parsed.is_query)
}

/// The text after a keyword that it starts with.
fn after<'a>(text: &'a str, keywords: &[&str]) -> Option<&'a str> {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword)).then_some(rest)
}

/// `EXEC ? = name ?, ? OUTPUT` as ODBC's `{? = call name(?, ?)}`.
fn escaped(sql: &str) -> Option<String> {
    let rest = after(sql, &["exec", "execute"]).filter(|rest| after(rest, &["immediate"]).is_none())?;
    let rest = rest.trim().trim_end_matches(';');
    let returning = rest.strip_prefix('?').and_then(|rest| rest.trim_start().strip_prefix('='));
    let rest = returning.unwrap_or(rest).trim_start();
    let mut is_quoted = false;
    let ends_name = |c: char| {
        is_quoted ^= c == '"' || c == '`';
        !is_quoted && (c.is_whitespace() || c == '(')
    };
    let (name, arguments) = rest.split_at(rest.find(ends_name).unwrap_or(rest.len()));
    let arguments = arguments.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')).unwrap_or(arguments);
    let (mut plain, mut in_string) = (String::new(), false);
    for piece in arguments.trim().split_inclusive('?') {
        let is_after_marker = !plain.is_empty() && !in_string;
        plain += after(piece, &["output", "out"]).filter(|_| is_after_marker).unwrap_or(piece);
        in_string ^= piece.matches('\'').count() % 2 == 1;
    }
    Some(format!("{{{}call {name}({plain})}}", if returning.is_some() { "? = " } else { "" }))
}

/// A T-SQL batch with a variable in the place of each output, and a query for them at its end. Unlike bound
/// outputs, that works wherever a variable may stand: in named arguments, and in batches of several statements.
fn with_variables(statement: &Statement, values: &Buffer) -> Call {
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        (0..statement.parameters()).partition(|index| statement.direction(*index) != Direction::Input);
    let variable = |index: usize| format!("@penstock_{index}");
    let declare = |index: &usize| {
        let type_name = match values.columns()[*index].data_type() {
            // A variable that is too narrow cuts or rounds in silence.
            DataType::String { .. } => Dialect::SqlServer.type_name(DataType::STRING),
            DataType::Timestamp => "datetime2(7)".into(),
            DataType::TimestampTz => "datetimeoffset(7)".into(),
            data_type => Dialect::SqlServer.type_name(data_type),
        };
        let start = if statement.direction(*index) == Direction::InputOutput { " = ?" } else { "" };
        format!("{} {type_name}{start}", variable(*index))
    };
    let mut sql = format!("DECLARE {}; ", outputs.iter().map(declare).collect::<Vec<_>>().join(", "));
    // No SQL holds a NUL.
    let marked = statement.render(|_| "\0".into());
    let (mut parts, is_call) = (marked.split('\0'), starts_with(&marked, &["exec", "execute"]));
    sql.extend(parts.next());
    for (index, part) in parts.enumerate() {
        let is_output = outputs.contains(&index);
        sql += &if is_output { variable(index) } else { "?".into() };
        let lacks_keyword = !part.trim_start().starts_with('=') && after(part, &["output", "out"]).is_none();
        sql += if is_output && is_call && lacks_keyword { " OUTPUT" } else { "" };
        sql += part;
    }
    sql += &format!(
        "\n;SELECT 1 AS {OUTPUTS}, {}",
        outputs.iter().map(|index| variable(*index)).collect::<Vec<_>>().join(", ")
    );
    let starts = outputs.into_iter().filter(|index| statement.direction(*index) == Direction::InputOutput);
    let places = starts.chain(inputs).map(|index| (index, Direction::Input)).collect();
    Call { sql, places, outputs: Outputs::LastResult }
}

#[cfg(test)]
mod tests {
    use Direction::*;

    use super::*;

    fn call(sql: &str, directions: &[Direction], dialect: Dialect) -> (String, Vec<usize>) {
        let parsed =
            Script::parse(sql, dialect, Parameters::Positional(directions.len())).unwrap().into_single().unwrap();
        let values = Buffer::new(1, directions.iter().map(|_| Column::nulls(DataType::Int32, 1)).collect());
        let call = Call::new(&parsed.statement.with_directions(directions), &values, dialect);
        (call.sql, call.places.into_iter().map(|(index, _)| index).collect())
    }

    #[test]
    fn t_sql_outputs_become_variables() {
        let (sql, places) =
            call("EXEC ? = dbo.p ?, @b = ? output, ?", &[ReturnValue, Input, Output, InputOutput], Dialect::SqlServer);
        let expected = "DECLARE @penstock_0 integer, @penstock_2 integer, @penstock_3 integer = ?; \
             EXEC @penstock_0 = dbo.p ?, @b = @penstock_2 output, @penstock_3 OUTPUT\n\
             ;SELECT 1 AS penstock_outputs, @penstock_0, @penstock_2, @penstock_3";
        assert_eq!((&*sql, places), (expected, vec![3, 1]));
        let (sql, _) = call("select ? = max(a) from t; set ? = 1", &[Output, Output], Dialect::SqlServer);
        assert!(sql.contains("select @penstock_0 = max(a) from t; set @penstock_1 = 1\n"), "{sql}");
    }

    #[test]
    fn other_statements_are_left_alone() {
        assert_eq!(
            call("{? = call p(?)}", &[ReturnValue, Input], Dialect::SqlServer),
            ("{? = call p(?)}".into(), vec![0, 1])
        );
        assert_eq!(call("exec p ?", &[Input], Dialect::SqlServer).0, "exec p ?");
        assert_eq!(call("execute plan(1)", &[], Dialect::Postgres).0, "execute plan(1)");
        assert_eq!(call("execute immediate 'x'", &[], Dialect::Db2).0, "execute immediate 'x'");
    }

    #[test]
    fn elsewhere_exec_becomes_the_odbc_escape() {
        let escaped = |sql, directions: &[Direction]| call(sql, directions, Dialect::Oracle).0;
        assert_eq!(
            escaped("EXEC ?=a.p ?, ? OUTPUT, '? out';", &[ReturnValue, Input, Output]),
            "{? = call a.p(?, ?, '? out')}"
        );
        assert_eq!(escaped("exec \"my p\"(?, ?)", &[Input, Output]), "{call \"my p\"(?, ?)}");
        assert_eq!(escaped("exec p", &[]), "{call p()}");
    }

    #[test]
    fn words_skip_comments() {
        assert_eq!(words("/* a */ -- b\n (Create  TABLE t.x").collect::<Vec<_>>(), ["create", "table", "t"]);
    }
}
