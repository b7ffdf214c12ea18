//! Plans that are written in Python.

mod crashes;
mod examples;
mod fronts;
mod hooks;
mod language;
mod python;
mod running;
mod stopping;
pub mod world;

use planhost::{Host, Report};

use crate::support::cache_dir;

/// A host with the standard plugins, no grants and no journal.
pub async fn standard_host() -> Host {
    Host::builder().cache_dir(cache_dir()).standard_plugins().build().await.unwrap()
}

/// Runs a script that the checker must accept.
pub async fn run(host: &Host, script: &str) -> Report {
    host.run(&host.check(script).unwrap_or_else(|rejected| panic!("{rejected}"))).await
}

/// The code of the report's error, or nothing.
pub fn error_code(report: &Report) -> &str {
    report.error.as_ref().map_or("", |error| &error.code)
}
