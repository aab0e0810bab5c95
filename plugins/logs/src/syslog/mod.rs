//! `syslog`: events to a syslog daemon or to journald.

mod record;
mod socket;

use std::io;

use penstock_sdk::LogEntry;
use penstock_sdk::prelude::*;

use self::record::Sender;
use self::socket::{Address, Socket};

#[properties]
pub struct Properties {
    /// `unix` (the default), `udp` or `tcp` for RFC 5424 messages, or `journald` for its native protocol.
    #[serde(default)]
    protocol: Protocol,
    /// The socket of `unix` or `journald`: by default `/dev/log` or `/run/systemd/journal/socket`.
    path: Option<FilePath>,
    /// The server of `udp` or `tcp`.
    host: Option<String>,
    /// Its port, by default 514.
    port: Option<u16>,
    /// The default is `user`.
    #[serde(default)]
    facility: Facility,
    /// The program's name in the log. The default is `penstock`.
    tag: Option<String>,
}

#[properties]
#[derive(Clone, Copy, Default)]
enum Protocol {
    #[default]
    Unix,
    Udp,
    Tcp,
    Journald,
}

#[properties]
#[derive(Clone, Copy, Default)]
enum Facility {
    #[default]
    User = 1,
    Mail,
    Daemon,
    Auth,
    Cron = 9,
    Authpriv,
    Ftp,
    Local0 = 16,
    Local1,
    Local2,
    Local3,
    Local4,
    Local5,
    Local6,
    Local7,
}

pub struct Syslog {
    protocol: Protocol,
    address: Address,
    sender: Sender,
    socket: Option<Socket>,
}

impl LogProvider for Syslog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("syslog", "Sends events to a syslog daemon or to journald")
    }

    fn validate(properties: Properties, _: &mut Plan) -> Result<Self> {
        let address = properties.address()?;
        let tag = properties.tag.unwrap_or("penstock".into());
        if !(1..=48).contains(&tag.len()) || !tag.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::invalid("tag", "a tag is 1 to 48 ASCII letters, digits or signs, with no space"));
        }
        let sender = Sender { facility: properties.facility as u8, tag };
        Ok(Self { protocol: properties.protocol, address, sender, socket: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        if let Address::Unix(path) = &mut self.address {
            *path = host.local_path(path)?;
        }
        self.socket = Some(Socket::open(&self.address).map_err(|error| self.failure(&error))?);
        Ok(())
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        self.socket.take_if(|socket| socket.is_closed());
        for entry in &entries {
            // The sizes are what RFC 5426 asks receivers to take, rsyslog's default, and a datagram that needs
            // no larger buffer than Linux gives.
            let record = match self.protocol {
                Protocol::Udp => self.sender.rfc5424(entry, 2048),
                Protocol::Unix | Protocol::Tcp => self.sender.rfc5424(entry, 8000),
                Protocol::Journald => self.sender.journal(entry, 128 << 10),
            };
            self.send(&record).map_err(|error| self.failure(&error))?;
        }
        Ok(())
    }
}

impl Syslog {
    /// Connects again once, since a daemon may be restarted during a long run.
    fn send(&mut self, record: &[u8]) -> io::Result<()> {
        match self.socket.as_mut().map(|socket| socket.send(record)) {
            Some(Ok(())) => Ok(()),
            Some(Err(error)) if is_timeout(&error) => Err(error),
            _ => self.socket.insert(Socket::open(&self.address)?).send(record),
        }
    }

    fn failure(&self, error: &io::Error) -> Error {
        let cause = if is_timeout(error) { "it did not respond in time".into() } else { error.to_string() };
        Error::new("syslog.unreachable", format!("cannot write to the system log at {}: {cause}", self.address))
            .help("check that its daemon is running, and listens there")
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}

impl Properties {
    fn address(&self) -> Result<Address> {
        let local = |usual: &str| match (&self.host, self.port) {
            (None, None) => Ok(Address::Unix(self.path.as_deref().unwrap_or(usual).into())),
            (Some(_), _) => Err(Error::invalid("host", "`host` needs `protocol: udp` or `protocol: tcp`")),
            (None, Some(_)) => Err(Error::invalid("port", "`port` needs `protocol: udp` or `protocol: tcp`")),
        };
        let remote = |address: fn(String, u16) -> Address| match (&self.path, &self.host) {
            (None, Some(host)) => Ok(address(host.clone(), self.port.unwrap_or(514))),
            (Some(_), _) => Err(Error::invalid("path", "`path` needs `protocol: unix` or `protocol: journald`")),
            (None, None) => Err(Error::invalid("protocol", "this protocol needs a `host`")),
        };
        match self.protocol {
            Protocol::Unix => local("/dev/log"),
            Protocol::Journald => local("/run/systemd/journal/socket"),
            Protocol::Udp => remote(Address::Udp),
            Protocol::Tcp => remote(Address::Tcp),
        }
    }
}
