//! Makes and destroys instances on another core, while short calls follow one another.
//!
//! The two are most of a short call's time. The ticker's thread does them between ticks, so that no
//! thread has to be woken. A warm instance serves one call, like any instance.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use parking_lot::Mutex;
use planhost_plan::call::{Limits, ResolvedLimits};
use wasmtime::Store;
use wasmtime::component::{InstancePre, Linker};

use crate::call::{CallState, Purpose};
use crate::share::MemoryBudget;
use crate::store::{Prepared, StoreData, empty_store, has_idle_worker};

/// How many instances may be ready or used, and how many requested.
const CAPACITY: usize = 12;
/// What the pool needs beyond the calls in flight: full queues, and one that the ticker works on.
pub(crate) const SLOTS: u32 = CAPACITY as u32 + 1;

/// Instances are made ahead once this many calls have followed one another, with no idle tick between.
const STREAK: u32 = 64;

/// The most that making a warm instance may take. A call with lower limits makes its own instance.
const FUEL: u64 = 100_000;
const MEMORY_MB: u64 = 2;

/// A component that is linked and ready to be instantiated.
pub(crate) struct Linked {
    pub pre: InstancePre<StoreData>,
    /// The memory of an instance that is made ahead of its call; `None` if none can be.
    warm_memory: OnceLock<Option<u64>>,
}

impl Linked {
    pub fn new(pre: InstancePre<StoreData>) -> Arc<Self> {
        Arc::new(Self { pre, warm_memory: OnceLock::new() })
    }
}

pub(crate) struct WarmInstances {
    queues: Mutex<Queues>,
    /// Stands in before and after the real call. It allows nothing, and keeps no caller's context alive.
    idle_call: Arc<CallState>,
    budget: Arc<MemoryBudget>,
}

#[derive(Default)]
struct Queues {
    requested: VecDeque<Arc<Linked>>,
    ready: VecDeque<(Arc<Linked>, Store<StoreData>)>,
    used: Vec<Store<StoreData>>,
    streak: u32,
    streak_at_last_tick: u32,
}

impl WarmInstances {
    pub fn new(budget: Arc<MemoryBudget>) -> Self {
        let limits = Limits::default().memory_mb(MEMORY_MB).resolved();
        let idle_call = CallState::new(Arc::default(), Purpose::Describe, limits, None);
        Self { queues: Mutex::default(), idle_call, budget }
    }

    pub fn take(&self, linked: &Arc<Linked>, limits: &ResolvedLimits) -> Option<Store<StoreData>> {
        if limits.fuel < FUEL || limits.memory_mb < MEMORY_MB {
            return None;
        }
        let ready = &mut self.queues.lock().ready;
        let at = ready.iter().position(|(other, _)| Arc::ptr_eq(other, linked))?;
        ready.remove(at).map(|(_, store)| store)
    }

    /// Destroys a used instance: now, or within a tick where nothing can tell the difference.
    pub fn replace(&self, linked: &Arc<Linked>, mut store: Store<StoreData>) {
        let state = store.data_mut();
        // A memory that grows has its map changed in each call, which would interrupt the other core.
        let grew = |size: &Option<u64>| *size != Some(state.limiter.used());
        if !state.was_short_and_self_contained()
            || linked.warm_memory.get().is_some_and(grew)
            || !has_idle_worker()
        {
            return;
        }
        let was_warm = state.prepared.is_some();
        state.call = self.idle_call.clone();
        let queues = &mut *self.queues.lock();
        queues.streak = queues.streak.saturating_add(1);
        if queues.streak >= STREAK && queues.requested.len() + queues.ready.len() < CAPACITY {
            queues.requested.push_back(linked.clone());
        }
        // Memory is freed by the thread that allocated it, or the two would fight over malloc's lock.
        if was_warm && queues.ready.len() + queues.used.len() < CAPACITY {
            queues.used.push(store);
        }
    }

    /// Empties the queues once the streak has ended.
    pub fn tick(&self) {
        let mut queues = self.queues.lock();
        // Under the lock, or calls could refill the queues while these still hold their slots of the pool.
        if queues.streak == queues.streak_at_last_tick {
            *queues = Queues::default();
        }
        queues.streak_at_last_tick = queues.streak;
    }

    /// Does one piece of work, if there is any.
    pub fn work(&self) -> bool {
        let mut queues = self.queues.lock();
        if let Some(used) = queues.used.pop() {
            drop(queues);
            drop(used);
        } else if let Some(linked) = queues.requested.pop_front() {
            drop(queues);
            let made = self.make(&linked);
            self.queues.lock().ready.extend(made.map(|store| (linked, store)));
        } else {
            return false;
        }
        true
    }

    fn make(&self, linked: &Linked) -> Option<Store<StoreData>> {
        (*linked.warm_memory.get_or_init(|| self.size_without_imports(linked)))?;
        self.instantiate(linked, &linked.pre)
    }

    /// A component that starts while all imports trap calls none of them, and so starts the same
    /// whatever the call's grants are.
    fn size_without_imports(&self, linked: &Linked) -> Option<u64> {
        let component = linked.pre.component();
        let mut traps = Linker::new(linked.pre.engine());
        traps.define_unknown_imports_as_traps(component).ok()?;
        let store = self.instantiate(linked, &traps.instantiate_pre(component).ok()?)?;
        Some(store.data().limiter.used())
    }

    fn instantiate(
        &self,
        linked: &Linked,
        pre: &InstancePre<StoreData>,
    ) -> Option<Store<StoreData>> {
        let mut store = empty_store(linked.pre.engine(), &self.idle_call, &self.budget);
        store.set_fuel(FUEL).ok()?;
        let instance = pre.instantiate_async(&mut store).now_or_never()?.ok()?;
        let fuel = FUEL.saturating_sub(store.get_fuel().ok()?);
        store.data_mut().prepared = Some(Prepared { instance, fuel });
        Some(store)
    }
}
