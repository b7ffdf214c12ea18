//! Runs a plan in front of the user.

use std::time::Instant;

use planhost::{ActionList, Host, Report, Run};

use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, Live};
use crate::{inputs, interrupt};

/// Shows a checked plan's warnings, then runs it with these `NAME=VALUE` inputs.
pub async fn run_plan(
    host: &Host,
    list: &ActionList,
    inputs: &[String],
    shared: &Shared,
) -> anyhow::Result<Exit> {
    let inputs = inputs::read(inputs, list.inputs())?;
    if !shared.json {
        render::diagnostics(list.warnings(), list.source());
    }
    watch(host.run(list).inputs(inputs), shared).await
}

/// Starts `run`, shows its steps as they go, lets a signal cancel it, and prints its report.
pub async fn watch(run: Run, shared: &Shared) -> anyhow::Result<Exit> {
    let started = Instant::now();
    let report = follow(run, Live::new(!shared.json), shared).await?;
    render::report(&report, shared)?;
    if !shared.json {
        render::summary(&report, started.elapsed(), !shared.no_journal);
    }
    Ok(leave(report))
}

/// As [`watch`], for a single call: its result says all that a step's line and a summary would.
pub async fn watch_call(run: Run, shared: &Shared) -> anyhow::Result<Exit> {
    let report = follow(run, Live::new(false), shared).await?;
    render::report(&report, shared)?;
    Ok(leave(report))
}

async fn follow(run: Run, live: Live, shared: &Shared) -> anyhow::Result<Report> {
    let run = run.step_outputs(shared.step_outputs).observe(live.observer());
    let (handle, _guard) = interrupt::start(run, !shared.no_journal)?;
    Ok(handle.report().await)
}

/// The process is about to end, which frees a long report faster than dropping it would.
fn leave(report: Report) -> Exit {
    Exit::of(&std::mem::ManuallyDrop::new(report))
}
