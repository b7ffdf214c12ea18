//! What one instance's store holds.

use std::sync::{Arc, Weak};

use wasmtime::component::{Instance, ResourceTable, WasmStr};
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use super::limiter::Limiter;
use super::pause::{Pause, PauseCell};
use super::yielding::{TICK, should_yield};
use crate::call::{CallState, failure};
use crate::http::Network;
use crate::share::{Holder, MemoryBudget, MemoryShare};

/// The host cannot be interrupted while it makes random bytes.
const MAX_RANDOM_BYTES: u64 = 1 << 20;

/// What the imports work on.
pub(crate) struct StoreData {
    pub call: Arc<CallState>,
    pub table: ResourceTable,
    pub limiter: Limiter,
    pub pause: PauseCell,
    /// These two are made when the guest first touches them.
    pub wasi: Option<Box<WasiCtx>>,
    pub network: Option<Box<Network>>,
    pub prepared: Option<Prepared>,
    /// Each is alive for as long as a change to a file may be under way.
    pub pending_writes: Vec<Weak<dyn Send + Sync>>,
    /// The part of its memory in which the guest records its calls, if it does.
    pub kept_stack: Option<WasmStr>,
    /// `None` until the call meets its first tick.
    ticks_this_turn: Option<u32>,
}

/// An instance that was made ahead of its call, and the fuel that the call owes for that.
#[derive(Clone, Copy)]
pub(crate) struct Prepared {
    pub instance: Instance,
    pub fuel: u64,
}

impl StoreData {
    /// The call will not end before `work` is dropped.
    pub fn wait_for(&mut self, work: &Arc<impl Send + Sync + 'static>) {
        self.pending_writes.retain(|work| work.strong_count() > 0);
        let work = Arc::downgrade(work);
        self.pending_writes.push(work);
    }

    /// Whether its call was short, and left nothing outside the instance's own memory.
    pub fn was_short_and_self_contained(&self) -> bool {
        self.ticks_this_turn.is_none() && self.table.is_empty() && self.network.is_none()
    }

    /// Only a guest that yields can be stopped by its time limit or a cancel.
    fn on_tick(&mut self) -> wasmtime::Result<UpdateDeadline> {
        failure::check_time(&self.call)?;
        let ticks = self.ticks_this_turn.get_or_insert(0);
        *ticks += 1;
        if !should_yield(TICK * *ticks) {
            return Ok(UpdateDeadline::Continue(1));
        }
        *ticks = 0;
        self.pause.set(Pause::Yielded);
        Ok(UpdateDeadline::Yield(1))
    }
}

/// A store without an instance.
pub(crate) fn empty_store(
    engine: &Engine,
    call: &Arc<CallState>,
    budget: &Arc<MemoryBudget>,
) -> Store<StoreData> {
    let pause = PauseCell::default();
    let state = StoreData {
        call: call.clone(),
        table: ResourceTable::new(),
        limiter: Limiter::new(
            call.limits.memory_mb,
            MemoryShare::new(budget.clone(), Holder::Call),
            pause.clone(),
        ),
        pause,
        wasi: None,
        network: None,
        prepared: None,
        pending_writes: Vec::new(),
        kept_stack: None,
        ticks_this_turn: None,
    };
    let mut store = Store::new(engine, state);
    store.limiter_async(|state| &mut state.limiter);
    reset_epoch_deadline(&mut store);
    store.epoch_deadline_callback(|mut store| store.data_mut().on_tick());
    store
}

/// The first deadline is two ticks away, so that a short call never meets one.
pub(crate) fn reset_epoch_deadline(store: &mut Store<StoreData>) {
    store.set_epoch_deadline(2);
}

impl WasiView for StoreData {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let ctx = self.wasi.get_or_insert_with(|| {
            let mut wasi = WasiCtx::builder();
            wasi.allow_tcp(false)
                .allow_udp(false)
                .allow_ip_name_lookup(false)
                .max_random_size(MAX_RANDOM_BYTES);
            Box::new(wasi.build())
        });
        WasiCtxView { ctx, table: &mut self.table }
    }
}

impl WasiHttpView for StoreData {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let network = self.network.get_or_insert_with(|| Box::new(Network::new(self.call.clone())));
        network.view(&mut self.table)
    }
}
