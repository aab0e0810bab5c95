use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// The first number; 1 by default.
    from: Option<i64>,
    /// The last. There are no items if it is below the first.
    to: i64,
}

pub struct NumberRange {
    left: std::ops::RangeInclusive<i64>,
    output: OutputId,
}

impl Enumerator for NumberRange {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("range", "Yields whole numbers in order")
    }

    fn validate(Properties { from, to }: Properties, plan: &mut Plan) -> Result<Self> {
        let output = plan.produces("output", &[Field::new("number", DataType::Int64)]);
        Ok(Self { left: from.unwrap_or(1)..=to, output })
    }

    fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
        let numbers: Vec<i64> = self.left.by_ref().take(1 << 16).collect();
        output.send(self.output, Buffer::new(numbers.len(), vec![Column::from_vec(DataType::Int64, numbers)]));
        Ok(if self.left.is_empty() { Progress::Done } else { Progress::More })
    }
}
