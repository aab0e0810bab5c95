//! The `postgres` connection.

mod catalog;
mod decode;
mod driver;
mod encode;
mod fault;
mod link;
mod load;
mod numeric;
mod parameters;
mod read;
mod route;
mod settings;
mod tls;
mod types;
mod url;
mod words;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{CONNECTION, Dialect, Driver};

use crate::driver::Session;
use crate::link::Link;
use crate::settings::{Properties, Settings};

struct Postgres {
    settings: Settings,
    session: Option<Session>,
}

impl Connection for Postgres {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("postgres", "A PostgreSQL database")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let settings = Settings::new(properties)?;
        plan.offers_database(&settings.identity(), Some(Dialect::Postgres), true);
        Ok(Self { settings, session: None })
    }

    fn acquire_connections(&mut self, host: &Host) -> Result<()> {
        self.session = Some(Session::new(Link::open(&self.settings, host)?, self.settings.state_table.clone()));
        Ok(())
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        if let Some(session) = self.session.take() {
            session.leave();
        }
        Ok(())
    }

    fn driver(&mut self) -> Result<&mut dyn Driver> {
        Ok(self.session.as_mut().ok_or_else(|| Error::new(CONNECTION, "the session is not open"))?)
    }
}

export_plugin!(Postgres);
