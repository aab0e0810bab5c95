//! Turns what a driver reports into errors and messages, without secrets.

use penstock_sdk::sql::{self, Dialect};
use penstock_sdk::{Error, Host, Result};

/// One of the things that a driver has to say about a call.
pub struct Record {
    pub state: String,
    pub native: i32,
    pub message: String,
}

pub struct Reporter {
    pub host: Host,
    pub dialect: Dialect,
    pub secrets: Vec<String>,
}

impl Record {
    fn is_remark(&self) -> bool {
        matches!(self.state.get(..2), Some("00" | "01" | "02"))
    }

    /// A value was changed to make it fit, or a row failed.
    fn is_loss(&self) -> bool {
        matches!(&*self.state, "01004" | "01S01" | "01S07")
    }

    /// Without the names of the driver and its maker, and psqlODBC's closing line.
    fn text(&self) -> &str {
        let mut text = self.message.trim();
        while let Some((name, rest)) = text.strip_prefix('[').and_then(|text| text.split_once(']')) {
            text = if rest.trim().is_empty() { name } else { rest };
            // What follows is the server's, brackets and all.
            if name == "SQL Server" {
                break;
            }
        }
        let text = text.rsplit_once(";\n").map_or(text, |(start, end)| {
            let is_closing = ["Error while", "No query has", "Could not", "Error fetching"];
            if is_closing.iter().any(|closing| end.starts_with(closing)) { start } else { text }
        });
        text.strip_prefix("ERROR: ").unwrap_or(text).trim()
    }

    fn code(&self, dialect: Dialect) -> &'static str {
        use Dialect::*;
        match (self.state.get(..2).unwrap_or(""), &*self.state, dialect, self.native) {
            ("08", ..) | (_, "HYT01" | "57P01" | "57P02" | "57P03" | "40003", ..) => sql::CONNECTION,
            (.., MySql, 1927 | 2006 | 2013) | (.., Oracle, 28 | 1012 | 3113 | 3114 | 3135) => sql::CONNECTION,
            (_, "42S02" | "42S22" | "42P01" | "42703" | "3F000", ..) | (_, "42704", Db2, _) => sql::NOT_FOUND,
            (.., SqlServer, 207 | 208) | (.., Oracle, 904 | 942) => sql::NOT_FOUND,
            ("22" | "23" | "27" | "44", ..) | (_, "01004" | "01S07", ..) => sql::REFUSED,
            // What a trigger or procedure raises.
            ("09" | "45" | "P0", ..) | (.., SqlServer, 50_000..) | (.., Oracle, 20_000..=20_999) => sql::REFUSED,
            (.., Db2, -438) => sql::REFUSED,
            // Values that are too long for a row or an index, do not convert, or are not valid XML.
            (.., SqlServer, 511 | 1946 | 8114 | 8169 | 6900..=6999 | 9400..=9499) | (_, "54000", ..) => sql::REFUSED,
            (.., MySql, 1264 | 1265 | 1292 | 1366 | 1406 | 1644 | 3819) => sql::REFUSED,
            (.., Oracle, 1400 | 1407 | 1438 | 1722 | 2290 | 12_899) => sql::REFUSED,
            _ => sql::FAILED,
        }
    }
}

impl Reporter {
    /// Logs what came with a call that succeeded, unless that shows a failure after all.
    pub fn notes(&self, records: &[Record]) -> Result<()> {
        // A PostgreSQL notice may have any state.
        let fails = |record: &Record| record.is_loss() || (!record.is_remark() && self.dialect != Dialect::Postgres);
        if records.iter().any(fails) {
            return Err(self.failure(records));
        }
        records.iter().for_each(|record| self.inform(record));
        Ok(())
    }

    fn inform(&self, record: &Record) {
        // "The statement has been terminated", and an option that the driver changed.
        if (self.dialect, record.native) != (Dialect::SqlServer, 3621) && record.state != "01S02" {
            self.host.inform(masked(record.text(), &self.secrets));
        }
    }

    pub fn failure(&self, records: &[Record]) -> Error {
        let (mut causes, mut remarks): (Vec<_>, Vec<_>) = records.iter().partition(|record| !record.is_remark());
        if causes.is_empty() {
            (causes, remarks) = remarks.into_iter().partition(|record| record.is_loss());
        }
        if causes.is_empty() {
            causes = std::mem::take(&mut remarks);
        }
        remarks.into_iter().for_each(|record| self.inform(record));
        let (code, message) = explain(&causes, self.dialect);
        let error = Error::new(code, masked(&message, &self.secrets));
        match causes.first().map(|record| &*record.state) {
            Some("07002") => {
                error.help("ODBC takes each `?` outside a string for a parameter, so it cannot be an operator")
            }
            _ => error,
        }
    }

