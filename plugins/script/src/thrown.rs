//! Errors on their way between JavaScript and the host.

use penstock_sdk::prelude::*;
use rquickjs::{Coerced, Ctx, Exception, Value as Js};

use crate::guard::lock;
use crate::natives::World;

/// These blame the script or its surroundings, so no other row would fare better.
const NO_ROWS_FAULT: [&str; 10] = [
    "connection.kind",
    "script.denied",
    "script.reference",
    "script.unknown",
    "script.usage",
    "sql.connection",
    "sql.not_found",
    "sql.parameters",
    "sql.syntax",
    "variable.unknown",
];

pub fn is_rows_fault(error: &Error) -> bool {
    !NO_ROWS_FAULT.contains(&error.code())
}

/// What a script threw, which need not be an `Error`.
pub struct Thrown {
    pub message: String,
    pub stack: String,
    name: Option<String>,
    code: Option<String>,
    column: Option<String>,
    help: Option<String>,
}

impl Thrown {
    pub fn read(value: &Js<'_>) -> Self {
        let property = |name: &str| value.as_object()?.get::<_, Js<'_>>(name).ok()?.as_string()?.to_string_lossy().ok();
        let as_json = || value.ctx().json_stringify(value.as_object()?.clone()).ok()??.to_string_lossy().ok();
        let as_text = || value.get::<Coerced<String>>().ok().map(|text| text.0);
        let message = property("message").filter(|message| !message.is_empty());
        let message = message.or_else(|| if value.is_error() { None } else { as_json() }).or_else(as_text);
        let thrown = Self {
            message: message.unwrap_or_else(|| "the script threw a value that has no text".into()),
            stack: property("stack").unwrap_or_default(),
            name: property("name").filter(|name| value.is_error() && name != "Error"),
            code: property("code"),
            column: property("column"),
            help: property("help"),
        };
        // Any of those may have been a getter that throws.
        value.ctx().catch();
        thrown
    }

    /// The error, and its place in the script.
    pub fn into_error(self, world: &World) -> (Error, Option<usize>) {
        let offset = world.code.offset_in(&self.stack);
        let is_same = |last: &Error| self.code.as_deref() == Some(last.code()) && self.message == last.to_string();
        if let Some(error) = lock(&world.last_thrown).clone().filter(is_same) {
            return (error, offset);
        }
        let usual = if self.name.as_deref() == Some("ReferenceError") { "script.reference" } else { "script.error" };
        let error = Error::new(self.code.as_deref().unwrap_or(usual), self.message);
        let error = self.name.into_iter().fold(error, Error::context);
        let error = self.column.into_iter().fold(error, Error::column);
        (self.help.into_iter().fold(error, Error::help), offset)
    }
}

/// Hands an error to the script, unless it only says that an exception is on its way there.
pub fn throw(ctx: &Ctx<'_>, world: &World, error: Error) -> rquickjs::Error {
    if world.guard.fault().is_some() {
        // No `catch` or `finally` sees one of these.
        return Exception::throw_internal(ctx, "stopped");
    }
    if ctx.has_exception() {
        return rquickjs::Error::Exception;
    }
    let made = Exception::from_message(ctx.clone(), &error.to_string()).and_then(|exception| {
        exception.set("code", error.code())?;
        exception.set("column", error.column_name()).map(|()| exception)
    });
    *lock(&world.last_thrown) = Some(error);
    made.map_or_else(|failure| failure, Exception::throw)
}
