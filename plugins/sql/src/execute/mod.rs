//! The `execute-sql` task.

mod result;
mod text;
mod xml;

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Effect, Parsed, Query, Statement};

pub use self::result::next_rows;
use self::result::{Assignment, Bindings, Wanted};
use self::text::Text;
use crate::parameters::{Parameter, Parameters, Written};
use crate::property::{StatedEffect, invalid};

#[properties]
pub struct Properties {
    /// The database.
    connection: ConnectionName,
    /// Statements between semicolons or, for SQL Server, batches between lines of `GO`.
    sql: Option<String>,
    /// In place of `sql`: a file that holds the script.
    file: Option<FilePath>,
    /// The file's, if it has no byte order mark. By default UTF-8.
    encoding: Option<String>,
    /// A list for each `?`, or a map for each `:name` or `@name`. Each is a variable's name, or settings.
    parameters: Written,
    /// Variables for the result's first row: a list by position, or a map from a variable to its column.
    into: Option<Bindings>,
    /// A result without rows leaves the variables of `into` as they are, and is no error.
    #[serde(default)]
    allow_no_row: bool,
    /// A rowset variable for the whole result.
    rowset: Option<String>,
    /// A string variable for the whole result as XML.
    xml: Option<String>,
    /// A variable for the number of rows that the script changed.
    changed_rows: Option<String>,
    /// What the statements do, where their words do not show it.
    effect: Option<StatedEffect>,
}

pub struct ExecuteSql {
    database: Database,
    text: Text,
    statements: Vec<Parsed>,
    /// Each with the variable that it names.
    parameters: Parameters<(Column, Option<String>)>,
    wanted: Option<Wanted>,
    changed_rows: Option<String>,
}

impl Task for ExecuteSql {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("execute-sql", "Runs SQL, and puts its result in variables")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        let host = plan.host().clone();
        let database = host.database(&properties.connection).map_err(|error| error.property(["connection"]))?;
        let wanted = properties.take_wanted()?;
        wanted.iter().try_for_each(|wanted| wanted.check_variables(&host))?;
        if let Some(variable) = &properties.changed_rows {
            let count = Column::from_vec(DataType::Int64, vec![2i64]);
            Assignment::of(&host, variable, &count).map_err(|error| error.property(["changed_rows"]))?;
        }
        let bind =
            |given: Parameter, unfit: &mut _| Ok((given.direction, (given.value(&host, unfit)?, given.variable)));
        let parameters = Parameters::new(properties.parameters, bind)?;
        let text = Text::load(&host, properties.sql, properties.file.as_ref(), properties.encoding.as_deref())?;
        let script = parameters.parse(&text.sql, database.dialect()?).map_err(|error| text.blame(error))?;
        if script.leaves_transaction_open {
            let help = "end it with COMMIT, or leave BEGIN out: a script is all or nothing as it is";
            return Err(text.blame(Error::new("sql.transaction", "the script leaves a transaction open").help(help)));
        }
        let (statements, changed_rows) = (script.statements, properties.changed_rows);
        let mut task = Self { database, text, statements, parameters, wanted, changed_rows };
        task.settle_effects(properties.effect.map(Effect::from))?;
        if task.statements.iter().any(|parsed| parsed.statement.effect() != Effect::Reads) {
            plan.writes_to(&task.database);
        }
        task.check_count()?;
        task.check_result().map(|()| task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        self.parameters.check_values()?;
        let (mut changed, mut assignments) = (0, Vec::new());
        for (index, parsed) in self.statements.iter().enumerate() {
            host.go_on()?;
            let wanted = self.wanted.as_ref().filter(|_| index + 1 == self.statements.len());
            changed += self.run(host, parsed, wanted, &mut assignments).map_err(|error| self.give_up(index, error))?;
        }
        if let Some(variable) = &self.changed_rows {
            let count = Column::from_vec(DataType::UInt64, vec![changed]);
            assignments.push(Assignment::of(host, variable, &count).map_err(|error| error.property(["changed_rows"]))?);
        }
        assignments.into_iter().try_for_each(|assignment| assignment.carry_out(host))
    }
}

impl Properties {
    fn take_wanted(&mut self) -> Result<Option<Wanted>> {
        if self.allow_no_row && self.into.is_none() {
            return Err(invalid("`allow_no_row` goes with `into`").property(["allow_no_row"]));
        }
        let row = self.into.take().map(|into| Wanted::Row { into, is_optional: self.allow_no_row });
        let all = [row, self.rowset.take().map(Wanted::Rowset), self.xml.take().map(Wanted::Xml)];
        let mut all = all.into_iter().flatten();
        match (all.next(), all.next()) {
            (wanted, None) => Ok(wanted),
            (_, Some(second)) => {
                Err(invalid("give only one of `into`, `rowset` and `xml`").property([second.property()]))
            }
        }
    }
}

