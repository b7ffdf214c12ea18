//! The program of `docs/testing.md`, and the methods that its prose names.

use planhost_harness::{Plugin, Suite};

use crate::released::fixtures::{decompressed, fixture};
use crate::support::{Desk, cache_dir};

#[expect(dead_code, reason = "its paths start in a plugin's project")]
fn the_plugin_passes() {
    Suite::new(Plugin::file("slug.wasm")).cases("tests").run().unwrap().assert_passed();
}

#[test]
fn a_suite_has_a_method_for_each_flag() {
    let desk = Desk::new();
    desk.write("notes.wasm", decompressed("kits/rust.wasm.gz"));
    let notes = || Plugin::file(desk.path("notes.wasm"));
    let results = Suite::new(notes())
        .cases(fixture("kits/rust/tests"))
        .filter("undoes")
        .update(false)
        .against(notes())
        .seed(1)
        .checks(false)
        .plugin(Plugin::file(planhost_test_support::guest("ticket")))
        .cache_dir(cache_dir())
        .run()
        .unwrap();
    results.assert_passed();
    assert_eq!(results.outcomes().len(), 1);
    assert!(results.junit().contains("undoes"));
}
