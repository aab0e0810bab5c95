//! Connection managers.

use super::template::Scope;
use super::{Converter, Outcome, Stop, Value, description, plain_name, stop, unique};
use crate::doc::{Doc, Map, map};
use crate::mapping::Mapping;
use crate::secrets;
use crate::sql::Target;
use crate::xml::Element;

const SQL_SERVER_DRIVER: &str = "ODBC Driver 18 for SQL Server";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Database,
    FlatFile,
    File,
    Excel,
    Cache,
    Smtp,
    Ftp,
    Http,
    Azure,
    Olap,
    Other,
}

#[derive(Clone)]
pub struct Connection<'a> {
    pub element: &'a Element,
    /// Its name here.
    pub name: String,
    pub kind: Kind,
    pub target: Target,
    is_shared: bool,
}

/// A connection string's value for any of these keys.
pub fn setting<'a>(text: &'a str, keys: &[&str]) -> Option<&'a str> {
    let mut pairs = text.split(';').filter_map(|pair| pair.split_once('='));
    pairs
        .find(|(key, _)| keys.iter().any(|own| own.eq_ignore_ascii_case(key.trim())))
        .map(|(_, value)| value.trim().trim_matches('"'))
}

impl<'a> Connection<'a> {
    /// The project's, and then the package's own.
    pub(super) fn all(project: Option<&'a Element>, root: &'a Element, mapping: &Mapping) -> Vec<Self> {
        let shared =
            project.into_iter().flat_map(|project| project.all("ConnectionManager")).map(|element| (element, true));
        let mut all: Vec<Self> = Vec::new();
        for (element, is_shared) in shared.chain(root.all("ConnectionManager").map(|element| (element, false))) {
            let name =
                unique(&plain_name(element.name(), &['/', ':']), |name| all.iter().any(|other| other.name == name));
            let stored = element.data().str("ConnectionString").to_lowercase();
            let kind = match element.str("CreationName").split(':').next().unwrap_or("") {
                "EXCEL" => Kind::Excel,
                "OLEDB" | "ADO.NET" if stored.contains("extended properties=") && stored.contains("excel ") => {
                    Kind::Excel
                }
                "OLEDB" | "ADO.NET" | "ADO" | "ODBC" | "SMOServer" | "ORACLE" => Kind::Database,
                "FLATFILE" | "MULTIFLATFILE" => Kind::FlatFile,
                "FILE" => Kind::File,
                "CACHE" => Kind::Cache,
                "SMTP" => Kind::Smtp,
                "FTP" => Kind::Ftp,
                "HTTP" => Kind::Http,
                "AzureStorage" => Kind::Azure,
                other if other.starts_with("MSOLAP") => Kind::Olap,
                _ => Kind::Other,
            };
            let template = mapping.of_connection(element.name(), kind == Kind::Database);
            let dialect = template.and_then(|template| template.with.get("dialect")?.as_str());
            let target = match dialect.or(template.and_then(|template| template.component.as_deref())) {
                None | Some("odbc" | "sqlserver") => Target::Same,
                Some("postgres") => Target::Postgres,
                Some("sqlite") => Target::Sqlite,
                Some(_) => Target::Other,
            };
            all.push(Self { element, name, kind, target, is_shared });
        }
        all
    }

    pub fn stored(&self) -> &'a str {
        self.element.data().str("ConnectionString")
    }
}

