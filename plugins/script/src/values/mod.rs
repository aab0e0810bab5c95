//! Values on their way between columns and JavaScript.

mod arithmetic;
mod cell;
mod from_js;
mod packed;
mod to_js;

use std::cell::Cell;

use penstock_sdk::prelude::*;
use rquickjs::function::IntoArgs;
use rquickjs::{Atom, Ctx, FromJs, Function, Object, TypedArray, Value as Js};

pub use self::cell::text_of;
pub use self::from_js::Misfits;
pub use self::packed::Packed;
use crate::guard::Guard;

/// The largest of the integers that a JavaScript number holds without a gap.
const MAX_SAFE_INTEGER: i128 = (1 << 53) - 1;

/// What Rust knows of `js/main.js` during one call.
pub struct Bridge<'a, 'js> {
    pub ctx: Ctx<'js>,
    exports: Object<'js>,
    guard: &'a Guard,
    /// The bytes of text that may still be copied out. One string can stand in any number of rows.
    room: Cell<u64>,
    packed: Packed,
    /// The prototypes of our classes.
    decimal: Object<'js>,
    date: Object<'js>,
    time: Object<'js>,
    timestamp: Object<'js>,
    /// Their fields.
    units: Atom<'js>,
    scale: Atom<'js>,
    days: Atom<'js>,
    nanos: Atom<'js>,
    utc: Atom<'js>,
}

impl<'a, 'js> Bridge<'a, 'js> {
    pub fn new(ctx: &Ctx<'js>, guard: &'a Guard) -> Result<Self> {
        let exports = Object::clone(&ctx.userdata::<Object<'js>>().expect("the modules are loaded"));
        let atom = |name| Atom::from_str(ctx.clone(), name);
        Ok(Self {
            ctx: ctx.clone(),
            guard,
            room: guard.limits.memory_bytes.min(i32::MAX as u64).into(),
            packed: Packed::of(ctx),
            decimal: exports.get("DECIMAL")?,
            date: exports.get("DATE")?,
            time: exports.get("TIME")?,
            timestamp: exports.get("TIMESTAMP")?,
            units: atom("units")?,
            scale: atom("scale")?,
            days: atom("days")?,
            nanos: atom("nanos")?,
            utc: atom("utc")?,
            exports,
        })
    }

    /// Calls one of its functions, and then whatever waits for a promise.
    pub fn call<A: IntoArgs<'js>, R: FromJs<'js>>(&self, name: &str, arguments: A) -> Result<R> {
        let result = self.exports.get::<_, Function<'js>>(name)?.call(arguments)?;
        match self.ctx.drain_jobs() {
            Ok(()) => Ok(result),
            Err(failed) => Err(self.ctx.throw(failed.into_value(&self.ctx)?).into()),
        }
    }
}

/// A copy of a `Uint8Array`; `None` for any other value.
#[allow(unsafe_code)]
pub fn bytes_of(value: &Js<'_>) -> Option<Vec<u8>> {
    let array: &TypedArray<'_, u8> = value.as_object()?.as_typed_array()?;
    // SAFETY: no JavaScript runs before the copy is made, so nothing can detach or resize the buffer.
    unsafe { array.as_bytes() }.map(<[u8]>::to_vec)
}
