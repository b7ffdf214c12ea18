//! The public half of a cosign key.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ring::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::limit::Limit;

/// What precedes the point in the DER of every P-256 public key.
const P256_HEADER: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const POINT_BYTES: usize = 65;

/// An ECDSA P-256 public key, which is the kind that `cosign generate-key-pair` makes.
#[derive(Clone, Debug)]
pub struct PublicKey {
    point: Vec<u8>,
    pub(super) file: PathBuf,
}

impl PublicKey {
    /// The key in a PEM file, such as `cosign.pub`.
    pub fn read(file: &Path) -> Result<Self> {
        let point = point_in(Limit::KEY.read(file)?)
            .map_err(|cause| Error::new(format!("the key {}: {cause}", file.display())))?;
        Ok(Self { point, file: file.to_owned() })
    }

    pub(crate) fn id(&self) -> Digest {
        Digest::of(&self.point)
    }

    /// Whether `signature`, in Base64, was made of `message` with this key.
    pub(super) fn signed(&self, message: &[u8], signature: &str) -> bool {
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, &self.point);
        BASE64_STANDARD.decode(signature).is_ok_and(|der| key.verify(message, &der).is_ok())
    }
}

fn point_in(file: Vec<u8>) -> std::result::Result<Vec<u8>, String> {
    let text = planhost_plan::text::decode(file).map_err(|error| error.to_string())?;
    if text.contains("PRIVATE KEY-----") {
        return Err("it is the private key; give the public one, such as cosign.pub".into());
    }
    let body = text
        .split_once("-----BEGIN PUBLIC KEY-----")
        .and_then(|(_, rest)| rest.split_once("-----END PUBLIC KEY-----"));
    let der = body
        .and_then(|(body, _)| BASE64_STANDARD.decode(body.replace(char::is_whitespace, "")).ok())
        .ok_or("it is not a public key in PEM, as cosign.pub is")?;
    match der.strip_prefix(P256_HEADER) {
        Some(point) if point.len() == POINT_BYTES => Ok(point.to_vec()),
        _ => Err("it is not an ECDSA P-256 key, as `cosign generate-key-pair` makes".into()),
    }
}
