//! The conformance suite, and saving and replaying a failed call.

mod checks;
mod replay;
mod stock;
