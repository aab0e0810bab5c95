//! `penstock dtexec`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use penstock_host::{Event, Run};

use super::switches::{self, HELP};
use crate::arguments::RunOptions;
use crate::display::Display;
use crate::exit::{Exit, Refusal};
use crate::loading::PluginOptions;
use crate::{print, run, say};

pub fn dtexec(arguments: &[String]) -> Result<Exit, Refusal> {
    let wrong =
        |message| Refusal::new(Exit::WrongSwitch, "usage", message, Some("`penstock dtexec /?` lists the switches"));
    let switches = switches::read(arguments).map_err(wrong)?;
    if switches.wants_help {
        return Ok(print(HELP));
    }
    let file = switches.direct.file.clone();
    let (package, plugins, has_warned) =
        super::load(switches.direct, switches.mapping.as_deref(), &PluginOptions::default())?;
    let shows = |level: char| switches.levels.contains([level, 'V']) && !switches.levels.contains('N');
    let (errors, warnings, progress) = (shows('E'), shows('W'), ['P', 'I', 'C', 'D'].into_iter().any(shows));
    // A package that loads and is invalid has failed, to dtexec.
    let failed = |problems| Refusal { problems, exit: Exit::Failure };

    if switches.validates_only || switches.fails_on_warning {
        let has_warned = Arc::new(AtomicBool::new(has_warned));
        let heard = has_warned.clone();
        let listener = move |event: Event<'_>| match event {
            // What is checked later is no flaw.
            Event::Diagnostic(warning) if !warning.code.ends_with(".postponed") => {
                heard.store(true, Relaxed);
                say(format_args!("{warning}\n"));
            }
            _ => {}
        };
        Run::new(&package, &plugins).listener(listener).validate(!switches.validates_only).map_err(failed)?;
        if switches.fails_on_warning && has_warned.load(Relaxed) {
            return Err(Refusal::new(
                Exit::Failure,
                "package.warned",
                "validation gave a warning, and /WarnAsError is set",
                None,
            ));
        }
        if switches.validates_only {
            say(format_args!("{} is valid", file.display()));
            return Ok(Exit::Success);
        }
    }
    let options = RunOptions::default();
    let display = Display::new().only(errors, warnings, progress);
    Ok(run::recorded(&options, &file, |recorder| {
        run::shown(Run::new(&package, &plugins), &options, Clone::clone, display, recorder).map_err(failed)
    }))
}
