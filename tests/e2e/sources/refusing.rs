//! Bad sources, each refused by name with the config file and the cache left as they were.

use serde_json::json;

use super::plugin::{V1, V2};
use super::registry::{REPOSITORY, Registry, blob_path, response};
use super::{CONFIG, Machine};

/// A user who has the first version, and a registry whose tag has moved to the second.
struct Scene {
    registry: Registry,
    user: Machine,
}

impl Scene {
    fn new() -> Self {
        let (registry, user) = (Registry::start(), Machine::new());
        registry.push("1", &V1.bytes());
        user.planhost(&format!("add {} --yes", registry.source("1"))).exits(0);
        registry.push("1", &V2.bytes());
        Self { registry, user }
    }

    /// By `add` and by `update`.
    #[track_caller]
    fn is_refused(&self, words: &str) {
        self.user.refuses(&format!("add {} --as new --yes", self.registry.source("1")), words);
        self.user.refuses("update --yes", words);
    }

    /// The second version's blob, also as a plain download and on a machine that has only its pin.
    #[track_caller]
    fn blob_is_refused(&self, raw: Vec<u8>, words: &str) {
        let path = blob_path(&V2.bytes());
        self.registry.answer(&path, raw);
        self.is_refused(words);
        self.user
            .refuses(&format!("add http://{}{path} --as new --yes", self.registry.host()), words);
        self.pin_is_refused(&V2.sha256(), words);
    }

    #[track_caller]
    fn pin_is_refused(&self, pin: &str, words: &str) {
        let fresh = Machine::new();
        fresh.0.write(CONFIG, self.user.config().replace(&V1.sha256(), pin));
        fresh.planhost("list").exits(2).says(words);
        assert!(!fresh.cache().join("sources").exists());
    }
}

#[test]
fn a_wrong_digest() {
    let scene = Scene::new();
    let mut changed = V2.bytes();
    *changed.last_mut().unwrap() ^= 1;
    scene.registry.put(&blob_path(&V2.bytes()), changed);
    scene.is_refused("wrong digest: the sha256 of the component");
    scene.pin_is_refused(&V2.sha256(), "wrong digest");
    scene.pin_is_refused(&"0".repeat(64), "does not have the component");

    let digest = scene.registry.push("1", &V1.bytes());
    scene.registry.put(&format!("{REPOSITORY}/manifests/sha256:{digest}"), "{}");
    let add = format!("add {}@sha256:{digest} --yes", scene.registry.source("1"));
    scene.user.refuses(&add, "wrong digest: the sha256 of the manifest");
}

#[test]
fn a_download_that_is_cut_short() {
    let (scene, bytes) = (Scene::new(), V2.bytes());
    let length = format!("Content-Length: {}", bytes.len());
    scene.blob_is_refused(response(200, &[&length], &bytes[..100]), "cut short");
    let chunks = [b"64\r\n", &bytes[..100], b"\r\n"].concat();
    scene.blob_is_refused(response(200, &["Transfer-Encoding: chunked"], chunks), "cut short");
    scene.registry.answer(&blob_path(&bytes), response(200, &[], &bytes[..100]));
    scene.is_refused("cut short after 100 of");
}

#[test]
fn what_is_past_the_size_limit() {
    const TOO_LARGE: &str = "the component is too large: the limit is 128 MiB";
    let (scene, size) = (Scene::new(), (128 << 20) + 1);
    scene.blob_is_refused(response(200, &[&format!("Content-Length: {size}")], ""), TOO_LARGE);

    let mut layer = scene.registry.blob("application/wasm", &V1.bytes());
    layer["size"] = json!(size);
    scene.registry.manifest("1", &json!({"layers": [layer]}));
    scene.is_refused(TOO_LARGE);

    // With no length to go by, it is counted as it comes.
    let endless = response(200, &[], vec![b' '; 5 << 20]);
    scene.registry.answer(&format!("{REPOSITORY}/manifests/1"), endless);
    scene.is_refused("the manifest is too large");

    std::fs::File::create(scene.user.0.path("big.wasm")).unwrap().set_len(size).unwrap();
    scene.user.refuses("add big.wasm --yes", TOO_LARGE);
}

