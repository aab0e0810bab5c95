//! `penstock copy`: a package that is written from a command line, and run.

mod nodes;
mod package;
mod paths;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use penstock_host::{Diagnostic, Package, Run};

pub use self::nodes::Node;
use crate::address::Address;
use crate::arguments::{RunOptions, name_and_value};
use crate::exit::{Exit, Refusal};
use crate::loading::PluginOptions;
use crate::written::unplaced;
use crate::{load_plugins, run, say};

#[derive(Args)]
#[command(after_help = "\
A database is postgres://USER@HOST/DATABASE, odbc:STRING, sqlite:FILE, a file named *.db or *.sqlite, or env:NAME.
Its password may be in the address, or in PENSTOCK_FROM_PASSWORD or PENSTOCK_TO_PASSWORD.")]
pub struct CopyOptions {
    /// The file or database to read
    #[arg(value_parser = Address::parse)]
    from: Address,
    /// The file or database to write; - is standard output
    #[arg(value_parser = Address::parse)]
    to: Address,
    /// The table to read, or the one that a file is copied to [default: the file's name]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Read the result of this query
    #[arg(long, value_name = "SQL", conflicts_with = "table")]
    query: Option<String>,
    /// The table to write, if it has another name
    #[arg(long, value_name = "NAME")]
    into: Option<String>,
    /// Copy these tables between databases, with their keys; a name may hold * and ?
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', conflicts_with_all = ["table", "query", "into", "keys", "rejects", "read"])]
    tables: Vec<String>,
    /// What to do with a file that exists, or a table that has rows
    #[arg(long, value_name = "CHOICE", default_value = "fail")]
    if_exists: IfExists,
    /// The columns that identify a row: those of an upsert, and the primary key of a new table
    #[arg(long = "key", value_name = "COLUMN,…", value_delimiter = ',')]
    keys: Vec<String>,
    /// Write the rows that cannot be copied to this file, and go on
    #[arg(long, value_name = "FILE")]
    rejects: Option<String>,
    /// Set a property of the source, such as encoding=1252; may be repeated
    #[arg(long, value_name = "PROPERTY=VALUE", value_parser = name_and_value)]
    read: Vec<(String, String)>,
    /// Set a property of the destination, such as delimiter=';'; may be repeated
    #[arg(long, value_name = "PROPERTY=VALUE", value_parser = name_and_value)]
    write: Vec<(String, String)>,
    /// Also write the package that does this
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Save the package, and copy nothing
    #[arg(long, requires = "save")]
    no_run: bool,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    plugins: PluginOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum IfExists {
    /// Change nothing
    Fail,
    /// Add to its rows
    Append,
    /// Replace its rows; also `replace`
    #[value(alias = "replace")]
    Truncate,
    /// Update the rows that have the same key, and add the others
    Upsert,
}

pub fn copy(options: &CopyOptions) -> Result<Exit, Refusal> {
    paths::refuse_clashes(options)?;
    let plugins = load_plugins(&options.plugins)?;
    let draft = package::draft(options, &plugins)?;
    let path = options.save.as_deref().unwrap_or(Path::new("copy.yaml"));
    let package = Package::parse(path, draft.text.as_bytes())?;
    let bound = || draft.connections.iter().fold(Run::new(&package, &plugins), |run, to| to.unlock(run));
    let reworded =
        |problems: penstock_host::Diagnostics| Refusal::of(problems.iter().map(reword).collect(), Exit::Invalid);
    if options.save.is_some() {
        bound().validate(true).map_err(reworded)?;
        save(path, &draft.text)?;
        say(format_args!("saved {}", path.display()));
        for (property, variable, _) in draft.connections.iter().flat_map(|connection| &connection.secrets) {
            say(format_args!("it reads a connection's `{property}` from the environment variable {variable}"));
        }
    }
    if options.no_run {
        return Ok(Exit::Success);
    }
    Ok(run::reported(&options.run, "copy", || run::watched(bound(), &options.run, reword).map_err(reworded)))
}

/// Never over another package, which may have been edited since it was saved.
fn save(path: &Path, text: &str) -> Result<(), Refusal> {
    if std::fs::read(path).is_ok_and(|old| old != text.as_bytes()) {
        let message = format!("{} exists already, and is not this package", path.display());
        return Err(Refusal::new(Exit::Failure, "file.exists", message, Some("remove it, or save under another name")));
    }
    std::fs::write(path, text).map_err(|error| Refusal::of_file("write", path, &error))
}

/// A problem in the words of the command line, and not those of a package.
fn reword(problem: &Diagnostic) -> Diagnostic {
    let mut problem = unplaced(problem);
    let help = problem.help.as_deref().unwrap_or_default();
    let help = match problem.code.as_str() {
        "file.exists" => "give `--if-exists replace` or `--if-exists append`",
        "sql.not_empty" => "give `--if-exists append`, `truncate` or `upsert`",
        _ if help.contains("`if_exists`") => "give `--if-exists append` or `truncate`",
        _ if help.contains("`keys`") => "name the columns that identify a row with `--key`",
        _ if help.contains("on_error") || help.contains("on_truncation") => {
            "give `--rejects FILE` to set such rows aside and copy the others"
        }
        _ => return problem,
    };
    problem.help = Some(help.into());
    problem
}
