//! The sockets that a system log listens on.

use std::fmt;
use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(10);

pub enum Address {
    Unix(String),
    Udp(String, u16),
    Tcp(String, u16),
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(path) => f.write_str(path),
            Self::Udp(host, port) | Self::Tcp(host, port) => write!(f, "{host} port {port}"),
        }
    }
}

pub enum Socket {
    Datagram(UnixDatagram),
    Stream(UnixStream),
    Udp(UdpSocket, SocketAddr),
    Tcp(TcpStream),
}

impl Socket {
    pub fn open(address: &Address) -> io::Result<Self> {
        match address {
            Address::Unix(path) => {
                let socket = UnixDatagram::unbound()?;
                socket.set_write_timeout(Some(TIME_LIMIT))?;
                let Err(error) = socket.connect(path) else { return Ok(Self::Datagram(socket)) };
                // Some daemons listen on a stream socket.
                let stream = UnixStream::connect(path).map_err(|_| error)?;
                stream.set_write_timeout(Some(TIME_LIMIT))?;
                Ok(Self::Stream(stream))
            }
            Address::Udp(host, port) => first_that_opens(host, *port, |peer| {
                let socket = match peer {
                    SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
                    SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
                };
                Ok(Self::Udp(socket?, peer))
            }),
            Address::Tcp(host, port) => first_that_opens(host, *port, |peer| {
                let stream = TcpStream::connect_timeout(&peer, TIME_LIMIT)?;
                stream.set_write_timeout(Some(TIME_LIMIT))?;
                Ok(Self::Tcp(stream))
            }),
        }
    }

    /// A write to a TCP connection that the server has closed would succeed once, and be lost.
    pub fn is_closed(&self) -> bool {
        let Self::Tcp(stream) = self else { return false };
        let peeked = stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0]));
        let is_open = peeked.map_or_else(|error| error.kind() == io::ErrorKind::WouldBlock, |count| count > 0);
        stream.set_nonblocking(false).is_err() || !is_open
    }

    pub fn send(&mut self, record: &[u8]) -> io::Result<()> {
        match self {
            Self::Datagram(socket) => socket.send(record).map(drop),
            Self::Stream(stream) => stream.write_all(&[record, b"\n"].concat()),
            Self::Udp(socket, peer) => socket.send_to(record, *peer).map(drop),
            // RFC 6587's octet counting.
            Self::Tcp(stream) => stream.write_all(&[format!("{} ", record.len()).as_bytes(), record].concat()),
        }
    }
}

fn first_that_opens(host: &str, port: u16, open: impl Fn(SocketAddr) -> io::Result<Socket>) -> io::Result<Socket> {
    let mut outcome = Err(io::Error::other("the name has no address"));
    for peer in (host, port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| open(peer));
    }
    outcome
}
