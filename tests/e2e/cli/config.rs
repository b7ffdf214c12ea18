//! The config file.

use serde_json::json;

use super::{command, desk_with, entries, install, make_dir, planhost, utf16};
use crate::support::{Desk, Finished};

const READ_NOTE: &str = "call fs.read_text path=/notes/a.txt";
const MOUNT_NOTES: &str = "# Notizen für alle\n[plugins.fs]\nread = [\"../notes::/notes\"]\n";

fn desk_with_notes() -> Desk {
    let desk = Desk::new();
    desk.write("notes/a.txt", "hello");
    desk
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let desk = desk_with_notes();
    let crlf = MOUNT_NOTES.replace('\n', "\r\n");
    for saved in [MOUNT_NOTES.into(), format!("\u{FEFF}{crlf}").into_bytes(), utf16(&crlf)] {
        desk.write("etc/host.toml", saved);
        assert_eq!(
            planhost(&desk, &format!("{READ_NOTE} --config etc/host.toml")).exits(0).stdout,
            "hello"
        );
    }
}

#[test]
fn it_counts_only_when_named_and_the_flag_beats_the_variable() {
    let desk = desk_with_notes();
    desk.write("etc/host.toml", MOUNT_NOTES).write("empty.toml", "");
    desk.write("planhost.toml", MOUNT_NOTES.replace("../", ""));
    planhost(&desk, READ_NOTE).exits(1);
    let with_variable = |line: &str| {
        Finished::from(
            command(&desk, line).env("PLANHOST_CONFIG", "etc/host.toml").output().unwrap(),
        )
    };
    with_variable(READ_NOTE).exits(0);
    with_variable(&format!("{READ_NOTE} --config empty.toml")).exits(1);
}

#[test]
fn it_grants_to_one_plugin_and_finds_files_beside_itself() {
    let desk = Desk::new();
    install(&desk, "plan_tool", "etc/plugins/p.wasm");
    make_dir(&desk, "etc/store");
    desk.write(
        "etc/host.toml",
        "[plugins.plan_tool]\npath = 'plugins/p.wasm'\nwrite = ['store::/plans']",
    );
    planhost(&desk, "call plan_tool.propose goal=x --config etc/host.toml").exits(0);
    planhost(&desk, "call fs.write_text path=/plans/a text=x --config etc/host.toml").exits(1);
    assert_eq!(entries(&desk, "etc/store"), 1);
}

#[test]
fn a_tilde_is_the_home_directory() {
    let desk = desk_with_notes();
    desk.write("etc/host.toml", "plugins.fs.read = ['~/notes::/notes']");
    let run = command(&desk, &format!("{READ_NOTE} --config etc/host.toml"))
        .env("HOME", desk.path(""))
        .output();
    assert_eq!(Finished::from(run.unwrap()).exits(0).stdout, "hello");
}

#[test]
fn a_flag_overrides_its_limits_and_a_plugins_own_override_both() {
    let desk = desk_with(json!([{"action": "math.add", "args": {"a": 1, "b": 2}}]));
    desk.write("all.toml", "limits.fuel = 10").write("own.toml", "plugins.math.limits.fuel = 10");
    planhost(&desk, "run plan.json --config all.toml").exits(1).says("error[out-of-fuel]");
    planhost(&desk, "run plan.json --config all.toml --fuel 100000000").exits(0);
    planhost(&desk, "run plan.json --config own.toml --fuel 100000000")
        .exits(1)
        .says("error[out-of-fuel]");
}

#[test]
fn no_plugin_may_write_where_it_lies() {
    let desk = Desk::new();
    desk.write("etc/own.toml", "plugins.fs.write = ['.']").write("etc/empty.toml", "");
    planhost(&desk, "list --config etc/own.toml").exits(2).says("own.toml");
    planhost(&desk, "list --config etc/empty.toml --allow-write .").exits(2).says("empty.toml");
    planhost(&desk, "list --config etc/empty.toml --allow-read .").exits(0);
}

#[test]
fn a_fault_is_named_with_its_place() {
    let desk = Desk::new();
    install(&desk, "plan_tool", "p.wasm");
    desk.write("bad.json", r#"[{"action": "core.ecko"}]"#);
    let pinned = format!("[plugins.plan_tool]\npath = 'p.wasm'\nsha256 = '{}'", "0".repeat(64));
    for (config, cause) in [
        ("[limits]\nfuel = ", "host.toml:2:8: "),
        ("limits.fuel = '5'", "expected a whole number"),
        ("planner.max_actions = '5'", "whole number, without quotes"),
        ("limits.fuel =\u{a0}5", "the line has a no-break"),
        ("tasks.a = “a.json”", "the line has curly quotes"),
        ("```toml\n[limits]\n```", "the line has backticks"),
        ("[limit]", "host.toml:1:2: unknown key `limit`"),
        ("[limits]\nfuels = 1", "host.toml:2:1: unknown key `fuels`"),
        ("[plugins.fs]\nreads = []", "host.toml:2:1: unknown key `reads`"),
        (
            "[plugins.http]\nhttp = [{ origin = 'https://example.com', header = {} }]",
            "unknown key `header`",
        ),
        ("[plugins.fs]\nread = 'docs'", "host.toml:2:8: invalid type: string, expected a list"),
        ("[plugins.fs]\nread = ['']", "[plugins.fs]: a path is empty"),
        ("[plugins.fs]\nread = ['absent']", "absent"),
        ("[plugins.fs]\nlimits = { calls = 1 }", "`fs` can have only limits per call"),
        ("[plugins.fs]\nsettings = { a = [] }", "a setting is text"),
        ("[plugins.fs]\npath = 'p.wasm'", "`plan_tool`"),
        ("[plugins.slug]", "[plugins.slug]: it needs a `path`"),
        ("[plugins.slug]\npath = 'p.wasm'", "`plan_tool`"),
        (&pinned, "sha256"),
        ("[tasks]\nagent.step = 'bad.json'", "needs quotes"),
        ("[tasks]\nstep = 'absent.json'", "[tasks] `step`: cannot read"),
        ("[tasks]\nstep = 'bad.json'", "unknown-action"),
    ] {
        desk.write("host.toml", config);
        assert_eq!(
            planhost(&desk, "list --json --config host.toml").exits(2).says(cause).stdout,
            ""
        );
    }
    planhost(&desk, "list --config absent.toml").exits(2).says("cannot read absent.toml");
}

#[test]
fn an_error_does_not_quote_a_secret() {
    let desk = Desk::new();
    for headers in ["'Bearer hunter2'", "{ Authorization = 'Bearer hunter2' oops }"] {
        desk.write(
            "host.toml",
            format!(
                "plugins.http.http = [{{ origin = 'https://example.com', headers = {headers} }}]"
            ),
        );
        assert!(
            !planhost(&desk, "list --config host.toml")
                .exits(2)
                .says("host.toml:1:")
                .stderr
                .contains("hunter2")
        );
    }
}

#[test]
fn a_users_plugin_takes_the_place_of_a_standard_one() {
    let desk = Desk::new();
    let math = planhost_std::PLUGINS.iter().find(|plugin| plugin.name == "math").unwrap();
    desk.write("own.wasm", math.bytes);
    desk.write("host.toml", "plugins.math.path = 'own.wasm'");
    assert_eq!(planhost(&desk, "call math.add a=1 b=2 --config host.toml").exits(0).stdout, "3\n");
}