    /// A login that failed. `installed` lists the drivers and the data sources.
    pub fn refusal(&self, records: &[Record], installed: impl FnOnce() -> (Vec<String>, Vec<String>)) -> Error {
        let message = masked(&explain(&records.iter().collect::<Vec<_>>(), self.dialect).1, &self.secrets);
        let has_no_driver = |record: &Record| {
            matches!(&*record.state, "IM002" | "IM003" | "IM007" | "IM012") || record.message.contains("Can't open lib")
        };
        if !records.iter().any(has_no_driver) {
            return Error::new(sql::CONNECTION, format!("cannot connect: {message}"));
        }
        let (drivers, sources) = installed();
        let list =
            |names: Vec<String>| if names.is_empty() { "none".into() } else { format!("`{}`", names.join("`, `")) };
        Error::new("odbc.driver", format!("the ODBC driver or data source cannot be found or loaded: {message}"))
            .property(["connection_string"])
            .help(format!(
                "install it, or name one that is here; the drivers are {}, and the data sources {}",
                list(drivers),
                list(sources)
            ))
    }
}

/// The first record decides, unless a later one says that the session is lost.
fn explain(causes: &[&Record], dialect: Dialect) -> (&'static str, String) {
    let Some(first) = causes.first() else {
        return (sql::FAILED, "the ODBC driver failed, and gives no reason".into());
    };
    let is_lost = causes.iter().any(|record| record.code(dialect) == sql::CONNECTION);
    let mut texts: Vec<&str> = causes.iter().map(|record| record.text()).collect();
    texts.dedup();
    texts.truncate(3);
    let has_numbers = first.native != 0 && dialect != Dialect::Postgres;
    let number = if has_numbers { format!(", error {}", first.native) } else { String::new() };
    let text = texts.join(" ").replace("\n\t", " ");
    let lines: Vec<&str> =
        text.lines().map(|line| line.trim_end_matches(';')).filter(|line| !line.is_empty()).collect();
    let message = format!("{} (SQLSTATE {}{number})", lines.join("; "), first.state);
    (if is_lost { sql::CONNECTION } else { first.code(dialect) }, message)
}

fn masked(text: &str, secrets: &[String]) -> String {
    secrets.iter().fold(text.into(), |text, secret| text.replace(secret, "***"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(dialect: Dialect, records: &[(&str, i32, &str)]) -> (&'static str, String) {
        let record = |(state, native, message): &(&str, i32, &str)| Record {
            state: (*state).into(),
            native: *native,
            message: (*message).into(),
        };
        explain(&records.iter().map(record).collect::<Vec<_>>().iter().collect::<Vec<_>>(), dialect)
    }

    #[test]
    fn sql_server_errors_are_sorted_by_whom_they_blame() {
        let code = |state, native| explained(Dialect::SqlServer, &[(state, native, "")]).0;
        for (state, native) in [("23000", 2627), ("22001", 2628), ("42000", 50_000), ("42000", 8114), ("42000", 9400)] {
            assert_eq!(code(state, native), sql::REFUSED, "{native}");
        }
        assert_eq!((code("42S02", 208), code("42S22", 207)), (sql::NOT_FOUND, sql::NOT_FOUND));
        assert_eq!((code("40001", 1205), code("42000", 229), code("", 0)), (sql::FAILED, sql::FAILED, sql::FAILED));
        assert_eq!(explained(Dialect::SqlServer, &[("23000", 1, ""), ("08S01", 0, "")]).0, sql::CONNECTION);
    }

    #[test]
    fn messages_lose_the_drivers_framing() {
        let framed = "[Microsoft][ODBC Driver 18 for SQL Server][SQL Server][x] is invalid.";
        let message = explained(Dialect::SqlServer, &[("42S02", 208, framed)]).1;
        assert_eq!(message, "[x] is invalid. (SQLSTATE 42S02, error 208)");
        let framed = "ERROR: duplicate key\nDETAIL: Key (a)=(1) exists.;\nError while executing the query";
        let message = explained(Dialect::Postgres, &[("23505", 1, framed)]).1;
        assert_eq!(message, "duplicate key; DETAIL: Key (a)=(1) exists. (SQLSTATE 23505)");
    }
}
