//! Compiles the content of templates.

use std::rc::Rc;

use penstock_sdk::{Error, Result};

use super::numbering::Numbering;
use super::syntax::{Pieces, Site, check, content, xslt_name};
use super::{XSLT_NAMESPACE, invalid, unsupported};
use crate::tree::{Name, Node, Scope, past_limit, resolve, words};
use crate::xpath::{self, Expr};

#[rustfmt::skip]
pub const INSTRUCTIONS: [&str; 18] = [
    "apply-imports", "apply-templates", "attribute", "call-template", "choose", "comment", "copy", "copy-of", "element",
    "fallback", "for-each", "if", "message", "number", "processing-instruction", "text", "value-of", "variable",
];

pub type Body = Vec<Instruction>;

pub struct Instruction {
    pub action: Action,
    pub source: Node,
}

/// The name of each parameter that a call passes, and the caller's slot that holds its value.
pub type Arguments = Vec<(String, usize)>;

pub enum Action {
    /// With whether escaping is disabled.
    Write(Expr, bool),
    CopyOf(Expr),
    /// The first body is the attribute sets, which only an element gets.
    Copy(Body, Body),
    StartLiteral(Rc<Name>, Scope),
    LiteralAttribute(Rc<Name>, Pieces),
    Start(ComputedName),
    End,
    /// Runs a body into a tree of its own.
    Capture(Body, Capture),
    Set(usize, Expr),
    /// Runs a body that sets a parameter's slot, unless the caller has filled it.
    Default(usize, Body),
    Choose(Vec<(Expr, Body)>),
    ForEach(Expr, Vec<Sort>, Body),
    Apply {
        select: Expr,
        sorts: Vec<Sort>,
        mode: String,
        arguments: Arguments,
    },
    ApplyImports,
    Call(String, Arguments),
    UseAttributeSet(String),
    Number(Box<Numbering>),
    Fail(Error),
}

pub enum Capture {
    Variable(usize),
    Attribute(ComputedName),
    Comment,
    Instruction(Pieces),
    Message { terminates: bool },
}

pub struct ComputedName {
    pub name: Pieces,
    pub namespace: Option<Pieces>,
}

pub struct Sort {
    pub key: Expr,
    pub data_type: Pieces,
    pub order: Pieces,
}

/// A body with variables of its own.
pub struct Routine {
    pub body: Body,
    pub parameters: Arguments,
    pub slots: usize,
}

pub struct Compiler<'a> {
    globals: &'a [String],
    locals: Vec<(String, usize)>,
    parameters: Arguments,
    slots: usize,
    depth: usize,
    /// The element being read, which an error points at.
    at: Node,
}

impl<'a> Compiler<'a> {
    /// Compiles a template, an attribute set, a stylesheet that is a literal element, or a global variable,
    /// whose value goes to slot 0.
    pub fn routine(element: &Node, globals: &'a [String]) -> Result<Routine> {
        let (locals, parameters, at) = (Vec::new(), Vec::new(), element.clone());
        let mut compiler = Self { globals, locals, parameters, slots: 0, depth: 0, at };
        let mut body = Vec::new();
        let compiled = match xslt_name(element) {
            None => compiler.literal(element, &mut body),
            Some("variable" | "param") => compiler.assign(element, &mut body).map(drop),
            Some(_) => compiler
                .attribute_sets(element, "", &mut body)
                .and_then(|()| compiler.extend(&content(element), &mut body)),
        };
        compiled.map_err(|error| compiler.at.locate(error))?;
        Ok(Routine { body, parameters: compiler.parameters, slots: compiler.slots })
    }

    fn site<'s>(&'s self, element: &'s Node) -> Site<'s> {
        Site { element, globals: self.globals, locals: &self.locals }
    }

    fn body(&mut self, nodes: &[Node]) -> Result<Body> {
        let mut body = Vec::new();
        self.extend(nodes, &mut body).map(|()| body)
    }

