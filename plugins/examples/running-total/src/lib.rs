//! A running total for each account: a transform that keeps state, written a row at a time.

use std::collections::HashMap;

use penstock_sdk::prelude::*;

#[properties]
struct Properties {
    /// The text column that names the account.
    account: String,
    /// The decimal or integer column to add up.
    amount: String,
    /// The name of the new column.
    total: String,
}

struct RunningTotal {
    account: InputColumn<str>,
    amount: InputColumn<Decimal>,
    total: NewColumn,
    totals: HashMap<String, i128>,
    scale: u8,
}

impl Transform for RunningTotal {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/running-total", "Adds a running total for each account")
    }

    // Declaring no ability gives one instance that sees every row in order.
    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let (account, amount) = (plan.reads(&properties.account)?, plan.reads(&properties.amount)?);
        let scale = if let DataType::Decimal { scale, .. } = amount.data_type() { scale } else { 0 };
        let total = plan.adds(&properties.total, DataType::decimal(38, scale))?;
        Ok(Self { account, amount, total, totals: HashMap::new(), scale })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        rows.for_each(|row| {
            let account = row.get(self.account).ok_or_else(|| Error::new("total.no_account", "the account is NULL"))?;
            let total = match self.totals.get_mut(account) {
                Some(total) => total,
                None => self.totals.entry(account.to_owned()).or_default(),
            };
            *total = total.saturating_add(row.get(self.amount).map_or(0, |amount| amount.units));
            row.set(self.total, Decimal { units: *total, scale: self.scale });
            Ok(())
        })
    }
}

export_plugin!(RunningTotal);