impl<'a> Converter<'a> {
    /// The connection that a task or a component means by a name or any kind of id.
    pub fn find_connection(&self, reference: &str) -> Outcome<Connection<'a>> {
        let id = reference.trim().trim_end_matches(":external").trim_end_matches(":invalid");
        let name = id.split_once("ConnectionManagers[").and_then(|(_, name)| name.strip_suffix(']')).unwrap_or(id);
        let is_it = |own: &&Connection<'a>| {
            own.element.str("DTSID").eq_ignore_ascii_case(id)
                || own.element.name() == name && !(own.is_shared && id.starts_with("Package."))
        };
        match self.connections.iter().rev().find(is_it) {
            _ if id.is_empty() => stop("it has no connection; choose one"),
            Some(found) => Ok(found.clone()),
            None => Err(Stop {
                kind: "missing connection".into(),
                reason: format!("its connection `{name}` is not in the package, nor in a .conmgr file beside it"),
            }),
        }
    }

    /// As [`Self::find_connection`], and the package then has it.
    pub fn connection(&mut self, reference: &str) -> Outcome<Connection<'a>> {
        let found = self.find_connection(reference)?;
        self.needed.extend(self.connections.iter().position(|own| own.name == found.name));
        Ok(found)
    }

    pub fn database(&mut self, reference: &str) -> Outcome<Connection<'a>> {
        match self.find_connection(reference)? {
            Connection { kind: Kind::Excel, .. } => {
                stop("a workbook takes no SQL here; `excel-destination` makes its own sheet, so this can probably go")
            }
            _ => self.connection(reference),
        }
    }

    /// The path that a connection stands for.
    pub fn file(&mut self, reference: &str) -> Outcome<Doc> {
        let found = self.find_connection(reference)?;
        if found.kind == Kind::FlatFile {
            let path = self.location(&found);
            return Ok(self.path(&path));
        }
        Ok(format!("{}://", self.connection(reference)?.name).into())
    }

    /// The path that is written in a connection.
    pub fn location(&mut self, connection: &Connection<'_>) -> Value {
        let mapped = self.mapping.of_connection(connection.element.name(), false);
        match mapped.and_then(|template| template.with.get("path")).map(Doc::from) {
            Some(Doc::Text(path)) => Value::Fixed(path),
            Some(path) => Value::Computed(path.expression().unwrap_or_default().into()),
            None => self.value(connection.element, "ConnectionString", connection.stored()),
        }
    }

    /// How many databases have been used since `needed` had this length.
    pub(super) fn databases_since(&self, start: usize) -> usize {
        let used = self.needed[start..].iter().filter(|position| self.connections[**position].kind == Kind::Database);
        used.collect::<std::collections::HashSet<_>>().len()
    }

    /// Those of a project, or those of its own that a package uses.
    pub(super) fn own_connections(&mut self) -> Map {
        let mut written = Map::default();
        for (position, connection) in self.connections.clone().iter().enumerate().filter(|(_, own)| !own.is_shared) {
            let title =
                format!("{} connection", connection.element.str("CreationName").split(':').next().unwrap_or(""));
            let is_needed = self.stem.is_none() || self.needed.contains(&position);
            let (entry, remarks) = self.within(&connection.name, |own| match is_needed {
                true => Some(own.entry(connection, &title)),
                false => {
                    own.converted(&title, "nothing, as no task refers to it here");
                    None
                }
            });
            if let Some(entry) = entry {
                let comments =
                    description(connection.element, "").into_iter().chain(remarks.comments.clone()).collect();
                written.push(&connection.name, map! {"todo" => remarks.todo()}.and(entry), comments);
            }
        }
        written
    }

    fn entry(&mut self, connection: &Connection<'a>, title: &str) -> Map {
        let (element, mapping) = (connection.element, self.mapping);
        let mapped = mapping.of_connection(element.name(), connection.kind == Kind::Database);
        let claimed = mapping.of_class(&crate::classes::Class::of(element));
        let entry = match mapped.filter(|template| template.component.is_some()).or(claimed) {
            Some(template) => {
                self.forget(element, "");
                self.fill(template, &Scope::of(element))
            }
            None => {
                // What the mapping gives is not read, so that its password or path raises no note.
                let given =
                    mapped.map_or_else(|| Ok(Map::default()), |template| self.fill(template, &Scope::of(element)));
                given.and_then(|mut given| {
                    let given = std::mem::take(given.inner("with"));
                    let (component, with) = self.by_kind(connection, &given)?;
                    Ok(map! {"use" => component, "with" => with.and(given)})
                })
            }
        };
        match entry {
            Ok(entry) => {
                self.leftovers(element);
                self.converted(title, entry.get("use").and_then(Doc::text).unwrap_or(""));
                entry
            }
            Err(stop) => {
                self.give_up(element, title, &stop);
                Map::default()
            }
        }
    }

    fn by_kind(&mut self, connection: &Connection<'a>, given: &Map) -> Outcome<(&'static str, Map)> {
        let (element, data) = (connection.element, connection.element.data());
        let inner = data.child("FtpConnection").or(data.child("HttpConnection")).unwrap_or(data);
        let text = match given.get("path") {
            Some(_) => {
                self.value(element, "ConnectionString", "");
                Value::Fixed(String::new())
            }
            None => self.value(element, "ConnectionString", connection.stored()),
        };
        let part = |own: &mut Self, name: &str, stored: Option<&str>| {
            let value = own.value(element, name, stored.unwrap_or(inner.str(name)));
            own.text(&value)
        };
        Ok(match connection.kind {
            Kind::Database => ("odbc", self.odbc(connection, &text, given)?),
            Kind::FlatFile => ("flat-file", self.flat_file(connection, &text)?),
            Kind::File if connection.stored().to_lowercase().ends_with(".dtsx") => {
                ("file", map! {"path" => self.child_file(&text)})
            }
            Kind::File => ("file", map! {"path" => self.path(&text)}),
            Kind::Cache if data.flag("UseFile") && !text.is_empty() => {
                self.look(
                    "cache file",
                    "a .caw file that SSIS wrote cannot be read; a Cache Transform here must write it anew",
                );
                ("file", map! {"path" => self.path(&text)})
            }
            Kind::Cache => ("file", map! {"path" => crate::output::safe_name(&format!("{}.cache", connection.name))}),
            Kind::Excel => {
                let path = match (self.value(element, "ExcelFilePath", ""), self.value(element, "ServerName", "")) {
                    (path, _) | (_, path) if !path.is_empty() => path,
                    _ => part_of(&text, &["Data Source"]),
                };
                ("file", map! {"path" => self.path(&path)})
            }
            Kind::Smtp => {
                let server = Some(self.value(element, "SmtpServer", "")).filter(|own| !own.is_empty());
                let is_on = |key| setting(connection.stored(), &[key]).is_some_and(crate::xml::is_true);
                if is_on("UseWindowsAuthentication") {
                    self.look("Windows login", "there is no Windows login for mail; give a `user` and a `password`");
                }
                let host = self.text(&server.unwrap_or_else(|| part_of(&text, &["SmtpServer"])));
                (
                    "smtp",
                    map! {"host" => host, "port" => is_on("EnableSsl").then_some(25), "tls" => (!is_on("EnableSsl")).then_some("none")},
                )
            }
            Kind::Ftp => {
                let (host, port) = connection.stored().split_once(':').unwrap_or((connection.stored(), "21"));
                let host = part(self, "ServerName", inner.get("ServerName").or(Some(host)));
                let port = Some(part(self, "ServerPort", inner.get("ServerPort").or(Some(port))))
                    .filter(|port| port.text() != Some("21"));
                let user = part(self, "ServerUserName", None);
                self.refuse_computed(&text)?;
                (
                    "ftp",
                    map! {"host" => host, "port" => port, "tls" => "none", "user" => user, "password" => self.password(connection, "ServerPassword", None, given)},
                )
            }
            Kind::Http => {
                let url = match text {
                    Value::Computed(_) => self.text(&text),
                    Value::Fixed(_) => part(self, "ServerURL", inner.get("ServerURL").or(Some(connection.stored()))),
                };
                let proxy = inner.flag("UseProxy").then(|| part(self, "ProxyURL", None));
                let user = part(self, "ServerUserName", None);
                (
                    "http",
                    map! {"url" => url, "user" => user, "password" => self.password(connection, "ServerPassword", None, given), "proxy" => proxy},
                )
            }
            Kind::Azure => {
                let (text, found) = self.apart(&text);
                let key = self.password(connection, "AccountKey", found, given);
                if key == Doc::Null && text.text().is_some() && given.is_empty() {
                    self.look(
                        "password",
                        "the package has no key for this account, so requests are anonymous; give an `account_key`",
                    );
                }
                ("azure-blob", map! {"connection_string" => text, "account_key" => key})
            }
            Kind::Olap => match part_of(&text, &["Data Source"]) {
                Value::Fixed(server) if !server.starts_with("http") => {
                    return stop(
                        "Analysis Services is reached over HTTP here; map this to an `http` connection to its msmdpump.dll",
                    );
                }
                url => ("http", map! {"url" => self.text(&url), "timeout" => "12h"}),
            },
            Kind::Other => {
                return stop(
                    "nothing here takes the place of this kind of connection; give one under `connections` in the mapping file",
                );
            }
        })
    }

    fn refuse_computed(&self, text: &Value) -> Outcome<()> {
        if let Value::Computed(text) = text {
            stop(format!("its whole connection string is computed, as {}; compute its parts", secrets::masked(text)))
        } else {
            Ok(())
        }
    }

    /// A connection string without its password, and that password.
    fn apart(&mut self, text: &Value) -> (Doc, Option<String>) {
        match text {
            Value::Fixed(text) => {
                let (without, password) = secrets::split(text);
                (without.into(), password)
            }
            computed => (self.text(computed), None),
        }
    }

    fn odbc(&mut self, connection: &Connection<'a>, text: &Value, given: &Map) -> Outcome<Map> {
        let (element, creation) = (connection.element, connection.element.str("CreationName").to_lowercase());
        let provider =
            format!("{creation} {}", setting(connection.stored(), &["Provider"]).unwrap_or("")).to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| provider.contains(word));
        let driver = match () {
            _ if has(&["odbc", "msdasql"]) => None,
            _ if has(&["sqlncli", "sqloledb", "msoledbsql", "sqlclient", "ado.net:sql", "smoserver"])
                || provider.trim() == "oledb" =>
            {
                Some(SQL_SERVER_DRIVER)
            }
            _ if given.get("driver").is_some() => None,
            _ if has(&["oracle", "msdaora", "oraoledb"]) => Some("Oracle"),
            _ if has(&["mysql"]) => Some("MySQL ODBC Unicode Driver"),
            _ if has(&["npgsql", "postgres"]) => Some("PostgreSQL Unicode"),
            _ if has(&["db2", "ibmda"]) => Some("IBM DB2 ODBC DRIVER"),
            _ => {
                return stop(
                    "no ODBC driver is known for this provider; give a connection under `connections` in the mapping file",
                );
            }
        };
        if driver.is_some_and(|driver| driver != SQL_SERVER_DRIVER) && given.get("driver").is_none() {
            self.look("ODBC driver", "check that `driver` is the name which this driver has in odbcinst.ini");
        }
        if connection.element.data().flag("Retain") {
            self.look("retained connection", "tasks need not get the same session, so temporary tables and BEGIN TRAN cannot span them; use `transaction: required`");
        }
        let (mut text, found) =
            if given.get("connection_string").is_some() { (Doc::Null, None) } else { self.apart(text) };
        if element.flag(super::missing::MARK) && text.text() == Some("") {
            let name = format!("{}_connection_string", connection.name.replace(|c: char| !c.is_alphanumeric(), "_"));
            let why =
                "this connection is not in the package, nor in a .conmgr file beside it, and is taken for SQL Server";
            text = Doc::expr(format!("@[{}]", self.required(&name, why, true)));
        }
        if creation == "smoserver" {
            text = format!(
                "Server={};Integrated Security=SSPI",
                setting(connection.stored(), &["SqlServerName"]).unwrap_or("")
            )
            .into();
        }
        let mut with = map! {"driver" => driver, "connection_string" => text};
        for (property, key) in [("ServerName", "server"), ("InitialCatalog", "database"), ("UserName", "user")] {
            let value = self.value(element, property, "");
            with.set(key, self.text(&value));
        }
        let password = self.password(connection, "Password", found, given);
        let has_user = setting(connection.stored(), &["User ID", "UID"]).is_some_and(|user| !user.is_empty());
        let is_trusted = setting(connection.stored(), &["Integrated Security", "Trusted_Connection"]).is_some();
        if password == Doc::Null
            && has_user
            && !is_trusted
            && given.is_empty()
            && with.get("connection_string").is_some_and(|own| own.text().is_some())
        {
            self.look("password", "the package was saved without this login's password; give a `password`");
        }
        Ok(with.with("password", password))
    }

    /// A password: computed, given, `found` in the connection string, or stored beside that.
    fn password(&mut self, connection: &Connection<'a>, property: &str, found: Option<String>, given: &Map) -> Doc {
        let value = self.value(connection.element, property, "");
        if given.get("password").or(given.get("account_key")).or(given.get("connection_string")).is_some() {
            return Doc::Null;
        }
        let is_it =
            |own: &&Element| [&*own.tag, own.str("Name")].iter().any(|name| name.eq_ignore_ascii_case(property));
        let stored = connection
            .element
            .data()
            .descendants()
            .find(is_it)
            .filter(|own| !own.text.is_empty() || !own.children.is_empty());
        let password = match (&value, found, stored) {
            (Value::Computed(text), ..) if crate::expression::variables(text).is_empty() => {
                penstock_host::evaluate(text).ok().and_then(|value| value.text)
            }
            (Value::Computed(_), ..) => return self.text(&value),
            (Value::Fixed(given), ..) if !given.is_empty() => Some(given.clone()),
            (_, Some(found), _) => Some(found),
            (.., Some(stored)) if stored.descendants().any(secrets::is_encrypted) => None,
            (.., Some(stored)) => Some(stored.text.clone()),
            _ => return Doc::Null,
        };
        Doc::expr(format!("@[{}]", self.secret(&format!("{}_password", connection.name), password.as_deref())))
    }
}

/// One setting of a connection string.
fn part_of(text: &Value, keys: &[&str; 1]) -> Value {
    match text {
        Value::Fixed(text) => Value::Fixed(setting(text, keys).unwrap_or("").into()),
        Value::Computed(text) => Value::Computed(format!(r#"REGEXEXTRACT({text}, "(?i){} *= *([^;]*)", 1)"#, keys[0])),
    }
}
