//! Where a plugin was when it failed.

use planhost::{Backtrace, Failure};
use planhost_web::text::one_line;

/// A new line for each frame, indented by `width`; nothing if the failure has no backtrace.
pub fn backtrace(failure: &Failure, width: usize) -> String {
    let backtrace = Backtrace::of(failure);
    let frames = backtrace.iter().flat_map(Backtrace::frames);
    frames.map(|frame| format!("\n{:width$}{}", "", one_line(&frame.to_string()))).collect()
}
