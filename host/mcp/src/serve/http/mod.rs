//! Serving many clients over HTTP.
//!
//! 1. A request passes [`guard`] first: its `Host`, its `Origin` and its size.
//! 2. Its token chooses a tenant. Each has its own sessions, queues and runs, and no way to another's.
//! 3. A run belongs to the server. It goes on, or stays suspended, when its connection drops.

mod connections;
mod endpoint;
mod guard;
mod server;
mod tenant;

pub use self::server::HttpServer;
pub use self::tenant::{Tenant, random_token};
