//! The exit statuses.

use planhost::{FailureSource, Report, Status};

/// The end of `planhost --help`.
pub const HELP: &str = "\
Exit status:
  0    success
  1    the run, the tests or the planner failed
  2    bad usage, config file or plugin
  3    the plan was rejected, and nothing ran
  4    the run succeeded, but a cleanup failed
  5    the planner needs an answer or a new plugin
  6    the run is suspended, and waits for a person
  130  interrupted";

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    Rejected = 3,
    CleanupFailed = 4,
    NeedsAnswer = 5,
    Suspended = 6,
    Interrupted = 130,
}

impl Exit {
    /// The status for a command whose result is this run.
    pub fn of(report: &Report) -> Self {
        let bad_plugin = |error: &planhost::Failure| {
            error.source == FailureSource::Host && error.code == "load-failed"
        };
        match report.status {
            Status::Succeeded if report.cleanup_failed => Self::CleanupFailed,
            Status::Succeeded => Self::Success,
            Status::Rejected => Self::Rejected,
            Status::Suspended => Self::Suspended,
            Status::Cancelled => Self::Interrupted,
            _ if report.error.as_ref().is_some_and(bad_plugin) => Self::Usage,
            _ => Self::Failed,
        }
    }

    /// Ends the process with this status.
    pub fn now(self) -> ! {
        std::process::exit(self as i32)
    }
}