impl ExecuteSql {
    fn settle_effects(&mut self, stated: Option<Effect>) -> Result<()> {
        let apart = self.statements.iter().find(|parsed| parsed.statement.effect() == Effect::CommitsItself);
        if let (Some(parsed), Some(Effect::Reads | Effect::Writes)) = (apart, stated) {
            let error = invalid("this statement cannot run inside a transaction").help("leave `effect` out");
            return Err(self.text.blame_at(parsed.offset, error));
        }
        let of_all = stated.or(apart.map(|_| Effect::CommitsItself));
        let result = self.wanted.as_ref().and(self.statements.len().checked_sub(1));
        for (index, parsed) in self.statements.iter_mut().enumerate() {
            let own = if parsed.is_query && Some(index) == result { Effect::Reads } else { Effect::Writes };
            parsed.statement = parsed.statement.clone().with_effect(of_all.unwrap_or(own));
        }
        Ok(())
    }

    /// A statement that is read from does not say how many rows it changed.
    fn check_count(&self) -> Result<()> {
        let result = self.wanted.as_ref().and(self.statements.last()).filter(|last| !last.is_query);
        let call = || self.statements.iter().find(|parsed| self.parameters.outputs_of(parsed).next().is_some());
        match self.changed_rows.as_ref().and_then(|_| result.or_else(call)) {
            None => Ok(()),
            Some(parsed) => {
                let error = invalid("`changed_rows` cannot count a statement that gives a result or outputs");
                Err(self.text.blame_at(parsed.offset, error.help("have the statement return its own count")))
            }
        }
    }

    /// Only a lone query is described, since any other may need what an earlier statement makes.
    fn check_result(&self) -> Result<()> {
        match (&self.wanted, &self.statements[..]) {
            (Some(wanted), []) => wanted.bind(&[], &|error| self.text.blame(error)).map(drop),
            (Some(wanted), [only]) if only.is_query && only.statement.effect() == Effect::Reads => {
                let blame = |error| self.text.blame_at(only.offset, error);
                wanted.bind(&self.database.describe(&self.query(only)).map_err(blame)?, &blame).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn values(&self, parsed: &Parsed) -> Vec<Column> {
        parsed.parameters.iter().map(|index| self.parameters.bound[*index].0.clone()).collect()
    }

    fn query(&self, parsed: &Parsed) -> Query {
        Query::new(parsed.statement.clone()).parameters(self.values(parsed)).exact()
    }

    /// Gives the number of rows that the statement changed.
    fn run(&self, host: &Host, parsed: &Parsed, wanted: Option<&Wanted>, into: &mut Vec<Assignment>) -> Result<u64> {
        let blame = |error| self.text.blame_at(parsed.offset, error);
        let has_outputs = self.parameters.outputs_of(parsed).next().is_some();
        if wanted.is_none() && !has_outputs {
            let changed =
                self.database.execute(&parsed.statement, &Buffer::new(1, self.values(parsed))).map_err(blame)?;
            return Ok(if parsed.is_query { 0 } else { changed });
        }
        // Any other statement has done its work only at the end of its result.
        let stops_early =
            parsed.statement.effect() == Effect::Reads && !has_outputs && matches!(wanted, Some(Wanted::Row { .. }));
        let query = if stops_early { self.query(parsed).buffers(1, usize::MAX) } else { self.query(parsed) };
        let mut cursor = self.database.query(&query).map_err(blame)?;
        if let Some(wanted) = wanted {
            into.extend(wanted.read(host, &mut cursor, &blame)?);
        }
        while !stops_early && cursor.fetch().map_err(blame)?.is_some() {}
        for ((_, variable), value) in self.parameters.returned(parsed, cursor.outputs()).map_err(blame)? {
            into.extend(variable.as_ref().map(|name| Assignment::of(host, name, value)).transpose().map_err(blame)?);
        }
        Ok(0)
    }

    fn give_up(&self, index: usize, error: Error) -> Error {
        // A script that commits for itself may have failed inside a transaction of its own.
        if self.statements.iter().any(|parsed| parsed.statement.effect() == Effect::CommitsItself) {
            self.database.run(&Statement::new(Effect::CommitsItself, "ROLLBACK")).ok();
        }
        match self.statements.len() {
            1 => error,
            count => error.context(format!("statement {} of {count}", index + 1)),
        }
    }
}
