//! Runs Python, pip and componentize-py.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::{PATH, Project, make_if_changed, sdk};
use crate::exit::{Exit, Refusal};
use crate::say;

/// The version of Python in componentize-py's guests.
const GUEST_PYTHON: &str = "3.14";
const NEEDS_PYTHON: &str = "install Python 3.11 or later as `python3`, or name it in PENSTOCK_PYTHON";
/// What `unittest` exits with when it finds no test.
const NO_TESTS: i32 = 5;

fn python() -> Command {
    Command::new(std::env::var_os("PENSTOCK_PYTHON").unwrap_or("python3".into()))
}

fn output(command: &mut Command) -> Result<Output, Refusal> {
    command.stdin(Stdio::null()).output().map_err(|error| {
        let message = format!("cannot start {}: {error}", command.get_program().display());
        Refusal::new(Exit::Failure, "project.toolchain", message, Some(NEEDS_PYTHON))
    })
}

/// Runs a command that says nothing unless it fails.
fn quietly(command: &mut Command, code: &str, failure: &str, help: &str) -> Result<(), Refusal> {
    let Output { status, stdout, stderr } = output(command)?;
    if status.success() {
        return Ok(());
    }
    say(String::from_utf8_lossy(&[stdout, stderr].concat()).trim());
    Err(Refusal::new(Exit::Failure, code, failure, Some(help)))
}

/// The inner error is a mistake in the file.
pub fn read_toml(path: &Path) -> Result<Result<Value, String>, Refusal> {
    const SCRIPT: &str = "import json, sys, tomllib\n\
                          try: print(json.dumps(tomllib.load(open(sys.argv[1], 'rb')), default=str))\n\
                          except (OSError, ValueError) as error: print(json.dumps(str(error)))";
    let mut python = python();
    match serde_json::from_slice(&output(python.args(["-I", "-c", SCRIPT]).arg(path))?.stdout) {
        Ok(Value::String(mistake)) => Ok(Err(mistake)),
        Ok(table) => Ok(Ok(table)),
        Err(_) => {
            let message = format!("{} is older than Python 3.11, or does not work", python.get_program().display());
            Err(Refusal::new(Exit::Failure, "project.toolchain", message, Some(NEEDS_PYTHON)))
        }
    }
}

fn pip_install(environment: &Path) -> Command {
    let mut pip = Command::new(environment.join("bin/python"));
    pip.args(["-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:"]);
    pip
}

/// The virtual environment in the user's cache that holds componentize-py, made on first use.
fn environment(project: &Path) -> Result<PathBuf, Refusal> {
    let requirements = project.join(sdk::FOLDER).join("requirements.txt");
    let pinned = std::fs::read_to_string(&requirements).map_err(|it| Refusal::of_file("read", &requirements, &it))?;
    let cache = dirs::cache_dir().unwrap_or_else(|| project.join("build")).join("penstock");
    let folder = cache.join(pinned.trim().replace("==", "-"));
    // Held to the end, since two builds may start together.
    let lock = std::fs::create_dir_all(&cache).and_then(|()| File::create(folder.with_added_extension("lock")));
    let _lock =
        lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|it| Refusal::of_file("write", &cache, &it))?;
    // A virtual environment breaks when the Python that made it goes.
    let made_by = output(python().args(["-I", "-c", "import sys; print(sys.base_prefix, sys.version)"]))?.stdout;
    make_if_changed(&folder, &String::from_utf8_lossy(&made_by), || {
        say(format_args!("installing {} in {}", pinned.trim(), folder.display()));
        let help = "install Python's venv module; on Debian and Ubuntu, that is the package python3-venv";
        let mut venv = python();
        venv.args(["-I", "-m", "venv", "--clear"]).arg(&folder);
        quietly(&mut venv, "project.toolchain", "cannot make a virtual environment", help)?;
        let (failure, help) = ("cannot install componentize-py", "check that pip can reach its package index");
        quietly(pip_install(&folder).arg("-r").arg(&requirements), "project.toolchain", failure, help)
    })?;
    Ok(folder)
}

/// Takes only wheels that are for every platform, which hold no compiled code.
pub fn install_packages(project: &Path, dependencies: &[String], target: &Path) -> Result<(), Refusal> {
    if dependencies.is_empty() {
        return Ok(());
    }
    let mut pip = pip_install(&environment(project)?);
    say(format_args!("installing {}", dependencies.join(", ")));
    pip.args(["--platform", "any", "--implementation", "py", "--abi", "none", "--python-version", GUEST_PYTHON]);
    pip.args(["--no-compile", "--target"]).arg(target).arg("--").args(dependencies).current_dir(project);
    let help = "each needs a wheel of pure Python (py3-none-any), as do its own dependencies; one with a C extension, \
                such as numpy or pandas, cannot run in the sandbox";
    quietly(&mut pip, "project.dependency", "cannot install the dependencies", help)
}

pub fn componentize(project: &Project, wasm: &Path) -> Result<(), Refusal> {
    let (environment, sdk) = (environment(&project.folder)?, project.folder.join(sdk::FOLDER));
    let mut tool = Command::new(environment.join("bin/componentize-py"));
    // It adds this environment's packages to the path, and would otherwise look for the user's.
    tool.env("VIRTUAL_ENV", &environment).env_remove("PYTHONPATH").env("RUST_BACKTRACE", "0");
    tool.current_dir(&project.folder).arg("-d").arg(sdk.join("wit")).arg("-d").arg(sdk.join("world.wit"));
    tool.args(["-w", "penstock:python/guest", "componentize", "penstock_guest", "-o"]).arg(wasm);
    let Output { status, stderr, .. } = output(tool.args(PATH.iter().flat_map(|folder| ["-p", folder])))?;
    if status.success() {
        return Ok(());
    }
    say(authors_part(&String::from_utf8_lossy(&stderr)));
    let help = "correct the error above; the build imports src/plugin.py, in a Python without C extensions of its own";
    Err(Refusal::new(Exit::Failure, "project.build", format!("{} does not build", project.name), Some(help)))
}

/// The guest's traceback, without the tool's own around it, and with the paths that the author knows.
fn authors_part(errors: &str) -> String {
    let inner = errors.split_once("AssertionError: ").map_or(errors, |(_, inner)| inner);
    let inner = inner.split("\nCaused by:").next().unwrap_or(inner).trim();
    let rename =
        |text: String, (number, folder)| text.replace(&format!("File \"/{number}/"), &format!("File \"{folder}/"));
    PATH.iter().enumerate().fold(inner.into(), rename)
}

pub fn run_unittest(project: &Path) -> Result<bool, Refusal> {
    let mut python = python();
    python.args(["-m", "unittest", "discover", "tests"]).current_dir(project).env("PYTHONPATH", PATH.join(":"));
    let status = output(python.stdout(std::io::stderr()).stderr(Stdio::inherit()))?.status;
    Ok(status.success() || status.code() == Some(NO_TESTS))
}
