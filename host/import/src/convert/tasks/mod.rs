//! The stock tasks whose settings need more than a declared mapping.

mod files;
mod others;
mod process;
mod sql;
mod xml;

use super::{Converter, Outcome, Stop, Value, stop};
use crate::classes::Class;
use crate::doc::{Doc, Map, map};
use crate::xml::Element;

fn task(component: &str, with: Map) -> Outcome<Map> {
    Ok(map! {"use" => component, "with" => with})
}

impl Converter<'_> {
    pub(super) fn stock_task(&mut self, element: &Element, class: &Class) -> Outcome<Map> {
        let data = element.data();
        let convert = match (&*data.tag, &*class.stock) {
            ("SqlTaskData", "executesqltask" | "dbmaintenancetsqlexecutetask") => Self::execute_sql,
            ("BulkInsertTaskData", _) => Self::bulk_insert,
            ("DataProfilingTaskData", _) => Self::data_profiling,
            ("TransferSqlServerObjectsTaskData", _) => Self::transfer_objects,
            ("FileSystemData", _) => Self::file_system,
            ("FtpData", _) => Self::ftp,
            ("CopyFromBlobTask" | "CopyToBlobTask", _) => Self::blob_transfer,
            ("ExecuteProcessData", _) => Self::execute_process,
            ("ExecutePackageTask", _) => Self::execute_package,
            ("SendMailTaskData", _) => Self::send_mail,
            ("XMLTaskData", _) => Self::xml_task,
            ("ASDdlData" | "ASProcessingData", _) => Self::analysis_services,
            _ => return Err(without_counterpart(class, data)),
        };
        convert(self, element)
    }

    /// A text that stands in the package or in a variable.
    pub(super) fn direct_or_variable(&mut self, source_type: &str, source: &str) -> Outcome<Doc> {
        match source_type {
            "FileConnection" => stop("it takes a text from a file, which must be written in the package here"),
            "Variable" => Ok(self.text(&Value::of_variable(source))),
            _ => Ok(source.into()),
        }
    }

    /// A property under `key`, or its file under `file_key`, as `source_type` says.
    fn text_or_file(&mut self, source_type: &str, source: &Value, [key, file_key]: [&str; 2]) -> Outcome<Map> {
        Ok(match (source_type, source) {
            ("FileConnection", Value::Fixed(reference)) => map! {file_key => self.file(reference)?},
            ("Variable", Value::Fixed(name)) => map! {key => self.text(&Value::of_variable(name))},
            ("FileConnection" | "Variable", _) => {
                return stop("the name of its source is computed; compute the text itself");
            }
            _ => map! {key => self.text(source)},
        })
    }

    /// A task's `timeout`, from its seconds.
    fn timeout(&mut self, element: &Element) -> Doc {
        match self.value(element, "TimeOut", element.data().str("TimeOut")) {
            Value::Fixed(seconds) => seconds
                .trim()
                .parse::<u32>()
                .ok()
                .filter(|seconds| *seconds > 0)
                .map(|seconds| format!("{seconds}s"))
                .into(),
            Value::Computed(seconds) => {
                self.text(&Value::Computed(format!(r#"({seconds}) > 0 ? CONCAT({seconds}, "s") : "100years""#)))
            }
        }
    }
}

fn without_counterpart(class: &Class, data: &Element) -> Stop {
    let reason = match &*class.stock {
        "exec80packagetask" => "a DTS 2000 package cannot be read; rebuild it, and run it with `execute-package`",
        "wmieventwatchertask" => "there is no WMI on Linux; to wait for a file, use `wait`",
        "wmidatareadertask" => "there is no WMI on Linux; get the facts with `execute-process`",
        "messagequeuetask" => "there is no MSMQ on Linux; send the message with `http-request`, or put it in a table",
        "webservicetask" => {
            "no request is made from a WSDL here; write the SOAP envelope as the `body` of an `http-request`"
        }
        "dmquerytask" => "write its DMX as the `command` of an `xmla` task",
        "replacementtask" => "SSIS itself could not load this task when the package was saved; build it anew",
        stock if stock.starts_with("dbmaintenance") || stock.starts_with("transfer") => {
            "this manages SQL Server through its own library; write the T-SQL for it in an `execute-sql` task"
        }
        stock if !stock.is_empty() && data.attributes.is_empty() && data.children.is_empty() => {
            return Stop {
                kind: "unfinished in SSIS".into(),
                reason: "it has no settings; give it some, or remove it".into(),
            };
        }
        _ => {
            return Stop::new(format!(
                "no plugin claims `{}`; install one, or name a task under `components` in the mapping file",
                class.written
            ));
        }
    };
    Stop::new(reason)
}
