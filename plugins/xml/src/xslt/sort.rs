//! `xsl:sort`.

use std::cmp::Ordering;

use penstock_sdk::Result;

use super::instruction::Sort;
use super::invalid;
use crate::tree::Node;
use crate::xpath::{Context, Evaluator, Expr};

#[derive(PartialEq, PartialOrd)]
enum Key {
    NotANumber,
    Number(f64),
    Text(String),
}

/// Nodes with equal keys keep their order.
pub fn sorted(nodes: &[Node], sorts: &[Sort], evaluator: Evaluator, context: Context) -> Result<Vec<Node>> {
    let is_second = |pieces: &[Expr], [first, second]: [&str; 2]| match evaluator.join(pieces, context)? {
        word if word == first || word == second => Ok(word == second),
        word => Err(invalid(format!("xsl:sort takes `{first}` or `{second}` here")).value(word)),
    };
    let mut columns = Vec::new();
    for sort in sorts {
        let by_number = is_second(&sort.data_type, ["text", "number"])?;
        let key = |(node, position)| {
            let context = Context { node, position, size: nodes.len() };
            let value = Evaluator { current: node, ..evaluator }.evaluate(&sort.key, context)?;
            Ok(match by_number.then(|| value.number()) {
                Some(number) if number.is_nan() => Key::NotANumber,
                Some(number) => Key::Number(number),
                None => Key::Text(value.text().into()),
            })
        };
        let keys = nodes.iter().zip(1..).map(key).collect::<Result<Vec<_>>>()?;
        columns.push((keys, is_second(&sort.order, ["ascending", "descending"])?));
    }
    let mut order: Vec<_> = (0..nodes.len()).collect();
    order.sort_by(|&a, &b| {
        let compare = |(keys, descends): &(Vec<Key>, bool)| {
            if *descends { keys[b].partial_cmp(&keys[a]) } else { keys[a].partial_cmp(&keys[b]) }
        };
        columns.iter().filter_map(compare).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    Ok(order.into_iter().map(|index| nodes[index].clone()).collect())
}
