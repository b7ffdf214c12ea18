//! An image manifest or an index, and which of its layers is the component.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::digest::Digest;
use crate::error::{Error, Result, refuse};

pub(crate) const IMAGE_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(crate) const WASM_LAYER: &str = "application/wasm";

/// An image manifest, which has `layers`, or an index, which has `manifests`.
#[derive(Deserialize)]
pub(crate) struct Manifest {
    #[serde(default, deserialize_with = "or_empty")]
    pub layers: Vec<Descriptor>,
    #[serde(default, deserialize_with = "or_empty")]
    pub manifests: Vec<Descriptor>,
    /// As it was sent, since that is what a signature covers.
    #[serde(skip)]
    pub text: String,
}

/// What a manifest says of a blob or of another manifest.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    digest: String,
    pub size: u64,
    #[serde(default, deserialize_with = "or_empty")]
    pub annotations: BTreeMap<String, String>,
}

/// Go writes an empty list or map as `null`.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let invalid = |cause: String| Error::new(format!("the manifest is not valid: {cause}"));
        let text = str::from_utf8(bytes).map_err(|error| invalid(error.to_string()))?;
        let parsed: Self =
            serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
        Ok(Self { text: text.to_owned(), ..parsed })
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.text.as_bytes())
    }

    /// The one layer that is marked as WebAssembly, or else the only one: `oras push` calls any file a tar.
    pub fn component(&self) -> Result<&Descriptor> {
        let marked: Vec<_> = self.layers.iter().filter(|layer| layer.is_wasm()).collect();
        let cause = match (marked.as_slice(), self.layers.as_slice()) {
            ([layer], _) => return Ok(layer),
            ([], [layer]) if !layer.is_compressed() => return Ok(layer),
            ([], []) if !self.manifests.is_empty() => "it is an index of other artifacts".into(),
            ([], _) => format!("it has no layer of the type {WASM_LAYER}"),
            (several, _) => format!("it has {} WebAssembly layers, and not one", several.len()),
        };
        refuse!("it is not a WebAssembly component: {cause}")
    }

    pub fn holds(&self, component: Digest) -> bool {
        self.component().and_then(Descriptor::digest).is_ok_and(|digest| digest == component)
    }
}

impl Descriptor {
    pub fn digest(&self) -> Result<Digest> {
        Digest::from_oci(&self.digest)
    }

    fn is_wasm(&self) -> bool {
        let title = self.annotations.get("org.opencontainers.image.title");
        self.media_type == WASM_LAYER
            || self.media_type.ends_with("+wasm")
            || title.is_some_and(|title| title.ends_with(".wasm"))
    }

    fn is_compressed(&self) -> bool {
        self.media_type.ends_with("gzip") || self.media_type.ends_with("zstd")
    }
}
