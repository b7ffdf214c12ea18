//! Bytes that are known to be a WebAssembly component.

use std::fmt;
use std::path::Path;

use wasmparser::{Parser, Payload, Validator, WasmFeatures};

use crate::digest::Digest;
use crate::error::{Error, Result, refuse};
use crate::limit::Limit;

/// A valid WebAssembly component. Whether it is a plugin shows when a host loads it.
pub struct Component {
    bytes: Vec<u8>,
    sha256: Digest,
}

/// The names that a component imports and exports.
#[derive(Default)]
pub(crate) struct World<'a> {
    pub imports: Vec<&'a str>,
    pub exports: Vec<&'a str>,
}

impl Component {
    /// The component in this file.
    pub async fn read(path: &Path) -> Result<Self> {
        Self::validate(Limit::COMPONENT.read(path)?).await
    }

    pub(crate) async fn validate(bytes: Vec<u8>) -> Result<Self> {
        if Parser::is_core_wasm(&bytes) {
            refuse!(
                "it is not a WebAssembly component, but a core module; build it for wasm32-wasip2"
            );
        }
        if !Parser::is_component(&bytes) {
            refuse!("it is not a WebAssembly component");
        }
        let validate = move || {
            if let Err(fault) =
                Validator::new_with_features(WasmFeatures::all()).validate_all(&bytes)
            {
                refuse!("it is not a WebAssembly component, or is one that was cut short: {fault}");
            }
            Ok(Self { sha256: Digest::of(&bytes), bytes })
        };
        tokio::task::spawn_blocking(validate)
            .await
            .map_err(|error| Error::new(error.to_string()))?
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The digest of its bytes.
    pub fn sha256(&self) -> Digest {
        self.sha256
    }

    pub(crate) fn world(&self) -> World<'_> {
        let (mut world, mut depth) = (World::default(), 0);
        for payload in Parser::new(0).parse_all(&self.bytes).map_while(|payload| payload.ok()) {
            match payload {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(imports) if depth == 1 => {
                    world.imports.extend(imports.into_iter().flatten().map(|it| it.name.name));
                }
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    world.exports.extend(exports.into_iter().flatten().map(|it| it.name.name));
                }
                _ => {}
            }
        }
        world
    }
}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Component").field("sha256", &self.sha256).finish_non_exhaustive()
    }
}
