//! The `penstock` command: the host, with the stock plugins linked in.

mod address;
mod arguments;
mod clash;
mod copy;
mod deploy;
mod display;
mod exit;
mod loading;
mod plugin;
mod profile;
mod run;
mod runs;
mod ssis;
mod store;
mod studio;
mod summary;
mod taps;
mod worker;
mod written;

use std::io::{Read, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use penstock_host::Event;
use serde_json::json;

use crate::arguments::{Arguments, Command, MetadataCommand, PackageOptions};
use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, load_plugins, stock_plugins};

// Buffers are allocated on one thread and freed on another by the thousand; the system's allocator
// gives their pages back and faults them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let exit = match Arguments::read().command {
        Command::Run { package, run, taps } => run::run(&package, &run, &taps),
        Command::Preview(options) => taps::preview(&options),
        Command::Profile(options) => profile::profile(&options),
        Command::Worker { options } => Err(worker::become_one(&options)),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Studio(options) => studio::studio(options),
        Command::Graph(options) => studio::graph(&options),
        Command::Runs(options) => runs::runs(&options),
        Command::Copy(options) => copy::copy(&options),
        Command::Store(options) => store::store(*options),
        Command::Import(options) => ssis::import(options),
        Command::Dtexec { switches } => ssis::dtexec::dtexec(&switches),
        Command::Deploy(options) => deploy::deploy(&options),
        Command::Validate { package, offline } => validate(&package, offline),
        Command::Explain { package } => explain(&package),
        Command::Config { package } => configuration(&package),
        Command::Encrypt { recipient } => Ok(encrypt(&recipient)),
        Command::Eval { json, expression } => Ok(eval(&expression, json)),
        Command::Guess { file, read, plugins } => guess(&file, &read, &plugins),
        Command::Schema { plugins } => schema(&plugins),
        Command::Metadata(MetadataCommand::Accept(package)) => accept_metadata(&package),
        Command::Plugin(command) => command.run(),
    };
    ExitCode::from(exit.unwrap_or_else(|refusal| refusal.tell()) as u8)
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody is reading.
fn say(message: impl std::fmt::Display) {
    std::io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}

fn print(text: impl AsRef<[u8]>) -> Exit {
    let mut output = std::io::stdout();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            say(format_args!("error: cannot write standard output: {error}"));
            Exit::Failure
        }
        _ => Exit::Success,
    }
}

fn show_warning(event: Event<'_>) {
    if let Event::Diagnostic(warning) = event {
        say(format_args!("{warning}\n"));
    }
}

fn validate(options: &PackageOptions, offline: bool) -> Result<Exit, Refusal> {
    let (package, plugins) = options.load()?;
    options.settings.bind(&package, &plugins).listener(show_warning).validate(offline)?;
    say(format_args!("{} is valid", options.package.display()));
    Ok(Exit::Success)
}

fn accept_metadata(options: &PackageOptions) -> Result<Exit, Refusal> {
    let (package, plugins) = options.load()?;
    Ok(print(options.settings.bind(&package, &plugins).listener(show_warning).accept_metadata()?))
}

fn explain(options: &PackageOptions) -> Result<Exit, Refusal> {
    let (package, plugins) = options.load()?;
    Ok(print(options.settings.bind(&package, &plugins).explain()?))
}

fn configuration(options: &PackageOptions) -> Result<Exit, Refusal> {
    let (package, plugins) = options.load()?;
    Ok(print(options.settings.bind(&package, &plugins).configuration()?))
}

fn schema(options: &PluginOptions) -> Result<Exit, Refusal> {
    Ok(print(load_plugins(options)?.package_schema()))
}

fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "penstock", &mut script);
    print(script)
}

fn encrypt(recipients: &[String]) -> Exit {
    const MAX_BYTES: u64 = 1 << 20;
    match std::io::read_to_string(std::io::stdin().take(MAX_BYTES + 1)) {
        Ok(value) if value.len() as u64 <= MAX_BYTES => {
            match penstock_host::encrypt(value.trim_end_matches(['\r', '\n']), recipients) {
                Ok(encrypted) => print(format!("{{encrypted: \"{encrypted}\"}}\n")),
                Err(problems) => Refusal::of(problems, Exit::Failure).tell(),
            }
        }
        _ => {
            say(format_args!("error: standard input must be UTF-8 text of at most {} MiB", MAX_BYTES >> 20));
            Exit::Failure
        }
    }
}

fn eval(expression: &str, json: bool) -> Exit {
    match penstock_host::evaluate(expression) {
        Ok(value) if json => print(format!("{}\n", json!({"type": value.type_name, "value": value.text}))),
        Ok(value) => print(format!("{}\n", value.text.as_deref().unwrap_or("NULL"))),
        Err(problems) => Refusal::of(problems, Exit::Failure).tell(),
    }
}

fn guess(file: &str, given: &[(String, String)], options: &PluginOptions) -> Result<Exit, Refusal> {
    Ok(print(copy::Node::guessed(&load_plugins(options)?, file, given)?.given(given).unnamed()))
}
