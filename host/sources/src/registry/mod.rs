//! The part of the OCI distribution protocol that a plugin needs.
//!
//! It is written on [`net`](crate::net), so that the bounds on size, redirects and plain HTTP hold for
//! manifests, tokens and blobs alike.

mod auth;
mod login;
mod manifest;
mod reference;
mod repository;

pub(crate) use self::auth::Access;
pub(crate) use self::manifest::{Descriptor, IMAGE_MANIFEST, Manifest, WASM_LAYER};
pub use self::reference::Reference;
pub(crate) use self::repository::Repository;
