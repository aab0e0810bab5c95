//! Runs packages on other machines. Temporal queues, retries and cancels them; `docs/scale-out.md` has the whole.

mod connection;
mod job;
mod server;
mod task;
#[doc(hidden)]
pub mod worker;
mod workflow;

penstock_sdk::export_plugin!(connection::Temporal, task::RemotePackage);
