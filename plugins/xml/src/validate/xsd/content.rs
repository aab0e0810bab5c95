//! Content models, matched by following every possibility at once.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::schema::Schema;
use crate::tree::Node;

pub struct Particle {
    pub least: usize,
    pub most: usize,
    pub term: Term,
}

impl Particle {
    /// The declaration that `child` would have, anywhere in this model.
    pub fn declaration_of(&self, child: &Node, schema: &Schema) -> Option<usize> {
        match &self.term {
            Term::Element(index) => schema.stand_in(*index, child),
            Term::Any(_) => None,
            Term::Sequence(parts) | Term::Choice(parts) | Term::All(parts) => {
                parts.iter().find_map(|part| part.declaration_of(child, schema))
            }
        }
    }
}

pub enum Term {
    Element(usize),
    Any(Wildcard),
    Sequence(Vec<Rc<Particle>>),
    Choice(Vec<Rc<Particle>>),
    All(Vec<Rc<Particle>>),
}

#[derive(Clone)]
pub struct Wildcard {
    pub namespaces: Vec<String>,
    /// It allows all but those namespaces.
    pub excludes: bool,
    /// `strict`, `lax` or `skip`.
    pub process: String,
}

impl Wildcard {
    pub fn allows(&self, node: &Node) -> bool {
        self.namespaces.iter().any(|uri| uri == node.uri()) != self.excludes
    }
}

/// What a child was matched by.
#[derive(Clone, Copy)]
pub enum Match<'a> {
    Element(usize),
    Any(&'a Wildcard),
}

pub struct Matcher<'a> {
    schema: &'a Schema,
    children: &'a [Node],
    pub matches: Vec<Option<Match<'a>>>,
    /// The most children that fit, and what could follow them.
    pub furthest: usize,
    pub expected: BTreeSet<&'a str>,
}

type Places = BTreeSet<usize>;

impl<'a> Matcher<'a> {
    pub fn new(schema: &'a Schema, children: &'a [Node]) -> Self {
        Self { schema, children, matches: vec![None; children.len()], furthest: 0, expected: BTreeSet::new() }
    }

    pub fn fits(&mut self, model: &'a Particle) -> bool {
        self.ends(model, &Places::from([0])).contains(&self.children.len())
    }

    /// Every place where a particle can end, having begun at one of `starts`.
    fn ends(&mut self, particle: &'a Particle, starts: &Places) -> Places {
        let mut reached = starts.clone();
        for _ in 0..particle.least {
            let next = self.once(&particle.term, &reached);
            if next == reached {
                break;
            }
            reached = next;
        }
        let mut newest = reached.clone();
        for _ in particle.least..particle.most {
            newest = self.once(&particle.term, &newest).into_iter().filter(|&place| reached.insert(place)).collect();
            if newest.is_empty() {
                break;
            }
        }
        reached
    }

    fn once(&mut self, term: &'a Term, starts: &Places) -> Places {
        match term {
            _ if starts.is_empty() => Places::new(),
            Term::Element(_) | Term::Any(_) => {
                starts.iter().filter(|&&place| self.takes(term, place)).map(|place| place + 1).collect()
            }
            Term::Sequence(parts) => parts.iter().fold(starts.clone(), |reached, part| self.ends(part, &reached)),
            Term::Choice(parts) => parts.iter().flat_map(|part| self.ends(part, starts)).collect(),
            Term::All(parts) => starts.iter().filter_map(|&start| self.in_any_order(parts, start)).collect(),
        }
    }

    fn in_any_order(&mut self, parts: &'a [Rc<Particle>], mut place: usize) -> Option<usize> {
        let mut unused: Vec<&Particle> = parts.iter().map(|part| &**part).filter(|part| part.most > 0).collect();
        while let Some(index) = unused.iter().position(|part| self.takes(&part.term, place)) {
            unused.remove(index);
            place += 1;
        }
        unused.iter().all(|part| part.least == 0).then_some(place)
    }

    fn takes(&mut self, term: &'a Term, place: usize) -> bool {
        let child = self.children.get(place);
        let (found, wanted) = match term {
            Term::Element(index) => (
                child.and_then(|child| self.schema.stand_in(*index, child)).map(Match::Element),
                &*self.schema.elements[*index].name.1,
            ),
            Term::Any(wildcard) => {
                (child.filter(|child| wildcard.allows(child)).map(|_| Match::Any(wildcard)), "any element")
            }
            _ => return false,
        };
        match found {
            Some(found) if place >= self.furthest => {
                (self.matches[place], self.furthest) = (Some(found), place + 1);
                self.expected.clear();
            }
            None if place == self.furthest => drop(self.expected.insert(wanted)),
            _ => {}
        }
        found.is_some()
    }
}
