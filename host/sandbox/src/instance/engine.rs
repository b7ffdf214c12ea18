//! The wasmtime engines: a pooled one for speed, one for whatever does not fit a pool, and one for scripts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use planhost_plan::call::Limits;
use wasmtime::component::Linker;
use wasmtime::{
    Config, Enabled, OperatorCost, PoolingAllocationConfig, WasmBacktraceDetails, WasmFeatures,
};

use super::ticker::Ticker;
use super::warm::{self, WarmInstances};
use crate::share::Shared;
use crate::store::{MAX_CORE_INSTANCES, MAX_TABLE_ELEMENTS, StoreData};
use crate::{imports, sys};

/// All that a component may use. Left out, among others: threads, 64-bit memories, GC and exceptions.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::COMPONENT_MODEL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::TAIL_CALL);

/// A slot's share of the pool, beside one memory. No component takes more, so none can starve another.
const TABLES_PER_SLOT: u32 = 4;

/// Enough for Monty to reach its own limit of recursion, and raise `RecursionError`.
const SCRIPT_STACK: usize = 4 << 20;

/// Enough to get from a panic, through a library, to the author's code.
const MOST_WASM_FRAMES: Option<NonZeroUsize> = NonZeroUsize::new(256);

/// Each is set up on first use.
pub(crate) struct Engines {
    slots: u32,
    pub shared: Arc<Shared>,
    pooled: OnceLock<Option<Arc<Engine>>>,
    on_demand: OnceLock<Result<Arc<Engine>, String>>,
}

pub(crate) struct Engine {
    pub linker: Linker<StoreData>,
    pub shared: Arc<Shared>,
    pub ticker: Ticker,
    pub warm: Arc<WarmInstances>,
}

impl Engines {
    pub fn new(slots: usize, host_limits: Limits) -> Self {
        Self {
            slots: u32::try_from(slots).unwrap_or(u32::MAX),
            shared: Shared::new(host_limits),
            pooled: OnceLock::new(),
            on_demand: OnceLock::new(),
        }
    }

    /// `None` where the pool's address space cannot be reserved.
    pub fn pooled(&self) -> Option<&Arc<Engine>> {
        let start = || {
            let engine = Engine::start(
                common_config().allocation_strategy(pool(self.slots.saturating_add(warm::SLOTS))),
                self.slots,
                &self.shared,
            );
            engine.inspect_err(|error| tracing::debug!("no instance pool: {error:#}")).ok()
        };
        self.pooled.get_or_init(start).as_ref()
    }

    pub fn on_demand(&self) -> Result<&Arc<Engine>, String> {
        let start = || {
            Engine::start(check_bounds(&mut common_config()), self.slots, &self.shared)
                .map_err(cannot_start)
        };
        self.on_demand.get_or_init(start).as_ref().map_err(String::clone)
    }

    /// A new engine for the interpreter. It has no pool, since any number of scripts may be waiting.
    pub fn for_scripts(&self) -> Result<wasmtime::Engine, String> {
        let mut config = common_config();
        // The interpreter makes no slow host calls, so fuel alone can make it yield.
        config.epoch_interruption(false);
        // It reports a script's lines itself.
        config.wasm_backtrace_max_frames(None).generate_address_map(false).coredump_on_trap(false);
        config.max_wasm_stack(SCRIPT_STACK).async_stack_size(SCRIPT_STACK + (1 << 20));
        // Half of the interpreter's instructions only name a register or a constant, and take no time.
        config.operator_cost(OperatorCost {
            LocalGet: 0,
            LocalSet: 0,
            LocalTee: 0,
            I32Const: 0,
            I64Const: 0,
            ..OperatorCost::new()
        });
        if self.pooled().is_none() {
            check_bounds(&mut config);
        }
        wasmtime::Engine::new(&config).map_err(cannot_start)
    }
}

impl Engine {
    fn start(config: &Config, slots: u32, shared: &Arc<Shared>) -> wasmtime::Result<Arc<Self>> {
        let engine = wasmtime::Engine::new(config)?;
        sys::allow_open_files(slots);
        let linker = imports::linker(&engine)?;
        let warm = Arc::new(WarmInstances::new(shared.memory.clone()));
        let ticker = Ticker::start(&engine, warm.clone())?;
        Ok(Arc::new(Self { linker, shared: shared.clone(), ticker, warm }))
    }

    pub fn wasmtime(&self) -> &wasmtime::Engine {
        self.linker.engine()
    }
}

/// Differs between engines that cannot run each other's code.
pub(crate) fn fingerprint(engine: &wasmtime::Engine) -> u64 {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    hasher.finish()
}

fn cannot_start(error: wasmtime::Error) -> String {
    format!("cannot start wasmtime: {error:#}")
}

/// Bounds checks in place of 4 GiB of address space for each memory.
fn check_bounds(config: &mut Config) -> &mut Config {
    config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(32 << 20)
}

fn common_config() -> Config {
    let mut config = Config::new();
    config.wasm_features(WasmFeatures::all(), false).wasm_features(FEATURES, true);
    config.consume_fuel(true).epoch_interruption(true).max_wasm_stack(1 << 20);
    // The core dump copies nothing: it is how a backtrace gets at a stopped guest's memory.
    config.wasm_backtrace_max_frames(MOST_WASM_FRAMES).coredump_on_trap(true);
    config.wasm_backtrace_details(WasmBacktraceDetails::Disable).native_unwind_info(false);
    config
}

fn pool(slots: u32) -> PoolingAllocationConfig {
    // With a scan, a reset touches only the dirty pages; without, all that stay resident.
    let resident =
        if PoolingAllocationConfig::is_pagemap_scan_available() { 8 << 20 } else { 128 << 10 };
    let mut pool = PoolingAllocationConfig::new();
    pool.pagemap_scan(Enabled::Auto)
        .linear_memory_keep_resident(resident)
        .table_keep_resident(128 << 10);
    pool.total_component_instances(slots).total_stacks(slots);
    pool.total_memories(slots).max_memories_per_component(1);
    pool.total_tables(slots.saturating_mul(TABLES_PER_SLOT)).table_elements(MAX_TABLE_ELEMENTS);
    pool.max_tables_per_component(TABLES_PER_SLOT).max_tables_per_module(TABLES_PER_SLOT);
    pool.total_core_instances(slots.saturating_mul(MAX_CORE_INSTANCES));
    pool
}
