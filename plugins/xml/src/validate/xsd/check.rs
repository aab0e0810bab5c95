//! Checks a tree against a schema, an element at a time.

use std::collections::HashSet;
use std::rc::Rc;

use penstock_sdk::Result;
use uppsala::{XS_NAMESPACE, XSI_NAMESPACE};

use super::content::{Match, Matcher};
use super::identity::{self, Constraint};
use super::schema::{Element, Schema, Type};
use super::simple::{NUMBERS, Simple};
use super::sources::full_name;
use crate::tree::{Kind, Node, words};
use crate::validate::Problem;
use crate::xpath::Meter;

pub fn problems(root: &Node, schema: &Schema, meter: Meter) -> Result<Vec<Problem>> {
    let anything = Element {
        of_type: schema.types[&(XS_NAMESPACE.into(), "anyType".into())].clone(),
        is_nillable: true,
        ..Element::default()
    };
    let mut checker = Checker {
        schema,
        anything: &anything,
        waiting: Vec::new(),
        faults: Vec::new(),
        scopes: Vec::new(),
        numbers: HashSet::new(),
        ids: HashSet::new(),
        references: Vec::new(),
    };
    root.elements().for_each(|top| checker.wait_as_global(top, "strict"));
    while let Some((element, declaration)) = checker.waiting.pop() {
        meter.tick(100)?;
        let first_child = checker.waiting.len();
        checker.element(&element, declaration);
        checker.waiting[first_child..].reverse();
    }
    let Checker { mut faults, scopes, numbers, ids, references, .. } = checker;
    let dangling = references.into_iter().filter(|(id, _)| !ids.contains(id));
    faults.extend(dangling.map(|(id, node)| (node, format!("no element has the ID `{id}`"))));
    faults.extend(identity::faults(&scopes, &numbers, meter)?);
    let problem = |(node, fault): (Node, String)| {
        let mark = if node.kind() == Kind::Attribute { "@" } else { "" };
        Problem { line: Some(node.line()), message: format!("{mark}{}: {fault}", node.written_name()) }
    };
    Ok(faults.into_iter().map(problem).collect())
}

