use std::collections::BTreeMap;

use penstock_contract::{self as contract, Error};
use penstock_sdk::Rowset;
use penstock_sdk::prelude::Column;
use penstock_sdk::sql::convert;

use crate::Checked;

#[derive(Default)]
pub struct Variables {
    scalars: BTreeMap<String, Column>,
    pub rowsets: BTreeMap<String, Rowset>,
}

/// The key for a name, which may leave out its namespace.
fn find<T>(all: &BTreeMap<String, T>, name: &str, how: &str) -> Checked<String> {
    let own = name.trim_start_matches("User::");
    let key = all.get_key_value(own).map(|(key, _)| key);
    key.or_else(|| all.keys().find(|key| key.rsplit("::").next() == Some(name))).cloned().ok_or_else(|| {
        Error::new("variable.unknown", format!("there is no {how} `{name}`"))
            .help(format!("give the harness one, with `{how}`"))
    })
}

impl Variables {
    pub fn declare(&mut self, name: &str, value: Column) {
        self.scalars.insert(name.trim_start_matches("User::").into(), value);
    }

    pub fn declare_rowset(&mut self, name: &str, rows: Rowset) {
        self.rowsets.insert(name.trim_start_matches("User::").into(), rows);
    }

    pub fn get(&self, name: &str) -> Checked<&Column> {
        Ok(&self.scalars[&find(&self.scalars, name, "variable")?])
    }

    pub fn set(&mut self, name: &str, value: &Column) -> Checked<()> {
        let key = find(&self.scalars, name, "variable")?;
        if value.len() != 1 {
            return Err(Error::contract(format!("the plugin set `{name}` to something other than one valid row")));
        }
        if key.starts_with('$') || key.starts_with("System::") {
            return Err(Error::new("variable.value", format!("`{key}` is read-only")));
        }
        let (fitted, misfits) = convert(value, self.scalars[&key].data_type());
        if let Some((_, misfit)) = misfits.first() {
            return Err(Error::new("variable.value", format!("`{name}` cannot be {}: {misfit}", value.value(0))));
        }
        self.scalars.insert(key, fitted);
        Ok(())
    }

    pub fn rowset(&self, name: &str) -> Checked<contract::Rowset> {
        let Rowset { fields, buffer, .. } = &self.rowsets[&find(&self.rowsets, name, "rowset")?];
        Ok(contract::Rowset { fields: fields.iter().map(Into::into).collect(), buffer: buffer.clone() })
    }

    pub fn set_rowset(&mut self, name: &str, contract::Rowset { fields, buffer }: contract::Rowset) -> Checked<()> {
        let key = find(&self.rowsets, name, "rowset")?;
        if !fields.iter().map(|field| field.data_type).eq(buffer.columns().iter().map(|it| it.data_type().into())) {
            return Err(Error::contract(format!("the plugin set `{name}` to rows that do not fit their fields")));
        }
        self.rowsets.insert(key, Rowset::new(fields.iter().map(Into::into).collect(), buffer));
        Ok(())
    }
}
