//! Character encodings, by label or Windows code page.

use encoding_rs::DecoderResult;
use penstock_sdk::{Error, Result};

/// Stands in decoded text for bytes that the encoding does not allow. It is not UTF-8 either, so
/// the row that holds it is rejected.
const INVALID: u8 = 0xFF;

#[derive(Clone)]
pub struct Encoding {
    /// A label that [`Encoding::new`] accepts.
    pub name: String,
    pub scheme: Scheme,
}

#[derive(Clone)]
pub enum Scheme {
    Utf8,
    /// ASCII, and these characters for the bytes from 0x80 up.
    SingleByte(Box<[Option<char>; 128]>),
    /// UTF-16 and the East Asian encodings.
    MultiByte(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// Reads the `encoding` property, which defaults to UTF-8.
    pub fn new(label: Option<&str>) -> Result<Self> {
        let written = label.unwrap_or("utf-8");
        let label = written.trim().to_ascii_lowercase();
        let digits = ["cp", "ibm", "windows-"].iter().find_map(|prefix| label.strip_prefix(prefix)).unwrap_or(&label);
        let page = digits.parse::<u16>().ok();
        let oem = page.and_then(|page| oem_cp::code_table::DECODING_TABLE_CP_MAP.get(&page));
        // The web's labels, which encoding_rs follows, take ISO-8859-1 and ASCII to mean Windows-1252.
        let found = match (label.replace(['-', '_', ' '], "").as_str(), page, oem) {
            ("iso88591" | "latin1" | "l1", ..) | (_, Some(28591 | 819), _) => {
                Some(Self::single_byte("ISO-8859-1", |byte| Some(byte.into())))
            }
            ("ascii" | "usascii", ..) | (_, Some(20127), _) => Some(Self::single_byte("ASCII", |_| None)),
            (_, Some(page), Some(table)) => {
                Some(Self::single_byte(&format!("cp{page}"), |byte| table.decode_char_checked(byte)))
            }
            (_, Some(page), None) => codepage::to_encoding_no_replacement(page).map(Self::standard),
            _ => encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self::standard),
        };
        found.ok_or_else(|| {
            Error::new("property.invalid", format!("there is no encoding `{written}`"))
                .property(["encoding"])
                .help("use a name such as utf-8, utf-16le, windows-1252 or shift_jis, or a code page such as 850")
        })
    }

    /// The encoding that a byte order mark at the start of `bytes` names, and the mark's length.
    pub fn for_bom(bytes: &[u8]) -> Option<(Self, usize)> {
        encoding_rs::Encoding::for_bom(bytes).map(|(encoding, length)| (Self::standard(encoding), length))
    }

    fn standard(encoding: &'static encoding_rs::Encoding) -> Self {
        if encoding.is_single_byte() {
            let decode = |byte| encoding.decode_without_bom_handling_and_without_replacement(&[byte])?.chars().next();
            return Self::single_byte(encoding.name(), decode);
        }
        let scheme = if encoding == encoding_rs::UTF_8 { Scheme::Utf8 } else { Scheme::MultiByte(encoding) };
        Self { name: encoding.name().into(), scheme }
    }

    fn single_byte(name: &str, decode: impl Fn(u8) -> Option<char>) -> Self {
        let table = std::array::from_fn(|index| decode(0x80 + index as u8));
        Self { name: name.into(), scheme: Scheme::SingleByte(Box::new(table)) }
    }

    /// How many bytes `text` was decoded from. Not known for [`Scheme::MultiByte`].
    pub fn encoded_len(&self, text: &[u8]) -> usize {
        match self.scheme {
            Scheme::SingleByte(_) if !text.is_ascii() => text.iter().filter(|byte| starts_character(**byte)).count(),
            _ => text.len(),
        }
    }

    pub fn decoder(&self) -> Decoder {
        match &self.scheme {
            Scheme::Utf8 => Decoder::Utf8,
            Scheme::SingleByte(table) => Decoder::SingleByte(table.clone()),
            Scheme::MultiByte(encoding) => Decoder::MultiByte(encoding.new_decoder_without_bom_handling()),
        }
    }
}

/// Whether a byte of UTF-8 is the first of its character.
pub fn starts_character(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

pub enum Decoder {
    Utf8,
    SingleByte(Box<[Option<char>; 128]>),
    MultiByte(encoding_rs::Decoder),
}

impl Decoder {
    /// Appends the next bytes as UTF-8, except that what is invalid stays invalid.
    pub fn decode(&mut self, mut bytes: &[u8], last: bool, text: &mut Vec<u8>) {
        match self {
            Self::Utf8 => text.extend_from_slice(bytes),
            Self::SingleByte(table) => loop {
                let (ascii, rest) = bytes.split_at(encoding_rs::Encoding::ascii_valid_up_to(bytes));
                text.extend_from_slice(ascii);
                let Some((byte, rest)) = rest.split_first() else { return };
                match table[usize::from(byte & 0x7F)] {
                    Some(character) => text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
                    None => text.push(INVALID),
                }
                bytes = rest;
            },
            Self::MultiByte(decoder) => {
                let mut piece = [0; 16 << 10];
                loop {
                    let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut piece, last);
                    text.extend_from_slice(&piece[..written]);
                    bytes = &bytes[read..];
                    match result {
                        DecoderResult::InputEmpty => return,
                        DecoderResult::OutputFull => {}
                        DecoderResult::Malformed(..) => text.push(INVALID),
                    }
                }
            }
        }
    }
}
