//! What a package says about an FTP server, and the steps up to a session that is ready for work.

use penstock_sdk::prelude::*;
use penstock_sdk::{Secret, TimeSpan};
use suppaftp::types::FileType;
use suppaftp::{FtpError, Mode, RustlsConnector, RustlsFtpStream, Status};

use super::refusal::{NoDataPort, attempt, fault};
use super::session::Session;
use crate::server::{Server, one_line, open_socket};
use crate::tls;

#[properties]
pub struct Properties {
    /// The server's name or address.
    host: String,
    /// 21, or 990 with implicit TLS.
    port: Option<u16>,
    #[serde(default)]
    tls: Tls,
    /// Who logs in: `anonymous` unless given.
    user: Option<String>,
    /// The user's password.
    password: Option<Secret>,
    /// The folder that paths start at: the one the server starts in, unless given.
    root: Option<String>,
    /// A PEM file of authorities to trust beside the system's.
    ca_file: Option<FilePath>,
    /// The limit for each network step: 30s unless given.
    timeout: Option<TimeSpan>,
}

/// When encryption starts. It covers commands and files alike.
#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Tls {
    /// After the greeting. A server that does not offer it is refused.
    #[default]
    Explicit,
    /// With the first byte.
    Implicit,
    /// Never: the password and the files can be read on the way.
    None,
}

pub struct Login {
    host: Host,
    server: Server,
    properties: Properties,
}

impl Login {
    pub fn new(properties: Properties, host: &Host) -> Result<Self> {
        one_line("user", properties.user.as_deref().unwrap_or_default())?;
        one_line("password", properties.password.as_ref().map_or("", Secret::reveal))?;
        one_line("root", properties.root.as_deref().unwrap_or_default())?;
        let port = properties.port.unwrap_or(if properties.tls == Tls::Implicit { 990 } else { 21 });
        Ok(Self { host: host.clone(), server: Server::new(&properties.host, port, properties.timeout)?, properties })
    }

    pub fn open(&self) -> Result<Session> {
        let (server, mut control) = (&self.server, self.connect()?);
        let user = self.properties.user.as_deref().unwrap_or("anonymous");
        let password = self.properties.password.as_ref().map_or("anonymous@", Secret::reveal);
        attempt(server, control.login(user, password))?.map_err(|refusal| {
            Error::new("network.login", format!("{server} refused the login of {user}: {refusal}"))
                .help("check `user` and `password`, and whether the server demands TLS")
        })?;
        let failed = |cause| fault(server, "start a session", cause);
        if self.properties.tls == Tls::Implicit {
            for command in ["PBSZ 0", "PROT P"] {
                control.custom_command(command, &[Status::CommandOk]).map_err(failed)?;
            }
        }
        // Servers that do not know this command mostly speak UTF-8 anyway.
        attempt(server, control.opts("UTF8", Some("ON")))?.ok();
        control.transfer_type(FileType::Binary).map_err(failed)?;
        if let Some(root) = self.properties.root.as_deref().filter(|root| !root.is_empty()) {
            attempt(server, control.cwd(root))?.map_err(|refusal| {
                Error::new("ftp.refused", format!("{server} refused to enter {root}: {refusal}"))
                    .help("check `root`, which must exist")
                    .property(["root"])
            })?;
        }
        let root = control.pwd().map_err(failed)?.replace("\"\"", "\"");
        Ok(Session::new(self.host.clone(), server.clone(), control, root))
    }

    fn connect(&self) -> Result<RustlsFtpStream> {
        let server = &self.server;
        let failed = |cause| fault(server, "start a session", cause);
        let connector = || -> Result<RustlsConnector> {
            Ok(tls::client_config(tls::roots(&self.host, self.properties.ca_file.as_ref())?)?.into())
        };
        let socket = server.connect()?;
        let is_ipv6 = socket.peer_addr().is_ok_and(|address| address.is_ipv6());
        let mut control = match self.properties.tls {
            Tls::None => RustlsFtpStream::connect_with_stream(socket).map_err(failed)?,
            Tls::Implicit => RustlsFtpStream::connect_secure_implicit_with_stream(socket, connector()?, &server.host)
                .map_err(failed)?,
            Tls::Explicit => {
                let plain = RustlsFtpStream::connect_with_stream(socket).map_err(failed)?;
                attempt(server, plain.into_secure(connector()?, &server.host))?.map_err(|refusal| {
                    Error::new("network.tls", format!("{server} does not offer TLS: {refusal}"))
                        .help("write `tls: none` if the password and the files may be read on the way")
                })?
            }
        };
        control.set_mode(if is_ipv6 { Mode::ExtendedPassive } else { Mode::Passive });
        // The address in a passive reply is often a private one, and could be anybody's.
        control.set_passive_nat_workaround(true);
        let timeout = server.timeout;
        Ok(control.passive_stream_builder(move |address| {
            open_socket(address, timeout).map_err(|cause| {
                FtpError::ConnectionError(std::io::Error::other(NoDataPort { port: address.port(), cause }))
            })
        }))
    }
}
