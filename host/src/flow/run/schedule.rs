//! Whose turn it is. This is only bookkeeping: the workers hold one lock around it and do the work outside.

use penstock_contract::Next;

use super::inbox::{Inbox, Item};
use super::meter::Meter;
use crate::diagnostic::{Problem, problem};
use crate::flow::graph::{Flow, Port, Role};

/// What a node does in one turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Prime,
    Take(usize),
    EndInput(usize),
    Seal,
    Merge,
    Finish,
}

pub(super) struct Turn {
    pub node: usize,
    /// Counts the node's turns.
    pub number: u64,
    pub action: Action,
    /// For [`Action::Take`].
    pub item: Option<Item>,
    /// The inboxes of its tree that have no room in memory.
    pub overflowing: Vec<Port>,
}

struct Actor {
    /// In the part of a turn that needs the node's first instance.
    busy: bool,
    turns: u64,
    /// What a source or an asynchronous transform last asked for. `Done` ends a node of any role.
    next: Next,
    /// Sealed or merged, if it needs to be.
    prepared: bool,
    inboxes: Vec<Inbox>,
    told_ended: Vec<bool>,
    /// Takes whichever input is ready, because waiting for them in turn starved the flow.
    takes_any: bool,
    failed_turn: Option<u64>,
}

pub(super) struct Schedule<'a> {
    flow: &'a Flow,
    meter: Option<&'a Meter>,
    actors: Vec<Actor>,
    /// The nodes that have turns left to take, in the order they are offered one.
    active: Vec<usize>,
    under_way: usize,
    /// With its node and turn.
    failure: Option<(usize, u64, Problem)>,
}

impl<'a> Schedule<'a> {
    pub fn new(flow: &'a Flow, meter: Option<&'a Meter>, threads: usize) -> Self {
        // Room for each worker's buffer and one more behind it, so that none waits for a quick reader.
        let limit = 2 * (threads + 1) * flow.sizes.max_bytes;
        let actor = |(index, node): (usize, &crate::flow::graph::Node)| {
            let fused = flow.layout.fused[index];
            let prepared = !(node.seals() || (fused && node.role == Role::Asynchronous));
            Actor {
                busy: false,
                turns: 0,
                next: if fused && prepared && node.role == Role::Synchronous { Next::Done } else { Next::More },
                prepared,
                inboxes: node.inputs.iter().map(|_| Inbox::new(limit)).collect(),
                told_ended: vec![false; node.inputs.len()],
                takes_any: false,
                failed_turn: None,
            }
        };
        let actors: Vec<Actor> = flow.nodes.iter().enumerate().map(actor).collect();
        // Downstream first, which empties the queues while their buffers are still in cache.
        let (sources, others): (Vec<usize>, Vec<usize>) =
            (0..actors.len()).partition(|node| flow.nodes[*node].role == Role::Source);
        let active = others.into_iter().rev().chain(sources).filter(|node| actors[*node].next != Next::Done).collect();
        Self { flow, meter, actors, active, under_way: 0, failure: None }
    }

    pub fn has_work(&self) -> bool {
        self.find().is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.under_way == 0
    }

    fn is_paused(&self) -> bool {
        self.meter.is_some_and(Meter::is_paused)
    }

    /// Once it is idle and has no work: whether that is because the source is paused, with no row on its way.
    pub fn is_at_rest(&self) -> bool {
        let is_drained = || self.actors.iter().flat_map(|actor| &actor.inboxes).all(|inbox| !inbox.has_ready());
        self.is_paused() && self.failure.is_none() && !self.flow.world.stop.is_asked() && is_drained()
    }

    fn find(&self) -> Option<(usize, Action)> {
        if self.flow.world.stop.is_asked() {
            return None;
        }
        let allowed =
            |node: usize, action: Action| !self.sends(node, action) || (self.is_open(node) && !self.is_held_back(node));
        self.active
            .iter()
            .find_map(|node| self.wish(*node).filter(|action| allowed(*node, *action)).map(|action| (*node, action)))
    }

