//! Loading a native library.

use std::path::Path;

use object::{Architecture, BinaryFormat, Object, ReadCache, ReadRef};
use penstock_contract::native::{AbiHeaderRef, NativePlugin, SYMBOL_PREFIX};

/// The plugins in a library, which then stays loaded: their columns and tables point into it.
#[allow(unsafe_code)]
pub(super) fn load(path: &Path) -> Result<Vec<NativePlugin>, String> {
    let file = ReadCache::new(std::fs::File::open(path).map_err(|error| error.to_string())?);
    let symbols = plugin_symbols(&parse(&file)?)?;
    // A bare file name would be looked for on the system's library path.
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    // SAFETY: loading runs the library's initialisers. The user named or trusts this file, and it exports a plugin.
    let library = Box::leak(Box::new(unsafe { libloading::Library::new(path) }.map_err(|error| error.to_string())?));
    let open = |symbol: &String| {
        // SAFETY: the symbol is the address of a header, whose magic and version `upgrade` checks first.
        let header = unsafe { library.get::<AbiHeaderRef>(symbol.as_bytes()) }.map_err(|error| error.to_string())?;
        NativePlugin::open(header.upgrade().map_err(|error| error.to_string())?)
    };
    symbols.iter().map(open).collect()
}

/// The platform of a plugin's library, as in `x86_64-linux`. None of it is run.
pub(crate) fn platform_of(library: &[u8]) -> Result<String, String> {
    let library = parse(library)?;
    plugin_symbols(&library)?;
    let processor = match library.architecture() {
        Architecture::X86_64 => "x86_64",
        Architecture::Aarch64 => "aarch64",
        Architecture::Riscv64 => "riscv64",
        Architecture::PowerPc64 => "powerpc64",
        Architecture::S390x => "s390x",
        other => return Err(format!("it is for a processor that Penstock does not run on ({other:?})")),
    };
    Ok(format!("{processor}-{}", if library.format() == BinaryFormat::MachO { "macos" } else { "linux" }))
}

fn parse<'a, R: ReadRef<'a>>(library: R) -> Result<object::File<'a, R>, String> {
    object::File::parse(library).map_err(not_a_library)
}

fn not_a_library(error: object::Error) -> String {
    format!("it is neither a `.wasm` file nor a whole native library ({error})")
}

/// Reads the library's exports without running any of it.
fn plugin_symbols<'a, R: ReadRef<'a>>(library: &object::File<'a, R>) -> Result<Vec<String>, String> {
    let exports = library.exports().map_err(not_a_library)?;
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
