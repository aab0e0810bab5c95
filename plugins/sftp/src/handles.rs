//! A file handle may be any bytes, but `russh-sftp` keeps it as text and spoils one that is not UTF-8. So the
//! library is shown each byte of a handle as one character.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};

/// The library's own limit.
const LARGEST_PACKET: u32 = 256 << 10;
/// The handle follows the packet's length, type and number.
const HANDLE_AT: usize = 9;
/// Close, read, write, fstat, fsetstat and readdir.
const REQUESTS_WITH_HANDLE: &[u8] = &[4, 5, 6, 8, 10, 12];
const REPLIES_WITH_HANDLE: &[u8] = &[102];

/// The stream to give the library in place of `server`.
pub fn as_text(server: impl AsyncRead + AsyncWrite + Send + 'static) -> DuplexStream {
    let (outer, inner) = tokio::io::duplex(LARGEST_PACKET as usize);
    let ((from_library, to_library), (from_server, to_server)) = (tokio::io::split(inner), tokio::io::split(server));
    tokio::spawn(forward(from_library, to_server, REQUESTS_WITH_HANDLE, |text| {
        String::from_utf8_lossy(text).chars().map(|character| character as u8).collect()
    }));
    tokio::spawn(forward(from_server, to_library, REPLIES_WITH_HANDLE, |bytes| {
        bytes.iter().copied().map(char::from).collect::<String>().into()
    }));
    outer
}

/// Any fault ends the stream, which fails the requests that wait on it.
async fn forward(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    types: &[u8],
    convert: fn(&[u8]) -> Vec<u8>,
) -> io::Result<()> {
    let mut packet = Vec::new();
    while let Ok(length @ 1..=LARGEST_PACKET) = from.read_u32().await {
        packet.resize(4 + length as usize, 0);
        if from.read_exact(&mut packet[4..]).await.is_err() {
            break;
        }
        if types.contains(&packet[4]) && convert_handle(&mut packet, convert).is_none() {
            break;
        }
        let length = packet.len() as u32 - 4;
        packet[..4].copy_from_slice(&length.to_be_bytes());
        to.write_all(&packet).await?;
    }
    to.shutdown().await
}

fn convert_handle(packet: &mut Vec<u8>, convert: fn(&[u8]) -> Vec<u8>) -> Option<()> {
    let (length, rest) = packet.get(HANDLE_AT..)?.split_first_chunk()?;
    let old = rest.get(..u32::from_be_bytes(*length) as usize)?;
    let (end, new) = (HANDLE_AT + length.len() + old.len(), convert(old));
    packet.splice(HANDLE_AT..end, [&(new.len() as u32).to_be_bytes(), &new[..]].concat());
    Some(())
}

#[cfg(test)]
mod tests {
    use russh_sftp::client::RawSftpSession;

    use super::*;

    #[test]
    fn a_handle_of_any_bytes_goes_back_as_it_came() {
        let handle: Vec<u8> = [0, 0, 1, 0].into_iter().chain(0..=255).collect();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(async {
            let (near, mut server) = tokio::io::duplex(1000);
            let sftp = RawSftpSession::new(as_text(near));
            tokio::spawn(async move {
                sftp.init().await?;
                sftp.write(sftp.opendir(".").await?.handle, 0, vec![7]).await
            });
            let mut request = Vec::new();
            for reply in [vec![2, 0, 0, 0, 3], [&[102, 0, 0, 0, 1], &handle[..]].concat(), Vec::new()] {
                request.resize(server.read_u32().await.unwrap() as usize, 0);
                server.read_exact(&mut request).await.unwrap();
                server.write_all(&[&(reply.len() as u32).to_be_bytes(), &reply[..]].concat()).await.unwrap();
            }
            assert_eq!(request, [&[6, 0, 0, 0, 2], &handle[..], &[0; 8], &[0, 0, 0, 1, 7]].concat());
        });
    }
}
