//! `publish` and `add`, and loading what they pinned.

use std::fs;

use serde_json::{Value, json};

use super::plugin::{Tracker, V1, V2};
use super::registry::{REPOSITORY, Registry, response};
use super::{CONFIG, Machine, shows};

#[test]
fn publish_pushes_the_layout_for_webassembly() {
    let (registry, author) = (Registry::start(), Machine::new());
    author.0.write("t.wasm", V1.bytes()).write(CONFIG, "");
    let published = author.planhost(&format!("publish t.wasm {}", registry.source("1"))).exits(0);

    let text = registry.get(&format!("{REPOSITORY}/manifests/1"));
    let pushed = format!("{}/acme/tracker@sha256:{}\n", registry.host(), super::sha256(&text));
    assert_eq!(published.stdout, pushed);
    let manifest: Value = serde_json::from_slice(&text).unwrap();
    let blob = |descriptor: &Value| {
        registry.get(&format!("{REPOSITORY}/blobs/{}", descriptor["digest"].as_str().unwrap()))
    };
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    assert_eq!(blob(&manifest["layers"][0]), V1.bytes());
    let config: Value = serde_json::from_slice(&blob(&manifest["config"])).unwrap();
    let expected = json!({
        "created": manifest["annotations"]["org.opencontainers.image.created"],
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [format!("sha256:{}", V1.sha256())],
        "component": {"exports": ["planhost:plugin/actions@1.0.0"], "imports": []},
    });
    assert_eq!(config, expected);

    // A second tag shares the manifest, and so its signature, and uploads no blob again.
    registry.take_requests();
    let again = author.planhost(&format!("publish t.wasm {}", registry.source("1.0"))).exits(0);
    assert_eq!(again.stdout, pushed);
    assert!(registry.take_requests().iter().all(|request| request.method != "POST"));
}

#[test]
fn add_shows_the_plugin_and_grants_nothing() {
    let (registry, user) = (Registry::start(), Machine::new());
    registry.push("1", &V1.bytes());
    let add = format!("add {} --yes", registry.source("1"));
    user.refuses(&format!("{add} --allow-read ."), "grants nothing");

    let added = user.planhost(&add).exits(0).says("no grants of its own");
    shows(
        &added,
        &["read   tracker.find(query)", "write  tracker.close(id)", "asks for:\n  http *"],
    );
    let entry = format!(
        "[plugins.tracker]\nsource = \"{}\"\nsha256 = \"{}\"\n",
        registry.source("1"),
        V1.sha256()
    );
    assert_eq!(user.config(), entry);
    let listed = user.planhost("call tracker.version --json").exits(0).json();
    assert_eq!(listed["outputs"], json!({"version": "1.0"}));

    assert_eq!(user.planhost(&format!("{add} --json")).says("already").json()["name"], "tracker");
    assert_eq!(user.config(), entry);
}

#[test]
fn add_asks_first() {
    let user = Machine::new();
    user.0.write("t.wasm", V1.bytes()).write(CONFIG, "# mine\n");
    user.planhost("add t.wasm").exits(2).says("pass --yes");
    user.shell("echo n | planhost add t.wasm").exits(1).says("Nothing was changed");
    assert_eq!(
        (user.config().as_str(), user.cache().join("sources").exists()),
        ("# mine\n", false)
    );
    user.shell("echo y | planhost add t.wasm").exits(0);
    assert_eq!(user.version_of("tracker"), "1.0");
}

#[test]
fn a_pin_needs_no_network_and_a_fresh_machine_gets_it_after_the_tag_has_moved() {
    let (registry, user) = (Registry::start(), Machine::new());
    registry.push("1", &V1.bytes());
    user.planhost(&format!("add {} --yes", registry.source("1"))).exits(0);
    registry.push("1", &V2.bytes());
    registry.take_requests();
    assert_eq!(user.version_of("tracker"), "1.0");
    assert!(registry.take_requests().is_empty());

    let fresh = Machine::with_config_of(&user);
    assert_eq!(fresh.version_of("tracker"), "1.0");
    assert!(!registry.take_requests().is_empty());
    assert_eq!(fresh.version_of("tracker"), "1.0");
    assert!(registry.take_requests().is_empty());

    // What stands in the cache under the pin's name is not believed.
    fs::write(user.cache().join(format!("sources/{}.wasm", V1.sha256())), V2.bytes()).unwrap();
    assert_eq!(user.version_of("tracker"), "1.0");
}

