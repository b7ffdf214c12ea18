//! Makes and destroys instances on another core, while short calls follow one another.
//!
//! The two are most of a short call's time. The ticker's thread does them between ticks, so that no
//! thread has to be woken. A spare serves one call, like any instance.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use wasmtime::Store;
use wasmtime::component::{InstancePre, Linker};

use super::code::Code;
use super::instance::{self, Prepared, State};
use super::permit::{Permit, Purpose};
use crate::{Limits, turn};
use planhost_plan::call::ResolvedLimits;

/// How many instances may be on the shelf, and how many on order.
const CAPACITY: usize = 12;
/// What the pool needs beyond the calls in flight: a full shelf, and one in the ticker's hands.
pub(super) const SLOTS: u32 = CAPACITY as u32 + 1;

/// Spares are made once this many calls have followed one another, with no tick free of them.
const STREAK: u32 = 64;

/// The most that making a spare may take. A call with lower limits makes its own instance.
const FUEL: u64 = 100_000;
const MEMORY_MB: u64 = 2;

pub(super) struct Spares {
    shelf: Mutex<Shelf>,
    /// What a spare has before and after its call. It allows nothing, and keeps no run alive.
    void_permit: Arc<Permit>,
}

#[derive(Default)]
struct Shelf {
    orders: VecDeque<Arc<Code>>,
    ready: VecDeque<(Arc<Code>, Store<State>)>,
    used: Vec<Store<State>>,
    streak: u32,
    streak_at_last_tick: u32,
}

impl Spares {
    pub fn new() -> Self {
        let quotas = Limits::default().memory_mb(MEMORY_MB).resolved();
        let void_permit = Permit::new(Arc::default(), Purpose::Describe, quotas, None);
        Self { shelf: Mutex::default(), void_permit }
    }

    pub fn take(&self, code: &Arc<Code>, quotas: &ResolvedLimits) -> Option<Store<State>> {
        if quotas.fuel < FUEL || quotas.memory_mb < MEMORY_MB {
            return None;
        }
        let ready = &mut self.shelf.lock().ready;
        let at = ready.iter().position(|(its, _)| Arc::ptr_eq(its, code))?;
        ready.remove(at).map(|(_, store)| store)
    }

    /// Destroys a used instance: now, or within a tick where nothing can tell the difference.
    pub fn replace(&self, code: &Arc<Code>, mut store: Store<State>) {
        let state = store.data_mut();
        // A memory that grows has its map changed in each call, which would interrupt the other core.
        let grew = |size: &Option<u64>| *size != Some(state.limiter.used());
        if !state.was_light() || code.spare_size.get().is_some_and(grew) || !turn::has_idle_worker()
        {
            return;
        }
        let is_spare = state.prepared.is_some();
        state.permit = self.void_permit.clone();
        let shelf = &mut *self.shelf.lock();
        shelf.streak = shelf.streak.saturating_add(1);
        if shelf.streak >= STREAK && shelf.orders.len() + shelf.ready.len() < CAPACITY {
            shelf.orders.push_back(code.clone());
        }
        // Memory is freed by the thread that allocated it, or the two would fight over malloc's lock.
        if is_spare && shelf.ready.len() + shelf.used.len() < CAPACITY {
            shelf.used.push(store);
        }
    }

    /// Clears the shelf once the streak has ended.
    pub fn tick(&self) {
        let mut shelf = self.shelf.lock();
        // Under the lock, or calls could refill the shelf while these still hold their slots of the pool.
        if shelf.streak == shelf.streak_at_last_tick {
            *shelf = Shelf::default();
        }
        shelf.streak_at_last_tick = shelf.streak;
    }

    /// Does one piece of work, if there is any.
    pub fn work(&self) -> bool {
        let mut shelf = self.shelf.lock();
        if let Some(used) = shelf.used.pop() {
            drop(shelf);
            drop(used);
        } else if let Some(code) = shelf.orders.pop_front() {
            drop(shelf);
            let spare = self.make(&code);
            self.shelf.lock().ready.extend(spare.map(|spare| (code, spare)));
        } else {
            return false;
        }
        true
    }

    fn make(&self, code: &Code) -> Option<Store<State>> {
        (*code.spare_size.get_or_init(|| self.size_without_imports(code)))?;
        self.instantiate(code, &code.pre)
    }

    /// A component that starts while all imports trap calls none of them, and so starts the same
    /// whatever the call's grants are.
    fn size_without_imports(&self, code: &Code) -> Option<u64> {
        let (mut traps, component) = (Linker::new(code.engine.wasmtime()), code.pre.component());
        traps.define_unknown_imports_as_traps(component).ok()?;
        let store = self.instantiate(code, &traps.instantiate_pre(component).ok()?)?;
        Some(store.data().limiter.used())
    }

    fn instantiate(&self, code: &Code, pre: &InstancePre<State>) -> Option<Store<State>> {
        let mut store = instance::blank(code, &self.void_permit);
        store.set_fuel(FUEL).ok()?;
        let instance = pre.instantiate_async(&mut store).now_or_never()?.ok()?;
        let fuel = FUEL.saturating_sub(store.get_fuel().ok()?);
        store.data_mut().prepared = Some(Prepared { instance, fuel });
        Some(store)
    }
}
