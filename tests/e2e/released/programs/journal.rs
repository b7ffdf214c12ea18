//! The program of `docs/journal.md`, and the methods that its prose names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use planhost::Host;
use planhost::journal::{InDoubt, Journal, RunStatus};

use crate::released::journal::desk_with_dead_runs;
use crate::support::cache_dir;

/// As on the page, but for the two folders.
async fn finish_waiting_runs(state: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let journal = Journal::open(state)?.keep_mb(64);
    let host = Host::builder().cache_dir(cache_dir()).journal(journal.clone()).build().await?;

    for run in journal.waiting()? {
        let resumed = match run.status {
            RunStatus::Dead => journal.resume(&host, &run.run_id, InDoubt::Refuse).await.ok(),
            _ => None,
        };
        let report = match resumed {
            Some(run) => run.await,
            None => journal.recover(&host, &run.run_id).await?,
        };
        println!("{}: {}", report.run_id, report.status);
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_program_finishes_the_releases_dead_runs() -> Result<(), Box<dyn std::error::Error>> {
    let (desk, runs) = desk_with_dead_runs();
    let journal = Journal::open(desk.state_dir())?.keep_for(Duration::from_secs(86_400));
    let newest = journal.runs(1)?.remove(0);
    journal.abandon(&newest.run_id).await?;
    assert!(journal.show(&newest.run_id)?.plan.contains("with-backups"));
    assert_eq!(desk.read("with-backups/file"), "newer");

    finish_waiting_runs(&desk.state_dir()).await?;
    assert!(journal.waiting()?.is_empty());
    assert_eq!(journal.runs(100)?.len(), runs.len());
    assert!(desk.read("inside-a-read/log").ends_with("last\nbye\nrelease lock\n"));

    let _: fn() -> Option<PathBuf> = Journal::default_dir;
    Ok(())
}
