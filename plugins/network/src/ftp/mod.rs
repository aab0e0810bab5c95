//! The `ftp` connection.

mod listing;
mod login;
mod refusal;
mod session;

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, InputFile, OutputFile};

use self::login::{Login, Properties};
use self::session::Session;
use crate::transfer::Part;

pub struct Ftp {
    login: Login,
    open: Option<Session>,
}

impl Ftp {
    /// A failure may leave replies unread or the wrong folder current, so the next call logs in again.
    fn in_session<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.open.take().map_or_else(|| self.login.open(), Ok)?;
        let outcome = work(&mut session);
        if outcome.as_ref().err().is_none_or(Error::is_not_found) {
            self.open = Some(session);
        }
        outcome
    }
}

impl Connection for Ftp {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("ftp", "Files on an FTP or FTPS server")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.offers_files(true);
        Ok(Self { login: Login::new(properties, plan.host())?, open: None })
    }

    fn inspect_file(&mut self, path: &str) -> Result<Option<FileInfo>> {
        self.in_session(|session| session.inspect(path))
    }

    fn list_folder(&mut self, path: &str) -> Result<Vec<FileInfo>> {
        self.in_session(|session| session.list(path))
    }

    fn download(&mut self, path: &str, target: &mut OutputFile) -> Result<()> {
        self.in_session(|session| session.download(path, target))
    }

    fn upload(&mut self, source: &mut InputFile, path: &str) -> Result<()> {
        self.in_session(|session| session.upload(Part::whole(source)?, path))
    }

    fn make_folder(&mut self, path: &str) -> Result<()> {
        self.in_session(|session| session.make_folder(path))
    }

    fn remove(&mut self, path: &str, is_folder: bool) -> Result<()> {
        self.in_session(|session| session.remove(path, is_folder))
    }

    fn rename(&mut self, source: &str, target: &str) -> Result<()> {
        self.in_session(|session| session.rename(source, target))
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        if let Some(session) = self.open.take() {
            session.quit();
        }
        Ok(())
    }
}
