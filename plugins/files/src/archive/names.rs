//! The names in an archive, which a stranger may have chosen.

/// The longest path, and the longest part of one, that common systems take.
const MAX_PATH_BYTES: usize = 4000;
const MAX_PART_BYTES: usize = 255;

/// An entry's path below the target folder, which is empty for the folder itself; or why it has none.
pub fn enclosed(name: &str) -> Result<String, &'static str> {
    // Windows tools write backslashes, against the format's rules.
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let parts: Vec<&str> = name.split(SEPARATORS).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = matches!(name.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    if has_drive || (name.starts_with(SEPARATORS) && !parts.is_empty()) || parts.contains(&"..") {
        Err("would be written outside the target folder")
    } else if name.contains(char::is_control) {
        Err("has a control character in its name")
    } else if name.len() > MAX_PATH_BYTES || parts.iter().any(|part| part.len() > MAX_PART_BYTES) {
        Err("has too long a name")
    } else {
        Ok(parts.join("/"))
    }
}

/// `a` and `a/b` for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

pub fn strip_extension<'a>(name: &'a str, extension: &str) -> Option<&'a str> {
    let (stem, found) = name.rsplit_once('.')?;
    found.eq_ignore_ascii_case(extension).then_some(stem)
}

#[cfg(test)]
mod tests {
    use super::enclosed;
    use crate::place::Place;

    #[test]
    fn no_accepted_name_leaves_the_folder() {
        let pieces = ["a", ".", "..", "/", "\\", ":"];
        let mut accepted = 0;
        for number in 0..6_usize.pow(6) {
            let name: String = (0..6).map(|digit| pieces[number / 6_usize.pow(digit) % 6]).collect();
            if let Ok(path) = enclosed(&name) {
                accepted += 1;
                assert_eq!(Place::written("out").way_to(&Place::written(&format!("out/{path}"))), Some(path), "{name}");
            }
        }
        assert!(accepted > 10_000);
    }

    #[test]
    fn windows_paths_are_understood() {
        assert_eq!(enclosed("data\\2024\\a.csv").as_deref(), Ok("data/2024/a.csv"));
        for name in ["C:\\a", "\\\\server\\a", "a\\..\\..\\b", "a\nb", &"x".repeat(256)] {
            assert!(enclosed(name).is_err(), "{name}");
        }
    }
}
