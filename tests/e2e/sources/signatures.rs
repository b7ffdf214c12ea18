//! Plugins that must be signed with a key.

use serde_json::json;

use super::cosign::{SIGNATURE, Signer, attach, index};
use super::plugin::{V1, V2};
use super::registry::{REPOSITORY, Registry};
use super::{CONFIG, Machine, shows};
use crate::support::Desk;

fn trusting(signer: &Signer, machine: Machine) -> Machine {
    machine.0.write("acme.pub", signer.public());
    machine
}

fn add(registry: &Registry) -> String {
    format!("add {} --key acme.pub --yes", registry.source("1"))
}

#[test]
fn only_the_keys_signature_of_this_very_manifest_counts() {
    let (registry, acme, stranger) = (Registry::start(), Signer::new(), Signer::new());
    let user = trusting(&acme, Machine::new());
    let (manifest, other) = (registry.push("1", &V1.bytes()), registry.push("2", &V2.bytes()));
    user.refuses(&add(&registry), "missing signature");

    let mut tampered = acme.bundle(&other, SIGNATURE);
    let good = acme.bundle(&manifest, SIGNATURE);
    tampered["dsseEnvelope"]["payload"] = good["dsseEnvelope"]["payload"].clone();
    let mut bundles = vec![
        stranger.bundle(&manifest, SIGNATURE),
        acme.bundle(&other, SIGNATURE),
        acme.bundle(&manifest, "https://cosign.sigstore.dev/attestation/vuln/v1"),
        tampered,
        json!("no bundle"),
    ];
    attach(&registry, &manifest, &bundles);
    for (signer, signed) in [(&stranger, &manifest), (&acme, &other)] {
        signer.attach_payload(&registry, signed, &manifest);
        user.refuses(&add(&registry), "wrong signature");
    }

    bundles.push(good);
    attach(&registry, &manifest, &bundles);
    shows(&user.planhost(&add(&registry)).exits(0), &["signed with acme.pub"]);
    registry.take_requests();
    assert_eq!((user.version_of("tracker"), registry.take_requests().len()), ("1.0".into(), 0));

    // The cached component does not pass for signed under another key.
    user.0.write("acme.pub", Signer::new().public());
    user.refuses("list", "wrong signature");
}

#[test]
fn a_key_that_is_written_in_later_is_checked_too() {
    let (registry, acme) = (Registry::start(), Signer::new());
    let user = trusting(&acme, Machine::new());
    let manifest = registry.push("1", &V1.bytes());
    user.planhost(&format!("add {} --yes", registry.source("1"))).exits(0);
    user.0.write(CONFIG, user.config() + "key = 'acme.pub'\n");
    user.planhost("list").exits(2).says("missing signature");

    // A signed manifest at the tag does not vouch for another component.
    let moved = registry.push("1", &V2.bytes());
    acme.attach_payload(&registry, &moved, &moved);
    user.planhost("list").exits(2).says("missing signature");

    acme.attach_payload(&registry, &manifest, &manifest);
    let tags =
        json!({"tags": ["1", format!("sha256-{moved}.sig"), format!("sha256-{manifest}.sig")]});
    registry.put(&format!("{REPOSITORY}/tags/list"), tags.to_string());
    assert_eq!(user.version_of("tracker"), "1.0");
}

#[test]
fn a_fresh_machine_finds_the_signature_after_the_tag_has_moved_and_update_needs_a_new_one() {
    let (registry, acme) = (Registry::start(), Signer::new());
    let sign = |manifest: &str| {
        let referrers = index(&registry, &[acme.bundle(manifest, SIGNATURE)]);
        registry.put(&format!("{REPOSITORY}/referrers/sha256:{manifest}"), referrers.to_string());
    };
    let user = trusting(&acme, Machine::new());
    sign(&registry.push("1", &V1.bytes()));
    user.planhost(&add(&registry)).exits(0);
    let on_a_fresh_machine =
        || trusting(&acme, Machine::with_config_of(&user)).version_of("tracker");

    let second = registry.push("1", &V2.bytes());
    assert_eq!(on_a_fresh_machine(), "1.0");
    user.refuses("update --yes", "missing signature");
    sign(&second);
    user.planhost("update --yes").exits(0);
    registry.push("1", &V1.bytes());
    assert_eq!(on_a_fresh_machine(), "2.0");
}

#[test]
fn a_file_or_a_url_has_its_bundle_beside_it() {
    let (server, acme) = (Registry::start(), Signer::new());
    let user = trusting(&acme, Machine::new());
    let put = |name: &str, bytes: Vec<u8>| {
        user.0.write(name, &bytes);
        server.put(&format!("/{name}"), bytes);
    };
    let adds = [("t.wasm".into(), "file"), (format!("http://{}/t.wasm", server.host()), "url")]
        .map(|(source, name)| format!("add {source} --as {name} --key acme.pub --yes"));
    put("t.wasm", V1.bytes());
    for add in &adds {
        user.refuses(add, "missing signature").says("t.wasm.sigstore.json");
    }
    put("t.wasm.sigstore.json", acme.blob_bundle(&V2.bytes()).into());
    for add in &adds {
        user.refuses(add, "wrong signature");
    }
    put("t.wasm.sigstore.json", acme.blob_bundle(&V1.bytes()).into());
    for add in &adds {
        user.planhost(add).exits(0);
    }
    assert_eq!([user.version_of("file"), user.version_of("url")], ["1.0", "1.0"]);
}

#[test]
fn a_key_is_read_as_editors_save_it_and_any_other_file_is_named_for_what_it_is() {
    let (user, acme) = (Machine::new(), Signer::new());
    user.0.write("t.wasm", V1.bytes()).write("t.wasm.sigstore.json", acme.blob_bundle(&V1.bytes()));
    let add = "add t.wasm --key acme.pub --yes";
    user.refuses(add, "there is no file acme.pub");
    let edwards = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap().public_key_pem();
    for (key, words) in [
        (acme.private(), "it is the private key"),
        (edwards, "not an ECDSA P-256 key"),
        ("hello".into(), "not a public key in PEM"),
    ] {
        user.0.write("acme.pub", key);
        user.refuses(add, words);
    }
    user.0.write(
        "acme.pub",
        format!("\u{feff}Acme's key\r\n{}", acme.public().replace('\n', " \r\n")),
    );
    user.planhost(add).exits(0);
}

#[test]
fn a_plan_cannot_replace_the_key_or_the_source() {
    let (desk, acme) = (Desk::new(), Signer::new());
    desk.write("p/t.wasm", V1.bytes()).write("p/acme.pub", acme.public());
    desk.write("p/t.wasm.sigstore.json", acme.blob_bundle(&V1.bytes()));
    desk.planhost(&["add", "p/t.wasm", "--key", "p/acme.pub", "--config", CONFIG, "-y"]).exits(0);
    let write = |file: &str| {
        let line =
            format!("call fs.write_text path=p/{file} text=x --allow-write p --config {CONFIG}");
        crate::cli::planhost(&desk, &line)
    };
    write("other").exits(0);
    write("acme.pub").exits(1).says("denied");
    write("t.wasm").exits(1).says("denied");
}
