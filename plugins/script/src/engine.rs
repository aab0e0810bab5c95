//! One running script.

use std::sync::Arc;

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{Value as Json, json};
use rquickjs::{Context, Ctx, Function, Module, Object, Runtime, Value as Js};

use crate::brake;
use crate::code::{Code, MODULE};
use crate::guard::{Guard, STACK_BYTES, lock};
use crate::heap::Heap;
use crate::natives::{self, World};
use crate::script::Reach;
use crate::thrown::Thrown;
use crate::values::Bridge;

macro_rules! modules {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("js/", $name)))),*] };
}

/// Each imports only from those before it.
const MODULES: [(&str, &str); 11] = modules![
    "native.js",
    "errors.js",
    "decimal.js",
    "moments.js",
    "rows.js",
    "text.js",
    "world.js",
    "connections.js",
    "files.js",
    "emitting.js",
    "loops.js"
];
const MAIN: &str = include_str!("js/main.js");
/// Goes after the script, so that it need not export its functions.
const HOOKS: &str = "
;export const $hooks = {
  before: typeof before === 'undefined' ? null : before,
  processRow: typeof processRow === 'undefined' ? null : processRow,
  rows: typeof rows === 'undefined' ? null : rows,
  after: typeof after === 'undefined' ? null : after,
}";

pub struct Engine {
    context: Context,
    world: Arc<World>,
}

impl Engine {
    pub fn start(host: &Host, code: Arc<Code>, reach: Reach, mut shape: Json) -> Result<Self> {
        shape["variables"] = json!(reach.variables);
        shape["connections"] = reach.connections.iter().map(ToString::to_string).collect();
        shape["files"] = reach.files.keys().cloned().collect();
        let world = Arc::new(World::new(Arc::new(Guard::new(host)?), code, reach));
        let failed = |error: Error| world.guard.fault().cloned().unwrap_or(error);
        let context = new_context(&world).map_err(failed)?;
        let engine = Self { context, world };
        engine.guarded(|ctx| {
            load_modules(ctx, &engine.world)?;
            let bridge = Bridge::new(ctx, &engine.world.guard)?;
            bridge.call::<_, ()>("prepare", (ctx.json_parse(shape.to_string())?,))?;
            let (script, done) =
                Module::declare(ctx.clone(), MODULE, engine.world.code.text.clone() + HOOKS)?.eval()?;
            ctx.drain_jobs()?;
            done.result::<()>()
                .ok_or_else(|| Error::new("script.usage", "the script awaits what can never happen"))??;
            bridge.call::<_, ()>("begin", (script.get::<_, Js<'_>>("$hooks")?,))
        })?;
        Ok(engine)
    }

    /// One call, as far as the limits go.
    pub fn enter<T>(&self, work: impl FnOnce(&Bridge<'_, '_>) -> Result<T>) -> Result<T> {
        self.guarded(|ctx| work(&Bridge::new(ctx, &self.world.guard)?))
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    fn guarded<T>(&self, work: impl FnOnce(&Ctx<'_>) -> Result<T>) -> Result<T> {
        let World { guard, code, unhandled, files, .. } = &*self.world;
        guard.begin_call();
        let result = self.context.with(|ctx| {
            let result = work(&ctx);
            brake::release(&ctx);
            result.map_err(|error| match ctx.has_exception() {
                true => Thrown::read(&ctx.catch()).into_error(&self.world),
                false => (error, None),
            })
        });
        let rejected = lock(unhandled).pop().map(|(_, thrown)| thrown.into_error(&self.world));
        let result = result.and_then(|value| rejected.map_or(Ok(value), Err));
        let result = result.and_then(|value| files.flush(guard).map(|()| value).map_err(|error| (error, None)));
        match (result, guard.fault()) {
            (Ok(value), None) => Ok(value),
            (Err((error, offset)), None) => Err(code.blame(error, offset)),
            (result, Some(fault)) => Err(code.blame(fault.clone(), result.err().and_then(|(_, offset)| offset))),
        }
    }
}

fn new_context(world: &Arc<World>) -> Result<Context> {
    let runtime = Runtime::new_with_alloc(Heap::new(world.guard.clone()))?;
    runtime.set_max_stack_size(STACK_BYTES);
    let context = Context::full(&runtime)?;
    brake::install(&context, world.guard.clone());
    let world = world.clone();
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |_, promise, reason, is_handled| {
        let id = identity(&promise);
        let thrown = (!is_handled).then(|| (id, Thrown::read(&reason)));
        let mut unhandled = lock(&world.unhandled);
        match thrown {
            Some(thrown) if unhandled.len() < MOST_UNHANDLED => unhandled.push(thrown),
            Some(_) => drop(world.guard.trip(unhandled.swap_remove(0).1.into_error(&world).0)),
            None => drop(unhandled.iter().rposition(|(other, _)| *other == id).map(|at| unhandled.remove(at))),
        }
    })));
    Ok(context)
}

/// The most promises that may be rejected and still wait for a handler.
const MOST_UNHANDLED: usize = 10_000;

fn identity(object: &Js<'_>) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(object)
}

fn load_modules(ctx: &Ctx<'_>, world: &Arc<World>) -> Result<()> {
    let declared = MODULES.iter().map(|(name, text)| Module::declare(ctx.clone(), *name, *text));
    let native = declared.collect::<Result<Vec<_>, _>>()?[0].meta()?;
    natives::install(&native, world)?;
    let guard = world.guard.clone();
    // QuickJS reads the limit for each error that it makes. It calls Rust without a look at the stack, so this runs
    // even for the error that says that the stack is full.
    let depth = Function::new(ctx.clone(), move || {
        guard.note_error();
        32
    })?;
    let limit = Object::new_proto(ctx.clone(), None)?;
    limit.set("valueOf", depth)?;
    let errors: Object<'_> = ctx.globals().get("Error")?;
    errors.set("stackTraceLimit", limit)?;
    errors.remove("stackTraceLimit").and_then(|()| errors.remove("prepareStackTrace"))?;

    let (main, done) = Module::declare(ctx.clone(), "main.js", MAIN)?.eval()?;
    done.finish::<()>()?;
    ctx.store_userdata(main.namespace()?).map(drop).map_err(|_| Error::new("script.error", "the script started twice"))
}