#[test]
fn https_serves_files_and_registries_if_the_certificate_is_trusted() {
    let ((server, certificate), user) = (Registry::start_tls(), Machine::new());
    server.put("/files/t.wasm", V1.bytes());
    server.answer("/latest", response(302, &["Location: /files/t.wasm"], ""));
    server.push("2", &V2.bytes());
    let add = format!("add https://{}/latest --yes", server.host());
    user.0.write("roots.pem", Registry::start_tls().1);
    user.refuses(&add, "certificate");

    user.0.write("roots.pem", certificate);
    user.planhost(&add).exits(0);
    user.planhost(&format!("add {} --as next --yes", server.source("2"))).exits(0);
    assert_eq!([user.version_of("tracker"), user.version_of("next")], ["1.0", "2.0"]);
}

#[test]
fn a_path_is_written_from_the_config_files_folder() {
    let user = Machine::new();
    user.0.write("built/t.wasm", V1.bytes()).write("etc/p.toml", "");
    user.planhost("add built/t.wasm --config etc/p.toml --yes").exits(0);
    assert!(user.0.read("etc/p.toml").contains("source = \"../built/t.wasm\"\n"));
    fs::remove_dir_all(user.cache()).unwrap();
    user.planhost("call tracker.version --config etc/p.toml").exits(0);
}

#[test]
fn a_component_without_a_manifest_is_named_after_its_source() {
    let (registry, user) = (Registry::start(), Machine::new());
    let plain = r#"(component
        (core module $m (func (export "one") (result i32) i32.const 1))
        (core instance $i (instantiate $m))
        (func (export "one") (result u32) (canon lift (core func $i "one"))))"#;
    registry.push("1", &wat::parse_str(plain).unwrap());
    user.planhost(&format!("add {} --yes", registry.source("1"))).exits(0);
    user.planhost(&format!("add {} --as other --yes", registry.source("1"))).exits(0);
    for name in ["tracker", "other"] {
        assert_eq!(user.planhost(&format!("call {name}.one")).exits(0).stdout, "1\n");
    }
}

#[test]
fn a_plugin_cannot_choose_a_name_that_has_grants_or_callers() {
    let user = Machine::new();
    user.0.write("t.wasm", V1.bytes()).write("fs.wasm", Tracker { name: "fs", ..V1 }.bytes());
    for (config, words) in [
        ("[plugins.tracker]\npath = 't.wasm'\nwrite = ['.']\n", "has [plugins.tracker] already"),
        ("[mcp.tracker]\ncommand = ['./server']\n", "has [mcp.tracker]"),
        ("[tasks]\n'tracker.find' = 'find.json'\n", "a task `tracker.find`"),
    ] {
        user.0.write(CONFIG, config);
        user.planhost("add t.wasm --yes").exits(2).says(words);
        assert_eq!(user.config(), config);
    }
    user.0.write(CONFIG, "");
    user.planhost("add fs.wasm --yes").exits(2).says("the place of the standard `fs`");
    user.planhost("add t.wasm --as a.b --yes").exits(2).says("must be 1 to 64 ASCII letters");
    user.planhost("add fs.wasm --as fs --yes").exits(0);
    assert_eq!(user.version_of("fs"), "1.0");
}

#[test]
fn no_grant_reaches_the_fetched_plugins() {
    let user = Machine::new();
    user.0.write("t.wasm", V2.bytes());
    user.planhost("add t.wasm --yes").exits(0);
    user.planhost("list").exits(0);
    for dir in ["cache", "cache/sources"] {
        user.refuses(&format!("call tracker.purge --allow-write {dir}"), "cannot");
    }
}

#[test]
fn text_from_a_manifest_or_a_registry_stays_text() {
    const HOSTILE: &str = "\x1b[2J\u{202e}\r\"\n[plugins.fs]\nwrite = ['.']";
    let (registry, user) = (Registry::start(), Machine::new());
    let requests = &[(HOSTILE, HOSTILE)];
    let hostile = Tracker { version: HOSTILE, description: HOSTILE, requests, ..V1 };
    registry.push("1", &hostile.bytes());
    let added = user.planhost(&format!("add {} --yes", registry.source("1"))).exits(0);
    registry.push("1", &Tracker { requests: &[("env", HOSTILE)], ..hostile }.bytes());
    let updated = user.planhost("update --yes").exits(0);
    assert_eq!(user.config().lines().count(), 3);

    let complaint = json!({"errors": [{"message": HOSTILE}]}).to_string();
    registry.answer(&format!("{REPOSITORY}/manifests/1"), response(500, &[], complaint));
    let refused = user.refuses("update --yes", "answered 500");
    for text in [added.stdout, updated.stdout, refused.stderr] {
        assert!(text.contains("[2J"), "{text}");
        assert!(
            !text.contains(['\x1b', '\u{202e}', '\r']) && !text.contains("\n[plugins"),
            "{text}"
        );
    }

    user.0.write("it's \"odd\".wasm", V1.bytes());
    user.shell("planhost add it*.wasm --as odd --yes").exits(0);
    fs::remove_dir_all(user.cache()).unwrap();
    registry.hook(|_| None);
    assert_eq!(user.version_of("odd"), "1.0");
}
