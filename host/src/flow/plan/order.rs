//! What each output's rows are sorted by.

use penstock_columns::SortKey;
use penstock_contract::ColumnSource;

use crate::diagnostic::{Problem, problem};
use crate::flow::graph::{Node, Order, Role};

pub(super) fn settle(node: &mut Node) -> Result<(), Problem> {
    for (planned, output) in node.plan.outputs.iter().zip(&mut node.outputs) {
        output.order = if node.role == Role::Synchronous {
            let passed = |key: &penstock_contract::SortKey| {
                let column = planned.columns.iter().position(|column| column.source == ColumnSource::Passed(key.field));
                Some(SortKey::from(key).at(column?))
            };
            Order { keys: node.request.inputs[0].order.iter().map_while(passed).collect(), is_checked: false }
        } else {
            let is_checked = node.code.is_loaded() && !planned.order.is_empty();
            Order { keys: planned.order.iter().map(SortKey::from).collect(), is_checked }
        };
    }
    stated(node)?;
    for output in node.outputs.iter_mut().filter(|output| output.order.is_checked) {
        output.order.keys.iter().for_each(|key| output.wanted[key.column] = true);
    }
    Ok(())
}

/// The node's `sorted_by`.
fn stated(node: &mut Node) -> Result<(), Problem> {
    let spec = &node.code.spec;
    if spec.sorted_by.is_empty() || node.code.plugin.is_none() {
        return Ok(());
    }
    if !matches!(node.role, Role::Source | Role::Asynchronous) {
        let misplaced = problem("flow.node", "`sorted_by` is for a node that makes rows of its own");
        return Err(misplaced
            .at(spec.usage.place_of("sorted_by"))
            .help("move it to the source that the rows come from"));
    }
    let main = node.outputs.iter().position(|output| output.name == "output").unwrap_or(0);
    let output = &mut node.outputs[main];
    let names = || output.fields.iter().map(|field| field.name.as_str());
    let find = |name: &str| {
        let alike = || names().position(|other| other.to_lowercase() == name.to_lowercase());
        let unknown = || problem("column.unknown", format!("this node has no column `{name}`")).suggest(name, names());
        names().position(|other| other == name).or_else(alike).ok_or_else(unknown)
    };
    let keys = spec.sorted_by.iter().map(|(text, at)| {
        let key = SortKey::parse(text, find).map_err(|unknown| unknown.at(at))?;
        Ok(key.for_type(output.fields[key.column].data_type))
    });
    output.order = Order { keys: keys.collect::<Result<_, Problem>>()?, is_checked: true };
    Ok(())
}
