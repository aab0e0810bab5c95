//! Real packages, run through the `penstock` command and the host library.

mod abilities;
mod builds;
mod cases;
mod faults;
mod folder;
mod loaded;
mod model;
mod process;
