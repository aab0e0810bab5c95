//! Which lock file a command works on.

use std::path::PathBuf;

use clap::Args;
use penstock_host::bundle::Lock;

use super::{Problem, problem};

#[derive(Args, Default)]
pub struct Scope {
    /// Work on the bundles that all your packages can use
    #[arg(long, conflicts_with = "project")]
    user: bool,
    /// Work on this project's [default: the nearest folder with penstock.lock or project.yaml, or else this one]
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
}

impl Scope {
    pub fn lock(&self) -> Result<Lock, Problem> {
        match &self.project {
            Some(folder) if !folder.is_dir() => {
                Err(problem("file.not_found", format!("there is no folder {}", folder.display()), "check the path"))
            }
            Some(folder) => Lock::read(folder),
            None if self.user => Lock::read(&Lock::user_folder()?),
            None => Lock::read(&Lock::folder_here()),
        }
    }

    /// The one that is named, or else the project's and then the user's.
    pub fn locks(&self) -> Result<Vec<Lock>, Problem> {
        let first = self.lock()?;
        let user = Lock::user_folder().ok().filter(|_| self.project.is_none() && !first.is_the_users());
        [Ok(first)].into_iter().chain(user.map(|folder| Lock::read(&folder))).collect()
    }

    pub fn lock_with(&self, name: &str) -> Result<Lock, Problem> {
        let mut locks = self.locks()?;
        let found = locks.iter().position(|lock| lock.bundles.contains_key(name));
        let lock = locks.swap_remove(found.unwrap_or(0));
        lock.get(name)?;
        Ok(lock)
    }
}
