//! `PLANHOST_LOG`: the host's `tracing` output, on standard error.

use std::io;

use anyhow::Context as _;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt as _;

use super::{note, one_line};

/// Turns tracing on if `PLANHOST_LOG` holds a filter, such as `debug` or `planhost=trace`.
pub fn init() -> anyhow::Result<()> {
    let Some(filter) = std::env::var("PLANHOST_LOG").ok().filter(|filter| !filter.is_empty())
    else {
        return Ok(());
    };
    let targets: Targets =
        filter.parse().context("PLANHOST_LOG must be like `debug` or `planhost=trace`")?;
    let lines =
        tracing_subscriber::fmt::layer().with_span_events(FmtSpan::CLOSE).with_writer(|| Harmless);
    Ok(tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(lines).with(targets),
    )?)
}

/// Gets one whole event at a time, whose fields may hold text from a plan or plugin.
struct Harmless;

impl io::Write for Harmless {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        note(one_line(String::from_utf8_lossy(event).trim_end()));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
