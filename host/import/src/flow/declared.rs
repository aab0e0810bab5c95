//! A component that a plugin or the mapping file has declared a counterpart for.

use super::errors::Rule;
use super::step::Step;
use crate::convert::Outcome;
use crate::convert::template::{Column, Scope};
use crate::doc::{Doc, Map, map};
use crate::mapping::Template;
use crate::script::Script;
use crate::types::Type;

impl Step<'_, '_> {
    pub(super) fn declared(&mut self, template: &Template, script: Option<&Script>) -> Outcome<()> {
        let component = template.component.as_deref().unwrap_or_default();
        if self.component.all("input").next().is_some() {
            self.input()?;
        }
        let outputs = self.outputs();
        let names = match component {
            _ if !template.outputs.is_empty() => template.outputs.clone(),
            "script-transform" if outputs.len() > 1 => self.output_names(&outputs, &["output"]),
            "script-source" | "script-reshape" => {
                [vec!["output".into()], self.output_names(outputs.get(1..).unwrap_or_default(), &["output"])].concat()
            }
            _ => Vec::new(),
        };
        let mut scope = Scope { owner: self.flow.task, prefix: self.prefix(), ..Scope::of(self.component) };
        for (input, stream) in &self.inputs {
            scope.names.extend(stream.columns.iter().map(|column| (column.id.clone(), column.name.clone())));
            for element in input.all("inputColumn") {
                let column = stream.of(element)?;
                scope.names.push((element.id().into(), column.name.clone()));
                scope.inputs.push(Column { element, name: column.name.clone(), kind: column.kind.written() });
            }
        }
        // The columns that each output adds, with their types.
        let mut added: Vec<Map> = Vec::new();
        for (position, output) in outputs.iter().enumerate() {
            let link = names
                .get(position)
                .filter(|name| *name != "output")
                .map_or_else(|| self.name.into(), |name| format!("{}.{name}", self.name));
            let mut stream = self.plain_stream(output, &link);
            let own = &stream.columns[stream.columns.len() - output.all("outputColumn").count()..];
            let own = output.all("outputColumn").zip(own).map(|(element, own)| Column {
                element,
                name: own.name.clone(),
                kind: Type::of(element).written(),
            });
            let own: Vec<Column<'_>> = own.collect();
            added.push(own.iter().map(|column| (&column.name, &column.kind)).collect());
            scope.outputs.extend(own);
            if let ("multicast" | "row-count", Some((_, input))) = (component, self.inputs.first()) {
                stream.order.clone_from(&input.order);
            }
            self.give(output, stream);
        }
        let mut entry = match script {
            Some(script) => self.converter.fill_script(template, script, &scope)?,
            None => self.converter.fill(template, &scope)?,
        };
        let with = shape_of_script(component, added, &names).and(std::mem::take(entry.inner("with")));
        let node = self.node("", component, self.links(component), with);
        let columns = scope.outputs.iter().chain(&scope.inputs).map(|column| (&*column.name, column.element));
        let ports = self.inputs.iter().map(|(input, _)| *input).chain(outputs).map(|port| ("", port));
        let is_set = |(_, element): &(&str, &crate::xml::Element)| {
            !["", "NotUsed"].contains(&element.str("errorRowDisposition"))
        };
        let rules: Vec<Rule> = ports.filter(is_set).take(1).map(|(name, port)| Rule::of(name, port)).collect();
        let rules = if rules.is_empty() {
            columns.filter(is_set).map(|(name, element)| Rule::of(name, element)).collect()
        } else {
            rules
        };
        self.rule(&node, &rules);
        Ok(())
    }

    /// `from`, with the inputs in the order that the component names them.
    fn links(&self, component: &str) -> Doc {
        let links = self.inputs.iter().map(|(_, stream)| &stream.link);
        match (&self.inputs[..], self.converter.mapping.inputs.get(component.split('@').next().unwrap_or(component))) {
            ([], _) => Doc::Null,
            ([(_, only)], _) => (&only.link).into(),
            (all, Some(names)) if names.len() >= all.len() => names.iter().zip(links).collect::<Map>().into(),
            _ => links.collect::<Vec<_>>().into(),
        }
    }
}

/// A script of ours gets the columns and outputs of the one that it replaces.
fn shape_of_script(component: &str, added: Vec<Map>, names: &[String]) -> Map {
    match component {
        "script-transform" => {
            let columns = added.into_iter().fold(Map::default(), Map::and);
            map! {"columns" => columns.unless_empty(), "outputs" => (!names.is_empty()).then(|| names.to_vec())}
        }
        "script-source" | "script-reshape" => {
            let mut added = added.into_iter();
            map! {"columns" => added.next(), "outputs" => names.iter().skip(1).zip(added).collect::<Map>().unless_empty()}
        }
        _ => Map::default(),
    }
}
