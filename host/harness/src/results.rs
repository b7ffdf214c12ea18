//! What became of a suite.

use std::fmt;
use std::time::Duration;

use planhost_plan::text::Clipped;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

/// How a case or a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// All was as expected.
    Passed,
    /// See the outcome's detail.
    Failed,
    /// The case's file was rewritten to expect what happened.
    Updated,
    /// The check found nothing to try.
    Skipped,
}

/// What became of one case or check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// A case's path without `.toml`, or `check/…`.
    pub name: String,
    /// How it ended.
    pub verdict: Verdict,
    /// What went wrong, what was updated or what was tried. It quotes the plugin's text unescaped.
    pub detail: String,
    /// How long it took.
    pub duration_us: u64,
}

/// A verdict with its detail.
pub(crate) type Finding = (Verdict, String);

/// What became of a suite. It displays as each failure, and a count.
#[derive(Clone, Debug, Serialize)]
#[must_use = "a failed suite is not an `Err`: call `assert_passed` or `passed`"]
pub struct Results {
    pub(crate) plugin: String,
    pub(crate) passed: bool,
    pub(crate) outcomes: Vec<Outcome>,
}

impl Results {
    /// Whether nothing failed.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// Fails the calling test, with every diff, unless the suite passed.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed, "\n{self}");
    }

    /// Every case, then every check, in the order they ran.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// The outcomes as JUnit XML.
    pub fn junit(&self) -> String {
        let mut suite = TestSuite::new(&self.plugin);
        suite.add_test_cases(self.outcomes.iter().map(|outcome| outcome.junit(&self.plugin)));
        let mut report = Report::new("planhost test");
        report.add_test_suite(suite);
        // Only the writer can fail, and memory does not.
        report.to_string().unwrap_or_default()
    }

    /// The outcomes counted by verdict, such as `3 passed, 1 failed`.
    pub fn summary(&self) -> String {
        let counted =
            [Verdict::Passed, Verdict::Failed, Verdict::Updated, Verdict::Skipped].map(|verdict| {
                let count =
                    self.outcomes.iter().filter(|outcome| outcome.verdict == verdict).count();
                (count > 0).then(|| format!("{count} {verdict}"))
            });
        counted.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Outcome {
    fn junit(&self, plugin: &str) -> TestCase {
        let mut status = match self.verdict {
            Verdict::Passed | Verdict::Updated => TestCaseStatus::success(),
            Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Verdict::Skipped => TestCaseStatus::skipped(),
        };
        status
            .set_message(self.detail.lines().next().unwrap_or_default())
            .set_description(&self.detail);
        let mut case = TestCase::new(&self.name, status);
        case.set_classname(plugin).set_time(Duration::from_micros(self.duration_us));
        case
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Outcome { name, detail, .. } in
            self.outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Failed)
        {
            writeln!(f, "failed {name}")?;
            for line in detail.lines() {
                writeln!(f, "    {}", Clipped(line, usize::MAX))?;
            }
        }
        write!(f, "{}: {}", self.plugin, self.summary())
    }
}
