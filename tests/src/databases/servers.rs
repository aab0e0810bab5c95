//! Fresh databases for tests, on real servers that end with the test process.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex};

use crate::folder::{Folder, feed, package, repository, tool};
use crate::server::free_port;

static SHARED: LazyLock<Postgres> = LazyLock::new(Postgres::start);
static PSQL: LazyLock<String> = LazyLock::new(|| tool("psql"));
static SQLITE: LazyLock<String> = LazyLock::new(|| tool("sqlite3"));
static ODBC_DRIVER: LazyLock<String> = LazyLock::new(|| tool("psqlodbc"));

/// A PostgreSQL server that trusts the superuser `penstock`.
pub struct Postgres {
    pub port: u16,
    /// Removes the server when its input ends, which it does however this process ends.
    keeper: Mutex<Child>,
}

impl Postgres {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    /// The files in the folder `settings` are copied into the cluster.
    pub fn start_with(settings: Option<&Path>) -> Self {
        let port = free_port();
        let mut keeper = Command::new(repository().join("tests/servers/postgres"));
        keeper.arg(port.to_string()).args(settings).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let server = Self { port, keeper: Mutex::new(keeper.spawn().unwrap()) };
        server.restart();
        server
    }

    pub fn database(&self) -> Db {
        let name = fresh_name();
        Db::on(self.port, "postgres").run(&format!("create database {name}"));
        Db::on(self.port, &name)
    }

    /// Sends SIGKILL to each of its processes.
    pub fn kill(&self) {
        self.order("kill");
    }

    /// After `kill`: returns once it has recovered.
    pub fn restart(&self) {
        self.order("start");
    }

    fn order(&self, order: &str) {
        let (mut keeper, mut answer) = (self.keeper.lock().unwrap(), String::new());
        writeln!(keeper.stdin.as_mut().unwrap(), "{order}").unwrap();
        BufReader::new(keeper.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        assert_eq!(answer, "done\n", "PostgreSQL did not {order}");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.keeper.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner()).wait().ok();
    }
}

fn fresh_name() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("penstock_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed))
}

/// An empty database.
pub struct Db(Kind);

enum Kind {
    Sqlite(Folder),
    Postgres { port: u16, name: String, by_odbc: bool },
    SqlServer { server: String, name: String },
}

impl Db {
    pub fn sqlite() -> Self {
        let db = Self(Kind::Sqlite(Folder::new()));
        db.run("vacuum");
        db
    }

    pub fn postgres() -> Self {
        SHARED.database()
    }

    /// PostgreSQL, through unixODBC.
    pub fn odbc() -> Self {
        Self::postgres().by_odbc()
    }

    /// The same PostgreSQL database, through unixODBC.
    pub fn by_odbc(&self) -> Self {
        let Kind::Postgres { port, name, .. } = &self.0 else { panic!("only PostgreSQL has two ways in") };
        Self(Kind::Postgres { port: *port, name: name.clone(), by_odbc: true })
    }

    /// Runs a test on each kind, and on SQL Server if `PENSTOCK_TEST_SQLSERVER` holds an ODBC string for a login that
    /// may create databases.
    pub fn each(mut test: impl FnMut(&Self)) {
        let sql_server = std::env::var("PENSTOCK_TEST_SQLSERVER").ok().into_iter().map(Self::sql_server);
        for db in [Self::sqlite, Self::postgres, Self::odbc].into_iter().map(|make| make()).chain(sql_server) {
            eprintln!("on {} by {}", db.dialect(), db.component());
            test(&db);
        }
    }

    fn on(port: u16, name: &str) -> Self {
        Self(Kind::Postgres { port, name: name.into(), by_odbc: false })
    }

    fn sql_server(server: String) -> Self {
        let name = fresh_name();
        run_by_odbc(&server, &format!("create database {name}"));
        Self(Kind::SqlServer { server, name })
    }

