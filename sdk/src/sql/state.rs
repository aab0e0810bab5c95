//! Values that are stored in the database, so that they are committed with the rows they describe.

use penstock_columns::{Buffer, Column, DataType, Field, Value};

use super::{Dialect, Driver, Effect, Server, Statement, Step, TableName, Wish, convert};
use crate::{Error, Result};

const NAME: &str = "name";
const VALUE: &str = "value";
const LONGEST_NAME: u32 = 200;

fn texts(values: &[&str]) -> Result<Buffer> {
    let columns = values.iter().map(|text| Column::from_values(DataType::STRING, [*text]));
    Ok(Buffer::new(1, columns.collect::<Result<_, _>>()?))
}

fn of_key(verb: &str, effect: Effect, dialect: Dialect, table: &TableName) -> Statement {
    Statement::new(effect, format!("{verb} FROM {} WHERE {} = ", dialect.quote_table(table), dialect.quote(NAME)))
        .parameter()
}

/// Makes the table if need be: some databases would commit a transaction that made it later.
pub(super) fn recall(server: &mut Server, driver: &mut dyn Driver, key: &str) -> Result<Option<String>> {
    if key.chars().count() > LONGEST_NAME as usize {
        return Err(
            Error::new("sql.key", format!("a stored value's name has at most {LONGEST_NAME} characters")).value(key)
        );
    }
    let (dialect, name) = (driver.dialect(), driver.state_table());
    let find = |server: &mut Server, driver: &mut dyn Driver| {
        server.guarded(driver, Effect::Reads, |driver| driver.table(&name))
    };
    let Some(table) = find(server, driver)? else {
        let key_type = DataType::String { max_chars: Some(LONGEST_NAME) };
        let fields = [Field::new(NAME, key_type), Field::new(VALUE, DataType::STRING)];
        let create = dialect.create_table(&name, &fields, &[NAME.into()]);
        return match server.guarded(driver, Effect::Writes, |driver| driver.execute(&create, &texts(&[])?)) {
            Ok(_) => Ok(None),
            // Another session may have just made it.
            Err(_) if matches!(find(server, driver), Ok(Some(_))) => recall(server, driver, key),
            Err(error) => Err(error.help(format!(
                "let this user create the table `{name}`, or create it with the text columns `{NAME}` (the primary \
                 key) and `{VALUE}`; the connection's `state_table` names another"
            ))),
        };
    };
    if dialect != Dialect::Sqlite {
        await_commit(server, driver, &table.name, key)?;
    }
    let select = of_key(&format!("SELECT {}", dialect.quote(VALUE)), Effect::Reads, dialect, &table.name);
    server.guarded(driver, Effect::Reads, |driver| {
        driver.query(&select, &texts(&[key])?)?;
        let value = first_text(driver);
        driver.close().and(value)
    })
}

/// A process that was killed may have left a commit of this key under way. An insert of the key waits for it.
fn await_commit(server: &mut Server, driver: &mut dyn Driver, table: &TableName, key: &str) -> Result<()> {
    server.begin(driver)?;
    let inserted = driver.execute(&driver.dialect().insert(table, &[NAME]), &texts(&[key])?);
    server.end(driver, false)?;
    inserted.map(drop).or_else(|error| if error.code() == super::REFUSED { Ok(()) } else { Err(error) })
}

fn first_text(driver: &mut dyn Driver) -> Result<Option<String>> {
    let (wish, mut text) = (Wish { types: vec![Some(DataType::STRING)], max_rows: 2, max_bytes: usize::MAX }, None);
    while let Step::Rows(rows) = driver.fetch(&wish)? {
        let values = rows.columns().first().map(|values| convert(values, DataType::STRING).0);
        if let Some(Value::Text(value)) = values.as_ref().and_then(|values| values.iter().next()) {
            text = Some(value.to_owned());
        }
    }
    Ok(text)
}

pub(super) fn remember(driver: &mut dyn Driver, key: &str, value: Option<&str>) -> Result<()> {
    let (dialect, name) = (driver.dialect(), driver.state_table());
    let gone = || Error::new(super::FAILED, format!("the table `{name}` was removed while it was in use"));
    let table = driver.table(&name)?.ok_or_else(gone)?.name;
    driver.execute(&of_key("DELETE", Effect::Writes, dialect, &table), &texts(&[key])?)?;
    value
        .map_or(Ok(0), |value| driver.execute(&dialect.insert(&table, &[NAME, VALUE]), &texts(&[key, value])?))
        .map(drop)
}
