//! `penstock store`: packages by name, in a database.

mod errand;
mod name;
mod options;
mod table;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use penstock_host::{Package, Plugins, Report};
use penstock_sdk::sql::TableName;
use serde_json::json;

use self::name::{Name, Target};
use self::options::Action;
pub use self::options::StoreOptions;
use self::table::{Entry, Packages};
use crate::address::Database;
use crate::arguments::{RunOptions, Settings};
use crate::exit::{Exit, Refusal};
use crate::{load_plugins, print, run, say, stock_plugins};

const ADDRESS_VARIABLE: &str = "PENSTOCK_STORE";
/// More than the host reads of a package, so that its limit is the one that is met.
const MOST_READ_BYTES: u64 = 32 << 20;

#[derive(Clone)]
struct Store {
    plugins: Plugins,
    database: Database,
    table: TableName,
    /// The name of its connection, after which the variable for its password is named.
    role: &'static str,
}

pub fn store(StoreOptions { store, table, action }: StoreOptions) -> Result<Exit, Refusal> {
    let from_environment = || {
        let help = format!("name the store's database with --store, or in {ADDRESS_VARIABLE}");
        options::database(&format!("env:{ADDRESS_VARIABLE}")).map_err(|why| Refusal::usage(format!("{why}; {help}")))
    };
    let database = store.map_or_else(from_environment, Ok)?;
    let store = Store { plugins: stock_plugins()?, database, table, role: "store" };
    match action {
        Action::Put { file, name, replace } => {
            let own = file.file_name().unwrap_or_default().to_string_lossy();
            let content = read(&file)?;
            Package::parse(&file, &content)?;
            store.put(Target::name(name.as_ref(), &own).map_err(Refusal::usage)?, content, replace)
        }
        Action::List { folder, json } => store.list(folder.as_deref().unwrap_or_default(), json),
        Action::Get { name, file: None, .. } => Ok(print(store.get(&name)?)),
        Action::Get { name, file: Some(file), replace } => write(&file, &store.get(&name)?, replace),
        Action::Copy { name, new_name, to, replace } => {
            let new_name = Target::name(new_name.as_ref().or(Some(&Target::Name(name.clone()))), name.own());
            let target = to.map_or_else(|| store.clone(), |database| Store { database, role: "to", ..store.clone() });
            target.put(new_name.map_err(Refusal::usage)?, store.get(&name)?, replace)
        }
        Action::Delete { name } => {
            let doomed = name.clone();
            store.with(move |packages| packages.delete(&doomed))?;
            say(format_args!("deleted {name}"));
            Ok(Exit::Success)
        }
        Action::Run { name, settings, run } => {
            Ok(run::reported(&run, name.as_str(), || store.run(&name, &settings, &run)))
        }
    }
}

fn read(file: &Path) -> Result<Vec<u8>, Refusal> {
    let mut content = Vec::new();
    let read = std::fs::File::open(file).and_then(|file| file.take(MOST_READ_BYTES).read_to_end(&mut content));
    read.map(|_| content).map_err(|error| Refusal::of_file("read", file, &error))
}

fn write(file: &Path, content: &[u8], may_replace: bool) -> Result<Exit, Refusal> {
    let opened = if may_replace { std::fs::File::create(file) } else { std::fs::File::create_new(file) };
    opened.and_then(|mut file| file.write_all(content)).map(|()| Exit::Success).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            let message = format!("{} exists already", file.display());
            Refusal::new(Exit::Failure, "file.exists", message, Some("give --replace"))
        }
        _ => Refusal::of_file("write", file, &error),
    })
}

impl Store {
    fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(Packages<'_>) -> penstock_sdk::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let table = self.table.clone();
        errand::run(self, move |database| work(Packages::open(database, &table)?))
    }

    fn get(&self, name: &Name) -> Result<Vec<u8>, Refusal> {
        let name = name.clone();
        self.with(move |packages| packages.get(&name)?.ok_or_else(|| table::missing(&name)))
    }

    fn put(&self, name: Name, content: Vec<u8>, may_replace: bool) -> Result<Exit, Refusal> {
        let (table, shown) = (self.table.clone(), name.to_string());
        let replaced = errand::run(self, move |database| {
            Packages::open_or_create(database, &table)?.put(&name, &content, may_replace)
        })?;
        say(format_args!("{} {shown}", if replaced { "replaced" } else { "stored" }));
        Ok(Exit::Success)
    }

    fn list(&self, folder: &str, as_json: bool) -> Result<Exit, Refusal> {
        let mut entries = self.with(|packages| packages.list())?;
        let folder = folder.trim_matches('/');
        entries.retain(|entry| folder.is_empty() || entry.name.starts_with(&format!("{folder}/")));
        if as_json {
            let object = |e: &Entry| json!({"name": e.name, "saved_at": e.saved_at, "saved_by": e.saved_by});
            return Ok(print(format!("{:#}\n", json!(entries.iter().map(object).collect::<Vec<_>>()))));
        }
        // Another program may have written the rows.
        let shown = |text: &str| text.replace(char::is_control, "\u{fffd}");
        let width = entries.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0);
        let line = |e: &Entry| format!("{:width$}  {} UTC  {}\n", shown(&e.name), e.saved_at, shown(&e.saved_by));
        Ok(print(entries.iter().map(line).collect::<String>()))
    }

    fn run(&self, name: &Name, settings: &Settings, options: &RunOptions) -> Result<Report, Refusal> {
        let path = PathBuf::from(format!("{}.yaml", name.own()));
        let (package, plugins) = (Package::parse(&path, &self.get(name)?)?, load_plugins(&settings.plugins)?);
        let run = settings.bind(&package, &plugins).child_packages(self.children_of(name));
        Ok(run::watched(run, options, Clone::clone)?)
    }

    /// Each is fetched once, so that a run has one version of it throughout.
    fn children_of(&self, parent: &Name) -> impl Fn(&Path) -> io::Result<Option<Vec<u8>>> + Send + Sync + use<> {
        let (store, parent, fetched) = (self.clone(), parent.clone(), Mutex::new(HashMap::new()));
        move |path| {
            let Some(name) = parent.beside(path) else {
                return Ok(None);
            };
            let mut fetched = errand::locked(&fetched);
            if !fetched.contains_key(&name) {
                let wanted = name.clone();
                let content = store.with(move |packages| packages.get(&wanted)).map_err(|refusal| {
                    let messages: Vec<&str> = refusal.problems.iter().map(|problem| problem.message.as_str()).collect();
                    io::Error::other(messages.join("; "))
                })?;
                fetched.insert(name.clone(), content);
            }
            Ok(fetched[&name].clone())
        }
    }
}
