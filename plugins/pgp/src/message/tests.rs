use pgp::composed::{ArmorOptions, MessageBuilder};
use pgp::crypto::aead::{AeadAlgorithm, ChunkSize};
use pgp::crypto::hash::HashAlgorithm;
use pgp::crypto::sym::SymmetricKeyAlgorithm::AES128;
use pgp::types::{CompressionAlgorithm, StringToKey};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::*;

const PASSPHRASE: &str = "sesame";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    Compressed,
    Armoured,
    Aead,
}

const FORMS: [Form; 4] = [Form::Plain, Form::Compressed, Form::Armoured, Form::Aead];

fn content(length: usize) -> Vec<u8> {
    let mut random = StdRng::seed_from_u64(length as u64);
    (0..length).map(|_| random.r#gen()).collect()
}

fn seal(content: &[u8], form: Form) -> Vec<u8> {
    let mut random = StdRng::seed_from_u64(1);
    let quick = StringToKey::new_iterated(&mut random, HashAlgorithm::Sha256, 0);
    let mut builder = MessageBuilder::from_reader("", content);
    builder.partial_chunk_size(512).unwrap();
    if form == Form::Aead {
        let mut builder = builder.seipd_v2(&mut random, AES128, AeadAlgorithm::Ocb, ChunkSize::default());
        builder.encrypt_with_password(&mut random, quick, &PASSPHRASE.into()).unwrap();
        return builder.to_vec(random).unwrap();
    }
    let mut builder = builder.seipd_v1(&mut random, AES128);
    builder.encrypt_with_password(quick, &PASSPHRASE.into()).unwrap();
    if form == Form::Compressed {
        builder.compression(CompressionAlgorithm::ZIP);
    }
    match form {
        Form::Armoured => builder.to_armored_string(random, ArmorOptions::default()).unwrap().into(),
        _ => builder.to_vec(random).unwrap(),
    }
}

fn open(message: &[u8]) -> Result<Vec<u8>, String> {
    let secrets = Secrets { keys: Vec::new(), password: PASSPHRASE.into() };
    let mut content = Vec::new();
    let opened = Opener { secrets, signers: None, max_bytes: 1 << 20 }.open(message, |piece| {
        content.extend(piece);
        Ok(())
    });
    opened.map(|()| content).map_err(|error| error.code().into())
}

#[test]
fn a_message_opens_whatever_its_length() {
    for form in FORMS {
        for length in [0, 1, 505, 506, 507, 8192] {
            assert_eq!(open(&seal(&content(length), form)), Ok(content(length)), "{form:?} {length}");
        }
    }
    assert_eq!(open(&seal(&vec![7; PIECE_BYTES], Form::Compressed)), Ok(vec![7; PIECE_BYTES]));
}

#[test]
fn no_change_or_cut_gives_other_content() {
    let content = content(40);
    for form in FORMS {
        let message = seal(&content, form);
        for place in 0..message.len() {
            let mut changed = message.clone();
            changed[place] ^= 1 << (place % 3);
            for damaged in [&changed, &message[..place]] {
                // Armour, and a redundant length in the AEAD key packet, can change and leave the content whole.
                let is_slack = form == Form::Armoured || (form == Form::Aead && place < 8);
                let is_harmless = |opened| is_slack && opened == content;
                assert!(open(damaged).ok().is_none_or(is_harmless), "{form:?} at {place}");
            }
        }
    }
}

/// The library holds a short message whole, and checks it before it gives out any content.
#[test]
fn the_end_of_a_long_message_is_checked() {
    for form in [Form::Plain, Form::Compressed, Form::Aead] {
        let message = seal(&content(20_000), form);
        for back in [1, 20, 21, 22, 23, 600] {
            let (mut changed, place) = (message.clone(), message.len() - back);
            changed[place] ^= 1;
            assert_eq!(open(&changed), Err("pgp.damaged".into()), "{form:?} {back}");
            assert_eq!(open(&message[..place]), Err("pgp.damaged".into()), "{form:?} {back}");
        }
    }
}

#[test]
fn a_second_message_is_not_dropped_in_silence() {
    for form in FORMS {
        assert!(open(&seal(b"one", form).repeat(2)).is_err(), "{form:?}");
    }
}

#[test]
fn armour_may_be_saved_from_a_mail() {
    let text = String::from_utf8(seal(b"one", Form::Armoured)).unwrap();
    for saved in [format!("\u{feff}{text}"), format!("Hello,\n-----\n{text}\nRegards\n"), text.trim_end().into()] {
        assert_eq!(open(saved.as_bytes()), Ok(b"one".into()), "{saved}");
        assert_eq!(open(saved.replace('\n', "\r\n").as_bytes()), Ok(b"one".into()), "{saved}");
    }
}
