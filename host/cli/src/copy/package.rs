//! The package that a copy's options describe.

use std::path::Path;

use penstock_host::Plugins;

use super::nodes::Node;
use super::paths::{STANDARD_STREAM, Way, is_one_database};
use super::{CopyOptions, IfExists};
use crate::address::{Address, Connection};
use crate::exit::Refusal;
use crate::say;
use crate::written::list;

const FROM: &str = "from";
const TO: &str = "to";

pub struct Draft {
    pub text: String,
    pub connections: Vec<Connection>,
}

pub fn draft(options: &CopyOptions, plugins: &Plugins) -> Result<Draft, Refusal> {
    let way = Way::from_package(options.save.as_deref())?;
    let connection = |(name, address): (&'static str, &Address)| match address {
        Address::Database(database) => Some(database.connection(name, |path| way.to(path))),
        Address::File(_) => None,
    };
    let connections: Vec<_> = [(FROM, &options.from), (TO, &options.to)].into_iter().filter_map(connection).collect();
    let task = match options.tables.as_slice() {
        [] => flow(options, plugins, &way)?,
        _ if connections.len() < 2 => {
            return Err(Refusal::usage("--tables copies from one database to another"));
        }
        _ => transfer(options)?.entry(2, "copy", &[]),
    };
    let mut text = String::from("penstock: 1\n");
    text += if connections.is_empty() { "" } else { "connections:\n" };
    text.extend(connections.iter().map(|connection| connection.yaml.as_str()));
    Ok(Draft { text: text + "tasks:\n" + &task, connections })
}

fn transfer(options: &CopyOptions) -> Result<Node, Refusal> {
    if is_one_database(&options.from, &options.to) && !options.write.iter().any(|(key, _)| key == "schema") {
        return Err(Refusal::usage("the tables would be copied onto themselves; give `--write schema=NAME`"));
    }
    let if_exists = match options.if_exists {
        IfExists::Fail => "fill",
        IfExists::Append => "append",
        IfExists::Truncate => "truncate",
        IfExists::Upsert => {
            return Err(Refusal::usage("an upsert goes to one table; name it with --table"));
        }
    };
    let task = Node::new("transfer-tables").text("from", FROM).text("to", TO).yaml("tables", &list(&options.tables));
    Ok(task.text("if_exists", if_exists).given(&options.write))
}

fn flow(options: &CopyOptions, plugins: &Plugins, way: &Way) -> Result<String, Refusal> {
    let write = destination(options, way)?.given(&options.write);
    let read = source(options, plugins, way)?.given(&options.read);
    read.notes.iter().for_each(|note| say(format_args!("note: {note}")));
    let redirect: &[&str] =
        if options.rejects.is_some() { &["on_error: redirect", "on_truncation: redirect"] } else { &[] };
    let mut task = format!("  copy:\n    flow:\n{}", read.entry(6, "read", redirect));
    task += &write.entry(6, "write", &[&["from: read"], redirect].concat());
    if let Some(path) = &options.rejects {
        let rejects = Node::writing(&way.to(path), IfExists::Truncate)?.yaml("keep_on_failure", "true");
        task += &Node::new("union-all").text("missing_columns", "fill").entry(
            6,
            "rejected",
            &["from: [read.error, write.error]"],
        );
        task += &rejects.entry(6, "rejects", &["from: rejected"]);
    }
    Ok(task)
}

fn source(options: &CopyOptions, plugins: &Plugins, way: &Way) -> Result<Node, Refusal> {
    let of_database = || Node::new("sql-source").text("connection", FROM);
    match (&options.from, &options.table, &options.query) {
        (Address::File(_), _, Some(_)) => Err(Refusal::usage("--query needs a database, and FROM is a file")),
        (Address::File(path), ..) if path == STANDARD_STREAM => {
            Err(Refusal::usage("standard input cannot be read twice, for its layout and for its rows"))
        }
        (Address::File(path), ..) if path.contains(['*', '?']) && !Path::new(path).exists() => Err(Refusal::usage(
            "FROM is one file, and no pattern; `--save` a copy of one, and put the pattern in that package's `path`",
        )),
        (Address::File(path), ..) => Ok(Node::guessed(plugins, path, &options.read)?.text("path", &way.to(path))),
        (_, Some(table), _) => Ok(of_database().text("table", table)),
        (_, _, Some(query)) => Ok(of_database().text("sql", query)),
        _ => Err(Refusal::usage("say what to read from the database, with --table, --query or --tables")),
    }
}

fn destination(options: &CopyOptions, way: &Way) -> Result<Node, Refusal> {
    let CopyOptions { from, to, table, into, keys, if_exists, .. } = options;
    let is_of_file = matches!(from, Address::File(_));
    if let Address::File(path) = to {
        let given =
            [("--into", into.is_some()), ("--key", !keys.is_empty()), ("--table", is_of_file && table.is_some())];
        return match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => Err(Refusal::usage(format!("{option} is for a table, and TO is a file"))),
            None => Node::writing(&way.to(path), *if_exists),
        };
    }
    let name = match (into, table) {
        (Some(_), Some(_)) if is_of_file => {
            return Err(Refusal::usage("--table and --into both name the target"));
        }
        (Some(name), _) | (_, Some(name)) => name.clone(),
        _ => (from.path().filter(|_| is_of_file).and_then(table_for))
            .ok_or_else(|| Refusal::usage("name the table to write, with --into"))?,
    };
    if is_one_database(from, to) && table.as_ref().is_some_and(|table| table.eq_ignore_ascii_case(&name)) {
        return Err(Refusal::usage("the table would be copied onto itself; name another with --into"));
    }
    let node = Node::new("sql-destination").text("connection", TO).text("table", &name).yaml("create", "true");
    let node = if keys.is_empty() { node } else { node.yaml("keys", &list(keys)) };
    Ok(match if_exists {
        IfExists::Fail => node.yaml("require_empty", "true"),
        IfExists::Append => node,
        IfExists::Truncate => node.yaml("truncate", "true"),
        IfExists::Upsert => node.text("mode", "upsert"),
    })
}

/// A file's name up to its first dot, as a table's name.
fn table_for(path: &str) -> Option<String> {
    let name = Path::new(path).file_name()?.to_str()?.split('.').next()?;
    let is_bare = !name.starts_with(['"', '`', '[']);
    (!name.is_empty() && !name.contains(['*', '?']))
        .then(|| if is_bare { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) })
}
