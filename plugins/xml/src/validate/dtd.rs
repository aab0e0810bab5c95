//! Checks a tree against a DTD that `xmloxide` has read. Its own check gives no lines.

use std::collections::{BTreeSet, HashSet};

use penstock_sdk::{Error, Result};
use xmloxide::validation::dtd::{
    AttributeDecl, AttributeDefault, AttributeType, ContentModel, ContentSpec, ContentSpecKind, Dtd, Occurrence,
};

use super::{Problem, Rules};
use crate::tree::{Kind, Node, is_name, parse_dtd, words};

pub fn problems(root: &Node, rules: &Rules) -> Result<Vec<Problem>> {
    let top = root.elements().next().expect("a parsed document has an element");
    let mut checker = Checker { problems: Vec::new(), ids: HashSet::new(), references: Vec::new() };
    let (mut declarations, mut external) = (String::new(), rules.dtd.clone());
    if rules.doctype {
        let Some(doctype) = &root.tree.doctype else {
            return Ok(vec![Problem { line: Some(top.line()), message: "the document has no DOCTYPE".into() }]);
        };
        let internal = root.tree.internal_dtd();
        let head = internal.and_then(|inside| doctype.split_once(&format!("[{inside}]"))).map_or(&**doctype, |it| it.0);
        if words(head.trim_end_matches('>')).nth(1) != Some(&top.written_name()) {
            checker.report(&top, format!("the DOCTYPE does not name `{}` as the top element", top.written_name()));
        }
        // The system identifier is the last quoted text.
        let quoted = head.rfind(['"', '\'']).and_then(|end| head[..end].rsplit(&head[end..=end]).next());
        if let (None, Some(reference)) = (&external, quoted) {
            external =
                Some((rules.follow)(reference, &root.tree.origin).map_err(|error| error.file(&root.tree.origin))?);
        }
        declarations += internal.unwrap_or("");
    }
    let origin = external.as_ref().map_or(&root.tree.origin, |external| &external.origin);
    if let Some(external) = &external {
        let text = external.text.trim_start();
        declarations += text.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(text, |it| it.1);
    }
    let unsupported = || Error::new("xml.unsupported", "a DTD with parameter entities is not supported").file(origin);
    if declarations.split("<!ENTITY").skip(1).any(|rest| rest.trim_start().starts_with('%')) {
        return Err(unsupported().help("write their text out where they are used"));
    }
    let dtd = parse_dtd(&declarations).map_err(|error| error.file(origin))?;

    root.descendants().filter(Node::is_element).for_each(|element| checker.element(&element, &dtd));
    for (id, element) in std::mem::take(&mut checker.references) {
        if !checker.ids.contains(&id) {
            checker.report(&element, format!("no element has the ID `{id}`"));
        }
    }
    Ok(checker.problems)
}

struct Checker {
    problems: Vec<Problem>,
    ids: HashSet<String>,
    references: Vec<(String, Node)>,
}

impl Checker {
    fn report(&mut self, node: &Node, message: String) {
        self.problems.push(Problem { line: Some(node.line()), message });
    }

    fn element(&mut self, element: &Node, dtd: &Dtd) {
        let name = element.written_name();
        let Some(model) = dtd.elements.get(&*name).map(|declaration| &declaration.content_model) else {
            return self.report(element, format!("the element `{name}` is not declared"));
        };
        let children: Vec<String> = element.elements().map(|child| child.written_name().into()).collect();
        let fits = match model {
            ContentModel::Any => true,
            ContentModel::Empty => element.children().next().is_none(),
            ContentModel::Mixed(allowed) => children.iter().all(|child| allowed.contains(child)),
            ContentModel::Children(model) => {
                element.children().all(|child| child.kind() != Kind::Text || child.is_blank())
                    && ends(model, &children, &BTreeSet::from([0])).contains(&children.len())
            }
        };
        if !fits {
            self.report(element, format!("the content of `{name}` does not fit `{model}`"));
        }
        let declared = dtd.attributes.get(&*name).map_or(&[][..], |all| all);
        for attribute in element.attributes() {
            let written = attribute.written_name();
            let fault = match declared.iter().find(|it| it.attribute_name == written) {
                Some(declaration) => self.fault(element, &attribute.value(), declaration, dtd),
                None => Some("is not declared".into()),
            };
            if let Some(fault) = fault {
                self.report(element, format!("the attribute `{written}` of `{name}` {fault}"));
            }
        }
        for AttributeDecl { attribute_name: wanted, default, .. } in declared {
            let is_there = wanted.starts_with("xmlns") || element.attributes().any(|it| it.written_name() == *wanted);
            if matches!(default, AttributeDefault::Required) && !is_there {
                self.report(element, format!("`{name}` lacks the attribute `{wanted}`"));
            }
        }
    }

