//! Variables, and rowsets in them.

use penstock_sdk::Rowset;
use penstock_sdk::prelude::*;
use rquickjs::{Array, Value as Js};

use super::{Call, Native, not_listed};
use crate::values::text_of;

pub(super) const NATIVES: &[(&str, Native)] =
    &[("variable", variable), ("setVariable", set_variable), ("setRowset", set_rowset)];

fn name(call: &Call<'_, '_>) -> Result<String> {
    let name = call.text(0)?;
    let is_allowed = name.starts_with("System::") || call.world.reach.variables.contains(&name);
    if is_allowed { Ok(name) } else { Err(not_listed("variable", &name)) }
}

/// Gives a list of the value, or for a rowset of its fields, its columns and how long they are.
fn variable<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (name, bridge) = (name(call)?, call.bridge()?);
    match call.wait(|host| host.variable(&name)) {
        Err(error) if error.code() == "variable.type" => {
            let Rowset { fields, buffer, .. } = call.wait(|host| host.rowset_variable(&name))?;
            call.give(vec![call.give_fields(&fields)?, bridge.arrays(buffer.columns())?, call.give(buffer.rows())?])
        }
        value => call.give(vec![bridge.js(value?.value(0))?]),
    }
}

fn set_variable<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.world.require_one_instance("set a variable")?;
    let name = name(call)?;
    let data_type = call.wait(|host| host.variable(&name))?.data_type();
    let value = call.bridge()?.whole_column(&call.get(1)?, Some(data_type));
    let value = value.map_err(|error| error.context(format!("the variable `{name}`")))?;
    call.give(call.wait(|host| host.set_variable(&name, value))?)
}

/// Takes each column as its name, its type or null, and its values.
fn set_rowset<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.world.require_one_instance("set a variable")?;
    let (name, bridge, rows) = (name(call)?, call.bridge()?, call.get(2)?);
    let (mut fields, mut columns) = (Vec::new(), Vec::new());
    for given in call.get::<Vec<Array<'js>>>(1)? {
        let column_name = text_of(&given.get(0)?)?;
        let data_type = given.get::<Option<String>>(1)?.map(|name| name.parse()).transpose();
        let data_type = data_type.map_err(|reason| Error::new("script.usage", reason))?;
        let column = bridge.whole_column(&given.get(2)?, data_type);
        let column = column.map_err(|error| error.context(format!("the column `{column_name}` of `{name}`")))?;
        if column.len() != rows {
            return Err(Error::new("script.usage", "the rows changed while they were being stored"));
        }
        fields.push(Field::new(column_name, column.data_type()));
        columns.push(column);
    }
    call.give(call.wait(|host| host.set_rowset_variable(&name, Rowset::new(fields, Buffer::new(rows, columns))))?)
}
