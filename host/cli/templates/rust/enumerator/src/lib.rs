use penstock_sdk::columns::text;
use penstock_sdk::prelude::*;

// What a package writes under `with`. Doc comments become its documentation.
#[properties]
struct Properties {
    /// The first day, as in 2024-02-27.
    from: String,
    /// The last day.
    to: String,
}

struct Days {
    next: Date,
    last: Date,
    items: OutputId,
}

impl Enumerator for Days {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Yields each day of a period")
    }

    // Declares the fields of an item, which the loop's `into` takes in order.
    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        Ok(Self {
            next: date(&properties.from).map_err(|error| error.property(["from"]))?,
            last: date(&properties.to).map_err(|error| error.property(["to"]))?,
            items: plan.produces("output", &[Field::new("day", DataType::Date)]),
        })
    }

    fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
        while self.next <= self.last {
            if output.is_full() {
                return Ok(Progress::More);
            }
            output.add_row(self.items, &[self.next.into()]);
            self.next.days += 1;
        }
        Ok(Progress::Done)
    }
}

fn date(written: &str) -> Result<Date> {
    match text::parse(DataType::Date, written)?.value(0) {
        Value::Date(date) => Ok(date),
        _ => Err(Error::new("days.date", "a date is needed here")),
    }
}

export_plugin!(Days);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn includes_both_ends_and_a_leap_day() {
        harness!(Days, {"from": "2024-02-28", "to": "2024-03-01"})
            .run()
            .assert_rows(
                "day: date
                 2024-02-28
                 2024-02-29
                 2024-03-01",
            );
    }

    #[test]
    fn points_at_a_bad_date() {
        harness!(Days, {"from": "2023-02-28", "to": "2023-02-29"}).fails_with("property: to");
    }
}
