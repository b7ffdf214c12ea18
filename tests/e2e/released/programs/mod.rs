//! The manual's Rust programs, and each name of the API that its prose shows.

#[expect(dead_code, reason = "its own tests run all but `main`")]
#[path = "agent/main.rs"]
mod agent;
mod embedding;
mod embedding_prose;
mod harness;
mod journal;
mod plan;
mod planner;
