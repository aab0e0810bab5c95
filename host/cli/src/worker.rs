//! `penstock worker`, which is a program of its own, and the runs that it starts.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use penstock_host::{Control, Event};
use serde_json::json;

use crate::exit::{Exit, Refusal};

const PROGRAM: &str = "penstock-worker";

/// Returns only if the program cannot be started.
pub fn become_one(options: &[OsString]) -> Refusal {
    let own = std::env::current_exe().unwrap_or_else(|_| "penstock".into());
    let program = Some(own.with_file_name(PROGRAM)).filter(|beside| beside.exists()).unwrap_or_else(|| PROGRAM.into());
    let error = Command::new(program).env("PENSTOCK_COMMAND", own).args(options).exec();
    let help = "a release archive has it; from the source, run `cargo install --locked --path plugins/temporal`";
    Refusal::new(Exit::NotFound, "worker.missing", format!("cannot start {PROGRAM}: {error}"), Some(help))
}

/// A run's ties to the worker that started it.
pub struct Attendance(Option<File>);

impl Attendance {
    /// The worker holds the other end of standard input, so the run does not outlive it.
    pub fn start(messages: &Path, control: Control) -> Self {
        std::thread::spawn(move || {
            std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
            control.cancel();
        });
        Self(File::options().create(true).append(true).open(messages).ok())
    }

    /// Errors go by the report.
    pub fn hear(&self, event: Event<'_>) {
        let (is_warning, text) = match event {
            Event::Information { component, message, .. } => (false, format!("{component}: {message}")),
            Event::Diagnostic(problem) if problem.is_warning => {
                let place = problem.component.as_ref().map_or_else(String::new, |component| format!("{component}: "));
                (true, place + &problem.summary())
            }
            _ => return,
        };
        if let Some(mut file) = self.0.as_ref() {
            file.write_all(format!("{}\n", json!({"is_warning": is_warning, "text": text})).as_bytes()).ok();
        }
    }
}
