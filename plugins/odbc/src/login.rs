//! Opens a session, and sets it up so that values cross unchanged.

use std::sync::Arc;

use penstock_sdk::sql::Dialect;
use penstock_sdk::{Error, Host, Result};

use crate::connection_string::ConnectionString;
use crate::diagnosis::Reporter;
use crate::ffi::{Link, Watch};
use crate::properties::Settings;
use crate::server::Server;

/// Left to itself, psqlODBC invents sizes for types that have none, and undoes a failed statement in its own way.
const PSQLODBC: [(&str, &str); 9] = [
    ("BoolsAsChar", "0"),
    ("UnknownSizes", "1"),
    ("MaxVarcharSize", "16777216"),
    ("NumericAs", "-1"),
    ("ByteaAsLongVarBinary", "1"),
    ("LFConversion", "0"),
    ("UseDeclareFetch", "0"),
    ("UseServerSidePrepare", "1"),
    ("Protocol", "7.4-0"),
];

pub fn connect(settings: &Settings, host: &Host) -> Result<Server> {
    let token = settings.access_token.as_ref().map(|token| token.reveal());
    let open = |text: &ConnectionString| {
        let secrets = text.secrets().into_iter().chain(token.map(Into::into)).collect();
        let reporter = Reporter { host: host.clone(), dialect: Dialect::Standard, secrets };
        Link::open(&text.reveal(), token, settings.connect_timeout, reporter)
    };
    let is_psqlodbc =
        |name: &str| ["psqlodbc", "postgresql unicode"].iter().any(|known| name.to_lowercase().contains(known));
    let mut for_psqlodbc = settings.connection_string.clone();
    PSQLODBC.iter().for_each(|(key, value)| for_psqlodbc.set(key, value));

    let is_named = settings.connection_string.get(&["Driver"]).is_some_and(is_psqlodbc);
    let mut link = open(if is_named { &for_psqlodbc } else { &settings.connection_string })?;
    let driver = link.driver_name()?;
    if driver.starts_with("psqlodbca") {
        let error = Error::new("odbc.driver", "this is the ANSI version of PostgreSQL's driver, which has no UTF-16");
        return Err(error.property(["connection_string"]).help("use `PostgreSQL Unicode`"));
    }
    if !is_named && is_psqlodbc(&driver) {
        drop(link);
        link = open(&for_psqlodbc)?;
    }
    let dialect = settings.dialect.map_or_else(|| link.dbms_name().map(|name| dialect_of(&name)), Ok)?;
    link.reporter.dialect = dialect;
    let server = Server { link: Arc::new(link), watch: Some(Watch::start(host)?), dialect };
    setup(dialect).iter().try_for_each(|sql| server.run(sql))?;
    Ok(server)
}

fn dialect_of(dbms_name: &str) -> Dialect {
    let known = [
        ("microsoft sql", Dialect::SqlServer),
        ("postgresql", Dialect::Postgres),
        ("mysql", Dialect::MySql),
        ("mariadb", Dialect::MySql),
        ("oracle", Dialect::Oracle),
        ("db2", Dialect::Db2),
        ("sqlite", Dialect::Sqlite),
    ];
    let name = dbms_name.to_lowercase();
    known.into_iter().find(|(start, _)| name.starts_with(start)).map_or(Dialect::Standard, |(_, dialect)| dialect)
}

fn setup(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        // Without the warnings, text that is too long is cut and a number that is too large becomes NULL.
        Dialect::SqlServer => &["SET ANSI_WARNINGS ON; SET XACT_ABORT OFF; SET TEXTSIZE 2147483647"],
        Dialect::Postgres => {
            &["SET TIME ZONE 'UTC'; SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3"]
        }
        Dialect::MySql => {
            &["SET time_zone = '+00:00', sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"]
        }
        Dialect::Oracle => &["ALTER SESSION SET TIME_ZONE = '+00:00' NLS_NUMERIC_CHARACTERS = '.,' \
             NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' \
             NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM'"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_databases_name_decides_the_dialect() {
        let names = ["Microsoft SQL Server", "DB2/LINUXX8664", "MariaDB", "Oracle", "PostgreSQL", "Teradata"];
        let dialects = names.map(|name| super::dialect_of(name).name());
        assert_eq!(dialects, ["sqlserver", "db2", "mysql", "oracle", "postgres", "standard"]);
    }
}
