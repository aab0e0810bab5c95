//! Takes the layers off a message: armour, encryption, compression, signature.

use std::fmt::Debug;
use std::io::{self, BufRead, BufReader, Read};

use penstock_sdk::prelude::*;
use pgp::composed::{DecryptionOptions, Edata, Message, TheRing};
use pgp::types::Seipdv1ReadMode;

use crate::keys::{BYTE_ORDER_MARK, is_binary};
use crate::signature::Signers;
use crate::stream::PIECE_BYTES;
use crate::unlock::Secrets;

/// The most text before the armour.
const LARGEST_PREAMBLE: u64 = 1 << 20;

pub struct Opener {
    pub secrets: Secrets,
    pub signers: Option<Signers>,
    /// The most that compressed content may expand to.
    pub max_bytes: u64,
}

impl Opener {
    /// What `deliver` gets can be trusted only once this has succeeded.
    pub fn open(
        &self,
        mut source: impl BufRead + Debug + Send,
        deliver: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if source.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            source.consume(BYTE_ORDER_MARK.len());
        }
        if source.fill_buf()?.is_empty() {
            return Err(Error::new("pgp.not_encrypted", "the file is empty"));
        }
        if is_binary(source.fill_buf()?) {
            return self.decrypt(Message::from_bytes(source), deliver);
        }
        let mut armour = Armour::find(source)?;
        self.decrypt(Message::from_armor(BufReader::new(&mut armour)).map(|(message, _)| message), deliver)?;
        io::copy(&mut armour, &mut io::sink())?;
        if armour.has_another {
            return Err(Error::new("pgp.unsupported", "the file holds more than one message").help("split it first"));
        }
        Ok(())
    }

    fn decrypt(&self, parsed: pgp::errors::Result<Message>, deliver: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let message = parsed.map_err(|_| not_a_message())?;
        let Message::Encrypted { esk, edata, .. } = &message else {
            return Err(Error::new("pgp.not_encrypted", "the message is not encrypted"));
        };
        if matches!(edata, Edata::SymEncryptedData { .. }) {
            return Err(Error::new("pgp.unprotected", "the message has no integrity protection, so it may be altered")
                .help("ask the sender to turn on the integrity check (MDC)"));
        }
        let session_keys = vec![self.secrets.session_key(esk)?];
        let decrypt_options =
            DecryptionOptions::new().enable_gnupg_aead().set_seipdv1_read_mode(Seipdv1ReadMode::Streaming);
        let ring = TheRing { session_keys, decrypt_options, ..TheRing::default() };
        let (content, _) = message.decrypt_the_ring(ring, true).map_err(|_| self.secrets.damage())?;
        let Message::Compressed { reader, is_nested } = content else { return self.read_out(content, deliver)? };

        // The library's `decompress` would skip padding of any size, unseen by a limit on the output.
        let mut expanded =
            reader.decompress().map_err(|_| self.secrets.damage())?.take(self.max_bytes.saturating_add(1));
        let inner = Message::from_bytes(&mut expanded).map_err(|_| self.secrets.damage());
        let verdict = inner.and_then(|inner| self.read_out(inner, deliver));
        if expanded.limit() == 0 {
            return Err(Error::new("pgp.limit", format!("the message expands to more than {} bytes", self.max_bytes))
                .help("if that is as it should be, raise `max_bytes`"));
        }
        let verdict = verdict?;
        // The integrity check comes at the end of the outer layer.
        let mut reader = expanded.into_inner();
        let drained = reader.get_mut().and_then(|packet| io::copy(packet, &mut io::sink()));
        let ended = drained.and_then(|_| io::copy(&mut Message::Compressed { reader, is_nested }, &mut io::sink()));
        ended.map_err(|_| self.secrets.damage())?;
        verdict
    }

    /// The inner result is the verdict on the signature, which means something only if the message is whole.
    fn read_out(&self, mut message: Message, mut deliver: impl FnMut(&[u8]) -> Result<()>) -> Result<Result<()>> {
        if !matches!(message.literal_data_header(), Ok(Some(_))) {
            return Err(self.secrets.damage());
        }
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        loop {
            piece.clear();
            (&mut message).take(PIECE_BYTES as u64).read_to_end(&mut piece).map_err(|_| self.secrets.damage())?;
            deliver(&piece)?;
            if piece.len() < PIECE_BYTES {
                return Ok(self.signers.as_ref().map_or(Ok(()), |signers| signers.check(&message)));
            }
        }
    }
}

fn not_a_message() -> Error {
    Error::new("pgp.not_encrypted", "the file is not an OpenPGP message, or its start is damaged")
}

/// Armoured text from its first line on. It notices a second message, which the library would ignore.
#[derive(Debug)]
struct Armour<R> {
    source: io::Chain<&'static [u8], R>,
    begun: bool,
    /// How much of `BEGIN` the last bytes were.
    matched: usize,
    has_another: bool,
}

const FIRST_LINE: &[u8] = b"-----BEGIN PGP MESSAGE-----\n";
/// Its first letter occurs once, so a search for it never has to step back.
const BEGIN: &[u8] = b"BEGIN PGP MESSAGE-----";

impl<R: BufRead> Armour<R> {
    /// The library would hold a whole file in memory while it looked for the first line.
    fn find(mut source: R) -> Result<Self> {
        let (mut preamble, mut line) = ((&mut source).take(LARGEST_PREAMBLE), Vec::new());
        while line.trim_ascii() != FIRST_LINE.trim_ascii() {
            line.clear();
            if preamble.read_until(b'\n', &mut line)? == 0 {
                return Err(not_a_message());
            }
        }
        Ok(Self { source: FIRST_LINE.chain(source), begun: false, matched: 0, has_another: false })
    }
}

impl<R: Read> Read for Armour<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(into)?;
        for &byte in &into[..count] {
            self.matched = if byte == BEGIN[self.matched] { self.matched + 1 } else { usize::from(byte == BEGIN[0]) };
            if self.matched == BEGIN.len() {
                (self.has_another, self.begun, self.matched) = (self.begun, true, 0);
            }
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests;
