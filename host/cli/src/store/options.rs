use std::path::PathBuf;

use clap::{Args, Subcommand};
use penstock_sdk::sql::TableName;

use super::name::{Name, Target};
use crate::address::{Address, Database};
use crate::arguments::{RunOptions, Settings};

#[derive(Args)]
#[command(after_help = "\
A store's address is postgres://USER@HOST/DATABASE, odbc:STRING, sqlite:FILE, a file named *.db or *.sqlite, or env:NAME.
Its password may be in the address, or in PENSTOCK_STORE_PASSWORD.")]
pub struct StoreOptions {
    /// The database [default: PENSTOCK_STORE]
    #[arg(long, global = true, value_name = "ADDRESS", value_parser = database)]
    pub(super) store: Option<Database>,
    /// The table that holds the packages
    #[arg(long, global = true, value_name = "NAME", default_value = "penstock_packages", value_parser = table)]
    pub(super) table: TableName,
    #[command(subcommand)]
    pub(super) action: Action,
}

#[derive(Subcommand)]
pub(super) enum Action {
    /// Store a package's file
    Put {
        file: PathBuf,
        /// Its name, as in sales/daily, or a folder, as in sales/ [default: the file's name]
        #[arg(value_parser = Target::parse)]
        name: Option<Target>,
        /// Replace a package of that name
        #[arg(long)]
        replace: bool,
    },
    /// List the packages, with who saved each and when
    List {
        /// Only those in this folder, or below it
        folder: Option<String>,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a package, or write it to a file
    Get {
        #[arg(value_parser = Name::parse)]
        name: Name,
        file: Option<PathBuf>,
        /// Replace the file if it exists
        #[arg(long, requires = "file")]
        replace: bool,
    },
    /// Copy a package to another name or another store
    Copy {
        #[arg(value_parser = Name::parse)]
        name: Name,
        /// The copy's name, or its folder, as in archive/
        #[arg(value_parser = Target::parse, required_unless_present = "to")]
        new_name: Option<Target>,
        /// The store to copy it to
        #[arg(long, value_name = "ADDRESS", value_parser = database)]
        to: Option<Database>,
        /// Replace a package of that name
        #[arg(long)]
        replace: bool,
    },
    /// Remove a package
    Delete {
        #[arg(value_parser = Name::parse)]
        name: Name,
    },
    /// Run a package, as if it were a file in the current folder
    Run {
        #[arg(value_parser = Name::parse)]
        name: Name,
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        run: RunOptions,
    },
}

pub(super) fn database(written: &str) -> Result<Database, String> {
    match Address::parse(written)? {
        Address::Database(database) => Ok(database),
        Address::File(_) => Err("a store is a database; write sqlite:FILE for an SQLite file of any name".into()),
    }
}

fn table(written: &str) -> Result<TableName, String> {
    written.to_owned().try_into()
}
