//! MCP both ways: `planhost serve`, and other servers' tools as actions.

mod calling;
mod client;
mod peers;
mod serving;
mod starting;
mod tolerating;

pub use self::client::Client;
