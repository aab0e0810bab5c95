//! The native transport: a frozen table of five functions, whose messages are free to grow.
//!
//! A linked plugin and a loaded library go through the same table.
#![allow(unsafe_code)]

mod c_data;
mod frame;
mod host_side;
mod plugin_side;

use std::ffi::c_void;

use abi_stable::library::RootModule;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::RStr;
use abi_stable::{StableAbi, declare_root_module_statics};

pub use abi_stable::library::{AbiHeaderRef, LibHeader};
use frame::Frame;
pub use host_side::NativePlugin;
pub use plugin_side::header;

/// A library exports one [`LibHeader`] for each plugin in it, under this prefix and its crate's
/// name. abi_stable's one fixed symbol would stop two plugins from being linked into one program.
pub const SYMBOL_PREFIX: &str = "penstock_plugin_v1_";

/// What a plugin exports. Every function catches the plugin's panics.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = TableRef)), missing_field(panic))]
pub struct Table {
    /// Answers with the list of components.
    describe: extern "C" fn() -> Frame,
    /// Answers with just their names, which takes far less time.
    names: extern "C" fn() -> Frame,
    /// Makes an instance, which owns the host table until `drop`. A failure shows at the first call.
    create: extern "C" fn(name: RStr<'_>, host: HostTable) -> *mut c_void,
    /// One thread at a time.
    call: unsafe extern "C" fn(instance: *mut c_void, call: Frame) -> Frame,
    #[sabi(last_prefix_field)]
    drop: unsafe extern "C" fn(instance: *mut c_void),
}

impl RootModule for TableRef {
    declare_root_module_statics! {TableRef}
    const BASE_NAME: &'static str = "penstock_plugin";
    const NAME: &'static str = "penstock_plugin";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

/// The host's side of one instance. It may be called from any thread.
#[repr(C)]
#[derive(StableAbi)]
pub struct HostTable {
    context: *mut c_void,
    call: unsafe extern "C" fn(context: *mut c_void, call: Frame) -> Frame,
    drop: unsafe extern "C" fn(context: *mut c_void),
}

// SAFETY: `context` is an `Arc<dyn Services>`, which is `Send` and `Sync`.
unsafe impl Send for HostTable {}
// SAFETY: as above.
unsafe impl Sync for HostTable {}

impl Drop for HostTable {
    fn drop(&mut self) {
        // SAFETY: the maker of `context` frees it, and only here.
        unsafe { (self.drop)(self.context) }
    }
}
