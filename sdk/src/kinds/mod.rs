//! The traits that authors implement, each with the adapter that answers the host's calls.

/// The members that every kind of component has.
macro_rules! life_cycle {
    () => {
        /// What packages write under `with`. Mark the type `#[properties]`.
        type Properties: serde::de::DeserializeOwned + schemars::JsonSchema;

        /// Names and describes the component.
        fn provide_component_properties() -> crate::ComponentInfo;

        /// The earlier [versions](crate::ComponentInfo::version) of the properties that packages may still have.
        fn older_versions() -> Vec<crate::OlderVersion<Self::Properties>> {
            Vec::new()
        }

        /// Checks the properties, declares columns and abilities, and makes the instance. It runs
        /// before the package starts, before the task does, and for each worker's copy, so it should be
        /// quick and change nothing.
        fn validate(properties: Self::Properties, plan: &mut crate::Plan) -> crate::Result<Self>;

        /// Opens what the instance needs while it runs.
        fn acquire_connections(&mut self, _host: &crate::Host) -> crate::Result<()> {
            Ok(())
        }

        /// Runs before the work starts: on every instance of a transform, and on the first instance of
        /// anything else.
        fn pre_execute(&mut self, _host: &crate::Host) -> crate::Result<()> {
            Ok(())
        }

        /// Runs once when the work is done, on the first instance. Not after a failure.
        fn post_execute(&mut self, _host: &crate::Host) -> crate::Result<()> {
            Ok(())
        }

        /// Closes what `acquire_connections` opened, also after a failure.
        fn release_connections(&mut self, _host: &crate::Host) -> crate::Result<()> {
            Ok(())
        }
    };
}

/// The methods of a [mergeable](crate::Plan::mergeable) transform.
macro_rules! merging {
    () => {
        /// Mergeable: what this worker's instance has gathered so far, as columns of any lengths. It must
        /// change nothing, since a flow that commits as it goes asks at each commit.
        fn partial(&mut self) -> crate::Result<Vec<penstock_columns::Column>> {
            Err(crate::Error::missing("partial"))
        }

        /// Mergeable: takes in another instance's `partial`. Which instance saw which rows varies from
        /// run to run, and the result must not. After a restart the state may be from an earlier version of the plugin.
        fn merge(&mut self, _state: Vec<penstock_columns::Column>) -> crate::Result<()> {
            Err(crate::Error::missing("merge"))
        }
    };
}

/// What an adapter passes on from the component `T` unchanged.
macro_rules! describe {
    () => {
        fn info() -> crate::ComponentInfo {
            T::provide_component_properties()
        }

        fn older_versions() -> Vec<crate::OlderVersion<T::Properties>> {
            T::older_versions()
        }
    };
}

/// Answers the calls that `life_cycle!` declares, and refuses any other.
macro_rules! answer_life_cycle {
    ($component:expr, $call:expr, $host:expr) => {
        match $call {
            Call::AcquireConnections => $component.acquire_connections($host),
            Call::PreExecute(_) => $component.pre_execute($host),
            Call::PostExecute => $component.post_execute($host),
            Call::ReleaseConnections => $component.release_connections($host),
            _ => Err(crate::Error(penstock_contract::Error::contract("the call is for another kind of component"))),
        }
        .map(|()| Reply::Done)
    };
}

mod adapter;
mod async_transform;
mod connection;
mod destination;
mod enumerator;
mod log_provider;
mod source;
mod task;
mod transform;

pub use adapter::Exportable;
pub(crate) use adapter::Shape;
pub use async_transform::{AsyncTransform, Next};
pub use connection::Connection;
pub use destination::Destination;
pub use enumerator::Enumerator;
pub use log_provider::{LogEntry, LogProvider};
pub use source::{Extent, Guess, Progress, Range, Source};
pub use task::Task;
pub use transform::Transform;
