//! One fresh instance, from its store to the moment when nothing that it began is still going on.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use planhost_plan::call::{Failure, code};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::code::Code;
use crate::backtrace::{Backtrace, Stack};
use crate::call::CallState;
use crate::call::failure::{self, Outcome};
use crate::store::{StoreData, empty_store, reset_epoch_deadline};

/// How long a call's end waits for writes that the operating system has begun. Only a hung disk needs it all.
const MAX_WRITE_WAIT: Duration = Duration::from_secs(10);

/// A store for one call, which no other call has used.
pub(crate) fn store(code: &Code, call: &Arc<CallState>, max_transfer: u64) -> Store<StoreData> {
    let warm = code.engine.warm.take(&code.linked, &call.limits);
    let mut store = warm
        .unwrap_or_else(|| empty_store(code.engine.wasmtime(), call, &code.engine.shared.memory));
    let handles = usize::try_from(call.limits.handles).unwrap_or(usize::MAX);
    let state = store.data_mut();
    state.call = call.clone();
    state.table.set_max_capacity(handles);
    state.limiter.set_limit(call.limits.memory_mb);
    store.set_hostcall_fuel(usize::try_from(max_transfer).unwrap_or(usize::MAX));
    store.set_max_component_handles(store.max_component_handles().max(handles.saturating_mul(2)));
    reset_epoch_deadline(&mut store);
    store
}

pub(crate) async fn start(code: &Code, store: &mut Store<StoreData>) -> wasmtime::Result<Instance> {
    let StoreData { call, prepared, .. } = store.data();
    let (fuel, prepared) = (call.limits.fuel, *prepared);
    store.set_fuel(fuel.saturating_sub(prepared.map_or(0, |spent| spent.fuel)))?;
    match prepared {
        Some(prepared) => Ok(prepared.instance),
        // Boxed, so that every call's future need not have room for it.
        None => Box::pin(code.linked.pre.instantiate_async(store)).await,
    }
}

/// Destroys the instance. Returns the call's result, and the fuel that it burnt.
pub(crate) async fn finish<T>(
    code: &Code,
    mut store: Store<StoreData>,
    call: &CallState,
    outcome: Outcome<T>,
) -> (Result<T, Failure>, u64) {
    let fuel = call.limits.fuel.saturating_sub(store.get_fuel().unwrap_or_default());
    let pending_writes = std::mem::take(&mut store.data_mut().pending_writes);
    let kept_stack = store.data().kept_stack.as_ref();
    let stack = outcome.as_ref().err().map(|error| Stack::capture(error, &store, kept_stack));
    if outcome.is_ok() {
        let _ticker_awake = code.engine.ticker.enter();
        code.engine.warm.replace(&code.linked, store);
    } else {
        drop(store);
    }
    if pending_writes.iter().any(|work| work.strong_count() > 0) {
        Box::pin(await_writes(pending_writes)).await;
    }
    let mut result = failure::conclude(outcome, call);
    if let (Err(failure), Some(stack)) = (&mut result, stack)
        && !failure.is_host(code::CANCELLED)
    {
        failure.details = Box::pin(stack.resolve(&code.symbols)).await.map(Backtrace::into_details);
    }
    (result, fuel)
}

/// A write cannot be aborted, and must not land after the hook that is to undo it.
async fn await_writes(pending_writes: Vec<Weak<dyn Send + Sync>>) {
    let start = Instant::now();
    while pending_writes.iter().any(|work| work.strong_count() > 0)
        && start.elapsed() < MAX_WRITE_WAIT
    {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}
