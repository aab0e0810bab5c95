//! What one transformation works out once and keeps: global variables, keys and other documents.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use penstock_sdk::{Map, Result};

use super::format_number::Symbols;
use super::machine::Machine;
use super::stylesheet::Stylesheet;
use super::{Surroundings, invalid};
use crate::document::Text;
use crate::tree::{self, Node};
use crate::xpath::{Context, Environment, Evaluator, Meter, Pattern, PatternCache, Value};

type Index = HashMap<String, Rc<Vec<Node>>>;
/// A key's place in the stylesheet, and a tree's serial number.
type IndexId = (usize, usize);

#[derive(Clone)]
enum Lazy<T> {
    Waiting,
    Started,
    Known(T),
}

pub struct Runtime<'a> {
    pub sheet: &'a Stylesheet,
    pub source: Node,
    pub surroundings: Surroundings<'a>,
    pub patterns: PatternCache,
    /// The bytes in variables and in unfinished trees.
    pub held: Cell<usize>,
    globals: RefCell<Vec<Lazy<Value>>>,
    indexes: RefCell<HashMap<IndexId, Lazy<Rc<Index>>>>,
    /// By reference and base, and by the origin that those lead to.
    references: RefCell<HashMap<(String, String), Node>>,
    documents: RefCell<HashMap<String, Node>>,
    /// Numbers trees in order of use, so that generated IDs are the same in every run.
    tree_numbers: RefCell<HashMap<usize, usize>>,
}

impl<'a> Runtime<'a> {
    pub fn new(
        sheet: &'a Stylesheet,
        document: &Text,
        given: &Map<String>,
        surroundings: Surroundings<'a>,
    ) -> Result<Self> {
        let mut globals = vec![Lazy::Waiting; sheet.globals.len()];
        for (name, value) in given {
            let Some(index) = sheet.globals.iter().position(|global| global.is_parameter && global.name == *name)
            else {
                return Err(invalid(format!("the stylesheet has no xsl:param `{name}`")).property(["parameters", name]));
            };
            globals[index] = Lazy::Known(value.as_str().into());
        }
        let source = tree::parse(&document.text, &document.origin, &|name| sheet.strips(name))?;
        Ok(Self {
            sheet,
            surroundings,
            patterns: PatternCache::default(),
            held: Cell::new(0),
            globals: globals.into(),
            indexes: RefCell::default(),
            references: RefCell::default(),
            documents: HashMap::from([(document.origin.clone(), source.clone())]).into(),
            tree_numbers: RefCell::default(),
            source,
        })
    }

    fn index(&self, name: &str, root: &Node) -> Result<Rc<Index>> {
        let (place, _, definitions) =
            self.sheet.keys.get_full(name).ok_or_else(|| invalid(format!("there is no xsl:key `{name}`")))?;
        let id = (place, root.id().0);
        match self.indexes.borrow_mut().entry(id).or_insert(Lazy::Waiting) {
            Lazy::Known(index) => return Ok(index.clone()),
            Lazy::Started => return Err(invalid(format!("the key `{name}` depends on itself"))),
            waiting => *waiting = Lazy::Started,
        }
        let mut index = Index::new();
        let mut add = |node: Node| {
            let evaluator = Evaluator { environment: self, locals: &[], current: &node };
            for (patterns, value) in definitions {
                if Pattern::any_matches(patterns, &node, evaluator, &self.patterns)? {
                    for text in evaluator.evaluate(value, Context::of(&node))?.texts() {
                        let nodes = Rc::make_mut(index.entry(text.into()).or_default());
                        nodes.extend((nodes.last() != Some(&node)).then(|| node.clone()));
                    }
                }
            }
            Ok(())
        };
        self.meter().nested(10, || {
            root.descendants()
                .try_for_each(|node| add(node.clone()).and_then(|()| node.attributes().try_for_each(&mut add)))
        })?;
        let index = Rc::new(index);
        self.indexes.borrow_mut().insert(id, Lazy::Known(index.clone()));
        Ok(index)
    }
}

impl Environment for Runtime<'_> {
    fn meter(&self) -> &Meter<'_> {
        &self.surroundings.meter
    }

    fn global(&self, index: usize) -> Result<Value> {
        let global = &self.sheet.globals[index];
        match &mut self.globals.borrow_mut()[index] {
            Lazy::Known(value) => return Ok(value.clone()),
            Lazy::Started => return Err(invalid(format!("`${}` depends on itself", global.name))),
            waiting => *waiting = Lazy::Started,
        }
        let value = self.meter().nested(5, || Machine::compute(self, &global.routine))?;
        self.globals.borrow_mut()[index] = Lazy::Known(value.clone());
        Ok(value)
    }

    fn key(&self, name: &str, values: &Value, root: &Node) -> Result<Value> {
        let index = self.index(name, root)?;
        let found: Vec<_> = values.texts().filter_map(|text| index.get(&*text)).collect();
        Ok(match found[..] {
            [only] => Value::Nodes(only.clone()),
            _ => Value::from_unordered(found.iter().flat_map(|nodes| nodes.iter().cloned()).collect()),
        })
    }

    fn document(&self, reference: &str, base: &str) -> Result<Node> {
        if reference.is_empty() {
            let module = self.sheet.modules.iter().find(|module| module.tree.origin == base).cloned();
            return module
                .or_else(|| self.documents.borrow().get(base).cloned())
                .ok_or_else(|| invalid("the reference is empty"));
        }
        let id = (reference.to_owned(), base.to_owned());
        if let Some(root) = self.references.borrow().get(&id) {
            return Ok(root.clone());
        }
        let Text { text, origin } = (self.surroundings.follow)(reference, base)?;
        let parsed = tree::parse(&text, &origin, &|name| self.sheet.strips(name))?;
        let root = self.documents.borrow_mut().entry(origin).or_insert(parsed).clone();
        self.references.borrow_mut().insert(id, root.clone());
        Ok(root)
    }

    fn format_number(&self, number: f64, pattern: &str, symbols: &str) -> Result<String> {
        match self.sheet.symbols.get(symbols) {
            Some(symbols) => symbols.format(number, pattern),
            None if symbols.is_empty() => Symbols::default().format(number, pattern),
            None => Err(invalid(format!("there is no xsl:decimal-format `{symbols}`"))),
        }
    }

    fn generate_id(&self, node: &Node) -> Result<String> {
        let ((serial, index, namespace), mut numbers) = (node.id(), self.tree_numbers.borrow_mut());
        let next = numbers.len();
        Ok(format!("id{}e{index}n{namespace}", numbers.entry(serial).or_insert(next)))
    }
}
