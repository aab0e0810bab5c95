//! The functions that `js/` calls. They trust no argument, since a script can change what those modules rely on.

mod connections;
mod events;
mod files;
mod text;
mod variables;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Cursor, Database};
use rquickjs::function::Rest;
use rquickjs::{Ctx, FromJs, Function, IntoJs, Object, Value as Js};

use crate::code::Code;
use crate::guard::{Guard, lock};
use crate::script::Reach;
use crate::thrown::{Thrown, is_rows_fault, throw};
use crate::values::{Bridge, Packed, bytes_of, text_of};

/// All that one running script has outside JavaScript.
pub struct World {
    pub guard: Arc<Guard>,
    pub code: Arc<Code>,
    pub files: files::OpenFiles,
    /// The host's error that the script got last, with the fields that its exception lacks.
    pub last_thrown: Mutex<Option<Error>>,
    /// Rejected promises that have no handler yet.
    pub unhandled: Mutex<Vec<(u64, Thrown)>>,
    reach: Reach,
    bad_rows: Mutex<Vec<BadRow>>,
    databases: Mutex<HashMap<String, Database>>,
    cursors: Handles<Cursor>,
}

pub struct BadRow {
    pub row: usize,
    pub error: Error,
    /// From a source: the record.
    pub raw: Option<String>,
}

impl World {
    pub fn new(guard: Arc<Guard>, code: Arc<Code>, reach: Reach) -> Self {
        let (files, last_thrown, unhandled, bad_rows, databases, cursors) = Default::default();
        Self { guard, code, files, last_thrown, unhandled, reach, bad_rows, databases, cursors }
    }

    pub fn take_bad_rows(&self) -> Vec<BadRow> {
        std::mem::take(&mut lock(&self.bad_rows))
    }

    fn require_one_instance(&self, action: &str) -> Result<()> {
        let refusal = || Error::new("script.denied", format!("a script that runs in parallel may not {action}"));
        if self.reach.is_parallel { Err(refusal().help("leave out `parallel`")) } else { Ok(()) }
    }
}

/// What a script has open, by number.
struct Handles<T>(Mutex<(u32, HashMap<u32, T>)>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Handles<T> {
    const MOST: usize = 256;

    fn add(&self, item: T) -> Result<u32> {
        let (last, open) = &mut *lock(&self.0);
        if open.len() >= Self::MOST {
            let message = format!("a script may have {} files or results open at once", Self::MOST);
            return Err(Error::new("script.usage", message).help("read each to its end, with `for … of`"));
        }
        *last = last.wrapping_add(1);
        open.insert(*last, item);
        Ok(*last)
    }

    fn with<R>(&self, handle: u32, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        work(lock(&self.0).1.get_mut(&handle).ok_or_else(|| Error::new("script.usage", "it has been closed"))?)
    }

    fn close(&self, handle: u32) {
        lock(&self.0).1.remove(&handle);
    }
}

struct Call<'a, 'js> {
    ctx: Ctx<'js>,
    world: &'a World,
    arguments: Vec<Js<'js>>,
}

impl<'js> Call<'_, 'js> {
    fn value(&self, index: usize) -> Js<'js> {
        self.arguments.get(index).cloned().unwrap_or_else(|| Js::new_undefined(self.ctx.clone()))
    }

    fn get<T: FromJs<'js>>(&self, index: usize) -> Result<T> {
        let value = self.value(index);
        value.get().map_err(|error| match error {
            rquickjs::Error::FromJs { .. } => {
                Error::new("script.error", format!("the function cannot take this {} argument", value.type_name()))
            }
            other => other.into(),
        })
    }

    fn text(&self, index: usize) -> Result<String> {
        text_of(&self.value(index))
    }

    /// A `Uint8Array`, or a string as UTF-8.
    fn bytes(&self, index: usize) -> Result<Vec<u8>> {
        match self.value(index) {
            text if text.is_string() => text_of(&text).map(String::into_bytes),
            other => {
                bytes_of(&other).ok_or_else(|| Error::new("script.error", "a string or a Uint8Array is needed here"))
            }
        }
    }

    /// Names and values, given as a list of pairs.
    fn pairs(&self, index: usize) -> Result<Vec<(String, String)>> {
        let pair = |pair: rquickjs::Array<'js>| Ok((text_of(&pair.get(0)?)?, text_of(&pair.get(1)?)?));
        self.get::<Vec<_>>(index)?.into_iter().map(pair).collect()
    }

    fn bridge(&self) -> Result<Bridge<'_, 'js>> {
        Bridge::new(&self.ctx, &self.world.guard)
    }

    fn wait<T>(&self, work: impl FnOnce(&Host) -> Result<T>) -> Result<T> {
        self.world.guard.wait(work)
    }

    fn give(&self, value: impl IntoJs<'js>) -> Result<Js<'js>> {
        Ok(value.into_js(&self.ctx)?)
    }

    /// The names and types of columns, as `js/rows.js` takes them.
    fn give_fields(&self, fields: &[Field]) -> Result<Js<'js>> {
        self.give(fields.iter().map(|field| vec![field.name.clone(), field.data_type.to_string()]).collect::<Vec<_>>())
    }
}

fn not_listed(what: &str, name: &str) -> Error {
    Error::new("script.denied", format!("the script may not use the {what} `{name}`"))
        .help(format!("if it should, list it under `{what}s`"))
}

type Native = for<'js> fn(&Call<'_, 'js>) -> Result<Js<'js>>;

pub fn install<'js>(native: &Object<'js>, world: &Arc<World>) -> Result<()> {
    let own: &[(&str, Native)] =
        &[("failRow", fail_row), ("quicken", |call| Packed::of(&call.ctx).method(&call.text(0)?, &call.get(1)?))];
    native.set("decimalPrototype", Packed::register(native.ctx())?)?;
    let all = [own, connections::NATIVES, events::NATIVES, files::NATIVES, text::NATIVES, variables::NATIVES];
    for (name, function) in all.concat() {
        let world = world.clone();
        let answer = move |ctx: Ctx<'js>, Rest(arguments): Rest<Js<'js>>| {
            let call = Call { ctx, world: &world, arguments };
            function(&call).map_err(|error| throw(&call.ctx, &world, error))
        };
        native.set(name, Function::new(native.ctx().clone(), answer)?)?;
    }
    Ok(())
}

/// Notes what was thrown as the error of a row, unless it must end the script. Says which.
fn fail_row<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    /// Far above the rows of a buffer. A source could otherwise reject without end, in memory that is not counted.
    const MOST_BAD_ROWS: usize = 1 << 20;
    let (row, world, raw) = (call.get(0)?, call.world, call.get(2)?);
    let (error, offset) = Thrown::read(&call.value(1)).into_error(world);
    let mut bad_rows = lock(&world.bad_rows);
    let goes_on = is_rows_fault(&error) && world.guard.fault().is_none() && bad_rows.len() < MOST_BAD_ROWS;
    if goes_on {
        bad_rows.push(BadRow { row, error: world.code.blame_for_row(error, offset), raw });
    }
    call.give(goes_on)
}
