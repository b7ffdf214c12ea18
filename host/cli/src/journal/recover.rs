//! `planhost recover`.

use planhost::journal::{Journal, JournalError, RunRecord};
use planhost::{Host, Report, StepReport};

use crate::exit::Exit;
use crate::options::Shared;
use crate::render::{self, GOOD, WARN, count, one_line, paint};
use crate::setup::{self, Journaled};

/// A run that cannot be recovered does not keep the others from it.
pub async fn all(journal: &Journal, shared: &Shared) -> anyhow::Result<Exit> {
    let waiting = journal.waiting()?;
    if waiting.is_empty() {
        render::note("Nothing to recover");
    }
    let mut exit = Exit::Success;
    for run in waiting {
        match one(journal, &run.run_id, shared).await {
            Ok(Exit::Success) => {}
            Ok(unclean) => exit = if matches!(exit, Exit::Success) { unclean } else { exit },
            Err(error) if matches!(error.downcast_ref(), Some(JournalError::Live(_))) => {
                render::note(error)
            }
            Err(error) => {
                render::error(&error.context(format!("run {} was not recovered", run.run_id)));
                exit = Exit::Usage;
            }
        }
    }
    Ok(exit)
}

pub async fn one(journal: &Journal, run: &str, shared: &Shared) -> anyhow::Result<Exit> {
    let record = journal.show(run)?;
    let report =
        with_host_for(&record, shared, async |host| Ok(journal.recover(host, run).await?)).await?;
    let is_finally =
        |step: &&StepReport| record.steps.iter().any(|known| known.finally && known.id == step.id);
    let finally: Vec<_> = report.steps.iter().filter(is_finally).collect();
    let pending = report.cleanups.iter().filter(|hook| hook.error.is_some()).count();
    let clean = !report.cleanup_failed;
    if shared.json {
        render::json_line(&report)?;
    } else {
        tell(&report, &finally, pending, clean);
    }
    Ok(if clean { Exit::Success } else { Exit::CleanupFailed })
}

pub async fn abandon(journal: &Journal, run: &str) -> anyhow::Result<Exit> {
    journal.abandon(run).await?;
    render::note(format_args!(
        "{} run {}: whatever it acquired is left",
        paint(WARN, "Abandoned"),
        one_line(run)
    ));
    Ok(Exit::Success)
}

/// The journal has a run's plugins, so the config file and flags are left aside, and cannot get in the
/// way, unless the run needs native actions from them. A run that was begun with `--confirm` still asks.
pub async fn with_host_for<T>(
    run: &RunRecord,
    shared: &Shared,
    work: impl AsyncFnOnce(&Host) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let shared = &Shared { confirm: shared.confirm || run.needs_approval, ..shared.clone() };
    if !run.native_actions.is_empty() {
        return setup::with_host(shared, Journaled::No, work).await;
    }
    let builder = Host::builder().on_compile(render::compile_progress());
    work(&setup::with_confirm(builder, shared).build().await?).await
}

fn tell(report: &Report, finally: &[&StepReport], pending: usize, clean: bool) {
    finally.iter().for_each(|step| render::note(render::step_line(&step.id, step)));
    for hook in &report.cleanups {
        let why =
            hook.error.as_ref().map(|error| format!(": {}", render::indented(&error.message, 2)));
        render::note(format_args!("{}{}", render::cleanup_line(hook), why.unwrap_or_default()));
    }
    let verdict = if clean { paint(GOOD, "Recovered") } else { paint(WARN, "Partly recovered") };
    let done = count(report.cleanups.len() - pending, "cleanup");
    let left = if pending > 0 {
        format!(", {} still pending", count(pending, "hook"))
    } else {
        String::new()
    };
    render::note(format_args!(
        "{verdict} run {} ({}): {done}{left}",
        one_line(&report.run_id),
        report.status
    ));
}
