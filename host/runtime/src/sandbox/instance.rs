//! One fresh instance, from its store to the moment when nothing that it began is still going on.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

use wasmtime::component::{Instance, ResourceTable};
use wasmtime::{Store, UpdateDeadline};
use wasmtime_wasi::WasiCtx;

use super::code::Code;
use super::http::Network;
use super::limiter::Limiter;
use super::permit::Permit;
use super::ticker::TICK;
use super::verdict;
use crate::{Failure, turn};

/// How long a call's end waits for writes that the operating system has begun. Only a hung disk takes it.
const SETTLING_TIME: Duration = Duration::from_secs(10);

/// What the imports work on.
pub(super) struct State {
    pub permit: Arc<Permit>,
    pub table: ResourceTable,
    pub limiter: Limiter,
    /// These two are made when the guest first touches them.
    pub wasi: Option<Box<WasiCtx>>,
    pub network: Option<Box<Network>>,
    pub prepared: Option<Prepared>,
    /// Each is alive for as long as a change to a file may be under way.
    unsettled: Vec<Weak<dyn Send + Sync>>,
    /// `None` until the call meets its first tick.
    ticks_this_turn: Option<u32>,
}

/// An instance that was made ahead of its call, and the fuel that the call owes for that.
#[derive(Clone, Copy)]
pub(super) struct Prepared {
    pub instance: Instance,
    pub fuel: u64,
}

impl State {
    /// The call will not end before `work` is dropped.
    pub fn wait_for(&mut self, work: &Arc<impl Send + Sync + 'static>) {
        self.unsettled.retain(|work| work.strong_count() > 0);
        let work = Arc::downgrade(work);
        self.unsettled.push(work);
    }

    /// Whether its call was short, and left nothing outside the instance's own memory.
    pub fn was_light(&self) -> bool {
        self.ticks_this_turn.is_none() && self.table.is_empty() && self.network.is_none()
    }

    /// Only a guest that yields can be stopped by its time limit or a cancel.
    fn on_tick(&mut self) -> UpdateDeadline {
        let ticks = self.ticks_this_turn.get_or_insert(0);
        *ticks += 1;
        if !turn::is_over(TICK * *ticks) {
            return UpdateDeadline::Continue(1);
        }
        *ticks = 0;
        // Unlike wasmtime's own yield, tokio's lets timers and I/O in.
        UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))
    }
}

/// What the guest returned, unless the call was cut short.
pub(super) type Outcome<T> = wasmtime::Result<Result<T, Failure>>;

/// Two ticks, so that a short call never meets one.
const FIRST_DEADLINE: u64 = 2;

/// A store without an instance.
pub(super) fn blank(code: &Code, permit: &Arc<Permit>) -> Store<State> {
    let state = State {
        permit: permit.clone(),
        table: ResourceTable::new(),
        limiter: Limiter::new(permit.quotas.memory_mb),
        wasi: None,
        network: None,
        prepared: None,
        unsettled: Vec::new(),
        ticks_this_turn: None,
    };
    let mut store = Store::new(code.engine.wasmtime(), state);
    store.limiter(|state| &mut state.limiter);
    store.set_epoch_deadline(FIRST_DEADLINE);
    store.epoch_deadline_callback(|mut store| Ok(store.data_mut().on_tick()));
    store
}

/// A store for one call, which no other call has used.
pub(super) fn store(code: &Arc<Code>, permit: &Arc<Permit>, max_transfer: u64) -> Store<State> {
    let spare = code.engine.spares.take(code, &permit.quotas);
    let mut store = spare.unwrap_or_else(|| blank(code, permit));
    let handles = usize::try_from(permit.quotas.handles).unwrap_or(usize::MAX);
    let state = store.data_mut();
    state.permit = permit.clone();
    state.table.set_max_capacity(handles);
    state.limiter.set_limit(permit.quotas.memory_mb);
    store.set_hostcall_fuel(usize::try_from(max_transfer).unwrap_or(usize::MAX));
    store.set_max_component_handles(store.max_component_handles().max(handles.saturating_mul(2)));
    store.set_epoch_deadline(FIRST_DEADLINE);
    store
}

pub(super) async fn start(code: &Code, store: &mut Store<State>) -> wasmtime::Result<Instance> {
    let State { permit, prepared, .. } = store.data();
    let (fuel, prepared) = (permit.quotas.fuel, *prepared);
    store.set_fuel(fuel.saturating_sub(prepared.map_or(0, |spent| spent.fuel)))?;
    match prepared {
        Some(prepared) => Ok(prepared.instance),
        // Boxed, so that every call's future need not have room for it.
        None => Box::pin(code.pre.instantiate_async(store)).await,
    }
}

/// Drives a guest until it is done, its time is up or its run is cancelled.
pub(super) async fn watch<T>(
    code: &Code,
    permit: &Permit,
    guest: impl Future<Output = Outcome<T>>,
) -> Outcome<T> {
    let deadline = Instant::now() + permit.quotas.timeout();
    let mut guest = pin!(guest);
    let mut alarm = None;
    poll_fn(|cx| {
        let running = code.engine.ticker.enter();
        let polled = guest.as_mut().poll(cx);
        drop(running);
        if polled.is_ready() {
            return polled;
        }
        // A call that never yields never gets here, and so pays for no timer.
        if Instant::now() >= deadline {
            return Poll::Ready(Err(verdict::timeout(&permit.quotas).into()));
        }
        let alarm = alarm.get_or_insert_with(|| Box::pin(interruption(permit, deadline)));
        alarm.as_mut().poll(cx).map(|failure| Err(failure.into()))
    })
    .await
}

async fn interruption(permit: &Permit, deadline: Instant) -> Failure {
    let cancelled = async {
        match &permit.link {
            Some(link) => link.cancellation().cancelled().await,
            None => std::future::pending().await,
        }
    };
    match tokio::time::timeout_at(deadline.into(), cancelled).await {
        Ok(()) => Failure::cancelled(),
        Err(_) => verdict::timeout(&permit.quotas),
    }
}

/// Destroys the instance. Returns what the call came to, and the fuel that it burnt.
pub(super) async fn finish<T>(
    code: &Arc<Code>,
    mut store: Store<State>,
    permit: &Permit,
    outcome: Outcome<T>,
) -> (Result<T, Failure>, u64) {
    let fuel = permit.quotas.fuel.saturating_sub(store.get_fuel().unwrap_or_default());
    let unsettled = std::mem::take(&mut store.data_mut().unsettled);
    if outcome.is_ok() {
        let _ticker_awake = code.engine.ticker.enter();
        code.engine.spares.replace(code, store);
    } else {
        drop(store);
    }
    if unsettled.iter().any(|work| work.strong_count() > 0) {
        Box::pin(settle(unsettled)).await;
    }
    let last_words = permit.close_console();
    (verdict::judge(outcome, permit, &last_words), fuel)
}

/// A write cannot be aborted, and must not land after the hook that is to undo it.
async fn settle(unsettled: Vec<Weak<dyn Send + Sync>>) {
    let start = Instant::now();
    while unsettled.iter().any(|work| work.strong_count() > 0) && start.elapsed() < SETTLING_TIME {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}
