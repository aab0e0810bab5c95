//! The `execute-process` task.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use penstock_sdk::prelude::*;

use crate::child;
use crate::listener::{Listener, Stream};

#[properties]
pub struct ExecuteProcess {
    /// A name to find in `PATH`, or a path with a slash, which starts at the package's folder.
    program: FilePath,
    /// Each is one argument, whatever it holds. No shell reads them.
    arguments: Option<Arguments>,
    /// The folder that it runs in. By default, the package's.
    folder: Option<FilePath>,
    /// Environment variables, added to Penstock's own.
    #[serde(default)]
    environment: Map<String>,
    /// Text for its standard input, which is otherwise empty.
    #[serde(default)]
    stdin: String,
    /// A variable for its standard output. Without one, each line is an information event.
    stdout: Option<String>,
    /// A variable for its standard error. Without one, each line is a warning.
    stderr: Option<String>,
    /// A variable for its exit code.
    exit_code: Option<String>,
    /// The exit codes that mean success, or `any`. By default, 0.
    success_codes: Option<SuccessCodes>,
}

// Were it only a list, the host would read an expression's `[a, b]` as two arguments.
#[properties]
#[serde(untagged)]
enum Arguments {
    One(String),
    Several(Vec<String>),
}

#[properties]
#[serde(untagged)]
enum SuccessCodes {
    One(u8),
    Several(Vec<u8>),
    Any(AnyCode),
}

#[properties]
enum AnyCode {
    Any,
}

impl Task for ExecuteProcess {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("execute-process", "Runs a program with a list of arguments, and no shell")
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        for (property, variable) in [("stdout", &task.stdout), ("stderr", &task.stderr), ("exit_code", &task.exit_code)]
        {
            if let Some(Err(error)) = variable.as_ref().map(|name| plan.host().variable(name)) {
                plan.report(error.property([property]));
            }
        }
        if task.stdout.is_some() && task.stdout == task.stderr {
            let message = "`stdout` and `stderr` name one variable, and one would replace the other";
            plan.report(Error::new("property.invalid", message).help("give each its own").property(["stderr"]));
        }
        for name in task.environment.keys().filter(|name| name.is_empty() || name.contains(['=', '\0'])) {
            let message = format!("`{name}` cannot be the name of an environment variable");
            plan.report(Error::new("property.invalid", message).property(["environment", name]));
        }
        if matches!(&task.success_codes, Some(SuccessCodes::Several(codes)) if codes.is_empty()) {
            let error = Error::new("property.invalid", "no exit code would be a success");
            plan.report(error.help("list some, or write `any`").property(["success_codes"]));
        }
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let command = self.command(host)?;
        host.progress(&self.program, 0, Some(1));
        host.go_on()?;
        let running = child::start(command).map_err(|error| self.cannot_start(&error))?;
        let mut output = Listener::new(host, Stream::Output, self.stdout.as_deref());
        let mut errors = Listener::new(host, Stream::Error, self.stderr.as_deref());
        let status = running.attend(host, self.stdin.as_bytes(), [&mut output, &mut errors])?;

        // A failure branch wants the variables too, but a value that does not fit must not hide the failure.
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(-1);
        let set_code = self.exit_code.as_ref().map_or(Ok(()), |name| host.set_variable_text(name, &code.to_string()));
        let stored = set_code.and(output.finish()).and(errors.finish());
        if self.is_success(status) { stored } else { Err(self.failure(status, &errors.last_lines())) }
    }
}

impl ExecuteProcess {
    fn command(&self, host: &Host) -> Result<Command> {
        if self.program.trim().is_empty() {
            return Err(Error::new("process.start", "`program` is empty").property(["program"]));
        }
        let folder = self.folder.as_deref().filter(|folder| !folder.is_empty()).unwrap_or(".");
        // The system's error would be the same as for a missing program.
        if !host.inspect_file(folder)?.is_some_and(|info| info.is_folder) {
            return Err(Error::new("process.start", format!("there is no folder {folder} to run {} in", self.program))
                .property(["folder"]));
        }
        let program =
            if self.program.contains('/') { host.local_path(&self.program)? } else { self.program.to_string() };
        let mut command = Command::new(program);
        match &self.arguments {
            Some(Arguments::One(argument)) => command.arg(argument),
            Some(Arguments::Several(arguments)) => command.args(arguments),
            None => &mut command,
        };
        let folder = host.local_path(folder)?;
        command.env_clear().envs(host.environment()?).env("PWD", &folder).envs(&self.environment).current_dir(folder);
        Ok(command)
    }

    fn cannot_start(&self, error: &std::io::Error) -> Error {
        use std::io::ErrorKind::{NotFound, PermissionDenied};
        let failure = Error::new("process.start", format!("cannot start {}: {error}", self.program));
        let help = match error.kind() {
            NotFound if self.program.contains(' ') => {
                "check the path; `program` is only the program, and the rest goes in `arguments`"
            }
            NotFound if self.program.contains('/') => {
                "check the path; for a script, check its #! line too, which must not end in a Windows line end"
            }
            NotFound => "it is not in PATH; for a file in the package's folder, start the name with ./",
            PermissionDenied => "make it executable, or name its interpreter as the `program`",
            _ => return failure,
        };
        failure.help(help).property(["program"])
    }

    fn is_success(&self, status: ExitStatus) -> bool {
        let Some(code) = status.code().and_then(|code| u8::try_from(code).ok()) else { return false };
        match &self.success_codes {
            None => code == 0,
            Some(SuccessCodes::One(wanted)) => code == *wanted,
            Some(SuccessCodes::Several(wanted)) => wanted.contains(&code),
            Some(SuccessCodes::Any(AnyCode::Any)) => true,
        }
    }

    fn failure(&self, status: ExitStatus, last_lines: &str) -> Error {
        let said =
            if last_lines.is_empty() { String::new() } else { format!("; its standard error ends: {last_lines}") };
        match status.code() {
            Some(code) => Error::new("process.failed", format!("{} ended with exit code {code}{said}", self.program))
                .help("if that code means success, add it to `success_codes`"),
            None => Error::new("process.signal", format!("{} was ended by {status}{said}", self.program)),
        }
    }
}