    fn extend(&mut self, nodes: &[Node], body: &mut Body) -> Result<()> {
        const MAX_NESTING: usize = 48;
        let visible = self.locals.len();
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(past_limit(format!("a template's elements may be nested {MAX_NESTING} deep")));
        }
        for node in nodes {
            self.at = node.clone();
            match xslt_name(node) {
                Some(_) => self.instruction(node, body)?,
                None if node.is_element() => self.literal(node, body)?,
                None => add(body, node, Action::Write(Expr::Constant((*node.value()).into()), false)),
            }
        }
        self.depth -= 1;
        self.locals.truncate(visible);
        Ok(())
    }

    fn instruction(&mut self, element: &Node, body: &mut Body) -> Result<()> {
        check(element)?;
        let (site, inside) = (self.site(element), content(element));
        let action = match element.local() {
            "variable" | "param" => return self.declare(element, body),
            "apply-templates" | "call-template" => self.call(element, &inside, body)?,
            "choose" => self.choose(&inside)?,
            "if" => Action::Choose(vec![(site.expr("test")?, self.body(&inside)?)]),
            "for-each" => {
                let (sorts, rest) =
                    inside.split_at(inside.iter().take_while(|it| xslt_name(it) == Some("sort")).count());
                Action::ForEach(site.expr("select")?, self.sorts(sorts)?, self.body(rest)?)
            }
            "copy" => {
                let mut sets = Vec::new();
                self.attribute_sets(element, "", &mut sets)?;
                Action::Copy(sets, self.body(&inside)?)
            }
            "element" => {
                add(body, element, Action::Start(computed_name(site)?));
                self.attribute_sets(element, "", body)?;
                self.extend(&inside, body)?;
                Action::End
            }
            "attribute" | "comment" | "processing-instruction" | "message" => {
                let capture = capture(site)?;
                Action::Capture(self.body(&inside)?, capture)
            }
            "fallback" => return Ok(()),
            _ => childless(site, &inside)?,
        };
        add(body, element, action);
        Ok(())
    }

    fn declare(&mut self, element: &Node, body: &mut Body) -> Result<()> {
        let name = self.site(element).name()?;
        if self.locals.iter().any(|(known, _)| *known == name) {
            return Err(invalid(format!("`${name}` is declared already, and a variable cannot be set again")));
        }
        let slot = if element.local() == "variable" {
            self.assign(element, body)?
        } else if element.parent().is_some_and(|parent| xslt_name(&parent) == Some("template")) {
            let mut default = Vec::new();
            let slot = self.assign(element, &mut default)?;
            add(body, element, Action::Default(slot, default));
            self.parameters.push((name.clone(), slot));
            slot
        } else {
            return Err(invalid("xsl:param belongs at the start of a template"));
        };
        self.locals.push((name, slot));
        Ok(())
    }

    /// Puts the value of a variable or parameter in a new slot.
    fn assign(&mut self, element: &Node, body: &mut Body) -> Result<usize> {
        let (slot, inside) = (self.slots, content(element));
        self.slots += 1;
        let action = match (self.site(element).optional_expr("select")?, inside.is_empty()) {
            (select, true) => Action::Set(slot, select.unwrap_or(Expr::Constant("".into()))),
            (None, false) => Action::Capture(self.body(&inside)?, Capture::Variable(slot)),
            (Some(_), false) => return Err(invalid(format!("xsl:{} has both `select` and content", element.local()))),
        };
        add(body, element, action);
        Ok(slot)
    }

    fn call(&mut self, element: &Node, inside: &[Node], body: &mut Body) -> Result<Action> {
        let (mut arguments, mut sorts, applies) = (Vec::new(), Vec::new(), element.local() == "apply-templates");
        for child in inside {
            self.at = child.clone();
            match xslt_name(child) {
                Some("with-param") => {
                    check(child)?;
                    arguments.push((self.site(child).name()?, self.assign(child, body)?));
                }
                Some("sort") if applies => sorts.push(child.clone()),
                _ => return Err(invalid(format!("xsl:{} cannot hold this", element.local()))),
            }
        }
        let sorts = self.sorts(&sorts)?;
        self.at = element.clone();
        let site = self.site(element);
        if !applies {
            return Ok(Action::Call(site.name()?, arguments));
        }
        let select = xpath::compile(element.attribute("select").as_deref().unwrap_or("node()"), &site)?;
        Ok(Action::Apply { select, sorts, mode: site.optional_name("mode")?, arguments })
    }

    fn sorts(&mut self, elements: &[Node]) -> Result<Vec<Sort>> {
        let read = |element: &Node| {
            self.at = element.clone();
            check(element)?;
            let site = self.site(element);
            let (data_type, order) = (site.pieces_or("data-type", "text")?, site.pieces_or("order", "ascending")?);
            Ok(Sort { key: site.optional_expr("select")?.unwrap_or(Expr::Here), data_type, order })
        };
        elements.iter().map(read).collect()
    }

    fn choose(&mut self, inside: &[Node]) -> Result<Action> {
        let mut branches = Vec::new();
        for branch in inside {
            self.at = branch.clone();
            let test = match xslt_name(branch) {
                Some("when") => self.site(branch).expr("test")?,
                Some("otherwise") if Some(branch) == inside.last() => Expr::Here,
                _ => return Err(invalid("xsl:choose holds only xsl:when, and then one xsl:otherwise")),
            };
            check(branch)?;
            branches.push((test, self.body(&content(branch))?));
        }
        Ok(Action::Choose(branches))
    }

    fn attribute_sets(&self, element: &Node, uri: &str, body: &mut Body) -> Result<()> {
        for name in words(&element.attribute_in(uri, "use-attribute-sets").unwrap_or_default()) {
            add(body, element, Action::UseAttributeSet(xpath::expand(name, &self.site(element))?));
        }
        Ok(())
    }

    fn literal(&mut self, element: &Node, body: &mut Body) -> Result<()> {
        let mut excluded = listed_namespaces(element, "extension-element-prefixes")?;
        if excluded.iter().any(|uri| uri == element.uri()) {
            return self.extension(element, body);
        }
        excluded.extend(listed_namespaces(element, "exclude-result-prefixes")?);
        excluded.push(XSLT_NAMESPACE.into());
        let kept =
            element.scope().iter().filter(|(_, uri)| !excluded.iter().any(|it| **it == **uri)).cloned().collect();
        let name_of = |node: &Node| node.name().expect("elements and attributes have names").clone();
        add(body, element, Action::StartLiteral(name_of(element), Rc::new(kept)));
        self.attribute_sets(element, XSLT_NAMESPACE, body)?;
        for attribute in element.attributes() {
            let known = ["version", "use-attribute-sets", "exclude-result-prefixes", "extension-element-prefixes"];
            if attribute.uri() != XSLT_NAMESPACE {
                let value = self.site(element).pieces(&attribute.value())?;
                add(body, element, Action::LiteralAttribute(name_of(&attribute), value));
            } else if !known.contains(&attribute.local()) {
                return Err(unsupported(&format!("`{}`", attribute.written_name())));
            }
        }
        self.extend(&content(element), body)?;
        add(body, element, Action::End);
        Ok(())
    }

    fn extension(&mut self, element: &Node, body: &mut Body) -> Result<()> {
        let fallbacks: Vec<_> = element.elements().filter(|child| xslt_name(child) == Some("fallback")).collect();
        if fallbacks.is_empty() {
            add(body, element, Action::Fail(unsupported(&format!("the extension element {}", element.written_name()))));
        }
        fallbacks.iter().try_for_each(|fallback| self.extend(&content(fallback), body))
    }
}

