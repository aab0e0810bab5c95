//! Penstock's tasks, source, transform and enumerators for any SQL database.

mod command;
mod execute;
mod parameters;
mod pattern;
mod property;
mod rows;
mod schema;
mod selection;
mod source;
mod transfer;

penstock_sdk::export_plugin!(
    command::SqlCommand,
    execute::ExecuteSql,
    rows::SqlRows,
    schema::SqlSchema,
    source::SqlSource,
    transfer::TransferTables,
);