    /// The `use` of its connection.
    pub fn component(&self) -> &'static str {
        match self.0 {
            Kind::Sqlite(_) => "sqlite",
            Kind::Postgres { by_odbc: false, .. } => "postgres",
            Kind::Postgres { .. } | Kind::SqlServer { .. } => "odbc",
        }
    }

    pub fn dialect(&self) -> &'static str {
        match self.0 {
            Kind::Sqlite(_) => "sqlite",
            Kind::Postgres { .. } => "postgres",
            Kind::SqlServer { .. } => "sqlserver",
        }
    }

    /// What its connection is given: a path, a URL or an ODBC string.
    pub fn url(&self) -> String {
        match &self.0 {
            Kind::Sqlite(folder) => folder.path("test.db").display().to_string(),
            Kind::Postgres { port, name, by_odbc: false } => postgres_url(*port, name),
            Kind::Postgres { port, name, .. } => {
                format!("Driver={};Server=127.0.0.1;Port={port};Database={name};Uid=penstock", *ODBC_DRIVER)
            }
            Kind::SqlServer { server, name } => format!("Database={name};{server}"),
        }
    }

    /// The YAML of a connection to it, on one line.
    pub fn connection(&self) -> String {
        connection(self.component(), &self.url())
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        match self.0 {
            Kind::SqlServer { .. } => run_by_odbc(&self.url(), sql),
            _ => drop(self.rows(sql)),
        }
    }

    /// Each row as `a|b|NULL`, as the database's own client prints it.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let (mut client, end_of_row);
        match &self.0 {
            Kind::Sqlite(_) => {
                (client, end_of_row) = (Command::new(&*SQLITE), '\x1e');
                client.args(["-init", "/dev/null", "-batch", "-bail", "-nullvalue", "NULL", "-newline", "\x1e"]);
                client.args(["-cmd", ".timeout 30000", &self.url()]);
            }
            Kind::Postgres { port, name, .. } => {
                (client, end_of_row) = (Command::new(&*PSQL), '\0');
                client.args(["-XAtq0", "-v", "ON_ERROR_STOP=1", "-P", "null=NULL", &postgres_url(*port, name)]);
                client.env("PGCLIENTENCODING", "UTF8");
            }
            Kind::SqlServer { .. } => return rows_by_odbc(&self.url(), sql),
        }
        client.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        feed(&mut client, sql.into()).expect(0, &[]).stdout.split_terminator(end_of_row).map(Into::into).collect()
    }
}

impl Drop for Db {
    fn drop(&mut self) {
        if let (Kind::SqlServer { server, name }, false) = (&self.0, std::thread::panicking()) {
            run_by_odbc(server, &format!("drop database {name}"));
        }
    }
}

fn postgres_url(port: u16, name: &str) -> String {
    format!("postgres://penstock@127.0.0.1:{port}/{name}")
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

fn connection(component: &str, address: &str) -> String {
    let key = match component {
        "sqlite" => "path",
        "postgres" => "url",
        _ => "connection_string",
    };
    format!("{{use: {component}, with: {{{key}: {}}}}}", quoted(address))
}

/// SQL Server's own client cannot be installed freely, so the command stands in for it.
#[track_caller]
fn task_by_odbc(address: &str, task: &str) -> Folder {
    let folder = Folder::new();
    folder.write("package.yaml", format!("{}connections: {{db: {}}}\n", package(task), connection("odbc", address)));
    folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
    folder
}

#[track_caller]
fn run_by_odbc(address: &str, sql: &str) {
    task_by_odbc(address, &format!("use: execute-sql\nwith: {{connection: db, sql: {}}}", quoted(sql)));
}

#[track_caller]
fn rows_by_odbc(address: &str, sql: &str) -> Vec<String> {
    let read = format!("{{use: sql-source, with: {{connection: db, sql: {}}}}}", quoted(sql));
    let save = r#"{use: flat-file-destination, from: read, with: {path: rows, header: false, delimiter: "\x1f"}}"#;
    let field = |field: &str| match field.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None if field.is_empty() => "NULL".into(),
        None => field.into(),
    };
    let rows = task_by_odbc(address, &format!("flow: {{read: {read}, save: {save}}}")).read("rows");
    rows.lines().map(|row| row.split('\x1f').map(field).collect::<Vec<_>>().join("|")).collect()
}
