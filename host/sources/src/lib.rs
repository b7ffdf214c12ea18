//! Fetches, verifies and publishes plugins.
//!
//! ```text
//! Source ──fetch──► Fetched ──Cache::put──► on disk ──Cache::get──► bytes
//! Pin    ──fetch──►
//! ```
//!
//! 1. A [`Source`] gives whatever is published there now. A [`Pin`] gives the component with one digest, or fails.
//! 2. A [`Fetched`] is whole, within the size limit, a valid component, and signed with the key if one
//!    was given. Nothing else enters the [`Cache`], and what leaves it is checked against the pin again.
//! 3. Plain HTTP is spoken only on loopback, and a login goes only to its registry and that one's token service.
//! 4. An [`Error`] is one line that is harmless to a terminal, whatever a server sent.

mod cache;
mod component;
mod digest;
mod error;
mod fetch;
mod limit;
mod publish;
mod source;

mod net;
mod registry;
mod signature;

pub use self::cache::Cache;
pub use self::component::Component;
pub use self::digest::Digest;
pub use self::error::Error;
pub use self::fetch::{Fetched, Pin};
pub use self::publish::{Description, publish};
pub use self::registry::Reference;
pub use self::signature::PublicKey;
pub use self::source::Source;
