//! The `penstock` command: the host, with the stock plugins linked in.

mod arguments;
mod display;
mod run;
mod summary;

use std::io::{Read, Write};
use std::process::ExitCode;

use clap::Parser;
use penstock_host::{Diagnostics, Event, Package, Plugins};
use serde_json::json;

use crate::arguments::{Arguments, Command, PackageOptions, PluginCommand, PluginOptions};

// Buffers are allocated on one thread and freed on another by the thousand; the system's allocator
// gives their pages back and faults them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// As dtexec's. A usage error is clap's 2.
#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    Failure = 1,
    Cancelled = 3,
    NotFound = 4,
    Invalid = 5,
}

fn main() -> ExitCode {
    let exit = match Arguments::parse().command {
        Command::Run(options) => Ok(run::run(&options)),
        Command::Validate { package, offline } => validate(&package, offline),
        Command::Explain { package } => explain(&package),
        Command::Config { package } => configuration(&package),
        Command::Encrypt { recipient } => Ok(encrypt(&recipient)),
        Command::Eval { json, expression } => Ok(eval(&expression, json)),
        Command::Guess { file, plugins } => guess(&file, &plugins),
        Command::Plugin(PluginCommand::List { json, plugins }) => list_plugins(&plugins, json),
    };
    ExitCode::from(exit.unwrap_or_else(|problems| refuse(&problems, Exit::Invalid)) as u8)
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody is reading.
fn say(message: impl std::fmt::Display) {
    std::io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}

fn print(text: &str) -> Exit {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            say(format_args!("error: cannot write standard output: {error}"));
            Exit::Failure
        }
        _ => Exit::Success,
    }
}

fn refuse(problems: &Diagnostics, otherwise: Exit) -> Exit {
    say(problems);
    if problems.is_not_found() { Exit::NotFound } else { otherwise }
}

fn load_plugins(options: &PluginOptions) -> Result<Plugins, Diagnostics> {
    let mut plugins = Plugins::new();
    let stock = [
        &penstock_control::PLUGIN,
        &penstock_expressions::PLUGIN,
        &penstock_files::PLUGIN,
        &penstock_flat_file::PLUGIN,
        &penstock_logs::PLUGIN,
        &penstock_lookup::PLUGIN,
        &penstock_messages::PLUGIN,
        &penstock_network::PLUGIN,
        &penstock_pgp::PLUGIN,
        &penstock_process::PLUGIN,
        &penstock_raw_file::PLUGIN,
        &penstock_sftp::PLUGIN,
        &penstock_transforms::PLUGIN,
        &penstock_xml::PLUGIN,
        &penstock_xmla::PLUGIN,
    ];
    stock.into_iter().try_for_each(|plugin| plugins.link(plugin))?;
    if let Some(size) = options.plugin_memory {
        plugins.limit_guest_memory(size.0);
    }
    if let Some(time) = options.plugin_timeout {
        plugins.limit_guest_time(time);
    }
    options.plugins.iter().try_for_each(|path| plugins.load(path))?;
    Ok(plugins)
}

fn validate(options: &PackageOptions, offline: bool) -> Result<Exit, Diagnostics> {
    let (package, plugins) = (Package::load(&options.package)?, load_plugins(&options.plugins)?);
    let show = |event: Event<'_>| {
        if let Event::Diagnostic(warning) = event {
            say(format_args!("{warning}\n"));
        }
    };
    options.bind(&package, &plugins).listener(show).validate(offline)?;
    say(format_args!("{} is valid", options.package.display()));
    Ok(Exit::Success)
}

fn explain(options: &PackageOptions) -> Result<Exit, Diagnostics> {
    let (package, plugins) = (Package::load(&options.package)?, load_plugins(&options.plugins)?);
    Ok(print(&options.bind(&package, &plugins).explain()?))
}

fn configuration(options: &PackageOptions) -> Result<Exit, Diagnostics> {
    Ok(print(&options.bind(&Package::load(&options.package)?, &Plugins::new()).configuration()?))
}

fn encrypt(recipients: &[String]) -> Exit {
    const MAX_BYTES: u64 = 1 << 20;
    match std::io::read_to_string(std::io::stdin().take(MAX_BYTES + 1)) {
        Ok(value) if value.len() as u64 <= MAX_BYTES => {
            match penstock_host::encrypt(value.trim_end_matches(['\r', '\n']), recipients) {
                Ok(encrypted) => print(&format!("{{encrypted: \"{encrypted}\"}}\n")),
                Err(problems) => refuse(&problems, Exit::Failure),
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
        Ok(value) if json => print(&format!("{}\n", json!({"type": value.type_name, "value": value.text}))),
        Ok(value) => print(&format!("{}\n", value.text.as_deref().unwrap_or("NULL"))),
        Err(problems) => refuse(&problems, Exit::Failure),
    }
}

fn guess(file: &str, options: &PluginOptions) -> Result<Exit, Diagnostics> {
    let node = penstock_host::guess(&load_plugins(options)?, file);
    Ok(node.map_or_else(|problems| refuse(&problems, Exit::Failure), |node| print(&node)))
}

fn list_plugins(options: &PluginOptions, json: bool) -> Result<Exit, Diagnostics> {
    let plugins = load_plugins(options)?;
    if json {
        let list: Vec<_> = (plugins.components())
            .map(|c| json!({"name": c.name(), "kind": c.kind(), "runtime": c.runtime().to_string(), "version": c.version(), "description": c.description()}))
            .collect();
        return Ok(print(&format!("{:#}\n", json!(list))));
    }
    let width = plugins.components().map(|component| component.name().len()).max().unwrap_or(0);
    let lines = plugins
        .components()
        .map(|c| format!("{:width$}  {:12}  {:6}  {}\n", c.name(), c.kind(), c.runtime(), c.description()));
    Ok(print(&lines.collect::<String>()))
}
