//! Packages against real databases.

mod bulk;
mod commands;
mod conformance;
mod destination;
mod lookup;
mod odbc;
mod postgres;
mod resume;
pub mod servers;
mod side_effects;
mod sqlite;
mod tasks;
mod transactions;
