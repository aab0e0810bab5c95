//! WASI 0.2 with nothing granted, which the runtimes of Python and other languages need in order to start.
//!
//! There are no files, sockets, name lookups, environment or arguments. The library's calls that wait cannot be
//! interrupted, and panic in a program that uses tokio, so this module's own take their place.

mod printed;
mod streams;
mod waiting;

use std::time::Instant;

use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime_wasi::p2::UdpSocket;
use wasmtime_wasi::p2::bindings::sync::sockets::network::{ErrorCode, IpAddressFamily};
use wasmtime_wasi::p2::bindings::sync::{cli, clocks, io};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub(super) use self::printed::Printed;
use super::imports::State;

const UDP: &str = "wasi:sockets/udp-create-socket@0.2.12";
const MAX_HANDLES: usize = 10_000;
const MAX_RANDOM_BYTES: u64 = 1 << 20;

pub(super) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    io::poll::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    io::streams::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    clocks::monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    cli::stdin::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    cli::stdout::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    cli::stderr::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    linker.instance(UDP)?.func_wrap("create-udp-socket", |_, (_,): (IpAddressFamily,)| {
        Ok((Err::<Resource<UdpSocket>, _>(ErrorCode::AccessDenied),))
    })
}

pub(super) struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    /// The zero of the monotonic clock.
    started: Instant,
}

impl Wasi {
    fn new() -> Self {
        let mut context = WasiCtx::builder();
        context.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(MAX_RANDOM_BYTES);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { context: context.build(), table, started: Instant::now() }
    }

    /// A handle of the library's type `H` that stands for a value of this module's.
    fn open<H: 'static>(&mut self, value: impl Send + 'static) -> wasmtime::Result<Resource<H>> {
        Ok(Resource::new_own(self.table.push(value)?.rep()))
    }

    fn value<T: Copy + 'static>(&self, handle: &Resource<impl Sized + 'static>) -> wasmtime::Result<T> {
        Ok(*self.table.get(&Resource::<T>::new_borrow(handle.rep()))?)
    }

    fn close<T: 'static>(&mut self, handle: &Resource<impl Sized + 'static>) -> wasmtime::Result<()> {
        Ok(self.table.delete(Resource::<T>::new_own(handle.rep())).map(drop)?)
    }
}

impl State {
    /// Made on first use, so that a guest without WASI pays nothing.
    fn wasi(&mut self) -> &mut Wasi {
        self.wasi.get_or_insert_with(|| Box::new(Wasi::new()))
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let Wasi { context, table, .. } = self.wasi();
        WasiCtxView { ctx: context, table }
    }
}
