//! The threads that take the turns.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::Scope;

use parking_lot::{Condvar, Mutex};
use penstock_contract::{Call, Next, Produced, Reply, expect_reply};

use super::Running;
use super::blocks::Blocks;
use super::carry::Carrier;
use super::inbox::Item;
use super::meter::Meter;
use super::schedule::{Action, Schedule, Turn};
use super::source::Turnstile;
use crate::diagnostic::{Problem, problem};
use crate::flow::commits::Commits;
use crate::flow::graph::{Port, Role};

/// Moves all the rows, on this thread and up to `threads - 1` more.
pub(super) fn move_rows(running: &Running<'_>, threads: usize) -> Result<(), Problem> {
    let pool = Pool {
        running,
        state: Mutex::new(State {
            schedule: Schedule::new(running.flow, running.meter.get(), threads),
            unspawned: threads - 1,
        }),
        changed: Condvar::new(),
        turnstiles: running.stages.iter().map(|_| Turnstile::default()).collect(),
        blocks: running.stages.iter().map(|_| Blocks::default()).collect(),
    };
    std::thread::scope(|scope| pool.work(scope));
    while pool.state.lock().schedule.is_at_rest() {
        running.commit_at_rest()?;
        pool.state.lock().unspawned = threads - 1;
        std::thread::scope(|scope| pool.work(scope));
    }
    pool.state.into_inner().schedule.into_result()
}

struct Pool<'a> {
    running: &'a Running<'a>,
    state: Mutex<State<'a>>,
    changed: Condvar,
    turnstiles: Vec<Turnstile>,
    blocks: Vec<Blocks>,
}

struct State<'a> {
    schedule: Schedule<'a>,
    /// Threads start only when there is work for them, so a small flow stays cheap.
    unspawned: usize,
}

