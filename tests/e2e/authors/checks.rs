//! The automatic checks, each on a sound plugin and on a flawed one.

use super::{Outcomes, desk_with, planhost_in};
use crate::support::Desk;

fn project(name: &str, source: &str) -> Desk {
    let desk = Desk::new();
    desk.planhost(&["new", name]).exits(0);
    std::fs::remove_dir_all(desk.path(&format!("{name}/tests"))).unwrap();
    desk.write(&format!("{name}/src/lib.rs"), source);
    desk
}

#[test]
fn each_check_finds_its_flaw_and_spares_what_is_sound() {
    let desk = project("flawed", include_str!("fixtures/flawed.rs"));
    let remote = "call = 'remote'\nargs.word = 'please'\nhttp = [{ request = 'DELETE https://api.example/1' }]";
    let logs = |line| {
        format!("call = 'wait'\nargs = {{ ms = 0, word = 'please' }}\nexpect.logs = ['{line}']")
    };
    desk.write("flawed/tests/remote.toml", remote);
    desk.write("flawed/tests/logs.toml", logs("info: waiting 0 ms"))
        .write("flawed/tests/other_logs.toml", logs("info: done"));

    let outcomes = Outcomes::of(&planhost_in(&desk, "flawed", &["test", "--json"]).exits(1));
    let flaws = [
        ("check/cleanup/refunds", "a second cleanup changed `refunds`"),
        ("check/cleanup/remote", "a second cleanup of `remote` failed with http-status"),
        ("check/cleanup/strict", "a second cleanup of `strict` failed with not-found"),
        ("check/effect/caches", "the effect `read` may not"),
        ("check/effect/phones_home", "the effect `pure` may not"),
        ("check/inputs/double", "invalid-output"),
        ("check/inputs/initial", "call = \"initial\"\nargs = { text = \"\" }"),
        (
            "check/manifest",
            "- action `vague` has no description\n- input `what` of `vague` has no description",
        ),
        ("other_logs", "+expect.logs = [\"info: waiting 0 ms\"]"),
    ];
    for (name, says) in flaws {
        outcomes.assert(name, "failed", says);
    }
    let failed: Vec<_> = outcomes
        .0
        .iter()
        .filter(|(_, (verdict, _))| verdict == "failed")
        .map(|(name, _)| name)
        .collect();
    assert_eq!(failed, flaws.map(|(name, _)| name));
    outcomes.assert("check/inputs/wait", "passed", "refused");
    for name in ["check/cleanup/tidy", "check/effect/looks", "logs"] {
        outcomes.assert(name, "passed", "");
    }
}

#[test]
fn against_lists_the_breaking_changes_and_no_others() {
    let desk = project("releases", include_str!("fixtures/release_1.rs"));
    let against = || {
        planhost_in(
            &desk,
            "releases",
            &["test", "--against", "releases.wasm", "--no-checks", "--json"],
        )
    };
    planhost_in(&desk, "releases", &["build"]).exits(0);
    Outcomes::of(&against().exits(0)).assert("check/against", "passed", "");

    desk.write("releases/src/lib.rs", include_str!("fixtures/release_2.rs"));
    let listed = "these changes would break plans:
- `find`: input `_limit` became required
- `find`: input `_weight` was retyped from number to integer: it no longer takes any number
- `find`: input `_exact` was removed
- `find`: output `count` was retyped from integer to string: it may now be any string
- `find`: output `title` was removed
- `find`: output `url` became optional
- `find`: input `_key` is new, and required
- action `ping` was removed
- `copy`: input `_to` was moved before `_from`, and scripts may give inputs by position
- `wait`: input `_quietly` is new and comes before `_ms`, and scripts may give inputs by position";
    assert_eq!(Outcomes::of(&against().exits(1)).0["check/against"].1, listed);
}

#[test]
fn a_component_is_checked_without_a_project_or_cases() {
    let outcomes =
        Outcomes::of(&desk_with("ticket").planhost(&["test", "ticket.wasm", "--json"]).exits(0));
    outcomes.assert("check/manifest", "passed", "");
    outcomes.assert("check/inputs/create", "passed", "refused");
    outcomes.assert("check/cleanup/create", "skipped", "no call left a token");
}

#[test]
fn a_plain_component_need_not_describe_itself() {
    let test = desk_with("plain")
        .planhost(&["test", "plain.wasm", "--filter", "manifest", "--json"])
        .exits(0);
    Outcomes::of(&test).assert("check/manifest", "skipped", "plain component");
}
