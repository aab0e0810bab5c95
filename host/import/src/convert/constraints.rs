//! Precedence constraints.

use std::collections::HashMap;

use super::Converter;
use crate::doc::{Doc, Map, map};
use crate::xml::Element;

/// For each of a container's tasks, the constraints that it waits for, with the positions of their sources.
pub fn incoming<'a>(container: &'a Element, tasks: &[&Element]) -> Vec<Vec<(usize, &'a Element)>> {
    let ids =
        |(position, task): (usize, &&Element)| ["refId", "DTSID"].map(|key| (task.str(key).to_lowercase(), position));
    let positions: HashMap<_, _> = tasks.iter().enumerate().flat_map(ids).filter(|(id, _)| !id.is_empty()).collect();
    let mut incoming = vec![Vec::new(); tasks.len()];
    for constraint in container.all("PrecedenceConstraint") {
        let end = |key, is_from| {
            let listed = || constraint.executables().find(|end| end.flag("IsFrom") == is_from)?.get("IDREF");
            positions.get(&constraint.attribute(key).or_else(listed)?.to_lowercase()).copied()
        };
        if let (Some(from), Some(to)) = (end("From", true), end("To", false)) {
            incoming[to].push((from, constraint));
        }
    }
    incoming
}

impl Converter<'_> {
    /// A task's `after` or `after_any`.
    pub(super) fn precedence(&mut self, constraints: &[(usize, &Element)], names: &[String]) -> Map {
        let is_any = constraints.len() > 1 && constraints.iter().any(|(_, constraint)| !constraint.flag("LogicalAnd"));
        let list: Vec<Doc> =
            constraints.iter().map(|(source, constraint)| self.constraint(constraint, &names[*source])).collect();
        map! {if is_any { "after_any" } else { "after" } => (!list.is_empty()).then_some(list)}
    }

    fn constraint(&mut self, constraint: &Element, task: &str) -> Doc {
        let operation = constraint.number("EvalOp").unwrap_or(2);
        let result = match constraint.number("Value") {
            _ if operation == 1 => Some("completion"),
            Some(1) => Some("failure"),
            Some(2) => Some("completion"),
            _ => None,
        };
        let condition = (operation != 2).then(|| self.expression(constraint.str("Expression"), false));
        match (result, condition) {
            (None, None) => task.into(),
            (result, condition) => {
                map! {"task" => task, "result" => result, if operation == 4 { "or_when" } else { "when" } => condition}
                    .into()
            }
        }
    }
}