#[test]
fn an_artifact_that_is_no_component() {
    let scene = Scene::new();
    let Scene { registry, user } = &scene;
    for (bytes, words) in [
        (b"<html>".to_vec(), "not a WebAssembly component"),
        (Vec::new(), "not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "but a core module"),
        (V2.bytes()[..200].to_vec(), "or is one that was cut short"),
    ] {
        registry.push("1", &bytes);
        scene.is_refused(words);
        scene.pin_is_refused(&super::sha256(&bytes), words);
        user.0.write("bad.wasm", bytes);
        registry.take_requests();
        user.refuses(&format!("publish bad.wasm {}", registry.source("1")), words);
        assert!(registry.take_requests().is_empty());
    }
    let image = registry.blob("application/vnd.oci.image.layer.v1.tar+gzip", b"files");
    let wasm = registry.blob("application/wasm", &V2.bytes());
    for (manifest, words) in [
        (json!({"layers": [image]}), "no layer of the type application/wasm"),
        (json!({"layers": [wasm, wasm]}), "2 WebAssembly layers"),
        (json!({"manifests": [image]}), "an index"),
        (json!("text"), "the manifest is not valid"),
        (json!({"layers": [{"digest": "../../x", "size": 1}]}), "is not a digest"),
    ] {
        registry.manifest("1", &manifest);
        scene.is_refused(words);
    }
    user.refuses(&format!("add {} --yes", registry.source("9")), "has no `9` of `acme/tracker`");
}

#[test]
fn plain_http_off_loopback() {
    const PLAIN: &str = "plain HTTP, which is allowed only on loopback";
    let (scene, other) = (Scene::new(), Registry::start());
    let elsewhere = format!("http://{}/t.wasm", other.host_off_loopback());
    other.put("/t.wasm", V2.bytes());
    scene.user.refuses(&format!("add {elsewhere} --yes"), PLAIN);
    scene.blob_is_refused(response(307, &[&format!("Location: {elsewhere}")], ""), PLAIN);

    let challenge = format!("WWW-Authenticate: Bearer realm=\"{elsewhere}\"");
    scene.registry.answer(&format!("{REPOSITORY}/manifests/1"), response(401, &[&challenge], ""));
    scene.is_refused(PLAIN);

    let upload = response(202, &[&format!("Location: {elsewhere}")], "");
    scene.registry.answer(&format!("{REPOSITORY}/blobs/uploads/"), upload);
    scene.user.0.write("t.wasm", V1.bytes());
    scene
        .user
        .planhost(&format!("publish t.wasm {}", scene.registry.source("2")))
        .exits(2)
        .says(PLAIN);
    assert!(other.take_requests().is_empty());
}

#[test]
fn a_source_or_an_entry_that_is_badly_written() {
    let (registry, user) = (Registry::start(), Machine::new());
    let host = registry.host();
    for (source, words) in [
        (format!("oci://{host}"), "oci://REGISTRY/NAME:TAG"),
        (format!("oci://{host}/Acme/tracker:1"), "lower-case"),
        (format!("oci://{host}/acme/../x:1"), "cannot name a repository"),
        (format!("oci://{host}/acme:1?x"), "cannot be a tag"),
        (format!("oci://me:hunter2@{host}/acme:1"), "docker login"),
        (format!("http://me:hunter2@{host}/t.wasm"), "cannot hold a login"),
        (format!("ftp://{host}/t.wasm"), "oci://…, https://… or a path"),
        (format!("{host}/acme/tracker:1"), "there is no file"),
    ] {
        assert!(!user.refuses(&format!("add {source} --yes"), words).stderr.contains("hunter2"));
    }
    for (entry, words) in [
        ("source = 't.wasm'\npath = 't.wasm'", "both `path` and `source`"),
        ("source = 't.wasm'\nsha256 = 'sha256:ab'", "`sha256`: a digest is 64 hexadecimal digits"),
        ("path = 't.wasm'\nkey = 'k.pub'", "only for a plugin with a `source`"),
    ] {
        user.0.write(CONFIG, format!("[plugins.tracker]\n{entry}"));
        user.refuses("list", words);
    }
    assert!(registry.take_requests().is_empty());
}
