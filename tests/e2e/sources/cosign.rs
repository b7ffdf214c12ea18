//! Signatures in cosign's formats, made without cosign. `tools.rs` has the real one.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rcgen::{KeyPair, SigningKey as _};
use serde_json::{Value, json};

use super::registry::Registry;

pub const SIGNATURE: &str = "https://sigstore.dev/cosign/sign/v1";

pub struct Signer(KeyPair);

impl Signer {
    pub fn new() -> Self {
        Self(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap())
    }

    pub fn public(&self) -> String {
        self.0.public_key_pem()
    }

    pub fn private(&self) -> String {
        self.0.serialize_pem()
    }

    fn sign(&self, message: impl AsRef<[u8]>) -> String {
        BASE64_STANDARD.encode(self.0.sign(message.as_ref()).unwrap())
    }

    /// As `cosign sign` makes it for the manifest with this digest.
    pub fn bundle(&self, manifest: &str, predicate: &str) -> Value {
        let statement =
            json!({"subject": [{"digest": {"sha256": manifest}}], "predicateType": predicate});
        let (statement, kind) = (statement.to_string(), "application/vnd.in-toto+json");
        let sig = self.sign(format!("DSSEv1 28 {kind} {} {statement}", statement.len()));
        let payload = BASE64_STANDARD.encode(statement);
        json!({"dsseEnvelope": {"payload": payload, "payloadType": kind, "signatures": [{"sig": sig}]}})
    }

    /// Signs the manifest `signed` as cosign 2 does, and attaches that to the manifest `to`.
    pub fn attach_payload(&self, registry: &Registry, signed: &str, to: &str) {
        let image = json!({"docker-manifest-digest": format!("sha256:{signed}")});
        let critical = json!({"image": image, "type": "cosign container image signature"});
        let payload = json!({"critical": critical}).to_string();
        let kind = "application/vnd.dev.cosign.simplesigning.v1+json";
        let mut layer = registry.blob(kind, payload.as_bytes());
        layer["annotations"] = json!({"dev.cosignproject.cosign/signature": self.sign(payload)});
        registry.manifest(&format!("sha256-{to}.sig"), &json!({"layers": [layer]}));
    }

    /// As `cosign sign-blob` makes it.
    pub fn blob_bundle(&self, bytes: &[u8]) -> String {
        json!({"messageSignature": {"signature": self.sign(bytes)}}).to_string()
    }
}

/// Stores each bundle as an artifact, and gives the index that lists them.
pub fn index(registry: &Registry, bundles: &[Value]) -> Value {
    let entry = |bundle: &Value| {
        let kind = "application/vnd.dev.sigstore.bundle.v0.3+json";
        let layer = registry.blob(kind, bundle.to_string().as_bytes());
        let digest = registry.manifest("unused", &json!({"layers": [layer]}));
        json!({"digest": format!("sha256:{digest}"), "size": 1})
    };
    json!({"manifests": bundles.iter().map(entry).collect::<Vec<_>>()})
}

/// Attaches the bundles to a manifest, in a registry that keeps no list of referrers.
pub fn attach(registry: &Registry, manifest: &str, bundles: &[Value]) {
    registry.manifest(&format!("sha256-{manifest}"), &index(registry, bundles));
}
