//! The host's data in a wasmtime store: what the imports work on.

mod data;
mod limiter;
mod pause;
mod yielding;

pub(crate) use self::data::{Prepared, StoreData, empty_store, reset_epoch_deadline};
pub(crate) use self::limiter::{Limiter, MAX_CORE_INSTANCES, MAX_TABLE_ELEMENTS};
pub(crate) use self::pause::{Pause, PauseCell};
pub use self::yielding::should_yield;
pub(crate) use self::yielding::{LONG_TURN, TICK, has_idle_worker};
