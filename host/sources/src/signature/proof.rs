//! A signature with all that ties it to a component, so that it can be checked without a network.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::key::PublicKey;
use crate::digest::Digest;
use crate::registry::Manifest;

const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
/// An attestation that is made with the same key, such as a list of flaws, is no approval.
const SIGNATURE_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
const PAYLOAD_TYPE: &str = "cosign container image signature";

/// A claim that a component is signed. In a registry, it is the component's manifest that is signed.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proof {
    /// The Sigstore bundle of `cosign sign`.
    Bundle { manifest: String, bundle: Json },
    /// What `cosign sign` made before version 3.
    Payload { manifest: String, payload: String, signature: String },
    /// The Sigstore bundle of `cosign sign-blob`.
    Blob { bundle: Json },
}

impl Proof {
    /// Whether `key` signed the component with these `bytes`, whose digest is `sha256`.
    pub fn holds(&self, key: &PublicKey, bytes: &[u8], sha256: Digest) -> bool {
        let (manifest, signed) = match self {
            Self::Bundle { manifest, bundle } => (manifest, subjects(key, &bundle["dsseEnvelope"])),
            Self::Payload { manifest, payload, signature } => {
                (manifest, Vec::from_iter(payload_subject(key, payload, signature)))
            }
            Self::Blob { bundle } => {
                let signature = bundle["messageSignature"]["signature"].as_str();
                return signature.is_some_and(|signature| key.signed(bytes, signature));
            }
        };
        Manifest::parse(manifest.as_bytes())
            .is_ok_and(|manifest| signed.contains(&manifest.digest()) && manifest.holds(sha256))
    }

    /// The digest of the manifest that is signed.
    pub fn manifest(&self) -> Option<Digest> {
        match self {
            Self::Bundle { manifest, .. } | Self::Payload { manifest, .. } => {
                Some(Digest::of(manifest.as_bytes()))
            }
            Self::Blob { .. } => None,
        }
    }
}

/// What `key` signed with this DSSE envelope.
fn subjects(key: &PublicKey, envelope: &Json) -> Vec<Digest> {
    let payload = envelope["payload"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    let payload = payload.unwrap_or_default();
    // The type is part of what is signed, so an envelope of any other type fails here.
    let head = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", STATEMENT_TYPE.len(), payload.len());
    let message = [head.as_bytes(), &payload].concat();
    let mut signatures = items(&envelope["signatures"]).filter_map(|entry| entry["sig"].as_str());
    if !signatures.any(|signature| key.signed(&message, signature)) {
        return Vec::new();
    }
    let statement: Json = serde_json::from_slice(&payload).unwrap_or_default();
    if statement["predicateType"] != SIGNATURE_PREDICATE {
        return Vec::new();
    }
    let subjects = items(&statement["subject"]);
    subjects.filter_map(|subject| subject["digest"]["sha256"].as_str()?.parse().ok()).collect()
}

fn payload_subject(key: &PublicKey, payload: &str, signature: &str) -> Option<Digest> {
    let json: Json = serde_json::from_str(payload).ok()?;
    if !key.signed(payload.as_bytes(), signature) || json["critical"]["type"] != PAYLOAD_TYPE {
        return None;
    }
    Digest::from_oci(json["critical"]["image"]["docker-manifest-digest"].as_str()?).ok()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
