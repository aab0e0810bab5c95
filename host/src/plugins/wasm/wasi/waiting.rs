//! Waiting, which ends when the task is stopping and counts towards the time of a call.

use std::time::Duration;

use wasmtime::component::Resource;
use wasmtime::{Result, format_err};
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::sync::clocks::monotonic_clock;
use wasmtime_wasi::p2::bindings::sync::io::poll;

use super::State;

/// What a pollable stands for: a reading of the monotonic clock. A stream is always ready.
#[derive(Clone, Copy)]
pub(super) struct ReadyAt(pub u64);

impl State {
    fn nanoseconds(&mut self) -> u64 {
        self.wasi().started.elapsed().as_nanos() as u64
    }
}

impl monotonic_clock::Host for State {
    fn now(&mut self) -> Result<u64> {
        Ok(self.nanoseconds())
    }

    fn resolution(&mut self) -> Result<u64> {
        Ok(1)
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        self.wasi().open(ReadyAt(when))
    }

    fn subscribe_duration(&mut self, duration: u64) -> Result<Resource<DynPollable>> {
        let when = self.nanoseconds().saturating_add(duration);
        self.subscribe_instant(when)
    }
}

impl poll::Host for State {
    fn poll(&mut self, pollables: Vec<Resource<DynPollable>>) -> Result<Vec<u32>> {
        let times = pollables.iter().map(|pollable| self.wasi().value(pollable).map(|ReadyAt(when)| when));
        let times = times.collect::<Result<Vec<_>>>()?;
        let first = *times.iter().min().ok_or_else(|| format_err!("it waited for one of no things"))?;
        if let Some(left) = first.checked_sub(self.nanoseconds()) {
            self.wait(Duration::from_nanos(left))?;
        }
        let now = self.nanoseconds().max(first);
        Ok((0..).zip(times).filter(|(_, when)| *when <= now).map(|(index, _)| index).collect())
    }
}

impl poll::HostPollable for State {
    fn ready(&mut self, pollable: Resource<DynPollable>) -> Result<bool> {
        let ReadyAt(when) = self.wasi().value(&pollable)?;
        Ok(when <= self.nanoseconds())
    }

    fn block(&mut self, pollable: Resource<DynPollable>) -> Result<()> {
        poll::Host::poll(self, vec![pollable]).map(drop)
    }

    fn drop(&mut self, pollable: Resource<DynPollable>) -> Result<()> {
        self.wasi().close::<ReadyAt>(&pollable)
    }
}
