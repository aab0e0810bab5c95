//! The names of stored packages.

use std::fmt;
use std::path::{Component, Path};

/// The longest that every database can index.
pub const MAX_CHARS: u32 = 200;

/// Its folders and its own name, with slashes between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name(String);

impl Name {
    /// A slash at the start and `.yaml` at the end make no difference.
    pub fn parse(written: &str) -> Result<Self, String> {
        let name = written.strip_prefix('/').unwrap_or(written);
        let name = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")).unwrap_or(name);
        if name.split('/').any(|part| ["", ".", ".."].contains(&part) || part.trim() != part) {
            return Err("a part of the name is empty, `.` or `..`, or starts or ends with a space".into());
        }
        if name.contains(|c: char| c.is_control() || "\\:*?".contains(c)) {
            return Err("a name cannot hold a control character or any of \\ : * ?".into());
        }
        if name.chars().count() > MAX_CHARS as usize {
            return Err(format!("a name has at most {MAX_CHARS} characters, with its folders"));
        }
        Ok(Self(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Without its folders.
    pub fn own(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The name that a path leads to from this one's folder, if it stays in the store.
    pub fn beside(&self, path: &Path) -> Option<Self> {
        let mut parts: Vec<&str> = self.0.split('/').collect();
        parts.pop();
        for part in path.components() {
            match part {
                Component::Normal(part) => parts.push(part.to_str()?),
                Component::CurDir => {}
                Component::ParentDir => drop(parts.pop()?),
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Self::parse(&parts.join("/")).ok()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a package is to go.
#[derive(Clone)]
pub enum Target {
    Name(Name),
    /// With a slash at its end.
    Folder(String),
}

impl Target {
    pub fn parse(written: &str) -> Result<Self, String> {
        match written.ends_with('/') {
            true => Name::parse(&format!("{written}x")).map(|_| Self::Folder(written.into())),
            false => Name::parse(written).map(Self::Name),
        }
    }

    /// `own` is the name that the package keeps in a folder.
    pub fn name(target: Option<&Self>, own: &str) -> Result<Name, String> {
        match target {
            Some(Self::Name(name)) => Ok(name.clone()),
            Some(Self::Folder(folder)) => Name::parse(&format!("{folder}{own}")),
            None => Name::parse(own),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_to_a_name_only_within_the_store() {
        let beside = |path: &str| Name::parse("/sales/eu/daily.yaml").unwrap().beside(path.as_ref()).map(|name| name.0);
        assert_eq!(beside("./load.yaml").as_deref(), Some("sales/eu/load"));
        assert_eq!(beside("sub/../../../common/log.yml").as_deref(), Some("common/log"));
        assert_eq!([beside("../../../up.yaml"), beside("/etc/load.yaml"), beside("a:b")], [None, None, None]);
    }
}
