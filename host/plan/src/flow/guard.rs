//! What the flow rules ask of the calls of a plan that has passed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Flow;
use super::handover::Handover;

/// What the rules ask of each call of one plan. Cheap to clone, and empty without rules.
///
/// A checked plan has its own in [`Program::guards`](crate::ir::Program::guards). A task's depend on
/// what it is called with, so they are in [`Guard::task`] of the call, and not in its program.
#[derive(Clone, Debug, Default)]
pub struct Guards(pub(crate) Option<Arc<GuardsByStep>>);

/// By a step's index, and whether the call is its `undo`.
pub(crate) type GuardsByStep = BTreeMap<(usize, bool), Arc<Guard>>;

/// What the rules ask of the calls that one step, or one `undo`, makes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Guard {
    /// Unless this is empty, each call must be approved, and these are the reasons.
    pub confirm: Vec<Flow>,
    /// If the call is of a task: the guards of the task's steps.
    pub task: Guards,
    /// Set if the call runs a nested plan.
    pub(crate) handover: Option<Handover>,
}

impl Guard {
    /// [`confirm`](Self::confirm), and then the reasons of the steps inside, at any depth.
    pub fn all_flows(&self) -> Vec<&Flow> {
        let inside = self.task.iter().flat_map(|(_, _, guard)| guard.all_flows());
        self.confirm.iter().chain(inside).collect()
    }
}

impl Guards {
    /// For the calls of the step at this index. In a script, that includes a `defer` or `undo` site.
    pub fn call(&self, step: usize) -> Option<&Arc<Guard>> {
        self.0.as_ref()?.get(&(step, false))
    }

    /// For the calls of that step's [`undo`](crate::ir::Step::undo).
    pub fn undo(&self, step: usize) -> Option<&Arc<Guard>> {
        self.0.as_ref()?.get(&(step, true))
    }

    /// Every guard of the plan's own steps, with the step's index and whether it is for its `undo`.
    pub fn iter(&self) -> impl Iterator<Item = (usize, bool, &Arc<Guard>)> {
        let guards = self.0.iter().flat_map(|guards| guards.iter());
        guards.map(|((step, undo), guard)| (*step, *undo, guard))
    }

    /// Whether a call of the plan or its tasks must be approved. Nested plans are not known yet.
    pub fn need_approval(&self) -> bool {
        self.iter().any(|(_, _, guard)| !guard.confirm.is_empty() || guard.task.need_approval())
    }
}
