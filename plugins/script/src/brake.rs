//! Stops a script whose limit has passed.
//!
//! No `catch` sees QuickJS's interruption, but some built-ins do, such as `new Promise`. So the script also loses its
//! stack, and cannot call one again.

#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use rquickjs::{Context, Ctx, qjs};

use crate::guard::{Guard, STACK_BYTES};

pub fn install(context: &Context, guard: Arc<Guard>) {
    let runtime = AtomicPtr::new(context.get_runtime_ptr());
    let handler = move || {
        let is_over = guard.is_over();
        if is_over {
            // SAFETY: the runtime owns this handler, and calls it on the thread that is running it.
            unsafe { qjs::JS_SetMaxStackSize(runtime.load(Ordering::Relaxed), 1) };
        }
        is_over
    };
    context.runtime().set_interrupt_handler(Some(Box::new(handler)));
}

/// Gives the stack back once the script has stopped, so that its error can be read.
pub fn release(ctx: &Ctx<'_>) {
    // SAFETY: a `Ctx` means that its runtime is alive and locked.
    unsafe { qjs::JS_SetMaxStackSize(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), STACK_BYTES as _) };
}
