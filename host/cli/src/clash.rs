//! Files that a command line names twice.

use std::path::{Path, PathBuf};

use crate::exit::Refusal;

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The same for any two names of a file, which need not exist.
pub fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}

/// A slip must not write over the input, nor one output over another. Each file comes with its role.
pub fn refuse<'a>(files: impl IntoIterator<Item = (&'a str, Option<&'a Path>)>) -> Result<(), Refusal> {
    let is_device = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file());
    let files: Vec<_> =
        files.into_iter().filter_map(|(role, path)| Some((role, path.filter(|path| !is_device(path))?))).collect();
    for (index, (role, path)) in files.iter().enumerate() {
        if let Some((other, _)) = files[..index].iter().find(|(_, other)| identity(other) == identity(path)) {
            return Err(Refusal::usage(format!("{other} and {role} are the same file, {}", path.display())));
        }
    }
    Ok(())
}
