//! What a path's text says about where it leads.

use penstock_sdk::prelude::*;

/// A path in a form that can be compared: its root, and its parts without `.` and `..`.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    root: String,
    parts: Vec<String>,
}

impl Place {
    /// Absolute where the host can say, so that two spellings of one path are equal.
    pub fn of(host: &Host, path: &str) -> Self {
        Self::written(host.local_path(path).as_deref().unwrap_or(path))
    }

    pub fn written(path: &str) -> Self {
        let (root, rest) = path.split_at(root_length(path));
        let mut parts: Vec<String> = Vec::new();
        for part in rest.split('/') {
            match part {
                "" | "." => {}
                ".." if parts.last().is_some_and(|last| last != "..") => drop(parts.pop()),
                ".." if !root.is_empty() => {}
                _ => parts.push(part.into()),
            }
        }
        Self { root: root.into(), parts }
    }

    /// The way down to `other`, which is empty if it is this place; `None` if it lies outside.
    pub fn way_to(&self, other: &Self) -> Option<String> {
        let rest = other.parts.strip_prefix(self.parts.as_slice())?;
        (self.root == other.root && !rest.iter().any(|part| part == "..")).then(|| rest.join("/"))
    }

    /// The top of the machine or of a connection, or the package's folder or one above it.
    pub fn is_root(&self) -> bool {
        self.parts.iter().all(|part| part == "..")
    }

    pub fn is_machine_root(&self) -> bool {
        self.root == "/" && self.is_root()
    }
}

fn root_length(path: &str) -> usize {
    path.find("://").map_or(usize::from(path.starts_with('/')), |scheme| scheme + "://".len())
}

/// With a slash at its end, the system would follow a link in place of naming it.
pub fn without_final_slash(mut path: &str) -> &str {
    while path.len() > root_length(path) && (path.ends_with('/') || path.ends_with("/.")) {
        path = &path[..path.len() - 1];
    }
    path
}

/// An empty path is nearly always a variable that was never set, so it never stands for the package's folder.
pub fn require_path<'a>(path: &'a str, property: &str) -> Result<&'a str> {
    if path.trim().is_empty() {
        return Err(Error::new("file.path", format!("`{property}` is empty"))
            .help("if an expression gives it, check that its variables are set")
            .property([property]));
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_are_known_in_any_spelling() {
        for path in ["", ".", "./", "..", "a/../..", "/", "//", "/a/..", "/../", "c://", "c://a/../."] {
            assert!(Place::written(path).is_root(), "{path}");
        }
        for path in ["a", "../a", "/a", "c://a", "..."] {
            assert!(!Place::written(path).is_root(), "{path}");
        }
        assert!(Place::written("/a/../").is_machine_root() && !Place::written("c://").is_machine_root());
    }

    #[test]
    fn a_place_knows_what_lies_in_it() {
        let way = |from, to| Place::written(from).way_to(&Place::written(to));
        assert_eq!(way("in", "./in//a/b/").as_deref(), Some("a/b"));
        assert_eq!(way("c://in/", "c://x/../in").as_deref(), Some(""));
        assert_eq!([way("in", "inbox"), way(".", "../a"), way("in", "c://in"), way("in/a", "in")], [const { None }; 4]);
    }

    #[test]
    fn a_final_slash_goes_and_a_root_stays() {
        let paths = ["a/", "a/.//", "/", "c://", "c://a/", "a/..", "./"];
        assert_eq!(paths.map(without_final_slash), ["a", "a", "/", "c://", "c://a", "a/..", "."]);
    }
}
