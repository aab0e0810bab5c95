//! `penstock plugin replay`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use penstock_host::{Capture, Event, Plugins, Replayed, Runtime};
use rustix::process::{Signal, getpid, kill_process};

use super::debugger::{self, Stops};
use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, load_plugins};
use crate::plugin::author::Project;
use crate::say;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Options {
    /// The file that the error named
    file: PathBuf,
    /// Under a debugger, stopped at the panic or else at the start of the call [default: gdb, or else lldb]
    #[arg(long, value_name = "PROGRAM", require_equals = true)]
    debug: Option<Option<PathBuf>>,
    /// More arguments for the debugger
    #[arg(last = true, requires = "debug", value_name = "ARGUMENT")]
    arguments: Vec<OsString>,
    /// Hand over to the debugger just before the call
    #[arg(long, hide = true)]
    trap: bool,
    #[command(flatten)]
    plugins: PluginOptions,
}

impl Options {
    pub fn run(mut self) -> Result<Exit, Refusal> {
        let capture = Capture::read(&self.file)?;
        if self.plugins.plugins.is_empty() && !self.trap {
            self.plugins.plugins.extend(own_library()?);
        }
        let plugins = load_plugins(&self.plugins)?;
        match &self.debug {
            Some(program) => self.debug(&capture, &plugins, program.clone()),
            None => self.replay(&capture, &plugins),
        }
    }

    fn replay(&self, capture: &Capture, plugins: &Plugins) -> Result<Exit, Refusal> {
        say(format_args!("replaying {capture}\n"));
        if !self.trap && runtime(capture, plugins) != Some(Runtime::Wasm) {
            end_after(self.plugins.plugin_timeout.unwrap_or(PATIENCE));
        }
        let show = |event: Event<'_>| {
            if let Event::Information { component, message, .. } = event {
                say(format_args!("{component}: {message}"));
            }
        };
        let trap = || {
            if self.trap {
                kill_process(getpid(), Signal::TRAP).ok();
            }
        };
        let (verdict, exit) = match capture.replay(plugins, show, trap)? {
            Replayed::Recurs(error) => (format!("{error}\n\nthe failure recurs"), Exit::Failure),
            Replayed::Differs(error) => (format!("{error}\n\nit now fails in another way"), Exit::Failure),
            Replayed::Changed => (
                "the reply is no longer the one that the host refused; a run will judge the new one".into(),
                Exit::Success,
            ),
            _ => ("the failure does not recur".into(), Exit::Success),
        };
        say(verdict);
        Ok(exit)
    }

    fn debug(&self, capture: &Capture, plugins: &Plugins, program: Option<PathBuf>) -> Result<Exit, Refusal> {
        let own = std::env::current_exe().map_err(|error| Refusal::of_file("find", "penstock".as_ref(), &error))?;
        let with_code = match runtime(capture, plugins) {
            Some(Runtime::Wasm) => {
                let message = format!("`{}` is a guest here, and a debugger needs a native build", capture.component());
                let help = "run this in the plugin's folder without --plugins, or name its debug library there";
                return Err(Refusal::new(Exit::Usage, "replay.guest", message, Some(help)));
            }
            Some(Runtime::Linked) => std::slice::from_ref(&own),
            Some(_) => &self.plugins.plugins,
            None => return self.replay(capture, plugins),
        };
        let mut command: Vec<OsString> = vec![own.clone().into(), "plugin".into(), "replay".into(), "--trap".into()];
        command.push(PathBuf::from(".").join(&self.file).into());
        command.extend(self.plugins.plugins.iter().flat_map(|path| ["--plugins".into(), path.into()]));
        let stops = Stops::new(with_code, Some(capture.call()).filter(|_| capture.code() != "plugin.panic"))?;
        Err(debugger::start(program, &stops, &self.arguments, &command))
    }
}

/// In a plugin's folder, its debug build, or its guest if it has no other.
fn own_library() -> Result<Option<PathBuf>, Refusal> {
    let Ok(project) = Project::here() else { return Ok(None) };
    project.debug_library()?.map_or_else(|| Ok(project.build()?.wasm), |library| Ok(Some(library)))
}

fn runtime(capture: &Capture, plugins: &Plugins) -> Option<Runtime> {
    plugins.components().find(|component| component.name() == capture.component()).map(|found| found.runtime())
}

/// Nothing else ends native code that a guest's time limit would.
fn end_after(patience: Duration) {
    std::thread::spawn(move || {
        std::thread::sleep(patience);
        say(format_args!("error[plugin.timeout]: the calls have not returned after {patience:?}"));
        say("  next:      see where they are with --debug and Ctrl-C, or raise --plugin-timeout");
        std::process::exit(Exit::Failure as i32);
    });
}
