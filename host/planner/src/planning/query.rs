//! Getting one reply: retries, the fallback from a refused schema, and the log.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use planhost_plan::{CheckOptions, PlanSyntax};

use crate::{Attempt, Error, ErrorCode, FailureKind, Model, Reply, Request};

/// A server that asks for a longer wait is down for our purposes, and waiting would look like a hang.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub(crate) struct Settings {
    pub repairs: u32,
    pub attempts: u32,
    pub initial_delay: Duration,
    pub max_delay: Duration,
    pub schema: bool,
    pub max_actions: usize,
    pub check: CheckOptions,
    pub syntax: PlanSyntax,
}

/// A model, with the settings and the log that all of a planner's sessions share.
pub(crate) struct Querier<M> {
    pub model: M,
    pub settings: Settings,
    pub log: Box<dyn Fn(&Attempt) + Send + Sync>,
    /// Set once a request that the server refused has succeeded without its schema.
    pub schema_refused: AtomicBool,
}

impl<M> fmt::Debug for Querier<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}

impl<M: Model> Querier<M> {
    pub(crate) fn sends_schema(&self) -> bool {
        self.takes_schemas() && self.settings.syntax == PlanSyntax::Json
    }

    pub(crate) fn takes_schemas(&self) -> bool {
        self.settings.schema && !self.schema_refused.load(Relaxed)
    }

    /// Sends `request` until there is a reply, and takes its schema out if the server refuses that.
    pub(crate) async fn query(
        &self,
        request: &mut Request,
        attempts: &mut Vec<Attempt>,
    ) -> Result<Reply, Error> {
        let had_schema = request.schema.is_some();
        let mut delays = delays(&self.settings);
        loop {
            let started = Instant::now();
            let result = self.model.complete(request).await;
            let attempt = Attempt::new(
                attempts.len() + 1,
                request.schema.is_some(),
                started.elapsed(),
                &result,
            );
            (self.log)(&attempt);
            let cause = attempt.error.clone().unwrap_or_default();
            attempts.push(attempt);

            let failure = match result {
                Ok(reply) => {
                    self.schema_refused.fetch_or(had_schema && request.schema.is_none(), Relaxed);
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let give_up = |why: String| {
                Err(Error::new(ErrorCode::MaxRetriesReached, format!("{why}: {cause}")))
            };
            match failure.kind {
                FailureKind::SchemaRefused if request.schema.is_some() => request.schema = None,
                FailureKind::Transient => match (delays.next(), failure.retry_after) {
                    (None, _) => {
                        return give_up(format!(
                            "attempt {0} of {0} failed",
                            self.settings.attempts.max(1)
                        ));
                    }
                    (_, Some(wait)) if wait > LONGEST_WAIT => {
                        return give_up(format!(
                            "the server asks for a wait of {} s",
                            wait.as_secs()
                        ));
                    }
                    (Some(delay), wait) => tokio::time::sleep(wait.unwrap_or(delay)).await,
                },
                _ => return Err(Error::new(ErrorCode::BrainQueryFailed, cause)),
            }
        }
    }
}

/// One delay for each retry.
fn delays(settings: &Settings) -> impl Iterator<Item = Duration> + use<> {
    let max = settings.max_delay;
    ExponentialBuilder::new()
        .with_min_delay(settings.initial_delay)
        // Jitter adds up to as much again: this keeps delays spread out once they reach the limit.
        .with_max_delay(max / 2)
        .with_max_times(settings.attempts.saturating_sub(1) as usize)
        .with_jitter()
        .build()
        .map(move |delay| delay.min(max))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_with_jitter_up_to_the_limit() {
        let ms = Duration::from_millis;
        let settings = Settings {
            repairs: 0,
            attempts: 7,
            initial_delay: ms(100),
            max_delay: ms(1000),
            schema: false,
            max_actions: 0,
            check: Default::default(),
            syntax: PlanSyntax::Json,
        };
        let [first, second] = [(); 2].map(|()| delays(&settings).collect::<Vec<_>>());
        assert_eq!(first.len(), 6);
        for (delay, base) in first.iter().zip([100, 200, 400, 500, 500, 500]) {
            assert!((ms(base - 1)..=ms(2 * base)).contains(delay), "{first:?}");
        }
        assert_ne!(first, second);
    }
}