impl Pool<'_> {
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut state = self.state.lock();
        loop {
            let Some(mut turn) = state.schedule.start() else {
                if state.schedule.is_idle() {
                    self.changed.notify_all();
                    return;
                }
                self.changed.wait(&mut state);
                continue;
            };
            self.offer_work(&mut state, scope);
            drop(state);

            let (node, number, overflowing) = (turn.node, turn.number, std::mem::take(&mut turn.overflowing));
            let mut carrier = Carrier::new(self.running, number);
            let result = catch_unwind(AssertUnwindSafe(|| {
                self.take(turn, &mut carrier, scope).and_then(|()| carrier.set_aside(&overflowing))
            }));
            let result = result.unwrap_or_else(|panic| {
                Err(internal(panic.as_ref()).within(&self.running.flow.nodes[node].code.label))
            });
            let cut_short = result.is_err();
            if cut_short {
                self.turnstiles[node].abandon(number);
            }

            state = self.state.lock();
            if let Some(problem) = result.err().or(carrier.over_ceiling) {
                state.schedule.fail(node, number, problem);
            }
            state.schedule.end(node, number, carrier.deliveries, cut_short);
        }
    }

    fn offer_work<'scope>(&'scope self, state: &mut State<'_>, scope: &'scope Scope<'scope, '_>) {
        if state.schedule.has_work() && !self.changed.notify_one() && state.unspawned > 0 {
            state.unspawned -= 1;
            // If the system refuses a thread, those that there are do the work.
            std::thread::Builder::new()
                .name("flow worker".into())
                .stack_size(crate::execute::STACK_BYTES)
                .spawn_scoped(scope, move || self.work(scope))
                .ok();
        }
    }

    /// First the part of a turn that needs the node to itself, then the carrying, which does not.
    fn take<'scope>(
        &'scope self,
        turn: Turn,
        carrier: &mut Carrier<'_>,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<(), Problem> {
        let Turn { node, number, action, item, .. } = turn;
        let stage = &self.running.stages[node];
        let item = item.map(|item| item.fetched(&stage.waiting)).transpose().map_err(|error| stage.problem(error))?;
        let (mut taken, mut blocks, block_rows) = (None, Vec::new(), self.running.flow.layout.block_rows[node]);
        match (action, item) {
            (_, Some(Item::Rows(chunk, _))) if let Some(rows) = block_rows => {
                blocks = self.blocks[node].gather(Some(&chunk), rows);
            }
            (Action::Finish, _) if let Some(rows) = block_rows => blocks = self.blocks[node].gather(None, rows),
            (Action::Take(index), Some(Item::Rows(chunk, sequence))) => {
                let input = Port { node, index };
                let reply = stage.call_first(self.running.noted(node, carrier.process_input(input, &chunk, sequence))?);
                let outcome =
                    expect_reply!(reply, Reply::Outcome(outcome) => outcome).map_err(|error| stage.problem(error))?;
                // A row that is about to fail the flow must do so before it is committed around.
                if stage.node.role == Role::Destination && matches!(self.running.flow.commits, Commits::OnTheWay { .. })
                {
                    carrier.apply(input, &chunk, outcome)?;
                    carrier.drain()?;
                    if carrier.over_ceiling.is_none() {
                        self.running.commit_on_the_way(node, chunk.rows())?;
                    }
                } else {
                    taken = Some((input, chunk, outcome));
                }
            }
            (_, Some(Item::Encoded(bytes))) => stage.tell(self.running.noted(node, Call::WriteEncoded(bytes))?)?,
            (Action::EndInput(input), _) => stage.tell(Call::EndOfInput(input as u32))?,
            (Action::Seal, _) => stage.seal()?,
            (Action::Merge, _) => stage.merge()?,
            _ => {}
        }
        let polls = matches!(stage.node.role, Role::Source | Role::Asynchronous)
            && !matches!(action, Action::Merge | Action::Finish);
        if let Some(meter) = self.running.meter.get().filter(|meter| meter.source == node) {
            return self.take_metered(meter, number, carrier, scope);
        }
        let produced = polls.then(|| self.prime(node)).transpose()?;
        {
            let mut state = self.state.lock();
            state.schedule.release(node, action, produced.as_ref().map(|produced| produced.next));
            self.offer_work(&mut state, scope);
        }

        if let Some((input, chunk, outcome)) = taken {
            carrier.apply(input, &chunk, outcome)?;
            carrier.drain()?;
        }
        match stage.node.role {
            Role::Source | Role::Asynchronous => {
                self.turnstiles[node].pass(stage, node, number, produced, None, carrier).map(drop)
            }
            _ => blocks.into_iter().try_for_each(|block| block.write(self.running, node, carrier)),
        }
    }

    /// A turn of the source whose rows pass a meter, which alone knows when the last of them has.
    fn take_metered<'scope>(
        &'scope self,
        meter: &Meter,
        turn: u64,
        carrier: &mut Carrier<'_>,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<(), Problem> {
        let node = meter.source;
        let produced = (!meter.is_stocked()).then(|| self.prime(node)).transpose()?;
        let was_asked = produced.is_some();
        if let Some(produced) = &produced {
            if produced.next == Next::Done {
                meter.note_end();
            }
            let mut state = self.state.lock();
            state.schedule.release(node, Action::Prime, None);
            self.offer_work(&mut state, scope);
        }
        let is_last =
            self.turnstiles[node].pass(&self.running.stages[node], node, turn, produced, Some(meter), carrier)?;
        if !was_asked {
            self.state.lock().schedule.release(node, Action::Prime, is_last.then_some(Next::Done));
        }
        Ok(())
    }

    fn prime(&self, node: usize) -> Result<Produced, Problem> {
        let stage = &self.running.stages[node];
        let produced = expect_reply!(stage.call_first(Call::PrimeOutput), Reply::Produced(produced) => produced)
            .map_err(|error| stage.problem(error))?;
        // A transform that called itself done would leave the rest of its input unread.
        let sound = match (stage.node.role, produced.next) {
            (Role::Source, next) => !matches!(next, Next::Needs(_)),
            (_, next) => next != Next::Done,
        };
        if sound && (produced.range.is_none() || stage.node.plan.abilities.splittable) {
            Ok(produced)
        } else {
            Err(stage.node.code.fault("`prime_output` gave an answer that this kind of component may not"))
        }
    }
}

fn internal(panic: &(dyn std::any::Any + Send)) -> Problem {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    problem("internal", format!("the engine failed: {}", message.unwrap_or("no message")))
}
