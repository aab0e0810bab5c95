use std::sync::Arc;

use penstock_contract::{self as contract, Call, IfExists, Publish, Reply, expect_reply};
use penstock_sdk::sql::Database;
use penstock_sdk::{Answer, FileInfo, Host, Message, Result};

use crate::drive::validate;
use crate::handover::{from_contract, host_of};
use crate::world::{Link, World};
use crate::{Checked, Harness};

const NAME: &str = "tested";
/// The file that a transfer goes through.
const SPOOL: &str = ".transfer";

/// A session of the connection under test, from [`Harness::open`]. Dropping it releases the session.
///
/// ```
/// # use penstock_sdk::{Answer, Message, prelude::*, serde_json::json};
/// # struct Echo;
/// # impl Connection for Echo {
/// #     type Properties = NoProperties;
/// #     fn provide_component_properties() -> ComponentInfo { ComponentInfo::new("acme/echo", "") }
/// #     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
/// #         plan.offers_protocol("http", &json!({}));
/// #         Ok(Self)
/// #     }
/// #     fn exchange(&mut self, message: Message) -> Result<Answer> { Ok(Answer::new(200, Vec::new(), message.body)) }
/// # }
/// let echo = penstock_testing::harness!(Echo).open();
/// assert_eq!(echo.exchange(Message::new("POST", "/", Vec::new(), "hello"))?.body, "hello");
/// assert_eq!(echo.download("a.txt").unwrap_err().code(), "connection.unsupported");
/// # Ok::<(), Error>(())
/// ```
pub struct Opened {
    world: Arc<World>,
    host: Host,
    protocol: String,
}

impl Opened {
    pub(crate) fn new(Harness { component, request, world, .. }: &Harness) -> Result<Self, Vec<contract::Error>> {
        let (instance, plan) = validate(component, world.clone(), request)?;
        let protocol = plan.offer.protocol.clone().unwrap_or_default();
        world.link(NAME, Link::serving(plan.offer, instance));
        world.state().is_running = true;
        let opened = Self { world: world.clone(), host: host_of(world.clone()), protocol };
        opened.call(Call::AcquireConnections).map_err(|error| vec![*error])?;
        Ok(opened)
    }

    fn call(&self, call: Call) -> Checked<Reply> {
        self.world.with_link(NAME, |link| link.call(call))
    }

    fn tell(&self, call: Call) -> Result<()> {
        self.call(call).map(drop).map_err(|error| from_contract(&error))
    }

    /// Sends a message in the protocol that it offers.
    pub fn exchange(&self, message: Message) -> Result<Answer> {
        self.host.connection(NAME, &self.protocol)?.exchange(message)
    }

    /// The database that it offers, as a component gets it. Each call is committed by itself.
    pub fn database(&self) -> Result<Database> {
        self.host.database(NAME)
    }

    pub fn inspect_file(&self, path: &str) -> Result<Option<FileInfo>> {
        expect_reply!(self.call(Call::InspectFile(path.into())), Reply::Inspected(info) => info.map(Into::into))
            .map_err(|error| from_contract(&error))
    }

    /// In name order.
    pub fn list_folder(&self, path: &str) -> Result<Vec<FileInfo>> {
        let listed = expect_reply!(self.call(Call::ListFolder(path.into())), Reply::Listed(all) => all);
        let mut all = listed.map_err(|error| from_contract(&error))?;
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all.into_iter().map(Into::into).collect())
    }

    pub fn download(&self, path: &str) -> Result<Vec<u8>> {
        let created = self.world.state().files.create(SPOOL, IfExists::Replace, Publish::AtOnce);
        self.tell(Call::Download(path.into(), created.map_err(|error| from_contract(&error))?))?;
        self.world.state().files.take(SPOOL).map_err(|error| from_contract(&error))
    }

    pub fn upload(&self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let source = self.world.state().files.open_content(content.as_ref().to_vec());
        self.tell(Call::Upload(source, path.into()))
    }

    pub fn make_folder(&self, path: &str) -> Result<()> {
        self.tell(Call::MakeFolder(path.into()))
    }

    pub fn remove(&self, path: &str, is_folder: bool) -> Result<()> {
        self.tell(Call::Remove { path: path.into(), is_folder })
    }

    pub fn rename(&self, source: &str, target: &str) -> Result<()> {
        self.tell(Call::Rename(source.into(), target.into()))
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let released = self.tell(Call::ReleaseConnections);
            self.world.unlink();
            released.unwrap_or_else(|error| panic!("the connection was not released: {error}"));
        }
    }
}