    pub fn start(&mut self) -> Option<Turn> {
        let (node, action) = self.find().or_else(|| self.unblock())?;
        let actor = &mut self.actors[node];
        (actor.busy, actor.turns) = (true, actor.turns + 1);
        self.under_way += 1;
        let item = if let Action::Take(input) = action { actor.inboxes[input].take() } else { None };
        let number = actor.turns - 1;
        let overflows = |leaf: &Port| self.actors[leaf.node].inboxes[leaf.index].overflows();
        let overflowing = self.flow.layout.leaves[node].iter().copied().filter(overflows).collect();
        Some(Turn { node, number, action, item, overflowing })
    }

    /// The node is free for its next turn, while this one's buffers are still being carried.
    pub fn release(&mut self, node: usize, action: Action, next: Option<Next>) {
        let actor = &mut self.actors[node];
        actor.busy = false;
        actor.next = next.unwrap_or(actor.next);
        match action {
            Action::Seal | Action::Merge => actor.prepared = true,
            Action::EndInput(input) => actor.told_ended[input] = true,
            Action::Finish => actor.next = Next::Done,
            Action::Prime | Action::Take(_) => {}
        }
        if actor.next == Next::Done {
            self.active.retain(|active| *active != node);
        }
    }

    /// Records a failure. Of several, the one in the earliest rows is kept, so that the same one is
    /// reported at any thread count: a node downstream sees only rows from before an upstream failure.
    pub fn fail(&mut self, node: usize, turn: u64, problem: Problem) {
        let rank = |node: usize, turn: u64, problem: &Problem| {
            (problem.code != crate::services::STOPPED, node, std::cmp::Reverse(turn))
        };
        if self
            .failure
            .as_ref()
            .is_none_or(|(other, other_turn, earlier)| rank(node, turn, &problem) > rank(*other, *other_turn, earlier))
        {
            self.failure = Some((node, turn, problem));
        }
        self.flow.world.stop.note_failure();
    }

    /// Ends a turn. If it was cut short, no later one's buffers get past the gap.
    pub fn end(&mut self, node: usize, turn: u64, mut deliveries: Vec<(Port, Item)>, cut_short: bool) {
        self.under_way -= 1;
        let failed_turn = &mut self.actors[node].failed_turn;
        *failed_turn = failed_turn.iter().copied().chain(cut_short.then_some(turn)).min();
        let last = *failed_turn;
        // Stable, and in the order of `leaves`, so that each inbox takes its items off the front.
        deliveries.sort_by_key(|(input, _)| (input.node, input.index));
        let mut deliveries = deliveries.into_iter().peekable();
        for leaf in &self.flow.layout.leaves[node] {
            let items = std::iter::from_fn(|| deliveries.next_if(|(input, _)| input == leaf)).map(|(_, item)| item);
            self.actors[leaf.node].inboxes[leaf.index].put(turn, items.collect(), last);
        }
    }

    /// How the flow ended, once it is idle and has no work.
    pub fn into_result(self) -> Result<(), Problem> {
        match self.failure {
            Some((_, _, problem)) => Err(problem),
            None if self.flow.world.stop.is_cancelled() => {
                Err(crate::diagnostic::Diagnostic::from_plugin(*crate::services::stopped()))
            }
            None if self.active.is_empty() => Ok(()),
            None => {
                let waits = |node: &usize| {
                    let feeders: Vec<&str> = self.flow.layout.feeder[*node]
                        .iter()
                        .map(|feeder| self.flow.nodes[*feeder].name.as_str())
                        .collect();
                    format!(
                        "`{}` waits for {}",
                        self.flow.nodes[*node].name,
                        if feeders.is_empty() { "room".into() } else { feeders.join(", ") }
                    )
                };
                let waits: Vec<String> = self.active.iter().map(waits).collect();
                Err(problem("flow.stuck", format!("the flow cannot go on: {}", waits.join("; ")))
                    .within(&self.flow.task))
            }
        }
    }

