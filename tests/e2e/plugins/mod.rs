//! The standard and example plugins, and through them the Rust SDK.

mod cases;
mod files;
mod http;
mod nesting;
mod sdk;
pub mod server;
