//! Penstock's ODBC connection: the road to SQL Server, Oracle, DB2 and MySQL.

mod ado;
mod calls;
mod catalog;
mod connection_string;
mod diagnosis;
mod exactness;
mod execute;
mod ffi;
mod listing;
mod login;
mod parameters;
mod postgres;
mod properties;
mod query;
mod reader;
mod server;
mod session;
mod transaction;
mod types;
mod values;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Driver};

use crate::properties::{Properties, Settings};
use crate::session::Session;

struct Odbc {
    settings: Settings,
    session: Option<Session>,
}

impl Connection for Odbc {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("odbc", "A database with an ODBC driver, such as SQL Server, Oracle, DB2 or MySQL")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let settings = properties.settings()?;
        plan.offers_database(&settings.identity(), settings.dialect, settings.has_snapshots());
        Ok(Self { settings, session: None })
    }

    fn acquire_connections(&mut self, host: &Host) -> Result<()> {
        self.session = Some(Session::new(login::connect(&self.settings, host)?, self.settings.state_table.clone()));
        Ok(())
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        self.session = None;
        Ok(())
    }

    fn driver(&mut self) -> Result<&mut dyn Driver> {
        match &mut self.session {
            Some(session) => Ok(session),
            None => Err(Error::new(sql::CONNECTION, "the connection is not open")),
        }
    }
}

export_plugin!(Odbc);
