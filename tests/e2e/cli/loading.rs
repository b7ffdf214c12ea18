//! Plugin files, sound and unsound.

use super::{command, planhost};
use crate::support::{Desk, Finished};

#[test]
fn a_file_that_is_no_plugin_is_named_with_the_cause() {
    let desk = Desk::new();
    let stranger = r#"(component (import "acme:db/query" (instance (export "run" (func)))))"#;
    for (contents, cause) in [
        (b"hello".to_vec(), "component"),
        (wat::parse_str("(module)").unwrap(), "module"),
        (wat::parse_str("(component)").unwrap(), "export"),
        (wat::parse_str(stranger).unwrap(), "acme:db/query"),
    ] {
        desk.write("odd.wasm", contents);
        assert_eq!(
            planhost(&desk, "list --plugin odd.wasm").exits(2).says("odd.wasm").says(cause).stdout,
            ""
        );
    }
    planhost(&desk, "list --plugin absent.wasm").exits(2).says("absent.wasm");
}

#[test]
fn compiling_is_announced_and_happens_once() {
    let desk = Desk::new();
    // A section that no earlier test run has cached.
    let mut component = std::fs::read(planhost_test_support::guest("task_tool")).unwrap();
    component.extend([0, 17, 16]);
    component.extend(format!("{:016x}", fastrand::u64(..)).bytes());
    desk.write("fresh.wasm", component);
    let list = || {
        Finished::from(command(&desk, "list task_tool --plugin fresh.wasm").output().unwrap())
            .exits(0)
    };
    let announces = |run: Finished| {
        run.stderr.lines().any(|line| line.contains("compiling") && line.contains("fresh"))
    };
    assert!(announces(list()));
    assert!(!announces(list()));
}
