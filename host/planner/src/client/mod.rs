//! A model behind an HTTP server.

mod anthropic;
mod builder;
mod failure;
mod http;
mod openai;
mod provider;
mod wrapper;

pub use self::builder::{ClientBuilder, SetupError};
pub use self::http::Client;
pub use self::provider::Provider;
