//! Finds the passwords in a package.

use std::sync::LazyLock;

use regex::Regex;

use crate::xml::Element;

/// A connection string's setting that holds one: its keyword, and its value.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let keyword = r"(?i)((?:^|[;\x22])\s*(?:[a-z: ]*password|pwd|accountkey|sharedaccesssignature)=)";
    Regex::new(&format!(r#"{keyword}("(?:[^"]|"")*"|'(?:[^']|'')*'|\{{(?:[^}}]|\}}\}})*\}}|[^;"\r\n]+)"#))
        .expect("it is a pattern")
});
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(passw(or)?d|passphrase|pwd|secret|api_?key|account_?key|token)(_?\d*$|_)")
        .expect("it is a pattern")
});

/// Whether a variable of this name is taken to hold a secret.
pub fn is_named_so(name: &str) -> bool {
    NAME.is_match(name)
}

/// A text's first password, with what comes before and after it, and the setting's start in the former.
pub struct Found<'a> {
    pub before: &'a str,
    pub keyword: &'a str,
    pub value: &'a str,
    pub after: &'a str,
}

pub fn find(text: &str) -> Option<Found<'_>> {
    let found = SETTING.captures_iter(text).find(|found| !found[2].trim().is_empty())?;
    let (keyword, value) = (found.get(1)?, found.get(2)?);
    Some(Found {
        before: &text[..keyword.start()],
        keyword: keyword.as_str(),
        value: value.as_str(),
        after: &text[value.end()..],
    })
}

/// A connection string without its passwords, and the first of them.
pub fn split(text: &str) -> (String, Option<String>) {
    let password = find(text).map(|found| match found.value.trim().as_bytes() {
        [b'{', inner @ .., b'}'] => String::from_utf8_lossy(inner).replace("}}", "}"),
        [b'"', inner @ .., b'"'] => String::from_utf8_lossy(inner).replace("\"\"", "\""),
        [b'\'', inner @ .., b'\''] => String::from_utf8_lossy(inner).replace("''", "'"),
        _ => found.value.trim().into(),
    });
    let without =
        SETTING.replace_all(text, |found: &regex::Captures<'_>| if found[1].starts_with('"') { "\"" } else { "" });
    (without.trim_start_matches(';').into(), password)
}

pub fn is_encrypted(element: &Element) -> bool {
    element.attribute("Encrypted").is_some_and(crate::xml::is_true) || element.attribute("Salt").is_some()
}

/// A script, or a description, with its connection strings' passwords masked.
pub fn masked(text: &str) -> String {
    SETTING
        .replace_all(text, |found: &regex::Captures<'_>| match found[2].starts_with('"') {
            // The string has ended, and the password is added to it.
            true => found[0].to_owned(),
            false => format!("{}***", &found[1]),
        })
        .into()
}

/// An element's XML, without what it marks as sensitive or names as a secret, and without compiled code.
pub fn masked_xml(element: &Element) -> String {
    fn write(out: &mut String, element: &Element, indent: usize, mut is_secret: bool) {
        let escaped = |text: &str, is_secret: bool| match is_secret && !text.is_empty() {
            true => "***".to_owned(),
            false => {
                quick_xml::escape::escape(split(text).1.map_or_else(|| text.into(), |_| split(text).0)).into_owned()
            }
        };
        is_secret |= element.attribute("Sensitive").is_some_and(crate::xml::is_true)
            || is_encrypted(element)
            || [&*element.tag, element.name()].into_iter().any(is_named_so)
            || element.tag == "BinaryItem"
            || element.name() == "BinaryCode";
        *out += &format!("{:indent$}<{}", "", element.tag);
        for (name, value) in &element.attributes {
            *out += &format!(
                " {name}=\"{}\"",
                escaped(value, is_named_so(name) || is_secret && name.eq_ignore_ascii_case("value"))
            );
        }
        *out += &format!(">{}", escaped(&element.text, is_secret));
        if !element.children.is_empty() {
            out.push('\n');
            element.children.iter().for_each(|child| write(out, child, indent + 2, is_secret));
            *out += &" ".repeat(indent);
        }
        *out += &format!("</{}>\n", element.tag);
    }
    let mut out = String::new();
    write(&mut out, element, 0, false);
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_leaves_its_connection_string_in_any_spelling() {
        for (text, password) in
            [("PWD={a;}}b};DSN=x", "a;}b"), ("DSN=x; Password=\"a;\"\"b\"", "a;\"b"), ("DSN=x;password=a b", "a b")]
        {
            assert_eq!(split(text), ("DSN=x".into(), Some(password.into())));
        }
        assert_eq!(split("DSN=x;Password=;"), ("DSN=x;Password=;".into(), None));
    }
}
