//! Shows a journaled run as one web page, with its graph, its timeline and every step's data.
//!
//! ```
//! use planhost::Host;
//! use planhost::journal::Journal;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let state_dir = tempfile::tempdir()?;
//! let journal = Journal::open(&state_dir)?;
//! let greet = planhost::Action::typed("greet", async |(): (), _| Ok("<b>Hello</b>"));
//! let host = Host::builder().action(greet).journal(journal.clone()).build().await?;
//! let report = host.run(&host.check(r#"[{"action": "greet"}]"#)?).await;
//!
//! let html = planhost_web::RunPage::new(&journal.show(&report.run_id)?).to_string();
//! assert!(html.contains("Hello") && !html.contains("<b>Hello"));
//! # Ok(()) }
//! ```
//!
//! [`facts`] and [`text`] let another view of a run, such as the terminal's, agree with the page.

pub mod facts;
pub mod flows;
pub mod operator;
mod page;
pub mod text;

pub use page::RunPage;
