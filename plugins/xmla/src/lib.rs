//! Penstock's XMLA task and destination for Analysis Services.

mod bindings;
mod client;
mod destination;
mod markup;
mod object;
mod partition;
mod properties;
mod rowset;
mod task;
mod values;

penstock_sdk::export_plugin!(task::XmlaTask, destination::XmlaDestination);
