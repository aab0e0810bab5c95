//! Several paths into an input that takes one: `from: [a, b]` on any node.

use penstock_contract::{
    Abilities, Batch, Call, ColumnSource, Error, Input, InputPlan, Instance, Next, Outcome, OutputColumn, OutputPlan,
    Plan, Produced, ReceivedColumn, Reply,
};

/// Passes on the buffers of inputs that have the same columns.
#[derive(Default)]
pub(super) struct Confluence {
    waiting: Vec<Batch>,
}

impl Instance for Confluence {
    fn call(&mut self, call: Call) -> Result<Reply, Box<Error>> {
        Ok(match call {
            Call::Validate(request) => Reply::Planned(Ok(plan(&request.inputs)?)),
            Call::ProcessInput { buffer, .. } => {
                self.waiting.push(buffer.into());
                Reply::Outcome(Outcome::default())
            }
            Call::PrimeOutput => Reply::Produced(Produced {
                batches: std::mem::take(&mut self.waiting),
                range: None,
                next: Next::Needs(None),
            }),
            _ => Reply::Done,
        })
    }
}

fn plan(inputs: &[Input]) -> Result<Plan, Box<Error>> {
    let first = &inputs[0];
    let in_first_order = |input: &Input| {
        let mut either = first.fields.iter().chain(&input.fields);
        if let Some(odd) = either.find(|field| !first.fields.contains(field) || !input.fields.contains(field)) {
            let message = format!(
                "`{}` and `{}` lead into one input, and differ in the column `{}`",
                first.name, input.name, odd.name
            );
            return Err(Error::new("flow.columns", message)
                .help("give them the same columns and types, or join them in a component that takes several inputs"));
        }
        let positions = first.fields.iter().filter_map(|field| input.fields.iter().position(|other| other == field));
        Ok(InputPlan {
            columns: positions.map(|field| ReceivedColumn { field: field as u32, read: false }).collect(),
            side: false,
        })
    };
    let inputs: Vec<InputPlan> = inputs.iter().map(in_first_order).collect::<Result<_, _>>()?;
    let copies = |column: usize| (0..).zip(&inputs).map(|(input, plan)| (input, plan.columns[column].field)).collect();
    let columns = first
        .fields
        .iter()
        .enumerate()
        .map(|(column, field)| OutputColumn { field: field.clone(), source: ColumnSource::Produced(copies(column)) });
    let outputs = vec![OutputPlan { name: "output".into(), columns: columns.collect(), order: Vec::new() }];
    Ok(Plan {
        inputs,
        outputs,
        abilities: Abilities { asynchronous: true, resumable: true, ..Abilities::NONE },
        ..Plan::EMPTY
    })
}
