//! Running the Rust toolchain that is on the path.

use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use crate::exit::{Exit, Refusal};

fn command(program: &str, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments);
    command
}

fn finish(command: &mut Command) -> Result<Output, Refusal> {
    command.output().map_err(|error| {
        let message = format!("cannot run {}: {error}", command.get_program().display());
        let help = format!("install Rust {} or later, from https://rustup.rs", env!("CARGO_PKG_RUST_VERSION"));
        Refusal::new(Exit::Failure, "project.toolchain", message, Some(&help))
    })
}

/// The workspace and its members. It needs no network.
pub fn metadata(folder: &Path) -> Result<Value, Refusal> {
    let output = finish(&mut command("cargo", folder, &["metadata", "--no-deps", "--format-version", "1"]))?;
    serde_json::from_slice(&output.stdout).map_err(|_| {
        let said = String::from_utf8_lossy(&output.stderr);
        let message = format!("cargo cannot read the project: {}", said.trim().trim_start_matches("error: "));
        Refusal::new(Exit::Invalid, "project.invalid", message, None)
    })
}

pub fn require_target(folder: &Path, target: &str) -> Result<(), Refusal> {
    let output = finish(&mut command("rustc", folder, &["--print", "target-libdir", "--target", target]))?;
    if Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).is_dir() {
        return Ok(());
    }
    let message = format!("this Rust toolchain cannot build for the sandbox: it lacks the target {target}");
    Err(Refusal::new(Exit::Failure, "project.toolchain", message, Some(&format!("run `rustup target add {target}`"))))
}

/// Shows cargo's messages and returns its records, or `None` if it failed.
pub fn build(folder: &Path, arguments: &[&str]) -> Result<Option<Vec<Value>>, Refusal> {
    let mut cargo = command("cargo", folder, arguments);
    let output = finish(cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()))?;
    let records = output.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    Ok(output.status.success().then(|| records.collect()))
}

/// Shows all that cargo prints on standard error, and says whether it succeeded.
pub fn run(folder: &Path, arguments: &[&str]) -> Result<bool, Refusal> {
    let mut cargo = command("cargo", folder, arguments);
    Ok(finish(cargo.stdout(std::io::stderr()).stderr(Stdio::inherit()))?.status.success())
}
