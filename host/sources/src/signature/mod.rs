//! cosign's signatures: finding them, and checking them against a public key.
//!
//! Only the key is trusted. No transparency log or certificate authority is asked.

mod key;
mod proof;
mod search;

pub use self::key::PublicKey;
pub(crate) use self::proof::Proof;
pub(crate) use self::search::{BUNDLE_SUFFIX, Search};
