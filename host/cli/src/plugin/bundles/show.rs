//! Bundles as text. What a manifest says may come from anyone, so it must not steer the terminal.

use penstock_host::Grant;
use penstock_host::bundle::{Bundle, PublicKey, Trust};

use crate::exit::Exit;
use crate::print;

/// Control characters, and those that reorder the text around them.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> String {
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

pub fn print_json(json: &serde_json::Value) -> Exit {
    let escaped = |c: char| if c != '\n' && steers(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    print(format!("{json:#}\n").chars().map(escaped).collect::<String>())
}

pub fn signer(key: Option<PublicKey>, trust: &Trust) -> String {
    match (key, trust.name_of(key)) {
        (None, _) => "unsigned".into(),
        (Some(key), Some(name)) => format!("signed by the trusted key `{}` ({key})", printable(name)),
        (Some(key), None) => format!("signed by a key that is not trusted ({key})"),
    }
}

/// Indented lines under a label, or nothing if there are none.
pub fn field(label: &str, lines: impl IntoIterator<Item = String>) -> String {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, line)| format!("  {label:12}{}\n", printable(&line))).collect()
}

pub fn grants<'a>(label: &str, grants: impl IntoIterator<Item = &'a Grant>) -> String {
    let lines: Vec<_> = grants.into_iter().map(|grant| format!("{grant:18}  to {}", grant.meaning())).collect();
    if lines.is_empty() { field(label, ["nothing".into()]) } else { field(label, lines) }
}

pub fn summary(bundle: &Bundle, trust: &Trust) -> String {
    // A long text could push the rest off the screen.
    const MOST_SHOWN: usize = 200;
    let brief = |text: &str| text.chars().take(MOST_SHOWN).collect::<String>();
    let manifest = &bundle.manifest;
    let components =
        manifest.components.iter().map(|c| format!("{} ({}): {}", c.name, c.kind(), brief(&c.description)));
    let builds: Vec<&str> = manifest.has_wasm().then_some("wasm").into_iter().chain(manifest.platforms()).collect();
    [
        format!("{} {}\n", manifest.name, manifest.version),
        field("about:", Some(brief(&manifest.description)).filter(|text| !text.is_empty())),
        field("components:", components),
        field("builds:", [builds.join(", ")]),
        field("sha256:", [bundle.digest().to_string()]),
        field("signature:", [signer(bundle.signer, trust)]),
        grants("wants:", &manifest.permissions),
    ]
    .concat()
}
