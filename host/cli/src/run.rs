//! `penstock run`: the run, its signals and its report.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use penstock_host::{Control, Diagnostic, Diagnostics, Event, Report, Run, Status};
use penstock_studio::history::{History, Recorder};

use crate::arguments::{PackageOptions, RunOptions};
use crate::display::Display;
use crate::exit::{Exit, Refusal};
use crate::taps::Taps;
use crate::worker::Attendance;
use crate::{clash, say};

pub fn run(package: &PackageOptions, options: &RunOptions, taps: &[(String, String)]) -> Result<Exit, Refusal> {
    let files = [
        ("the package", Some(&*package.package)),
        ("--report", options.report.as_deref()),
        ("--once", options.once.as_deref()),
    ];
    clash::refuse(files.into_iter().chain(taps.iter().map(|(_, file)| ("--tap", Some(Path::new(file))))))?;
    Ok(recorded(options, &package.package, |recorder| {
        let (loaded, plugins) = package.load()?;
        let run = package.settings.bind(&loaded, &plugins);
        let taps = (!taps.is_empty()).then(|| Taps::open(&run, taps)).transpose()?;
        let run = taps.iter().fold(run, |run, taps| run.debugger(taps.clone()));
        let report = shown(run, options, Clone::clone, Display::new(), recorder);
        taps.iter().for_each(|taps| taps.close());
        Ok(report?)
    }))
}

/// As [`reported`], and the run of the package in `file` is kept in the history.
pub fn recorded(
    options: &RunOptions,
    file: &Path,
    work: impl FnOnce(Option<Arc<Recorder>>) -> Result<Report, Refusal>,
) -> Exit {
    let name = file.to_string_lossy();
    reported(options, &name, || {
        let Some((history, recorder)) = History::of_user().zip(Recorder::start(file).map(Arc::new)) else {
            return work(None);
        };
        let result = work(Some(recorder.clone()));
        let record = match &result {
            Ok(report) => recorder.finish(report),
            Err(refusal) => recorder.finish(&Report::refused(&name, &refusal.problems)),
        };
        history.keep(&record).unwrap_or_else(|why| say(format_args!("warning: {why}")));
        result
    })
}

/// Writes the report of `work`, also if the package `name` is refused.
pub fn reported(options: &RunOptions, name: &str, work: impl FnOnce() -> Result<Report, Refusal>) -> Exit {
    // Opened first, so that a bad path shows before the night's work and not after, and so that an
    // earlier run's report is never taken for this one's.
    let mut report_file = match options.report.as_deref().map(std::fs::File::create).transpose() {
        Ok(file) => file,
        Err(error) => return cannot_report(options.report.as_deref(), &error),
    };
    let (report, exit) = match work() {
        Ok(report) => {
            let exit = match report.status {
                Status::Success => Exit::Success,
                Status::Cancelled => Exit::Cancelled,
                _ => Exit::Failure,
            };
            (report, exit)
        }
        Err(refusal) => (Report::refused(name, &refusal.problems), refusal.tell()),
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

/// Executes a run, with its progress shown and its signals heard. `reword` may change its errors and warnings.
pub fn watched(
    run: Run<'_>,
    options: &RunOptions,
    reword: fn(&Diagnostic) -> Diagnostic,
) -> Result<Report, Diagnostics> {
    shown(run, options, reword, Display::new(), None)
}

pub fn shown(
    run: Run<'_>,
    options: &RunOptions,
    reword: fn(&Diagnostic) -> Diagnostic,
    display: Display,
    recorder: Option<Arc<Recorder>>,
) -> Result<Report, Diagnostics> {
    let (control, display) = (Control::new(), Arc::new(display));
    cancel_on_signal(control.clone(), display.clone());
    watch(control.clone(), display.clone());
    let ear = display.clone();
    let attendance = options.for_worker.as_ref().map(|messages| Attendance::start(messages, control.clone()));
    let run = run.control(&control).listener(move |event| {
        attendance.iter().for_each(|attendance| attendance.hear(event));
        match event {
            Event::Diagnostic(problem) => ear.problem(&reword(problem)),
            event => {
                recorder.iter().for_each(|recorder| recorder.hear(event));
                ear.hear(event);
            }
        }
    });
    let run = options.once.as_deref().into_iter().fold(run, Run::once);
    let run = options.save_failures.as_deref().into_iter().fold(run, Run::save_failures);
    let report = options.resources.bind(run).execute()?;
    display.finish(&report);
    Ok(report)
}

/// Ctrl-C, SIGTERM and SIGHUP cancel the run. A second signal ends the process at once.
pub fn cancel_on_signal(control: Control, display: Arc<Display>) {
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
