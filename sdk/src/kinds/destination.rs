use std::marker::PhantomData;

use penstock_columns::Bytes;
use penstock_contract::{Call, Kind, Outcome, Reply, Start};

use super::adapter::{Adapter, Context};
use crate::{Error, Host, Plan, Result, Rows};

/// Where rows end. It gets them in order. Files made with [`Host::create_file`] need no more than
/// writing: the host commits them.
///
/// ```
/// use std::io::Write;
///
/// use penstock_sdk::{IfExists, OutputFile, Publish, prelude::*};
///
/// struct Names {
///     name: InputColumn<str>,
///     file: Option<OutputFile>,
/// }
///
/// impl Destination for Names {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/names", "Writes the column `name` to names.txt")
///     }
///
///     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
///         Ok(Self { name: plan.reads("name")?, file: None })
///     }
///
///     fn pre_execute(&mut self, host: &Host) -> Result<()> {
///         self.file = Some(host.create_file("names.txt", IfExists::Replace, Publish::OnSuccess)?);
///         Ok(())
///     }
///
///     fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
///         let mut text = Vec::new();
///         rows.for_each(|row| Ok(writeln!(text, "{}", row.get(self.name).unwrap_or(""))?))?;
///         self.file.as_mut().expect("pre_execute has run").write_bytes(text.into())
///     }
/// }
/// ```
pub trait Destination: Send + Sized + 'static {
    life_cycle!();

    /// Writes one buffer, except the rows that it [rejects](Rows::reject).
    fn process_input(&mut self, _rows: &mut Rows) -> Result<()> {
        Err(Error::missing("process_input"))
    }

    /// [Encodes](Plan::encodes): turns a buffer into bytes, on a worker's copy and in any order.
    fn encode(&mut self, _rows: &mut Rows) -> Result<Bytes> {
        Err(Error::missing("encode"))
    }

    /// Encodes: writes what `encode` made, on the first instance and in order. A checkpoint may keep those bytes, so
    /// they may be from an earlier version of the plugin: read them, or fail.
    fn write_encoded(&mut self, _bytes: Bytes) -> Result<()> {
        Err(Error::missing("write_encoded"))
    }

    /// After `post_execute`: does all that can still fail. No destination of the flow commits until
    /// every one is prepared. In a flow that [commits as it goes](Plan::commits_every), a destination that
    /// [writes to a database](Plan::writes_to) is also prepared before each commit, and then gets more rows.
    fn prepare(&mut self, _host: &Host) -> Result<()> {
        Ok(())
    }

    /// Makes the rows lasting and visible.
    fn commit(&mut self, _host: &Host) -> Result<()> {
        Ok(())
    }

    /// The flow failed or was cancelled, at any point after `pre_execute`: undoes what was written, or
    /// completes a file that is to be kept.
    fn abort(&mut self, _host: &Host) -> Result<()> {
        Ok(())
    }
}

pub struct AsDestination<T>(PhantomData<T>);

impl<T: Destination> super::Exportable<AsDestination<T>> for T {}

impl<T: Destination> Adapter for AsDestination<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Destination;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan)
    }

    fn answer(destination: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        match call {
            Call::PreExecute(Start { first: false, .. }) => Ok(Reply::Done),
            Call::ProcessInput { input, sequence, buffer } => {
                let mut rows = Rows::new(&context.shape, input, sequence, buffer);
                destination.process_input(&mut rows)?;
                Ok(Reply::Outcome(Outcome { errors: rows.into_errors(), ..Outcome::default() }))
            }
            Call::Encode(buffer) => {
                let mut rows = Rows::new(&context.shape, 0, 0, buffer);
                let bytes = destination.encode(&mut rows)?;
                Ok(Reply::Encoded(bytes, rows.into_errors()))
            }
            Call::WriteEncoded(bytes) => destination.write_encoded(bytes).map(|()| Reply::Done),
            Call::Prepare => destination.prepare(&context.host).map(|()| Reply::Done),
            Call::Commit => destination.commit(&context.host).map(|()| Reply::Done),
            Call::Abort => destination.abort(&context.host).map(|()| Reply::Done),
            call => answer_life_cycle!(destination, call, &context.host),
        }
    }
}
