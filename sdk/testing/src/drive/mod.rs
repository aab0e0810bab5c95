//! Takes a component through the host's life cycle.

mod collect;
mod consume;
mod entries;
mod produce;

use std::sync::Arc;

use penstock_contract::{Call, Component, Error, Instance, Kind, Plan, Reply, Request, Services, Start, expect_reply};
use penstock_sdk::prelude::{Column, Map};

use self::collect::Collected;
use crate::world::{NOON, stopped};
use crate::{Checked, Harness, Ran, lock};

pub fn plain_request() -> Request {
    Request {
        properties: "{}".into(),
        version: 1,
        inputs: Vec::new(),
        attached_outputs: vec!["output".into(), "error".into()],
        ignored: Vec::new(),
        offline: false,
        max_rows: 2,
        max_bytes: 1 << 20,
        now: NOON,
        zone_offset_seconds: 0,
    }
}

pub fn validate(
    component: &Component,
    services: Arc<dyn Services>,
    request: &Request,
) -> Result<(Box<dyn Instance>, Plan), Vec<Error>> {
    let mut instance = (component.create)(services);
    let reply = instance.call(Call::Validate(Box::new(request.clone())));
    let plan = expect_reply!(reply, Reply::Planned(plan) => plan).map_err(|error| vec![*error])??;
    Ok((instance, plan))
}

pub fn run(harness: Harness) -> Ran {
    let tables = || {
        let all = harness.world.state().tables.clone().into_iter();
        all.flat_map(|(connection, tables)| {
            let tables = lock(&tables).clone();
            tables.into_iter().map(move |(name, rows)| ((connection.clone(), name), rows))
        })
        .collect()
    };
    let tables_before = tables();
    let (outputs, discarded, failures) = match validate(&harness.component, harness.world.clone(), &harness.request) {
        Ok((first, plan)) => {
            let collected = Collected::new(&harness, &plan);
            let mut node = Node { harness: &harness, plan, first, copy: None, sealed: None, turn: 0, collected };
            let failures = node.live().err().into_iter().map(|error| *error).collect();
            let discarded = node.collected.discarded;
            (node.collected.into_outputs(), discarded, failures)
        }
        Err(errors) => (Map::new(), 0, errors),
    };
    let tables = if failures.is_empty() { tables() } else { tables_before };
    harness.world.unlink();
    let state = std::mem::take(&mut *harness.world.state());
    let (files, events, messages, statements) = (state.files.contents, state.events, state.messages, state.statements);
    Ran { outputs, discarded, files, events, messages, statements, failures, variables: state.variables, tables }
}

/// The component under test, once it is planned.
struct Node<'a> {
    harness: &'a Harness,
    plan: Plan,
    first: Box<dyn Instance>,
    /// A second worker's instance, made when it is first needed.
    copy: Option<Box<dyn Instance>>,
    sealed: Option<Vec<Column>>,
    /// Counts the buffers and ranges so far.
    turn: u64,
    collected: Collected,
}

impl Node<'_> {
    fn live(&mut self) -> Checked<()> {
        let (world, kind) = (&self.harness.world, self.harness.info.kind);
        world.state().is_running = true;
        let mut result = self.tell(Call::AcquireConnections);
        if kind != Kind::Connection {
            result = result.and_then(|()| self.tell(self.pre_execute(true))).and_then(|()| {
                let worked = self.work();
                if worked.is_err() && kind == Kind::Destination {
                    self.tell(Call::Abort).ok();
                }
                worked
            });
        }
        world.state().files.publish(result.is_ok());
        let copy = self.copy.as_mut().map_or(Ok(()), |copy| copy.call(Call::ReleaseConnections).map(drop));
        result.and(copy).and(self.tell(Call::ReleaseConnections))
    }

    fn work(&mut self) -> Checked<()> {
        let kind = self.harness.info.kind;
        match kind {
            Kind::Source | Kind::Enumerator => self.produce()?,
            Kind::Transform if self.plan.abilities.asynchronous => self.transform_asynchronously()?,
            Kind::Transform => self.transform()?,
            Kind::Destination => self.write()?,
            Kind::Task => self.tell(Call::Execute)?,
            // It hears the end of a package that is cancelled, too.
            Kind::LogProvider => return self.write_log().and_then(|()| self.tell(Call::PostExecute)),
            Kind::Connection => {}
        }
        self.go_on()?;
        self.tell(Call::PostExecute)?;
        if kind == Kind::Destination {
            self.tell(Call::Prepare)?;
            self.tell(Call::Commit)?;
        }
        Ok(())
    }

    fn go_on(&self) -> Checked<()> {
        if self.harness.world.state().is_cancelled { Err(stopped()) } else { Ok(()) }
    }

    fn pre_execute(&self, first: bool) -> Call {
        let wanted = self.plan.outputs.iter().map(|output| vec![true; output.columns.len()]).collect();
        Call::PreExecute(Start { wanted, first })
    }

    fn tell(&mut self, call: Call) -> Checked<()> {
        self.first.call(call).map(drop)
    }

    fn call_copy(&mut self, call: Call) -> Checked<Reply> {
        if let Some(copy) = &mut self.copy {
            return copy.call(call);
        }
        let Harness { component, world, request, .. } = self.harness;
        let (copy, plan) = validate(component, world.clone(), request).map_err(|mut errors| errors.swap_remove(0))?;
        if plan != self.plan {
            return Err(Error::new("flow.changed", "a second instance of the component planned differently"));
        }
        let starting = [Call::AcquireConnections, self.pre_execute(false)];
        let copy = self.copy.insert(copy);
        for call in starting.into_iter().chain(self.sealed.clone().map(Call::UseSealed)) {
            copy.call(call)?;
        }
        copy.call(call)
    }

    /// Gives the first instance what the copy has gathered.
    fn merge(&mut self) -> Checked<()> {
        let Some(copy) = self.copy.as_mut().filter(|_| self.plan.abilities.mergeable) else { return Ok(()) };
        let state = expect_reply!(copy.call(Call::Partial), Reply::State(state) => state)?;
        self.tell(Call::Merge(state))
    }
}
