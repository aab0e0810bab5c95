//! JSON and JSON Lines.

mod destination;
mod guess;
mod record;
mod scanner;
mod source;

pub use self::destination::JsonDestination;
pub use self::source::JsonSource;

fn is_named_as_lines(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    [".jsonl", ".ndjson"].iter().any(|extension| path.trim_end_matches(".gz").ends_with(extension))
}

/// The keys of a path such as `customer/name`, which escapes them as a JSON Pointer does. `.` has none.
fn steps(path: &str) -> Vec<String> {
    let keys = path.strip_prefix('/').unwrap_or(path).split('/').filter(|_| path != ".");
    keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

fn path_of(steps: &[String]) -> String {
    match steps {
        [] => ".".into(),
        [first, ..] => {
            let lead = if first.is_empty() || first == "." { "/" } else { "" };
            lead.to_owned()
                + &steps.iter().map(|key| key.replace('~', "~0").replace('/', "~1")).collect::<Vec<_>>().join("/")
        }
    }
}
