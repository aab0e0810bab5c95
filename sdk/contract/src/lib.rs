//! The messages between Penstock and its plugins, and the transports that carry them.
//!
//! `wit/` is the contract and documents every message. This crate is the plumbing under
//! `penstock-sdk` and `penstock-host`; plugin authors and integrators never name it.

mod attached;
mod error;
mod message;
mod types;

#[cfg(target_family = "wasm")]
pub mod guest;
#[cfg(not(target_family = "wasm"))]
pub mod native;

use std::sync::Arc;

pub use attached::{attach, detach};
pub use message::{Batch, Call, HostCall, HostReply, Outcome, Produced, Range, Reply, Rowset, Selection};
pub use wit::penstock::plugin::sql_types::{
    Direction, Effect, Query, SqlColumn, SqlReply, SqlRequest, SqlTable, Statement,
};
pub use wit::penstock::plugin::types::{
    Abilities, Answer, ColumnSource, ComponentInfo, DataType, Database, Envelope, Error, Extent, Field, File, FileInfo,
    Files, Guessed, IfExists, Ignored, Input, InputPlan, Kind, Level, LogEntry, Next, Offer, OutputColumn, OutputPlan,
    Plan, Publish, ReceivedColumn, Request, RowError, SortKey, Start,
};

/// The contract as Rust. Its plain records serve the native transport too.
pub mod wit {
    wit_bindgen::generate!({
        path: "wit",
        world: "plugin",
        pub_export_macro: true,
        generate_unused_types: true,
        additional_derives: [serde::Serialize, serde::Deserialize, PartialEq],
        additional_derives_ignore: ["column", "buffer", "selection", "outcome", "batch", "range", "produced", "rowset"],
    });
}

impl Abilities {
    pub const NONE: Self = Self {
        asynchronous: false,
        blocking: false,
        stateless: false,
        mergeable: false,
        splittable: false,
        resumable: false,
        encodes: false,
    };
}

impl Offer {
    pub const NONE: Self = Self { protocol: None, settings: String::new(), files: Files::None, database: None };
}

impl Plan {
    pub const EMPTY: Self = Self {
        inputs: Vec::new(),
        computed: Vec::new(),
        outputs: Vec::new(),
        abilities: Abilities::NONE,
        offer: Offer::NONE,
        writes: Vec::new(),
        commit_every: None,
        encode_rows: None,
        warnings: Vec::new(),
    };
}

/// One instance of a component, on either side of any transport.
pub trait Instance: Send {
    fn call(&mut self, call: Call) -> Result<Reply, Box<Error>>;
}

/// The host, as one instance sees it.
pub trait Services: Send + Sync {
    fn call(&self, call: HostCall) -> Result<HostReply, Box<Error>>;
}

/// A component that a plugin offers.
pub struct Component {
    pub name: String,
    pub describe: fn() -> ComponentInfo,
    pub create: fn(Arc<dyn Services>) -> Box<dyn Instance>,
}

/// What `export_plugin!` declares.
pub trait Plugin: 'static {
    fn components() -> Vec<Component>;

    fn describe() -> Vec<ComponentInfo> {
        Self::components().iter().map(|component| (component.describe)()).collect()
    }

    fn create(name: &str, services: Arc<dyn Services>) -> Result<Box<dyn Instance>, Box<Error>> {
        match Self::components().iter().find(|component| component.name == name) {
            Some(component) => Ok((component.create)(services)),
            None => Err(Error::contract(format!("the plugin has no component `{name}`"))),
        }
    }
}
