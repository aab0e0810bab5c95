//! The differences between two documents, each with its path.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use penstock_sdk::properties;

use crate::tree::{Kind, Node, words};

/// What may differ without counting.
#[properties]
#[derive(Clone, Copy, PartialEq)]
pub enum Ignored {
    /// Blank text, and the amount of space in and around other text and attribute values.
    Whitespace,
    Comments,
    ProcessingInstructions,
    ChildOrder,
    Prefixes,
    /// Namespaces, and with them prefixes.
    Namespaces,
}

/// A node without what is ignored.
struct Item {
    digest: u64,
    key: Key,
    /// Its step in a path.
    step: String,
    prefix: String,
    value: String,
    attributes: Vec<Item>,
    children: Vec<Item>,
}

/// Its kind, namespace and local name.
type Key = (Kind, String, String);

pub fn differences(first: &Node, second: &Node, ignored: &[Ignored]) -> Vec<String> {
    let mut differ = Differ { ignored, found: Vec::new() };
    let (first, second) = (differ.item(first, ""), differ.item(second, ""));
    differ.compare(&first, &second, "");
    differ.found
}

struct Differ<'a> {
    ignored: &'a [Ignored],
    found: Vec<String>,
}

impl Differ<'_> {
    fn ignores(&self, what: Ignored) -> bool {
        self.ignored.contains(&what)
    }

    fn item(&self, node: &Node, text: &str) -> Item {
        let uri = if self.ignores(Ignored::Namespaces) { "" } else { node.uri() };
        let key = (node.kind(), uri.to_owned(), node.local().to_owned());
        let keeps_prefix = !self.ignores(Ignored::Prefixes) && !self.ignores(Ignored::Namespaces);
        let prefix = node.name().filter(|_| keeps_prefix).map_or(String::new(), |name| name.prefix.clone());
        let value =
            if self.ignores(Ignored::Whitespace) { words(text).collect::<Vec<_>>().join(" ") } else { text.into() };
        let mut attributes: Vec<_> =
            node.attributes().map(|attribute| self.item(&attribute, &attribute.value())).collect();
        attributes.sort_by_key(|attribute| attribute.digest);
        let children = self.children(node);

        let mut digests: Vec<_> = children.iter().map(|child| child.digest).collect();
        if self.ignores(Ignored::ChildOrder) {
            digests.sort_unstable();
        }
        digests.extend(attributes.iter().map(|attribute| attribute.digest));
        let mut hasher = DefaultHasher::new();
        (&key, &prefix, &value, digests).hash(&mut hasher);
        let step = match node.kind() {
            Kind::Text => "text()".into(),
            Kind::Comment => "comment()".into(),
            Kind::Instruction => format!("processing-instruction('{}')", node.local()),
            Kind::Attribute => format!("@{}", node.written_name()),
            _ => node.written_name().into(),
        };
        Item { digest: hasher.finish(), key, step, prefix, value, attributes, children }
    }

    fn children(&self, node: &Node) -> Vec<Item> {
        let counts = |child: &Node| match child.kind() {
            Kind::Comment => !self.ignores(Ignored::Comments),
            Kind::Instruction => !self.ignores(Ignored::ProcessingInstructions),
            _ => true,
        };
        let (mut children, mut rest) = (Vec::new(), node.children().filter(counts).peekable());
        while let Some(child) = rest.next() {
            let mut text = if child.is_element() { String::new() } else { child.value().into() };
            // Text that an ignored comment divides is one text.
            while let Some(more) = rest.next_if(|next| child.kind() == Kind::Text && next.kind() == Kind::Text) {
                text += &more.value();
            }
            children.push(self.item(&child, &text));
        }
        children.retain(|child| child.key.0 != Kind::Text || !child.value.is_empty());
        let (mut totals, mut seen) = (HashMap::new(), HashMap::new());
        children.iter().for_each(|child| *totals.entry(child.step.clone()).or_insert(0) += 1);
        for child in children.iter_mut().filter(|child| totals[&child.step] > 1) {
            let place = seen.entry(child.step.clone()).and_modify(|place| *place += 1).or_insert(1);
            child.step += &format!("[{place}]");
        }
        children
    }

    /// Compares two items that have the same key.
    fn compare(&mut self, old: &Item, new: &Item, path: &str) {
        if old.prefix != new.prefix {
            self.found.push(format!("{path}: the prefix {} became {}", shown(&old.prefix), shown(&new.prefix)));
        }
        if old.value != new.value {
            self.found.push(format!("{path}: {} became {}", shown(&old.value), shown(&new.value)));
        }
        self.compare_lists(&old.attributes, &new.attributes, path, false);
        self.compare_lists(&old.children, &new.children, path, !self.ignores(Ignored::ChildOrder));
    }

    /// Digests only choose the partners. Every pair is still compared, so a collision hides nothing.
    fn compare_lists(&mut self, old: &[Item], new: &[Item], path: &str, is_ordered: bool) {
        let mut pairing = Pairing { old, new, partners: vec![None; old.len()], is_taken: vec![false; new.len()] };
        pairing.pair(|item| Some(item.digest));
        pairing.pair(|item| {
            Some((&item.key, item.attributes.iter().map(|it| it.digest).collect::<Vec<_>>()))
                .filter(|it| !it.1.is_empty())
        });
        pairing.pair(|item| Some(&item.key));
        let Pairing { partners, is_taken, .. } = pairing;
        let before = self.found.len();
        for (item, partner) in old.iter().zip(&partners) {
            let path = format!("{path}/{}", item.step);
            match partner {
                Some(partner) => self.compare(item, &new[*partner], &path),
                None => self.found.push(format!("{path}: removed{}", detail(item))),
            }
        }
        for (item, _) in new.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken) {
            self.found.push(format!("{path}/{}: added{}", item.step, detail(item)));
        }
        // Indentation pairs off in any order once something else has changed.
        let is_alone = self.found.len() == before;
        let is_telling = |item: &Item| is_alone || item.key.0 != Kind::Text || !item.value.trim().is_empty();
        if is_ordered && !old.iter().zip(&partners).filter(|it| is_telling(it.0)).filter_map(|it| *it.1).is_sorted() {
            self.found.push(format!("{}: the children are in another order", if path.is_empty() { "/" } else { path }));
        }
    }
}

