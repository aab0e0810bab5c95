//! The rows that `processRow` gets.

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{Value as Json, json};
use rquickjs::{FromJs, Value as Js};

use super::described;
use crate::natives::{BadRow, World};
use crate::usage::Usage;
use crate::values::Bridge;

pub const HEADER: &str = "function processRow(row)";

pub struct Reading {
    /// The input's columns that the script can reach.
    pub fields: Vec<Field>,
    pub columns: Vec<InputColumn>,
    /// The names of the row's columns: all of the input's, and after them the new ones.
    names: Vec<String>,
    inputs: usize,
    /// One object can stand for every row in turn, which saves making each.
    is_reused: bool,
}

impl Reading {
    /// `declared` are the columns that the script gives values. Those that the input lacks start as NULL.
    pub fn plan(usage: Option<&Usage<'_>>, plan: &mut Plan, declared: &[Field]) -> Result<Self> {
        let mut fields = plan.fields().to_vec();
        let new = declared.iter().filter(|new| fields.iter().all(|old| old.name != new.name));
        let names: Vec<_> = fields.iter().chain(new).map(|field| field.name.clone()).collect();
        if let Some(usage) = usage {
            usage.check(&names)?;
            fields.retain(|field| usage.names(&field.name) || declared.iter().any(|new| new.name == field.name));
        }
        let columns = fields.iter().map(|field| plan.reads(&field.name)).collect::<Result<_>>()?;
        let is_reused = usage.is_some_and(|usage| !usage.may_keep_row());
        Ok(Self { fields, columns, names, inputs: plan.fields().len(), is_reused })
    }

    pub fn described(&self) -> Json {
        let (read, blank) = (described(&self.fields), &self.names[self.inputs..]);
        json!({"read": read, "blank": blank, "all": self.names, "isReused": self.is_reused})
    }

    /// Runs the script over a buffer, and gives what its loop returns.
    pub fn run<'js, R: FromJs<'js>>(&self, bridge: &Bridge<'_, 'js>, rows: &Rows) -> Result<R> {
        let arrays: Js<'js> = bridge.arrays(self.columns.iter().map(|column| rows.column(*column)))?;
        bridge.call("process", (arrays, rows.count()))
    }
}

pub fn reject_bad_rows(world: &World, rows: &mut Rows) {
    world.take_bad_rows().into_iter().for_each(|BadRow { row, error, .. }| rows.reject(row, error));
}
