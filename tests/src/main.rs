//! Real packages, run through the `penstock` command and the host library.

mod abilities;
mod builds;
mod cases;
mod checkpoints;
mod control;
mod faults;
mod files;
mod folder;
mod loaded;
mod logs;
mod messages;
mod model;
mod network;
mod pgp;
mod process;
mod programs;
mod server;
mod sftp;
mod xml;
mod xmla;
