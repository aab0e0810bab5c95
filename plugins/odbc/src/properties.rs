use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Dialect, TableName};
use penstock_sdk::{Secret, TimeSpan};

use crate::ado;
use crate::connection_string::ConnectionString;

#[properties]
pub struct Properties {
    /// `DSN=NAME`, or `Driver={NAME}` and that driver's own settings, with semicolons between them.
    connection_string: Secret,
    /// The ODBC driver's name. With it, the connection string is read as OLE DB and ADO.NET write it.
    driver: Option<String>,
    /// In place of the connection string's server.
    server: Option<String>,
    /// In place of the connection string's database.
    database: Option<String>,
    /// The account to log in as, in place of `UID` in the connection string.
    user: Option<String>,
    /// The account's password, in place of `PWD` in the connection string.
    password: Option<Secret>,
    /// A Microsoft Entra access token for SQL Server, in place of a user and a password.
    access_token: Option<Secret>,
    /// The SQL that the database speaks. Unless given, the name that the database reports decides.
    dialect: Option<DialectName>,
    /// The longest wait for a login. It is 30s unless given.
    connect_timeout: Option<TimeSpan>,
    /// Where watermarks and the marks of commits are kept. It is `penstock_state` unless given.
    state_table: Option<TableName>,
}

#[properties]
#[derive(Clone, Copy)]
enum DialectName {
    Sqlserver,
    Postgres,
    Mysql,
    Oracle,
    Db2,
    Sqlite,
    Standard,
}

/// The properties, checked and put together.
pub struct Settings {
    pub connection_string: ConnectionString,
    pub access_token: Option<Secret>,
    pub dialect: Option<Dialect>,
    pub connect_timeout: Duration,
    pub state_table: TableName,
}

const USER: &[&str] = &["UID", "User", "Username"];
const PASSWORD: &[&str] = &["PWD", "Password"];
const LONGEST_STRING: usize = 32_000;

impl Properties {
    pub fn settings(self) -> Result<Settings> {
        let invalid = |property: &str, message: &str| Error::new("property.invalid", message).property([property]);
        let mut text = match &self.driver {
            Some(driver) => {
                let given = [("Server", &self.server), ("Database", &self.database), ("UID", &self.user)];
                let given = given.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?)));
                let password = self.password.as_ref().map(|password| ("PWD", password.reveal()));
                ado::translate(self.connection_string.reveal(), driver, given.chain(password))
            }
            None => ConnectionString::parse(self.connection_string.reveal()).map(|mut text| {
                self.server.iter().for_each(|server| text.set("Server", server));
                self.database.iter().for_each(|database| text.set("Database", database));
                text
            }),
        }
        .map_err(|why| invalid("connection_string", &why))?;
        if text.get(&["Driver", "DSN", "FileDSN"]).is_none() {
            let help = match text.get(&["Provider", "Data Source", "Initial Catalog"]) {
                Some(_) => "this is OLE DB's or ADO.NET's form; add `driver: ODBC Driver 18 for SQL Server`",
                None => "start it with DSN=NAME or Driver={NAME}",
            };
            return Err(invalid("connection_string", "the connection string names no driver or data source").help(help));
        }
        let password = self.password.as_ref().map(Secret::reveal);
        for (property, keys, value) in [("user", USER, self.user.as_deref()), ("password", PASSWORD, password)] {
            let Some(value) = value.filter(|_| self.driver.is_none()) else { continue };
            if text.get(keys).is_some() {
                return Err(invalid(property, &format!("the connection string has a {property} too; give it once")));
            }
            text.set(keys[0], value);
        }
        let logins = [USER, PASSWORD, &["Authentication", "Trusted_Connection"]].concat();
        if self.access_token.as_ref().is_some_and(|token| token.reveal().is_empty()) {
            return Err(invalid("access_token", "the access token is empty"));
        }
        if self.access_token.is_some() && text.get(&logins).is_some() {
            let message = "an access token cannot go with a user, a password, `Authentication` or `Trusted_Connection`";
            return Err(invalid("access_token", message));
        }
        if text.reveal().contains('\0') || text.reveal().len() > LONGEST_STRING {
            let message = format!("a connection string has at most {LONGEST_STRING} bytes, and no NUL");
            return Err(invalid("connection_string", &message));
        }
        Ok(Settings {
            connection_string: text,
            access_token: self.access_token,
            dialect: self.dialect.map(DialectName::dialect),
            connect_timeout: self.connect_timeout.map_or(Duration::from_secs(30), |time| time.0),
            state_table: self.state_table.unwrap_or_else(|| TableName::from_parts(["penstock_state"])),
        })
    }
}

impl DialectName {
    fn dialect(self) -> Dialect {
        match self {
            Self::Sqlserver => Dialect::SqlServer,
            Self::Postgres => Dialect::Postgres,
            Self::Mysql => Dialect::MySql,
            Self::Oracle => Dialect::Oracle,
            Self::Db2 => Dialect::Db2,
            Self::Sqlite => Dialect::Sqlite,
            Self::Standard => Dialect::Standard,
        }
    }
}

impl Settings {
    pub fn identity(&self) -> String {
        format!("{} {} {}", self.connection_string.identity(), self.dialect.map_or("", Dialect::name), self.state_table)
    }

    /// The others' readers may take locks, depending on how the database or its tables are set up.
    pub fn has_snapshots(&self) -> bool {
        matches!(self.dialect, Some(Dialect::Postgres | Dialect::Oracle))
    }
}
