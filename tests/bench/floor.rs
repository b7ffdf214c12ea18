//! Bare wasmtime making a fresh instance of the `core` plugin and calling `echo`: the floor.
//!
//! It meters fuel, and does nothing else that planhost does: no fiber, epoch, limiter, WASI or validation.

use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Store};

pub use self::bindings::planhost::plugin::types::Value;
use self::bindings::{Plugin, PluginPre};
use crate::measure::time_each;

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "plugin" });
}

pub struct Floor(PluginPre<()>);

impl Floor {
    pub fn new() -> Self {
        let mut pool = PoolingAllocationConfig::new();
        pool.pagemap_scan(Enabled::Auto)
            .linear_memory_keep_resident(8 << 20)
            .table_keep_resident(128 << 10);
        pool.total_memories(8).total_tables(32);
        let engine =
            Engine::new(Config::new().consume_fuel(true).allocation_strategy(pool)).unwrap();
        let core = planhost_std::PLUGINS.iter().find(|plugin| plugin.name == "core").unwrap();
        let component = Component::new(&engine, core.bytes).unwrap();
        let mut linker = Linker::new(&engine);
        linker.define_unknown_imports_as_traps(&component).unwrap();
        Self(PluginPre::new(linker.instantiate_pre(&component).unwrap()).unwrap())
    }

    /// Microseconds for each of `steps` calls that pass `value` along.
    pub fn chain(&self, steps: usize, value: Value) -> f64 {
        time_each(steps, || {
            (0..steps).fold(vec![("value".to_owned(), value)], |values, _| self.echo(&values))
        })
    }

    fn echo(&self, values: &Vec<(String, Value)>) -> Vec<(String, Value)> {
        let mut store = Store::new(self.0.engine(), ());
        store.set_fuel(10_000_000_000).unwrap();
        let plugin: Plugin = self.0.instantiate(&mut store).unwrap();
        plugin.planhost_plugin_actions().call_invoke(&mut store, "echo", values).unwrap().unwrap()
    }
}
