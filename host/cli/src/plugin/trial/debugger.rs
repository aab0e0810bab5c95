//! Running a replay under gdb or lldb.
//!
//! The replay raises SIGTRAP just before the failed call. Breakpoints are set only then, so that the calls before it
//! pass, and the plugin's library is loaded.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSymbol, ReadCache, SymbolKind};

use crate::exit::{Exit, Refusal};

/// From where a panic starts to unwind, up to the first frame that is not Rust's or the SDK's.
const TO_OWN_FRAME: &str = "python f = gdb.newest_frame() if gdb.selected_thread() else None; \
    frames = list(iter(lambda: globals().update(f=f and f.older()) or f, None)); \
    own = [g for g in frames if g.find_sal().symtab and not any(part in g.find_sal().symtab.filename for part in \
    ('library/std/', 'library/core/', 'library/alloc/', '/rustc/', 'sdk/src/', 'sdk/columns/', '/registry/'))]; \
    own and (own[0].select(), gdb.execute('frame'))";

/// The symbols to stop at.
pub struct Stops {
    /// The methods that answer the call. None, to go on to the panic.
    entries: Vec<String>,
    /// Each library has its own copy of the function that every panic passes through.
    panics: Vec<String>,
}

impl Stops {
    /// At the start of `call`, or with none at a panic, in these libraries or folders of them.
    pub fn new(libraries: &[PathBuf], call: Option<&str>) -> Result<Self, Refusal> {
        let functions: Vec<String> = libraries.iter().flat_map(|path| functions(path)).collect();
        let chosen = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<String> {
            functions.iter().filter(|name| is_wanted(name)).cloned().collect::<BTreeSet<_>>().into_iter().collect()
        };
        let panics = chosen(&|name| name == "rust_panic" || name.ends_with("rustc10rust_panic"));
        if panics.is_empty() {
            let help = "run this in the plugin's folder without --plugins, or name its debug library there";
            return Err(Refusal::new(Exit::Usage, "replay.symbols", "the plugin's code has no symbols", Some(help)));
        }
        Ok(Self { entries: chosen(&|name| call.is_some_and(|call| answers(name, call))), panics })
    }
}

/// Both of Rust's manglings put a name after its length, and name the trait's module.
fn answers(symbol: &str, call: &str) -> bool {
    let also = match call {
        "process_input" => "build",
        "prime_output" => "enumerate",
        "sql" => "driver",
        same => same,
    };
    [call, also].iter().any(|name| symbol.contains(&format!("{}{name}", name.len())))
        && ["penstock_sdk", "kinds"].iter().all(|part| symbol.contains(part))
        && !["Adapte", "closure"].iter().any(|part| symbol.contains(part))
}

fn functions(path: &Path) -> Vec<String> {
    if let Ok(folder) = path.read_dir() {
        let files = folder.flatten().map(|entry| entry.path()).filter(|file| file.is_file());
        return files.flat_map(|file| functions(&file)).collect();
    }
    let Ok(file) = std::fs::File::open(path).map(ReadCache::new) else { return Vec::new() };
    let Ok(library) = object::File::parse(&file) else { return Vec::new() };
    let functions = library.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    // These names go into the debugger's commands.
    let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c));
    functions.filter_map(|symbol| symbol.name().ok()).filter(is_plain).map(str::to_owned).collect()
}

/// Rust's wrappers show its types well, and rustup installs them even where there is nothing to wrap.
fn usual() -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let find = |name: &str| std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    ["gdb", "lldb"].into_iter().find_map(|name| find(name).map(|plain| find(&format!("rust-{name}")).unwrap_or(plain)))
}

/// Becomes the debugger. It returns only if it cannot.
pub fn start(program: Option<PathBuf>, stops: &Stops, more: &[OsString], replay: &[OsString]) -> Refusal {
    let help = Some("install gdb or lldb, or name one with --debug=PROGRAM");
    let Some(program) = program.or_else(usual) else {
        return Refusal::new(Exit::NotFound, "replay.debugger", "neither gdb nor lldb is on the PATH", help);
    };
    let mut command = Command::new(&program);
    if program.file_name().is_some_and(|name| name.to_string_lossy().contains("lldb")) {
        command.args(for_lldb(stops).iter().flat_map(|line| ["-o", line])).args(more).arg("--");
    } else {
        command.arg("-q").args(for_gdb(stops).iter().flat_map(|line| ["-ex", line])).args(more).arg("--args");
    }
    let error = command.args(replay).exec();
    Refusal::new(Exit::NotFound, "replay.debugger", format!("cannot start {}: {error}", program.display()), help)
}

fn for_gdb(Stops { entries, panics }: &Stops) -> Vec<String> {
    let breaks = |names: &[String]| names.iter().map(|name| format!("break '{name}'")).collect::<Vec<_>>();
    let lines = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>();
    let start = lines(&["set confirm off", "set pagination off", "run"]);
    match entries.is_empty() {
        true => [start, breaks(panics), lines(&["continue", TO_OWN_FRAME])].concat(),
        false => [start, breaks(entries), lines(&["continue", "delete"]), breaks(panics)].concat(),
    }
}

fn for_lldb(Stops { entries, panics }: &Stops) -> Vec<String> {
    let named = |names: &[String]| names.iter().map(|name| format!(" -n '{name}'")).collect::<String>();
    let mut lines = vec!["run".into(), format!("breakpoint set{}", named(panics))];
    lines.extend((!entries.is_empty()).then(|| format!("breakpoint set --one-shot true{}", named(entries))));
    lines.push("continue".into());
    lines
}
