//! Penstock's execute process task.

mod child;
mod lines;
mod listener;
mod task;

penstock_sdk::export_plugin!(task::ExecuteProcess);
