//! The properties of the `xmla` task, and which operation takes which.

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, Rowset, ShortForm, Shortened};

use crate::object::{KeyErrors, Kind, Object, ProcessType, invalid};
use crate::partition::NewPartition;

#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Execute,
    Process,
    ClonePartition,
    Query,
}

/// Text, or a value with its type.
#[properties]
pub struct Parameter {
    pub value: String,
    #[serde(rename = "type")]
    pub data_type: Option<TypeName>,
}

impl ShortForm for Parameter {
    type Text = String;

    fn from_text(value: String) -> Self {
        Self { value, data_type: None }
    }
}

#[properties]
pub struct Properties {
    /// An `http` connection to msmdpump.dll.
    pub connection: ConnectionName,
    /// What to do.
    pub operation: Operation,
    /// process, clone_partition: the database's ID. execute, query: its name.
    pub database: Option<String>,
    /// execute: an XMLA command, TMSL or a statement. query: DMX, MDX or DAX.
    pub command: Option<String>,
    /// execute, query: the file that holds the command.
    pub file: Option<FilePath>,
    /// execute, query: values for each `@name` in a statement.
    #[serde(default)]
    pub parameters: Map<Shortened<Parameter>>,
    /// query: the rowset variable for the rows.
    pub variable: Option<String>,
    /// query: variables, each with the column of the first row that it gets.
    #[serde(default)]
    pub first_row: Map<String>,
    /// process: what to process; by default, the database.
    pub objects: Option<Vec<Object>>,
    /// process: how; `default` by default.
    #[serde(rename = "type")]
    pub process_type: Option<ProcessType>,
    /// process: all of the objects change or none does. True by default.
    pub transaction: Option<bool>,
    /// process: the server works on the objects side by side.
    pub parallel: Option<bool>,
    /// process: on how many at most. Setting it implies `parallel`.
    pub max_parallel: Option<u32>,
    /// process: also processes the objects that this would leave unprocessed.
    pub affected_objects: Option<bool>,
    /// process: what to do about faulty keys.
    pub key_errors: Option<KeyErrors>,
    /// clone_partition: the partition to copy.
    pub object: Option<Object>,
    /// clone_partition: the new partition.
    pub copy: Option<NewPartition>,
}

impl Properties {
    pub fn is_parallel(&self) -> bool {
        self.parallel.unwrap_or(self.max_parallel.is_some())
    }

    pub fn check(&self, plan: &mut Plan) {
        use Operation::{ClonePartition, Execute, Process, Query};
        let takers: [(_, _, &[_]); 14] = [
            ("command", self.command.is_some(), &[Execute, Query]),
            ("file", self.file.is_some(), &[Execute, Query]),
            ("parameters", !self.parameters.is_empty(), &[Execute, Query]),
            ("variable", self.variable.is_some(), &[Query]),
            ("first_row", !self.first_row.is_empty(), &[Query]),
            ("objects", self.objects.is_some(), &[Process]),
            ("type", self.process_type.is_some(), &[Process]),
            ("transaction", self.transaction.is_some(), &[Process]),
            ("parallel", self.parallel.is_some(), &[Process]),
            ("max_parallel", self.max_parallel.is_some(), &[Process]),
            ("affected_objects", self.affected_objects.is_some(), &[Process]),
            ("key_errors", self.key_errors.is_some(), &[Process]),
            ("object", self.object.is_some(), &[ClonePartition]),
            ("copy", self.copy.is_some(), &[ClonePartition]),
        ];
        for (name, _, _) in
            takers.into_iter().filter(|(_, is_given, takers)| *is_given && !takers.contains(&self.operation))
        {
            plan.report(invalid(format!("`{name}` does not apply to this operation")).property([name]));
        }
        let is_partition =
            |object: &Object| object.kind().is_ok_and(|kind| kind == Kind::Partition) && object.process_type.is_none();
        let fault = match self.operation {
            Execute | Query if self.command.is_some() == self.file.is_some() => Some("give either `command` or `file`"),
            Query if self.variable.is_none() && self.first_row.is_empty() => {
                Some("a query needs `variable` or `first_row`")
            }
            Process if self.objects.is_none() && self.database.is_none() => Some("give `database` or `objects`"),
            Process if self.objects.as_ref().is_some_and(Vec::is_empty) => Some("`objects` is empty"),
            Process if self.is_parallel() && self.transaction == Some(false) => {
                Some("parallel processing is always one transaction")
            }
            ClonePartition if self.copy.is_none() || !self.object.as_ref().is_some_and(is_partition) => {
                Some("give `copy`, and an `object` of `cube`, `measure_group` and `partition`")
            }
            _ => None,
        };
        fault.into_iter().for_each(|fault| plan.report(invalid(fault).property(["operation"])));
        let check = |object: &Object| object.kind().and_then(|_| object.ids(self.database.as_deref()));
        for (index, object) in self.objects.iter().flatten().enumerate() {
            plan.check(check(object).map_err(|error| error.property(["objects".into(), index.to_string()])));
        }
        plan.check(self.object.as_ref().map(check).transpose().map_err(|error| error.property(["object"])));
        if let Some(name) = &self.variable {
            plan.check(
                plan.host().set_rowset_variable(name, Rowset::default()).map_err(|error| error.property(["variable"])),
            );
        }
        for name in self.first_row.keys() {
            plan.check(plan.host().variable(name).map_err(|error| error.property(["first_row", name])));
        }
    }
}
