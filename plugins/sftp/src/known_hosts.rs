//! Finds a server in OpenSSH's `known_hosts` format.

use ring::hmac;
use russh::keys::PublicKey;
use russh::keys::ssh_key::known_hosts::{Entry, HostPatterns, Marker};

pub struct Known {
    pub line: usize,
    pub key: PublicKey,
    pub revoked: bool,
}

/// What the file calls a server.
pub fn name(host: &str, port: u16) -> String {
    if port == 22 { host.to_lowercase() } else { format!("[{}]:{port}", host.to_lowercase()) }
}

/// The keys listed for `name`. As in OpenSSH, a line that cannot be read is passed over.
pub fn find(text: &str, name: &str) -> Vec<Known> {
    let known = |(line, text): (usize, &str)| {
        let entry: Entry = Some(text.trim()).filter(|text| !text.starts_with('#'))?.parse().ok()?;
        let applies = entry.marker() != Some(&Marker::CertAuthority) && covers(entry.host_patterns(), name);
        applies.then(|| Known { line, revoked: entry.marker().is_some(), key: entry.into() })
    };
    (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter_map(known).collect()
}

fn covers(patterns: &HostPatterns, name: &str) -> bool {
    match patterns {
        HostPatterns::HashedName { salt, hash } => {
            hmac::verify(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt), name.as_bytes(), hash).is_ok()
        }
        HostPatterns::Patterns(patterns) => {
            let excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(|not| fits(not, name));
            !excluded && patterns.iter().any(|pattern| fits(pattern, name))
        }
    }
}

/// Only `*` and `?` are special. Brackets are not, which rules out a glob library.
fn fits(pattern: &str, name: &str) -> bool {
    let name = name.as_bytes();
    // Whether the pattern so far fits the start of the name, for each length of that start.
    let mut fitting = vec![false; name.len() + 1];
    fitting[0] = true;
    for symbol in pattern.bytes() {
        if symbol == b'*' {
            (1..=name.len()).for_each(|end| fitting[end] |= fitting[end - 1]);
        } else {
            for (last, letter) in name.iter().enumerate().rev() {
                fitting[last + 1] = fitting[last] && (symbol == b'?' || symbol.eq_ignore_ascii_case(letter));
            }
            fitting[0] = false;
        }
    }
    fitting[name.len()]
}

#[cfg(test)]
mod tests {
    use russh::keys::PrivateKey;
    use russh::keys::ssh_key::private::Ed25519Keypair;

    use super::*;

    #[test]
    fn finds_the_lines_that_cover_a_server() {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[1; 32])).public_key().to_openssh().unwrap();
        let hosts = [
            "\u{feff}Files.example,other",
            "#files.example,*",
            "[files.example]:2222",
            "*.example,!files.*",
            "f?les.*",
            "@cert-authority *",
            "@revoked\t*",
            "files.example nonsense",
            "files.exampl,iles.example",
        ];
        let text = hosts.map(|hosts| format!("{hosts} {key} a comment\r\n")).concat();
        let lines = |host, port| Vec::from_iter(find(&text, &name(host, port)).iter().map(|it| (it.line, it.revoked)));
        assert_eq!(lines("FILES.example", 22), [(1, false), (5, false), (7, true)]);
        assert_eq!(lines("files.example", 2222), [(3, false), (7, true)]);
        assert_eq!(lines("mail.example", 22), [(4, false), (7, true)]);
    }

    #[test]
    fn patterns_fit_as_their_definition_says() {
        fn defined(pattern: &[u8], name: &[u8]) -> bool {
            match pattern {
                [] => name.is_empty(),
                [b'*', rest @ ..] => (0..=name.len()).any(|skipped| defined(rest, &name[skipped..])),
                [first, rest @ ..] => {
                    name.first().is_some_and(|letter| [b'?', *letter].contains(first)) && defined(rest, &name[1..])
                }
            }
        }
        let words = |letters: &'static str| {
            let mut words = vec![String::new()];
            for shorter in 0.. {
                let word = words[shorter].clone();
                if word.len() == 4 {
                    break;
                }
                words.extend(letters.chars().map(|letter| format!("{word}{letter}")));
            }
            words
        };
        for pattern in words("ab*?") {
            for name in words("ab") {
                assert_eq!(fits(&pattern, &name), defined(pattern.as_bytes(), name.as_bytes()), "{pattern} {name}");
            }
        }
    }
}
