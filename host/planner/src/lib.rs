//! Turns a goal into a plan that has passed the checker, through a language model.
//!
//! A [`Planner`] describes a catalog's actions to a [`Model`], checks the reply, and sends the faults
//! back until the plan passes. [`Client`] is the model behind an OpenAI-compatible or Anthropic server.
//!
//! ```no_run
//! use planhost_planner::{Client, Outcome, Planner, Provider};
//!
//! # async fn example(catalog: planhost_plan::Catalog) -> Result<(), Box<dyn std::error::Error>> {
//! let model = Client::builder(Provider::OpenAi).base_url("http://127.0.0.1:11434/v1").model("qwen3").build()?;
//! match Planner::new(model).plan(&catalog, "Count the words of README.md").await? {
//!     Outcome::Plan(list) => println!("{}", list.source().text()),
//!     other => println!("no plan yet: {other:?}"),
//! }
//! # Ok(())
//! # }
//! ```

mod asking;
mod client;
mod error;
mod model;
mod planner;
mod planning;
mod prompt;
mod reply;
mod words;

pub use asking::AskError;
pub use client::{Client, ClientBuilder, Provider, SetupError};
pub use error::{Error, ErrorCode};
pub use model::{Ending, FailureKind, Message, Model, ModelError, Reply, Request, Role};
pub use planner::Planner;
pub use planning::{Attempt, Outcome, Session};
pub use reply::spec::{PluginSpec, SpecError};
