//! The Model Context Protocol, both ways: other servers' tools as actions, and planhost as a server.

pub mod client;
pub mod serve;

use rmcp::model::Implementation;

/// Room for the largest plan or output that the default limits allow, with JSON's escapes.
const MAX_MESSAGE: usize = 128 << 20;

fn identity() -> Implementation {
    Implementation::new("planhost", env!("CARGO_PKG_VERSION"))
}