    /// What the node would do if there were room downstream.
    fn wish(&self, node: usize) -> Option<Action> {
        let (actor, planned) = (&self.actors[node], &self.flow.nodes[node]);
        if actor.busy || actor.failed_turn.is_some() {
            return None;
        }
        let take_or = |input: usize, at_end: Action| match actor.inboxes[input].has_ready() {
            true => Some(Action::Take(input)),
            false => self.has_ended(node, input).then_some(at_end),
        };
        let action = match (planned.role, actor.prepared) {
            (Role::Source, _) if self.meter.is_some_and(|meter| meter.source == node && meter.is_paused()) => None,
            (Role::Source, _) => Some(Action::Prime),
            (Role::Asynchronous, false) => {
                (0..planned.inputs.len()).all(|input| self.has_ended(node, input)).then_some(Action::Merge)
            }
            (_, false) => planned
                .side_inputs()
                .find(|input| !self.has_ended(node, *input))
                .map_or(Some(Action::Seal), |input| take_or(input, Action::Seal)),
            (Role::Synchronous, true) if self.flow.layout.fused[node] => Some(Action::Finish),
            (Role::Synchronous | Role::Destination, true) => take_or(0, Action::Finish),
            (Role::Asynchronous, true) => match actor.next {
                Next::Needs(Some(input)) if actor.told_ended.get(input as usize) == Some(&false) => {
                    take_or(input as usize, Action::EndInput(input as usize))
                }
                Next::Needs(_) => self.any_input(node).and_then(|input| {
                    input.map_or(Some(Action::Finish), |input| take_or(input, Action::EndInput(input)))
                }),
                Next::More | Next::Done => Some(Action::Prime),
            },
        };
        // After a failure only the buffers in hand move on, and no input is ever said to have ended.
        action.filter(|action| self.failure.is_none() || matches!(action, Action::Take(_)))
    }

    /// For a node that takes any input: which to serve, or `Some(None)` once all have ended. Serving them
    /// by their trees' turn numbers makes the order the same in every run.
    fn any_input(&self, node: usize) -> Option<Option<usize>> {
        let actor = &self.actors[node];
        let open = || (0..actor.inboxes.len()).filter(|input| !actor.told_ended[*input]);
        if open().next().is_none() {
            return Some(None);
        }
        let in_any_order = actor.takes_any || self.failure.is_some();
        let can_serve =
            |input: &usize| !in_any_order || actor.inboxes[*input].has_ready() || self.has_ended(node, *input);
        open().filter(can_serve).min_by_key(|input| actor.inboxes[*input].next_turn()).map(Some)
    }

    fn has_ended(&self, node: usize, input: usize) -> bool {
        let (inbox, feeder) = (&self.actors[node].inboxes[input], &self.actors[self.flow.layout.feeder[node][input]]);
        feeder.next == Next::Done && !inbox.has_ready() && inbox.next_turn() == feeder.turns
    }

    fn sends(&self, node: usize, action: Action) -> bool {
        match action {
            Action::Take(input) => !self.flow.nodes[node].is_side(input),
            Action::Prime | Action::EndInput(_) => true,
            Action::Seal | Action::Merge | Action::Finish => false,
        }
    }

    fn is_open(&self, root: usize) -> bool {
        self.flow.layout.gates[root].iter().all(|gate| self.actors[*gate].prepared)
    }

    fn fullness(&self, root: usize) -> impl Iterator<Item = bool> {
        self.flow.layout.leaves[root].iter().map(|leaf| self.actors[leaf.node].inboxes[leaf.index].is_full())
    }

    fn is_held_back(&self, root: usize) -> bool {
        self.fullness(root).any(|full| full)
    }

    /// When nothing runs and nothing can, one branch of a diamond is full while the other starves. Gives up
    /// the fixed order of inputs if that is the cause, and otherwise lets the full branch grow.
    fn unblock(&mut self) -> Option<(usize, Action)> {
        if !self.is_idle() || self.failure.is_some() || self.flow.world.stop.is_asked() {
            return None;
        }
        let is_paused = self.is_paused();
        for node in &self.active {
            let actor = &mut self.actors[*node];
            actor.takes_any |= is_paused || actor.inboxes.iter().any(Inbox::is_full);
        }
        self.find().or_else(|| {
            let held = self.active.iter().copied().filter(|node| self.wish(*node).is_some() && self.is_open(*node));
            let root = held.min_by_key(|node| self.fullness(*node).all(|full| full))?;
            for leaf in &self.flow.layout.leaves[root] {
                let inbox = &mut self.actors[leaf.node].inboxes[leaf.index];
                if inbox.is_full() {
                    inbox.widen();
                }
            }
            self.find()
        })
    }
}
