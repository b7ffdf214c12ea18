//! The host's data in a wasmtime store: what the imports work on.

mod data;
mod limiter;
mod yielding;

pub(crate) use self::data::{Prepared, StoreData, empty_store, reset_epoch_deadline};
pub(crate) use self::limiter::{MAX_CORE_INSTANCES, MAX_TABLE_ELEMENTS};
pub use self::yielding::should_yield;
pub(crate) use self::yielding::{TICK, has_idle_worker};
