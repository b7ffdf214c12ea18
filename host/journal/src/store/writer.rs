//! The thread that commits, for all runs of a process together.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use super::buffer::{Committer, WriteBuffer};
use super::database::{Database, Survives};
use crate::error::{Fault, JournalError};

/// How long lines that nobody waits for are gathered.
const GATHERING_TIME: Duration = Duration::from_millis(25);
/// The least time between two checkpoints. Each has fsyncs of its own, and shortens a file that must then grow again.
const CHECKPOINT_PAUSE: Duration = Duration::from_millis(500);

type Job = Box<dyn FnOnce(&Database) + Send>;

/// When this is dropped, the thread finishes its work and ends.
pub(crate) struct Writer(Arc<Inbox>);

#[derive(Default)]
struct Inbox {
    work: Mutex<Work>,
    wake: Condvar,
}

#[derive(Default)]
struct Work {
    buffers: Vec<Arc<WriteBuffer>>,
    jobs: Vec<Job>,
    urgent: bool,
    closed: bool,
}

impl Writer {
    pub fn start(database: Arc<Database>) -> Result<Self, JournalError> {
        let writer = Self(Arc::default());
        let (inbox, dir) = (writer.0.clone(), database.dir().to_owned());
        let thread = std::thread::Builder::new().name("planhost-journal".into());
        thread
            .spawn(move || serve(&inbox, &database))
            .map_err(|error| Fault::from(error).at(&dir))?;
        Ok(writer)
    }

    /// Runs `job` on the writer's thread. `None` if that has died.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Database) -> T + Send + 'static,
    ) -> Option<T> {
        let (sender, receiver) = oneshot::channel();
        self.post(|work| {
            work.jobs.push(Box::new(move |database| drop(sender.send(job(database)))));
            work.urgent = true;
        });
        receiver.await.ok()
    }

    fn post(&self, change: impl FnOnce(&mut Work)) {
        change(&mut self.0.work.lock());
        self.0.wake.notify_one();
    }
}

impl Committer for Arc<Writer> {
    fn submit(&self, buffer: Option<Arc<WriteBuffer>>, urgent: bool) {
        self.post(|work| {
            work.buffers.extend(buffer);
            work.urgent |= urgent;
        });
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.post(|work| (work.urgent, work.closed) = (true, true));
    }
}

fn serve(inbox: &Inbox, database: &Database) {
    let mut next_checkpoint = Instant::now();
    loop {
        let Work { buffers, jobs, closed, .. } = {
            let mut work = inbox.work.lock();
            inbox.wake.wait_while(&mut work, |work| !work.urgent && work.buffers.is_empty());
            inbox.wake.wait_while_for(&mut work, |work| !work.urgent, GATHERING_TIME);
            take(&mut *work)
        };
        // A process may exit as soon as its run has ended, and a checkpoint that is cut short is wasted.
        let may_exit = commit(database, buffers) && jobs.is_empty();
        for job in jobs {
            job(database);
        }
        if closed {
            return;
        }
        if !may_exit && Instant::now() >= next_checkpoint && database.log_is_long() {
            if let Err(error) = database.checkpoint() {
                tracing::debug!(%error, "no checkpoint");
            }
            next_checkpoint = Instant::now() + CHECKPOINT_PAUSE;
        }
    }
}

/// Whether a run ended.
fn commit(database: &Database, buffers: Vec<Arc<WriteBuffer>>) -> bool {
    let batches: Vec<_> =
        buffers.into_iter().filter_map(|buffer| Some((buffer.take()?, buffer))).collect();
    if batches.is_empty() {
        return false;
    }
    let survives = if batches.iter().any(|(batch, _)| batch.sync) {
        Survives::PowerLoss
    } else {
        Survives::Kill
    };
    let result = database.write(survives, |transaction| {
        batches.iter().try_for_each(|(batch, buffer)| batch.insert(transaction, &buffer.run))
    });
    let result = result.map(|()| survives).map_err(|error| error.failure());

    let ended = batches
        .iter()
        .find_map(|(batch, buffer)| Some((batch.ending.as_ref()?.retention, buffer.run.clone())));
    if let (Ok(_), Some((retention, run))) = (&result, &ended)
        && let Err(error) = retention.prune_if_due(database, run)
    {
        tracing::warn!("old runs were not pruned: {error}");
    }
    for (batch, buffer) in batches {
        if result.is_err() {
            database.leases.mark_incomplete(&buffer.run);
        }
        buffer.committed(batch, &result);
    }
    ended.is_some()
}
