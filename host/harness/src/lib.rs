//! Tests a planhost plugin in its sandbox: cases from small TOML files, and checks that need no case.
//!
//! Every call runs in a fresh temporary folder, with canned replies in place of a network.
//!
//! ```no_run
//! use planhost_harness::{Plugin, Suite};
//!
//! Suite::new(Plugin::file("slug.wasm")).cases("tests").run()?.assert_passed();
//! # Ok::<(), planhost_harness::Error>(())
//! ```

mod case;
mod checks;
mod error;
mod notation;
mod recorded;
mod results;
mod suite;
mod test_host;

pub use checks::sample_call;
pub use error::Error;
pub use planhost::Plugin;
pub use recorded::{DraftCase, RecordedCall};
pub use results::{Outcome, Results, Verdict};
pub use suite::Suite;
