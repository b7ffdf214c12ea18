//! Looks through a component's signatures for one that holds.

use super::key::PublicKey;
use super::proof::Proof;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::limit::Limit;
use crate::registry::{Descriptor, Manifest, Repository};

/// The bundle of a file or a URL lies beside it, with this after its name.
pub(crate) const BUNDLE_SUFFIX: &str = ".sigstore.json";

const BUNDLE_LAYER: &str = "application/vnd.dev.sigstore.bundle";
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
/// The most attachments of one manifest, and the most tags, that are looked at.
const MAX_CANDIDATES: usize = 200;

/// One search. Anyone who can push can attach a signature, so a bad one does not end it.
pub(crate) struct Search<'a> {
    key: &'a PublicKey,
    bytes: &'a [u8],
    sha256: Digest,
    saw_wrong_one: bool,
    /// The first thing that could not be read, which may have been the signature.
    fault: Option<Error>,
}

impl<'a> Search<'a> {
    pub fn new(key: &'a PublicKey, bytes: &'a [u8]) -> Self {
        Self { key, bytes, sha256: Digest::of(bytes), saw_wrong_one: false, fault: None }
    }

    /// Checks the bundle that was looked for at `place`.
    pub fn beside(mut self, bundle: Option<Vec<u8>>, place: &str) -> Result<Proof> {
        let proof = bundle.and_then(|bundle| {
            self.check(Proof::Blob { bundle: serde_json::from_slice(&bundle).unwrap_or_default() })
        });
        proof.ok_or_else(|| self.failure(&format!("there is no {place}")))
    }

    /// Checks what is attached to `manifest`.
    pub async fn of_manifest(mut self, at: &mut Repository, manifest: &Manifest) -> Result<Proof> {
        let proof = self.attached(at, manifest).await;
        proof.ok_or_else(|| self.failure("the registry has none for it"))
    }

    /// Finds a signed manifest that holds the component: among these tags and digests, or else among all tags.
    pub async fn of_any_manifest(
        mut self,
        at: &mut Repository,
        likely: Vec<String>,
    ) -> Result<Proof> {
        if let Some(proof) = self.among(at, &likely).await {
            return Ok(proof);
        }
        let mut others = Vec::new();
        for tag in at.tags().await.iter().take(MAX_CANDIDATES) {
            // A signature's tag names the manifest that it signs, which may have lost its own tag.
            let signed = tag.strip_prefix("sha256-").and_then(|rest| rest.get(..64)?.parse().ok());
            others.push(signed.map_or_else(|| tag.clone(), Digest::to_oci));
        }
        others.retain(|version| !likely.contains(version));
        let proof = self.among(at, &others).await;
        proof.ok_or_else(|| self.failure("the registry has none for the pinned component"))
    }

    async fn among(&mut self, at: &mut Repository, versions: &[String]) -> Option<Proof> {
        for version in versions {
            let manifest = self.note(at.manifest(version).await).flatten();
            if let Some(manifest) = manifest.filter(|manifest| manifest.holds(self.sha256))
                && let Some(proof) = self.attached(at, &manifest).await
            {
                return Some(proof);
            }
        }
        None
    }

    async fn attached(&mut self, at: &mut Repository, manifest: &Manifest) -> Option<Proof> {
        let subject = manifest.digest();
        // cosign lists its bundles under a misleading artifact type, so each attachment is opened.
        let referrers = self.note(at.referrers(subject).await).unwrap_or_default();
        let digests = referrers.iter().filter_map(|referrer| referrer.digest().ok());
        let mut versions: Vec<_> = digests.take(MAX_CANDIDATES).map(Digest::to_oci).collect();
        versions.push(format!("sha256-{subject}.sig"));
        for version in versions {
            let Some(attachment) = self.note(at.manifest(&version).await).flatten() else {
                continue;
            };
            for layer in attachment.layers.iter().take(MAX_CANDIDATES) {
                let proof = self.note(proof_in(at, layer, manifest).await).flatten();
                if let Some(proof) = proof.and_then(|proof| self.check(proof)) {
                    return Some(proof);
                }
            }
        }
        None
    }

    fn check(&mut self, proof: Proof) -> Option<Proof> {
        let holds = proof.holds(self.key, self.bytes, self.sha256);
        self.saw_wrong_one |= !holds;
        holds.then_some(proof)
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|fault| _ = self.fault.get_or_insert(fault)).ok()
    }

    fn failure(&self, why_missing: &str) -> Error {
        let key = self.key.file.display();
        Error::new(match &self.fault {
            Some(fault) => format!("its signature cannot be checked: {fault}"),
            None if self.saw_wrong_one => format!(
                "wrong signature: none of its signatures was made of this component with the key {key}"
            ),
            None => format!("missing signature: it must be signed with {key}, and {why_missing}"),
        })
    }
}

/// `None` for a layer that is no signature.
async fn proof_in(at: &mut Repository, layer: &Descriptor, of: &Manifest) -> Result<Option<Proof>> {
    let signature = layer.annotations.get(SIGNATURE_ANNOTATION).cloned();
    if signature.is_none() && !layer.media_type.starts_with(BUNDLE_LAYER) {
        return Ok(None);
    }
    let (bytes, manifest) = (at.layer(layer, Limit::SIGNATURE).await?, of.text.clone());
    Ok(Some(match signature {
        Some(signature) => {
            Proof::Payload { manifest, payload: String::from_utf8_lossy(&bytes).into(), signature }
        }
        None => {
            Proof::Bundle { manifest, bundle: serde_json::from_slice(&bytes).unwrap_or_default() }
        }
    }))
}
