use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// Each new column's name, and the fact about the run that it holds.
    columns: Map<Fact>,
}

#[properties]
#[derive(Clone, Copy)]
enum Fact {
    ExecutionId,
    PackageId,
    PackageName,
    StartTime,
    MachineName,
    UserName,
    TaskId,
    TaskName,
}

impl Fact {
    fn variable(self) -> &'static str {
        match self {
            Self::ExecutionId => "System::ExecutionInstanceGUID",
            Self::PackageId => "System::PackageID",
            Self::PackageName => "System::PackageName",
            Self::StartTime => "System::StartTime",
            Self::MachineName => "System::MachineName",
            Self::UserName => "System::UserName",
            Self::TaskId => "System::TaskID",
            Self::TaskName => "System::TaskName",
        }
    }
}

pub struct Audit {
    /// Each with its one value.
    columns: Vec<(NewColumn, Column)>,
}

impl Transform for Audit {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("audit", "Adds columns that say which run, package and task the rows passed through")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let column = |(name, fact): (String, Fact)| {
            let value = plan.host().variable(fact.variable())?;
            Ok((plan.adds(&name, value.data_type())?, value))
        };
        Ok(Self { columns: properties.columns.into_iter().map(column).collect::<Result<_>>()? })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let first = vec![0; rows.count()];
        self.columns.iter().for_each(|(column, value)| rows.set_column(*column, value.take(&first)));
        Ok(())
    }
}
