//! Penstock's JavaScript task and components, on QuickJS.
//!
//! A script sees only what the modules in `js/` offer, and those reach the host through `natives`, which hold it to
//! what its properties name.

mod brake;
mod code;
mod components;
mod engine;
mod guard;
mod heap;
mod natives;
mod script;
mod thrown;
mod usage;
mod values;

use components::{ScriptDestination, ScriptReshape, ScriptSource, ScriptTask, ScriptTransform};

penstock_sdk::export_plugin!(ScriptTask, ScriptSource, ScriptTransform, ScriptReshape, ScriptDestination);
