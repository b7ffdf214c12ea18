//! Logins from Docker's config file and credential helpers, and who gets to see them.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::plugin::V1;
use super::registry::{Registry, blob_path, response};
use super::{CONFIG, Machine};

const PAIR: &str = "me:hunter2";

fn basic() -> String {
    format!("Basic {}", BASE64_STANDARD.encode(PAIR))
}

fn with_docker_config(config: &Value) -> Machine {
    let machine = Machine::new();
    machine.0.write("docker/config.json", config.to_string());
    machine.0.write("t.wasm", V1.bytes()).write(CONFIG, "");
    machine
}

fn logged_in(registry: &Registry, pair: &str) -> Machine {
    with_docker_config(&json!({"auths": {registry.host(): {"auth": BASE64_STANDARD.encode(pair)}}}))
}

/// Anyone may pull from it, and only the user may push. Its tokens come from the second server.
fn registry_with_tokens() -> (Registry, Registry) {
    let (registry, service) = (Registry::start(), Registry::start());
    let challenge = format!(
        "WWW-Authenticate: Bearer realm=\"http://{}/token\",service=\"a b\"",
        service.host()
    );
    registry.hook(move |request| {
        let is_allowed = request.authorization == "Bearer push"
            || (request.authorization == "Bearer pull" && request.method == "GET");
        (!is_allowed).then(|| response(401, &[&challenge], ""))
    });
    service.hook(|request| {
        let fields = format!("{}{}", request.path, String::from_utf8_lossy(&request.body));
        let is_user = request.authorization == basic() || fields.contains("refresh_token=refresh");
        let pushes = fields.contains("scope=repository%3Aacme%2Ftracker%3Apull%2Cpush&service=a+b");
        let key = if request.method == "POST" { "access_token" } else { "token" };
        let token = json!({key: if is_user && pushes { "push" } else { "pull" }});
        Some(response(200, &[], token.to_string()))
    });
    (registry, service)
}

#[test]
fn a_password_goes_to_its_registry_and_not_where_that_redirects() {
    let (registry, storage) = (Registry::start(), Registry::start());
    registry.push("1", &V1.bytes());
    storage.put("/blob", V1.bytes());
    let (blob, location) =
        (blob_path(&V1.bytes()), format!("Location: http://{}/blob", storage.host()));
    registry.hook(move |request| {
        if request.authorization != basic() {
            return Some(response(401, &["WWW-Authenticate: Basic realm=\"all\""], ""));
        }
        (request.path == blob).then(|| response(307, &[&location], ""))
    });
    let add = format!("add {} --yes", registry.source("1"));
    Machine::new().refuses(&add, &format!("docker login {}", registry.host()));
    let refused = logged_in(&registry, "me:outdated").refuses(&add, "login was not accepted");
    assert!(!refused.stderr.contains("outdated"));

    let user = logged_in(&registry, PAIR);
    user.planhost(&add).exits(0);
    let challenge = format!("WWW-Authenticate: Bearer realm=\"http://{}/token\"", storage.host());
    storage.answer("/blob", response(401, &[&challenge], ""));
    user.refuses("update", "answered 401");
    let seen = storage.take_requests();
    assert!(seen.len() == 2 && seen.iter().all(|request| request.authorization.is_empty()));
}

#[test]
fn tokens_are_had_for_a_password_for_an_identity_token_and_for_nobody() {
    let (registry, _service) = registry_with_tokens();
    let publish = format!("publish t.wasm {}", registry.source("1"));
    with_docker_config(&json!({})).planhost(&publish).exits(2).says("has no login for it");
    logged_in(&registry, PAIR).planhost(&publish).exits(0);
    let identity = json!({"auths": {registry.host(): {"identitytoken": "refresh"}}});
    with_docker_config(&identity).planhost(&publish).exits(0);
    Machine::new().planhost(&format!("add {} --yes", registry.source("1"))).exits(0);
}

#[cfg(unix)]
#[test]
fn a_credential_helper_is_asked_for_the_registrys_login() {
    let (registry, _service) = registry_with_tokens();
    let host = registry.host();
    let publish = format!(
        "chmod +x bin/*; PATH=$PWD/bin:$PATH planhost publish t.wasm oci://{host}/acme/tracker:1"
    );
    let helper = format!(
        "#!/bin/sh\n[ \"$1 $(cat)\" = 'get {host}' ] && echo '{}'",
        json!({"Username": "me", "Secret": "hunter2"})
    );
    for config in [json!({"credHelpers": {&host: "test"}}), json!({"credsStore": "test"})] {
        let user = with_docker_config(&config);
        user.0.write("bin/docker-credential-test", &helper);
        user.shell(&publish).exits(0);

        user.0.write("bin/docker-credential-test", "#!/bin/sh\ncat; echo hunter2; exit 1");
        let refused = user.shell(&publish).exits(2).says("`docker-credential-test` gave no login");
        assert!(!refused.stderr.contains("hunter2"));
    }
}
