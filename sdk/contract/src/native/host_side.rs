//! The table, as the host calls it.

use std::ffi::c_void;
use std::sync::Arc;

use super::plugin_side::guarded;
use super::{Frame, HostTable, LibHeader, TableRef};
use crate::{Call, ComponentInfo, Error, Instance, Reply, Services};

/// A plugin that is linked in or loaded from a library.
#[derive(Clone, Copy)]
pub struct NativePlugin(TableRef);

impl NativePlugin {
    /// Checks that the plugin's table has this host's version and layout.
    pub fn open(header: &'static LibHeader) -> Result<Self, String> {
        header.init_root_module().map(Self).map_err(|error| error.to_string())
    }

    pub fn describe(&self) -> Result<Vec<ComponentInfo>, Box<Error>> {
        self.0.describe()().unpack()?
    }

    pub fn names(&self) -> Result<Vec<String>, Box<Error>> {
        self.0.names()().unpack()?
    }

    pub fn create(&self, name: &str, services: Arc<dyn Services>) -> Box<dyn Instance> {
        let host = HostTable { context: Box::into_raw(Box::new(services)).cast(), call: serve, drop: drop_services };
        Box::new(NativeInstance { table: self.0, instance: self.0.create()(name.into(), host) })
    }
}

unsafe extern "C" fn serve(context: *mut c_void, call: Frame) -> Frame {
    // SAFETY: `context` is the box made in `create`, which only `drop_services` frees.
    let services = unsafe { &*context.cast::<Arc<dyn Services>>() };
    Frame::pack(&guarded(|| services.call(call.unpack()?)).flatten())
}

unsafe extern "C" fn drop_services(context: *mut c_void) {
    // SAFETY: as in `serve`; `HostTable` calls this once.
    drop(unsafe { Box::from_raw(context.cast::<Arc<dyn Services>>()) });
}

struct NativeInstance {
    table: TableRef,
    instance: *mut c_void,
}

// SAFETY: the pointer stands for a `Box<dyn Instance>`, which is `Send`.
unsafe impl Send for NativeInstance {}

impl Instance for NativeInstance {
    fn call(&mut self, call: Call) -> Result<Reply, Box<Error>> {
        // SAFETY: the instance is alive until `drop`, and `&mut self` keeps other threads out.
        unsafe { self.table.call()(self.instance, Frame::pack(&call)) }.unpack()?
    }
}

impl Drop for NativeInstance {
    fn drop(&mut self) {
        // SAFETY: this is the instance's last use.
        unsafe { self.table.drop()(self.instance) }
    }
}
