//! A component's calls about variables.

use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;

use penstock_columns::{Column, DataType};
use penstock_contract::{Error, Rowset};

use super::{Checked, NodeServices};
use crate::execute::Unassigned;
use crate::variables::{Held, bare};

impl NodeServices {
    pub fn has_read_a_secret(&self) -> bool {
        self.read_secret.load(Relaxed)
    }

    fn read(&self, name: &str) -> Checked<Held> {
        self.reach.allow_variable(name)?;
        let mut seen = self.world.seen.lock();
        let (value, is_secret) = match seen.get(name) {
            Some(known) => known.clone(),
            None => {
                let environment = self.world.environment();
                let value = environment.read(name).map_err(|reason| Error::new("variable.unknown", reason))?;
                seen.entry(name.into()).or_insert((value, environment.saw_secret.get())).clone()
            }
        };
        if is_secret && !self.reach.mentions(bare(name)) {
            return Err(secret_denied(name));
        }
        self.read_secret.fetch_or(is_secret, Relaxed);
        Ok(value)
    }

    pub(super) fn variable(&self, name: &str) -> Checked<Column> {
        match self.read(name)? {
            Held::Scalar(value) => Ok(value),
            Held::Rowset(_) => {
                Err(Error::new("variable.type", format!("`{name}` is a rowset, and a single value is needed here")))
            }
        }
    }

    pub(super) fn rowset_variable(&self, name: &str) -> Checked<Rowset> {
        match self.read(name)? {
            Held::Rowset(_) if self.world.early => {
                Err(Error::new(Error::OFFLINE, format!("an earlier task may set `{name}`")))
            }
            Held::Rowset(rowset) => Ok(rowset),
            Held::Scalar(value) => Err(Error::new(
                "variable.type",
                format!("`{name}` is {}, and a rowset is needed here", value.data_type()),
            )),
        }
    }

    pub(super) fn set_variable(&self, name: &str, value: Column) -> Checked<()> {
        self.world.require_running("set a variable")?;
        if value.len() != 1 || value.check_values().is_err() {
            return Err(Error::contract(format!("the plugin set `{name}` to something other than one valid row")));
        }
        self.store(name, Held::Scalar(value))
    }

    pub(super) fn set_rowset_variable(&self, name: &str, rowset: Rowset) -> Checked<()> {
        let columns = rowset.buffer.columns();
        let types = rowset.fields.iter().map(|field| DataType::from(field.data_type));
        if !types.eq(columns.iter().map(Column::data_type))
            || columns.iter().any(|column| column.is_pruned() || column.check_values().is_err())
        {
            return Err(Error::contract(format!("the plugin set `{name}` to rows that do not fit their fields")));
        }
        if self.world.is_running() {
            return self.store(name, Held::Rowset(rowset));
        }
        self.reach.allow_variable(name)?;
        let fitted = self.world.frame.scope.find_writable(name).and_then(|(slot, _)| slot.fit(Held::Rowset(rowset)));
        fitted.map(drop).map_err(|reason| Error::new("variable.type", reason))
    }

    fn store(&self, name: &str, value: Held) -> Checked<()> {
        self.reach.allow_variable(name)?;
        let stored = self.world.frame.set(name, value, self.has_read_a_secret());
        self.world.seen.lock().clear();
        stored.map_err(|reason| Error::new("variable.value", reason))
    }

    pub(super) fn assign(&self, text: &str) -> Checked<()> {
        let denial = OnceCell::new();
        let allows = |name: &str| self.reach.allow_variable(name).map_err(|error| denial.set(error)).is_ok();
        let (frame, for_real) = (&self.world.frame, self.world.is_running());
        let mut environment = if for_real { frame.environment() } else { frame.later_environment() };
        environment.allows = &allows;
        let assigned = frame.assign(text, &environment, for_real);
        self.world.seen.lock().clear();
        denial.get().cloned().map_or(Ok(()), Err)?;
        assigned.map_err(|failure| match failure {
            Unassigned::Variable(reason) => Error::new("variable.value", reason),
            Unassigned::Expression(cause) => {
                let offset = cause.offset.map(|offset| offset as u32);
                Box::new(Error { help: cause.help, offset, ..*Error::new("expression.invalid", cause.message) })
            }
        })
    }
}

fn secret_denied(name: &str) -> Box<Error> {
    Error::new("secret.denied", format!("`{name}` holds a secret, and this component's properties do not mention it"))
}
