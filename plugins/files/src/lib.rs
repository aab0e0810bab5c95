//! Penstock's tasks, enumerators and connection for files, folders and archives.

mod archive;
mod concatenate;
mod connection;
mod count;
mod enumerators;
mod file_system;
mod file_transfer;
mod line_ends;
mod pattern;
mod place;
mod remove;
mod selection;
mod stream;
mod target;
mod transfer;
mod walk;

use archive::{Unzip, Zip};
use connection::FileConnection;
use enumerators::{Directories, Files};
use file_system::FileSystem;
use file_transfer::FileTransfer;

penstock_sdk::export_plugin!(Files, Directories, FileConnection, FileSystem, FileTransfer, Zip, Unzip);
