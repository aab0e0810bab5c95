//! Events, and waiting.

use std::time::Duration;

use penstock_sdk::prelude::*;
use rquickjs::Value as Js;

use super::{Call, Native};

pub(super) const NATIVES: &[(&str, Native)] =
    &[("log", log), ("progress", progress), ("raise", raise), ("sleep", sleep)];

fn log<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (is_warning, message) = (call.get(0)?, call.text(1)?);
    call.wait(|host| {
        if is_warning {
            host.warn(message)
        } else {
            host.inform(message)
        }
        Ok(())
    })?;
    call.give(())
}

fn progress<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (object, done, total) = (call.text(0)?, call.get(1)?, call.get(2)?);
    call.wait(|host| {
        host.progress(&object, done, total);
        Ok(())
    })?;
    call.give(())
}

fn raise<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (event, message, data) = (call.text(0)?, call.text(1)?, call.pairs(2)?);
    call.give(call.wait(|host| host.raise(&event, &message, data))?)
}

fn sleep<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let time = Duration::from_millis(call.get(0)?);
    call.give(call.wait(|host| host.sleep(time))?)
}
