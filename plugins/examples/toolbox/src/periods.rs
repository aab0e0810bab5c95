//! An enumerator. It shows how to change a component's properties and keep older packages working.

use penstock_sdk::columns::calendar::days_in_month;
use penstock_sdk::columns::text::parse;
use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// The first day.
    from: String,
    /// The last day.
    to: String,
    /// The length of a period. The first and the last are cut to `from` and `to`.
    by: Period,
}

#[properties]
enum Period {
    Day,
    /// Monday to Sunday.
    Week,
    Month,
}

#[properties]
struct PropertiesV1 {
    /// The first day.
    from: String,
    /// The last day.
    to: String,
    /// Yields months in place of days.
    #[serde(default)]
    monthly: bool,
}

pub struct Periods {
    next: Date,
    to: Date,
    by: Period,
    output: OutputId,
}

impl Enumerator for Periods {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/periods", "Yields the first and last day of each day, week or month").version(2)
    }

    fn older_versions() -> Vec<OlderVersion<Properties>> {
        vec![OlderVersion::new(1, |PropertiesV1 { from, to, monthly }| {
            Ok(Properties { from, to, by: if monthly { Period::Month } else { Period::Day } })
        })]
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let (next, to) = (date("from", &properties.from)?, date("to", &properties.to)?);
        if to < next {
            return Err(Error::new("property.invalid", "`to` is before `from`").property(["to"]));
        }
        let output =
            plan.produces("output", &[Field::new("first", DataType::Date), Field::new("last", DataType::Date)]);
        Ok(Self { next, to, by: properties.by, output })
    }

    fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
        while self.next <= self.to {
            if output.is_full() {
                return Ok(Progress::More);
            }
            let (year, month, day) = self.next.ymd();
            let days_left = match self.by {
                Period::Day => 0,
                Period::Week => (7 - self.next.weekday()) % 7,
                Period::Month => days_in_month(year, month) - day,
            };
            let last = Date { days: self.next.days + days_left as i32 }.min(self.to);
            output.add_row(self.output, &[self.next.into(), last.into()]);
            self.next = Date { days: last.days + 1 };
        }
        Ok(Progress::Done)
    }
}

fn date(property: &str, text: &str) -> Result<Date> {
    let column = parse(DataType::Date, text).map_err(|misfit| Error::from(misfit).value(text).property([property]))?;
    Ok(Date { days: column.values()[0] })
}

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn weeks_end_on_sunday() {
        harness!(Periods, {"from": "2024-02-25", "to": "2024-03-05", "by": "week"}).run().assert_rows(
            "first      | last
             2024-02-25 | 2024-02-25
             2024-02-26 | 2024-03-03
             2024-03-04 | 2024-03-05",
        );
    }

    #[test]
    fn version_1_is_upgraded() {
        harness!(Periods, {"from": "2024-02-10", "to": "2024-03-05", "monthly": true}).version(1).run().assert_rows(
            "first      | last
             2024-02-10 | 2024-02-29
             2024-03-01 | 2024-03-05",
        );
    }
}
