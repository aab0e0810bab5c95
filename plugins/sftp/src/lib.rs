//! Penstock's SFTP connection.

mod handles;
mod handshake;
mod known_hosts;
mod link;
mod login;
mod properties;
mod session;
mod transfer;
mod trust;

use penstock_sdk::prelude::*;
use penstock_sdk::{FileInfo, InputFile, OutputFile};

use crate::properties::Properties;
use crate::session::Session;

struct Sftp {
    properties: Properties,
    session: Option<Session>,
}

impl Sftp {
    fn session(&self) -> Result<&Session> {
        self.session.as_ref().ok_or_else(|| Error::new("sftp.failed", "the connection is not open"))
    }
}

impl Connection for Sftp {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sftp", "Files on an SSH server, whose host key is checked")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        properties.check()?;
        plan.offers_files(true);
        Ok(Self { properties, session: None })
    }

    fn acquire_connections(&mut self, host: &Host) -> Result<()> {
        self.session = Some(Session::open(&self.properties, host)?);
        Ok(())
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        if let Some(session) = self.session.take() {
            session.close();
        }
        Ok(())
    }

    fn inspect_file(&mut self, path: &str) -> Result<Option<FileInfo>> {
        self.session()?.inspect(path)
    }

    fn list_folder(&mut self, path: &str) -> Result<Vec<FileInfo>> {
        self.session()?.list(path)
    }

    fn download(&mut self, path: &str, target: &mut OutputFile) -> Result<()> {
        self.session()?.download(path, target)
    }

    fn upload(&mut self, source: &mut InputFile, path: &str) -> Result<()> {
        self.session()?.upload(source, path)
    }

    fn make_folder(&mut self, path: &str) -> Result<()> {
        self.session()?.make_folder(path)
    }

    fn remove(&mut self, path: &str, is_folder: bool) -> Result<()> {
        self.session()?.remove(path, is_folder)
    }

    fn rename(&mut self, source: &str, target: &str) -> Result<()> {
        self.session()?.rename(source, target)
    }
}

export_plugin!(Sftp);
