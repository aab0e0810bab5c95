//! Compiles a schema's definitions.

use std::collections::HashMap;
use std::rc::Rc;

use penstock_sdk::Result;
use uppsala::XS_NAMESPACE;

use super::content::{Particle, Term, Wildcard};
use super::identity::Constraint;
use super::simple::{NUMBERS, OTHERS, Simple};
use super::sources::{Sources, is_true, parts};
use super::{FullName, invalid};
use crate::document::{Follow, Text};
use crate::tree::{Node, XML_NAMESPACE, past_limit, words};

#[derive(Default)]
pub struct Schema {
    pub elements: Vec<Element>,
    pub global_elements: HashMap<FullName, usize>,
    pub global_attributes: HashMap<FullName, Rc<Simple>>,
    pub types: HashMap<FullName, Rc<Type>>,
}

#[derive(Default)]
pub struct Element {
    pub name: FullName,
    pub of_type: Rc<Type>,
    pub is_nillable: bool,
    pub is_abstract: bool,
    pub has_default: bool,
    /// Its type, narrowed to its fixed value.
    pub fixed: Option<Simple>,
    pub constraints: Vec<Constraint>,
    /// The element that it may stand in for.
    pub head: Option<usize>,
    pub is_head: bool,
}

#[derive(Default)]
pub struct Type {
    pub base: Option<Rc<Type>>,
    /// The type of its text, if that is all that it holds.
    pub simple: Option<Rc<Simple>>,
    pub model: Option<Rc<Particle>>,
    pub is_complex: bool,
    pub is_mixed: bool,
    pub is_abstract: bool,
    pub attributes: Vec<Attribute>,
    pub other_attributes: Vec<Wildcard>,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: FullName,
    pub simple: Rc<Simple>,
    pub is_required: bool,
}

impl Schema {
    pub fn compile(text: &Text, follow: Follow) -> Result<Self> {
        let sources = Sources::gather(text, follow)?;
        let mut compiler = Compiler {
            sources: &sources,
            schema: Self::default(),
            declarations: Vec::new(),
            places: HashMap::new(),
            types: HashMap::new(),
            depth: 0,
            budget: MAX_PARTS,
        };
        compiler.add_built_in_types()?;
        for ((kind, name), node) in &sources.definitions {
            match kind.as_str() {
                "type" => drop(compiler.definition(node).map(|made| compiler.schema.types.insert(name.clone(), made))?),
                "element" => drop(
                    compiler.element(node).map(|index| compiler.schema.global_elements.insert(name.clone(), index))?,
                ),
                "attribute" => drop(
                    compiler
                        .attribute(node)
                        .map(|made| compiler.schema.global_attributes.insert(name.clone(), made.simple))?,
                ),
                _ => {}
            }
        }
        // Elements get their types last, which is what lets a type hold elements of itself.
        let mut index = 0;
        while let Some(node) = compiler.declarations.get(index).cloned() {
            compiler.complete(index, &node)?;
            index += 1;
        }
        Ok(compiler.schema)
    }

    pub fn global_element(&self, node: &Node) -> Option<usize> {
        self.global_elements.get(&(node.uri().into(), node.local().into())).copied()
    }

    /// The declaration of `child`, if it is the wanted element or in its substitution group.
    pub fn stand_in(&self, wanted: usize, child: &Node) -> Option<usize> {
        let Element { name, is_head, .. } = &self.elements[wanted];
        if name.1 == child.local() && name.0 == child.uri() {
            return Some(wanted);
        }
        let member = is_head.then(|| self.global_element(child)).flatten()?;
        let heads = std::iter::successors(Some(member), |index| self.elements[*index].head);
        heads.take(MAX_NESTING).any(|head| head == wanted).then_some(member)
    }
}

const MAX_NESTING: usize = 48;
const MAX_PARTS: usize = 2_000_000;

