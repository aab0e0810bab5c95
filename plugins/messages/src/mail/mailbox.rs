//! Addresses as people write them.

use penstock_sdk::prelude::*;

use crate::property::OneOrList;

#[derive(Debug, Hash, PartialEq)]
pub struct Mailbox {
    pub name: Option<String>,
    pub address: String,
}

/// Text is split at `;` and `,`. An item of a list is one mailbox, so that its value cannot add another.
pub fn parse_all(written: &OneOrList<String>) -> Result<Vec<Mailbox>> {
    written.as_slice().iter().try_for_each(|text| check_one_line(text))?;
    let pieces = match written {
        OneOrList::One(text) => split(text),
        OneOrList::List(items) => items.iter().map(String::as_str).collect(),
    };
    pieces.into_iter().filter(|piece| !piece.trim().is_empty()).map(parse).collect()
}

/// Reads `ann@example.com`, `Ann Lee <ann@example.com>` or `"Lee, Ann" <ann@example.com>`.
pub fn parse(text: &str) -> Result<Mailbox> {
    check_one_line(text)?;
    let text = text.trim();
    let (name, address) = text.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).unwrap_or(("", text));
    let (name, address) = (name.trim(), address.trim());
    if !address.is_ascii() {
        let help = "use the ASCII form of the address, with its domain as in xn--bcher-kva.example";
        return Err(refusal(text, "an address has a character outside ASCII").help(help));
    }
    let name = if name == address { Some(String::new()) } else { display_name(name) };
    match name.filter(|_| is_address(address)) {
        Some(name) if name.len() > 256 => Err(refusal(text, "the name before an address is longer than 256 bytes")),
        Some(name) => Ok(Mailbox { name: Some(name).filter(|name| !name.is_empty()), address: address.into() }),
        None => Err(refusal(text, "this is not one mail address")
            .help(r#"write ann@example.com, Ann Lee <ann@example.com> or "Lee, Ann" <ann@example.com>"#)),
    }
}

fn refusal(text: &str, message: &str) -> Error {
    Error::new("mail.address", message).value(text.replace('\r', "\\r").replace('\n', "\\n"))
}

fn check_one_line(text: &str) -> Result<()> {
    match text.contains(|character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')) {
        true => Err(refusal(text, "an address holds a line end or another control character")),
        false => Ok(()),
    }
}

/// At the separators that are outside quotes.
fn split(text: &str) -> Vec<&str> {
    let (mut quoted, mut escaped) = (false, false);
    let is_separator = |character| {
        match (std::mem::take(&mut escaped), character) {
            (false, '\\') => escaped = quoted,
            (false, '"') => quoted = !quoted,
            _ => {}
        }
        !quoted && matches!(character, ';' | ',')
    };
    text.split(is_separator).collect()
}

/// `None` for text that may hide a second address, which would get no mail and no error.
fn display_name(written: &str) -> Option<String> {
    let Some(quoted) = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return (!written.contains(['@', '<', '>'])).then(|| written.into());
    };
    let (mut name, mut characters) = (String::new(), quoted.chars());
    while let Some(character) = characters.next() {
        name.push(match character {
            '"' => return None,
            '\\' => characters.next()?,
            other => other,
        });
    }
    Some(name)
}

/// RFC 5321's dot-string at a domain name.
fn is_address(text: &str) -> bool {
    let is_dotted = |text: &str, signs: &[u8]| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || signs.contains(&byte);
        text.split('.').all(|word| !word.is_empty() && word.bytes().all(is_allowed))
    };
    // A reader might decode an encoded word into some other address.
    let is_plain = text.len() <= 254 && !text.contains("=?");
    let parts = text.split_once('@').filter(|_| is_plain);
    parts.is_some_and(|(local, domain)| is_dotted(local, b"!#$%&'*+-/=?^_`{|}~") && is_dotted(domain, b"-_"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_quoted_name_reads_back(names in prop::collection::vec("[a@<>;,\"\\\\ é]{1,8}", 1..4), separator in "[;,] ?") {
            let quoted = |name: &String| format!("\"{}\" <a@b.c>", name.replace('\\', "\\\\").replace('"', "\\\""));
            let text = names.iter().map(quoted).collect::<Vec<_>>().join(&separator);
            let expected: Vec<_> = names.into_iter().map(|name| Mailbox { name: Some(name), address: "a@b.c".into() }).collect();
            prop_assert_eq!(parse_all(&OneOrList::One(text)).unwrap(), expected);
        }

        #[test]
        fn an_accepted_address_is_a_single_plain_one(text in "(a@b|a@b|[a<>;,\" \n]){1,5}") {
            if let Ok(Mailbox { address, .. }) = parse(&text) {
                prop_assert!(!text.contains('\n'));
                prop_assert_eq!(address.replace(['a', 'b'], ""), "@");
            }
        }
    }
}
