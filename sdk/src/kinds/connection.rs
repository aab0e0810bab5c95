use std::marker::PhantomData;

use penstock_contract::{self as contract, Call, Envelope, Kind, Reply};

use super::adapter::{Adapter, Context};
use crate::sql::Driver;
use crate::{Answer, Error, FileInfo, InputFile, Message, OutputFile, Plan, Result};

/// A way to a server, and the only holder of its password. `validate` says what it offers: [files
/// elsewhere](Plan::offers_files), [a folder](Plan::offers_folder), [a protocol](Plan::offers_protocol),
/// [a database](Plan::offers_database).
///
/// An instance is one session. It is opened in `acquire_connections` when first needed, used by one task
/// at a time, kept for later ones, and given up after an error or half a minute's rest. It gets no
/// `pre_execute` or `post_execute`. Give every network step a time limit: a task that is stopped does not
/// wait for the call, but the call's thread lives until it returns.
///
/// Paths are relative, with no `.` or `..` and no control characters; the root is the empty path. For one
/// that does not exist, return [`Error::not_found`]. The host adds the connection's name to errors.
///
/// ```
/// use penstock_sdk::{Answer, Message, prelude::*, serde_json::json};
///
/// struct Echo;
///
/// impl Connection for Echo {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/echo", "Answers each HTTP request with its own body")
///     }
///
///     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
///         plan.offers_protocol("http", &json!({}));
///         Ok(Self)
///     }
///
///     fn exchange(&mut self, message: Message) -> Result<Answer> {
///         Ok(Answer::new(200, Vec::new(), message.body))
///     }
/// }
/// ```
pub trait Connection: Send + Sized + 'static {
    life_cycle!();

    /// `None` if there is nothing at the path.
    fn inspect_file(&mut self, _path: &str) -> Result<Option<FileInfo>> {
        Err(cannot("look at files"))
    }

    /// In any order. The host refuses names that could lead out of the folder.
    fn list_folder(&mut self, _path: &str) -> Result<Vec<FileInfo>> {
        Err(cannot("list folders"))
    }

    /// Writes the whole file to `target`, or fails.
    fn download(&mut self, _path: &str, _target: &mut OutputFile) -> Result<()> {
        Err(cannot("read files"))
    }

    /// Creates or replaces a file. `source` has a size, and can seek.
    fn upload(&mut self, _source: &mut InputFile, _path: &str) -> Result<()> {
        Err(cannot("write files"))
    }

    /// Makes a folder whose parent exists.
    fn make_folder(&mut self, _path: &str) -> Result<()> {
        Err(cannot("make folders"))
    }

    /// Removes a file, or an empty folder.
    fn remove(&mut self, _path: &str, _is_folder: bool) -> Result<()> {
        Err(cannot("remove files"))
    }

    /// Replaces any file at `target`.
    fn rename(&mut self, _source: &str, _target: &str) -> Result<()> {
        Err(cannot("rename files"))
    }

    fn exchange(&mut self, _message: Message) -> Result<Answer> {
        Err(cannot("send messages"))
    }

    /// The session with the database, which `acquire_connections` has opened.
    fn driver(&mut self) -> Result<&mut dyn Driver> {
        Err(cannot("run SQL"))
    }
}

fn cannot(action: &str) -> Error {
    Error::new("connection.unsupported", format!("it cannot {action}"))
}

pub struct AsConnection<T>(PhantomData<T>);

impl<T: Connection> super::Exportable<AsConnection<T>> for T {}

impl<T: Connection> Adapter for AsConnection<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Connection;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan)
    }

    fn answer(connection: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        let (host, done) = (&context.host, |()| Reply::Done);
        match call {
            Call::InspectFile(path) => Ok(Reply::Inspected(connection.inspect_file(&path)?.map(Into::into))),
            Call::ListFolder(path) => {
                Ok(Reply::Listed(connection.list_folder(&path)?.into_iter().map(Into::into).collect()))
            }
            Call::Download(path, file) => {
                connection.download(&path, &mut OutputFile::new(host.clone(), file)).map(done)
            }
            Call::Upload(file, path) => connection.upload(&mut InputFile::new(host.clone(), file), &path).map(done),
            Call::MakeFolder(path) => connection.make_folder(&path).map(done),
            Call::Remove { path, is_folder } => connection.remove(&path, is_folder).map(done),
            Call::Rename(source, target) => connection.rename(&source, &target).map(done),
            Call::Exchange(Envelope { verb, target, headers }, body) => {
                let Answer { status, headers, body } = connection.exchange(Message { verb, target, headers, body })?;
                Ok(Reply::Answered(contract::Answer { status, headers }, body))
            }
            Call::Sql(request, rows) => {
                context.sql.answer(connection.driver()?, request, &rows).map(|(reply, rows)| Reply::Sql(reply, rows))
            }
            call => answer_life_cycle!(connection, call, host),
        }
    }
}
