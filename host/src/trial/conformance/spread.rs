//! One instance played by many, as far as its abilities allow a host with many workers to.

use std::sync::Arc;

use penstock_columns::Column;
use penstock_contract::{Abilities, Call, Error, Instance, Kind, Reply, Request, Services, Start, expect_reply};

use crate::services::replanning;
use crate::trial::Checked;
use crate::{Component, plugged};

const COPIES: usize = 7;

pub(super) struct Spread {
    component: Arc<Component>,
    services: Arc<dyn Services>,
    first: Box<dyn Instance>,
    copies: Vec<Box<dyn Instance>>,
    turn: usize,
    abilities: Abilities,
    /// What a copy is told before its first buffer.
    request: Option<Request>,
    wanted: Vec<Vec<bool>>,
    sealed: Option<Vec<Column>>,
}

impl Spread {
    pub fn new(component: Arc<Component>, services: Arc<dyn Services>) -> Checked<Self> {
        let (first, abilities) = (component.create(services.clone())?, Abilities::NONE);
        let (copies, turn, request, wanted, sealed) = Default::default();
        Ok(Self { component, services, first, copies, turn, abilities, request, wanted, sealed })
    }

    /// Each copy in turn, and then the first instance.
    fn next(&mut self) -> Checked<&mut Box<dyn Instance>> {
        let place = self.turn % (COPIES + 1);
        self.turn += 1;
        if let Some(request) = self.request.clone().filter(|_| place < COPIES && place == self.copies.len()) {
            let instance = self.component.create(self.services.clone())?;
            let (mut copy, _) =
                replanning(|| plugged::validate(instance, request)).map_err(|mut errors| errors.swap_remove(0))?;
            let start = Call::PreExecute(Start { wanted: self.wanted.clone(), first: false });
            let calls = [Call::AcquireConnections, start].into_iter().chain(self.sealed.clone().map(Call::UseSealed));
            calls.into_iter().try_for_each(|call| copy.call(call).map(drop))?;
            self.copies.push(copy);
        }
        Ok(self.copies.get_mut(place).unwrap_or(&mut self.first))
    }

    /// In the reverse of their rows' order, since a host promises none.
    fn merge(&mut self) -> Checked<()> {
        self.turn = 0;
        while let Some(mut copy) = self.copies.pop() {
            // It may be asked again, and must say the same.
            copy.call(Call::Partial)?;
            let state = expect_reply!(copy.call(Call::Partial), Reply::State(state) => state)?;
            self.first.call(Call::Merge(state))?;
            copy.call(Call::ReleaseConnections)?;
        }
        Ok(())
    }
}

impl Instance for Spread {
    fn call(&mut self, call: Call) -> Result<Reply, Box<Error>> {
        let Abilities { stateless, mergeable, asynchronous, .. } = self.abilities;
        let is_transform = self.component.info.kind == Kind::Transform;
        match &call {
            Call::Validate(request) => {
                self.request = Some((**request).clone());
                let reply = self.first.call(call)?;
                if let Reply::Planned(Ok(plan)) = &reply {
                    self.abilities = plan.abilities;
                }
                return Ok(reply);
            }
            Call::PreExecute(start) => self.wanted.clone_from(&start.wanted),
            Call::UseSealed(state) => self.sealed = Some(state.clone()),
            Call::ProcessInput { .. } if asynchronous && mergeable => return self.next()?.call(call),
            Call::ProcessInput { input: 0, .. } if is_transform && !asynchronous && (stateless || mergeable) => {
                return self.next()?.call(call);
            }
            Call::Encode(_) => return self.next()?.call(call),
            Call::ReadRange(range) => {
                // A range may be read twice.
                let reader = self.next()?;
                reader.call(Call::ReadRange(range.clone()))?;
                return reader.call(call);
            }
            Call::EndOfInput(_) | Call::PrimeOutput | Call::Partial | Call::PostExecute if mergeable => self.merge()?,
            Call::ReleaseConnections => {
                self.copies.drain(..).try_for_each(|mut copy| copy.call(Call::ReleaseConnections).map(drop))?;
            }
            _ => {}
        }
        self.first.call(call)
    }
}
