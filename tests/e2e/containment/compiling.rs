//! Compiling is bounded, and happens only for plugins that are called.

use planhost::{Host, Plugin};
use serde_json::json;

use super::components::{TINY, Tiny};
use crate::support::{Desk, Finished};

/// `planhost list` of a component, with these limits and an empty cache.
fn load(component: &[u8], limits: &str) -> Finished {
    let desk = Desk::new();
    desk.write("tiny.wasm", component).write("config.toml", format!("[limits]\n{limits}"));
    let mut list = desk.command(&["list", "--plugin", "tiny.wasm", "--config", "config.toml"]);
    list.env("PLANHOST_CACHE_DIR", desk.path("cache")).output().unwrap().into()
}

fn with_module(module: &str) -> Vec<u8> {
    Tiny { module, ..TINY }.bytes()
}

#[test]
fn a_small_file_that_would_take_gigabytes_to_compile_is_refused() {
    let count = 3000;
    let updates: String =
        (0..count).map(|n| format!("(local.set {n} (i32.load (local.get {n})))")).collect();
    let (locals, branches) =
        ("i32 ".repeat(count), "(if (local.get 0) (then (br 1)))".repeat(count));
    let many_live_values = format!("(func (local {locals}) (loop {updates} {branches}))");

    let mut doubling = "(component)".to_owned();
    for _ in 0..30 {
        doubling =
            format!("(component {doubling} (instance (instantiate 0)) (instance (instantiate 0)))");
    }
    for component in [with_module(&many_live_values), wat::parse_str(doubling).unwrap()] {
        load(&component, "").exits(2).says("raise `compile_memory_mb`");
    }
}

#[test]
fn a_function_that_would_take_hours_to_compile_is_refused() {
    let nested_loops =
        format!("(func {} {})", "loop ".repeat(15_000), "i32.const 0 br_if 0 end ".repeat(15_000));
    load(&with_module(&nested_loops), "")
        .exits(2)
        .says("could take more than 600000 ms; raise `compile_timeout_ms`");
}

#[test]
fn the_compiler_is_stopped_when_its_time_is_up() {
    let many_functions = with_module(&"(func)".repeat(30_000));
    let refusal = load(&many_functions, "compile_timeout_ms = 100").exits(2);
    assert!(
        !refusal.says("stopped after 100 ms; raise `compile_timeout_ms`").stderr.contains("panic")
    );
}

#[test]
fn raising_the_limit_admits_the_plugin() {
    let component = with_module(&"(func)".repeat(200));
    load(&component, "compile_memory_mb = 2").exits(2).says("`compile_memory_mb`");
    load(&component, "compile_memory_mb = 64").exits(0);
}

#[test]
fn the_first_run_compiles_only_the_standard_plugins_that_it_calls() {
    let desk = Desk::new();
    desk.write("plan.json", json!([{"action": "math.add", "args": {"a": 1, "b": 2}}]).to_string());
    let compiled_by = |args: &[&str]| {
        let output = desk.command(args).env("PLANHOST_CACHE_DIR", desk.path("cache")).output();
        let stderr = Finished::from(output.unwrap()).exits(0).stderr;
        stderr
            .lines()
            .filter_map(|line| Some(line.strip_prefix("compiling ")?.to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(compiled_by(&["list"]), [""; 0]);
    assert_eq!(compiled_by(&["run", "plan.json"]), ["math"]);
    assert_eq!(compiled_by(&["run", "plan.json"]), [""; 0]);
}

#[tokio::test]
async fn a_built_in_manifest_is_what_the_plugin_itself_says() {
    let described = async |plugin: Plugin| {
        let desk = Desk::new();
        let host =
            Host::builder().cache_dir(desk.path("cache")).plugin(plugin).build().await.unwrap();
        let actions: Vec<_> = host.catalog().entries().map(|entry| json!(entry.def)).collect();
        json!([host.plugins(), actions])
    };
    // It has every kind of field: capabilities, annotations, optional inputs and several effects.
    let built_in = Plugin::standard().find(|(name, _)| *name == "fs").unwrap().1;
    let bytes = planhost_std::PLUGINS.iter().find(|plugin| plugin.name == "fs").unwrap().bytes;
    assert_eq!(described(built_in).await, described(Plugin::bytes("fs", bytes)).await);
}
