//! `planhost serve --http` and `--agent`, through the real binary on a loopback port.

mod bounds;
mod browser;
mod clients;
mod eliciting;
mod lifecycle;
mod listing;
mod pages;
mod replies;
pub mod server;
mod starting;
mod tenants;
