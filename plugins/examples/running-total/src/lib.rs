//! A running total for each account: a transform that keeps state, written a row at a time.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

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
    totals: HashMap<String, i128, BuildHasherDefault<QuickHash>>,
    scale: u8,
}

/// The standard hasher withstands keys that are made to collide, but in the sandbox takes a third of a row's time.
#[derive(Default)]
struct QuickHash(u64);

impl Hasher for QuickHash {
    fn write(&mut self, bytes: &[u8]) {
        let mix =
            |hash: u64, word: u64| (hash.rotate_left(29) ^ word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (words, rest) = bytes.as_chunks();
        self.0 = words.iter().fold(self.0, |hash, word| mix(hash, u64::from_le_bytes(*word)));
        self.0 = rest.iter().fold(self.0, |hash, byte| mix(hash, u64::from(*byte)));
    }

    fn finish(&self) -> u64 {
        (self.0 >> 32) ^ self.0
    }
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
        Ok(Self { account, amount, total, totals: HashMap::default(), scale })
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

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn each_account_has_its_own_total() {
        harness!(RunningTotal, {"account": "account", "amount": "amount", "total": "total"})
            .input(
                "account | amount: decimal(9,2)
                 A       | 10.00
                 B       | 2.50
                 NULL    | 1.00
                 A       | -3.25
                 B       | NULL",
            )
            .run()
            .assert_rows(
                "account | total
                 A       | 10.00
                 B       | 2.50
                 A       | 6.75
                 B       | 2.50",
            )
            .assert_output("error", "amount | error_code \n 1.00 | total.no_account");
    }
}
