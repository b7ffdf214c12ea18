//! All that the user sees. Results go to standard output, everything else to standard error.
//!
//! Text from a plan, plugin, catalog or file name passes through [`plain`] or [`one_line`] first.

mod backtrace;
mod diagnostics;
mod flows;
mod live;
pub mod logging;
mod nested;
mod outputs;
mod pending;
mod report;
mod screen;
mod step;
mod terminal;
mod text;

pub use self::backtrace::backtrace;
pub use self::pending::{describe_pending, waiting_for};
pub use self::report::writes_in_doubt;
pub use diagnostics::{diagnostics, rejected, tally};
pub use flows::describe_flows;
pub use live::{Live, compile_progress};
pub use outputs::{alone, json, json_line};
pub use planhost_web::text::{clip, count, duration, one_line, plain};
pub use report::{report, summary};
pub use screen::{
    BAD, BOLD, DIM, GOOD, WARN, error, note, paint, print, prompt, reserve_screen, spinner,
    status_style, warning, write_exact,
};
pub use step::{cleanup_line, step_line};
pub use text::{indented, json_text, preview};
