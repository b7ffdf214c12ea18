//! Pushes a component to a registry, in the CNCF layout for WebAssembly.

use std::time::SystemTime;

use bytes::Bytes;
use serde_json::{Value as Json, json};

use crate::component::Component;
use crate::digest::Digest;
use crate::error::{Result, refuse};
use crate::registry::{Access, IMAGE_MANIFEST, Reference, Repository, WASM_LAYER};

const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";

/// What a registry shows of a plugin. The same component and description give the same manifest.
#[derive(Clone, Debug)]
pub struct Description {
    /// The plugin's name, which also names the file that `oras pull` writes.
    pub name: String,
    /// May be empty.
    pub version: String,
    /// What it is for; may be empty.
    pub summary: String,
    /// When it was built.
    pub created: SystemTime,
}

/// Pushes `component` and then moves the tag to it. Gives the digest of its manifest, which is what cosign signs.
pub async fn publish(component: Component, about: &Description, to: &Reference) -> Result<Digest> {
    if to.digest.is_some() {
        refuse!("a plugin is published under a tag, and not under a digest");
    }
    let created = jiff::Timestamp::try_from(about.created).unwrap_or_default();
    let created = created.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let config = config(&component, &created).to_string();
    let manifest = manifest(&component, &config, about, &created).to_string();
    let digest = Digest::of(manifest.as_bytes());

    let mut repository = Repository::open(to, Access::Push).await?;
    repository.put_blob(Digest::of(config.as_bytes()), Bytes::from(config)).await?;
    repository.put_blob(component.sha256(), Bytes::from(component.into_bytes())).await?;
    repository.put_manifest(&to.version(), manifest).await?;
    Ok(digest)
}

fn config(component: &Component, created: &str) -> Json {
    let world = component.world();
    json!({
        "created": created,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [component.sha256().to_oci()],
        "component": {"exports": world.exports, "imports": world.imports},
    })
}

fn manifest(component: &Component, config: &str, about: &Description, created: &str) -> Json {
    let mut annotations = json!({"org.opencontainers.image.created": created});
    for (key, text) in [("version", &about.version), ("description", &about.summary)] {
        if !text.is_empty() {
            annotations[format!("org.opencontainers.image.{key}")] = json!(text);
        }
    }
    json!({
        "schemaVersion": 2,
        "mediaType": IMAGE_MANIFEST,
        "config": {
            "mediaType": WASM_CONFIG,
            "digest": Digest::of(config.as_bytes()).to_oci(),
            "size": config.len(),
        },
        "layers": [{
            "mediaType": WASM_LAYER,
            "digest": component.sha256().to_oci(),
            "size": component.bytes().len(),
            "annotations": {"org.opencontainers.image.title": format!("{}.wasm", about.name)},
        }],
        "annotations": annotations,
    })
}
