//! A real server for one test, on a free loopback port.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::folder::{repository, tool};

/// Killed when dropped.
pub struct Server {
    pub port: u16,
    child: Child,
}

/// A port that nothing listens on.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    /// Starts the command that `command` makes for a port, and waits until it listens there.
    pub fn start(command: impl FnOnce(u16) -> Command) -> Self {
        let port = free_port();
        let child = command(port).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let (mut server, started) = (Self { port, child }, Instant::now());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(server.child.try_wait().unwrap(), None, "the server ended before it listened");
            assert!(started.elapsed() < Duration::from_secs(120), "the server does not listen");
            std::thread::sleep(Duration::from_millis(50));
        }
        server
    }

    /// Runs `tests/servers/SCRIPT PORT ARGUMENTS…`.
    pub fn python(script: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(tool("python"));
        command.arg(repository().join("tests/servers").join(script));
        Self::start(|port| {
            command.arg(port.to_string()).args(arguments);
            command
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
