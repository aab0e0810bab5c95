//! The tasks that work on a database.

use super::task;
use crate::convert::{Converter, Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::types::code_page;
use crate::xml::{self, Element};

impl Converter<'_> {
    pub(super) fn execute_sql(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let connection = self.database(data.str("Connection"))?;
        let mut source = self.value(element, "SqlStatementSource", data.str("SqlStatementSource"));
        let mut bindings: Vec<&Element> = data.all("ParameterBinding").collect();
        let is_named = bindings.iter().all(|own| own.str("ParameterName").trim().parse::<u32>().is_err());
        let is_call = data.flag("IsStoredProc");
        let by_name = is_named
            && !is_call
            && connection.element.str("CreationName").starts_with("ADO.NET")
            && !bindings.is_empty();
        bindings.sort_by_key(|own| {
            (own.str("ParameterDirection") != "ReturnValue" && is_call, own.number("ParameterName"))
        });
        if let (Value::Fixed(name), "Variable") = (&source, data.str("SqlStmtSourceType")) {
            source = Value::of_variable(name);
        }
        if is_call {
            source = call(&source, &bindings);
        }
        let statement = match data.str("SqlStmtSourceType") {
            "FileConnection" => {
                let page = code_page(data.str("CodePage"));
                self.text_or_file("FileConnection", &source, ["sql", "file"])?
                    .with("encoding", (page != "utf-8").then_some(page))
            }
            _ if source.is_empty() => return stop("it has no SQL; give it some, or remove it"),
            _ => map! {"sql" => self.sql(&source, &connection)},
        };
        let values: Vec<Doc> = bindings.iter().map(|binding| self.parameter_binding(binding)).collect();
        let parameters = match by_name {
            true => bindings
                .iter()
                .map(|own| own.str("ParameterName").trim().trim_start_matches('@'))
                .zip(values)
                .collect::<Map>()
                .into(),
            false => Doc::from((!values.is_empty()).then_some(values)),
        };
        let first_ordinal = usize::from(connection.element.str("CreationName") == "ODBC");
        let with = map! {"connection" => &connection.name}
            .and(statement)
            .with("parameters", parameters)
            .and(self.results(data, first_ordinal)?);
        Ok(map! {"timeout" => self.timeout(element)}.and(task("execute-sql", with)?))
    }

    fn parameter_binding(&mut self, binding: &Element) -> Doc {
        let variable = self.variable_name(binding.str("DtsVariableName"));
        match binding.str("ParameterDirection") {
            "Output" => map! {"variable" => variable, "direction" => "output"}.into(),
            "ReturnValue" => map! {"variable" => variable, "direction" => "return_value"}.into(),
            _ => variable.into(),
        }
    }

    fn results(&mut self, data: &Element, first_ordinal: usize) -> Outcome<Map> {
        let mut bindings: Vec<(String, &str)> = Vec::new();
        for binding in data.all("ResultBinding") {
            let variable = self.variable_name(binding.str("DtsVariableName"));
            if self.takes_values(&variable) {
                bindings.push((variable, binding.str("ResultName").trim()));
            }
        }
        let Some((first, _)) = bindings.first() else { return Ok(Map::default()) };
        let ordinals: Option<Vec<usize>> = bindings
            .iter()
            .map(|(_, name)| name.parse::<u16>().ok().map(|ordinal| usize::from(ordinal).saturating_sub(first_ordinal)))
            .collect();
        Ok(match (data.str("ResultType"), ordinals) {
            ("ResultSetType_Rowset", _) => map! {"rowset" => first},
            ("ResultSetType_XML", _) => map! {"xml" => first},
            ("ResultSetType_SingleRow", None) => map! {"into" => bindings.into_iter().collect::<Map>()},
            ("ResultSetType_SingleRow", Some(ordinals)) => {
                let mut list = vec![Doc::Null; ordinals.iter().max().map_or(0, |last| last + 1)];
                for ((variable, _), ordinal) in bindings.into_iter().zip(ordinals) {
                    if std::mem::replace(&mut list[ordinal], variable.into()) != Doc::Null {
                        return stop(format!(
                            "two variables take column {ordinal} of its result; name the columns in `into`"
                        ));
                    }
                }
                map! {"into" => list}
            }
            _ => Map::default(),
        })
    }

    pub(super) fn bulk_insert(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let file_type = data.str("DataFileType");
        if data.flag("UseFormatFile") || file_type.ends_with("Native") {
            return stop(
                "bcp's format files and native files cannot be read; declare the file's `columns` in a `bulk-insert` task",
            );
        }
        if !["\r\n", "\n", "\r"].contains(&&*terminator(data.get("RowTerminator").unwrap_or("{CR}{LF}"))) {
            return stop("its rows must end in CRLF, LF or CR here");
        }
        if data.flag("KeepIdentity") {
            return stop("`bulk-insert` leaves identity columns to the database; use a flow with `keep_identity`");
        }
        let encoding = match data.str("CodePage") {
            _ if file_type.ends_with("WideChar") => "utf-16le".into(),
            "RAW" | "ACP" => code_page(""),
            "OEM" => code_page("437"),
            page => code_page(page),
        };
        let either = |names: [&str; 2]| data.get(names[0]).unwrap_or(data.str(names[1]));
        let first_row = data.number("FirstRow").unwrap_or(1).max(1);
        let file = map! {
            "path" => self.file(either(["SourceConnectionName", "SourceConnection"]))?,
            "encoding" => encoding,
            "delimiter" => terminator(data.get("FieldTerminator").unwrap_or("Tab")),
            "quote" => "none",
            "header" => false,
            "skip_rows" => (first_row > 1).then_some(first_row - 1),
        };
        let table = self.value(element, "DestinationTableName", data.str("DestinationTableName"));
        let with = map! {
            "connection" => self.database(either(["DestinationConnectionName", "DestinationConnection"]))?.name,
            "table" => self.table(&without_database(table)),
            "file" => file,
            "last_row" => data.number("LastRow").filter(|last| *last >= first_row).map(|last| last - first_row + 1),
            "max_rejects" => data.number("MaximumErrors").filter(|count| *count > 0),
        };
        task("bulk-insert", with)
    }

    pub(super) fn data_profiling(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let input = xml::parse(data.str("ProfileInput")).unwrap_or_default();
        let mut tables: Vec<(&str, String)> = Vec::new();
        for request in input.descendants().filter(|own| own.child("DataSourceID").is_some()) {
            let names = request.children.iter().filter(|own| own.tag.ends_with("Table"));
            for table in names
                .map(|own| (request.str("DataSourceID"), format!("[{}].[{}]", own.str("Schema"), own.str("Table"))))
            {
                tables.extend((!tables.contains(&table)).then_some(table));
            }
        }
        if tables.is_empty() || data.str("DestinationType") == "Variable" {
            return stop("a profile needs a table, and goes to a file here");
        }
        self.look(
            "data profile",
            "the profile is JSON and not XML, covers every column, and finds no functional dependencies or inclusions",
        );
        let destination = self.find_connection(data.str("Destination"))?;
        let destination = self.location(&destination);
        let mut tasks = Map::default();
        for (source, table) in &tables {
            let ending = if tables.len() == 1 {
                ".json".into()
            } else {
                format!(".{}.json", crate::output::safe_name(&table.replace(['[', ']'], "")))
            };
            let path = match &destination {
                Value::Fixed(path) => Value::Fixed(format!("{}{ending}", path.strip_suffix(".xml").unwrap_or(path))),
                computed => computed.followed_by(&Value::Fixed(ending)),
            };
            let with = map! {"connection" => self.database(source)?.name, "table" => self.table(&Value::Fixed(table.clone())), "json" => self.path(&path)};
            if tables.len() == 1 {
                return task("data-profiling", with);
            }
            tasks.set(&table.replace('/', "_"), task("data-profiling", with)?);
        }
        Ok(map! {"tasks" => tasks})
    }

    pub(super) fn transfer_objects(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let is_other = |(name, value): &&(String, String)| match name.strip_suffix("List") {
            Some(kind) => kind != "Tables" && !["", "0,"].contains(&&**value),
            None => name.starts_with("CopyAll") && name != "CopyAllTables" && xml::is_true(value),
        };
        if let Some((name, _)) = data.attributes.iter().find(is_other) {
            return stop(format!(
                "only tables can be transferred, and it has `{name}`; make the other objects in an `execute-sql` task"
            ));
        }
        self.look(
            "transfer",
            "tables are made with their columns and primary keys alone; check that each connection names its database",
        );
        let tables: Vec<&str> =
            data.str("TablesList").split(',').skip(2).step_by(2).filter(|name| !name.is_empty()).collect();
        let (has_schema, has_data) = (data.flag("CopySchema"), data.flag("CopyData"));
        let if_exists = match data.str("ExistingData") {
            _ if data.flag("DropObjectsFirst") => Some("replace"),
            _ if has_schema => None,
            "Append" => Some("append"),
            _ => Some("truncate"),
        };
        let with = map! {
            "from" => self.database(data.str("SourceConnection"))?.name,
            "to" => self.database(data.str("DestinationConnection"))?.name,
            "tables" => (!data.flag("CopyAllTables")).then_some(tables),
            "copy" => (has_schema != has_data).then_some(if has_data { "data" } else { "definition" }),
            "if_exists" => if_exists,
        };
        task("transfer-tables", with)
    }
}