    fn fault(&mut self, element: &Node, value: &str, declaration: &AttributeDecl, dtd: &Dtd) -> Option<String> {
        let tokens: Vec<_> = words(value).collect();
        let is_token = |token: &&str| is_name(&format!("_{}", token.replace(':', "_")));
        let are_names = !tokens.is_empty() && tokens.iter().all(|token| is_name(&token.replace(':', "_")));
        let is_one = tokens.len() == 1;
        let (fits, wanted) = match &declaration.attribute_type {
            AttributeType::CData => (true, String::new()),
            AttributeType::Id => {
                (is_one && are_names && self.ids.insert(tokens[0].into()), "a name that no other ID is".into())
            }
            kind @ (AttributeType::IdRef | AttributeType::IdRefs) => {
                self.references.extend(tokens.iter().map(|id| (id.to_string(), element.clone())));
                (are_names && (is_one || matches!(kind, AttributeType::IdRefs)), "an ID".into())
            }
            AttributeType::Entity | AttributeType::Entities => {
                (are_names && tokens.iter().all(|name| dtd.entities.contains_key(*name)), "a declared entity".into())
            }
            AttributeType::NmToken => (is_one && tokens.iter().all(is_token), "a name token".into()),
            AttributeType::NmTokens => (!tokens.is_empty() && tokens.iter().all(is_token), "name tokens".into()),
            AttributeType::Enumeration(allowed) | AttributeType::Notation(allowed) => {
                (is_one && allowed.iter().any(|it| it == tokens[0]), format!("one of {}", allowed.join(", ")))
            }
        };
        match &declaration.default {
            AttributeDefault::Fixed(fixed) if fixed != value => Some(format!("is `{value}`, but must be `{fixed}`")),
            _ => (!fits).then(|| format!("is `{value}`, but must be {wanted}")),
        }
    }
}

/// Every place in `names` where `model` can end, having begun at one of `starts`.
fn ends(model: &ContentSpec, names: &[String], starts: &BTreeSet<usize>) -> BTreeSet<usize> {
    let once = |starts: &BTreeSet<usize>| match &model.kind {
        _ if starts.is_empty() => BTreeSet::new(),
        ContentSpecKind::Name(name) => {
            starts.iter().filter(|&&at| names.get(at) == Some(name)).map(|at| at + 1).collect()
        }
        ContentSpecKind::Seq(parts) => parts.iter().fold(starts.clone(), |reached, part| ends(part, names, &reached)),
        ContentSpecKind::Choice(parts) => parts.iter().flat_map(|part| ends(part, names, starts)).collect(),
    };
    let mut reached = once(starts);
    if matches!(model.occurrence, Occurrence::Optional | Occurrence::ZeroOrMore) {
        reached.extend(starts);
    }
    if matches!(model.occurrence, Occurrence::ZeroOrMore | Occurrence::OneOrMore) {
        let mut newest: BTreeSet<_> = reached.difference(starts).copied().collect();
        while !newest.is_empty() {
            newest = once(&newest).into_iter().filter(|&at| reached.insert(at)).collect();
        }
    }
    reached
}
