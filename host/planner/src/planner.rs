//! The planner and its settings.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use planhost_plan::{Catalog, CheckOptions, PlanSyntax, Schema, Value};

use crate::planning::{Querier, Settings};
use crate::{AskError, Attempt, Error, Model, Outcome, Session, asking};

/// Asks a model for plans, and hands out only those that pass the checker.
pub struct Planner<M> {
    querier: Querier<M>,
}

impl<M: Model> Planner<M> {
    /// A planner with the default settings.
    pub fn new(model: M) -> Self {
        let settings = Settings {
            repairs: 3,
            attempts: 4,
            initial_delay: Duration::from_millis(500),
            max_delay: Duration::from_secs(30),
            schema: true,
            max_actions: 60,
            check: CheckOptions::default(),
            syntax: PlanSyntax::Json,
        };
        let log = Box::new(|attempt: &Attempt| tracing::info!("{attempt}"));
        Self { querier: Querier { model, settings, log, schema_refused: AtomicBool::new(false) } }
    }

    /// How often a faulty reply is sent back, for the goal and again for each phase. Default: 3.
    pub fn repairs(mut self, repairs: u32) -> Self {
        self.querier.settings.repairs = repairs;
        self
    }

    /// How often a request is tried while it fails with a temporary error, the first time included. Default: 4.
    pub fn attempts(mut self, attempts: u32) -> Self {
        self.querier.settings.attempts = attempts;
        self
    }

    /// The first delay between attempts. It doubles each time, and jitter adds up to as much again. Default: 500 ms.
    pub fn initial_delay(mut self, delay: Duration) -> Self {
        self.querier.settings.initial_delay = delay;
        self
    }

    /// The longest delay between attempts. It does not bound a server's `Retry-After`. Default: 30 s.
    pub fn max_delay(mut self, delay: Duration) -> Self {
        self.querier.settings.max_delay = delay;
        self
    }

    /// Whether requests carry a JSON Schema for the reply, as long as the server takes one. Default: they do.
    pub fn schema(mut self, send: bool) -> Self {
        self.querier.settings.schema = send;
        self
    }

    /// How many actions the prompt lists. Of a larger catalog it lists the most relevant. Default: 60.
    pub fn max_actions(mut self, count: usize) -> Self {
        self.querier.settings.max_actions = count;
        self
    }

    /// Whether to ask for a JSON plan or a Python script. A script is asked for whole, without phases
    /// and without a schema for the reply. Default: JSON.
    pub fn syntax(mut self, syntax: PlanSyntax) -> Self {
        self.querier.settings.syntax = syntax;
        self
    }

    /// How strictly plans are checked.
    pub fn check_options(mut self, options: CheckOptions) -> Self {
        self.querier.settings.check = options;
        self
    }

    /// Calls `log` as each request ends. Default: a `tracing` event at level `INFO`.
    pub fn on_attempt(mut self, log: impl Fn(&Attempt) + Send + Sync + 'static) -> Self {
        self.querier.log = Box::new(log);
        self
    }

    /// Plans `goal` with the actions of `catalog`. To answer the model's questions, use a [`session`](Self::session).
    pub async fn plan(&self, catalog: &Catalog, goal: &str) -> Result<Outcome, Error> {
        self.session(catalog, goal).advance().await
    }

    /// Starts planning that can go on after questions. It sends nothing until [`Session::advance`].
    pub fn session<'a>(&'a self, catalog: &'a Catalog, goal: &str) -> Session<'a, M> {
        Session::new(&self.querier, catalog, goal)
    }

    /// Asks the model one question, with no catalog and no tools. The answer is text, or fits `schema`:
    /// one that does not is sent back as often as [`repairs`](Self::repairs) says.
    /// Each request is added to `attempts`.
    pub async fn ask(
        &self,
        prompt: &str,
        schema: Option<&Schema>,
        attempts: &mut Vec<Attempt>,
    ) -> Result<Value, AskError> {
        asking::ask(&self.querier, prompt, schema, attempts).await
    }
}

impl<M> fmt::Debug for Planner<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Planner").field("settings", &self.querier.settings).finish_non_exhaustive()
    }
}
