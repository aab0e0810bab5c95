//! Putting tasks, or nodes, after those they name.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::keys::Problems;
use crate::diagnostic::{Location, Problem, problem};
use crate::yaml::Entry;

/// The keys of a map of tasks or nodes.
pub(super) struct Names<'a> {
    entries: &'a [Entry],
    positions: HashMap<&'a str, usize>,
    what: &'static str,
}

/// The entries that are in no cycle and after none.
pub(super) struct Sorted {
    pub order: Vec<usize>,
    places: Vec<Option<usize>>,
}

impl Sorted {
    /// Where an entry is in `order`.
    pub fn place(&self, entry: usize) -> Option<usize> {
        self.places[entry]
    }
}

impl<'a> Names<'a> {
    pub fn new(entries: &'a [Entry], what: &'static str) -> Self {
        Self {
            entries,
            positions: entries.iter().enumerate().map(|(position, entry)| (entry.key.as_str(), position)).collect(),
            what,
        }
    }

    pub fn find(&self, name: &str, at: &Location) -> Result<usize, Problem> {
        self.positions.get(name).copied().ok_or_else(|| {
            let unknown = problem("package.unknown_name", format!("there is no {} `{name}`", self.what));
            unknown.at(at).suggest(name, self.entries.iter().map(|entry| entry.key.as_str()))
        })
    }

    /// Keeps the written order wherever `needs` allows, and reports a cycle.
    pub fn sort(&self, needs: &[Vec<usize>], problems: &mut Problems) -> Sorted {
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (entry, needs) in needs.iter().enumerate() {
            needs.iter().for_each(|needed| needed_by[*needed].push(entry));
        }
        let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
        let mut ready: BinaryHeap<_> = (0..needs.len()).filter(|entry| unmet[*entry] == 0).map(Reverse).collect();
        let mut sorted = Sorted { order: Vec::new(), places: vec![None; needs.len()] };
        while let Some(Reverse(entry)) = ready.pop() {
            sorted.places[entry] = Some(sorted.order.len());
            sorted.order.push(entry);
            for next in &needed_by[entry] {
                unmet[*next] -= 1;
                ready.extend((unmet[*next] == 0).then_some(Reverse(*next)));
            }
        }
        problems.0.extend(self.cycle(needs, &sorted));
        sorted
    }

    /// Follows unplaced entries until one comes round again.
    fn cycle(&self, needs: &[Vec<usize>], sorted: &Sorted) -> Option<Problem> {
        let unplaced = |entry: &usize| sorted.place(*entry).is_none();
        let next = |entry: &usize| needs[*entry].iter().copied().find(unplaced);
        let on_cycle = std::iter::successors((0..needs.len()).find(unplaced), next).nth(needs.len())?;
        let on_cycle = std::iter::successors(Some(on_cycle), next).take(needs.len()).min()?;
        let others = std::iter::successors(next(&on_cycle), next).take_while(|entry| *entry != on_cycle);
        let names: Vec<&str> = [on_cycle]
            .into_iter()
            .chain(others)
            .chain([on_cycle])
            .map(|entry| self.entries[entry].key.as_str())
            .collect();
        let message = format!("these {}s form a cycle: {}", self.what, names.join(" needs "));
        Some(problem("package.cycle", message).at(&self.entries[on_cycle].at).help("remove one of the links"))
    }
}