/// The call of a procedure that ADO.NET is given by name.
fn call(name: &Value, bindings: &[&Element]) -> Value {
    let (results, arguments): (Vec<&&Element>, Vec<_>) =
        bindings.iter().partition(|own| own.str("ParameterDirection") == "ReturnValue");
    let argument = |binding: &&Element| {
        let direction = if binding.str("ParameterDirection") == "Output" { " output" } else { "" };
        format!(" @{} = ?{direction}", binding.str("ParameterName").trim().trim_start_matches('@'))
    };
    let start = Value::Fixed(if results.is_empty() { "exec " } else { "exec ? = " }.into());
    start
        .followed_by(name)
        .followed_by(&Value::Fixed(arguments.into_iter().map(argument).collect::<Vec<_>>().join(",")))
}

/// The designer writes `[database].[schema].[table]`, and the connection names the database.
fn without_database(table: Value) -> Value {
    match &table {
        Value::Fixed(name) if name.matches("].[").count() == 2 => {
            Value::Fixed(name[name.find("].[").unwrap_or(0) + 2..].into())
        }
        _ => table,
    }
}

/// A terminator as the designer names it, or in hex digits, or as it is.
fn terminator(written: &str) -> String {
    let hex = |pair: &[u8]| {
        u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok().filter(|_| pair.len() == 2).map(char::from)
    };
    match written.split_once(" {").and_then(|(_, mark)| mark.strip_suffix('}')) {
        Some(mark) => if mark == "t" { "\t" } else { mark }.into(),
        None if written == "Tab" => "\t".into(),
        None => written
            .as_bytes()
            .chunks(2)
            .map(hex)
            .collect::<Option<_>>()
            .unwrap_or_else(|| written.replace("{CR}", "\r").replace("{LF}", "\n")),
    }
}
