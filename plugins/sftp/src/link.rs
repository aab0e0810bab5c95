//! Waits for the server, within the time limit, and words what goes wrong.

use std::io;
use std::time::Duration;

use penstock_sdk::prelude::*;
use russh_sftp::client::error::Error as SftpError;
use russh_sftp::protocol::StatusCode;
use tokio::runtime::{Builder, Runtime};

use crate::properties::Properties;

/// Runs the network only while a call waits, on that call's thread.
pub struct Link {
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    timeout: Duration,
    pub address: String,
}

/// Why a step failed.
#[derive(Debug)]
pub enum Fault {
    Silence,
    Lost,
    /// The server's answer to a request about a file.
    Status(StatusCode, String),
    Other(String),
}

impl Link {
    pub fn new(properties: &Properties) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
        Ok(Self { runtime: Some(runtime), timeout: properties.timeout(), address: properties.address() })
    }

    pub fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is there until the drop")
    }

    pub fn wait<T, E: Into<Fault>>(&self, step: impl Future<Output = Result<T, E>>) -> Result<T, Fault> {
        let limited = self.runtime().block_on(async { tokio::time::timeout(self.timeout, step).await });
        limited.map_err(|_| Fault::Silence)?.map_err(Into::into)
    }

    /// `action` is worded to stand between "cannot" and the address, as in "log in to".
    pub fn error(&self, action: &str, fault: Fault) -> Error {
        let error = |code, cause: &str| Error::new(code, format!("cannot {action} {}: {cause}", self.address));
        match fault {
            Fault::Silence => error("sftp.timeout", &format!("no answer within {:?}", self.timeout))
                .help("check the host and port, or raise the connection's `timeout`"),
            Fault::Lost => error("sftp.disconnected", "the connection was lost"),
            Fault::Status(StatusCode::PermissionDenied, _) => error("sftp.denied", "permission denied"),
            Fault::Status(code, text) => {
                let text = if text.is_empty() { code.to_string() } else { text };
                error("sftp.refused", &format!("the server answered {text:?}"))
            }
            Fault::Other(cause) => error("sftp.failed", &cause),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // A plain drop would wait for a name lookup that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Fault {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Status(StatusCode::NoSuchFile, _))
    }

    pub fn is_end(&self) -> bool {
        matches!(self, Self::Status(StatusCode::Eof, _))
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        match error.kind() {
            BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => Self::Lost,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<russh::Error> for Fault {
    fn from(error: russh::Error) -> Self {
        use russh::Error::{Disconnect, HUP, IO, RecvError, SendError, Version};
        match error {
            Disconnect | HUP | RecvError | SendError => Self::Lost,
            IO(error) => error.into(),
            Version => Self::Other("it is not an SSH server (FTPS needs an `ftp` connection)".into()),
            error => Self::Other(error.to_string()),
        }
    }
}

impl From<SftpError> for Fault {
    fn from(error: SftpError) -> Self {
        match error {
            SftpError::Status(status) => Self::Status(status.status_code, status.error_message),
            // The library reports a closed channel as the latter.
            SftpError::IO(_) | SftpError::UnexpectedBehavior(_) => Self::Lost,
            error => Self::Other(error.to_string()),
        }
    }
}
