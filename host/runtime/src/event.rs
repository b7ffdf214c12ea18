//! What a run tells its listener while it goes on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use planhost_engine::{CleanupReport, StepReport};
use planhost_plan::call::Level;
use tokio::sync::mpsc;

/// How many events wait for a listener before further ones are dropped.
const BACKLOG: usize = 1024;

/// Something that happened in a run. `step` is a step's id; inside a task, the ids from the outermost
/// step down, joined by `/`. Messages are as the action wrote them.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Event {
    /// A step began; once for all elements of a `for_each` and all attempts.
    #[non_exhaustive]
    StepStarted { step: Arc<str>, action: Arc<str> },
    /// An action said how far it is, from 0 to 1.
    #[non_exhaustive]
    Progress { step: Arc<str>, fraction: f64, message: String },
    /// An action logged a line.
    #[non_exhaustive]
    Log { step: Arc<str>, level: Level, message: String },
    /// A step's status became final; also for one that was skipped or not run. Without nested steps.
    #[non_exhaustive]
    StepFinished { step: Arc<str>, report: Box<StepReport> },
    /// A cleanup hook ran.
    Cleanup(Box<CleanupReport>),
    /// The listener fell behind, and this many events were dropped. The report is whole regardless.
    #[non_exhaustive]
    Lagged { missed: u64 },
}

/// Called on the run's own threads, for every event.
pub(crate) type Observer = Box<dyn Fn(Event) + Send + Sync>;

/// A run's events, as a [`Stream`](futures::Stream) that ends with the run.
#[derive(Debug)]
pub struct Events {
    receiver: mpsc::Receiver<Event>,
    missed: Arc<AtomicU64>,
}

impl Events {
    /// The stream, and what feeds it without ever waiting.
    pub(crate) fn channel() -> (Observer, Self) {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let missed = Arc::new(AtomicU64::new(0));
        let events = Self { receiver, missed: missed.clone() };
        let feed = move |event| {
            if sender.try_send(event).is_err() {
                missed.fetch_add(1, Ordering::Relaxed);
            }
        };
        (Box::new(feed), events)
    }

    /// The next event, or `None` once the run has ended.
    pub async fn next(&mut self) -> Option<Event> {
        futures::StreamExt::next(self).await
    }
}

impl futures::Stream for Events {
    type Item = Event;

    fn poll_next(
        mut self: std::pin::Pin<&mut Self>,
        cx: &mut std::task::Context<'_>,
    ) -> std::task::Poll<Option<Event>> {
        // The gap is told once the backlog before it has been read.
        if self.receiver.is_empty()
            && let missed @ 1.. = self.missed.swap(0, Ordering::Relaxed)
        {
            return Some(Event::Lagged { missed }).into();
        }
        self.receiver.poll_recv(cx)
    }
}
