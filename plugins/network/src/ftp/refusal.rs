//! What to make of an FTP command that did not succeed.

use std::fmt;

use penstock_sdk::{Error, Result};
use suppaftp::{FtpError, FtpResult};

use crate::server::{Server, quoted};

/// A server's no, after which the session can go on.
pub struct Refusal {
    pub code: u32,
    reply: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reply)
    }
}

impl Refusal {
    /// The server does not know the command, or does not allow it to anyone.
    pub fn is_unsupported(&self) -> bool {
        matches!(self.code, 500 | 502 | 504)
    }

    /// 550 stands for both missing and forbidden, so only its words can hint at the latter.
    pub fn may_be_forbidden(&self) -> bool {
        let reply = self.reply.to_lowercase();
        self.code != 550 || ["denied", "permission", "not allowed"].iter().any(|words| reply.contains(words))
    }

    pub fn into_error(self, server: &Server, action: &str) -> Error {
        Error::new("ftp.refused", format!("{server} refused to {action}: {self}")).help(match self.code {
            400..=499 => "the server calls this temporary, so the task's `retry` may get past it",
            _ => "check that the folder exists, that this user may do that, and that the server has room",
        })
    }
}

/// Parts a server's refusal from a failure of the line. 421 is the server hanging up.
pub fn attempt<T>(server: &Server, outcome: FtpResult<T>) -> Result<Result<T, Refusal>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(FtpError::UnexpectedResponse(response)) => {
            let reply = quoted(&String::from_utf8_lossy(&response.body));
            let refusal = Refusal { code: reply.get(..3).and_then(|code| code.parse().ok()).unwrap_or(0), reply };
            if refusal.code == 421 { Err(refusal.into_error(server, "go on")) } else { Ok(Err(refusal)) }
        }
        Err(FtpError::ConnectionError(cause)) if cause.get_ref().is_some_and(|inner| inner.is::<NoDataPort>()) => {
            Err(Error::new("ftp.data_port", format!("{server} answers, but {cause}"))
                .help("let the server's range of passive ports through the firewalls between"))
        }
        Err(FtpError::ConnectionError(cause)) => Err(server.fault(&cause)),
        Err(cause) => Err(server.garbled(&cause)),
    }
}

/// The error for any failure to do `action`.
pub fn fault(server: &Server, action: &str, cause: FtpError) -> Error {
    match attempt::<std::convert::Infallible>(server, Err(cause)) {
        Ok(Err(refusal)) => refusal.into_error(server, action),
        Err(error) => error,
    }
}

/// The commonest fault in FTP, which is worth telling from a server that is down.
#[derive(Debug)]
pub struct NoDataPort {
    pub port: u16,
    pub cause: std::io::Error,
}

impl fmt::Display for NoDataPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its data port {} cannot be reached: {}", self.port, self.cause)
    }
}

impl std::error::Error for NoDataPort {}
