//! Each plugin's case files, with the harness's automatic checks.

use planhost_harness::{Plugin, Suite};
use planhost_test_support::guest;

use crate::support::{cache_dir, checkout};

fn plugin(name: &str) -> Plugin {
    let standard = planhost_std::PLUGINS.iter().find(|plugin| plugin.name == name);
    standard.map_or_else(
        || Plugin::file(guest(name)),
        |plugin| Plugin::bytes(plugin.name, plugin.bytes),
    )
}

macro_rules! suites {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let cases = checkout(concat!("plugins/", stringify!($name), "/tests"));
            Suite::new(plugin(stringify!($name))).cases(cases).cache_dir(cache_dir()).run().unwrap().assert_passed();
        }
    )*};
}

suites!(
    core, csv, fs, html, http, json, math, table, text, xlsx, xml, yaml, plan_tool, task_tool,
    ticket
);
