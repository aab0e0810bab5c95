//! Makes a tree from front to back, declaring the namespaces that its names need.

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use penstock_sdk::{Error, Result};

use super::{Entry, Kind, MAX_MEMORY, Name, Node, Scope, Tree, XML_NAMESPACE, past_limit, resolve};

static TREES_MADE: AtomicUsize = AtomicUsize::new(0);

pub struct Builder {
    pub tree: Tree,
    /// The line that new nodes are said to be on.
    pub line: u32,
    open: u32,
    name_bytes: usize,
}

impl Builder {
    pub fn new(origin: &str) -> Self {
        let root = Entry {
            kind: Kind::Root,
            is_special: false,
            name: None,
            parent: 0,
            end: 0,
            text: (0, 0),
            scope: 0,
            line: 1,
        };
        let tree = Tree {
            serial: TREES_MADE.fetch_add(1, Ordering::Relaxed),
            entries: vec![root],
            text: String::new(),
            scopes: vec![Rc::new(vec![("xml".into(), XML_NAMESPACE.into())])],
            origin: origin.into(),
            doctype: None,
        };
        Self { tree, line: 1, open: 0, name_bytes: 0 }
    }

    pub fn size(&self) -> usize {
        self.tree.entries.len() * size_of::<Entry>() + self.tree.text.len() + self.name_bytes
    }

    /// Counts a name that no other node shares towards the tree's size.
    pub fn count_name(&mut self, name: &Name) {
        self.name_bytes += size_of::<Name>() + name.prefix.len() + name.local.len() + name.uri.len();
    }

    fn make_room(&self, bytes: usize) -> Result<()> {
        if self.size() + bytes > MAX_MEMORY {
            return Err(past_limit(format!("the document takes more than {} GiB of memory", MAX_MEMORY >> 30)));
        }
        Ok(())
    }

    fn store(&mut self, text: &str) -> Result<(u32, u32)> {
        self.make_room(text.len())?;
        let start = self.tree.text.len() as u32;
        self.tree.text.push_str(text);
        Ok((start, self.tree.text.len() as u32))
    }

    fn push(&mut self, kind: Kind, name: Option<Rc<Name>>, text: &str, is_special: bool) -> Result<()> {
        let (text, end) = (self.store(text)?, self.tree.entries.len() as u32 + 1);
        let (parent, scope, line) = (self.open, self.tree.entries[self.open as usize].scope, self.line);
        self.tree.entries.push(Entry { kind, is_special, name, parent, end, text, scope, line });
        Ok(())
    }

    pub(super) fn scope(&self) -> &Scope {
        &self.tree.scopes[self.tree.entries[self.open as usize].scope as usize]
    }

