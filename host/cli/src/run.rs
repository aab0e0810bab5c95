//! `penstock run`: the run, its signals and its report.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use penstock_host::{Control, Diagnostics, Package, Report, Status};

use crate::arguments::RunOptions;
use crate::display::Display;
use crate::{Exit, load_plugins, refuse, say};

pub fn run(options: &RunOptions) -> Exit {
    // Opened first, so that a bad path shows before the night's work and not after, and so that an
    // earlier run's report is never taken for this one's.
    let mut report_file = match options.report.as_deref().map(std::fs::File::create).transpose() {
        Ok(file) => file,
        Err(error) => return cannot_report(options.report.as_deref(), &error),
    };
    let (report, exit) = match execute(options) {
        Ok(report) => {
            let exit = match report.status {
                Status::Success => Exit::Success,
                Status::Cancelled => Exit::Cancelled,
                _ => Exit::Failure,
            };
            (report, exit)
        }
        Err(problems) => {
            (Report::refused(&options.package.package.to_string_lossy(), &problems), refuse(&problems, Exit::Invalid))
        }
    };
    let write = |file: &mut std::fs::File| writeln!(file, "{}", serde_json::to_string_pretty(&report)?);
    match report_file.as_mut().map_or(Ok(()), write) {
        Ok(()) => exit,
        Err(error) => cannot_report(options.report.as_deref(), &error),
    }
}

fn cannot_report(path: Option<&Path>, error: &std::io::Error) -> Exit {
    say(format_args!("error: cannot write the report to {}: {error}", path.unwrap_or(Path::new("")).display()));
    Exit::Failure
}

fn execute(options: &RunOptions) -> Result<Report, Diagnostics> {
    let (package, plugins) = (Package::load(&options.package.package)?, load_plugins(&options.package.plugins)?);
    let (control, display) = (Control::new(), Arc::new(Display::new()));
    cancel_on_signal(control.clone(), display.clone());
    watch(control.clone(), display.clone());
    let ear = display.clone();
    let run = options.package.bind(&package, &plugins).control(&control).listener(move |event| ear.hear(event));
    let report = options.threads.into_iter().fold(run, penstock_host::Run::threads).execute()?;
    display.finish(&report);
    Ok(report)
}

/// Ctrl-C, SIGTERM and SIGHUP cancel the run. A second signal ends the process at once.
fn cancel_on_signal(control: Control, display: Arc<Display>) {
    let handler = move || {
        if control.is_cancelled() {
            std::process::exit(Exit::Cancelled as i32);
        }
        control.cancel();
        display.line("cancelling");
    };
    ctrlc::set_handler(handler).ok();
}

/// Keeps the progress fresh, and ends the process if native code will not stop.
fn watch(control: Control, display: Arc<Display>) {
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_millis(100));
            display.refresh();
            if let Some(component) = control.stuck_component() {
                display.line(format_args!(
                    "error[plugin.stuck]: `{component}` did not stop when asked, so the process is ending"
                ));
                std::process::exit(if control.is_cancelled() { Exit::Cancelled } else { Exit::Failure } as i32);
            }
        }
    });
}
