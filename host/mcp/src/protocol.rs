//! What the client and the server have in common.

use rmcp::model::Implementation;

/// Room for the largest plan or output that the default limits allow, with JSON's escapes.
pub const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// How planhost introduces itself.
pub fn identity() -> Implementation {
    Implementation::new("planhost", env!("CARGO_PKG_VERSION"))
}
