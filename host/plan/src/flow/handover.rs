//! What a plan tells the check of a nested plan that it runs.

use std::sync::Arc;

use super::{FlowRule, Hop};

#[derive(Debug)]
pub(crate) struct Handover {
    pub rules: Arc<[FlowRule]>,
    /// Whether the calling plan may go on after the nested one has failed.
    pub is_handled: bool,
    pub flows: Vec<Handed>,
}

/// A source of one rule that reaches a nested plan.
#[derive(Debug)]
pub(crate) struct Handed {
    /// Index into [`Handover::rules`].
    pub rule: usize,
    pub entrance: Entrance,
    pub source: String,
    pub hops: Vec<Hop>,
}

/// How data gets into a nested plan.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entrance {
    Text,
    Inputs,
    /// It decides whether the plan is run.
    When,
    /// It decides whether a script has ended itself before.
    Stop,
    Store(Arc<str>),
    /// It may decide how the run ends, and what the nested plan's hooks find.
    Afterwards,
}