struct Compiler<'a> {
    sources: &'a Sources,
    schema: Schema,
    /// The source of each element, and each source's place.
    declarations: Vec<Node>,
    places: HashMap<(usize, u32, u32), usize>,
    types: HashMap<(usize, u32, u32), Rc<Type>>,
    depth: usize,
    budget: usize,
}

impl Compiler<'_> {
    fn add_built_in_types(&mut self) -> Result<()> {
        let anything = Wildcard { namespaces: Vec::new(), excludes: true, process: "lax".into() };
        let model = Some(Particle { least: 0, most: usize::MAX, term: Term::Any(anything.clone()) }.into());
        let any_type = Rc::new(Type {
            model,
            is_complex: true,
            is_mixed: true,
            other_attributes: vec![anything],
            ..Type::default()
        });
        for name in words(NUMBERS).chain(words(OTHERS)) {
            let made =
                Type { base: Some(any_type.clone()), simple: Some(Simple::built_in(name)?.into()), ..Type::default() };
            self.schema.types.insert((XS_NAMESPACE.into(), name.into()), made.into());
        }
        self.schema.types.insert((XS_NAMESPACE.into(), "anyType".into()), any_type);
        Ok(())
    }

    fn built_in(&self, name: &str) -> Rc<Type> {
        self.schema.types[&(XS_NAMESPACE.into(), name.into())].clone()
    }

    /// Bounds the depth and the amount of work, which a circle of definitions would make endless.
    fn nested<T>(&mut self, node: &Node, work: impl FnOnce(&mut Self, &Node) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(node
                .locate(past_limit(format!("definitions form a circle, or are nested more than {MAX_NESTING} deep"))));
        }
        let too_many = || node.locate(past_limit(format!("the schema expands to more than {MAX_PARTS} parts")));
        (self.budget, self.depth) = (self.budget.checked_sub(1).ok_or_else(too_many)?, self.depth + 1);
        let made = work(self, node);
        self.depth -= 1;
        made
    }

    fn named_type(&mut self, node: &Node, written: &str) -> Result<Rc<Type>> {
        match self.schema.types.get(&self.sources.reference(node, written)?) {
            Some(known) => Ok(known.clone()),
            None => self.definition(&self.sources.find("type", node, written)?),
        }
    }

    /// The type that a node defines inside itself, or else names in an attribute.
    fn type_of(&mut self, node: &Node, attribute: &str) -> Result<Option<Rc<Type>>> {
        match parts(node).find(|part| part.local().ends_with("Type")) {
            Some(inner) => self.definition(&inner).map(Some),
            None => node.attribute(attribute).map(|written| self.named_type(node, &written)).transpose(),
        }
    }

    fn definition(&mut self, node: &Node) -> Result<Rc<Type>> {
        if let Some(known) = self.types.get(&node.id()) {
            return Ok(known.clone());
        }
        let made = Rc::new(
            self.nested(node, if node.local() == "simpleType" { Self::simple_type } else { Self::complex_type })?,
        );
        // Bases that were compiled earlier have not counted towards the depth.
        if std::iter::successors(Some(&made), |it| it.base.as_ref()).count() > MAX_NESTING {
            return Err(node.locate(past_limit(format!("a type is derived in more than {MAX_NESTING} steps"))));
        }
        self.types.insert(node.id(), made.clone());
        Ok(made)
    }

    fn simple_type(&mut self, node: &Node) -> Result<Type> {
        let way = parts(node).next().ok_or_else(|| node.locate(invalid("the simple type is empty")))?;
        let (mut base, locate) = (None, |error| way.locate(error));
        let simple = match way.local() {
            "list" => Simple::list(text_type(&way, self.type_of(&way, "itemType")?)?).map_err(locate)?,
            "union" => {
                let mut members = Vec::new();
                for written in words(&way.attribute("memberTypes").unwrap_or_default()) {
                    members.push(text_type(&way, Some(self.named_type(&way, written)?))?);
                }
                for inner in parts(&way) {
                    members.push(text_type(&way, Some(self.definition(&inner)?))?);
                }
                Simple::union(members).map_err(locate)?
            }
            _ => {
                base = self.type_of(&way, "base")?;
                text_type(&way, base.clone())?.restricted(&facets(&way)).map_err(locate)?
            }
        };
        Ok(Type {
            base: base.or_else(|| Some(self.built_in("anySimpleType"))),
            simple: Some(simple.into()),
            ..Type::default()
        })
    }

    fn complex_type(&mut self, node: &Node) -> Result<Type> {
        let wrapper = parts(node).find(|part| part.local().ends_with("Content"));
        let way = wrapper.as_ref().and_then(|wrapper| parts(wrapper).next()).unwrap_or(node.clone());
        let base = way
            .attribute("base")
            .map(|written| self.named_type(&way, &written))
            .transpose()?
            .unwrap_or(self.built_in("anyType"));
        let is_mixed = is_true(wrapper.as_ref().filter(|it| it.attribute("mixed").is_some()).unwrap_or(node), "mixed");
        let mut made = Type {
            is_complex: true,
            is_mixed,
            is_abstract: is_true(node, "abstract"),
            attributes: base.attributes.clone(),
            ..Type::default()
        };
        let model = parts(&way).find(|part| ["sequence", "choice", "all", "group"].contains(&part.local()));
        made.model = model.map(|model| self.particle(&model).map(Rc::new)).transpose()?;
        if way.local() == "extension" {
            (made.simple, made.other_attributes) = (base.simple.clone(), base.other_attributes.clone());
            made.is_mixed |= base.is_mixed && made.model.is_none();
            let both: Vec<_> = base.model.iter().chain(&made.model).cloned().collect();
            made.model = if both.len() == 2 {
                Some(Particle { least: 1, most: 1, term: Term::Sequence(both) }.into())
            } else {
                both.first().cloned()
            };
        } else if wrapper.is_some_and(|wrapper| wrapper.local() == "simpleContent") {
            let narrowed = text_type(&way, self.type_of(&way, "base")?)?.restricted(&facets(&way));
            made.simple = Some(narrowed.map_err(|error| way.locate(error))?.into());
        }
        self.add_attributes(&way, &mut made)?;
        Ok(Type { base: Some(base), ..made })
    }

    fn add_attributes(&mut self, holder: &Node, made: &mut Type) -> Result<()> {
        for part in parts(holder) {
            match part.local() {
                "anyAttribute" => made.other_attributes.push(self.wildcard(&part)),
                "attributeGroup" => {
                    let group =
                        self.sources.find("attributeGroup", &part, &part.attribute("ref").unwrap_or_default())?;
                    self.nested(&group, |it, group| it.add_attributes(group, made))?;
                }
                "attribute" => {
                    let attribute = self.attribute(&part)?;
                    made.attributes.retain(|known| known.name != attribute.name);
                    made.attributes
                        .extend((part.attribute("use").as_deref() != Some("prohibited")).then_some(attribute));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn attribute(&mut self, node: &Node) -> Result<Attribute> {
        let any_text = Some(self.built_in("anySimpleType"));
        let (name, mut simple) = match node.attribute("ref") {
            None => (self.sources.declared_name(node)?, text_type(node, self.type_of(node, "type")?.or(any_text))?),
            Some(written) => match self.sources.reference(node, &written)? {
                name if name.0 == XML_NAMESPACE => (name, text_type(node, any_text)?),
                name => (name, self.nested(&self.sources.find("attribute", node, &written)?, Self::attribute)?.simple),
            },
        };
        if let Some(value) = node.attribute("fixed") {
            simple = simple.fixed(value).map_err(|error| node.locate(error))?.into();
        }
        Ok(Attribute { name, simple, is_required: node.attribute("use").as_deref() == Some("required") })
    }

    fn wildcard(&self, node: &Node) -> Wildcard {
        let (list, target) = (node.attribute("namespace").unwrap_or("##any".into()), self.sources.target(node));
        let expand = |word| match word {
            "##any" => vec![],
            "##other" => vec![target, ""],
            "##targetNamespace" => vec![target],
            "##local" => vec![""],
            uri => vec![uri],
        };
        Wildcard {
            namespaces: words(&list).flat_map(expand).map(String::from).collect(),
            excludes: matches!(list.trim(), "##any" | "##other"),
            process: node.attribute("processContents").unwrap_or("strict".into()),
        }
    }

    fn particle(&mut self, node: &Node) -> Result<Particle> {
        let count = |name| match node.attribute(name).as_deref().map(str::trim) {
            None => Ok(1),
            Some("unbounded") => Ok(usize::MAX),
            Some(text) => text
                .parse::<u64>()
                .map(|count| count.try_into().unwrap_or(usize::MAX))
                .map_err(|_| node.locate(invalid(format!("`{name}` must be a whole number")))),
        };
        let inner = |it: &mut Self, holder: &Node| parts(holder).map(|part| it.particle(&part).map(Rc::new)).collect();
        let referred =
            node.attribute("ref").map(|written| self.sources.find(node.local(), node, &written)).transpose()?;
        let source = referred.as_ref().unwrap_or(node);
        let term = match node.local() {
            "element" => Term::Element(self.nested(source, Self::element)?),
            "any" => Term::Any(self.wildcard(node)),
            "sequence" | "group" => Term::Sequence(self.nested(source, inner)?),
            "choice" => Term::Choice(self.nested(source, inner)?),
            "all" => Term::All(self.nested(source, inner)?),
            other => return Err(node.locate(invalid(format!("xs:{other} cannot be here")))),
        };
        Ok(Particle { least: count("minOccurs")?, most: count("maxOccurs")?, term })
    }

    fn element(&mut self, node: &Node) -> Result<usize> {
        let index = *self.places.entry(node.id()).or_insert(self.declarations.len());
        if index == self.declarations.len() {
            self.schema.elements.push(Element { name: self.sources.declared_name(node)?, ..Element::default() });
            self.declarations.push(node.clone());
        }
        Ok(index)
    }

    fn head(&self, node: &Node) -> Result<Option<Node>> {
        node.attribute("substitutionGroup").map(|written| self.sources.find("element", node, &written)).transpose()
    }

    fn element_type(&mut self, node: &Node) -> Result<Rc<Type>> {
        match (self.type_of(node, "type")?, self.head(node)?) {
            (Some(own), _) => Ok(own),
            (None, Some(head)) => self.nested(&head, Self::element_type),
            (None, None) => Ok(self.built_in("anyType")),
        }
    }

    fn complete(&mut self, index: usize, node: &Node) -> Result<()> {
        let (of_type, head) = (self.element_type(node)?, self.head(node)?.map(|head| self.element(&head)).transpose()?);
        head.iter().for_each(|head| self.schema.elements[*head].is_head = true);
        let text =
            text_type(node, Some(of_type.clone()).filter(|it| it.simple.is_some()).or(Some(self.built_in("string"))))?;
        let constraints = parts(node).filter(|part| !part.local().ends_with("Type"));
        let element = &mut self.schema.elements[index];
        element.constraints =
            constraints.map(|part| Constraint::compile(&part, self.sources)).collect::<Result<_>>()?;
        element.fixed =
            node.attribute("fixed").map(|value| text.fixed(value)).transpose().map_err(|error| node.locate(error))?;
        element.has_default = element.fixed.is_some() || node.attribute("default").is_some();
        (element.is_nillable, element.is_abstract) = (is_true(node, "nillable"), is_true(node, "abstract"));
        (element.of_type, element.head) = (of_type, head);
        Ok(())
    }
}

fn text_type(user: &Node, found: Option<Rc<Type>>) -> Result<Rc<Simple>> {
    found
        .and_then(|found| found.simple.clone())
        .ok_or_else(|| user.locate(invalid(format!("xs:{} needs a simple type", user.local()))))
}

fn facets(restriction: &Node) -> Vec<(String, String)> {
    parts(restriction).filter_map(|facet| Some((facet.local().into(), facet.attribute("value")?))).collect()
}
