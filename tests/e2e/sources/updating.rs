//! `update`, and what it and `add` leave of the config file.

use std::fs;

use serde_json::json;

use super::plugin::{Tracker, V1, V2};
use super::registry::Registry;
use super::{CONFIG, Machine, shows};

#[test]
fn update_shows_what_breaks_and_what_more_is_asked_before_it_moves_the_pin() {
    let (registry, user) = (Registry::start(), Machine::new());
    registry.push("1", &V1.bytes());
    user.planhost(&format!("add {} --as work --yes", registry.source("1"))).exits(0);
    shows(&user.planhost("update").exits(0), &["work is up to date"]);
    let before = user.config();

    registry.push("1", &V2.bytes());
    let declined = user.shell("echo n | planhost update work").exits(1);
    shows(
        &declined,
        &[
            "work 1.0 -> 2.0",
            "`find`: input `project` is new, and required",
            "action `close` was removed",
            "work.open: read -> write",
            "work.purge (write)",
            "granted of it:\n  write-dir *",
        ],
    );
    user.planhost("update").exits(2).says("pass --yes");
    assert_eq!((user.config(), user.version_of("work")), (before.clone(), "1.0".into()));

    // A machine that never had the pinned version fetches it to compare.
    let fresh = Machine::with_config_of(&user);
    let result = fresh.planhost("update --yes --json").exits(0).json()["plugins"][0].take();
    assert_eq!(result["status"], "updated");
    assert_eq!(result["changes"]["new_requests"], json!(["write-dir * (whatever is granted)"]));
    assert_eq!(result["changes"]["breaks"].as_array().unwrap().len(), 2);
    assert_eq!(fresh.config(), before.replace(&V1.sha256(), &V2.sha256()));
    registry.take_requests();
    assert_eq!((fresh.version_of("work"), registry.take_requests().len()), ("2.0".into(), 0));
}

#[test]
fn a_rebuilt_file_changes_nothing_until_update() {
    let user = Machine::new();
    user.0.write("t.wasm", V1.bytes());
    user.planhost("add t.wasm --yes").exits(0);
    user.0.write("t.wasm", Tracker { version: "1.1", ..V1 }.bytes());
    assert_eq!(user.version_of("tracker"), "1.0");

    let fresh = Machine::with_config_of(&user);
    fresh.0.write("t.wasm", V2.bytes());
    fresh.planhost("list").exits(2).says("wrong digest").says("planhost update");
    shows(&fresh.planhost("update --yes").exits(0), &["tracker.purge", "nothing to compare"]);

    shows(&user.planhost("update --yes").exits(0), &["break no plan", "nothing more"]);
    assert_eq!(user.version_of("tracker"), "1.1");
}

#[test]
fn one_faulty_source_or_a_renamed_plugin_moves_no_pin() {
    let user = Machine::new();
    user.0.write("a.wasm", V1.bytes()).write("b.wasm", V1.bytes());
    user.shell("planhost add a.wasm --as a --yes; planhost add b.wasm --as b --yes").exits(0);
    user.0.write("a.wasm", V2.bytes()).write("b.wasm", "<html>");
    user.refuses("update --yes", "cannot update b");
    user.refuses("update c --yes", "not among the plugins that have a `source`: a, b");

    let before = user.config();
    user.0.write("b.wasm", Tracker { name: "other", ..V1 }.bytes());
    user.planhost("update --yes").exits(2).says("names it `other`, not `tracker`");
    assert_eq!(user.config(), before);
    user.planhost("update a --yes").exits(0);
    assert_eq!([user.version_of("a"), user.version_of("b")], ["2.0", "1.0"]);
}

#[test]
fn comments_layout_line_endings_and_encoding_stay() {
    const HEAD: &str =
        "# Ours.\n\n[limits]   # tight\n\ttimeout_ms   = 5_000\n\n# The end, déjà vu";
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().collect::<Vec<_>>();
    type Saver<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savers: [Saver; 4] = [
        &|text| text.into(),
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &|text| utf16(text).into_iter().flat_map(u16::to_le_bytes).collect(),
        &|text| utf16(text).into_iter().flat_map(u16::to_be_bytes).collect(),
    ];
    let user = Machine::new();
    for save in savers {
        user.0.write(CONFIG, save(HEAD));
        for (plugin, command) in [(V1, "add t.wasm --yes"), (V2, "update --yes")] {
            user.0.write("t.wasm", plugin.bytes());
            user.planhost(command).exits(0);
            let entry = format!("source = \"t.wasm\"\nsha256 = \"{}\"\n", plugin.sha256());
            let expected = save(&format!("{HEAD}\n\n[plugins.tracker]\n{entry}"));
            assert_eq!(fs::read(user.0.path(CONFIG)).unwrap(), expected);
        }
    }
}

#[test]
fn update_writes_the_pin_in_every_way_of_writing_a_table() {
    let user = Machine::new();
    user.0.write("t.wasm", V1.bytes());
    for layout in [
        "[plugins.tracker] # a\n  source = 't.wasm' # b‹\n  sha256 = PIN›\n  env = ['A'] # c\n",
        "plugins.tracker.source = 't.wasm'‹\nplugins.tracker.sha256 = PIN›\nlimits.fuel = 99999\nplugins.fs.read = ['.']",
        "[plugins]\ntracker = { source = 't.wasm'‹, sha256 = PIN›, env = [] } # d\n",
        "plugins = { tracker = { source = 't.wasm'‹, sha256 = PIN› } }\n",
    ] {
        let parts: Vec<&str> = layout.split(['‹', '›']).collect();
        user.0.write(CONFIG, [parts[0], parts[2]].concat());
        user.planhost("list").exits(2).says("`source` needs `sha256`");
        user.planhost("update --yes").exits(0);
        assert_eq!(user.config(), parts.concat().replace("PIN", &format!("\"{}\"", V1.sha256())));
        user.planhost("add t.wasm --as more --yes").exits(0);
        assert_eq!([user.version_of("tracker"), user.version_of("more")], ["1.0", "1.0"]);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_config_file_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    let user = Machine::new();
    user.0.write("t.wasm", V1.bytes()).write("real.toml", "");
    symlink("real.toml", user.0.path(CONFIG)).unwrap();
    let real = user.0.path("real.toml");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    user.planhost("add t.wasm --yes").exits(2).says("read-only");

    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    user.planhost("add t.wasm --yes").exits(0);
    assert!(user.0.path(CONFIG).is_symlink() && user.0.read("real.toml").contains("tracker"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
