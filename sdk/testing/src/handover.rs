//! Reaches what the SDK gives only to components, by being one.

use std::cell::Cell;
use std::sync::Arc;

use penstock_contract::Services;
use penstock_sdk::__private::Exportable;
use penstock_sdk::prelude::*;

use crate::drive::{plain_request, validate};

thread_local! {
    static HOST: Cell<Option<Host>> = const { Cell::new(None) };
}

struct Probe;

impl Task for Probe {
    type Properties = NoProperties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("testing/probe", "Hands over its host")
    }

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        HOST.set(Some(plan.host().clone()));
        Ok(Self)
    }

    fn execute(&mut self, _: &Host) -> Result<()> {
        Ok(())
    }
}

/// A [`Host`] whose calls go to `services`.
pub fn host_of(services: Arc<dyn Services>) -> Host {
    let planned = validate(&<Probe as Exportable<_>>::component(), services, &plain_request());
    planned.ok().and_then(|_| HOST.take()).expect("the probe has no properties to be wrong")
}

pub fn to_contract(error: &Error) -> Box<penstock_contract::Error> {
    penstock_contract::Error::new(error.code(), error.to_string())
}

pub fn from_contract(error: &penstock_contract::Error) -> Error {
    // The SDK takes the fields out of an I/O error again.
    std::io::Error::other(error.clone()).into()
}
