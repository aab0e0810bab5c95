//! From UTF-8 to the file's encoding.

use encoding_rs::{ISO_2022_JP, UTF_16BE, UTF_16LE};
use penstock_sdk::Result;

use crate::encoding::{Encoding, Scheme};
use crate::options::invalid;

pub enum Charset {
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    /// The byte of each character past ASCII, by its number, or 0.
    SingleByte(Vec<u8>),
    EastAsian(&'static encoding_rs::Encoding),
}

impl Charset {
    pub fn new(encoding: &Encoding) -> Result<Self> {
        Ok(match encoding.scheme {
            Scheme::Utf8 => Self::Utf8,
            Scheme::SingleByte(ref characters) => {
                let highest = characters.iter().flatten().max().map_or(0, |character| *character as usize);
                let mut bytes = vec![0; highest + 1];
                for (byte, character) in (0x80..=0xFF).zip(characters.iter()) {
                    character.iter().for_each(|character| bytes[*character as usize] = byte);
                }
                Self::SingleByte(bytes)
            }
            Scheme::MultiByte(utf16) if [UTF_16LE, UTF_16BE].contains(&utf16) => {
                Self::Utf16 { big_endian: utf16 == UTF_16BE }
            }
            // Its bytes mean what earlier escapes say, so pieces that were encoded apart cannot be joined.
            Scheme::MultiByte(stateful) if stateful == ISO_2022_JP => {
                return Err(invalid(["encoding"], "ISO-2022-JP cannot be written").help("use shift_jis or euc-jp"));
            }
            Scheme::MultiByte(other) => Self::EastAsian(other),
        })
    }

    pub fn is_unicode(&self) -> bool {
        matches!(self, Self::Utf8 | Self::Utf16 { .. })
    }

    /// The first character of `text` that would not read back as itself.
    pub fn first_lacking(&self, text: &str) -> Option<char> {
        match self {
            Self::SingleByte(bytes) if !text.is_ascii() => text.chars().find(|character| {
                !character.is_ascii() && bytes.get(*character as usize).is_none_or(|byte| *byte == 0)
            }),
            Self::EastAsian(encoding) => {
                // The encoders swap a few characters for their like, such as ¥ for a backslash.
                let survives = |text: &str| encoding.decode_without_bom_handling(&encoding.encode(text).0).0 == text;
                let lacks = |character: &char| !survives(character.encode_utf8(&mut [0; 4]));
                if survives(text) { None } else { text.chars().find(lacks) }
            }
            _ => None,
        }
    }

    /// Encodes UTF-8 that has no [lacking](Self::first_lacking) character.
    pub fn encode(&self, utf8: Vec<u8>) -> Result<Vec<u8>> {
        let text = || simdutf8::basic::from_utf8(&utf8);
        Ok(match self {
            Self::Utf16 { big_endian } => {
                let mut units = vec![0; utf8.len()];
                let length = encoding_rs::mem::convert_str_to_utf16(text()?, &mut units);
                let bytes = |unit: &u16| if *big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() };
                units[..length].iter().map(bytes).collect::<Vec<_>>().into_flattened()
            }
            Self::SingleByte(bytes) if !utf8.is_ascii() => {
                let (mut rest, mut encoded) = (text()?, Vec::with_capacity(utf8.len()));
                loop {
                    let (ascii, other) = rest.split_at(encoding_rs::Encoding::ascii_valid_up_to(rest.as_bytes()));
                    encoded.extend_from_slice(ascii.as_bytes());
                    let Some(character) = other.chars().next() else { break encoded };
                    encoded.push(bytes[character as usize]);
                    rest = &other[character.len_utf8()..];
                }
            }
            Self::EastAsian(encoding) if !utf8.is_ascii() => encoding.encode(text()?).0.into_owned(),
            _ => utf8,
        })
    }
}
