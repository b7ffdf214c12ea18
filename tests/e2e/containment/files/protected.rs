//! Whatever is granted, a plan neither sees the journal and the cache nor changes loaded code.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use planhost_test_support::guest;
use serde_json::json;

use crate::support::{Desk, Finished, cache_dir, eventually};

fn planhost(desk: &Desk, line: &str) -> Finished {
    desk.planhost(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn assert_denied(finished: Finished, words: &str) {
    let error = finished.exits(1).json()["error"].take();
    assert_eq!(error["code"], "denied", "{error}");
    assert!(error["message"].as_str().unwrap().contains(words), "{error}");
}

#[test]
fn no_grant_shows_the_journal() {
    let desk = Desk::new();
    planhost(&desk, "call core.echo value=1").exits(0);
    let journal = desk.state_dir().join("journal.db");
    symlink(&journal, desk.path("link")).unwrap();
    symlink(desk.state_dir(), desk.path("folder")).unwrap();
    fs::hard_link(&journal, desk.path("hard-link")).unwrap();
    for call in [
        "fs.read_bytes path=../state/journal.db",
        "fs.read_bytes path=../state/journal.db --no-journal",
        "fs.read_bytes path=/alias/journal.db --allow-read ../state::/alias",
        "fs.read_bytes path=link",
        "fs.read_bytes path=folder/journal.db",
        "fs.read_bytes path=hard-link",
        "fs.append_text path=hard-link text=x --allow-write .",
        "fs.stat path=../state/journal.db",
        "fs.stat path=../state/nothing",
        "fs.list dir=../state",
    ] {
        assert_denied(planhost(&desk, &format!("call {call} --allow-read .. --json")), "journal");
    }
    let listed = planhost(&desk, "call fs.list dir=.. glob=** --allow-read .. --json").exits(0);
    assert_eq!(
        listed.json()["outputs"]["paths"],
        json!(["../work", "../work/folder", "../work/link"])
    );
}

#[test]
fn no_grant_shows_the_cache() {
    let (desk, cache) = (Desk::new(), cache_dir().display().to_string());
    let call = ["call", "fs.list", &format!("dir={cache}"), "--allow-read", &cache, "--json"];
    assert_denied(desk.planhost(&call), "cache");
}

/// A desk with a plugin's file, which is loaded through a link.
fn desk_with_plugin() -> Desk {
    let desk = Desk::new();
    desk.write("code/real/ticket.wasm", fs::read(guest("ticket")).unwrap()).write("other", "x");
    symlink("code/real", desk.path("plugins")).unwrap();
    desk
}

const WITH_PLUGIN: &str = "--plugin plugins/ticket.wasm --allow-write . --json";

#[test]
fn a_loaded_plugin_is_read_only() {
    let desk = desk_with_plugin();
    fs::hard_link(desk.path("code/real/ticket.wasm"), desk.path("hard-link")).unwrap();
    for call in [
        "fs.write_text path=plugins/ticket.wasm text=x",
        "fs.write_text path=code/real/ticket.wasm text=x undo_on_failure=true",
        "fs.append_text path=hard-link text=x",
        "fs.remove path=plugins/ticket.wasm",
        "fs.remove path=plugins",
        "fs.remove path=code recursive=true",
        "fs.move from=other to=plugins/ticket.wasm overwrite=true",
        "fs.move from=plugins/ticket.wasm to=elsewhere",
        "fs.move from=code to=elsewhere undo_on_failure=true",
    ] {
        let refused = planhost(&desk, &format!("call {call} {WITH_PLUGIN}"));
        assert!(refused.json().get("cleanup_failed").is_none(), "{refused:?}");
        assert_denied(refused, "`writable_code = true`");
    }
    planhost(&desk, &format!("call fs.write_text path=plugins/note text=x {WITH_PLUGIN}")).exits(0);
    planhost(&desk, &format!("call fs.copy from=plugins/ticket.wasm to=copy {WITH_PLUGIN}"))
        .exits(0);
    assert_eq!(fs::read(desk.path("copy")).unwrap(), fs::read(guest("ticket")).unwrap());
    assert_eq!(fs::read_dir(desk.path("plugins")).unwrap().count(), 2);
}

#[test]
fn loaded_code_stays_read_only_when_the_run_is_resumed_or_recovered() {
    for (command, code) in [("resume", 1), ("recover", 4)] {
        let desk = desk_with_plugin();
        let write = json!({"action": "fs.write_text", "args": {"path": "plugins/ticket.wasm", "text": "x"}});
        let mark = json!({"action": "fs.make_dir", "args": {"path": "begun"}});
        desk.write("plan.json", json!({"steps": [mark, write], "finally": [write]}).to_string());
        let start = |line: &str, answers: &str| {
            let mut command = desk.command(&line.split(' ').collect::<Vec<_>>());
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let child = command.spawn().unwrap();
            child.stdin.as_ref().unwrap().write_all(answers.as_bytes()).unwrap();
            child
        };
        let mut run = start(&format!("run plan.json --confirm {WITH_PLUGIN}"), "y\n");
        eventually(|| desk.path("begun").exists());
        run.kill().unwrap();
        run.wait().unwrap();

        let finished = start(&format!("{command} last --json"), "a\n").wait_with_output().unwrap();
        assert!(Finished::from(finished).exits(code).stdout.contains("writable_code"));
        assert_eq!(
            fs::read(desk.path("plugins/ticket.wasm")).unwrap(),
            fs::read(guest("ticket")).unwrap()
        );
    }
}
