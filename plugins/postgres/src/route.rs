//! The way to one server, taken once for a session and again for each request to cancel.

use std::error::Error as _;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::CONNECTION;
use socket2::{SockRef, Socket, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, BufReader};
use tokio::net::{TcpStream, lookup_host};
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{CancelToken, Client};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::settings::{Settings, bad_url, is_socket};
use crate::tls;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

type Stream = Box<dyn Duplex>;
type Handshake = <MakeRustlsConnect as MakeTlsConnect<Stream>>::TlsConnect;
pub type Traffic = tokio_postgres::Connection<Stream, <MakeRustlsConnect as MakeTlsConnect<Stream>>::Stream>;

/// A silent server is given up after a minute.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(30)).with_interval(Duration::from_secs(10)).with_retries(3);

enum Address {
    Tcp(SocketAddr),
    Socket(String),
}

pub struct Route {
    address: Address,
    name: String,
    tls: MakeRustlsConnect,
}

pub fn cannot_connect(settings: &Settings, why: impl std::fmt::Display) -> Error {
    Error::new(CONNECTION, format!("cannot connect to PostgreSQL at {}: {why}", settings.server()))
}

impl Route {
    /// Logs in at the first of the host's addresses that answers.
    pub async fn connect(settings: &Settings, host: &Host) -> Result<(Self, Client, Traffic)> {
        let name = settings.host.as_deref().ok_or_else(|| bad_url("it is empty"))?;
        let tls = MakeRustlsConnect::new(settings.tls.config(host)?);
        let unreachable =
            |cause| cannot_connect(settings, cause).help("check the host and port, and that the server is running");
        let addresses: Vec<_> = match is_socket(name) {
            true => vec![Address::Socket(settings.server())],
            false => lookup_host((name, settings.port)).await.map_err(unreachable)?.map(Address::Tcp).collect(),
        };
        // One silent address must leave time for the others.
        let share = settings.connect_timeout / addresses.len().max(1) as u32;
        let mut failure = io::Error::other("the name has no address");
        for address in addresses {
            match tokio::time::timeout(share, address.open()).await.unwrap_or(Err(io::ErrorKind::TimedOut.into())) {
                Ok((stream, _)) => {
                    let route = Self { address, name: name.into(), tls };
                    let login = settings.login.connect_raw(stream, route.handshake()).await;
                    let (client, traffic) = login.map_err(|cause| refusal(settings, &cause))?;
                    return Ok((route, client, traffic));
                }
                Err(cause) => failure = cause,
            }
        }
        Err(unreachable(failure))
    }

    /// Returns when the server has passed the request on, so that it cannot hit a later statement.
    pub async fn cancel(&self, token: CancelToken) -> io::Result<()> {
        let (stream, twin) = self.address.open().await?;
        token.cancel_query_raw(stream, self.handshake()).await.map_err(io::Error::other)?;
        // The server's only answer is to close the connection.
        self.address.adopt(twin)?.read_to_end(&mut Vec::new()).await.ok();
        Ok(())
    }

    fn handshake(&self) -> Handshake {
        let Ok(handshake) = MakeTlsConnect::<Stream>::make_tls_connect(&mut self.tls.clone(), &self.name);
        handshake
    }
}

impl Address {
    /// A stream, and a second handle on its socket.
    async fn open(&self) -> io::Result<(Stream, Socket)> {
        let socket: Socket = match self {
            Self::Tcp(address) => {
                let stream = TcpStream::connect(address).await?;
                stream.set_nodelay(true)?;
                SockRef::from(&stream).set_tcp_keepalive(&KEEPALIVE)?;
                stream.into_std()?.into()
            }
            #[cfg(unix)]
            Self::Socket(path) => tokio::net::UnixStream::connect(path).await?.into_std()?.into(),
            #[cfg(not(unix))]
            Self::Socket(_) => return Err(io::ErrorKind::Unsupported.into()),
        };
        Ok((self.adopt(socket.try_clone()?)?, socket))
    }

    fn adopt(&self, socket: Socket) -> io::Result<Stream> {
        // The library alone would ask the kernel for 8 KB at a time.
        const READ_AHEAD: usize = 256 << 10;
        Ok(match self {
            #[cfg(unix)]
            Self::Socket(_) => {
                Box::new(BufReader::with_capacity(READ_AHEAD, tokio::net::UnixStream::from_std(socket.into())?))
            }
            _ => Box::new(BufReader::with_capacity(READ_AHEAD, TcpStream::from_std(socket.into())?)),
        })
    }
}

fn refusal(settings: &Settings, error: &tokio_postgres::Error) -> Error {
    if let Some(said) = error.as_db_error() {
        let refused = cannot_connect(settings, said.message());
        return match *said.code() {
            SqlState::INVALID_PASSWORD => refused.help("check the user in `url`, and `password`"),
            SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
                refused.help("check the user in `url`, and what the server's pg_hba.conf asks of it")
            }
            _ => refused,
        };
    }
    let Some(cause) = error.source() else { return cannot_connect(settings, error) };
    match cause.downcast_ref::<io::Error>().and_then(|cause| cause.get_ref()?.downcast_ref()).map(tls::explain) {
        Some((why, help)) => cannot_connect(settings, why).help(help),
        None => match cause.to_string().as_str() {
            "server does not support TLS" => cannot_connect(settings, "it does not offer TLS")
                .help("turn on `ssl` in the server or, on a network that you trust, set `sslmode: disable`"),
            "password missing" => cannot_connect(settings, "it asks for a password").help("give one in `password`"),
            cause => cannot_connect(settings, format!("{error}: {cause}")),
        },
    }
}