fn add(body: &mut Body, source: &Node, action: Action) {
    body.push(Instruction { action, source: source.clone() });
}

fn computed_name(site: Site) -> Result<ComputedName> {
    let namespace = site.element.attribute("namespace").map(|uri| site.pieces(&uri)).transpose()?;
    Ok(ComputedName { name: site.pieces(&site.required("name")?)?, namespace })
}

fn capture(site: Site) -> Result<Capture> {
    Ok(match site.element.local() {
        "attribute" => Capture::Attribute(computed_name(site)?),
        "comment" => Capture::Comment,
        "message" => Capture::Message { terminates: site.flag("terminate")? },
        _ => Capture::Instruction(site.pieces(&site.required("name")?)?),
    })
}

fn childless(site: Site, inside: &[Node]) -> Result<Action> {
    let (name, is_raw) = (site.element.local(), site.flag("disable-output-escaping")?);
    let action = match name {
        "text" => Action::Write(Expr::Constant((*site.element.value()).into()), is_raw),
        "value-of" => Action::Write(site.expr("select")?, is_raw),
        "copy-of" => Action::CopyOf(site.expr("select")?),
        "number" => Action::Number(Numbering::compile(site)?.into()),
        "apply-imports" => Action::ApplyImports,
        _ => return Err(invalid(format!("xsl:{name} cannot be used here"))),
    };
    if inside.iter().any(|child| child.is_element() || !(name == "text" || child.is_blank())) {
        return Err(invalid(format!("xsl:{name} cannot have this content")));
    }
    Ok(action)
}

/// The namespaces whose prefixes an attribute lists, on a literal element or any above it.
fn listed_namespaces(element: &Node, attribute: &str) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for above in element.ancestors_and_self() {
        let list = above.attribute_in(if xslt_name(&above).is_some() { "" } else { XSLT_NAMESPACE }, attribute);
        for prefix in words(&list.unwrap_or_default()) {
            let uri = resolve(above.scope(), if prefix == "#default" { "" } else { prefix });
            all.push(
                uri.ok_or_else(|| invalid(format!("`{attribute}` lists `{prefix}`, which is not declared")))?.into(),
            );
        }
    }
    Ok(all)
}
