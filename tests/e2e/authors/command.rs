//! The flags of `planhost test`, on components that are already built.

use planhost_harness::{Plugin, Suite};

use super::{Outcomes, desk_with};
use crate::support::{Desk, cache_dir};

const RIGHT: &str = "# Why.\ncall = 'echo'\nargs.value = 'é'\n\n[expect]\noutputs = { value = \"é\" } # Unchanged.\n";

fn desk() -> Desk {
    let desk = desk_with("core");
    desk.write("tests/right.toml", RIGHT)
        .write("tests/deep/wrong.toml", RIGHT.replace("\"é\"", "\"<e>\\u001b\""));
    desk
}

#[test]
fn a_failure_shows_a_diff_and_goes_into_junit() {
    let desk = desk();
    let test =
        desk.planhost(&["test", "core.wasm", "--no-checks", "--junit", "out/junit.xml"]).exits(1);
    for line in [
        "FAILED  deep/wrong",
        "    +outputs = { value = \"é\" } # Unchanged.",
        "ok      right",
        "1 passed, 1 failed",
    ] {
        assert!(
            test.stdout.lines().any(|printed| printed == line),
            "no {line:?} in\n{}",
            test.stdout
        );
    }
    let junit = desk.read("out/junit.xml");
    for part in [
        "tests=\"2\"",
        "failures=\"1\"",
        "<testcase name=\"deep/wrong\" classname=\"core\"",
        "&lt;e&gt;",
    ] {
        assert!(junit.contains(part), "no {part} in\n{junit}");
    }
}

#[test]
fn a_filter_selects_and_must_select_something() {
    let desk = desk();
    let outcomes = Outcomes::of(
        &desk.planhost(&["test", "core.wasm", "--filter", "right", "--json"]).exits(0),
    );
    assert_eq!(outcomes.0.keys().collect::<Vec<_>>(), ["right"]);
    desk.planhost(&["test", "core.wasm", "--filter", "rihgt"])
        .exits(2)
        .says("no case or check has `rihgt`");
}

#[test]
fn an_update_rewrites_expectations_and_nothing_else() {
    let desk = desk();
    let (blank, typo) = ("call = 'echo'\r\nargs.value = 1\r\n", "call = 'echo'\nargs.valu = 1\n");
    desk.write("tests/blank.toml", blank).write("tests/typo.toml", typo);
    let outcomes = Outcomes::of(
        &desk.planhost(&["test", "core.wasm", "--no-checks", "--update", "--json"]).exits(1),
    );
    outcomes.assert("deep/wrong", "updated", "+outputs");
    outcomes.assert("typo", "failed", "unknown-input");
    assert_eq!(desk.read("tests/deep/wrong.toml"), RIGHT);
    assert_eq!(
        desk.read("tests/blank.toml"),
        format!("{blank}\r\n[expect]\r\noutputs = {{ value = 1 }}\r\n")
    );
    assert_eq!(desk.read("tests/typo.toml"), typo);
    desk.planhost(&[
        "test",
        "core.wasm",
        "--no-checks",
        "--cases",
        "tests/deep",
        "--cases",
        "tests/blank.toml",
    ])
    .exits(0);
}

#[test]
fn cases_are_read_as_windows_saves_them() {
    let desk = desk_with("core");
    let case =
        "call = 'echo'\r\nargs.value = '''\r\né\r\n'''\r\nexpect.outputs.value = \"é\\n\"\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{case}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk.write("tests/bom.toml", format!("\u{feff}{case}")).write("tests/utf16.TOML", utf16);
    desk.write("tests/latin.toml", b"call = 'echo'\nargs.value = '\xe9'");
    let outcomes =
        Outcomes::of(&desk.planhost(&["test", "core.wasm", "--no-checks", "--json"]).exits(1));
    outcomes.assert("bom", "passed", "");
    outcomes.assert("utf16", "passed", "");
    outcomes.assert("latin", "failed", "line 2 is not UTF-8");
}

#[test]
fn bad_usage_is_named() {
    let desk = desk();
    desk.write("Cargo.toml", "[package]\nname = 'unrelated'");
    desk.planhost(&["test", "."]).exits(2).says("is not a plugin's folder");
    assert!(!desk.path(".planhost").exists());
    desk.planhost(&["test", "absent.wasm"]).exits(2).says("absent.wasm");
    desk.planhost(&["test", "Cargo.toml"]).exits(2).says("Cargo.toml");
    desk.planhost(&["test", "core.wasm", "--cases", "absent"])
        .exits(2)
        .says("cannot read the cases at absent");
    desk.planhost(&["test", "core.wasm", "--allow-read", "."])
        .exits(2)
        .says("tests take no grants");
    desk.planhost(&["test", "core.wasm", "--fuel", "5"]).exits(2).says("its own `limits`");
}

#[test]
fn another_plugin_can_join_a_plan() {
    let desk = desk_with("plan_tool");
    let case = r#"
plan.steps = [
  { id = "p", action = "plan_tool.propose", args.goal = "Ship" },
  { action = "task_tool.generate_list", args.step_id = "ref:p.step_id" },
]
expect.outputs.title = "Ship"
"#;
    desk.write("tests/both.toml", case);
    let other = planhost_test_support::guest("task_tool");
    desk.planhost(&["test", "plan_tool.wasm", "--no-checks"]).exits(1);
    desk.planhost(&["test", "plan_tool.wasm", "--no-checks", "--plugin", other.to_str().unwrap()])
        .exits(0);
}

#[tokio::test]
#[should_panic(expected = "failed deep/wrong")]
async fn the_library_fails_a_test_even_inside_a_runtime() {
    let desk = desk();
    let suite =
        Suite::new(Plugin::file(desk.path("core.wasm"))).cases(desk.path("tests")).checks(false);
    suite.cache_dir(cache_dir()).run().unwrap().assert_passed();
}
