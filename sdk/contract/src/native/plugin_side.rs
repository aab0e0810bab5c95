//! The table, as a plugin fills it in.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use abi_stable::library::{__call_root_module_loader, CheckTypeLayout, LibHeader, RootModuleResult};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::std_types::RStr;

use super::{Frame, HostTable, Table, TableRef};
use crate::{Error, HostCall, HostReply, Instance, Plugin, Services};

/// The value that a plugin exports.
pub const fn header<P: Plugin>() -> LibHeader {
    extern "C" fn load<P: Plugin>() -> RootModuleResult {
        __call_root_module_loader(|| {
            Table { describe: describe::<P>, names: names::<P>, create: create::<P>, call, drop }.leak_into_prefix()
        })
    }
    // SAFETY: `load` gives a `TableRef`, the type the header says it does.
    unsafe { LibHeader::from_constructor::<TableRef>(load::<P>, CheckTypeLayout::Yes) }
}

/// An instance, or why there is none: after a panic its state cannot be trusted.
type Slot = Result<Box<dyn Instance>, Box<Error>>;

extern "C" fn describe<P: Plugin>() -> Frame {
    Frame::pack(&guarded(P::describe))
}

extern "C" fn names<P: Plugin>() -> Frame {
    Frame::pack(&guarded(|| P::components().into_iter().map(|component| component.name).collect::<Vec<_>>()))
}

extern "C" fn create<P: Plugin>(name: RStr<'_>, host: HostTable) -> *mut c_void {
    let slot: Slot = guarded(|| P::create(&name, Arc::new(host))).flatten();
    Box::into_raw(Box::new(slot)).cast()
}

unsafe extern "C" fn call(instance: *mut c_void, call: Frame) -> Frame {
    // SAFETY: the host passes what `create` returned, from one thread at a time.
    let slot = unsafe { &mut *instance.cast::<Slot>() };
    let reply = match slot {
        Ok(instance) => guarded(|| instance.call(call.unpack()?)),
        Err(error) => Err(error.clone()),
    };
    if let Err(panic) = &reply {
        let broken = std::mem::replace(slot, Err(panic.clone()));
        guarded(|| std::mem::drop(broken)).ok();
    }
    Frame::pack(&reply.flatten())
}

unsafe extern "C" fn drop(instance: *mut c_void) {
    // SAFETY: the host passes what `create` returned, and never uses it again.
    let slot = unsafe { Box::from_raw(instance.cast::<Slot>()) };
    guarded(|| std::mem::drop(slot)).ok();
}

impl Services for HostTable {
    fn call(&self, call: HostCall) -> Result<HostReply, Box<Error>> {
        // SAFETY: `context` lives as long as this table.
        unsafe { (self.call)(self.context, Frame::pack(&call)) }.unpack()?
    }
}

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Turns a panic into an error with its message and place, and keeps it off standard error.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Box<Error>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match GUARDED.get() {
            true => LAST_PANIC.set(Error::describe_panic(panic)),
            false => usual(panic),
        }));
    });
    let outer = GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    result.map_err(|_| Error::panic(&LAST_PANIC.take()))
}
