//! A scratch folder to run the command in.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    /// `None` if a signal ended it.
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect(self, exit: i32, stderr: &[&str]) -> Self {
        assert_eq!(self.exit, Some(exit), "{}", self.stderr);
        for part in stderr {
            assert!(self.stderr.contains(part), "{part:?} is not in:\n{}", self.stderr);
        }
        self
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { exit: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The path of a program that `tests/tool` knows, installed on first use.
pub fn tool(name: &str) -> String {
    let found = Ran::from(Command::new(repository().join("tests/tool")).arg(name).output().unwrap());
    found.expect(0, &[]).stdout.trim().into()
}

/// Seeded numbers, each below the one given.
pub fn dice(mut seed: u64) -> impl FnMut(usize) -> usize {
    move |below| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    }
}

/// A package of one task named `load`, from the text of its keys.
pub fn package(task: &str) -> String {
    task.lines().fold("penstock: 1\ntasks:\n  load:\n".to_owned(), |package, line| package + "    " + line + "\n")
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Everything in the folder, hidden files too, in name order.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_penstock"));
        command.args(arguments).current_dir(self.0.path()).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        // The bundles and keys of whoever runs the tests stay out of them.
        command.env("XDG_DATA_HOME", self.path(".data")).env("XDG_CONFIG_HOME", self.path(".config"));
        command.env("PENSTOCK_HISTORY", "off");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn penstock(&self, arguments: &[&str]) -> Ran {
        self.penstock_fed(arguments, Vec::new())
    }

    pub fn penstock_fed(&self, arguments: &[&str], stdin: Vec<u8>) -> Ran {
        feed(&mut self.command(arguments), stdin)
    }
}

/// Runs a command with this on its standard input.
pub fn feed(command: &mut Command, stdin: Vec<u8>) -> Ran {
    let mut child = command.spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    std::thread::spawn(move || pipe.write_all(&stdin));
    child.wait_with_output().unwrap().into()
}