    /// Starts an element that has the namespaces of its parent, these, and that of its name.
    pub fn start<'a>(&mut self, name: &Rc<Name>, namespaces: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
        self.push(Kind::Element, Some(name.clone()), "", false)?;
        self.open = self.tree.entries.len() as u32 - 1;
        namespaces.for_each(|(prefix, uri)| self.bind(prefix, uri));
        self.bind(&name.prefix, &name.uri);
        Ok(())
    }

    /// Starts an element like `element`, without its attributes.
    pub fn start_like(&mut self, element: &Node) -> Result<()> {
        let name = element.name().expect("an element has a name");
        self.start(name, element.scope().iter().map(|(prefix, uri)| (&**prefix, &**uri)))
    }

    fn bind(&mut self, prefix: &str, uri: &str) {
        if resolve(self.scope(), prefix).unwrap_or("") == uri {
            return;
        }
        let Tree { entries, scopes, .. } = &mut self.tree;
        let element = self.open as usize;
        let inherited = entries[entries[element].parent as usize].scope;
        if entries[element].scope == inherited {
            let copy = scopes[inherited as usize].to_vec();
            self.name_bytes += size_of_val(&copy[..]);
            entries[element].scope = scopes.len() as u32;
            scopes.push(Rc::new(copy));
        }
        let scope = Rc::make_mut(&mut scopes[entries[element].scope as usize]);
        scope.retain(|(known, _)| **known != *prefix);
        if !uri.is_empty() {
            self.name_bytes += prefix.len() + uri.len() + 128;
            scope.push((prefix.into(), uri.into()));
        }
    }

    fn expect_start_tag(&self, what: &str) -> Result<()> {
        let last = self.tree.entries.len() - 1;
        let Entry { kind, parent, .. } = self.tree.entries[last];
        if self.open > 0 && (last == self.open as usize || (kind == Kind::Attribute && parent == self.open)) {
            return Ok(());
        }
        Err(Error::new("xml.xslt", format!("{what} can be added only to an element, before its children")))
    }

    /// Adds an attribute that is known to be new and to have its prefix declared.
    pub fn parsed_attribute(&mut self, name: Rc<Name>, value: &str, is_id: bool) -> Result<()> {
        self.push(Kind::Attribute, Some(name), value, is_id)
    }

    /// Adds or replaces an attribute, under another prefix if its own is taken.
    pub fn attribute(&mut self, name: &Rc<Name>, value: &str) -> Result<()> {
        self.expect_start_tag("an attribute")?;
        let is_same = |entry: &Entry| entry.name.as_ref().is_some_and(|known| known.is(&name.uri, &name.local));
        let first = self.open as usize + 1;
        if let Some(place) = self.tree.entries[first..].iter().position(is_same) {
            self.tree.entries[first + place].text = self.store(value)?;
            return Ok(());
        }
        let mut name = name.clone();
        if !name.uri.is_empty() {
            let scope = self.scope();
            let is_free = |prefix: &str| !prefix.is_empty() && resolve(scope, prefix).is_none_or(|uri| uri == name.uri);
            if !is_free(&name.prefix) {
                let known = scope.iter().filter(|(_, uri)| **uri == name.uri).map(|(prefix, _)| prefix.to_string());
                let mut prefixes = known.chain((1..=scope.len() + 1).map(|number| format!("ns_{number}")));
                let prefix = prefixes.find(|prefix| is_free(prefix)).expect("there are more prefixes than bindings");
                name = Name::new(&prefix, &name.local, &name.uri);
            }
            self.bind(&name.prefix, &name.uri);
        }
        self.push(Kind::Attribute, Some(name), value, false)
    }

    /// Adds text, to the text before it if there is any.
    pub fn text(&mut self, text: &str, is_raw: bool) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let last = self.tree.entries.len() - 1;
        let Entry { kind, parent, is_special, .. } = self.tree.entries[last];
        if kind != Kind::Text || parent != self.open || is_special != is_raw {
            return self.push(Kind::Text, None, text, is_raw);
        }
        self.tree.entries[last].text.1 = self.store(text)?.1;
        Ok(())
    }

    pub fn comment(&mut self, text: &str) -> Result<()> {
        self.push(Kind::Comment, None, text, false)
    }

    pub fn instruction(&mut self, target: &str, text: &str) -> Result<()> {
        self.push(Kind::Instruction, Some(Name::new("", target, "")), text, false)
    }

    pub fn end(&mut self) {
        let end = self.tree.entries.len() as u32;
        let element = &mut self.tree.entries[self.open as usize];
        element.end = end;
        self.open = element.parent;
    }

    /// Copies a node without its attributes and children. An element is left open.
    pub fn copy_one(&mut self, node: &Node) -> Result<()> {
        match node.kind() {
            Kind::Root => Ok(()),
            Kind::Element => self.start_like(node),
            Kind::Attribute => self.attribute(node.name().expect("an attribute has a name"), &node.value()),
            Kind::Text => self.text(&node.value(), node.is_special()),
            Kind::Comment => self.comment(&node.value()),
            Kind::Instruction => self.instruction(node.local(), &node.value()),
            Kind::Namespace => {
                self.expect_start_tag("a namespace")?;
                let uses = |entry: &Entry| entry.name.as_ref().is_some_and(|name| name.prefix == node.local());
                if !self.tree.entries[self.open as usize..].iter().any(uses) {
                    self.bind(node.local(), &node.value());
                }
                Ok(())
            }
        }
    }

    /// Copies a node with all that it holds.
    pub fn copy(&mut self, node: &Node) -> Result<()> {
        let mut open: Vec<Node> = Vec::new();
        for next in std::iter::once(node.clone()).chain(node.descendants()) {
            while open.pop_if(|element| !element.holds(&next)).is_some() {
                self.end();
            }
            self.copy_one(&next)?;
            if next.is_element() {
                next.attributes().try_for_each(|attribute| self.copy_one(&attribute))?;
                open.push(next);
            }
        }
        open.iter().for_each(|_| self.end());
        Ok(())
    }

    pub fn finish(mut self) -> Node {
        self.end();
        Node { tree: Rc::new(self.tree), index: 0, namespace: 0 }
    }
}
