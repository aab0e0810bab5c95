//! `xs:unique`, `xs:key` and `xs:keyref`.

use std::collections::{BTreeMap, HashSet};

use penstock_sdk::{Map, Result};

use super::sources::{Sources, parts};
use super::{FullName, invalid};
use crate::tree::{Node, words};
use crate::xpath::{Context, Expr, Meter, Queries};

pub struct Constraint {
    name: FullName,
    is_key: bool,
    refers_to: Option<FullName>,
    selector: Expr,
    fields: Vec<Expr>,
}

impl Constraint {
    pub fn compile(node: &Node, sources: &Sources) -> Result<Self> {
        let compile = |part: Node| {
            let namespaces = part.scope().iter().map(|(prefix, uri)| (prefix.to_string(), uri.to_string())).collect();
            let queries = Queries { namespaces: &namespaces, parameters: &Map::new(), meter: Meter::new(&|| Ok(())) };
            queries.compile(&part.attribute("xpath").unwrap_or_default(), &[]).map_err(|error| part.locate(error))
        };
        let mut paths = parts(node).map(compile);
        Ok(Self {
            name: (sources.target(node).into(), node.attribute("name").unwrap_or_default()),
            is_key: node.local() == "key",
            refers_to: node.attribute("refer").map(|written| sources.reference(node, &written)).transpose()?,
            selector: paths
                .next()
                .ok_or_else(|| node.locate(invalid(format!("xs:{} cannot be used", node.local()))))??,
            fields: paths.collect::<Result<_>>()?,
        })
    }
}

/// The faults of constraints, each in the element that it holds for. `numbers` are compared by value.
pub fn faults(
    scopes: &[(&Constraint, Node)],
    numbers: &HashSet<(usize, u32, u32)>,
    meter: Meter,
) -> Result<Vec<(Node, String)>> {
    let queries = Queries { namespaces: &Map::new(), parameters: &Map::new(), meter };
    let (mut faults, mut tables, mut references) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (constraint, scope) in scopes {
        let (name, mut table) = (&constraint.name.1, HashSet::new());
        for node in queries.evaluate(&constraint.selector, Context::of(scope))?.nodes()?.iter() {
            let mut key = Vec::new();
            for field in &constraint.fields {
                match &queries.evaluate(field, Context::of(node))?.nodes()?[..] {
                    [] => {}
                    [one] if numbers.contains(&one.id()) => key.push(plain_number(&one.value())),
                    [one] => key.push(one.value().into()),
                    _ => faults.push((node.clone(), format!("a field of `{name}` has several values"))),
                }
            }
            if key.len() < constraint.fields.len() {
                faults.extend(
                    constraint.is_key.then(|| (node.clone(), format!("a field of the key `{name}` is missing"))),
                );
            } else if let Some(target) = &constraint.refers_to {
                references.push((target, scope, node.clone(), key));
            } else if let Some(key) = table.replace(key) {
                faults.push((node.clone(), format!("{key:?} is there twice, against `{name}`")));
            }
        }
        tables.insert((&constraint.name, scope), table);
    }
    for (target, scope, node, key) in references {
        queries.meter.tick(1)?;
        let mut within =
            tables.range((target, scope)..).take_while(|((name, inner), _)| *name == target && scope.holds(inner));
        if !within.any(|(_, table)| table.contains(&key)) {
            faults.push((node, format!("{key:?} is not among the values of `{}`", target.1)));
        }
    }
    Ok(faults)
}

fn plain_number(text: &str) -> String {
    let text = words(text).next().unwrap_or("");
    let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    match if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits } {
        "" => "0".into(),
        digits => format!("{}{digits}", if text.starts_with('-') { "-" } else { "" }),
    }
}