struct Pairing<'a> {
    old: &'a [Item],
    new: &'a [Item],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// Pairs the items that are still free and have the same mark, those in the same place first.
    fn pair<M: Hash + Eq>(&mut self, mark: impl Fn(&'a Item) -> Option<M>) {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        let mark = |item: &'a Item| Some((&item.key, mark(item)?));
        if self.old.len() == self.new.len() {
            for (index, (old, new)) in self.old.iter().zip(self.new).enumerate() {
                if self.partners[index].is_none()
                    && !self.is_taken[index]
                    && mark(old).is_some_and(|it| Some(it) == mark(new))
                {
                    (self.partners[index], self.is_taken[index]) = (Some(index), true);
                }
            }
        }
        for (index, item) in self.new.iter().enumerate().filter(|(index, _)| !self.is_taken[*index]) {
            mark(item).into_iter().for_each(|mark| free.entry(mark).or_default().push_back(index));
        }
        for (item, partner) in self.old.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none()) {
            *partner = mark(item).and_then(|mark| free.get_mut(&mark)?.pop_front());
            partner.iter().for_each(|index| self.is_taken[*index] = true);
        }
    }
}

fn detail(item: &Item) -> String {
    match &item.key {
        (Kind::Element, uri, _) if uri.is_empty() => String::new(),
        (Kind::Element, uri, _) => format!(" (in {uri})"),
        _ => format!(" {}", shown(&item.value)),
    }
}

fn shown(text: &str) -> String {
    const LONGEST: usize = 200;
    let cut = &text[..text.floor_char_boundary(LONGEST)];
    format!("{cut:?}{}", if cut.len() < text.len() { "…" } else { "" })
}