struct Checker<'a> {
    schema: &'a Schema,
    /// Stands for the declaration of an element that needs none.
    anything: &'a Element,
    waiting: Vec<(Node, &'a Element)>,
    faults: Vec<(Node, String)>,
    scopes: Vec<(&'a Constraint, Node)>,
    numbers: HashSet<(usize, u32, u32)>,
    ids: HashSet<String>,
    references: Vec<(String, Node)>,
}

impl<'a> Checker<'a> {
    fn report(&mut self, node: &Node, fault: impl Into<String>) {
        self.faults.push((node.clone(), fault.into()));
    }

    fn wait_as_global(&mut self, element: Node, process: &str) {
        match (self.schema.global_element(&element), process) {
            (_, "skip") => {}
            (Some(index), _) => self.waiting.push((element, &self.schema.elements[index])),
            (None, "strict") if element.attribute_in(XSI_NAMESPACE, "type").is_none() => {
                self.report(&element, format!("the schema has no such element in {}", namespace(&element)));
            }
            (None, _) => self.waiting.push((element, self.anything)),
        }
    }

    fn element(&mut self, element: &Node, declaration: &'a Element) {
        self.scopes.extend(declaration.constraints.iter().map(|constraint| (constraint, element.clone())));
        let mut of_type = &declaration.of_type;
        if let Some(written) = element.attribute_in(XSI_NAMESPACE, "type") {
            // Built-in types do not know their bases, so a value is held to both types.
            let is_derived = |named: &&Rc<Type>| {
                std::iter::successors(Some(*named), |it| it.base.as_ref()).any(|it| Rc::ptr_eq(it, of_type))
                    || (!of_type.is_complex && named.simple.is_some())
            };
            match full_name(element, &written).and_then(|name| self.schema.types.get(&name)).filter(is_derived) {
                Some(named) => of_type = named,
                None => {
                    return self.report(
                        element,
                        format!("the type `{written}` is unknown, or not derived from the element's"),
                    );
                }
            }
        }
        if declaration.is_abstract || of_type.is_abstract {
            return self.report(element, "it, or its type, is abstract");
        }
        self.attributes(element, of_type);
        let is_empty = !element.children().any(|child| matches!(child.kind(), Kind::Element | Kind::Text));
        match element.attribute_in(XSI_NAMESPACE, "nil").as_deref().map(str::trim) {
            Some(_) if !declaration.is_nillable => return self.report(element, "it is not nillable"),
            Some("true" | "1") if is_empty => return,
            Some("true" | "1") => return self.report(element, "it is nil, but has content"),
            _ if is_empty && declaration.has_default => return,
            _ => {}
        }
        let before = self.faults.len();
        match &of_type.simple {
            Some(_) if element.elements().next().is_some() => self.report(element, "it may hold only text"),
            Some(simple) => self.value(element, simple),
            None => self.content(element, of_type),
        }
        let declared = declaration.of_type.simple.as_deref().filter(|_| !Rc::ptr_eq(of_type, &declaration.of_type));
        if let Some(simple) = declaration.fixed.as_ref().or(declared).filter(|_| self.faults.len() == before) {
            simple.fault(&element.value()).into_iter().for_each(|fault| self.report(element, fault));
        }
    }

    fn attributes(&mut self, element: &Node, of_type: &Type) {
        let has_name = |node: &Node, (uri, local): &(String, String)| node.local() == local && node.uri() == uri;
        for attribute in element.attributes().filter(|attribute| attribute.uri() != XSI_NAMESPACE) {
            if let Some(declared) = of_type.attributes.iter().find(|declared| has_name(&attribute, &declared.name)) {
                self.value(&attribute, &declared.simple);
                continue;
            }
            let wildcard = of_type.other_attributes.iter().find(|wildcard| wildcard.allows(&attribute));
            let global = self.schema.global_attributes.get(&(attribute.uri().into(), attribute.local().into()));
            match (wildcard.map(|wildcard| wildcard.process.as_str()), global) {
                (Some("skip"), _) | (Some("lax"), None) => {}
                (Some(_), Some(simple)) => self.value(&attribute, simple),
                _ => self.report(&attribute, format!("it is not allowed on `{}`", element.written_name())),
            }
        }
        for wanted in of_type.attributes.iter().filter(|declared| declared.is_required) {
            if !element.attributes().any(|attribute| has_name(&attribute, &wanted.name)) {
                self.report(element, format!("the attribute `{}` is missing", wanted.name.1));
            }
        }
    }

    fn value(&mut self, node: &Node, simple: &Simple) {
        let value = node.value();
        if let Some(fault) = simple.fault(&value) {
            return self.report(node, fault);
        }
        match simple.built_in_name() {
            "ID" if !self.ids.insert(value.trim().into()) => {
                self.report(node, format!("the ID `{value}` is there twice"))
            }
            "IDREF" => self.references.extend(words(&value).map(|id| (id.into(), node.clone()))),
            name if !self.scopes.is_empty() && words(NUMBERS).any(|number| number == name) => {
                self.numbers.extend([node.id()])
            }
            _ => {}
        }
    }

    fn content(&mut self, element: &Node, of_type: &'a Type) {
        let is_text = |child: Node| child.kind() == Kind::Text && (of_type.model.is_none() || !child.is_blank());
        if !of_type.is_mixed && element.children().any(is_text) {
            self.report(element, "it may not hold text");
        }
        let children: Vec<_> = element.elements().collect();
        let mut matcher = Matcher::new(self.schema, &children);
        if !of_type.model.as_ref().map_or(children.is_empty(), |model| matcher.fits(model)) {
            let expected = matcher.expected.iter().copied().collect::<Vec<_>>().join(", ");
            match children.get(matcher.furthest) {
                None => self.report(element, format!("it ends too soon; expected {expected}")),
                Some(child) if expected.is_empty() => self.report(child, "no more elements are allowed here"),
                Some(child) if matcher.expected.contains(child.local()) => {
                    self.report(child, format!("it should not be in {}", namespace(child)));
                }
                Some(child) => self.report(child, format!("it is not allowed here; expected {expected}")),
            }
        }
        for (child, found) in children.iter().zip(matcher.matches) {
            // Children after a misfit still have their own problems found.
            match found.or_else(|| of_type.model.as_ref()?.declaration_of(child, self.schema).map(Match::Element)) {
                Some(Match::Element(index)) => self.waiting.push((child.clone(), &self.schema.elements[index])),
                Some(Match::Any(wildcard)) => self.wait_as_global(child.clone(), &wildcard.process),
                None => {}
            }
        }
    }
}

fn namespace(node: &Node) -> String {
    if node.uri().is_empty() { "no namespace".into() } else { format!("the namespace {}", node.uri()) }
}
