//! The far end of a connection, and what to say when it cannot be reached.

use std::error::Error as Cause;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, iter, thread};

use penstock_sdk::{Error, Result, TimeSpan};

use crate::tls;

/// The `timeout` property, checked.
pub fn time_limit(timeout: Option<TimeSpan>) -> Result<Duration> {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    let limit = timeout.map_or(Duration::from_secs(30), |span| span.0);
    if limit.is_zero() || limit > LONGEST {
        return Err(Error::invalid("timeout", "`timeout` must be more than zero and at most a day")
            .help("it limits each network step, and not the whole transfer"));
    }
    Ok(limit)
}

/// Refuses text that would end a command or header early. It may be a secret, so it is not shown.
pub fn one_line(property: &str, text: &str) -> Result<()> {
    if text.contains(char::is_control) {
        return Err(Error::invalid(property, format!("`{property}` holds a line end or another control character")));
    }
    Ok(())
}

/// A server's own words, made fit for one line of a message.
pub fn quoted(reply: &str) -> String {
    const LONGEST_SHOWN: usize = 300;
    let words: Vec<_> = reply.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    words.join(" ").chars().take(LONGEST_SHOWN).collect()
}

#[derive(Clone)]
pub struct Server {
    /// A name, or an address without brackets.
    pub host: String,
    pub port: u16,
    pub timeout: Duration,
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl Server {
    /// From the `host`, `port` and `timeout` properties.
    pub fn new(host: &str, port: u16, timeout: Option<TimeSpan>) -> Result<Self> {
        let bare = host.trim_matches(['[', ']']);
        let host = match url::Host::parse(host) {
            _ if bare.parse::<IpAddr>().is_ok() => bare.into(),
            Ok(name) => name.to_string(),
            // The text is not shown, as a pasted URL may hold a password.
            Err(_) => {
                return Err(Error::invalid("host", "`host` is not a host name or an address")
                    .help("write only the name, such as files.example.com, and give the port in `port`"));
            }
        };
        if port == 0 {
            return Err(Error::invalid("port", "`port` must be from 1 to 65535"));
        }
        Ok(Self { host, port, timeout: time_limit(timeout)? })
    }

    pub fn of_url(url: &url::Url, timeout: Duration) -> Self {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).into();
        Self { host, port: url.port_or_known_default().unwrap_or_default(), timeout }
    }

    /// The system's resolver takes no time limit, so it runs on a thread that can be left behind.
    pub fn addresses(&self) -> Result<Vec<SocketAddr>> {
        let (name, (sender, receiver)) = ((self.host.clone(), self.port), mpsc::channel());
        thread::Builder::new().spawn(move || sender.send(name.to_socket_addrs()))?;
        match receiver.recv_timeout(self.timeout) {
            Ok(found) => Ok(found.map_err(|cause| self.unknown(&cause))?.collect()),
            Err(_) => Err(self.unknown(&format_args!("the name lookup took more than {:?}", self.timeout))),
        }
    }

    pub fn connect(&self) -> Result<TcpStream> {
        let mut failure = self.unknown(&"the name has no address");
        for address in self.addresses()? {
            match open_socket(address, self.timeout) {
                Ok(socket) => return Ok(socket),
                Err(cause) => failure = self.fault(&cause),
            }
        }
        Err(failure)
    }

    /// How long to wait for the answer to a goodbye, which changes nothing.
    pub fn farewell(&self) -> Duration {
        self.timeout.min(Duration::from_secs(1))
    }

    pub fn unknown(&self, cause: &dyn fmt::Display) -> Error {
        Error::new("network.unknown_host", format!("cannot find {self}: {cause}"))
            .help("check the spelling of the host, and this machine's name service")
    }

    pub fn silent(&self) -> Error {
        Error::new("network.timeout", format!("{self} did not answer within {:?}", self.timeout))
            .help("check the port, the kind of TLS it expects and any firewall between, or raise `timeout`")
    }

    pub fn garbled(&self, cause: &dyn fmt::Display) -> Error {
        Error::new("network.protocol", format!("cannot understand {self}: {}", quoted(&cause.to_string())))
            .help("check that the port is the right one, and the kind of TLS it expects")
    }

    /// Explains a failure below the protocol, from the deepest cause that says something.
    pub fn fault(&self, error: &(dyn Cause + 'static)) -> Error {
        if let Some(cause) = causes(error).find_map(|cause| cause.downcast_ref()) {
            return tls::fault(self, cause);
        }
        let Some(cause) = causes(error).find_map(|cause| cause.downcast_ref::<io::Error>()) else {
            return self.garbled(error);
        };
        match cause.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => self.silent(),
            ErrorKind::ConnectionRefused => Error::new("network.refused", format!("{self} refused the connection"))
                .help("check the host and the port, and that the server is running"),
            ErrorKind::UnexpectedEof
            | ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe => self.hung_up(),
            _ => Error::new("network.failed", format!("cannot talk to {self}: {cause}"))
                .help("check the host, and this machine's route to it"),
        }
    }

    pub fn hung_up(&self) -> Error {
        Error::new("network.broken", format!("{self} closed the connection too early"))
            .help("try again, as the task's `retry` can; if it goes on, look in the server's log")
    }
}

/// An error and all that lies beneath it. `io::Error::source` alone would skip the error that it wraps.
fn causes<'a>(error: &'a (dyn Cause + 'static)) -> impl Iterator<Item = &'a (dyn Cause + 'static)> {
    iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// A socket on which no step takes longer than `timeout`.
pub fn open_socket(address: SocketAddr, timeout: Duration) -> io::Result<TcpStream> {
    let socket = TcpStream::connect_timeout(&address, timeout)?;
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))?;
    socket.set_nodelay(true)?;
    Ok(socket)
}
