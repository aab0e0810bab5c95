//! Loading a native library.

use std::path::Path;

use object::{Object, ReadCache};
use penstock_contract::native::{AbiHeaderRef, NativePlugin, SYMBOL_PREFIX};

/// The plugins in a library, which then stays loaded: their columns and tables point into it.
#[allow(unsafe_code)]
pub(super) fn load(path: &Path) -> Result<Vec<NativePlugin>, String> {
    let symbols = plugin_symbols(path)?;
    // A bare file name would be looked for on the system's library path.
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    // SAFETY: loading runs the library's initialisers. The user named this file, and it exports a plugin.
    let library = Box::leak(Box::new(unsafe { libloading::Library::new(path) }.map_err(|error| error.to_string())?));
    let open = |symbol: &String| {
        // SAFETY: the symbol is the address of a header, whose magic and version `upgrade` checks first.
        let header = unsafe { library.get::<AbiHeaderRef>(symbol.as_bytes()) }.map_err(|error| error.to_string())?;
        NativePlugin::open(header.upgrade().map_err(|error| error.to_string())?)
    };
    symbols.iter().map(open).collect()
}

/// Reads the library's exports without running any of it.
fn plugin_symbols(path: &Path) -> Result<Vec<String>, String> {
    let file = ReadCache::new(std::fs::File::open(path).map_err(|error| error.to_string())?);
    let exports = object::File::parse(&file).and_then(|library| library.exports());
    let exports =
        exports.map_err(|error| format!("it is neither a `.wasm` file nor a whole native library ({error})"))?;
    // Mach-O puts an underscore before every name.
    let names =
        exports.iter().filter_map(|export| str::from_utf8(export.name()).ok()).map(|name| name.trim_start_matches('_'));
    let symbols: Vec<String> = names.filter(|name| name.starts_with(SYMBOL_PREFIX)).map(str::to_owned).collect();
    if symbols.is_empty() {
        return Err(
            "it exports no plugin for version 1 of the contract; a plugin's crate calls `export_plugin!`".into()
        );
    }
    Ok(symbols)
}
